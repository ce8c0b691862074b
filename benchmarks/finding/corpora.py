"""The labelled texts that the finder's weights are fitted to, and altered copies for what they lack."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from calibration.corpora import EARLIER_KBS, labelled_splits

from spacy_clusterlink import Entity, KnowledgeBase

Record = dict[str, Any]

_MOST_CHARACTERS = 1_200_000  # of a corpus, so that a fit takes minutes
_SMALL_KBS = (4, 8, 15, 30, 60, 120, 250)  # for each corpus, the least sizes of those made from it
_CHARACTERS_FOR_A_SMALL_KB = 40_000
_MISSPELT_SHARE = 0.1
_LONG_WORD = re.compile(r"[a-z]{7,}")


@dataclass(frozen=True)
class Corpus:
    name: str
    kb: KnowledgeBase
    records: list[Record]
    nested: bool = False
    share: float = 1.0  # of the weight that its size gives it
    is_made: bool = False


def real_corpora(data: Path, splits: tuple[str, ...] = ("dev", "train")) -> Iterator[Corpus]:
    for path in sorted(data.glob("suite/*/set.json")):
        about = json.loads(path.read_text())
        if "raw" in about["tasks"]:
            records = _read(path.parent, ".jsonl.gz", splits)
            kb = KnowledgeBase.open(path.with_name("kb.jsonl.gz"))
            yield Corpus(path.parent.name, kb, records, "--nested" in about["options"])
    for name, kb_name in EARLIER_KBS.items():
        kb = KnowledgeBase.open(data / "kb" / f"{kb_name}.jsonl.gz")
        yield Corpus(name, kb, _read(data / name, ".pubtator", splits))


def _read(folder: Path, suffix: str, splits: tuple[str, ...]) -> list[Record]:
    records = [record for _, record in labelled_splits(folder, suffix, splits)]
    return records if splits == ("test",) else _first(records, _MOST_CHARACTERS)


def _first(records: Sequence[Record], characters: int) -> list[Record]:
    kept = []
    for record in records:
        kept.append(record)
        if (characters := characters - len(record["text"])) <= 0:
            break
    return kept


def made_corpora(data: Path, scratch: Path, real: list[Corpus]) -> Iterator[Corpus]:
    """GUM against its Wikipedia titles, MedMentions against its training mentions, and altered copies of all."""
    gum = _stream(data, "gum-dev")
    labels = {span["kb_ids"][0]: span["label"] for record in gum for span in record["spans"]}
    entities = [Entity(title, unquote(title).replace("_", " "), types=[label]) for title, label in labels.items()]
    made = [Corpus("gum", KnowledgeBase.build(entities, scratch / "gum"), gum, nested=True, is_made=True)]
    names = defaultdict(list)
    for record in _stream(data, "medmentions-train"):
        for span in record["spans"]:
            names[span["kb_ids"][0]].append(record["text"][span["start"] : span["end"]])
    entities = [Entity(id_, max(texts, key=texts.count), texts) for id_, texts in names.items()]
    kb = KnowledgeBase.build(entities, scratch / "medmentions")
    made.append(Corpus("medmentions", kb, _stream(data, "medmentions-dev"), share=0.5, is_made=True))
    yield from made
    for corpus in real + made:
        rng = random.Random(corpus.name)
        some = _first(rng.sample(corpus.records, len(corpus.records)), _MOST_CHARACTERS // 12)
        for change in (str.lower, str.upper):
            records = [each | {"text": change(each["text"])} for each in some]
            records = [new for new, old in zip(records, some, strict=True) if len(new["text"]) == len(old["text"])]
            yield replace(corpus, records=records, share=corpus.share / 10, is_made=True)
        yield from _with_small_kbs(corpus, scratch, rng)


def _stream(data: Path, name: str) -> list[Record]:
    return [record for _, record in labelled_splits(data / "streams", ".jsonl", [name])]


def _with_small_kbs(corpus: Corpus, scratch: Path, rng: random.Random) -> Iterator[Corpus]:
    """Against lists such as a user keeps: entities that the texts mention, and half as many that they may not."""
    index = corpus.kb.index
    for size in _SMALL_KBS:
        records = _first(rng.sample(corpus.records, len(corpus.records)), _CHARACTERS_FOR_A_SMALL_KB)
        ids = [id_ for record in records for span in record["spans"] for id_ in span.get("kb_ids") or ()]
        known = sorted({number for number in map(index.number_by_any_id, ids) if number is not None})
        chosen = {*rng.sample(known, min(size, len(known))), *rng.sample(range(len(index)), size // 2)}
        kb = KnowledgeBase.build(map(index.entity, sorted(chosen)), scratch / f"{corpus.name}-{size}")
        misspelt = [_misspelt(record, rng) for record in records]
        yield replace(corpus, kb=kb, records=misspelt, share=corpus.share / 5, is_made=True)


def _misspelt(record: Record, rng: random.Random) -> Record:
    """With two letters swapped in some of its mentions, since edited text has hardly a slip."""
    letters = list(record["text"])
    for span in record["spans"]:
        if rng.random() < _MISSPELT_SHARE and (word := _LONG_WORD.search(record["text"], span["start"], span["end"])):
            at = rng.randrange(word.start() + 2, word.end() - 2)
            letters[at : at + 2] = letters[at + 1], letters[at]
    return record | {"text": "".join(letters)}
