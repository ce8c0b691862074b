// The reader's place as the address's fragment, so that Back, a reload and a copied address all lead to it.

function subjectName(subject) {
  if (subject?.is === "mention") return `mention:${placeOf(subject).join("-")}`;
  if (subject?.is === "entity") return `entity:${subject.id}`;
  return subject?.is === "error" ? `error:${subject.row}` : "";
}

function subjectNamed(name) {
  const [, kind, key] = /^(\w+):(.*)$/s.exec(name ?? "") ?? [];
  if (kind === "mention") return checkedMention(key.split("-").map(Number));
  if (kind === "entity") return refsById.has(key) || kbEntry(key) ? refOf(key) : null;
  return (kind === "error" && errors[Number(key)]) || null;
}

/** `how` is "push" for a step that Back should undo, or else "replace". */
function writeAddress(how) {
  const { name, query, kind, page, sort, start, subject } = view;
  const fields = {
    q: query,
    kind,
    page: page && page + 1,
    sort: sort !== start.sort && `${sort.descending ? "-" : ""}${sort.position + 1}`,
    only: view === views.documents && subjectName(narrowing),
    at: subjectName(subject),
  };
  const parameters = new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();
  const fragment = `#${name}${parameters && "?"}${parameters.replaceAll("%3A", ":")}`;
  if (fragment !== location.hash) history[`${how}State`](null, "", fragment);
}

function readAddress() {
  const [, name, query] = /^#?(\w*)\??(.*)$/s.exec(location.hash);
  const fields = new URLSearchParams(query);
  const whole = (key) => Number.parseInt(fields.get(key), 10) || 0;
  const next = Object.hasOwn(views, name) ? views[name] : views.documents;
  const position = Math.abs(whole("sort")) - 1;
  const only = subjectNamed(fields.get("only"));
  if (next === views.documents) narrowing = only?.is === "mention" ? null : only;
  return Object.assign(next, {
    query: fields.get("q") ?? "",
    kind: next.kinds[whole("kind")] ? whole("kind") : 0,
    page: Math.max(0, whole("page") - 1),
    sort: next.columns?.[position]?.value ? { position, descending: whole("sort") < 0 } : next.start.sort,
    subject: subjectNamed(fields.get("at")),
  });
}
