"""The tables of Logan et al., and F1 against memory: python benchmarks/stream_accuracy.py [test|dev [PLOT.png]]

Needs the `benchmarks` extra. It scores every `streams/NAME-test.jsonl` in `$CLUSTERLINK_DATA`, with labels ignored,
merges applied, and thresholds tuned on `NAME-dev.jsonl`. Where there is a `NAME-train.jsonl`, it fits the idf.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from spacy_clusterlink.evaluation.metrics.clustering import ClusterScores
from spacy_clusterlink.evaluation.stream_tuning import DevStream
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.streaming.records import clustered, with_final_ids
from spacy_clusterlink.streaming.settings import ALGORITHMS, ENCODERS, Settings
from spacy_clusterlink.streaming.stream import Stream

STREAMS = Path(os.environ["CLUSTERLINK_DATA"], "streams")
POLICIES = [
    *(("greedy", policy, False) for policy in ("window", "cache", "diversity", "diversity-cache")),
    *(("grinch", policy, False) for policy in ("window", "diversity")),
    *((algorithm, "diversity-cache", True) for algorithm in ("greedy", "constrained")),
]

Summary = dict[str, Any]


def records(corpus: str, split: str) -> Iterator[dict[str, Any]]:
    path = STREAMS / f"{corpus}-{split}.jsonl"
    return (document.record for document in read_documents([path] if path.exists() else []))


def new_stream(corpus: str, settings: Settings) -> Stream:
    stream = Stream(settings)
    stream.encoder.fit(record["text"] for record in records(corpus, "train"))
    return stream


def tuned(corpus: str, settings: Settings) -> Settings:
    dev = DevStream(new_stream(corpus, settings), ((record, {}) for record in records(corpus, "dev")), corpus)
    return replace(settings, threshold=dev.best_f1())


def scored(corpus: str, split: str, settings: Settings) -> Summary:
    stream, scores = new_stream(corpus, settings), ClusterScores()
    if (STREAMS / f"{corpus}-train.jsonl").exists():
        scores.add_training(records(corpus, "train"))
    for record in with_final_ids(clustered(stream, (record, {})) for record in records(corpus, split)):
        scores.add(record, record)  # the output keeps the gold ids
    return scores.summary() | {"threshold": stream.settings.threshold}


def results(corpus: str, split: str) -> tuple[dict[str, Summary], dict[str, dict[int, float]]]:
    """The unbounded systems' scores, and each policy's CoNLL F1 by limit."""
    unbounded = Settings(limit=None, ignore_labels=True)
    systems = {
        f"{encoder}, {algorithm}": tuned(corpus, replace(unbounded, encoder=encoder, algorithm=algorithm))
        for encoder in reversed(ENCODERS)
        for algorithm in ALGORITHMS
        if (encoder, algorithm) != ("features", "constrained")
    }
    systems["defaults, not tuned"] = Settings(ignore_labels=True)
    systems["defaults, with labels"] = Settings()
    table = {name: scored(corpus, split, settings) for name, settings in systems.items()}
    facts = table["names, greedy"]
    tenth, active, entities = facts["mentions"] // 10, facts["max_active_entities"], facts["entities"]
    table["defaults, a tenth held"] = scored(corpus, split, Settings(limit=tenth, ignore_labels=True))
    table = {"exact match": facts["exact_match"], "oracle within-document": facts["oracle_within_document"]} | table
    curves = {}
    for algorithm, policy, regain_ids in POLICIES:
        settings = replace(systems[f"names, {algorithm}"], policy=policy, regain_ids=regain_ids)
        curves[f"{algorithm}, {policy}" + ", ids regained" * regain_ids] = {
            limit: scored(corpus, split, replace(settings, limit=limit))["conll"]
            for limit in sorted({max(active // 2, 1), active, tenth, entities // 2, entities, 2 * entities})
        }
    return table, curves


def print_table(columns: list[str], rows: Iterable[list[Any]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()


def plot(tables: dict[str, dict[str, Summary]], curves: dict[str, dict[str, dict[int, float]]], path: str) -> None:
    figure = Figure(figsize=(4 * len(tables), 4.2), layout="constrained")
    for axes, (corpus, table) in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables.items(), strict=True):
        axes.axhline(table["names, greedy"]["conll"], color="grey", linestyle=":", label="unbounded")
        for name, curve in curves[corpus].items():
            style = "s--" if name.startswith("grinch") else "o-"
            axes.plot(list(curve), list(curve.values()), style, label=name, markersize=4)
        axes.set(title=corpus, xscale="log", xlabel="Mentions held", ylabel="CoNLL F1")
        axes.minorticks_off()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=90)


def main(split: str = "test", picture: str = "stream-memory.png") -> None:
    corpora = [path.name.removesuffix("-test.jsonl") for path in STREAMS.glob("*-test.jsonl")]
    corpora.sort(key=lambda corpus: -(STREAMS / f"{corpus}-test.jsonl").stat().st_size)
    with ProcessPoolExecutor() as pool:
        found = dict(zip(corpora, pool.map(partial(results, split=split), corpora), strict=True))
    tables, curves = ({corpus: both[part] for corpus, both in found.items()} for part in (0, 1))
    metrics = ["muc", "b3", "ceafe", "conll"]
    print_table(
        ["System", *(f"{corpus} {metric}" for corpus in corpora for metric in metrics)],
        ([name, *(table[name][m] for table in tables.values() for m in metrics)] for name in tables[corpora[0]]),
    )
    print_table(
        ["Corpus", "System", "Threshold", "Conflated", "Divided", "Seen", "Unseen"],
        (
            [corpus, name, str(row["threshold"]), row["conflated"], row["divided"]]
            + [row.get(part, {}).get("conll", "") for part in ("seen", "unseen")]
            for corpus, table in tables.items()
            for name, row in table.items()
            if name in ("features, greedy", "names, greedy")
        ),
    )
    facts = {corpus: table["names, greedy"] for corpus, table in tables.items()}
    counts = ["mentions", "entities", "max_active_entities"]
    print_table(["Corpus", *counts], ([corpus, *(each[count] for count in counts)] for corpus, each in facts.items()))
    print_table(
        ["Policy, with a tenth held", *corpora],
        ([name, *(curves[c][name][facts[c]["mentions"] // 10] for c in corpora)] for name in curves[corpora[0]]),
    )
    plot(tables, curves, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
