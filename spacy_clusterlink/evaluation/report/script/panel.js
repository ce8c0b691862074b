// The details of the view's subject: a mention, an entity or an error.

const NEAR_MISS = 0.1; // below the threshold
const STEP_WORDS = {
  found: "is found as a mention",
  read: "is read as ",
  mention: "joins the mention ",
  name: "matches the name ",
};

const toDocuments = (subject) =>
  el(
    "div",
    "buttons",
    button("", () => narrowTo(subject), "Show its documents"),
  );

function verdict({ kind, gold }, more = () => null) {
  const [title, meaning] = ERROR_KINDS[kind];
  return el(
    "div",
    "verdict",
    el("b", "", title),
    muted(meaning),
    gold.map((ref) => el("p", "", "Gold: ", linked(ref), " ", more(ref))),
  );
}

function pathOf(mention) {
  if (mention.path === null) return muted("Run ", code("link --explain"), " to see the path.");
  const steps = mention.path.map(([kind, score, name, start, end]) => {
    const other = mentionsOf(mention.doc).find((each) => each.start === start && each.end === end);
    const words = el(
      "span",
      "",
      el("span", "muted", STEP_WORDS[kind]),
      other ? mentionLink(other) : el("b", "", text(name)),
    );
    return el("li", "", words, scoreOf(score));
  });
  return [
    steps.length > 0 && el("ol", "scored path", el("li", "", text(textOf(mention))), steps),
    !mention.path.some(([kind]) => kind === "name") && muted("No path joins it to an entity of the KB."),
  ];
}

/** Without `why`, the candidates' scores are not the ones that the threshold was for. */
function thresholdNote(mention) {
  const best = mention.ref.discovered && mention.path && mention.candidates[0]?.[1];
  const { score, isDefault } = data.threshold;
  if (typeof best !== "number" || best > score) return null;
  const isNear = score - best <= NEAR_MISS + 1e-9;
  return el(
    "p",
    isNear ? "near-miss" : "muted",
    isNear ? "It just missed the threshold. " : "It is below the threshold. ",
    `Its nearest entity scored ${best.toFixed(2)}, and `,
    isDefault ? `a link needs ${score.toFixed(2)} by default.` : `the weakest link here scored ${score.toFixed(2)}.`,
  );
}

/** Goes through a row's like mentions, or through all of one entity's. */
function stepper(mention) {
  const ref =
    view === views.documents && narrowing?.is === "entity" && isOf(mention, narrowing) ? narrowing : mention.ref;
  const byEntity = ref && view === views.documents;
  const all = byEntity ? mentionsWhere((other) => isOf(other, ref)) : likeMentions(mention);
  if (all.length < 2) return null;
  const at = all.indexOf(mention);
  const arrow = (id, key, sign, ariaLabel, other) =>
    Object.assign(
      control(
        id,
        key,
        button("small", () => other && goTo(other, "replace"), sign),
      ),
      { ariaLabel, ariaDisabled: !other },
    );
  return el(
    "p",
    "stepper muted",
    arrow("earlier", "[", "‹", "Previous mention", all[at - 1]),
    arrow("later", "]", "›", "Next mention", all[at + 1]),
    el(
      "span",
      "",
      `${number(at + 1)} of ${number(all.length)} ${byEntity ? "mentions of this entity" : "like mentions"}`,
    ),
  );
}

function mentionDetails(mention) {
  const { ref, doc, start, end } = mention;
  const overlapping = shownMentions(doc).filter((other) => other !== mention && other.start < end && start < other.end);
  const candidates = mention.candidates.length ? scored(mention.candidates) : (ref?.nearest ?? []);
  const candidatesTitle = ref?.discovered ? "Nearest known entities" : mention.path ? "Runners-up" : "Other candidates";
  const source =
    view === views.documents ? text(doc.id) : button("plain link", () => showInDocument(mention), text(doc.id));
  const pickGold = (gold) => button("small", () => decideOn(mention, gold.id), "Pick");
  return [
    el("h2", "", ref && dot(ref, doc), text(textOf(mention))),
    muted(source, ` · characters ${number(start)}–${number(end)}`, !ref && " · not a predicted mention"),
    mention.negated && el("p", "", el("span", "tag", "negated"), " The text denies it."),
    stepper(mention),
    (!ref || view === views.corrections) && contextOf(mention),
    ref &&
      section(
        ref.discovered ? "Discovered entity" : "Entity",
        scoredList([{ ref, score: mention.score }]),
        thresholdNote(mention),
      ),
    decisionForm(mention),
    ref?.discovered && entityForm(mention),
    mention.error && verdict(mention.error, pickGold),
    candidates.length > 0 && section(candidatesTitle, scoredList(candidates, pickButton(mention))),
    picker(mention),
    !ref?.discovered && entityForm(mention),
    ref && (data.hasLinks || mention.path) && section("Path", pathOf(mention)),
    ref?.definition && section("Definition", muted(text(ref.definition))),
    overlapping.length > 0 &&
      section(
        "Overlapping mentions",
        el(
          "ul",
          "",
          overlapping.map((other) => el("li", "", other.ref && dot(other.ref, doc), mentionLink(other))),
        ),
      ),
    ref && toDocuments(ref),
  ];
}

function usesOf(ref) {
  const [source, before, mention, after] = ref.example;
  const variants = ref.variants.map(([variant, count]) =>
    el("li", "", text(variant), el("span", "score", number(count))),
  );
  return [
    el("p", "", `${counted(ref.mentions, "mention")} in ${counted(ref.documents, "document")}`),
    ref.documents > 1 && muted("First in ", text(ref.first), ", last in ", text(ref.last)),
    toDocuments(ref),
    section(ref.more ? "Commonest variants" : "Variants", el("ul", "scored", variants)),
    section("Example", el("p", "", before, coloured(el("mark", "", mention), ref), after), muted(text(source))),
    ref.nearest.length > 0 && section("Nearest known entities", scoredList(ref.nearest)),
  ];
}

function entityDetails(ref) {
  const own = mentionsWhere((mention) => isOf(mention, ref));
  const example = own.find((mention) => oneLine(textOf(mention)) === ref.name) ?? own[0];
  const aliases = newEntities.get(ref.id)?.aliases ?? kbEntry(ref.id)?.[1].slice(1) ?? [];
  const status = ref.discovered ? "discovered" : newEntities.has(ref.id) ? "new" : "known";
  return [
    openedFrom &&
      el(
        "p",
        "",
        button("plain link", () => select(openedFrom), "‹ Back"),
      ),
    el("h2", "", dot(ref), text(ref.name)),
    muted(el("span", "id", ref.id), ` · ${status}`, ref.type && [" · ", text(ref.type)]),
    ref.altIds.length > 0 && muted("Also ", el("span", "id", ref.altIds.join(", "))),
    ref.definition && el("p", "", text(ref.definition)),
    ref.discovered && example && [standing(example, own), entityForm(example)],
    ref.mentions ? usesOf(ref) : own.length ? toDocuments(ref) : muted("No mention in this page is linked to it."),
    aliases.length > 0 &&
      section(
        "Other names",
        el(
          "ul",
          "",
          aliases.map((alias) => el("li", "", text(alias))),
        ),
      ),
  ];
}

const errorDetails = (error) => [
  el("h2", "", text(error.text)),
  muted(counted(error.count, "mention")),
  verdict(error),
  error.ref && section("Predicted", el("p", "", linked(error.ref))),
  toDocuments(error),
];

const noDetails = () => [
  el("h2", "prompt", view.prompt),
  muted(
    "Its details appear here, with the means to correct it. To mark a missed mention, select its text in a document.",
  ),
  groups.length > 0 && el("div", "buttons", button("primary", startReview, "Review the least certain links")),
];

let described; // what the panel shows

function showPanel() {
  const panel = byId("panel");
  const { subject } = view;
  const focused = panel.contains(document.activeElement) && document.activeElement;
  const details = { mention: mentionDetails, entity: entityDetails, error: errorDetails, missed: missedForm }[
    subject?.is
  ];
  panel.replaceChildren(...present((details ?? noDetails)(subject)));
  if (subject !== described) panel.scrollTop = 0;
  // The help makes room for the details, and where there is room it comes back without them.
  if (described === undefined || !subject !== !described)
    byId("help").open = !subject && matchMedia("(min-width: 761px)").matches;
  described = subject;
  if (focused) ((focused.matches(".stepper *, #with-likes") && byId(focused.id)) || panel).focus();
}
