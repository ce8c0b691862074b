"""Speed, accuracy and memory beside Gilda, scispaCy and PhraseMatcher, as tables and a plot: python benchmarks/peers.py

Needs the `benchmarks` extra. The systems take turns, each time in a new process, and the figures are medians.
Most of the time goes on scispaCy's index, so by default it gets only the smaller KB. It has no finder of its own, and
PhraseMatcher is only a finder, so each runs on one kind of input.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import INDEXING, RAW, SPANS, Figures, in_new_process, medians
from systems import COMMAND, GILDA, HASTY, IN_SPACY, MATCHER, SCISPACY, TOKENISER

COLUMNS = {
    "rate": ("Rate", ",.0f"),
    "share": ("Of the limit", ".2f"),
    "quality": ("Accuracy or F1", ".1f"),
    "index_s": ("Index, s", ",.1f"),
    "load_s": ("Load, s", ".1f"),
    "peak_mb": ("Peak memory, MB", ",.0f"),
}
PLOTTED = ("rate", "quality", "load_s", "peak_mb")
COLOURS = {IN_SPACY: "#1b6ca8", COMMAND: "#7fb3d9"}
ON_SPANS, ON_RAW = [IN_SPACY, TOKENISER, COMMAND, GILDA], [IN_SPACY, TOKENISER, COMMAND, GILDA, MATCHER]


class Task(NamedTuple):
    title: str
    job: str
    kb: Path
    documents: Path
    systems: list[str]


def measured(task: Task, rounds: int) -> dict[str, Figures]:
    with tempfile.TemporaryDirectory() as scratch:
        paths = task.kb, Path(scratch)
        built = dict.fromkeys([IN_SPACY, COMMAND], in_new_process(COMMAND, INDEXING, *paths))
        if SCISPACY in task.systems:
            built[SCISPACY] = built[HASTY] = in_new_process(SCISPACY, INDEXING, *paths)
        runs = [
            {system: in_new_process(system, task.job, *paths, task.documents) for system in task.systems}
            for _ in range(rounds)
        ]
    results = {system: built.get(system, {}) | medians([run[system] for run in runs]) for system in task.systems}
    return {system: own | {"share": own["rate"] / results[TOKENISER]["rate"]} for system, own in results.items()}


def print_table(task: Task, results: dict[str, Figures]) -> None:
    unit = "documents" if task.job == RAW else "mentions"
    ours, limit = results[IN_SPACY]["rate"], results[TOKENISER]["rate"]
    print(f"\n{task.title}: {ours:,.0f} {unit} a second in spaCy, where the tokeniser's limit is {limit:,.0f}.\n")
    print("| System |", " | ".join(heading for heading, _ in COLUMNS.values()), "| Slowest and fastest rate |")
    print("|---" * (len(COLUMNS) + 2) + "|")
    for system, own in results.items():
        cells = [format(own[name], spec) if name in own else "" for name, (_, spec) in COLUMNS.items()]
        print(f"| {system} |", " | ".join(cells), f"| {own['slowest']:,.0f}, {own['fastest']:,.0f} |", flush=True)


def plot(all_results: dict[str, dict[str, Figures]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 0.4 + 1.9 * len(all_results)), layout="constrained")
    rows = figure.subplots(len(all_results), len(PLOTTED), sharey="row", squeeze=False)
    for row, (title, results) in zip(rows, all_results.items(), strict=True):
        colours = [COLOURS.get(system, "#999999") for system in results]
        for axes, name in zip(row, PLOTTED, strict=True):
            heading, spec = COLUMNS[name]
            values = [figures.get(name) for figures in results.values()]
            bars = axes.barh(list(results), [value or 0 for value in values], color=colours)
            axes.bar_label(bars, ["" if value is None else format(value, spec) for value in values], padding=3)
            axes.set(title=heading, xticks=[])
            axes.margins(x=0.3)
            axes.tick_params(left=False)
            axes.spines[["top", "right", "bottom"]].set_visible(False)
        row[0].invert_yaxis()
        row[0].set_ylabel(title.replace(", ", "\n"), fontweight="bold")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--own", nargs=2, type=Path, metavar=("KB", "DOCUMENTS"), help="with gold spans and ids")
    parser.add_argument("--without-scispacy", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", type=Path, default=Path("peers.png"))
    options = parser.parse_args()
    everyone = ON_SPANS if options.without_scispacy else [*ON_SPANS, SCISPACY, HASTY]
    if options.own:
        tasks = [Task("Given spans", SPANS, *options.own, everyone), Task("Raw text", RAW, *options.own, ON_RAW)]
    elif data := os.environ.get("CLUSTERLINK_DATA"):
        bc5cdr, ncbi = (Path(data, corpus, "test.pubtator") for corpus in ("bc5cdr", "ncbi-disease"))
        cdr, medic, hpo = (Path(data, f"{kb}.jsonl.gz") for kb in ("kb/cdr", "kb/medic-2012", "suite/gscplus/kb"))
        tasks = [
            Task("Given spans, BC5CDR, cdr", SPANS, cdr, bc5cdr, ON_SPANS),
            Task("Raw text, BC5CDR, HPO", RAW, hpo, bc5cdr, ON_RAW),
            Task("Given spans, NCBI Disease, medic-2012", SPANS, medic, ncbi, everyone),
            Task("Raw text, NCBI Disease, medic-2012", RAW, medic, ncbi, ON_RAW),
        ]
    else:
        parser.error("Set CLUSTERLINK_DATA, or give --own.")
    results = {}
    for task in tasks:
        results[task.title] = measured(task, options.rounds)
        print_table(task, results[task.title])
    plot(results, options.plot)


if __name__ == "__main__":
    main()
