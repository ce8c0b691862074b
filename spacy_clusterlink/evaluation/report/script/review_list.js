// The groups of like mentions, in the order in which their review would teach the most.

const isReviewed = (group) => corrections.size > 0 && membersOf(group).every(correctionOf);
const nextIn = (group) => membersOf(group).find((mention) => !correctionOf(mention)) ?? firstOf(group);

function progressOf(group) {
  const decided = corrections.size ? membersOf(group).filter(correctionOf) : [];
  if (!decided.length) return null;
  if (decided.length < group.numbers.length) return el("span", "tag", `${number(decided.length)} decided`);
  const { id } = correctionOf(decided[0]);
  if (decided.some((mention) => correctionOf(mention).id !== id))
    return el("span", "tag changed", "Decided one by one");
  return el("span", "", outcomeTag(decided[0]), " ", id && id !== linkOf(decided[0]) && text(refOf(id).name));
}

function linkSummary(mention) {
  if (linkOf(mention)) return [el("span", "", "→ ", named(mention.ref)), scoreOf(mention.score)];
  const [nearest] = mention.path ? scored(mention.candidates) : [];
  return [
    el("span", "muted", "unlinked", nearest && [", nearest ", text(nearest.ref.name)]),
    nearest && scoreOf(nearest.score),
  ];
}

/** It shows the selected mention, or else the most typical one. */
function groupCard(group) {
  const card = Object.assign(el("li", "card group"), { tabIndex: 0 });
  let drawn = null;
  card.follow = (subject) => {
    const mention = subject?.group === group ? subject : (drawn ?? firstOf(group));
    if (mention === drawn) return;
    drawn = mention;
    const [link, score] = linkSummary(mention);
    card.replaceChildren(
      el("p", "line", el("span", "", el("b", "", text(oneLine(textOf(mention)))), " ", link), score),
      contextOf(mention),
      el(
        "p",
        "muted",
        el("span", "rank", `#${number(group.rank + 1)} · ${counted(group.numbers.length, "mention")}`),
        progressOf(group),
      ),
    );
  };
  card.classList.toggle("reviewed", isReviewed(group));
  stops.set(card, [nextIn(group)]);
  return card;
}
