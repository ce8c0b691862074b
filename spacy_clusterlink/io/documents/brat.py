"""brat's standoff format: NAME.ann holds the annotations of NAME.txt."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from ...errors import ClusterlinkError, bad_input
from ...types import Record
from ..files import TextFile, format_suffix, open_bytes, read_lines, source_name
from .offsets import UNITS, QuotedMention, Unit, covering_span, placed
from .records import InputRecord, check_length, check_mentions

CONFIGURATION = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")

_ID = re.compile(r"(?:[TNREAM#]\S*|\*)\s")
_MENTION = re.compile(r"(T\S*)\s+(\S+) +([0-9]{1,18} +[0-9]{1,18}(?: ?; ?[0-9]{1,18} +[0-9]{1,18})*)(?:\s(.*))?")
_NORMALISATION = re.compile(r"N\S*\s+\S+ +(\S+) +(\S+)")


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
    mentions, span_fields, others = _annotations(path, source)
    text, places = placed(_readings(_text(text_file)), mentions, source)
    spans = [covering_span(stretches) | fields for stretches, fields in zip(places, span_fields, strict=True)]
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


def _readings(text: str) -> Iterator[tuple[Unit, str]]:
    """What the offsets may count. Line ends and a byte-order mark may have come or gone since."""
    plain = text.replace("\r\n", "\n").replace("\r", "\n")
    texts = dict.fromkeys([plain, text, plain.replace("\n", "\r\n")])
    return ((unit, mark + counted) for mark, unit, counted in product(("", "\ufeff"), UNITS, texts))


def _annotations(path: str | Path, source: str) -> tuple[list[QuotedMention], list[Record], list[str]]:
    """The mentions, the fields of their spans, and the other lines as they are."""
    mentions: dict[str, QuotedMention] = {}
    fields: dict[str, Record] = {}
    rest: list[str] = []
    last_id = ""  # of the mention on the line above
    for number, line in read_lines(path):
        if not (line := line.strip()):
            continue
        if match := _MENTION.fullmatch(line):
            if (last_id := match[1]) in mentions:
                raise bad_input(source, number, f"line {mentions[last_id].line} has the same id", "Give it another")
            check_mentions(len(mentions) + 1, source, number)
            stretches = [(int(start), int(end)) for start, end in map(str.split, match[3].split(";"))]
            mentions[last_id] = QuotedMention(number, stretches, match[4] or "")
            fields[last_id] = {"id": last_id, "label": match[2]}
        elif last_id and _is_cut(last := mentions[last_id]) and not re.match(r"\S+\t", line):
            mentions[last_id] = last._replace(quote=f"{last.quote}\n{line}")  # its quote holds a line break
        elif rest and not last_id and rest[-1].startswith("#") and not re.match(r"\S+\t|[A-Z#]\d+ ", line):
            rest[-1] += f"\n{line}"  # an annotator's note holds a line break
        elif _ID.match(line) and not line.startswith("T"):
            rest.append(line)
            last_id = ""
        else:
            cure = "Write a mention as 'T1', a tab, 'Label 0 7', a tab and its text"
            raise bad_input(source, number, "this is not a line of brat's standoff format", cure)
    others = []
    for line in rest:
        if (match := _NORMALISATION.match(line)) and match[1] in mentions:
            id_ = re.sub("(?i)^mesh:", "", match[2])  # as from PubTator
            fields[match[1]].setdefault("kb_ids", []).append(id_)
        else:
            others.append(line)
    return list(mentions.values()), list(fields.values()), others


def _is_cut(mention: QuotedMention) -> bool:
    return 0 < len(mention.quote) < sum(end - start for start, end in mention.stretches) - 1
