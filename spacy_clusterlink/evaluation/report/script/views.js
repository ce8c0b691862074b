// What each view lists. `itemOf` gives the item that holds a subject, and `words` what the search reads.

const refWords = (ref) => [ref.id, ref.name, ...ref.altIds];
const errorKinds = Object.entries(ERROR_KINDS).filter(([kind]) => data.errorKinds[kind]);
const actionText = (action) => oneLine(textOf(action.holds[0]));
const actionRefs = (action) => (action.id ? [refOf(action.id)] : []);

const views = {
  documents: {
    prompt: "Select a mention",
    items: () => documents,
    itemOf: (subject) => subject.doc,
    pageSize: 20,
    words: (doc) => [
      doc.id,
      doc.text,
      ...[...new Set(doc.packed.flatMap(([, , ref]) => refs[ref] ?? []))].flatMap(refWords),
    ],
    kinds: [
      ["All documents", () => true],
      ["With discoveries", (doc) => doc.packed.some(([, , ref]) => refs[ref]?.discovered)],
      ...(data.totals.labelled ? [["With errors", (doc) => doc.packed.some((mention) => mention[6])]] : []),
      ...(data.totals.negated ? [["With negated mentions", (doc) => doc.negated.length > 0]] : []),
    ],
    lead: entityChips,
    render: (docs) => docs.map(documentCard),
  },
  review: {
    prompt: "Select a link",
    items: () => groups,
    itemOf: (subject) => subject.group,
    subjectOf: nextIn,
    pageSize: 50,
    words: (group) => [textOf(firstOf(group)), ...refWords(firstOf(group).ref)],
    kinds: [
      ["All links", () => true],
      ["Not yet reviewed", (group) => !isReviewed(group)],
      ["Linked", (group) => linkOf(firstOf(group))],
      ["Unlinked", (group) => !linkOf(firstOf(group))],
    ],
    render: (items) => el("ol", "", items.map(groupCard)),
  },
  entities: {
    prompt: "Select an entity",
    items: () => entities,
    itemOf: (subject) => subject,
    pageSize: 100,
    words: (ref) => [
      ...refWords(ref),
      ref.type,
      ...ref.variants.map(([variant]) => variant),
      ...(kbEntry(ref.id)?.[1] ?? []),
    ],
    kinds: [
      ["All entities", () => true],
      ["Known", (ref) => !ref.discovered],
      ["Discovered", (ref) => ref.discovered],
    ],
    columns: [
      { title: "Name", value: (ref) => ref.name, cell: (ref) => el("span", "dotted", dot(ref), text(ref.name)) },
      { title: "Id", value: (ref) => ref.id, cell: (ref) => el("span", "id", ref.id) },
      { title: "Status", value: (ref) => (ref.discovered ? "discovered" : "known") },
      { title: "Type", value: (ref) => ref.type },
      { title: "Documents", value: (ref) => ref.documents, numeric: true },
      { title: "Mentions", value: (ref) => ref.mentions, numeric: true },
    ],
    sort: { position: 5, descending: true },
    render: table,
  },
  errors: {
    prompt: "Select an error",
    items: () => errors,
    itemOf: (subject) => subject,
    pageSize: 100,
    words: (error) => [error.text, ...[error.ref ?? [], error.gold].flat().flatMap(refWords)],
    kinds: [
      ["All errors", () => true],
      ...errorKinds.map(([kind, [title]]) => [title, (error) => error.kind === kind]),
    ],
    columns: [
      { title: "Mention", value: (error) => error.text, cell: (error) => text(error.text) },
      { title: "Error", value: (error) => ERROR_KINDS[error.kind][0].replace(" ", "\u00a0") },
      { title: "Predicted", value: (error) => error.ref?.name ?? "", cell: (error) => error.ref && named(error.ref) },
      {
        title: "Gold",
        value: (error) => error.gold[0]?.name ?? "",
        cell: (error) =>
          error.gold.length > 0 &&
          el(
            "div",
            "",
            error.gold.map((ref) => el("div", "", named(ref))),
          ),
      },
      { title: "Count", value: (error) => error.count, numeric: true },
    ],
    sort: { position: 4, descending: true },
    sum: (rows) =>
      ` rows, with ${counted(
        rows.reduce((sum, error) => sum + error.count, 0),
        "error",
      )}`,
    lead: errorTotals,
    render: table,
  },
  corrections: {
    prompt: "Select a correction",
    items: () => actions.filter((action) => action.holds.length).reverse(),
    itemOf: (subject) => subject.is === "mention" && correctionOf(subject),
    subjectOf: (action) => action.holds[0],
    pageSize: 100,
    words: (action) => [actionText(action), ...actionRefs(action).flatMap(refWords)],
    kinds: [["All corrections", () => true]],
    columns: [
      { title: "Mention", value: actionText, cell: (action) => text(actionText(action)) },
      {
        title: "Decision",
        value: (action) => outcomeOf(action.holds[0])[1],
        cell: (action) => outcomeTag(action.holds[0]),
      },
      {
        title: "Entity",
        value: (action) => actionRefs(action)[0]?.name ?? "",
        cell: (action) => actionRefs(action).map(named),
      },
      { title: "Mentions", value: (action) => action.holds.length, numeric: true },
      { cell: (action) => button("small", () => withdraw(action.holds), "Remove") },
    ],
    lead: nextStep,
    render: table,
  },
};

for (const [name, each] of Object.entries(views)) {
  const start = { query: "", kind: 0, page: 0, sort: each.sort ?? null, subject: null };
  Object.assign(each, start, { name, start, scroll: 0, searched: new WeakMap() });
}

function hasTerms({ searched, words }, item, terms) {
  if (!searched.has(item)) searched.set(item, folded(words(item).join("\n")));
  return terms.every((term) => searched.get(item).includes(term));
}
