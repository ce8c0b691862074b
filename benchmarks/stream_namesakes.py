"""Fit the weights that part namesakes: python benchmarks/stream_namesakes.py

Each mention of a common name in the dev streams chooses among the gold entities that the name has had so far, or a new
one. A real stream must live with its mistakes, so a search by coordinates then raises the CoNLL F1, averaged over three
orders of the documents. The result goes in `streaming/clustering/namesakes.py`.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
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
STEPS, LEAST_GAIN = (0.6, 0.6, 0.3, 0.3), 0.05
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


def orders(name: str) -> list[DevStream]:
    given = list(documents(name))
    half = len(given) // 2
    return [DevStream(Stream(SETTINGS), each, name) for each in (given, given[::-1], given[half:] + given[:half])]


def main() -> None:
    streams = [dev for name in SETS for dev in orders(name)]

    def scores(values: dict[str, float]) -> list[float]:
        namesakes.WEIGHTS = {name: values[name] for name in namesakes.WEIGHTS}
        namesakes.MERGE, namesakes.MERGE_BY_SIZE = values["MERGE"], values["MERGE_BY_SIZE"]
        for dev in streams:
            dev.clusters.cache_clear()
            dev.conll.cache_clear()
        return [round(100 * dev.conll(THRESHOLD), 2) for dev in streams]

    best = fitted([choice for name in SETS for choice in choices(name)]) | {"MERGE": 2.0, "MERGE_BY_SIZE": 0.5}
    highest = scores(best)
    print(best, highest, flush=True)
    for step in STEPS:
        for name, sign in product(list(best), (-1, 1)):
            tried = best | {name: round(best[name] + sign * step * max(abs(best[name]), 0.5), 2)}
            if np.mean(found := scores(tried)) > np.mean(highest) + LEAST_GAIN:
                best, highest = tried, found
        print(best, highest, flush=True)


if __name__ == "__main__":
    main()
