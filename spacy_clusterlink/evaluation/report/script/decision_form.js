// The panel's controls that accept, reject and relink a mention.

const PICKER_RESULTS = 8;
const SEARCH_HINTS = {
  all: "",
  main: "The KB is large, so only its main names are searched.",
  none: "The KB is too large for this page, so only the entities named here are searched. Any id can be typed.",
  null: "Without report --kb, only the entities named here are searched. Any id can be typed.",
};

let withLikes = true;

const decideOn = (mention, id) => decide([mention, ...(withLikes ? followers(mention) : [])], id);

/** The mention's correction. Removing it takes away the same one from the `others`. */
function standing(mention, others) {
  const correction = correctionOf(mention);
  if (!correction) return null;
  const alike = others.filter((other) => other !== mention && correctionOf(other)?.id === correction.id);
  return el(
    "p",
    "standing",
    el(
      "span",
      "",
      outcomeTag(mention),
      " ",
      correction.id && correction.id !== linkOf(mention) && linked(refOf(correction.id)),
    ),
    Object.assign(
      button("small", () => withdraw([mention, ...alike]), "Remove"),
      { id: "remove" },
    ),
  );
}

function likesBox(mention) {
  const others = followers(mention).length;
  if (!others) return null;
  const box = control("with-likes", "l", input({ type: "checkbox", checked: withLikes }));
  box.addEventListener("change", () => {
    withLikes = box.checked;
    showPanel();
  });
  return [
    el("label", "check", box, `Also for ${counted(others, "like mention")}`),
    !withLikes && muted("Learning carries a correction to like mentions, unless you decide those otherwise."),
  ];
}

function rivalsNote(mention) {
  const rivals = rivalGroups(mention).map((group) => {
    const first = firstOf(group);
    const words = `${linkOf(first) ? first.ref.name : "unlinked"} (${number(group.numbers.length)})`;
    return button("plain link", () => goTo(first), text(words));
  });
  return (
    rivals.length > 0 &&
    muted(
      "The same text elsewhere: ",
      rivals.slice(0, 5).map((link, position) => [position > 0 && ", ", link]),
    )
  );
}

function decisionForm(mention) {
  const id = linkOf(mention);
  const { doc } = mention;
  return [
    standing(mention, withLikes ? likeMentions(mention) : []),
    mention.ref &&
      el(
        "div",
        "buttons",
        id &&
          control(
            "accept",
            "a",
            button("primary", () => decideOn(mention, id), "Accept"),
          ),
        control(
          "reject",
          "r",
          button("", () => decideOn(mention, null), id ? "Reject" : "Leave unlinked"),
        ),
      ),
    likesBox(mention),
    rivalsNote(mention),
    doc.cut > 0 && !doc.rest && muted("This document is so long that the download holds only the part that is shown."),
  ];
}

const pickButton = (mention) => (ref, position) =>
  Object.assign(
    control(
      `pick-${position + 1}`,
      `${position + 1}`,
      button("small", () => decideOn(mention, ref.id), "Pick"),
    ),
    { ariaLabel: `Pick ${ref.name}` },
  );

function pickerResults(mention, query) {
  const found = findEntities(query, PICKER_RESULTS);
  const results = found.map(({ ref, matched }) =>
    button(
      "result",
      () => decideOn(mention, ref.id),
      named(ref),
      ![ref.name, ref.id].includes(matched) && muted(text(matched)),
    ),
  );
  const id = query.trim();
  if (!id || found.some(({ ref }) => ref.id === id || ref.altIds.includes(id))) return results;
  if (/^NIL(:|$)/.test(id)) return [...results, muted("That id is kept for unlinked mentions.")];
  const doubt = data.kb.entities.length > 0 && muted("The KB has no such id.");
  return [...results, button("result typed", () => decideOn(mention, id), "Use the id ", el("span", "id", id), doubt)];
}

function picker(mention) {
  const box = control("find", "f", input({ type: "search", placeholder: "Name or id", ariaLabel: "Find an entity" }));
  const results = el("div", "results");
  box.addEventListener("input", () => {
    results.replaceChildren(...pickerResults(mention, box.value));
    node.scrollIntoView({ block: "nearest" });
  });
  const hint = SEARCH_HINTS[data.kb.holds];
  const node = form("picker", () => results.querySelector("button")?.focus(), box, results, hint && muted(hint));
  node.addEventListener("keydown", (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    const stops = [box, ...results.querySelectorAll("button")];
    stops[stops.indexOf(event.target) + direction]?.focus();
    event.preventDefault();
  });
  return section(mention.ref ? "Another entity" : "Its entity", node);
}
