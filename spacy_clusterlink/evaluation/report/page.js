"use strict";
// The lists are packed by content.py. Users' text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
byId("data").remove();

const KINDS = {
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

// ---- Data

const refs = data.refs.map(([id, name], number) => ({
  id,
  name: name ?? id,
  discovered: id.startsWith("NIL:"),
  number,
  hue: (number * HUE_STRIDE + 270) % 360,
}));
const scored = (pairs) => pairs.map(([ref, score]) => ({ ref: refs[ref], score }));
const mistake = ([kind, gold]) => ({ kind, gold: gold.map((ref) => refs[ref]) });
const entities = data.entities.map(
  ([number, type, mentions, documents, variants, more, first, last, example, nearest, definition]) =>
    Object.assign(refs[number], {
      type, mentions, documents, variants, more, first, last, example, definition, nearest: scored(nearest),
    }),
);
const errors = data.errors.map(([kind, gold, text, ref, count]) => ({
  ...mistake([kind, gold]), text, ref: refs[ref], count,
}));
const documents = data.documents.map(([id, text, packed, cut]) => ({ id, text, packed, cut }));

/** A document's mentions, unpacked on first use. Offsets count code points, which JavaScript's strings do not. */
function mentionsOf(doc) {
  if (!doc.mentions) {
    const points = /[\ud800-\udbff]/.test(doc.text) ? Array.from(doc.text) : null;
    doc.slice = (start, end) => (points ? points.slice(start, end).join("") : doc.text.slice(start, end));
    doc.mentions = doc.packed.map(([start, end, ref, score, candidates, path, error]) => ({
      doc, start, end, score, path, candidates, ref: refs[ref], error: error && mistake(error),
    }));
  }
  return doc.mentions;
}

/** An entity keeps its own hue, unless a commoner one in the document has it. */
function huesOf(mentions) {
  const hues = new Map();
  const taken = new Set();
  for (const ref of [...new Set(mentions.flatMap((m) => m.ref ?? []))].sort((a, b) => a.number - b.number)) {
    if (taken.size === HUES) taken.clear();
    let hue = ref.hue;
    while (taken.has(hue)) hue = (hue + HUE_STRIDE) % 360;
    taken.add(hue);
    hues.set(ref, hue);
  }
  return hues;
}

const textOf = (mention) => mention.doc.slice(mention.start, mention.end);
const oneLine = (text) => text.replace(/[\s\x00-\x1f\x7f-\x9f]+/g, " ").trim();
const folded = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
const sameList = (a, b) => a.length === b.length && a.every((item, position) => item === b[position]);
const isInstance = (mention, error) =>
  mention.error?.kind === error.kind && mention.ref === error.ref && sameList(mention.error.gold, error.gold) &&
  oneLine(textOf(mention)).startsWith(error.text);

// ---- Elements

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function button(className, action, ...children) {
  const node = el("button", className, ...children);
  node.addEventListener("click", action);
  return node;
}

function coloured(node, ref, doc) {
  if (ref) node.style.setProperty("--hue", doc ? doc.hues.get(ref) : ref.hue);
  node.classList.toggle("discovered", Boolean(ref?.discovered));
  return node;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, unit) => `${number(count)} ${unit}${count === 1 ? "" : "s"}`;
const text = (string) => el("bdi", "", string);
const muted = (...children) => el("p", "muted", ...children);
const dot = (ref, doc) => coloured(el("span", "dot"), ref, doc);
const idOf = (ref) => ref.id !== ref.name && el("span", "id", ref.id);
const named = (ref) => el("span", "", text(ref.name), " ", idOf(ref));
const linked = (ref) =>
  ref.mentions ? el("span", "", button("plain link", () => showEntity(ref), text(ref.name)), " ", idOf(ref)) : named(ref);
const section = (title, ...children) => [el("h3", "", title), ...children.flat()];

function scoreOf(score) {
  if (score === null) return null;
  const meter = Object.assign(el("meter"), { value: score, ariaHidden: "true" });
  return el("span", "score", meter, score.toFixed(2));
}

const scoredList = (items) =>
  el("ul", "scored", items.map(({ ref, score }) => el("li", "", linked(ref), scoreOf(score))));

// ---- The panel

let selected = null; // a mention
let opener = null; // where Escape returns to

function fillPanel(...children) {
  const hadFocus = byId("panel").contains(document.activeElement);
  byId("panel").replaceChildren(...children.flat(2).filter(Boolean));
  byId("panel").scrollTop = 0;
  if (hadFocus) byId("panel").focus();
}

const toDocuments = (label, focus) => button("", () => focusOn(focus), label);
const entityFocus = (ref) => ({ label: ref.name, test: (mention) => mention.ref === ref });
const mentionLink = (mention) => button("plain link", () => select(mention, true), text(textOf(mention)));

function verdict({ kind, gold }) {
  const [title, meaning] = KINDS[kind];
  return el("div", "verdict", el("b", "", title), muted(meaning), gold.map((ref) => el("p", "", "Gold: ", linked(ref))));
}

function pathOf(mention) {
  if (mention.path === null) return muted("Run ", el("code", "", "link --explain"), " to see the path.");
  if (!mention.path.length) return muted("No path joins it to an entity of the KB.");
  const steps = mention.path.map(([score, name, start, end]) => {
    const other = mention.doc.mentions.find((each) => each.start === start && each.end === end);
    const role = el("span", "muted", start === undefined ? "matches the name " : "joins the mention ");
    return el("li", "", el("span", "", role, other ? mentionLink(other) : el("b", "", text(name))), scoreOf(score));
  });
  return el("ol", "scored path", el("li", "", text(textOf(mention))), steps);
}

function showMention(mention) {
  const { ref, doc } = mention;
  const overlapping = doc.mentions.filter((m) => m !== mention && m.start < mention.end && mention.start < m.end);
  const candidates = mention.candidates.length ? scored(mention.candidates) : (ref?.nearest ?? []);
  const candidatesTitle = ref?.discovered ? "Nearest known entities" : mention.path ? "Runners-up" : "Other candidates";
  fillPanel(
    el("h2", "", ref && dot(ref, doc), text(textOf(mention))),
    muted(text(doc.id), ` · characters ${number(mention.start)}–${number(mention.end)}`),
    mention.error && verdict(mention.error),
    ref && [
      section(
        ref.discovered ? "Discovered entity" : "Entity",
        scoredList([{ ref, score: mention.score }]),
        ref.definition && muted(text(ref.definition)),
      ),
      (data.hasLinks || mention.path) && section("Path", pathOf(mention)),
      candidates.length > 0 && section(candidatesTitle, scoredList(candidates)),
    ],
    overlapping.length > 0 &&
      section("Overlapping mentions", el("ul", "", overlapping.map((other) =>
        el("li", "", other.ref && dot(other.ref, doc), mentionLink(other))))),
    ref && toDocuments("Show its documents", entityFocus(ref)),
  );
}

function showEntity(ref) {
  const [source, before, mention, after] = ref.example;
  const variants = ref.variants.map(([variant, count]) => el("li", "", text(variant), el("span", "score", number(count))));
  fillPanel(
    el("h2", "", dot(ref), text(ref.name)),
    muted(el("span", "id", ref.id), ` · ${ref.discovered ? "discovered" : "known"}`, ref.type && " · ", text(ref.type)),
    ref.definition && el("p", "", text(ref.definition)),
    el("p", "", `${counted(ref.mentions, "mention")} in ${counted(ref.documents, "document")}`),
    ref.documents > 1 && muted("First in ", text(ref.first), ", last in ", text(ref.last)),
    toDocuments("Show its documents", entityFocus(ref)),
    section(ref.more ? "Commonest variants" : "Variants", el("ul", "scored", variants)),
    section("Example", el("p", "", before, coloured(el("mark", "", mention), ref), after), muted(text(source))),
    ref.nearest.length > 0 && section("Nearest known entities", scoredList(ref.nearest)),
  );
}

function showError(error) {
  fillPanel(
    el("h2", "", text(error.text)),
    muted(counted(error.count, "mention")),
    verdict(error),
    error.ref && section("Predicted", el("p", "", linked(error.ref))),
    toDocuments("Show its documents", {
      label: `${KINDS[error.kind][0]}: ${error.text}`,
      test: (mention) => isInstance(mention, error),
    }),
  );
}

// ---- Documents

let marks = new Map(); // each mark on the page, and the mentions that cover it, innermost first

/** The text is cut at every mention's ends. A piece takes the colour of the shortest mention over it. */
function documentView(doc) {
  const mentions = mentionsOf(doc);
  doc.hues ??= huesOf(mentions);
  const cuts = [...new Set([0, ...mentions.flatMap((m) => [m.start, m.end])])].sort((a, b) => a - b);
  const body = Object.assign(el("p", "text"), { dir: "auto" });
  let open = [];
  let next = 0;
  cuts.forEach((start, position) => {
    const end = cuts[position + 1];
    open = open.filter((mention) => mention.end > start);
    while (mentions[next]?.start === start) open.push(mentions[next++]);
    if (!open.length) return body.append(doc.slice(start, end));
    const over = [...open].sort((a, b) => a.end - a.start - (b.end - b.start));
    const mark = coloured(el("mark", "", doc.slice(start, end)), over[0].ref, doc);
    Object.assign(mark, { tabIndex: 0, role: "button" });
    mark.classList.toggle("error", over.some((mention) => mention.error));
    mark.classList.toggle("unfound", !over[0].ref);
    mark.classList.toggle("ran-on", over.some((mention) => mention.start < start));
    mark.classList.toggle("runs-on", over.some((mention) => mention.end > end));
    if (over[1]?.ref) {
      mark.classList.add("overlap");
      mark.style.setProperty("--under", doc.hues.get(over[1].ref));
    }
    marks.set(mark, over);
    body.append(mark);
  });
  const cut = doc.cut > 0 && muted(`… and ${counted(doc.cut, "more character")}, left out of this report.`);
  return el("article", "", el("h2", "", text(doc.id)), body, cut);
}

function highlight() {
  for (const [mark, over] of marks) {
    mark.classList.toggle("selected", over.includes(selected));
    mark.classList.toggle("kin", over.some((m) => (m.ref && m.ref === selected?.ref) || narrowing?.test(m)));
  }
}

const markOf = (mention) => [...marks].find(([, over]) => over.includes(mention))?.[0];

function select(mention, reveal = false) {
  selected = mention;
  showMention(mention);
  highlight();
  if (reveal) markOf(mention)?.scrollIntoView({ block: "nearest" });
}

function step(mark, direction) {
  const all = [...new Set([...marks.values()].flat())];
  const current = marks.get(mark).includes(selected) ? selected : marks.get(mark)[0];
  const mention = all[all.indexOf(current) + direction];
  if (!mention) return;
  select(mention);
  markOf(mention).focus();
}

// ---- Tables

const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));

function tableView(rows) {
  const { columns, sort, open } = view;
  const headers = columns.map((column) => {
    const resort = () => {
      view.sort = { column, descending: sort.column === column ? !sort.descending : Boolean(column.numeric) };
      update();
      byId("list").querySelector("[aria-sort] button").focus();
    };
    const header = el("th", column.numeric && "number", button("plain", resort, column.title));
    if (sort.column === column) header.ariaSort = sort.descending ? "descending" : "ascending";
    return header;
  });
  const body = rows.map((item) => {
    const cells = columns.map(({ numeric, value, cell }) =>
      el("td", numeric && "number", cell ? cell(item) : numeric ? number(value(item)) : value(item)));
    const row = el("tr", "", cells);
    row.addEventListener("click", (event) => {
      byId("list").querySelector("tr.selected")?.classList.remove("selected");
      row.classList.add("selected");
      open(item);
      if (event.detail === 0) enterPanel(event.target); // by keyboard
    });
    return row;
  });
  return [el("table", "", el("thead", "", el("tr", "", headers)), el("tbody", "", body))];
}

// ---- Views

const views = {
  documents: {
    items: documents,
    pageSize: 20,
    words: (doc) => [doc.id, doc.text],
    kinds: [
      ["All documents", () => true],
      ["With discoveries", (doc) => doc.packed.some(([, , ref]) => refs[ref]?.discovered)],
      ...(data.totals.labelled ? [["With errors", (doc) => doc.packed.some((mention) => mention[6])]] : []),
    ],
    render: (docs) => docs.map(documentView),
  },
  entities: {
    items: entities,
    pageSize: 100,
    words: (ref) => [ref.id, ref.name, ref.type, ...ref.variants.map(([variant]) => variant)],
    kinds: [["All entities", () => true], ["Known", (ref) => !ref.discovered], ["Discovered", (ref) => ref.discovered]],
    columns: [
      { title: "Name", value: (ref) => ref.name, cell: (ref) => el("button", "plain", dot(ref), text(ref.name)) },
      { title: "Id", value: (ref) => ref.id, cell: (ref) => el("span", "id", ref.id) },
      { title: "Status", value: (ref) => (ref.discovered ? "discovered" : "known") },
      { title: "Type", value: (ref) => ref.type },
      { title: "Documents", value: (ref) => ref.documents, numeric: true },
      { title: "Mentions", value: (ref) => ref.mentions, numeric: true },
    ],
    render: tableView,
    open: showEntity,
  },
  errors: {
    items: errors,
    pageSize: 100,
    words: (error) => [error.text, ...[error.ref ?? [], error.gold].flat().flatMap((ref) => [ref.id, ref.name])],
    kinds: [
      ["All errors", () => true],
      ...Object.entries(KINDS)
        .filter(([kind]) => errors.some((error) => error.kind === kind))
        .map(([kind, [title]]) => [title, (error) => error.kind === kind]),
    ],
    columns: [
      { title: "Mention", value: (error) => error.text, cell: (error) => el("button", "plain", text(error.text)) },
      { title: "Error", value: (error) => KINDS[error.kind][0].replace(" ", "\u00a0") },
      { title: "Predicted", value: (error) => error.ref?.name ?? "", cell: (error) => error.ref && named(error.ref) },
      {
        title: "Gold",
        value: (error) => error.gold[0]?.name ?? "",
        cell: (error) => error.gold.map((ref) => el("div", "", named(ref))),
      },
      { title: "Count", value: (error) => error.count, numeric: true },
    ],
    render: tableView,
    open: showError,
  },
};
let view = null;
let narrowing = null; // a test of mentions, which narrows the documents
let matches = [];

function update(page = 0) {
  const terms = folded(view.query).split(/\s+/).filter(Boolean);
  const hasTerms = (item) => {
    item.searched ??= folded(view.words(item).join("\n"));
    return terms.every((term) => item.searched.includes(term));
  };
  matches = view.items.filter(view.kinds[view.kind][1]);
  if (terms.length) matches = matches.filter(hasTerms);
  if (narrowing && view === views.documents) matches = matches.filter((doc) => mentionsOf(doc).some(narrowing.test));
  if (view.sort) {
    const { column, descending } = view.sort;
    matches.sort((a, b) => compare(column.value(a), column.value(b)) * (descending ? -1 : 1));
  }
  turnTo(page);
}

function turnTo(page) {
  const first = page * view.pageSize;
  if (page < 0 || (page > 0 && first >= matches.length)) return;
  view.page = page;
  const shown = matches.slice(first, first + view.pageSize);
  marks = new Map();
  const nothing = muted(view.items.length ? "Nothing here matches. " : "There are none. ", data.leftOut);
  byId("list").replaceChildren(...(shown.length ? view.render(shown) : [nothing]));
  byId("list").scrollTop = 0;
  highlight();
  byId("count").textContent =
    shown.length ? `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}` : "0 of 0";
  byId("pager").hidden = matches.length <= view.pageSize;
  byId("previous").ariaDisabled = page === 0;
  byId("next").ariaDisabled = first + shown.length >= matches.length;
  byId("focus").hidden = !narrowing || view !== views.documents;
  byId("focus").replaceChildren("Only ", text(narrowing?.label), " ✕");
}

function switchTo(next) {
  view = next;
  for (const [name, each] of Object.entries(views)) byId(`show-${name}`).ariaCurrent = each === view;
  byId("search").value = view.query;
  byId("kind").replaceChildren(...view.kinds.map(([title]) => el("option", "", title)));
  byId("kind").selectedIndex = view.kind;
  update(view.page);
}

function focusOn(test) {
  [narrowing, selected] = [test, null];
  switchTo(Object.assign(views.documents, { query: "", kind: 0, page: 0 }));
  (byId("list").querySelector(".kin") ?? byId("focus")).focus();
}

function enterPanel(from) {
  opener = from;
  byId("panel").focus();
}

// ---- Start

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "/" && target !== byId("search")) byId("search").focus();
  else if (key === "Escape" && byId("panel").contains(target)) (opener?.isConnected ? opener : byId("search")).focus();
  else if (!marks.has(target)) return;
  else if (key === "ArrowLeft" || key === "ArrowRight") step(target, key === "ArrowLeft" ? -1 : 1);
  else if (key === "Enter" || key === " ") {
    if (!marks.get(target).includes(selected)) select(marks.get(target)[0]);
    enterPanel(target);
  } else return;
  event.preventDefault();
}

function showHeader() {
  const { totals } = data;
  document.title = `${data.title} · clusterlink report`;
  byId("title").textContent = data.title;
  const figures = [
    [totals.documents, "document", "documents"],
    [totals.mentions, "mention", "mentions"],
    [totals.known, "known entity", "known entities"],
    [totals.discovered, "discovered", "discovered"],
    ...(totals.labelled ? [[totals.errors, "error", "errors"]] : []),
  ];
  for (const [count, one, many] of figures) {
    byId("totals").append(el("li", "", el("b", "", number(count)), ` ${count === 1 ? one : many}`));
  }
  const local = "Some unlinked clusters hold only within a document. Run link --discover to follow them across documents.";
  byId("left-out").textContent = [data.leftOut, data.hasDocumentIds && local].filter(Boolean).join(" ");
  byId("left-out").hidden = !byId("left-out").textContent;
  for (const node of document.querySelectorAll("#show-errors, .needs-gold")) node.hidden = !totals.labelled;
}

for (const [name, each] of Object.entries(views)) {
  const sort = each.columns && { column: each.columns.at(-1), descending: true };
  Object.assign(each, { query: "", kind: 0, page: 0, sort });
  byId(`show-${name}`).addEventListener("click", () => switchTo(each));
}
byId("search").addEventListener("input", ({ target }) => {
  view.query = target.value;
  update();
});
byId("kind").addEventListener("change", ({ target }) => {
  view.kind = target.selectedIndex;
  update();
});
byId("focus").addEventListener("click", () => {
  narrowing = null;
  update();
  byId("show-documents").focus();
});
byId("previous").addEventListener("click", () => turnTo(view.page - 1));
byId("next").addEventListener("click", () => turnTo(view.page + 1));
byId("list").addEventListener("click", ({ target }) => {
  if (marks.has(target)) select(marks.get((opener = target))[0]);
});
document.addEventListener("keydown", onKey);
showHeader();
switchTo(views.documents);
