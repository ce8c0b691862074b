// What the log of actions comes to. The last action on a mention holds.
//
// An action has `places`, and an `id`: an entity's, null for "do not link", or none to take corrections away.
// If the id is new, the action has an `entity` too, with a `name` and `aliases`.

let actions = []; // oldest first, each with its `mentions`, and with those on which it still `holds`
let corrections = new Map(); // the action that holds on each mention
let newEntities = new Map(); // those in use, by their ids

function replay() {
  actions = loggedActions();
  corrections = new Map();
  const defined = new Map();
  for (const action of actions) {
    Object.assign(action, { mentions: action.places.map(checkedMention).filter(Boolean), holds: [] });
    if (action.entity) defined.set(action.id, action.entity);
    for (const mention of action.mentions) {
      if (action.id === undefined) corrections.delete(mention);
      else corrections.set(mention, action);
    }
  }
  newEntities = new Map();
  for (const doc of documents) doc.added = [];
  for (const [mention, action] of corrections) {
    action.holds.push(mention);
    if (!mention.ref && !mention.error) mention.doc.added.push(mention);
    if (defined.has(action.id)) newEntities.set(action.id, defined.get(action.id));
  }
  for (const [id, { name }] of newEntities) refOf(id).name = name;
}

/** Spans with the same offsets share one correction. */
const correctionOf = (mention) =>
  corrections.size ? corrections.get(mentionAt(mention.doc, mention.start, mention.end)) : undefined;

const linkOf = (mention) => (mention.ref && !mention.ref.discovered ? mention.ref.id : null);

/** The entity that the curator gave it, or else the predicted one. */
function shownRef(mention) {
  const id = correctionOf(mention)?.id;
  return id ? refOf(id) : mention.ref;
}

/** A document's mentions with those that the curator added, in the order of the text. */
function shownMentions(doc) {
  if (!doc.added.length) return mentionsOf(doc);
  return [...mentionsOf(doc), ...doc.added].sort((a, b) => a.start - b.start || b.end - a.end);
}

/** A class for the style, and words for the curator. */
function outcomeOf(mention, { id } = correctionOf(mention)) {
  if (id === null) return ["rejected", linkOf(mention) ? "Rejected" : "Left unlinked"];
  if (id === linkOf(mention)) return ["accepted", "Accepted"];
  if (newEntities.has(id)) return ["changed", "New entity"];
  return ["changed", !mention.ref ? "Added" : linkOf(mention) ? "Relinked" : "Linked"];
}

function outcomeTag(mention) {
  const [kind, words] = outcomeOf(mention);
  return el("span", `tag ${kind}`, words);
}

/** This tab's last action comes first, so that Undo does not take another tab's work by surprise. */
const undoable = () => actions.findLast((action) => action.isOwn) ?? actions.at(-1);
