"""Fit the trees of discovery's second look: python benchmarks/discovery_trees.py [--leave-out]

Each train or dev split below is linked to its KB less a random tenth of its gold entities. It writes
`streaming/link_trees.json`. With `--leave-out` it then scores each corpus with trees from the others.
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
from sklearn.ensemble import HistGradientBoostingClassifier

from spacy_clusterlink import Linker
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.build import write_index
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.gold_ids import bare_id, entities_by_gold_id
from spacy_clusterlink.streaming import link_chances
from spacy_clusterlink.streaming.link_chances import TREES_FILE, Forests, Tree, chances
from spacy_clusterlink.streaming.link_evidence import LinkHistory
from spacy_clusterlink.streaming.second_look import weighed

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
SEEDS = (11, 12, 13, 14, 15)  # not those of `discovery.py`
SIGNS = {"right": {"score": 1, "type_share": 1, "rival": -1}, "new": {"score": -1}}  # those that are known


class Example(NamedTuple):
    """Mentions that stand or fall together. Those that are in no doubt have no evidence."""

    options: list[dict[str, float]]
    is_linked: bool
    mentions: int
    right: list[int]  # for each candidate, the mentions whose entity it is
    new: int  # whose entity the KB lacks


def examples(documents: Path, kb: Path, seed: int) -> list[Example]:
    whole, records = open_index(kb), [document.record for document in read_documents([documents])]
    numbers = entities_by_gold_id(whole)

    def gold(span: dict) -> set[int]:
        return {number for id_ in span.get("kb_ids", ()) for number in numbers.get(bare_id(id_), ())}

    entities = sorted({number for record in records for span in record["spans"] for number in gold(span)})
    hidden = set(random.Random(seed).sample(entities, len(entities) // 10))

    def example(options: list[dict[str, float]], ids: list[str | None], spans: list[dict]) -> Example:
        golds = [{whole.ids[number] for number in gold(span) - hidden} for span in spans if span.get("kb_ids")]
        right = [sum(kb_id in each for each in golds) for kb_id in ids]
        return Example(options, bool(spans[0]["kb_id"]), len(golds), right, sum(not each for each in golds))

    made, history = [], LinkHistory()
    with tempfile.TemporaryDirectory() as scratch:
        write_index((entity for number, entity in enumerate(whole) if number not in hidden), Path(scratch, "index"))
        linker = Linker(Path(scratch, "index"), explain=True)
        for record in linker.link(records):
            found = weighed(record, history, linker.indexes()[0])
            made += [example(options, [c["kb_id"] for c in doubt.candidates], spans) for doubt, spans, options in found]
            doubted = {id(span) for _, spans, _ in found for span in spans}
            made += [example([], [span["kb_id"]], [span]) for span in record["spans"] if id(span) not in doubted]
    return [each for each in made if each.mentions]


def forest(rows: list[tuple[dict[str, float], int, int]], signs: dict[str, int]) -> list[Tree]:
    """Each row has its evidence, and how many of its mentions had the outcome, of how many."""
    names = list(rows[0][0])
    features = np.array([[evidence[name] for name in names] for evidence, *_ in rows] * 2, float)
    weights = np.array([count for _, count, _ in rows] + [total - count for _, count, total in rows])
    model = HistGradientBoostingClassifier(
        max_depth=4,
        max_iter=120,
        min_samples_leaf=100,
        early_stopping=False,
        monotonic_cst=[signs.get(name, 0) for name in names],
        random_state=0,
    )
    model.fit(features[weights > 0], np.repeat([1, 0], len(rows))[weights > 0], weights[weights > 0])

    def tree(nodes: np.ndarray, at: int) -> Tree:
        node = nodes[at]
        if node["is_leaf"]:
            return round(float(node["value"]), 3)
        bound = round(float(node["num_threshold"]), 4)
        return [names[node["feature_idx"]], bound, tree(nodes, node["left"]), tree(nodes, node["right"])]

    # scikit-learn has no public way to read these trees.
    return [round(model._baseline_prediction.item(), 3), *(tree(each.nodes, 0) for (each,) in model._predictors)]


def fitted(rows: list[Example]) -> Forests:
    right = [(option, row.right[rank], row.mentions) for row in rows for rank, option in enumerate(row.options)]
    new = [(row.options[0], row.new, row.mentions) for row in rows if row.options]
    return {"right": forest(right, SIGNS["right"]), "new": forest(new, SIGNS["new"])}


def scores(rows: list[Example], forests: Forests | None) -> str:
    """NIL F1, and the precision and F1 of the links."""
    counts: Counter[str] = Counter()
    for row in rows:
        found = chances(row.options, forests) if forests and row.options else None
        counts.update(new=row.new, known=row.mentions - row.new)
        if found.is_known if found else row.is_linked:
            counts.update(linked=row.mentions, right=row.right[found.rank if found else 0])
        else:
            counts.update(nil=row.mentions, found=row.new)
    nil = 2 * counts["found"] / (counts["nil"] + counts["new"])
    links = 2 * counts["right"] / (counts["linked"] + counts["known"])
    return " / ".join(f"{100 * share:.1f}" for share in (nil, counts["right"] / counts["linked"], links))


def main(*flags: str) -> None:
    rows = {
        name: [row for path in paths for seed in SEEDS for row in examples(path, kb, seed)]
        for name, (paths, kb) in CORPORA.items()
    }
    forests = fitted([row for each in rows.values() for row in each])
    Path(link_chances.__file__).with_name(TREES_FILE).write_text(json.dumps(forests, separators=(",", ":")) + "\n")
    if "--leave-out" in flags:
        print("| Left out | The linker alone | With the second look |\n|---|---|---|")
        for name, own in rows.items():
            forests = fitted([row for other, each in rows.items() if other != name for row in each])
            print(f"| `{name}` | {scores(own, None)} | {scores(own, forests)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
