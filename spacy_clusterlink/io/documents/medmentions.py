"""MedMentions, a PubTator file, in order of publication."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from ...errors import bad_input
from ..files import read_lines, source_name
from .pubtator import pubtator_documents
from .records import InputRecord
from .splits import Split

_PMID = re.compile(r"[0-9]{1,18}")
_DELIMITER = re.compile(r"[\s,;|]+")
# The year comes first, because 01/02/2016 has two readings. PubMed adds a time, which is ignored.
_DATE = re.compile(r"([0-9]{4})(?:[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2})(?:[ T][0-9]{1,2}:[0-9:.Z+-]+)?)?)?")
_NAMED_PMIDS = 10

logger = logging.getLogger(__name__)


def medmentions_stream(
    path: str | Path, split: Split | None = None, dates: str | Path | None = None
) -> Iterator[InputRecord]:
    """Train is the first 60% of the documents and dev the next 20%, each rounded down. Test is the rest."""
    source = source_name(path)
    documents = list(pubtator_documents(source, read_lines(path)))
    for document in documents:
        if not _PMID.fullmatch(document.record["id"]):
            raise document.error("the document's id is not a PMID", "Give MedMentions' corpus_pubtator.txt")
        document.record.setdefault("spans", [])
    if not documents:
        return
    if dates is None:
        logger.warning("%s: without --dates the order is by PMID, which only approximates the paper's.", source)
        documents.sort(key=lambda document: int(document.record["id"]))
    else:
        documents = _by_date(documents, dates)
    dev = len(documents) * 3 // 5
    test = dev + len(documents) // 5
    parts = {Split.TRAIN: documents[:dev], Split.DEV: documents[dev:test], Split.TEST: documents[test:]}
    yield from parts[split] if split else documents


def _by_date(documents: list[InputRecord], table: str | Path) -> list[InputRecord]:
    """As in the paper, ties keep file order, and documents with no date are left out."""
    source, dates = source_name(table), _read_dates(table)
    dated = [document for document in documents if int(document.record["id"]) in dates]
    if not dated:
        cure = "Write a PMID and its date on each line, such as '27000001,2016-03-21'"
        raise bad_input(source, None, "no document of the corpus has a date here", cure)
    if undated := [document.record["id"] for document in documents if int(document.record["id"]) not in dates]:
        named = ", ".join(undated[:_NAMED_PMIDS]) + (" and more" if len(undated) > _NAMED_PMIDS else "")
        message = "%s: no date for %d of %d documents, which are left out: %s."
        logger.warning(message, source, len(undated), len(documents), named)
    return sorted(dated, key=lambda document: dates[int(document.record["id"])])


def _read_dates(path: str | Path) -> dict[int, date]:
    source = source_name(path)
    dates: dict[int, date] = {}
    for number, line in read_lines(path):
        pmid, _, written = _DELIMITER.sub(" ", line.replace('"', "")).strip().partition(" ")
        if not _PMID.fullmatch(pmid):
            if pmid and dates:  # above the first date, it is a header
                cure = "Write a PMID and its date on each line"
                raise bad_input(source, number, "the line does not start with a PMID", cure)
        elif written:
            day = _date(written, source, number)
            if dates.setdefault(int(pmid), day) != day:
                raise bad_input(source, number, f"the PMID {pmid} has another date above", "Keep one of them")
    return dates


def _date(written: str, source: str, line: int) -> date:
    if parts := _DATE.fullmatch(written):
        with suppress(ValueError):
            return date(*(int(part or 1) for part in parts.groups()))
    cure = "Write two columns, the PMID and a date such as 2016-03-21"
    raise bad_input(source, line, f"{written[:40]!r} is not a date in the order year, month, day", cure)
