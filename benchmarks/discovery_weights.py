"""Fit the weights of discovery's second look: python benchmarks/discovery_weights.py [--leave-out]

Each train or dev split below is linked to its KB less a random tenth of its gold entities. It writes
`streaming/link_weights.json`. With `--leave-out` it instead scores each corpus with weights from the others.
"""

import json
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from spacy_clusterlink import Linker
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.build import write_index
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.gold_ids import bare_id, entities_by_gold_id
from spacy_clusterlink.linking.calibration import probability
from spacy_clusterlink.streaming import link_evidence
from spacy_clusterlink.streaming.link_evidence import WEIGHTS_FILE, LinkHistory, evidence
from spacy_clusterlink.streaming.second_look import doubts, is_known

DATA = Path(os.environ["CLUSTERLINK_DATA"])
SUITE = {"gnormplus": "train", "s800": "train", "dysmorphology": "train"} | dict.fromkeys(
    ("craft-uberon", "lgl", "occupations-en", "abtbuy"), "dev"
)
CORPORA = {
    "bc5cdr": ([DATA / "bc5cdr" / f"{split}.pubtator" for split in ("train", "dev")], DATA / "kb" / "cdr.jsonl.gz"),
    "ncbi-disease": ([DATA / "ncbi-disease" / "train.pubtator"], DATA / "kb" / "medic-2012.jsonl.gz"),
} | {
    name: ([DATA / "suite" / name / f"{split}.jsonl.gz"], DATA / "suite" / name / "kb.jsonl.gz")
    for name, split in SUITE.items()
}
SEEDS = (11, 12, 13)  # not those of `discovery.py`
PENALTY = 10

Weights = dict[str, dict[str, float]]


class Example(NamedTuple):
    """Mentions that stand or fall together. Those that are in no doubt have no evidence."""

    evidence: dict[str, float] | None
    is_linked: bool
    mentions: int
    right: int  # whose entity is the first candidate
    new: int  # whose entity the KB lacks


def examples(documents: Path, kb: Path, seed: int) -> list[Example]:
    whole, records = open_index(kb), [document.record for document in read_documents([documents])]
    numbers = entities_by_gold_id(whole)

    def gold(span: dict) -> set[int]:
        return {number for id_ in span.get("kb_ids", ()) for number in numbers.get(bare_id(id_), ())}

    entities = sorted({number for record in records for span in record["spans"] for number in gold(span)})
    hidden = set(random.Random(seed).sample(entities, len(entities) // 10))

    def example(found: dict[str, float] | None, kb_id: str | None, spans: list[dict]) -> Example:
        golds = [gold(span) - hidden for span in spans if span.get("kb_ids")]
        right = sum(any(whole.ids[number] == kb_id for number in each) for each in golds)
        return Example(found, bool(spans[0]["kb_id"]), len(golds), right, sum(not each for each in golds))

    made, history = [], LinkHistory()
    with tempfile.TemporaryDirectory() as scratch:
        write_index((entity for number, entity in enumerate(whole) if number not in hidden), Path(scratch, "index"))
        for record in Linker(Path(scratch, "index"), explain=True).link(records):
            found = doubts(record)
            made += [example(evidence(d, history[d.name]), d.candidates[0]["kb_id"], spans) for d, spans in found]
            doubted = {id(span) for _, spans in found for span in spans}
            made += [example(None, span["kb_id"], [span]) for span in record["spans"] if id(span) not in doubted]
            for doubt, _ in found:
                history.add(doubt)
    return made


def fitted(rows: list[Example]) -> Weights:
    rows, vectorizer, weights = [row for row in rows if row.evidence and row.mentions], DictVectorizer(), {}
    features = vectorizer.fit_transform([row.evidence for row in rows * 2]).toarray()
    for outcome in ("right", "new"):
        counts = [getattr(row, outcome) for row in rows] + [row.mentions - getattr(row, outcome) for row in rows]
        model = LogisticRegression(C=1 / PENALTY, max_iter=2000).fit(features, np.repeat([1, 0], len(rows)), counts)
        values = np.r_[model.intercept_, model.coef_[0]].round(2).tolist()
        weights[outcome] = dict(zip(["bias", *vectorizer.feature_names_], values, strict=True))
    return weights


def scores(rows: list[Example], weights: Weights | None) -> str:
    """NIL F1, and the F1 of the links."""
    counts: Counter[str] = Counter()
    for row in rows:
        is_linked = row.is_linked
        if weights and row.evidence:
            is_linked = is_known(*(probability(weights[outcome], row.evidence) for outcome in ("right", "new")))
        counts.update(new=row.new, known=row.mentions - row.new)
        counts.update(
            {"linked": row.mentions, "right": row.right} if is_linked else {"nil": row.mentions, "found": row.new}
        )
    nil, links = (
        counts["found"] / (counts["nil"] + counts["new"]),
        counts["right"] / (counts["linked"] + counts["known"]),
    )
    return f"{200 * nil:.1f} / {200 * links:.1f}"


def main(*flags: str) -> None:
    rows = {
        name: [row for path in paths for seed in SEEDS for row in examples(path, kb, seed)]
        for name, (paths, kb) in CORPORA.items()
    }
    if "--leave-out" not in flags:
        weights = fitted([row for each in rows.values() for row in each])
        Path(link_evidence.__file__).with_name(WEIGHTS_FILE).write_text(json.dumps(weights, indent=1) + "\n")
        return
    print("| NIL F1 / F1 of the links | The linker alone | With the second look |\n|---|---|---|")
    for name, own in rows.items():
        weights = fitted([row for other, each in rows.items() if other != name for row in each])
        print(f"| {name} | {scores(own, None)} | {scores(own, weights)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
