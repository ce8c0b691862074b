"""BioC (Comeau et al. 2013): passages and sentences at given offsets, which hold annotations and relations."""

# The bioc package drops the text after inline markup and all but one of repeated infons, expands entities, and
# loads JSON whole.

import re
from dataclasses import dataclass, field
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element

from ...errors import ClusterlinkError, bad_input
from ...types import Record
from ..json_files import json_object
from ..xml_files import inner_text
from .offsets import UNITS, QuotedMention, Stretch, Unit, covering_span, is_quoted, misfit_error
from .pubtator import gold_ids
from .records import InputRecord, check_length, check_mentions, checked_document

OTHER_FIELDS = "clusterlink"  # the infon that holds, as JSON, what BioC has no place for
LINKED_BY = {"linked_by": "clusterlink"}  # the identifier is a prediction, not a gold label
MADE_UP_ID = "clusterlink"
LEVELS = ("passages", "sentences")

_ID_KEYS = ("identifier", "mesh", "concept_id", "kb_id", "cui", "ncbi gene", "ncbi taxonomy", "omim")
_WHOLE_NUMBER = re.compile(r"\s*-?[0-9]{1,18}\s*")
_STRUCTURE = {"id", "infons", "offset", "text", "annotations", "relations", "bioctype", "version", *LEVELS}
_ATTRIBUTES = ("id", "offset", "length", "refid", "role")
_RESERVED = {"spans", "merged"}


def bioc_object(element: Element) -> Record:
    """A BioC XML element, in the shape that BioC JSON gives it."""
    node: Record = {key: value for key, value in element.items() if key in _ATTRIBUTES}
    for child in element:
        if child.tag == "infon":
            infons, key = node.setdefault("infons", {}), child.get("key", "")
            infons[key] = f"{infons[key]}|{inner_text(child)}" if key in infons else inner_text(child)
        elif child.tag in ("id", "offset", "text"):
            node[child.tag] = inner_text(child)
        else:
            node.setdefault(f"{child.tag}s", []).append(bioc_object(child))
    return node


def bioc_document(given: Record, source: str, line: int) -> InputRecord:
    """The text has each passage at its offset, with spaces between. The quotes tell how the offsets were counted."""
    reader, errors = _Reader(source, line), []
    for is_exact, are_local, unit in product((True, False), (False, True), UNITS):
        try:
            record = reader.record(given, _Layout(unit, are_local, is_exact))
        except ClusterlinkError as error:
            if not reader.has_layout:
                raise
            errors += [] if is_exact else [error]
        else:
            return checked_document(record, source, line)
    raise errors[0]


def annotation_fields(infons: Record, quote: str) -> Record:
    """A span's label, ids and predictions. Other infons are kept as they are."""
    infons, fields = dict(infons), Record()
    if isinstance(infons.get("type"), str) and (label := infons.pop("type").strip()):
        fields["label"] = label
    keys = {key.lower(): key for key, value in infons.items() if type(value) in (str, int)}
    ids = next((str(infons.pop(keys[key])).strip() for key in _ID_KEYS if key in keys), "")
    if LINKED_BY.items() <= infons.items():
        del infons["linked_by"]
        fields |= {"text": quote, "kb_id": None if ids in ("", "-") else ids, "name": infons.pop("name", None)}
        fields |= {"score": _score(infons.pop("score", None)), "cluster": infons.pop("cluster", None)}
        if infons.get("negated") in ("true", "false"):
            fields["negated"] = infons.pop("negated") == "true"
    elif gold := gold_ids(ids):
        fields["kb_ids"] = gold
    return fields | {"infons": infons} if infons else fields


def _score(value: Any) -> Any:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return value


@dataclass
class _Layout:
    """A document's text as it is put together, and the offsets that are still in `unit`."""

    unit: Unit
    are_local: bool  # against the specification, annotations count from the start of their passage
    is_exact: bool  # no quote may be respelled
    pieces: list[str] = field(default_factory=list)
    length: int = 0
    parts: list[Record] = field(default_factory=list)
    mentions: list[tuple[Record, list[Stretch]]] = field(default_factory=list)


class _Reader:
    def __init__(self, source: str, line: int) -> None:
        self._source, self._line = source, line
        self.has_layout = False

    def record(self, given: Record, layout: _Layout) -> Record:
        id_ = "" if given.get("id") is None else str(given["id"]).strip()
        fields = self._contents(given, layout, 0, 0, 0)
        self.has_layout = True
        text = "".join(layout.pieces)
        offsets = [offset for _, stretches in layout.mentions for stretch in stretches for offset in stretch]
        offsets += [part[key] for part in layout.parts for key in ("start", "end")]
        at = layout.unit.in_characters(text, offsets)
        if outside := [offset for offset in offsets if offset not in at]:
            fault = f"the offset {outside[0]} is outside the text of {len(text)} characters"
            raise self._error(fault, "Count offsets from the start of the document")
        for part in layout.parts:
            part.update(start=at[part["start"]], end=at[part["end"]])
        if fields.get("passages") == [{"start": 0, "end": len(text)}]:
            del fields["passages"]
        spans = []
        for annotation, given_stretches in layout.mentions:
            stretches = [(at[start], at[end]) for start, end in given_stretches]
            quote = self._field(annotation, "text", str)
            if not is_quoted(quote, text, stretches, exactly=layout.is_exact):
                raise misfit_error(self._source, text, QuotedMention(self._line, given_stretches, quote), stretches)
            spans.append(self._span(annotation, stretches, text))
        record = ({"id": id_} if id_ else {}) | {"text": text} | ({"spans": _folded(spans)} if spans else {})
        unknown = {key: value for key, value in given.items() if key not in _STRUCTURE and key not in _RESERVED}
        return self._with_other_fields(record | fields | unknown) | {"text": text}

    def _contents(self, node: Record, layout: _Layout, level: int, shift: int, start: int) -> Record:
        """Lays out a document, passage or sentence. `shift` is how far it had to be moved, not to overlap another."""
        fields: Record = {"infons": self._field(node, "infons", dict)}
        if (text := self._field(node, "text", str)) and start >= layout.length:
            check_length(start // 4 + len(text), self._source, self._line)  # no character takes over 4 units
            layout.pieces += [" " * (start - layout.length), text]
            layout.length = start + layout.unit.length(text)
        for key in LEVELS[level:]:
            children = self._objects(node, key)
            fields[key] = [self._part(child, layout, LEVELS.index(key) + 1, shift, bool(text)) for child in children]
        relations = [{"id": "", "infons": {}, "nodes": []} | given for given in self._objects(node, "relations")]
        fields |= {"annotations": [], "relations": relations}
        for annotation in self._objects(node, "annotations"):
            stretches = []
            for location in self._objects(annotation, "locations"):
                offset = self._number(location, "offset") + (start if layout.are_local else shift)
                if length := self._number(location, "length"):
                    stretches.append((offset, offset + length))
            if stretches:
                layout.mentions.append((annotation, stretches))
            else:  # a term that describes the whole document, such as a MeSH heading
                fields["annotations"].append(annotation)
        check_mentions(len(layout.mentions), self._source, self._line)
        return {key: value for key, value in fields.items() if value}

    def _part(self, node: Record, layout: _Layout, level: int, shift: int, is_laid_out: bool) -> Record:
        offset = 0 if node.get("offset") is None else self._number(node, "offset")
        start = offset + shift
        if not is_laid_out and start < layout.length:
            start = layout.length + bool(layout.length)
        part: Record = {"start": start}
        fields = self._contents(node, layout, level, start - offset, start)
        if is_laid_out:  # a sentence of a passage that gives its own text
            part["end"] = min(start + layout.unit.length(node.get("text") or ""), layout.length)
        else:
            part["end"] = layout.length
        part["start"] = min(start, part["end"])
        part |= fields
        layout.parts.append(part)
        return part

    def _span(self, annotation: Record, stretches: list[Stretch], text: str) -> Record:
        span = covering_span(stretches)
        if annotation.get("id") not in (None, "") and not str(annotation["id"]).startswith(MADE_UP_ID):
            span["id"] = str(annotation["id"])
        fields = annotation_fields(self._field(annotation, "infons", dict), text[span["start"] : span["end"]])
        return self._with_other_fields(span | fields) | {"start": span["start"], "end": span["end"]}

    def _with_other_fields(self, fields: Record) -> Record:
        infons = dict(fields.get("infons", ()))
        if not isinstance(others := infons.pop(OTHER_FIELDS, None), str):
            return fields
        fields = {key: value for key, value in (fields | {"infons": infons}).items() if key != "infons" or value}
        return fields | json_object(self._source, self._line, others)

    def _field(self, node: Record, key: str, kind: type) -> Any:
        if (value := node.get(key)) is None or value == []:  # some writers spell an empty object as []
            return kind()
        if not isinstance(value, kind):
            shape = {"str": "a string", "dict": "an object", "list": "a list"}[kind.__name__]
            raise self._error(f"'{key}' is not {shape}", "Write the document as BioC")
        return value

    def _objects(self, node: Record, key: str) -> list[Record]:
        if not all(isinstance(child, dict) for child in self._field(node, key, list)):
            raise self._error(f"'{key}' is not a list of objects", "Write the document as BioC")
        return node.get(key) or []

    def _number(self, node: Record, key: str) -> int:
        value = node.get(key)
        if type(value) is float and value.is_integer():
            value = int(value)
        if type(value) not in (int, str) or not _WHOLE_NUMBER.fullmatch(str(value)) or int(str(value)) < 0:
            raise self._error(f"'{key}' is missing or not a whole number", "Give it a number, counting from 0")
        return int(str(value))

    def _error(self, fault: str, cure: str) -> ClusterlinkError:
        return bad_input(self._source, self._line, fault, cure)


def _folded(spans: list[Record]) -> list[Record]:
    """BC5CDR follows "renal and hepatic failure" with an annotation for each disease. They are parts, not mentions."""
    kept: list[Record] = []
    for span in spans:
        whole = kept[-1] if kept else span
        is_inside = whole["start"] <= span["start"] and span["end"] <= whole["end"]
        if is_inside and (_role(whole), _role(span)) == ("CompositeMention", "IndividualMention"):
            if not isinstance(whole.get("members"), list):
                whole["members"] = []
            whole["members"].append(span)
        else:
            kept.append(span)
    return kept


def _role(span: Record) -> Any:
    return span["infons"].get("CompositeRole") if isinstance(span.get("infons"), dict) else None
