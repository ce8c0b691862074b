"""The labelled documents that the coefficients are fitted to. No test split is read."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from spacy_clusterlink import Entity
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.build import write_index
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.index import Index
from spacy_clusterlink.kb.search.searcher import Searcher
from spacy_clusterlink.linking.graph import Graph, graph_of
from spacy_clusterlink.linking.queries import TypeFilter
from spacy_clusterlink.linking.scorers import WordScorer
from spacy_clusterlink.linking.settings import DEFAULT_K
from spacy_clusterlink.types import Document, Mention

FIELDS = {
    "phenotypes": ("gscplus", "dysmorphology"),
    "ontologies in papers": ("craft-cl", "craft-uberon", "craft-gobp", "craft-mondo"),
    "genes": ("gnormplus",),
    "species": ("s800",),
    "places": ("lgl",),
    "occupations": ("occupations-en", "occupations-de"),
    "products": ("abtbuy",),
    "chemicals and diseases": ("bc5cdr", "ncbi-disease", "medmentions"),
}
EARLIER_KBS = {"bc5cdr": "cdr", "ncbi-disease": "medic-2012"}
HIDDEN_SHARE = 10  # one entity in ten is taken out of the candidates, to give examples of NIL
TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_KBS = (5, 5, 10, 10, 20, 20, 50, 50, 100, 200)  # for each corpus, the least sizes of those made from it


@dataclass
class Example:
    """A labelled document. The lists have one item for each node of its graph."""

    split: str
    graph: Graph
    gold: list[list[set[str]]]  # of each of the node's mentions
    candidates: list[Any]
    favoured: list[tuple[int, ...]]


@dataclass
class Corpus:
    name: str
    searcher: Searcher
    dense: Any
    records: list[tuple[str, dict[str, Any]]]  # with their splits
    examples: list[Example]
    weight: float  # of a node with one mention
    is_made: bool = False  # whether its KB was made here, and so lacks entities in an unusual way

    def node_weights(self, example: Example) -> list[float]:
        return [self.weight * len(gold) ** 0.5 for gold in example.gold]

    def with_hidden_entities(self) -> "Corpus":
        index, examples = self.searcher.index, []
        for position, example in enumerate(self.examples):
            hidden = {id_ for gold in example.gold for id_ in gold[0] if _is_hidden(id_, position)}
            numbers = [number for number in map(index.number, hidden) if number is not None]
            candidates = [each[~np.isin(each, numbers)] if numbers else each for each in example.candidates]
            examples.append(replace(example, candidates=candidates))
        return replace(self, examples=examples)


def _is_hidden(id_: str, position: int) -> bool:
    return (zlib.crc32(id_.encode()) + position) % HIDDEN_SHARE == 0


def corpus_of(
    name: str, index: Index, records: list[tuple[str, dict[str, Any]]], *, dense: bool, lang: str = "en"
) -> Corpus:
    searcher, space = Searcher(index, lang=lang), _name_space(index) if dense else None
    scorer, examples = WordScorer(DEFAULT_K, 1, space), []
    for split, record in records:
        spans = {(span["start"], span["end"]): span["kb_ids"] for span in record["spans"] if span.get("kb_ids")}
        graph = graph_of(Document(record["text"], [Mention(*place) for place in spans]), TypeFilter(), searcher)
        candidates, favoured = scorer.candidates([graph], searcher)
        if space:
            candidates = [
                np.union1d(c, space.nearest(n.query)[0]) for c, n in zip(candidates, graph.nodes, strict=True)
            ]
        gold = [[_entities(spans[place], index) for place in node.places] for node in graph.nodes]
        examples += [Example(split, graph, gold, candidates, favoured)] * bool(gold)
    # A corpus counts by the square root of its size, so that no field drowns the others.
    size = sum(len(gold) ** 0.5 for example in examples for gold in example.gold)
    return Corpus(name, searcher, space, records, examples, 30 / size**0.5)


def _entities(ids: Iterable[str], index: Index) -> set[str]:
    numbers = {id_: index.number_by_any_id(id_) for id_ in ids}
    return {id_ if number is None else index.ids[number] for id_, number in numbers.items()}


def _name_space(index: Index) -> Any:
    """As configs/kb-only.cfg trains it."""
    from spacy_clusterlink.learn.neural.name_recipe import trained_embedders
    from spacy_clusterlink.learn.neural.name_space import NameSpace

    embedder, _ = trained_embedders(index, [], teacher=TEACHER, width=256, steps=None, seed=0)
    return NameSpace.build(index, embedder, 8)


def _records(path: Path) -> list[dict[str, Any]]:
    return [document.record for document in read_documents([path])]


def labelled_splits(folder: Path, suffix: str, splits: Iterable[str]) -> list[tuple[str, dict[str, Any]]]:
    paths = {split: folder / f"{split}{suffix}" for split in splits}
    return [(split, record) for split, path in paths.items() if path.exists() for record in _records(path)]


def real_corpora(data: Path, *, dense: bool, splits: tuple[str, ...] = ("train", "dev")) -> Iterator[Corpus]:
    for kb in sorted(data.glob("suite/*/kb.jsonl.gz")):
        options = json.loads(kb.with_name("set.json").read_text())["options"]
        lang = options[options.index("--lang") + 1] if "--lang" in options else "en"
        records = labelled_splits(kb.parent, ".jsonl.gz", splits)
        yield corpus_of(kb.parent.name, open_index(kb), records, dense=dense, lang=lang)
    for name, kb_name in EARLIER_KBS.items():
        records = labelled_splits(data / name, ".pubtator", splits)
        yield corpus_of(name, open_index(data / "kb" / f"{kb_name}.jsonl.gz"), records, dense=dense)


def made_corpora(data: Path, scratch: Path, real: list[Corpus], *, dense: bool) -> Iterator[Corpus]:
    """MedMentions against its training mentions, GUM against its Wikipedia titles, and all against very small KBs."""
    names = defaultdict(list)
    for record in _records(data / "streams" / "medmentions-train.jsonl"):
        for span in record["spans"]:
            names[span["kb_ids"][0]].append(record["text"][span["start"] : span["end"]])
    gum = _records(data / "streams" / "gum-dev.jsonl")
    titles = sorted({span["kb_ids"][0] for record in gum for span in record["spans"]})
    made = []
    for name, entities, records, weight in (
        (
            "medmentions",
            [Entity(id_, max(texts, key=texts.count), texts) for id_, texts in names.items()],
            _records(data / "streams" / "medmentions-dev.jsonl"),
            0.3,
        ),
        ("gum", [Entity(title, unquote(title).replace("_", " ")) for title in titles], gum, 1.0),
    ):
        write_index(entities, scratch / name)
        corpus = corpus_of(name, Index(scratch / name), [("dev", record) for record in records], dense=dense)
        made.append(replace(corpus, weight=corpus.weight * weight, is_made=True))
    yield from made
    for corpus in real + made:
        yield from _with_small_kbs(corpus, scratch)


def _with_small_kbs(corpus: Corpus, scratch: Path) -> Iterator[Corpus]:
    """Some of its documents against KBs of a few entities, which lack a third of theirs."""
    index, labelled = corpus.searcher.index, [each for each in corpus.records if each[1]["spans"]]
    for number, start in enumerate(range(0, len(labelled), len(labelled) // len(SMALL_KBS) + 1)):
        records, ids = [], set()
        for split, record in labelled[start:]:
            records.append((split, record))
            ids |= _entities((id_ for span in record["spans"] for id_ in span.get("kb_ids") or ()), index)
            if len(ids) >= SMALL_KBS[number]:
                break
        kept = [index.number(id_) for id_ in sorted(ids) if zlib.crc32(id_.encode()) % 3]
        if not any(entity is not None for entity in kept):
            continue
        path = scratch / f"{corpus.name}-{number}"
        write_index((index.entity(entity) for entity in kept if entity is not None), path)
        small = corpus_of(corpus.name, Index(path), records, dense=bool(corpus.dense), lang=corpus.searcher.lang)
        yield replace(small, weight=small.weight / 15, is_made=True)
