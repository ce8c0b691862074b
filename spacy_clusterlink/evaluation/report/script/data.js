// Unpacks the lists of content.py. Whatever the panel can describe says what it `is`.

const data = JSON.parse(document.getElementById("data").textContent);
document.getElementById("data").remove();

const ERROR_KINDS = {
  wrong: ["Wrong entity", "It is linked to another entity than the gold one."],
  missed: ["Missed link", "It has a gold entity, but was left unlinked."],
  false: ["False link", "The gold label is NIL, but it was linked."],
  conflated: ["Conflated", "Most of its cluster is another entity."],
  divided: ["Divided", "Most of its entity's mentions are in another cluster."],
  unfound: ["Not found", "The predictions lack this gold mention."],
  spurious: ["Spurious", "The gold documents lack this mention."],
};
const HUES = 12; // about as many as the eye tells apart
const HUE_STRIDE = (5 * 360) / HUES; // visits them all, and keeps neighbours apart

// ---- Entities

const refsById = new Map();

function addRef([id, name, definition = "", altIds = []]) {
  const number = refsById.size;
  const hue = (number * HUE_STRIDE + 270) % 360;
  const ref = {
    is: "entity",
    id,
    name: name ?? id,
    definition,
    altIds,
    discovered: id.startsWith("NIL:"),
    number,
    hue,
  };
  refsById.set(id, ref);
  return ref;
}

const refs = data.refs.map(addRef);
const scored = (pairs) => pairs.map(([ref, score]) => ({ ref: refs[ref], score }));
const entities = data.entities.map(
  ([number, type, mentions, documents, variants, more, first, last, example, nearest, aliases]) =>
    Object.assign(refs[number], {
      type,
      mentions,
      documents,
      variants,
      more,
      first,
      last,
      example,
      aliases,
      nearest: scored(nearest),
    }),
);

let kbById = null;

function kbEntry(id) {
  kbById ??= new Map(data.kb.entities.map((entry) => [entry[0], entry]));
  return kbById.get(id);
}

/** Also for an id that only the KB or the curator knows. */
function refOf(id) {
  if (refsById.has(id)) return refsById.get(id);
  const [, names, altIds] = kbEntry(id) ?? [];
  return addRef([id, names?.[0], "", altIds]);
}

// ---- Errors

const mistake = (kind, gold, row) => ({ kind, gold: gold.map((ref) => refs[ref]), row });
const errors = data.errors.map(([kind, gold, text, ref, count], row) => ({
  is: "error",
  ...mistake(kind, gold, row),
  text,
  ref: refs[ref],
  count,
}));

// ---- Documents and mentions

const owners = []; // the document of each mention, by the mention's number
const documents = data.documents.map(([id, text, packed, cut, rest, negated], number) => {
  const doc = { id, text, packed, cut, rest, negated, number, firstMention: owners.length };
  for (const _ of packed) owners.push(doc);
  return doc;
});

function sliceOf(doc, start, end) {
  doc.points ??= /[\ud800-\udbff]/.test(doc.text) && Array.from(doc.text);
  return doc.points ? doc.points.slice(start, end).join("") : doc.text.slice(start, end);
}

const textOf = (mention) => sliceOf(mention.doc, mention.start, mention.end);

/** The predicted mentions and the gold ones, unpacked on first use. */
function mentionsOf(doc) {
  doc.mentions ??= doc.packed.map(([start, end, ref, score, candidates, path, error], position) => ({
    is: "mention",
    doc,
    start,
    end,
    score,
    path,
    candidates,
    ref: refs[ref],
    negated: doc.negated.includes(position),
    error: error && mistake(...error),
    group: groupOfMention[doc.firstMention + position],
  }));
  return doc.mentions;
}

/** The same object for the same offsets, whether or not a mention was predicted there. */
function mentionAt(doc, start, end) {
  doc.places ??= new Map(
    mentionsOf(doc)
      .map((mention) => [`${mention.start}-${mention.end}`, mention])
      .reverse(),
  );
  const key = `${start}-${end}`;
  if (!doc.places.has(key))
    doc.places.set(key, { is: "mention", doc, start, end, score: null, path: null, candidates: [] });
  return doc.places.get(key);
}

/** For a place that comes from the address or from storage, and so may be wrong. */
function checkedMention([number, start, end]) {
  const doc = [number, start, end].every(Number.isInteger) && documents[number];
  if (!doc) return null;
  doc.length ??= codePoints(doc.text);
  return start >= 0 && start < end && end <= doc.length ? mentionAt(doc, start, end) : null;
}

const placeOf = (mention) => [mention.doc.number, mention.start, mention.end];

// ---- Groups of like mentions, in the order of review_order.py

const groupOfMention = new Array(owners.length);
const groups = data.review.map((numbers, rank) => {
  const group = { numbers, rank };
  for (const number of numbers) groupOfMention[number] = group;
  return group;
});
const numbered = (number) => mentionsOf(owners[number])[number - owners[number].firstMention];
const firstOf = (group) => numbered(group.numbers[0]);
const membersOf = (group) => group.numbers.map(numbered);
