"""Speed and memory over a long stream of ever new names: python benchmarks/stream_endurance.py [MENTIONS [RUN...]]

Needs the `benchmarks` extra. A machine's speed drifts over minutes. So one process is taken to its second tenth and
another to its last, and then they are timed in short turns, by CPU time. The peer is exact match, the paper's baseline,
which has no bound.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

LIMIT = 10_000
PER_DOCUMENT = 10
TURNS = 20
SYLLABLES = [a + b + c for a in "bcdfghklmnprstvz" for b in "aeiou" for c in ("", "l", "n", "r", "s")]
HEADS = ["Institute", "syndrome", "kinase", "River", "Holdings", "receptor", "virus", "University"]


def names(rng: random.Random) -> Iterator[str]:
    """No name comes twice. One group in twenty is two names and a third that bridges them, so clusters merge."""

    def word() -> str:
        return "".join(rng.choices(SYLLABLES, k=rng.randint(3, 4)))

    while True:
        if rng.random() < 0.05:
            core = f"{word()} {word()} {word()}"
            yield from (f"{word()} {core}", f"{word()} {core}", core)
        else:
            yield f"{word().title()} {rng.choice(HEADS) if rng.random() < 0.5 else word().title()}"


def write_stream(path: Path, mentions: int) -> None:
    source = names(random.Random(0))
    with path.open("w", encoding="utf-8") as file:
        for number in range(mentions // PER_DOCUMENT):
            text, spans = "", []
            for name in islice(source, PER_DOCUMENT):
                text += "We studied "
                spans.append({"start": len(text), "end": len(text) + len(name)})
                text += f"{name} again. "
            file.write(json.dumps({"id": number, "text": text, "spans": spans}) + "\n")


def exact_match(path: str) -> None:
    ids: dict[str, int] = {}
    with Path(path).open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            for span in record["spans"]:
                span["cluster"] = ids.setdefault(record["text"][span["start"] : span["end"]].casefold(), len(ids))
            print(json.dumps(record), flush=True)


def in_spacy(path: str) -> None:
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("streaming_coref", config={"limit": LIMIT})

    def marked(record: dict[str, Any]) -> Any:
        doc = nlp.make_doc(record["text"])
        doc.ents = [doc.char_span(span["start"], span["end"], "NAME") for span in record["spans"]]
        return doc

    with Path(path).open(encoding="utf-8") as file:
        while batch := list(islice(file, 100)):
            with nlp.memory_zone():
                for doc in nlp.pipe(marked(json.loads(line)) for line in batch):
                    print([ent._.cluster for ent in doc.ents], flush=True)


def commands(path: Path, mentions: int) -> dict[str, tuple[list[Any], int]]:
    cluster = ["-m", "spacy_clusterlink", "cluster", path, "--limit", LIMIT]
    return {
        "default": (cluster, mentions),
        "state": ([*cluster, "--state", "state"], mentions),
        "spacy": ([__file__, "in_spacy", path], mentions),
        "default-limit": (cluster[:-2], mentions),
        "grinch": ([*cluster, "--algorithm", "grinch"], mentions // 5),
        "exact-match": ([__file__, "exact_match", path], mentions),
    }


class Run:
    """A process that works only while its lines are being read."""

    def __init__(self, arguments: list[Any], stack: ExitStack) -> None:
        command = [sys.executable, *map(str, arguments)]
        self._process = stack.enter_context(psutil.Popen(command, stdout=subprocess.PIPE, cwd=scratch_folder(stack)))
        stack.callback(self._process.kill)
        self.seconds, self.peak = 0.0, 0

    def advance(self, documents: int) -> None:
        started = sum(self._process.cpu_times()[:2])
        self._process.resume()
        for number in range(documents):
            if not self._process.stdout.readline():
                sys.exit(f"A run ended early, with status {self._process.wait()}.")
            if number % 20 == 0:
                self.peak = max(self.peak, self._process.memory_info().rss)
        self._process.suspend()
        self.seconds += sum(self._process.cpu_times()[:2]) - started


def scratch_folder(stack: ExitStack) -> str:
    return stack.enter_context(tempfile.TemporaryDirectory())


def second_and_last_tenth(arguments: list[Any], mentions: int) -> list[float]:
    """Their mentions a second, then their peak megabytes."""
    tenth, runs = mentions // PER_DOCUMENT // 10, []
    with ExitStack() as stack:
        for tenths_before in (1, 9):
            runs.append(run := Run(arguments, stack))
            run.advance(tenths_before * tenth)
            run.seconds, run.peak = 0.0, 0
        for _ in range(TURNS):
            for run in runs:
                run.advance(tenth // TURNS)
    return [*(tenth * PER_DOCUMENT / run.seconds for run in runs), *(run.peak / 2**20 for run in runs)]


def main(mentions: str = "1000000", *runs: str) -> None:
    print(
        "| Run | Mentions | Rate, 2nd tenth | Rate, last tenth | MB, 2nd tenth | MB, last tenth |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "stream.jsonl")
        write_stream(path, int(mentions))
        for name, (arguments, count) in commands(path, int(mentions)).items():
            if name in runs or not runs:
                figures = [count, *second_and_last_tenth(arguments, count)]
                print("|", " | ".join([name, *(f"{figure:,.0f}" for figure in figures)]), "|", flush=True)


if __name__ == "__main__":
    worker = {"exact_match": exact_match, "in_spacy": in_spacy}.get(next(iter(sys.argv[1:]), ""))
    worker(sys.argv[2]) if worker else main(*sys.argv[1:])
