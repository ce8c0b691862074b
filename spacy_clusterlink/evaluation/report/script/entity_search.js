// Find entities by name or id: in the KB if the page holds it, and among those that the page or the curator named.

const searchable = ([id, names, altIds = []]) => ({
  id,
  names,
  ids: [id, ...altIds],
  all: folded([id, ...altIds, ...names].join("\0")),
});
let fixedEntries = null;

function searchEntries() {
  fixedEntries ??= [
    ...data.kb.entities,
    ...refs.filter((ref) => !ref.discovered && !kbEntry(ref.id)).map((ref) => [ref.id, [ref.name], ref.altIds]),
  ].map(searchable);
  return [...newEntities].map(([id, { name, aliases }]) => searchable([id, [name, ...aliases]])).concat(fixedEntries);
}

/** Best first: an id, then the shortest name that has all the terms. Each comes with the name or id that matched. */
function findEntities(query, limit) {
  const terms = termsOf(query);
  if (!terms.length) return [];
  const whole = terms.join(" ");
  const hasTerms = (text) => terms.every((term) => text.includes(term));
  const found = [];
  for (const { id, ids, names, all } of searchEntries()) {
    if (!hasTerms(all)) continue;
    const best = { id, matched: "", cost: Infinity };
    all.split("\0", ids.length + names.length).forEach((text, position) => {
      const isId = position < ids.length;
      const cost = text === whole ? position / 1000 : text.length + (text.startsWith(whole) ? 0 : 5) + (isId ? 100 : 0);
      if (cost >= best.cost || !hasTerms(text)) return;
      Object.assign(best, { cost, matched: isId ? ids[position] : names[position - ids.length] });
    });
    if (best.cost < Infinity) found.push(best);
  }
  return found
    .sort((a, b) => a.cost - b.cost)
    .slice(0, limit)
    .map(({ id, matched }) => ({ ref: refOf(id), matched }));
}
