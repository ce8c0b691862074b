// The panel's form that accepts a discovery, or makes a new entity of any other mention.

/** A stream's cluster keeps the id that `export` gives it. Any other id comes from the name, so that reports agree. */
function newId(mention, name) {
  const current = correctionOf(mention)?.id;
  if (newEntities.has(current)) return current;
  const [, hex] = /^NIL:([0-9a-f]{16})$/.exec(mention.ref?.id) ?? [];
  const isFree = hex && (newEntities.get(`NEW:${hex}`)?.name ?? name) === name;
  return `NEW:${isFree ? hex : hashOf(likeText(name))}`;
}

/** The mentions of its cluster, by what like mentions share. Those that the curator decided otherwise stay out. */
function wordingsOf(mention) {
  const id = correctionOf(mention)?.id;
  const cluster = mention.ref?.discovered ? mentionsWhere((other) => other.ref === mention.ref) : [];
  const wordings = new Map();
  for (const other of [mention, ...cluster]) {
    const like = likeText(textOf(other));
    if (![undefined, id].includes(correctionOf(other)?.id)) continue;
    if (!wordings.has(like)) wordings.set(like, { first: other, written: oneLine(textOf(other)) });
  }
  return [...wordings.values()];
}

function entityFields(mention) {
  const ref = mention.ref?.discovered ? mention.ref : null;
  const id = correctionOf(mention)?.id;
  const existing = newEntities.get(id);
  const proposed = existing?.name ?? ref?.name ?? oneLine(textOf(mention));
  const nameBox = input({ id: "new-name", value: proposed, required: true, pattern: ".*\\S.*", maxLength: 1000 });
  // A correction holds in every later document, so what `export` holds back, such as "the disease", starts unticked.
  const safe = new Set([proposed, ...(ref ? [ref.name, ...(ref.aliases ?? [])] : [])].map(likeText));
  const wordings = wordingsOf(mention).map(({ first, written }) => {
    const isSafe = safe.has(likeText(written));
    const checked = isSafe || first === mention || Boolean(existing && correctionOf(first));
    const box = input({ type: "checkbox", checked, disabled: first === mention });
    // Without the like mentions, it is still all of this cluster's.
    const mentions = [first, ...followers(first).filter((other) => withLikes || (ref && other.ref === ref))];
    const label = el("label", "check", box, el("span", "", text(written), ` (${number(mentions.length)})`));
    return { written, isSafe, box, mentions, label };
  });
  const labels = (isSafe) => wordings.filter((wording) => wording.isSafe === isSafe).map(({ label }) => label);
  const submit = () => {
    const name = oneLine(nameBox.value);
    const chosen = wordings.filter(({ box }) => box.checked);
    const entityId = newId(mention, name);
    const names = [
      ...(newEntities.get(entityId)?.aliases ?? []),
      ...chosen.filter((w) => w.isSafe).map((w) => w.written),
    ];
    const aliases = [...new Set(names)].filter((alias) => alias && alias !== name);
    decide(
      chosen.flatMap(({ mentions }) => mentions),
      entityId,
      { name, aliases },
    );
  };
  return form(
    "new-entity",
    submit,
    el("label", "field", "Name", nameBox),
    labels(true),
    labels(false).length > 0 && [muted("These may mean something else in other documents:"), labels(false)],
    Object.assign(el("button", "primary", existing ? "Save the entity" : "Add the entity"), { id: "add-entity" }),
  );
}

function entityForm(mention) {
  const isNew = newEntities.has(correctionOf(mention)?.id);
  const title = isNew
    ? "Edit the new entity…"
    : mention.ref?.discovered
      ? "Accept as a new entity…"
      : "Make a new entity…";
  const node = el("div", "buttons");
  const open = () => {
    node.replaceChildren(entityFields(mention));
    byId("new-name").select();
    byId("new-name").focus();
    node.scrollIntoView({ block: "nearest" });
  };
  node.append(control("new-entity", "n", button("", open, title)));
  return node;
}
