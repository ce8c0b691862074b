"""CPU time to read abstracts in each format: python benchmarks/reading.py [--documents 20000] [--keep FOLDER]

The abstracts are drawn at random from the public corpora, with their spans. A table holds only their ids and texts.
"""

import argparse
import csv
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import abstracts, drawn

from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.writers import write_documents
from spacy_clusterlink.types import Record

NAMES = ("in.jsonl", "in.pubtator", "in.csv", "in.xml", "in.bioc.json")


def write(records: list[Record], path: Path) -> None:
    if path.suffix != ".csv":
        write_documents(records, str(path))
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *((record["id"], record["text"]) for record in records)])


def seconds_to_read(path: Path, count: int) -> float:
    start = time.process_time()
    assert sum(1 for _ in read_documents([path])) == count
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="leave the files in this folder")
    arguments = parser.parse_args()
    records = [{key: record[key] for key in ("id", "text", "spans")} for record in abstracts(raw=False)]
    records = drawn(records, arguments.documents)
    print("| File | MB | Seconds, the best of the rounds |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in NAMES:
            write(records, path := Path(arguments.keep or scratch, name))
            seconds = min(seconds_to_read(path, len(records)) for _ in range(arguments.rounds))
            print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
