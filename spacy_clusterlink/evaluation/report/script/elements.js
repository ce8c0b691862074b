// Small builders of elements. Users' text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter(Boolean);

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of present(children)) node.append(child);
  return node;
}

function button(className, action, ...children) {
  const node = el("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

function form(className, action, ...children) {
  const node = el("form", className, ...children);
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  return node;
}

const input = (properties) => Object.assign(el("input"), { autocomplete: "off", spellcheck: false }, properties);

/** keys.js finds a control by its key, and the panel keeps the focus by its id. */
function control(id, key, node) {
  return Object.assign(node, { id, ariaKeyShortcuts: key, title: `Key: ${key}` });
}

function coloured(node, ref, doc) {
  if (ref) node.style.setProperty("--hue", doc?.hues?.get(ref) ?? ref.hue);
  node.classList.toggle("discovered", Boolean(ref?.discovered));
  return node;
}

const text = (string) => el("bdi", "", string);
const muted = (...children) => el("p", "muted", ...children);
const code = (string) =>
  el(
    "code",
    "",
    string.split(" ").map((word, at) => [at > 0 && " ", el("span", "", word)]),
  );
const dot = (ref, doc) => coloured(el("span", "dot"), ref, doc);
const idOf = (ref) => ref.id !== ref.name && el("span", "id", ref.id);
const named = (ref) => el("span", "", text(ref.name), " ", idOf(ref));
const linked = (ref) =>
  el(
    "span",
    "",
    button("plain link", () => select(ref), text(ref.name)),
    " ",
    idOf(ref),
  );
const mentionLink = (mention) => button("plain link", () => goTo(mention), text(textOf(mention)));
const section = (title, ...children) => [el("h3", "", title), children];

function scoreOf(score) {
  if (score === null) return null;
  const meter = Object.assign(el("meter"), { value: score, ariaHidden: "true" });
  return el("span", "score", meter, score.toFixed(2));
}

const scoredList = (items, more = () => null) =>
  el(
    "ul",
    "scored",
    items.map(({ ref, score }, position) => el("li", "", linked(ref), scoreOf(score), more(ref, position))),
  );

const CONTEXT = 110; // characters on each side

/** A mention among its neighbouring words. */
function contextOf(mention) {
  const { doc, start, end } = mention;
  const [before, after] = [sliceOf(doc, Math.max(0, start - CONTEXT), start), sliceOf(doc, end, end + CONTEXT)];
  return el(
    "p",
    "context",
    start > CONTEXT ? `…${before.replace(/^\S{0,20}\s/, "")}` : before,
    coloured(el("mark", mention.negated && "negated", textOf(mention)), shownRef(mention)),
    codePoints(after) === CONTEXT ? `${after.replace(/\s\S{0,20}$/, "")}…` : after,
  );
}
