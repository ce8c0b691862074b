"""Read documents, recognising each file's format by content."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

from ...errors import ClusterlinkError, OnBad, bad_input, refuse
from ...types import Record
from ..files import SPOILED, STANDARD_STREAM, Lines, TextFile, format_suffix, open_bytes, source_name
from ..json_files import json_object, json_records
from ..xml_files import elements, root_tag
from . import pubmed, table
from .aida import OPENING, aida_documents
from .bioc import bioc_document, bioc_object
from .brat import brat_document, is_annotations, lone_annotations, text_file_of
from .docbin import docbin_documents, is_docbin
from .folders import document_files
from .messages import answered_lines, id_in
from .parquet import is_parquet, parquet_records
from .pubtator import opens_pubtator, pubtator_documents
from .records import MAX_TEXT_LENGTH, InputRecord, check_length, checked_document, sound_documents

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json", ".biocjson")
_JSON_OPENING = re.compile(r"""\[?\s*\{\s*(?:["'}]|$)""")
_WRAPPERS = ("documents", "PubTator3")
_WRAPPER = re.compile(rf'"(?:(text)"\s*:|(?:{"|".join(_WRAPPERS)})"\s*:\s*\[)')
_INDENTED = re.compile(r'[^\n]*\n\s*["\]}]')
_RECORD = re.compile(r'\{.*"text"\s*:|\d+\|(?:[ta]|(?i:title|abstract|front))\|')
_STRAY_LINES = 10
_BRAT_MENTION = re.compile(r"T[0-9]+\t\S+ [0-9]+ [0-9]+[;\t]")
# Reading these as prose would link their markup.
_OTHER_SUFFIXES = (".xml", ".pdf", ".xlsx", ".xls", ".docx")
_OTHER_OPENINGS = ("<?xml", "%PDF-", "PK\x03\x04")
_MARKUP = re.compile(r"<!doctype\s|<(?:html|article)[\s>]|\{\\rtf", re.IGNORECASE)
_CONTROL = re.compile("[\0-\x1f\ufffe\uffff]")  # XML and PubTator hold these as spaces

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    lines: bool = False  # each line of plain text is a document
    text_column: str | None = None
    skip_bad: bool = False
    max_length: int = MAX_TEXT_LENGTH  # the pipeline's
    keeps_layout: bool = False  # the output has a place for where a PubTator title ends
    answer_bad: bool = False  # each line is a message, and a broken one gives a document that holds its fault


def read_documents(paths: Iterable[str | Path], *, lines: bool = False) -> Iterator[InputRecord]:
    """Stream the documents of each file or folder. Plain text is one document, or with `lines`, one on each line."""
    return documents_in(paths, Reading(lines))


def documents_in(paths: Iterable[str | Path], reading: Reading) -> Iterator[InputRecord]:
    if reading.answer_bad:
        yield from (message for path in document_files(paths, refuse) for message in _messages(path, reading))
        return
    read, skipped, last = 0, 0, ""

    def skip(error: ClusterlinkError, what: str = "Skipped") -> None:
        nonlocal skipped, last
        skipped, last = skipped + 1, str(error)
        logger.warning("%s: %s", what, error)

    bad = skip if reading.skip_bad else refuse
    for path in document_files(paths, bad):
        before = read
        try:
            for document in _file_documents(path, reading, bad):
                if len(document.record["text"]) > reading.max_length:
                    bad(_with_id(_too_long(document, reading), document.record))
                else:
                    read += 1
                    yield document
        except ClusterlinkError as error:
            if not reading.skip_bad:
                raise
            skip(error, "Skipped the rest of a file" if read > before else "Skipped a file")
    if skipped and not read:
        raise ClusterlinkError(f"Every document was skipped, so nothing is written. The last fault: {last}")
    if skipped:
        logger.warning("Documents read: %s. Faults skipped: %s.", f"{read:,}", f"{skipped:,}")


def _too_long(document: InputRecord, reading: Reading) -> ClusterlinkError:
    fault = f"the document is over the pipeline's limit of {reading.max_length:,} characters"
    return document.error(fault, "Split it into several documents, or raise --max-length")


def _with_id(error: ClusterlinkError, record: Record) -> ClusterlinkError:
    """A client on a pipe knows its message by the id, sooner than by the line."""
    id_ = id_in(record)
    return error if id_ is None else ClusterlinkError(f"{error} Its id is {json.dumps(id_, ensure_ascii=False):.200}.")


def _messages(path: str | Path, reading: Reading) -> Iterator[InputRecord]:
    """The format is not guessed, since that would wait for more lines when the first is broken."""
    source = source_name(path)
    name = "stdin" if path == STANDARD_STREAM else source

    def message(number: int, line: str) -> InputRecord:
        if reading.lines:
            document = _line_document(source, name, number, line)
        else:
            document = _json_document(source, reading.text_column, number, json_object(source, number, line))
        if len(document.record["text"]) > reading.max_length:
            raise _too_long(document, reading)
        return document

    with open_bytes(path) as raw:
        yield from answered_lines(TextFile(source, raw), message)


def paired_documents(gold: str, predicted: str) -> Iterator[tuple[InputRecord, InputRecord]]:
    """Gold documents beside the predictions for them."""
    cure = "Both files must hold the same documents in the same order"
    for truth, guess in zip_longest(read_documents([gold]), read_documents([predicted])):
        if truth is None or guess is None:
            raise (truth or guess).error("the other file ends before this document", cure)
        one, other = truth.record["text"], guess.record["text"]
        if one != other and _CONTROL.sub(" ", one).rstrip() != _CONTROL.sub(" ", other).rstrip():
            raise guess.error(f"the text differs from that of {truth.source}, line {truth.line}", cure)
        yield truth, guess


def _file_documents(path: str | Path, reading: Reading, bad: OnBad) -> Iterator[InputRecord]:
    source = source_name(path)
    name = "stdin" if path == STANDARD_STREAM else source
    if is_annotations(path) and (text_file := text_file_of(path)):
        yield brat_document(path, text_file)
        return
    with open_bytes(path) as raw:
        if is_parquet(path, raw.peek(5)):
            rows = parquet_records(path, source, reading.text_column)
            yield from sound_documents(checked_document, ((record, source, row) for row, record in rows), bad)
        elif is_docbin(raw.peek(1)) or (format_suffix(path) == ".spacy" and raw.peek(1).startswith(b"x")):
            yield from docbin_documents(source, name, raw, bad)
        else:
            yield from _text_file_documents(TextFile(source, raw), name, format_suffix(path), reading, bad)


def _text_file_documents(text: TextFile, name: str, suffix: str, reading: Reading, bad: OnBad) -> Iterator[InputRecord]:
    source, first = text.source, text.opening()
    if _JSON_OPENING.match(first) or (first == "[" and _JSON_OPENING.match(text.head())):
        return _json_documents(text, reading.text_column, bad)
    if suffix == ".ann":
        raise lone_annotations(source)
    if first.startswith(OPENING):
        return aida_documents(source, text.lines(bad), bad)
    if opens_pubtator(text):
        return pubtator_documents(source, text.lines(bad), bad, with_passages=reading.keeps_layout)
    if (root := root_tag(text)) in pubmed.ROOTS:
        return pubmed.pubmed_documents(text, bad)
    if root == "collection" or (root == "document" and "<passage>" in text.head()):
        return _bioc_xml_documents(text, bad)
    if suffix == ".pubtator":
        return pubtator_documents(source, text.lines(bad), bad, with_passages=reading.keeps_layout)
    if suffix in _JSON_SUFFIXES:
        return _json_documents(text, reading.text_column, bad)
    if suffix in _OTHER_SUFFIXES or first.startswith(_OTHER_OPENINGS):
        if not first:
            raise bad_input(source, None, "the file is empty", "Write or copy it again")
        if root is None and first.startswith("<"):
            next(elements(text, ["document"]), None)  # for the reason
        if suffix in (".xlsx", ".xls"):
            raise bad_input(source, None, "documents cannot be read from a workbook", "Save the sheet as CSV UTF-8")
        cure = "Give documents as JSON, CSV, TSV, PubTator, BioC, PubMed XML, brat, AIDA, .spacy or plain text"
        raise bad_input(source, None, "this format cannot be read" + (f" (XML of <{root}>)" if root else ""), cure)
    if _BRAT_MENTION.match(first):
        raise bad_input(source, None, "these are brat annotations", "Name the file NAME.ann, with NAME.txt beside it")
    is_table = suffix in table.SUFFIXES or (reading.text_column and suffix != ".txt")
    if is_table or (not reading.lines and table.looks_like_table(text, reading.text_column)):
        return table.table_documents(source, name, text.lines(bad), reading.text_column, bad)
    if _MARKUP.match(first):
        fault = "this is HTML, RTF or XML, whose markup would be linked"
        raise bad_input(source, None, fault, "Save it as plain text, or give it as the 'text' of a JSON document")
    return _line_documents(text, name, bad) if reading.lines else _whole_text(text, name)


def _bioc_xml_documents(text: TextFile, bad: OnBad) -> Iterator[InputRecord]:
    is_empty = True
    entries = ((bioc_object(element), text.source, line) for line, element in elements(text, ["document"]))
    for document in sound_documents(bioc_document, entries, bad):
        is_empty = False
        yield document
    if is_empty:
        logger.warning("%s: the collection gave no BioC documents.", text.source)


def _json_documents(text: TextFile, column: str | None, bad: OnBad) -> Iterator[InputRecord]:
    records = _json_lines(text, bad) if _has_json_lines(text) else json_records(text, _WRAPPERS, "text", bad)
    yield from sound_documents(partial(_json_document, text.source, column), records, bad)


def _json_document(source: str, column: str | None, line: int, record: Record) -> InputRecord:
    try:
        if column not in (None, "text") and column in record:
            if "text" in record:
                raise bad_input(source, line, f"both {column!r} and 'text' would be the text", "Rename 'text'")
            record = {"text" if key == column else key: value for key, value in record.items()}
        if "text" not in record and ("passages" in record or "sentences" in record):
            return bioc_document(record, source, line)
        return checked_document(record, source, line)
    except ClusterlinkError as error:
        raise _with_id(error, record) from None


def _has_json_lines(text: TextFile) -> bool:
    """A first line that is broken or very long must not be taken for the start of a larger structure."""
    first = text.opening()
    if first.startswith("["):
        return False
    try:
        json.loads(first)
    except (ValueError, RecursionError):
        if not first.startswith("{"):
            return True
        wrapper = _WRAPPER.search(text.head())
        return not (_INDENTED.match(text.head()) or (wrapper and not wrapper[1]))
    return True


def _json_lines(text: TextFile, bad: OnBad) -> Iterator[tuple[int, Record]]:
    for number, line in text.lines(bad):
        if not line or line.isspace() or SPOILED in line:
            continue
        try:
            record = json_object(text.source, number, line)
        except ClusterlinkError as error:
            bad(error)
            continue
        inner = None if "text" in record else next((record[key] for key in _WRAPPERS if key in record), None)
        is_wrapper = isinstance(inner, list) and all(isinstance(item, dict) for item in inner)
        yield from ((number, item) for item in inner or ()) if is_wrapper else [(number, record)]


def _without_records(source: str, numbered: Lines) -> Iterator[tuple[int, str]]:
    """A stray first line must not turn a corpus into one text."""
    for number, line in numbered:
        if number <= _STRAY_LINES and _RECORD.match(line):
            fault = "this is JSON Lines or PubTator, but the lines above it are not"
            raise bad_input(source, number, fault, "Remove or repair those lines")
        yield number, line


def _line_documents(text: TextFile, name: str, bad: OnBad) -> Iterator[InputRecord]:
    lines = ((number, line) for number, line in _without_records(text.source, text.lines(bad)) if SPOILED not in line)
    return sound_documents(partial(_line_document, text.source, name), lines, bad)


def _line_document(source: str, name: str, number: int, line: str) -> InputRecord:
    return checked_document({"id": f"{name}:{number}", "text": line.rstrip("\n")}, source, number)


def _whole_text(text: TextFile, name: str) -> Iterator[InputRecord]:
    parts, length = [], 0
    for number, line in _without_records(text.source, text.lines()):
        length += len(line)
        check_length(length, text.source, number)
        parts.append(line)
    yield InputRecord({"id": name, "text": "".join(parts)}, text.source, 1)
