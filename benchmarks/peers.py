"""Accuracy, speed and memory beside scispaCy and Gilda, as a table and a plot: python benchmarks/peers.py

Needs the `benchmarks` extra. The systems take turns, each time in a new process, and the figures are medians.
Most of the time goes on scispaCy's index, so by default it gets only the smaller KB.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from linkers import GILDA, HASTY, IN_SPACY, OURS, SCISPACY, Figures, in_new_process, medians

COLUMNS = {
    "accuracy": ("Accuracy", ".1f"),
    "rate": ("Mentions a second", ",.0f"),
    "index_s": ("Index, s", ",.1f"),
    "load_s": ("Load, s", ".1f"),
    "peak_mb": ("Peak memory, MB", ",.0f"),
}
COLOURS = {OURS: "#1b6ca8", IN_SPACY: "#7fb3d9", SCISPACY: "#777777", HASTY: "#999999", GILDA: "#bbbbbb"}


class Task(NamedTuple):
    title: str
    kb: Path
    documents: Path
    systems: list[str]


def measured(task: Task, rounds: int) -> dict[str, Figures]:
    with tempfile.TemporaryDirectory() as scratch:
        paths = task.kb, Path(scratch)
        built = {OURS: medians([in_new_process(OURS, *paths) for _ in range(min(rounds, 3))])}
        built[IN_SPACY] = built[OURS]
        if SCISPACY in task.systems:
            built[SCISPACY] = built[HASTY] = in_new_process(SCISPACY, *paths)
        runs = [[in_new_process(system, *paths, task.documents) for system in task.systems] for _ in range(rounds)]
    return {
        system: built.get(system, {}) | medians([run[at] for run in runs]) for at, system in enumerate(task.systems)
    }


def print_table(title: str, results: dict[str, Figures]) -> None:
    print(f"\n| {title} |", " | ".join(heading for heading, _ in COLUMNS.values()), "| Slowest and fastest rate |")
    print("|---" * (len(COLUMNS) + 2) + "|")
    for system, figures in results.items():
        cells = [format(figures[name], spec) if name in figures else "none" for name, (_, spec) in COLUMNS.items()]
        print(
            f"| {system} |", " | ".join(cells), f"| {figures['slowest']:,.0f}, {figures['fastest']:,.0f} |", flush=True
        )


def plot(all_results: dict[str, dict[str, Figures]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 0.4 + 1.9 * len(all_results)), layout="constrained")
    rows = figure.subplots(len(all_results), len(COLUMNS), sharey="row", squeeze=False)
    for row, (title, results) in zip(rows, all_results.items(), strict=True):
        for axes, (name, (heading, spec)) in zip(row, COLUMNS.items(), strict=True):
            values = [figures.get(name) for figures in results.values()]
            bars = axes.barh(list(results), [value or 0 for value in values], color=list(map(COLOURS.get, results)))
            axes.bar_label(bars, ["none" if value is None else format(value, spec) for value in values], padding=3)
            axes.set(title=heading, xticks=[])
            axes.margins(x=0.3)
            axes.tick_params(left=False)
            axes.spines[["top", "right", "bottom"]].set_visible(False)
        row[0].invert_yaxis()
        row[0].set_ylabel(title, fontweight="bold")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--own", nargs=2, type=Path, metavar=("KB", "DOCUMENTS"), help="with gold spans and ids")
    parser.add_argument("--without-scispacy", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", type=Path, default=Path("peers.png"))
    options = parser.parse_args()
    everyone = [OURS, IN_SPACY, *([] if options.without_scispacy else [SCISPACY, HASTY]), GILDA]
    if options.own:
        tasks = [Task(options.own[1].name, *options.own, everyone)]
    elif data := os.environ.get("CLUSTERLINK_DATA"):
        tasks = [
            Task(
                "BC5CDR test",
                Path(data, "kb/cdr.jsonl.gz"),
                Path(data, "bc5cdr/test.pubtator"),
                [OURS, IN_SPACY, GILDA],
            ),
            Task(
                "NCBI Disease test",
                Path(data, "kb/medic-2012.jsonl.gz"),
                Path(data, "ncbi-disease/test.pubtator"),
                everyone,
            ),
        ]
    else:
        parser.error("Set CLUSTERLINK_DATA, or give --own.")
    results = {}
    for task in sorted(tasks, key=lambda task: task.kb.stat().st_size):
        results[task.title] = measured(task, options.rounds)
        print_table(task.title, results[task.title])
    plot(results, options.plot)


if __name__ == "__main__":
    main()
