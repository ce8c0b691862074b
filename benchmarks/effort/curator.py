"""A curator who knows the gold labels, and corrects one mention at a time."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spacy_clusterlink.evaluation.report.review_order import like_text, review_order
from spacy_clusterlink.kb.gold_ids import entity_of_gold_id
from spacy_clusterlink.kb.index import Index

_IN_SIGHT = 80  # characters on each side of a mention, which its row shows

Record = dict[str, Any]
Shown = tuple[int, int, int, str | None]  # a document's position, a mention's offsets, and its link


def in_page_order(linked: list[Record]) -> list[Shown]:
    """The mention that each row of the review shows."""
    return [(*group.places[0][:3], group.kb_id) for group in review_order(linked)]


def in_random_order(linked: list[Record], seed: int) -> list[Shown]:
    shown = [(at, s["start"], s["end"], s["kb_id"]) for at, record in enumerate(linked) for s in record["spans"]]
    return random.Random(seed).sample(shown, len(shown))


def corrections(
    shown: Iterable[Shown], gold: list[Record], linked: list[Record], index: Index, count: int
) -> list[Record]:
    """As the page downloads them. Accepting a link counts as a correction."""
    spans: dict[int, list[Record]] = {}
    for position, span in islice(_decisions(shown, gold, linked, index), count):
        spans.setdefault(position, []).append(span)
    return [{"text": gold[position]["text"], "partial": True, "spans": own} for position, own in spans.items()]


def _decisions(
    shown: Iterable[Shown], gold: list[Record], linked: list[Record], index: Index
) -> Iterator[tuple[int, Record]]:
    """One on each shown mention, and then on any name beside it that was missed, unless that has been corrected."""
    corrected = set()
    for position, start, end, kb_id in shown:
        document = gold[position]
        verdict = _verdict(document, start, end, kb_id, index)
        missed = _missed(document, linked[position], start - _IN_SIGHT, end + _IN_SIGHT, index)
        for span in filter(None, [verdict, *missed]):
            name = like_text(document["text"][span["start"] : span["end"]])
            if span is verdict or name not in corrected:
                corrected.add(name)
                yield position, span


def _verdict(document: Record, start: int, end: int, kb_id: str | None, index: Index) -> Record | None:
    """None for a mention that the labels cannot judge."""
    near = [span for span in document["spans"] if _overlaps(span, start, end) and span.get("kb_ids") != []]
    known = [span for span in near if _ids(span, index)]
    if any(kb_id in _ids(span, index) for span in known):
        return {"start": start, "end": end, "kb_ids": [kb_id]}
    if known:  # the labelled span may be longer or shorter
        return _marked(known[0], index)
    is_ignored = any(each["start"] <= start and end <= each["end"] for each in document.get("ignore", ()))
    return None if near or is_ignored else {"start": start, "end": end, "kb_ids": []}


def _missed(document: Record, linked: Record, start: int, end: int, index: Index) -> Iterator[Record]:
    for span in document["spans"]:
        is_in_sight = start <= span["start"] and span["end"] <= end and _ids(span, index)
        if is_in_sight and not any(_overlaps(found, span["start"], span["end"]) for found in linked["spans"]):
            yield _marked(span, index)


def _marked(span: Record, index: Index) -> Record:
    return {"start": span["start"], "end": span["end"], "kb_ids": _ids(span, index)[:1]}


def _overlaps(span: Record, start: int, end: int) -> bool:
    return span["start"] < end and start < span["end"]


def _ids(span: Record, index: Index) -> list[str]:
    entities = (entity_of_gold_id(index, id_) for id_ in span.get("kb_ids") or ())
    return [index.ids[entity] for entity in entities if entity is not None]
