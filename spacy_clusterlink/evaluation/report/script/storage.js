// The log of the curator's actions, kept in localStorage.
//
// Each action has a key of its own and is never rewritten, so two tabs cannot overwrite each other's work.
// Keys begin with the report's digest, because Chromium gives all local files one storage.

const KEY_PREFIX = `clusterlink:1:${data.digest}:`;
const TAB = Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join("");

const unsaved = new Map(); // the actions that storage refused, by their keys
let storageFault = null; // "full" or "unavailable"
let lastTime = 0;

function tryStorage(work) {
  try {
    work(localStorage);
  } catch (error) {
    storageFault = error.name === "QuotaExceededError" ? "full" : "unavailable";
  }
}

function parsedAction(json) {
  try {
    const action = JSON.parse(json);
    const { places, id, entity } = action;
    const isEntity = !entity || (typeof entity.name === "string" && Array.isArray(entity.aliases));
    return places.every(Array.isArray) && typeof (id ?? "") === "string" && isEntity ? action : null;
  } catch {
    return null;
  }
}

/** Every tab's actions, oldest first. What could not be saved before is tried again. */
function loggedActions() {
  storageFault = null;
  tryStorage((storage) => {
    for (const [key, json] of unsaved) {
      storage.setItem(key, json);
      unsaved.delete(key);
    }
  });
  const all = new Map(unsaved);
  tryStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(KEY_PREFIX)) all.set(key, storage.getItem(key));
  });
  return [...all.keys()].sort().flatMap((key) => {
    const action = parsedAction(all.get(key));
    const [time, tab] = key.slice(KEY_PREFIX.length).split(":");
    lastTime = Math.max(lastTime, Number(time) || 0);
    return action ? { ...action, key, isOwn: tab === TAB } : [];
  });
}

/** The next call of `loggedActions` saves it. */
function logAction(action) {
  lastTime = Math.max(Date.now(), lastTime + 1); // later than all that this tab has seen, even if the clock is not
  unsaved.set(`${KEY_PREFIX}${String(lastTime).padStart(15, "0")}:${TAB}`, JSON.stringify(action));
}

function dropAction({ key }) {
  if (!unsaved.delete(key)) tryStorage((storage) => storage.removeItem(key));
}

const isOurs = (event) => event.key === null || event.key.startsWith(KEY_PREFIX);
