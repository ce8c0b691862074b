"""PubTator: "id|t|title", "id|a|abstract" or other passages, then a tab-separated line for each mention or relation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product

from ...errors import ClusterlinkError, OnBad, bad_input, refuse
from ...types import Record
from ..files import SPOILED, Lines, TextFile
from .offsets import UNITS, QuotedMention, placed
from .records import MAX_MENTIONS, MAX_TEXT_LENGTH, InputRecord, check_length, check_mentions, sound_documents

_PASSAGE = re.compile(r"([^|\s]+)\|([A-Za-z]\w*)\|(.*)")
_OPENING = re.compile(r"[^|\s]+\|[ta]\||[^|\s\d]*\d[^|\s]*\|(?i:title|abstract|front)\|")  # "id|title|" heads a table
_FIRST_PASSAGES = ("title", "front")
_PASSAGE_TYPES = {"t": "title", "a": "abstract"}
_OFFSET = re.compile(r"-?[0-9]{1,18}")
_VARIANT_ID = re.compile(r"\|(?:SUB|DEL|INS|INDEL|DUP|FS|Allele)\||tmVar:|HGVS:|VariantGroup:|CorrespondingGene:")


@dataclass
class _Entry:
    """One document's lines."""

    id: str
    line: int
    passages: list[tuple[str, str]]  # names and texts
    annotations: list[tuple[int, list[str]]] = field(default_factory=list)
    fault: ClusterlinkError | None = None
    is_spoiled: bool = False
    length: int = 0  # of the text after the title


def opens_pubtator(text: TextFile) -> bool:
    """Any other first passage needs a second one, or a mention, with the same id below it."""
    if _OPENING.match(text.opening()):
        return True
    if not (first := _PASSAGE.match(text.opening())):
        return False
    id_, name = re.escape(first[1]), first[2].lower()
    second = text.head().partition("\n")[2]
    is_continued = name in _FIRST_PASSAGES and re.match(rf"{id_}\|[A-Za-z]\w*\|", second)
    return bool(is_continued or re.search(rf"^{id_}\t[0-9]+\t[0-9]+\t", second, re.MULTILINE))


def pubtator_documents(
    source: str, lines: Lines, bad: OnBad = refuse, *, with_passages: bool = False
) -> Iterator[InputRecord]:
    """The text is the passages with a space between them, which is what the offsets count."""
    entries = (entry for entry in _entries(source, lines) if not entry.is_spoiled)
    return sound_documents(partial(_document, source, with_passages), zip(entries), bad)


def _entries(source: str, lines: Lines) -> Iterator[_Entry]:
    """A stray line spoils its own entry. After a blank line, it starts one."""
    entry: _Entry | None = None
    follows_blank = False
    for number, line in lines:
        if not line.strip():
            follows_blank = True
            continue
        passage = _PASSAGE.match(line)
        if passage and _is_first_passage(passage, entry):
            if entry:
                yield entry
            entry = _Entry(passage[1], number, [(passage[2], passage[3])])
        elif fault := _add(entry, number, line, passage):
            if entry and follows_blank and not line.startswith((f"{entry.id}|", f"{entry.id}\t")):
                yield entry
                entry = None
            entry = entry or _Entry("", number, [])
            entry.fault = entry.fault or bad_input(source, number, *fault)
        if entry and SPOILED in line:
            entry.is_spoiled = True
        if entry and (entry.length > MAX_TEXT_LENGTH or len(entry.annotations) > MAX_MENTIONS):
            yield entry  # to be refused now, without gathering the rest of it
            entry = _Entry(entry.id, number, entry.passages[:1], is_spoiled=True)
        follows_blank = False
    if entry:
        yield entry


def _is_first_passage(passage: re.Match[str], entry: _Entry | None) -> bool:
    """In a full text, the headings of sections may be named "title" too."""
    if passage[2].lower() in _FIRST_PASSAGES:
        return not entry or entry.id != passage[1] or entry.passages[0][1] == passage[3]
    return passage[2] == "t"


def _add(entry: _Entry | None, number: int, line: str, passage: re.Match[str] | None) -> tuple[str, str] | None:
    """Adds a passage or an annotation, or else gives the fault and its cure."""
    if passage:
        id_, name, text = passage.groups()
        if not entry or id_ != entry.id or name == entry.passages[-1][0] == "a":
            return f"this {_PASSAGE_TYPES.get(name, 'passage')} follows no title", f"Put '{id_}|t|' before it"
        entry.passages.append((name, text))
        entry.length += 1 + len(text)
        return None
    cells = list(map(str.strip, line.split("\t")))
    if len(cells) < 4 or not entry or not entry.passages or cells[0] != entry.id:
        fault = "this is not a title, an abstract or an annotation of the document above"
        return fault, "Write id, start, end, text, label and ids, with tabs between"
    entry.annotations.append((number, cells))
    return None


def _document(source: str, with_passages: bool, entry: _Entry) -> InputRecord:
    if entry.fault:
        raise entry.fault
    title, *others = (text for _, text in entry.passages)
    text = " ".join([title, *others])
    check_length(len(text), source, entry.line)
    check_mentions(len(entry.annotations), source, entry.line)
    spans, relations, mentions = [], [], []
    for number, cells in entry.annotations:
        start, end = _offset(cells[1]), _offset(cells[2])
        if cells[1][:1].isalpha() and (len(cells) <= 5 or end is None):
            relations.append(cells[1:])
            continue
        if start is None or end is None:
            fault = f"a span's '{'start' if start is None else 'end'}' is not a whole number"
            raise bad_input(source, number, fault, "Give it a character offset")
        label, ids, parts = [*cells, "", "", ""][4:7]
        fields = {"label": label, "kb_ids": gold_ids(ids), "parts": parts and parts.split("|")}
        spans.append({"start": start, "end": end} | {key: value for key, value in fields.items() if value})
        mentions.append(QuotedMention(number, [(start, end)], cells[3]))
    trimmed = " ".join([title.rstrip(), *others])  # the offsets may not count a stray space
    text, places = placed(product(UNITS, [text, trimmed]), mentions, source)
    for span, [(start, end)] in zip(spans, places, strict=True):
        span.update(start=start, end=end)
    passages = _passages(entry, len(text)) if with_passages and others else []
    lists: Record = {"spans": spans, "relations": relations, "passages": passages}
    record = {"id": entry.id, "text": text} | {key: value for key, value in lists.items() if value}
    return InputRecord(record, source, entry.line)


def _passages(entry: _Entry, length: int) -> list[Record]:
    """They are laid out from the end of the text, since the title may have been trimmed."""
    passages, end = [], length
    for name, text in reversed(entry.passages):
        start = max(0, end - len(text))
        passages.append({"start": start, "end": end, "infons": {"type": _PASSAGE_TYPES.get(name, name)}})
        end = start - 1
    return passages[::-1]


def _offset(cell: str) -> int | None:
    return int(cell) if _OFFSET.fullmatch(cell) else None


def gold_ids(cell: str) -> list[str]:
    """The parts of a variant's id are no ids themselves. Nor is the star that PubTator puts before some species."""
    ids = [cell] if cell.isalnum() or _VARIANT_ID.search(cell) else re.split(r"[|+,;]", cell)
    return [id_ for raw in ids if (id_ := raw.strip().removeprefix("*").removeprefix("MESH:")) not in ("", "-", "-1")]
