"""Negation on the test kit of NegEx, beside negspacy with its defaults: python benchmarks/negation.py [dev]"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import negspacy.negation  # noqa: F401
import spacy

from spacy_clusterlink import Linker
from spacy_clusterlink.types import Record

ANY_KB = Path(__file__).parent.parent / "assets" / "findings.csv"  # the spans are given, and their links play no part


def ours(records: list[Record]) -> Iterator[bool]:
    return (span["negated"] for record in Linker(ANY_KB, negation=True).link(records) for span in record["spans"])


def negspacys(records: list[Record]) -> Iterator[bool]:
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("negex")
    for record in records:
        for span in record["spans"]:
            doc = nlp.make_doc(record["text"])
            doc.ents = [doc.char_span(span["start"], span["end"], "FINDING", alignment_mode="expand")]
            yield nlp(doc).ents[0]._.negex


def read(split: str) -> list[Record]:
    with Path(os.environ["CLUSTERLINK_DATA"], "negation", f"{split}.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def wording(record: Record) -> str:
    """The kit repeats a sentence for each of its findings, which it writes in capitals."""
    return "".join(record["text"].lower().split())


def report(title: str, records: list[Record]) -> None:
    gold = [span["gold_negated"] for record in records for span in record["spans"]]
    print(f"{title}: {len(gold):,} findings, {sum(gold):,} negated")
    for name, detect in (("negspacy", negspacys), ("clusterlink", ours)):
        found = list(detect(records))
        right = sum(truth and guess for truth, guess in zip(gold, found, strict=True))
        precision, recall, f1 = right / sum(found), right / sum(gold), 2 * right / (sum(found) + sum(gold))
        print(f"  {name:12} precision {100 * precision:.1f}  recall {100 * recall:.1f}  F1 {100 * f1:.1f}")


def main(split: str = "test") -> None:
    report(split, records := read(split))
    if split != "dev":
        seen = set(map(wording, read("dev")))
        report("Sentences that are not in dev", [record for record in records if wording(record) not in seen])


if __name__ == "__main__":
    main(*sys.argv[1:])
