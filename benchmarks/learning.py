"""F1 on raw text against effort: python benchmarks/learning.py [--split test] [--plot FILE] [SET...]

It learns from some of a set's training documents, or from corrections of their links. A test split is read only with
--split test, and only to be scored.
"""

import argparse
import logging
import os
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from calibration.corpora import EARLIER_KBS
from effort.curator import Record, corrections, in_page_order, in_random_order
from matplotlib.figure import Figure

from spacy_clusterlink import KnowledgeBase, Linker, learn_pipeline
from spacy_clusterlink.evaluation.metrics.raw_text import RawTextScores
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.pipeline.pipeline_linker import linker_of

DOCUMENTS = (1, 5, 20, 100)
CORRECTIONS = (25, 100, 400)
SEEDS = range(3)


class Corpus(NamedTuple):
    name: str
    kb: KnowledgeBase
    train: list[Record]
    scored: list[Record]


class Curves(NamedTuple):
    """F1, with the means over the seeds where there is a draw."""

    untrained: float
    whole: float
    documents: dict[int, float]
    worst: float  # of any draw of documents
    in_page_order: dict[int, float]
    at_random: dict[int, float]


def corpora(data: Path, names: list[str], split: str) -> Iterator[Corpus]:
    sets = [(path.parent, path.with_name("kb.jsonl.gz"), ".jsonl.gz") for path in sorted(data.glob("suite/*/train.*"))]
    sets += [(data / name, data / "kb" / f"{kb}.jsonl.gz", ".pubtator") for name, kb in EARLIER_KBS.items()]
    for folder, kb, suffix in sets:
        if folder.name in names or not names:
            train, scored = ([d.record for d in read_documents([folder / f"{s}{suffix}"])] for s in ("train", split))
            yield Corpus(folder.name, KnowledgeBase.open(kb), train, scored)


def f1(corpus: Corpus, labelled: list[Record]) -> float:
    is_labelled = any(record["spans"] for record in labelled)
    linker = linker_of(learn_pipeline(labelled, kb=corpus.kb)) if is_labelled else Linker(corpus.kb)
    scores = RawTextScores(corpus.kb.index)
    for gold, linked in zip(corpus.scored, linker.link(record["text"] for record in corpus.scored), strict=True):
        scores.add(gold, linked)
    return scores.summary()["mentions"]["f1"]


def curves_of(corpus: Corpus) -> Curves:
    train, index = corpus.train, corpus.kb.index
    draws = {
        count: [f1(corpus, random.Random(seed).sample(train, count)) for seed in SEEDS]
        for count in DOCUMENTS
        if count < len(train)
    }
    linked = list(Linker(corpus.kb, explain=True).link(record["text"] for record in train))
    page, shuffled = in_page_order(linked), [in_random_order(linked, seed) for seed in SEEDS]
    return Curves(
        f1(corpus, []),
        f1(corpus, train),
        {count: fmean(scores) for count, scores in draws.items()},
        min(map(min, draws.values())),
        {count: f1(corpus, corrections(page, train, linked, index, count)) for count in CORRECTIONS},
        {n: fmean(f1(corpus, corrections(order, train, linked, index, n)) for order in shuffled) for n in CORRECTIONS},
    )


def plot(curves: dict[str, Curves], path: Path) -> None:
    figure = Figure(figsize=(11, 2.9 * -(-len(curves) // 3) + 0.4), layout="constrained")
    for position, (name, each) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(-(-len(curves) // 3), 3, position, title=name, ylabel="F1")
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        for label, points, style in (
            ("labelled documents", each.documents, "o-"),
            ("corrections, in the page's order", each.in_page_order, "s-"),
            ("corrections, at random", each.at_random, "^--"),
        ):
            axes.plot([0, *points], [each.untrained, *points.values()], style, label=label, markersize=4)
        axes.axhline(each.whole, color="grey", linestyle=":", label="the whole train split")
        axes.set_xticks(ticks := [0, 1, 5, 20, 100, 400], map(str, ticks))
        axes.minorticks_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    heads = ["Set", "Untrained", *(f"{n} documents" for n in DOCUMENTS), "Worst draw", "Whole split"]
    heads += [*(f"{n} corrections" for n in CORRECTIONS), "100 at random", "Share of the gain"]
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    curves = {}
    for corpus in corpora(Path(os.environ["CLUSTERLINK_DATA"]), arguments.sets, arguments.split):
        each = curves[corpus.name] = curves_of(corpus)
        figures = [each.untrained, *map(each.documents.get, DOCUMENTS), each.worst, each.whole]
        figures += [*each.in_page_order.values(), each.at_random[100]]
        share = (each.in_page_order[100] - each.untrained) / (each.whole - each.untrained)
        cells = [corpus.name, *("" if figure is None else f"{figure:.1f}" for figure in figures), f"{share:.0%}"]
        print("|", " | ".join(cells), "|", flush=True)
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
