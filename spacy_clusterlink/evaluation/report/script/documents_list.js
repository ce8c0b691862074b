// The documents, with their mentions marked.

const UNSURE = 0.7;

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

/** `over` are the mentions that cover the piece, innermost first. */
function markOf(doc, start, end, over) {
  const [inner, outer] = over;
  const mark = coloured(el("mark", "", sliceOf(doc, start, end)), shownRef(inner), doc);
  Object.assign(mark, { tabIndex: 0, role: "button" });
  mark.classList.toggle(
    "error",
    over.some((mention) => mention.error),
  );
  mark.classList.toggle("unfound", !shownRef(inner));
  mark.classList.toggle(
    "ran-on",
    over.some((mention) => mention.start < start),
  );
  mark.classList.toggle(
    "runs-on",
    over.some((mention) => mention.end > end),
  );
  if (inner.negated) Object.assign(mark, { title: "Negated" }).classList.add("negated");
  const decided = over.find(correctionOf);
  if (decided) mark.classList.add(outcomeOf(decided)[0]);
  else if (over.some((mention) => linkOf(mention) && (mention.score ?? 1) < UNSURE)) mark.classList.add("unsure");
  if (outer && shownRef(outer)) {
    mark.classList.add("overlap");
    mark.style.setProperty("--under", doc.hues.get(shownRef(outer)) ?? shownRef(outer).hue);
  }
  stops.set(mark, over);
  return mark;
}

/** The text is cut at every mention's ends. A piece takes the colour of the shortest mention over it. */
function documentCard(doc) {
  const mentions = shownMentions(doc);
  doc.hues ??= huesOf(mentions);
  const cuts = [...new Set([0, ...mentions.flatMap((m) => [m.start, m.end])])].sort((a, b) => a - b);
  const body = Object.assign(el("p", "text"), { dir: "auto" });
  bodies.set(body, doc);
  let open = [];
  let next = 0;
  cuts.forEach((start, position) => {
    const end = cuts[position + 1];
    open = open.filter((mention) => mention.end > start);
    while (mentions[next]?.start === start) open.push(mentions[next++]);
    const over = [...open].sort((a, b) => a.end - a.start - (b.end - b.start));
    body.append(over.length ? markOf(doc, start, end, over) : sliceOf(doc, start, end));
  });
  const cut = doc.cut > 0 && muted(`… and ${counted(doc.cut, "more character")}, not shown in this report.`);
  return el("article", "card", el("h2", "", text(doc.id)), body, cut);
}

/** Highlights a stretch that has no mark, and gives its range. */
function highlightUnmarked(subject) {
  CSS.highlights?.delete("unmarked");
  if (subject?.is !== "mention" || shownMentions(subject.doc).includes(subject)) return null;
  const body = [...byId("list").querySelectorAll(".text")].find((each) => bodies.get(each) === subject.doc);
  if (!body) return null;
  const point = (offset) => {
    let units = sliceOf(subject.doc, 0, offset).length;
    const nodes = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
    while (nodes.nextNode() && units > nodes.currentNode.length) units -= nodes.currentNode.length;
    return [nodes.currentNode, units];
  };
  const range = new Range();
  range.setStart(...point(subject.start));
  range.setEnd(...point(subject.end));
  CSS.highlights?.set("unmarked", new Highlight(range));
  return range;
}

/** The entities that the search names, since it is the first box that a reader tries. */
function entityChips() {
  if (view.page > 0 || !view.query.trim()) return null;
  const terms = termsOf(view.query);
  const mentioned = entities.filter((ref) => hasTerms(views.entities, ref, terms)).slice(0, 6);
  const found = new Set([...mentioned, ...findEntities(view.query, 6).map(({ ref }) => ref)]);
  const chips = [...found].slice(0, 6).map((ref) => button("chip", () => select(ref), dot(ref), named(ref)));
  return chips.length > 0 && el("p", "chips", el("span", "muted", "Entities:"), chips);
}
