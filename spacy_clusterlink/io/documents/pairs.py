"""Read gold documents beside the predictions for them."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from .readers import read_documents
from .records import InputRecord

_CONTROL = re.compile("[\0-\x1f\ufffe\uffff]")  # XML and PubTator hold these as spaces


def paired_documents(gold: str, predicted: str) -> Iterator[tuple[InputRecord, InputRecord]]:
    cure = "Both files must hold the same documents in the same order"
    for truth, guess in zip_longest(read_documents([gold]), read_documents([predicted])):
        if truth is None or guess is None:
            raise (truth or guess).error("the other file ends before this document", cure)
        one, other = truth.record["text"], guess.record["text"]
        if one != other and _CONTROL.sub(" ", one).rstrip() != _CONTROL.sub(" ", other).rstrip():
            raise guess.error(f"the text differs from that of {truth.source}, line {truth.line}", cure)
        yield truth, guess
