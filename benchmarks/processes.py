"""Whole commands, timed with one process and with several: python benchmarks/processes.py [--documents 20000]

The data holds about 3,200 abstracts, so the input is drawn from them at random, with replacement. A cycle would flatter
the workers: it is the worst order for one process's caches, and each worker would see only a part of it.
A machine's speed drifts, so the runs take turns, and figures are medians.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from filecmp import cmp
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from spacy_clusterlink import KnowledgeBase
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.writers import write_documents
from spacy_clusterlink.types import Record

DATA = Path(os.environ["CLUSTERLINK_DATA"])
CORPORA = ("bc5cdr/*.pubtator", "ncbi-disease/*.pubtator", "streams/medmentions-*.jsonl")


def arguments_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--kb", default=str(DATA / "kb" / "cdr.jsonl.gz"))
    parser.add_argument("--raw", action="store_true", help="drop the spans, so that mentions must be found")
    return parser


def abstracts(raw: bool) -> list[Record]:
    files = [file for pattern in CORPORA for file in sorted(DATA.glob(pattern))]
    records = list({document.record["text"]: document.record for document in read_documents(files)}.values())
    Random(0).shuffle(records)
    for record in records:
        spans = [{key: span[key] for key in ("start", "end", "label") if key in span} for span in record.pop("spans")]
        record.update({} if raw else {"spans": spans})
    return records


def drawn(records: Sequence[Record], count: int, seed: int = 0) -> list[Record]:
    return Random(seed).choices(records, k=count)


def written(records: Sequence[Record], path: Path) -> Path:
    write_documents(records, str(path))
    return path


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "spacy_clusterlink", *map(str, arguments)], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = arguments_parser(__doc__)
    parser.add_argument("--streams", action="store_true", help="also time link --discover and cluster")
    options = parser.parse_args()
    records, total = abstracts(options.raw)[: options.documents], options.documents
    link = ["link", "--kb", KnowledgeBase.open(options.kb).path]
    commands = {"link": link}
    if options.streams:
        commands |= {"link --discover": [*link, "--discover"]} | ({} if options.raw else {"cluster": ["cluster"]})
    print(f"{total:,} abstracts, drawn from {len(records):,} distinct ones.")
    with TemporaryDirectory() as scratch:
        one, many, single, whole = (Path(scratch, f"{number}.jsonl") for number in range(4))
        written(records[:1], single)
        written(drawn(records, total), whole)
        print(f"| Command | One process | {options.workers} processes | Ratio | By round | Start-up | Same output |")
        print("|---" * 7 + "|")
        for name, command in commands.items():
            start_up = min(seconds(*command, single, "-o", one) for _ in range(2))  # the first may compile
            alone, together, is_same = [], [], True
            for _ in range(options.rounds):
                alone.append(seconds(*command, whole, "-o", one))
                together.append(seconds(*command, whole, "-o", many, "--n-process", options.workers))
                is_same &= cmp(one, many, shallow=False)
            ratios = [first / second for first, second in zip(alone, together, strict=True)]
            print(
                f"| `{name}` | {median(alone):.1f} s | {median(together):.1f} s | {median(ratios):.2f} "
                f"| {', '.join(f'{ratio:.2f}' for ratio in ratios)} | {start_up:.1f} s | {is_same} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
