// The corrections as JSON Lines, which `clusterlink learn` reads.

const LEARN_COMMAND = "clusterlink learn corrections.jsonl --kb KB --output learned";

function correctedRecords() {
  const byDocument = new Map();
  for (const [{ doc, start, end }, { id }] of corrections) {
    if (!byDocument.has(doc)) byDocument.set(doc, []);
    byDocument.get(doc).push({ start, end, kb_ids: id === null ? [] : [id] });
  }
  return documents
    .filter((doc) => byDocument.has(doc))
    .map((doc) => {
      const spans = byDocument.get(doc).sort((a, b) => a.start - b.start || a.end - b.end);
      const entities = [...new Set(spans.flatMap((span) => span.kb_ids))]
        .filter((id) => newEntities.has(id))
        .map((id) => {
          const { name, aliases } = newEntities.get(id);
          return { concept_id: id, canonical_name: name, aliases };
        });
      return { id: doc.id, text: doc.text + doc.rest, partial: true, spans, ...(entities.length ? { entities } : {}) };
    });
}

function saveCorrections() {
  const lines = correctedRecords().map((record) => `${JSON.stringify(record)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(el("a"), { href, download: "corrections.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const nextStep = () =>
  el(
    "div",
    "card next-step",
    el("p", "", "Download the corrections, learn from them, and link again:"),
    el("p", "command", code(LEARN_COMMAND)),
    el("p", "command", code("clusterlink link INPUT --model learned")),
    muted(
      "If these links came from a learned pipeline, give it as ",
      code("--model"),
      " in place of ",
      code("--kb"),
      ". A correction then holds for like mentions in any document.",
    ),
  );
