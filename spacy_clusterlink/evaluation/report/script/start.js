// Fills the header, connects the controls, and opens the place that the address names.

function showHeader() {
  const { totals } = data;
  document.title = `${data.title} · clusterlink report`;
  byId("title").textContent = data.title;
  const figures = [
    [totals.documents, "document", "documents"],
    [totals.mentions, "mention", "mentions"],
    [totals.known, "known entity", "known entities"],
    [totals.discovered, "discovered", "discovered"],
    ...(totals.negated ? [[totals.negated, "negated", "negated"]] : []),
    ...(totals.labelled ? [[totals.errors, "error", "errors"]] : []),
  ];
  for (const [count, one, many] of figures) {
    byId("totals").append(el("li", "", el("b", "", number(count)), ` ${count === 1 ? one : many}`));
  }
  const local =
    "Some unlinked clusters hold only within a document. Run link --discover to follow them across documents.";
  byId("left-out").textContent = [data.leftOut, data.hasDocumentIds && local].filter(Boolean).join(" ");
  byId("left-out").hidden = !byId("left-out").textContent;
  for (const node of document.querySelectorAll("#show-errors, .needs-gold")) node.hidden = !totals.labelled;
  document.querySelector(".needs-negation").hidden = !totals.negated;
}

const on = (id, type, listener) => byId(id).addEventListener(type, listener);

for (const each of Object.values(views)) on(`show-${each.name}`, "click", () => switchTo(each));
on("search", "input", ({ target }) => change({ query: target.value, page: 0 }, view.query ? "replace" : "push"));
on("kind", "change", ({ target }) => change({ kind: target.selectedIndex, page: 0 }));
on("focus", "click", () => {
  narrowing = null;
  change({ page: 0 });
  byId("show-documents").focus();
});
on("previous", "click", () => turnPage(-1));
on("next", "click", () => turnPage(1));
on("missed", "click", askForMissed);
on("undo", "click", undo);
on("download", "click", download);
on("list", "click", ({ target }) => {
  const stop = target.closest("mark[tabindex], tr, .group");
  if (!stops.has(stop) || selectedMention()) return; // a drag that ends on a mark is a click too
  select(view !== views.documents && standsFor(stop, anchor()) ? anchor() : stops.get(stop)[0]);
  // In a narrow window, the details may have grown over it.
  if (stop.getBoundingClientRect().bottom > byId("list").getBoundingClientRect().bottom)
    stop.scrollIntoView({ block: "nearest" });
});
on("list", "focusin", ({ target }) => {
  const byKeyboard = stops.has(target) && target.matches(":focus-visible");
  if (byKeyboard && !standsFor(target, anchor())) select(stops.get(target)[0], "replace");
});
// The review moves on after a decision, so a double click's second half would decide a link unseen.
byId("panel").addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button") && !event.target.closest(".stepper"))
      event.stopPropagation();
  },
  true,
);

let isDragging = false;
document.addEventListener("mousedown", () => (isDragging = true));
document.addEventListener("mouseup", ({ target }) => {
  isDragging = false;
  if (!target.closest?.("button, input, select")) takeSelection();
});
document.addEventListener("selectionchange", () => isDragging || takeSelection()); // by touch, or by caret browsing
document.addEventListener("keydown", (event) => handleKey(event) && event.preventDefault());
addEventListener("popstate", followAddress);
addEventListener("storage", (event) => isOurs(event) && refresh());
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
addEventListener("beforeunload", (event) => wouldLoseWork() && event.preventDefault());

showHeader();
replay();
showWork();
followAddress();
