"""Write BioC, as XML or JSON, with offsets in characters.

Whatever the reader would not get back from BioC's own places goes, as JSON, into one more infon.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from ...types import Record
from .bioc import LEVELS, LINKED_BY, MADE_UP_ID, OTHER_FIELDS, annotation_fields, bioc_document
from .losses import Losses
from .offsets import stretches_of

_COLLECTION = {"source": "spacy-clusterlink", "date": "", "key": ""}
_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n'
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ATTRIBUTES = {"annotation": ("id",), "relation": ("id",), "location": ("offset", "length"), "node": ("refid", "role")}
_CHILDREN = {  # in the order of BioC.dtd
    "document": ("id", "infons", "passages", "relations"),
    "passage": ("infons", "offset", "text", "sentences", "annotations", "relations"),
    "sentence": ("infons", "offset", "text", "annotations", "relations"),
    "annotation": ("infons", "locations", "text"),
    "relation": ("infons", "nodes"),
}

Clean = Callable[[str], str]


def bioc_json_bytes(records: Iterable[Record], _: Losses) -> Iterator[bytes]:
    yield json.dumps(_COLLECTION | {"infons": {}, "documents": []}).removesuffix("]}").encode()
    for position, record in enumerate(records):
        yield (",\n" if position else "\n").encode() + json.dumps(_document(record, str), ensure_ascii=False).encode()
    yield b"\n]}\n"


def bioc_xml_bytes(records: Iterable[Record], losses: Losses) -> Iterator[bytes]:
    about = "".join(f"<{key}>{value}</{key}>" for key, value in _COLLECTION.items())
    yield f"{_PROLOGUE}<collection>{about}\n".encode()
    for record in records:
        if _NOT_XML.search(record["text"]):
            losses.add("control characters, which become spaces")
        yield "".join(_xml("document", _document(record, lambda text: _NOT_XML.sub(" ", text)))).encode()
    yield b"</collection>\n"


def _xml(tag: str, node: Record) -> Iterator[str]:
    attributes = "".join(f" {key}={quoteattr(str(node[key]))}" for key in _ATTRIBUTES.get(tag, ()) if key in node)
    if tag not in _CHILDREN:
        yield f"<{tag}{attributes}/>"
        return
    yield f"<{tag}{attributes}>"
    for key in _CHILDREN[tag]:
        if key == "infons":
            yield from (f"<infon key={quoteattr(k)}>{_escaped(v)}</infon>" for k, v in node[key].items())
        elif isinstance(node[key], list):
            for child in node[key]:
                yield from _xml(key.removesuffix("s"), child)
        elif not (key == "text" and node.get("sentences")):
            yield f"<{key}>{_escaped(str(node[key]))}</{key}>"
    yield f"</{tag}>\n"


def _escaped(text: str) -> str:
    return escape(text, {"\r": "&#13;"})


def _document(record: Record, clean: Clean) -> Record:
    text = clean(record["text"])
    passages = record.get("passages") if _tile(record.get("passages"), text, 0, len(text)) else None
    document: Record = {
        "id": "" if record.get("id") is None else clean(str(record["id"])),
        "infons": _infons(record.get("infons"), clean),
        "passages": [_part(part, text, 1, clean) for part in passages or [{"start": 0, "end": len(text)}]],
        "annotations": [],
        "relations": _relations(record.get("relations"), clean),
    }
    held = bioc_document(document, "", 0).record | {"text": record["text"]}
    if record.get("spans"):
        held["spans"] = record["spans"]
    _add_other_fields(document["infons"], record, held)
    leaves = [leaf for passage in document["passages"] for leaf in passage["sentences"] or [passage]]
    offsets = [leaf["offset"] for leaf in leaves]
    for number, span in enumerate(record.get("spans", ())):
        leaf = leaves[max(0, bisect_right(offsets, span["start"]) - 1)]
        leaf["annotations"].append(_annotation(span, f"{MADE_UP_ID}{number}", text, clean))
    return document


def _tile(parts: Any, text: str, start: int, end: int) -> bool:
    """Whether these are stretches in order that leave out nothing but spaces between them."""
    if not (isinstance(parts, list) and parts and all(isinstance(part, dict) for part in parts)):
        return False
    for part in parts:
        first, last = part.get("start"), part.get("end")
        if not (type(first) is type(last) is int and start <= first <= last) or text[start:first].strip(" "):
            return False
        start = last
    return start == end and (parts[-1]["start"] < end or not text[:end].endswith(" "))


def _part(part: Record, text: str, level: int, clean: Clean) -> Record:
    """A passage holds either text or sentences."""
    start, end = part["start"], part["end"]
    has_sentences = level < len(LEVELS) and _tile(part.get("sentences"), text, start, end)
    sentences = [_part(inner, text, level + 1, clean) for inner in part["sentences"]] if has_sentences else []
    node = {"offset": start, "infons": _infons(part.get("infons"), clean), "text": "" if sentences else text[start:end]}
    node |= {"sentences": sentences} if level < len(LEVELS) else {}
    return node | {"annotations": [], "relations": _relations(part.get("relations"), clean)}


def _annotation(span: Record, made_up_id: str, text: str, clean: Clean) -> Record:
    infons = {"type": span.get("label") or None}
    if "kb_id" in span:
        infons |= {"identifier": "-" if span["kb_id"] is None else span["kb_id"]}
        infons |= {key: span.get(key) for key in ("name", "score", "cluster")} | LINKED_BY
        infons |= {"negated": span["negated"]} if isinstance(span.get("negated"), bool) else {}
    elif span.get("kb_ids"):
        infons["identifier"] = "|".join(map(str, span["kb_ids"]))
    infons = _infons({key: value for key, value in infons.items() if value is not None}, clean)
    more = infons | {key: value for key, value in _infons(span.get("infons"), clean).items() if key not in infons}
    if annotation_fields(more, "").keys() - {"infons"} <= annotation_fields(infons, "").keys():
        infons = more  # none of them would be read back as a label or an id that the span lacks
    stretches, id_ = stretches_of(span), clean(str(span.get("id") or made_up_id))
    held = {"start": span["start"], "end": span["end"]} | annotation_fields(infons, text[span["start"] : span["end"]])
    held |= {"fragments": span["fragments"]} if len(stretches) > 1 else {}
    _add_other_fields(infons, span, held if id_.startswith(MADE_UP_ID) else held | {"id": id_})
    locations = [{"offset": start, "length": end - start} for start, end in stretches]
    return {"id": id_, "infons": infons, "text": " ".join(text[s:e] for s, e in stretches), "locations": locations}


def _relations(relations: Any, clean: Clean) -> list[Record]:
    written = []
    for relation in relations if isinstance(relations, list) else ():
        if isinstance(relation, dict):
            nodes = relation["nodes"] if isinstance(relation.get("nodes"), list) else []
            nodes = [{k: clean(str(n.get(k, ""))) for k in ("refid", "role")} for n in nodes if isinstance(n, dict)]
            id_ = clean(str(relation.get("id", "")))
            written.append({"id": id_, "infons": _infons(relation.get("infons"), clean), "nodes": nodes})
    return written


def _infons(infons: Any, clean: Clean) -> dict[str, Any]:
    pairs = infons.items() if isinstance(infons, dict) else ()
    given = {key: value for key, value in pairs if key != OTHER_FIELDS and value is not None}
    return {clean(key): clean(value if isinstance(value, str) else json.dumps(value)) for key, value in given.items()}


def _add_other_fields(infons: Record, fields: Record, held: Record) -> None:
    if others := {key: value for key, value in fields.items() if key not in held or held[key] != value}:
        infons[OTHER_FIELDS] = json.dumps(others)
