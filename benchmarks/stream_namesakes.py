"""Fit the weights that part namesakes: python benchmarks/stream_namesakes.py

Each mention of a common name in the dev streams chooses among the gold entities that the name has had so far, or a new
one. The weights go in `streaming/clustering/namesakes.py`. The table of CoNLL F1 that follows chooses its `MERGE`.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from spacy_clusterlink.evaluation.stream_tuning import DevStream
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.streaming.clustering import namesakes
from spacy_clusterlink.streaming.clustering.namesakes import Background, Contexts, evidence
from spacy_clusterlink.streaming.encoders.name_vectors import THRESHOLD
from spacy_clusterlink.streaming.records import Annotated, unlinked_mentions
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.stream import Stream

SUITE = Path(os.environ["CLUSTERLINK_DATA"], "suite")
SETS = ("acl-initials", "acl-namesakes")
SETTINGS = Settings(ignore_labels=True)

Choice = list[tuple[dict[str, float], bool]]  # for each earlier entity, the evidence and whether it is the right one


def documents(name: str) -> Iterator[Annotated]:
    return ((document.record, {}) for document in read_documents([SUITE / name / "dev.jsonl.gz"]))


def choices(name: str) -> Iterator[Choice]:
    stream, background = Stream(SETTINGS), Background()
    entities: dict[str, dict[str, Contexts]] = defaultdict(dict)
    for annotated in documents(name):
        spans, mentions, earlier = unlinked_mentions(annotated, numeric=False)
        entries, places = stream.encode(annotated[0]["text"], mentions, earlier)
        features: set[int] = set()
        for span, entry in zip(spans, map(entries.__getitem__, places), strict=True):
            if context := entry.context:
                known, new, gold = entities[entry.key], Contexts.of(context), span["kb_ids"][0]
                if known:
                    yield [(evidence(own, new, context.rarity, background), id_ == gold) for id_, own in known.items()]
                known[gold] = known[gold] + new if gold in known else new
                features.update(context.features)
        if features:
            background.add(features)


def fitted(examples: list[Choice]) -> dict[str, float]:
    """A softmax over the entities, in which a new one scores 0."""
    names = list(namesakes.WEIGHTS)
    rows = np.array([[found[name] for name in names] for choice in examples for found, _ in choice])
    right = np.array([is_right for choice in examples for _, is_right in choice])
    owners = np.repeat(range(len(examples)), list(map(len, examples)))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(rows @ weights)
        totals = 1 + np.bincount(owners, odds)
        value = np.log(totals).sum() - (rows[right] @ weights).sum() + weights @ weights / 2
        return value, rows.T @ (odds / totals[owners] - right) + weights

    return dict(zip(names, minimize(loss, np.zeros(len(names)), jac=True).x.round(2).tolist(), strict=True))


def main() -> None:
    namesakes.WEIGHTS = fitted([choice for name in SETS for choice in choices(name)])
    print(namesakes.WEIGHTS, "\n\n| MERGE |", " | ".join(SETS), "|\n" + "|---" * (1 + len(SETS)) + "|")
    for merge in (1.0, 1.5, 2.0, 2.5, 3.5):
        namesakes.MERGE = merge
        streams = (DevStream(Stream(SETTINGS), documents(name), name) for name in SETS)
        print(f"| {merge} |", " | ".join(f"{100 * dev.conll(THRESHOLD):.1f}" for dev in streams), "|", flush=True)


if __name__ == "__main__":
    main()
