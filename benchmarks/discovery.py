"""NIL, discovery and the scores' quality: python benchmarks/discovery.py [test|dev]

For each seed, a tenth of the split's gold entities are hidden from the KB. Spans are gold, and nothing is trained.
The baseline's threshold is the best, for each measure, on the dev split with a tenth of its own entities hidden.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from spacy_clusterlink.evaluation.metrics.clustering import ClusterScores
from spacy_clusterlink.evaluation.metrics.confidence import auroc, calibration_error, outcomes
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.writers import write_documents
from spacy_clusterlink.kb.build import write_index
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.gold_ids import bare_id, entities_by_gold_id

DATA = Path(os.environ["CLUSTERLINK_DATA"])
KBS = {"bc5cdr": DATA / "kb" / "cdr.jsonl.gz", "ncbi-disease": DATA / "kb" / "medic-2012.jsonl.gz"}
SEEDS = (1, 2, 3)
THRESHOLDS = np.arange(0.05, 1, 0.05)

Records = list[dict[str, Any]]


def run(*arguments: object) -> Records:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output.jsonl")
        subprocess.run([sys.executable, "-m", "spacy_clusterlink", *map(str, arguments), "-o", output], check=True)
        return [document.record for document in read_documents([output])]


def labelled(records: Records) -> Records:
    return [span for record in records for span in record["spans"] if span.get("kb_ids")]


class Hidden:
    """A split of BC5CDR, and an index that lacks a tenth of its gold entities."""

    def __init__(self, split: str, seed: int, scratch: str) -> None:
        self.documents, self.index = DATA / "bc5cdr" / f"{split}.pubtator", Path(scratch, f"{split}-{seed}")
        whole = open_index(KBS["bc5cdr"])
        numbers, spans = entities_by_gold_id(whole), labelled([d.record for d in read_documents([self.documents])])
        gold = [{number for id_ in span["kb_ids"] for number in numbers.get(bare_id(id_), ())} for span in spans]
        entities = sorted(set().union(*gold))
        hidden = set(random.Random(seed).sample(entities, len(entities) // 10))
        self.is_hidden = np.array([bool(each) and each <= hidden for each in gold])
        write_index((entity for number, entity in enumerate(whole) if number not in hidden), self.index)
        self._independent = run("link", self.documents, "--kb", self.index, "--independent", "--no-nil")

    def baseline(self, threshold: float) -> Records:
        def cut(span: dict[str, Any]) -> dict[str, Any]:
            nil = {"kb_id": None, "cluster": f"NIL:{span['text'].casefold()}"}
            return span if span["score"] >= threshold else span | nil

        return [record | {"spans": list(map(cut, record["spans"]))} for record in self._independent]

    def nil_scores(self, records: Records) -> list[float]:
        """Precision, recall and F1."""
        is_nil = np.array([span["kb_id"] is None for span in labelled(records)])
        both, nils, hidden = (is_nil & self.is_hidden).sum(), is_nil.sum(), self.is_hidden.sum()
        return [100 * both / nils, 100 * both / hidden, 200 * both / (nils + hidden)]

    def best_threshold(self, measure: Callable[[Records], float]) -> float:
        return max(THRESHOLDS, key=lambda threshold: measure(self.baseline(threshold)))


def conll(records: Records) -> float:
    scores = ClusterScores()
    for record in records:
        scores.add(record, record)  # the output keeps the gold ids
    return scores.summary()["conll"]


def verdicts(hidden: Hidden, records: Records, scratch: str) -> Counter[tuple[str, bool]]:
    """How many of the export's rows have each verdict, by whether most of their mentions are of hidden entities."""
    linked = Path(scratch, "linked.jsonl")
    write_documents(records, str(linked))
    votes: Counter[str] = Counter()
    for span, is_hidden in zip(labelled(records), hidden.is_hidden, strict=True):
        votes[span["cluster"]] += 1 if is_hidden else -1
    command = [sys.executable, "-m", "spacy_clusterlink", "export", linked, "--kb", hidden.index, "-o", "-"]
    rows = map(json.loads, subprocess.run(command, check=True, capture_output=True).stdout.splitlines())
    return Counter((row["probably"], votes[row["cluster"]] > 0) for row in rows if row["cluster"] in votes)


def figures(split: str, seed: int, scratch: str, rows: Counter[tuple[str, bool]]) -> dict[str, list[float]]:
    dev = Hidden("dev", seed, scratch)
    hidden = dev if split == "dev" else Hidden(split, seed, scratch)
    for_nil, for_conll = dev.best_threshold(lambda records: dev.nil_scores(records)[2]), dev.best_threshold(conll)
    ours = run("link", hidden.documents, "--kb", hidden.index, "--discover", "--final")
    alone = run("link", hidden.documents, "--kb", hidden.index, "--discover", "--final", "--nil-threshold", 0.4)
    rows.update(verdicts(hidden, ours, scratch))
    return {
        "`link --discover --final`": [*hidden.nil_scores(ours), conll(ours)],
        "The same, with no second look": [*hidden.nil_scores(alone), conll(alone)],
        "Independent linking": [*hidden.nil_scores(hidden.baseline(for_nil)), conll(hidden.baseline(for_conll))],
    }


def main(split: str = "test") -> None:
    rows: Counter[tuple[str, bool]] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        seeds = [figures(split, seed, scratch, rows) for seed in SEEDS]
    print("| System | NIL precision | NIL recall | NIL F1 | By seed | CoNLL F1 |\n" + "|---" * 6 + "|")
    for system in seeds[0]:
        *nil, f1 = (f"{mean:.1f}" for mean in np.mean([seed[system] for seed in seeds], axis=0))
        print("|", " | ".join([system, *nil, ", ".join(f"{seed[system][2]:.1f}" for seed in seeds), f1]), "|")
    alone = run("cluster", DATA / "bc5cdr" / f"{split}.pubtator", "--final")
    print(f"| `cluster --final`, with no KB | | | | | {conll(alone):.1f} |\n")
    print("| Verdict | Rows | The KB lacks the entity (%) |\n|---|---|---|")
    for verdict in ("new entity", "new name"):
        total = rows[verdict, True] + rows[verdict, False]
        print(f"| {verdict} | {total} | {100 * rows[verdict, True] / total:.0f} |")
    print("\n| Corpus | Accuracy | Calibration error | AUROC |\n" + "|---" * 4 + "|")
    for corpus, kb in KBS.items():
        records = run("link", DATA / corpus / f"{split}.pubtator", "--kb", kb, "--no-nil")
        found = outcomes([{"spans": labelled(records)}], [open_index(kb)])
        accuracy = 100 * np.mean([outcome.right for outcome in found])
        print(f"| {corpus} | {accuracy:.1f} | {calibration_error(found):.3f} | {auroc(found):.3f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
