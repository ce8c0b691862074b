"""brat's standoff format: NAME.ann holds the annotations of NAME.txt."""

import re
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ...errors import ClusterlinkError, bad_input
from ...types import Record
from ..files import TextFile, format_suffix, open_bytes, read_lines, source_name
from .offsets import CHARACTERS, UNITS, Stretch, Unit, covering_span, is_quoted
from .records import InputRecord, Misquotes, check_length, check_mentions

CONFIGURATION = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")

_ID = re.compile(r"(?:[TNREAM#]\S*|\*)\s")
_MENTION = re.compile(r"(T\S*)\s+(\S+) +([0-9]{1,18} +[0-9]{1,18}(?: ?; ?[0-9]{1,18} +[0-9]{1,18})*)(?:\s(.*))?")
_NORMALISATION = re.compile(r"N\S*\s+\S+ +(\S+) +(\S+)")


class _Mention(NamedTuple):
    line: int
    fields: Record
    stretches: list[Stretch]
    quote: str


def is_annotations(path: str | Path) -> bool:
    return format_suffix(path) == ".ann"


def text_file_of(annotations: str | Path) -> Path | None:
    path = Path(annotations)
    stem = _stem(path.name)
    names = (stem + suffix for suffix in (".txt", ".txt.gz", ".TXT"))
    return next((path.with_name(name) for name in names if path.with_name(name).is_file()), None)


def _stem(name: str) -> str:
    return name[: name.lower().rindex(".ann")]


def lone_annotations(source: str) -> ClusterlinkError:
    return bad_input(source, None, f"there is no {_stem(Path(source).name)}.txt", "Put the text beside its .ann file")


def brat_document(path: str | Path, text_file: Path) -> InputRecord:
    source = source_name(path)
    mentions, others = _annotations(path, source)
    text, spans, wrong = _best_reading(_text(text_file), mentions)
    for mention, span in zip(mentions, spans, strict=True):
        if span is None:
            fault = f"the offsets are not a stretch of the text of {len(text)} characters"
            raise bad_input(source, mention.line, fault, f"Check that {source_name(text_file)} has not been changed")
    misquotes = Misquotes(source)
    misquotes.add(wrong)
    misquotes.report()
    fields = {"spans": spans, "standoff": others}
    return InputRecord({"id": _stem(source), "text": text} | {k: v for k, v in fields.items() if v}, source, 1)


def _text(path: Path) -> str:
    chunks, length = [], 0
    with open_bytes(path) as raw:
        text = TextFile(source_name(path), raw, keep_line_ends=True)
        for chunk in text.chunks():
            length += len(chunk)
            check_length(length, text.source, 1)
            chunks.append(chunk)
    return "".join(chunks)


def _annotations(path: str | Path, source: str) -> tuple[list[_Mention], list[str]]:
    """The mentions with their normalisations, and the other lines as they are."""
    mentions: dict[str, _Mention] = {}
    rest: list[str] = []
    last = None
    for number, line in read_lines(path):
        if not (line := line.strip()):
            continue
        if found := _MENTION.fullmatch(line):
            if found[1] in mentions:
                raise bad_input(source, number, f"line {mentions[found[1]].line} has the same id", "Give it another")
            check_mentions(len(mentions) + 1, source, number)
            stretches = [(int(start), int(end)) for start, end in map(str.split, found[3].split(";"))]
            last = mentions[found[1]] = _Mention(number, {"id": found[1], "label": found[2]}, stretches, found[4] or "")
        elif last and _is_cut(last) and not re.match(r"\S+\t", line):  # its quote holds a line break
            last = mentions[last.fields["id"]] = last._replace(quote=f"{last.quote}\n{line}")
        elif rest and not last and rest[-1].startswith("#") and not re.match(r"\S+\t|[A-Z#]\d+ ", line):
            rest[-1] += f"\n{line}"  # an annotator's note holds a line break
        elif _ID.match(line) and not line.startswith("T"):
            rest.append(line)
            last = None
        else:
            cure = "Write a mention as 'T1', a tab, 'Label 0 7', a tab and its text"
            raise bad_input(source, number, "this is not a line of brat's standoff format", cure)
    others = []
    for line in rest:
        if (found := _NORMALISATION.match(line)) and found[1] in mentions:
            id_ = re.sub("(?i)^mesh:", "", found[2])  # as from PubTator
            mentions[found[1]].fields.setdefault("kb_ids", []).append(id_)
        else:
            others.append(line)
    return list(mentions.values()), others


def _is_cut(mention: _Mention) -> bool:
    return 0 < len(mention.quote) < sum(end - start for start, end in mention.stretches) - 1


def _best_reading(text: str, mentions: list[_Mention]) -> tuple[str, list[Record | None], list[int]]:
    """The text as the offsets count it. Line ends and a byte-order mark may have come or gone since."""
    plain = text.replace("\r\n", "\n").replace("\r", "\n")
    best = (plain, *_placed(plain, CHARACTERS, mentions))
    texts = dict.fromkeys([text, plain, plain.replace("\n", "\r\n")])
    for mark, unit, counted in product(("", "\ufeff"), UNITS, texts):
        if best[2] and len((other := _placed(mark + counted, unit, mentions))[1]) < len(best[2]):
            best = (mark + counted, *other)
    return best


def _placed(text: str, unit: Unit, mentions: list[_Mention]) -> tuple[list[Record | None], list[int]]:
    """The spans, and the lines of those that do not fit the text."""
    at = unit.in_characters(text, (offset for each in mentions for stretch in each.stretches for offset in stretch))
    spans: list[Record | None] = []
    wrong = []
    for mention in mentions:
        stretches = [(at.get(start, len(text)), at.get(end, 0)) for start, end in mention.stretches]
        fits = all(start < end for start, end in stretches)
        spans.append(covering_span(stretches) | mention.fields if fits else None)
        if not (fits and is_quoted(mention.quote, text, stretches)):
            wrong.append(mention.line)
    return spans, wrong
