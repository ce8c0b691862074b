"""Abbreviation definitions on MED1250, beside scispaCy's detector: python benchmarks/abbreviations.py

A prediction is right if its short and long form are a labelled pair of that abstract, ignoring case.
"""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

import scispacy.abbreviation  # noqa: F401
import spacy

Pairs = set[tuple[str, str]]


def read_med1250(path: Path) -> Iterator[tuple[str, Pairs]]:
    """Records are a PMID, a title, an abstract and indented "short|long" lines. "//" starts a comment."""
    content = path.read_bytes().decode("cp1252").replace("\r", "")  # some abstracts hold stray returns
    for block in re.split(r"(?m)^\d+ *\n", content)[1:]:
        lines = [line for line in block.split("\n") if line.strip() and not line.startswith("//")]
        pairs = {tuple(line.strip().lower().split("|", 1)) for line in lines if line.startswith("  ") and "|" in line}
        yield " ".join(line.strip() for line in lines if not line.startswith("  ")), pairs


def scores(factory: str, records: list[tuple[str, Pairs]]) -> dict[str, float]:
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    started, right, predicted = time.perf_counter(), 0, 0
    for text, gold in records:
        found = {(short.text.lower(), short._.long_form.text.lower()) for short in nlp(text)._.abbreviations}
        right += len(found & gold)
        predicted += len(found)
    labelled = sum(len(gold) for _, gold in records)
    return {
        "precision": 100 * right / predicted,
        "recall": 100 * right / labelled,
        "F1": 200 * right / (predicted + labelled),
        "seconds": time.perf_counter() - started,
    }


def main() -> None:
    records = list(read_med1250(Path(os.environ["CLUSTERLINK_DATA"], "abbreviations", "MED1250_labeled")))
    print(f"{len(records):,} abstracts, {sum(len(gold) for _, gold in records):,} pairs")
    for name, factory in (("scispaCy", "abbreviation_detector"), ("clusterlink", "abbreviation_finder")):
        print(f"{name:12}", *(f"{key} {value:.1f}" for key, value in scores(factory, records).items()), sep="  ")


if __name__ == "__main__":
    main()
