// Where the reader is: a view, its filters and page, and its subject. Each view remembers its own.

let view = views.documents;
let narrowing = null; // an entity or an error, to whose mentions the documents are narrowed
let matches = []; // the view's items that pass its filters
let shown = []; // those on this page
let stops = new Map(); // each mark or row of the list, and the subjects that it stands for
let unmarked = null; // the range of a subject that has no mark
let openedFrom = null; // the subject from whose details an entity was opened

const isNarrowedTo = (mention) =>
  narrowing.is === "error" ? mention.error?.row === narrowing.row : isOf(mention, narrowing);

function filterItems() {
  const terms = termsOf(view.query);
  matches = view.items().filter(view.kinds[view.kind][1]);
  if (terms.length) matches = matches.filter((item) => hasTerms(view, item, terms));
  if (narrowing && view === views.documents) matches = matches.filter((doc) => shownMentions(doc).some(isNarrowedTo));
  if (view.sort) {
    const { value } = view.columns[view.sort.position];
    matches.sort((a, b) => compare(value(a), value(b)) * (view.sort.descending ? -1 : 1));
  }
}

function showControls(first) {
  for (const each of Object.values(views)) byId(`show-${each.name}`).ariaCurrent = each === view;
  if (byId("search").value !== view.query) byId("search").value = view.query;
  if (byId("kind").dataset.view !== view.name)
    byId("kind").replaceChildren(...view.kinds.map(([title]) => el("option", "", title)));
  Object.assign(byId("kind"), { selectedIndex: view.kind, hidden: view.kinds.length < 2 }).dataset.view = view.name;
  const range = `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}`;
  byId("count").textContent = shown.length ? range + (view.sum?.(matches) ?? "") : "0 of 0";
  byId("pager").hidden = matches.length <= view.pageSize;
  byId("previous").ariaDisabled = view.page === 0;
  byId("next").ariaDisabled = first + shown.length >= matches.length;
  byId("missed").hidden = !documents.length || ![views.documents, views.review].includes(view);
  byId("focus").hidden = !narrowing || view !== views.documents;
  const label = narrowing?.is === "error" ? `${ERROR_KINDS[narrowing.kind][0]}: ${narrowing.text}` : narrowing?.name;
  byId("focus").replaceChildren("Only ", text(label), " ✕");
}

function showList() {
  view.page = Math.max(0, Math.min(view.page, Math.ceil(matches.length / view.pageSize) - 1));
  const first = view.page * view.pageSize;
  shown = matches.slice(first, first + view.pageSize);
  stops = new Map();
  const nothing = muted(
    view.items().length ? "Nothing here matches. " : "There are none. ",
    view !== views.corrections && data.leftOut,
  );
  byId("list").replaceChildren(...present([view.lead?.(), shown.length ? view.render(shown) : nothing]));
  showControls(first);
}

/** A row stays selected while an entity that was opened from it is shown. */
function standsFor(stop, subject) {
  if (!subject) return false;
  const subjects = stops.get(stop);
  return view === views.documents ? subjects.includes(subject) : view.itemOf(subjects[0]) === view.itemOf(subject);
}

const anchor = () => (openedFrom && !shown.includes(view.subject) ? openedFrom : view.subject);
const currentStop = () => [...stops.keys()].find((stop) => standsFor(stop, anchor()));

function showSubject() {
  const subject = anchor();
  const ref = subject?.is === "mention" ? shownRef(subject) : subject;
  const isKin = (mention) => (narrowing ? isNarrowedTo(mention) : ref && shownRef(mention) === ref);
  for (const [stop, subjects] of stops) {
    stop.follow?.(subject);
    stop.classList.toggle("selected", standsFor(stop, subject));
    if (view === views.documents) stop.classList.toggle("kin", subjects.some(isKin));
  }
  unmarked = highlightUnmarked(subject);
  showPanel();
}

function select(subject, how = "push") {
  if (subject?.is !== "entity") openedFrom = null;
  else if (view.subject && !shown.includes(subject)) openedFrom ??= view.subject;
  view.subject = subject;
  showSubject();
  writeAddress(how);
}

/** Brings the subject's mark or row into sight. The focus follows, unless the reader is working in the panel. */
function reveal() {
  const stop = currentStop();
  stop?.scrollIntoView({ block: "nearest" });
  if (unmarked)
    byId("list").scrollTop += unmarked.getBoundingClientRect().top - byId("list").getBoundingClientRect().top - 60;
  if (!byId("panel").contains(document.activeElement)) stop?.focus({ preventScroll: true });
}

/** Sets the view's filters, order or page. A subject that is then out of sight is dropped. */
function change(settings, how = "push") {
  Object.assign(view, settings);
  filterItems();
  showList();
  byId("list").scrollTop = 0;
  const subject = anchor();
  select(subject && shown.includes(view.itemOf(subject)) ? subject : null, how);
}

function turnPage(direction) {
  const page = view.page + direction;
  if (page >= 0 && page * view.pageSize < matches.length) change({ page });
}

function enter(next) {
  view.scroll = byId("list").scrollTop;
  if (next !== view) view.subject = anchor();
  [view, openedFrom] = [next, null];
  filterItems();
}

function switchTo(next) {
  if (next === view) return;
  enter(next);
  showList();
  showSubject();
  byId("list").scrollTop = view.scroll;
  writeAddress("push");
}

/** Turns to the subject's page, if the view lists it. */
function turnTo(subject) {
  const position = matches.indexOf(view.itemOf(subject));
  const page = Math.floor(position / view.pageSize);
  if (position >= 0 && page !== view.page) {
    view.page = page;
    showList();
  }
  return position >= 0;
}

function goTo(subject, how = "push") {
  if (!turnTo(subject)) return showInDocument(subject);
  select(subject, how);
  reveal();
}

function showInDocument(mention) {
  enter(views.documents);
  if (!matches.includes(mention.doc)) {
    narrowing = null;
    enter(Object.assign(view, view.start));
  }
  showList();
  goTo(mention);
}

function narrowTo(subject) {
  narrowing = subject;
  enter(Object.assign(views.documents, views.documents.start));
  showList();
  byId("list").scrollTop = 0;
  select(shown.length ? shownMentions(shown[0]).find(isNarrowedTo) : null);
  (currentStop() ?? byId("focus")).focus();
}

/** To the next mention or row, across pages. Narrowed documents give only the mentions that they were narrowed to. */
function step(direction) {
  const from = anchor();
  const subjectsOf = (item) => {
    if (view !== views.documents) return [from && view.itemOf(from) === item ? from : (view.subjectOf?.(item) ?? item)];
    const all = shownMentions(item).filter((mention) => !narrowing || mention === from || isNarrowedTo(mention));
    // In the order of the marks, where a mention comes before those around it.
    all.sort((a, b) => a.start - b.start || a.end - b.end);
    return direction > 0 ? all : all.reverse();
  };
  const here = from ? matches.indexOf(view.itemOf(from)) : -1;
  for (let at = here < 0 ? view.page * view.pageSize : here; matches[at]; at += direction) {
    const subjects = subjectsOf(matches[at]);
    const next = subjects[subjects.indexOf(from) + 1];
    if (next) return goTo(next, "replace");
  }
}

function followAddress() {
  enter(readAddress());
  showList();
  if (view.subject) turnTo(view.subject);
  showSubject();
  byId("list").scrollTop = view.scroll;
  reveal();
}
