// Choose a missed mention, by selecting its text or by typing it.

const bodies = new WeakMap(); // the document of each element that holds a text

/** The selected stretch of one document, without the space at its ends. */
function selectedMention() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const touched = [...byId("list").querySelectorAll(".text")].filter((body) => range.intersectsNode(body));
  const mentions = touched.flatMap((body) => {
    const doc = bodies.get(body);
    const unitsBefore = (node, offset, outside) => {
      if (!body.contains(node)) return outside;
      const before = new Range();
      before.setStart(body, 0);
      before.setEnd(node, offset);
      return before.toString().length;
    };
    const from = unitsBefore(range.startContainer, range.startOffset, 0);
    const chosen = doc.text.slice(from, unitsBefore(range.endContainer, range.endOffset, doc.text.length));
    const start = codePoints(doc.text.slice(0, from + chosen.length - chosen.trimStart().length));
    return chosen.trim() ? mentionAt(doc, start, start + codePoints(chosen.trim())) : [];
  });
  return mentions.length === 1 ? mentions[0] : null;
}

function takeSelection() {
  const mention = selectedMention();
  if (mention && mention !== view.subject) select(mention);
}

/** `near` is the document in which to look first. */
function missedForm({ near }) {
  const box = input({ id: "missed-text", required: true, maxLength: MAX_LIKE_LENGTH });
  const fault = Object.assign(muted(), { role: "alert" });
  const submit = () => {
    const places = unmarkedPlaces(box.value);
    if (!places.length) return fault.replaceChildren("No document has those words outside its mentions.");
    goTo(places.find(({ doc }) => doc.number >= (near?.number ?? 0)) ?? places[0]);
    byId("find").focus();
  };
  return [
    el("h2", "", "Mark a missed mention"),
    muted("Select its text in a document, or type it here."),
    form("", submit, el("label", "field", "Text", box), el("button", "primary", "Find it"), fault),
  ];
}

function askForMissed() {
  select({ is: "missed", near: view.subject?.doc ?? (view === views.documents ? shown[0] : null) });
  byId("missed-text").focus();
}
