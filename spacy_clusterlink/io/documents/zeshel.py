"""Zeshel: a folder of JSON Lines, "mentions/SPLIT.json" and "documents/WORLD.json"."""

import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...errors import bad_input
from ...types import Record
from ..files import read_lines, source_name
from ..json_files import json_objects
from .offsets import is_quoted
from .records import InputRecord, check_length
from .splits import Split

_STEMS = {Split.TRAIN: "train", Split.DEV: "val", Split.TEST: "test"}
_SUFFIXES = (".json", ".json.gz", ".jsonl", ".jsonl.gz")
_PAGE_KEYS = ("context_document_id", "label_document_id")
_MENTION_FIELDS = ("mention_id", "corpus", "text", "start_index", "end_index", *_PAGE_KEYS)
_PAGE_FIELDS = ("document_id", "title", "text")
_COUNTING = "Count tokens from 0, with 'end_index' on the mention's last"
_TOKEN = re.compile(r"\S+")

logger = logging.getLogger(__name__)


def zeshel_stream(path: str | Path, split: Split | None = None) -> Iterator[InputRecord]:
    """Each split's worlds in alphabetical order. Every mention is a document, as those of a page lie far apart."""
    folder, source = Path(path), source_name(path)
    stems = [_STEMS[split]] if split else list(_STEMS.values())
    if not (folder / "mentions").is_dir() or not (folder / "documents").is_dir():
        raise bad_input(source, None, "this is not Zeshel", "Name the folder that holds 'documents' and 'mentions'")
    splits, worlds = _files(folder / "mentions"), _files(folder / "documents")
    if missing := [f"mentions/{stem}.json" for stem in stems if stem not in splits]:
        fault = f"there is no {' or '.join(missing)}"
        if len(missing) == len(stems):
            raise bad_input(source, None, fault, "Unpack the whole corpus")
        logger.warning("%s: %s, so only the rest is read.", source, fault)
    for file in (splits[stem] for stem in stems if stem in splits):
        for world in _worlds(file, worlds):
            mentions = [row for row in _rows(file, _MENTION_FIELDS) if row.record["corpus"] == world]
            yield from _world_documents(mentions, worlds[world])


def _files(folder: Path) -> dict[str, Path]:
    return {file.name.removesuffix(suffix): file for suffix in _SUFFIXES[::-1] for file in folder.glob(f"*{suffix}")}


def _rows(path: Path, fields: tuple[str, ...]) -> Iterator[InputRecord]:
    source = source_name(path)
    for number, record in json_objects(source, read_lines(path)):
        for key in fields:
            kind = int if key.endswith("_index") else str
            if type(record.get(key)) is not kind:
                fault = f"'{key}' is missing or not a {'string' if kind is str else 'whole number'}"
                raise bad_input(source, number, fault, f"Give each line Zeshel's fields: {', '.join(fields)}")
        yield InputRecord(record, source, number)


def _worlds(mentions: Path, known: dict[str, Path]) -> list[str]:
    worlds = set()
    for mention in _rows(mentions, _MENTION_FIELDS):
        if (world := mention.record["corpus"]) not in known:
            raise mention.error(f"there is no documents/{world}.json", "Unpack the whole corpus")
        worlds.add(world)
    if not worlds:
        raise bad_input(source_name(mentions), None, "the file has no mentions", "Unpack the corpus again")
    return sorted(worlds)


def _world_documents(mentions: list[InputRecord], path: Path) -> Iterator[InputRecord]:
    """The mentions, then the page of each entity that they name. Only the pages that they need are held."""
    needed = {mention.record[key] for mention in mentions for key in _PAGE_KEYS}
    pages: dict[str, InputRecord] = {}
    for page in _rows(path, _PAGE_FIELDS):
        if (id_ := page.record["document_id"]) in needed:
            check_length(len(page.record["text"]), page.source, page.line)
            if pages.setdefault(id_, page).record != page.record:
                raise page.error(f"the page on line {pages[id_].line} has the same id", "Keep one of them")
    for mention in mentions:
        row = mention.record
        for key in _PAGE_KEYS:
            if row[key] not in pages:
                raise mention.error(f"{path.name} has no page {row[key]!r}", "Unpack the whole corpus")
        text = pages[row["context_document_id"]].record["text"]
        start, end = _offsets(mention, text)
        if not is_quoted(row["text"], text, [(start, end)]):
            fault = f"the mention quotes {row['text'][:60]!r}, but its tokens are {text[start:end][:60]!r}"
            raise mention.error(fault, _COUNTING)
        yield mention._replace(record=_record(row["mention_id"], text, start, end, row["label_document_id"]))
    for id_ in dict.fromkeys(mention.record["label_document_id"] for mention in mentions):
        yield _description(pages[id_])


def _offsets(mention: InputRecord, text: str) -> tuple[int, int]:
    first, last = mention.record["start_index"], mention.record["end_index"]
    tokens = list(islice(_TOKEN.finditer(text), first, last + 1)) if 0 <= first <= last < len(text) else []
    if not tokens or len(tokens) <= last - first:
        fault = f"the tokens {first}-{last} are not a stretch of their page of {len(text.split())} tokens"
        raise mention.error(fault, _COUNTING)
    return tokens[0].start(), tokens[-1].end()


def _description(page: InputRecord) -> InputRecord:
    """The mention is the title, which opens the page."""
    id_, title, text = page.record["document_id"], page.record["title"].strip(), page.record["text"]
    if not title:
        raise page.error("the page has an empty title", "Give it the entity's name")
    text = text if text.startswith(title) else f"{title} {text}"
    return page._replace(record=_record(id_, text, 0, len(title), id_))


def _record(id_: str, text: str, start: int, end: int, entity: str) -> Record:
    return {"id": id_, "text": text, "spans": [{"start": start, "end": end, "kb_ids": [entity]}]}
