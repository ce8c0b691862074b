// The curator's actions, and what the page says of them.

const STORAGE_FAULTS = {
  full: "This browser's storage is full, so the latest corrections are not saved. Download them before you reload or leave.",
  unavailable: "This browser does not let the page save corrections. Download them before you reload or leave.",
};

let downloaded = ""; // the last action that a download held

const say = (...words) => byId("said").replaceChildren(...present(words));
const phraseOf = (mentions) => `“${oneLine(textOf(mentions[0])).slice(0, 60)}”, ${counted(mentions.length, "mention")}`;

function summaryOf(action) {
  if (!action.mentions.length) return "an action on other documents";
  return `${action.id === undefined ? "Removed" : outcomeOf(action.mentions[0], action)[1]}: ${phraseOf(action.mentions)}`;
}

function showWork() {
  const last = undoable();
  Object.assign(byId("undo"), { ariaDisabled: !last, title: last ? `Undo ${summaryOf(last)}` : "" });
  byId("download").ariaDisabled = !corrections.size;
  byId("download").textContent =
    `Download ${corrections.size ? counted(corrections.size, "correction") : "corrections"}`;
  Object.assign(byId("unsaved"), { hidden: !storageFault, textContent: STORAGE_FAULTS[storageFault] ?? "" });
}

/** Reads the log again, and redraws the page in place. */
function refresh() {
  const [{ scrollTop }, hadFocus] = [byId("list"), byId("list").contains(document.activeElement)];
  replay();
  showWork();
  filterItems();
  showList();
  showSubject();
  byId("list").scrollTop = scrollTop;
  if (hadFocus) currentStop()?.focus({ preventScroll: true });
}

function act(action) {
  logAction(action);
  refresh();
  say(text(summaryOf(undoable())));
}

/** The first mention without a decision, from this group on. */
function nextToReview(rank) {
  const group = matches.find((each) => each.rank >= rank && !isReviewed(each));
  return group && nextIn(group);
}

function decide(mentions, id, entity = newEntities.get(id)) {
  const rank = view === views.review ? view.subject?.group?.rank : undefined;
  act({ places: mentions.map(placeOf), id, entity });
  if (rank === undefined) return;
  const next = nextToReview(rank) ?? nextToReview(0);
  if (next) goTo(next, "replace");
  else say(text(summaryOf(undoable())), ". Nothing in this list is left to review.");
}

const withdraw = (mentions) => act({ places: mentions.map(placeOf) });

function undo() {
  const action = undoable();
  if (!action) return;
  say("Undone. ", text(summaryOf(action)));
  dropAction(action);
  refresh();
  const [mention] = action.mentions;
  if (mention && matches.includes(view.itemOf(mention))) goTo(mention, "replace");
}

function startReview() {
  switchTo(views.review);
  const first = nextToReview(0);
  if (first) goTo(first, "replace");
  currentStop()?.focus();
}

function download() {
  refresh();
  if (!corrections.size) return say("There are no corrections to download yet.");
  saveCorrections();
  downloaded = actions.at(-1).key;
  say(
    `Downloaded ${counted(corrections.size, "correction")}. Next, run `,
    code(LEARN_COMMAND),
    " and link with ",
    code("--model learned"),
    ".",
  );
}

const wouldLoseWork = () => unsaved.size > 0 && downloaded !== actions.at(-1).key;
