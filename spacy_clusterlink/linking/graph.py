# cython: wraparound=True
"""One document as the graph of Angell et al.: its mentions are nodes, with ψ to entities and φ to each other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any, NamedTuple

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import untracked

from ..kb.index import Index
from ..kb.search.searcher import Searcher
from ..text.abbreviations import find_abbreviations
from ..text.normalize import is_acronym, is_marker, query_words
from ..types import Abbreviation, Document, Mention, Offsets, ScoredIds
from .adjacent_mentions import read_together
from .calibration import Calibration, default_calibration
from .entity_affinity import Ranking
from .queries import Origin, Query, TypeFilter, queries_for

_POINTS_BACK = re.compile(r"\b(?:the|this|these|that|those|such|his|her|its|their)\s+$", re.IGNORECASE)
_PLACE = itemgetter(0, 1)
_UNRANKED = Ranking([])
_CORE = Origin.CORE


@cython.final
@cython.no_gc
@cython.auto_pickle(True)  # a user's scorer may send nodes to other processes
@cython.cclass
class Node:
    """The mentions of a document that are read alike, and so get one link. `places` are in text order."""

    query = cython.declare(object, visibility="readonly")
    places = cython.declare(list, visibility="readonly")
    kb_id = cython.declare(object, visibility="readonly")
    candidates = cython.declare(object, visibility="public")
    words = cython.declare(tuple, visibility="readonly")
    acronym = cython.declare(object, visibility="readonly")
    letters = cython.declare(str, visibility="readonly")  # of an acronym
    stems = cython.declare(tuple, visibility="readonly")
    ranking = cython.declare(object, visibility="readonly")
    psi = cython.declare(dict, visibility="readonly")
    best = cython.declare(object, visibility="readonly")  # an id, or None
    confidence = cython.declare(object, visibility="readonly")  # its ψ
    _text: Any

    def __init__(
        self,
        text: Any,
        query: Query,
        places: list[Offsets],
        kb_id: object = None,
        candidates: ScoredIds | None = None,
    ) -> None:
        self._text, self.query, self.places = text, query, places
        self.kb_id, self.candidates = kb_id, candidates
        self.words, self.acronym, self.letters, self.stems = _wording(query)
        self.ranking, self.psi, self.confidence = _UNRANKED, {}, 0.0

    def rank(self, ranking: Ranking) -> None:
        """Give the node its ψ."""
        scores = ranking.scores
        self.ranking, self.psi = ranking, dict(scores)
        self.best, self.confidence = scores[0] if scores else (None, 0.0)

    @property
    def start(self) -> int:
        return self.places[0][0]

    @property
    def points_back(self) -> float:
        """The share of its mentions that follow a word such as "the"."""
        before = [self._text[max(0, start - 8) : start] for start, _ in self.places]
        return sum(bool(_POINTS_BACK.search(words)) for words in before) / len(before)


class Edge(NamedTuple):
    """φ between two nodes, by their positions."""

    vague: int
    clear: int
    phi: float
    carries: float  # how strongly an entity passes along it


@dataclass
class Graph:
    text: str
    nodes: list[Node]
    searcher: Searcher | None  # the KB as it was when linking began
    edges: Sequence[Edge] | None = None  # a scorer's own φ, which replaces the built-in one
    calibration: Calibration = field(default_factory=default_calibration)  # for the built-in one

    @property
    def index(self) -> Index | None:
        return self.searcher.index if self.searcher else None


def graph_of(document: Document, types: TypeFilter, searcher: Searcher | None, *, expand: bool = True) -> Graph:
    return graphs_of([document], types, searcher, expand=expand)[0]


def graphs_of(
    documents: Sequence[Document], types: TypeFilter, searcher: Searcher | None, *, expand: bool = True
) -> list[Graph]:
    """The documents' nodes, not yet scored. `expand` spells out their abbreviations.

    Each step is taken for all documents before the next, so that its code stays in the processor's cache.
    """
    texts = [document.text for document in documents]
    mentions = [_taking_part(document, types, searcher.index if searcher else None) for document in documents]
    abbreviations = [abbreviations_of(document) if expand else () for document in documents]
    queries = list(map(queries_for, texts, mentions, abbreviations, repeat(types)))
    if searcher:
        queries = list(map(read_together, texts, mentions, queries, repeat(searcher.lexicon)))
    return list(map(Graph, texts, map(_nodes, texts, mentions, queries), repeat(searcher)))


def _taking_part(document: Document, types: TypeFilter, index: Index | None) -> list[Mention]:
    """In text order. A mention that is linked to this KB can carry others.

    One that is linked elsewhere takes no part, nor does a date or a number.
    """
    mentions = sorted(document.mentions or (), key=_PLACE)
    elsewhere = {place for place, id_ in _kept_ids(mentions).items() if index is None or index.number(id_) is None}
    if apart := elsewhere | types.left_alone(mentions, index):
        return [mention for mention in mentions if mention[:2] not in apart]
    return mentions


def _kept_ids(mentions: list) -> dict:
    return {(start, end): kb_id for start, end, _, kb_id, _, _ in mentions if kb_id}


def _nodes(text: Any, mentions: list, queries: list) -> list[Node]:
    alike: dict = {}  # the places of each query, id and candidates
    kept, previous = _kept_ids(mentions), None
    for at in range(len(mentions)):
        start, end, _, _, candidates, _ = mentions[at]
        if (place := untracked((start, end))) != previous:
            kb_id, previous = kept.get(place) if kept else None, place
            alike.setdefault((queries[at], kb_id, None if kb_id else candidates), []).append(place)
    return [Node(text, query, places, id_, candidates) for (query, id_, candidates), places in alike.items()]


def abbreviations_of(document: Document) -> Sequence[Abbreviation]:
    """At least those that the document's mentions use."""
    if document.abbreviations is not None:
        return document.abbreviations
    # The finder has allowed for them in its own mentions.
    return find_abbreviations(document.text) if any(not each.found for each in document.mentions or ()) else ()


@lru_cache(maxsize=10_000)
def _wording(query: Query) -> tuple:
    """A query's words, whether it is an acronym and with which letters, and its stems."""
    name = query.name
    cores = [text for text, origin in query.forms if origin is _CORE]
    words = query_words(cores[0] if cores else name)[:50]
    acronym = is_acronym(name)
    letters = "".join(filter(str.isalpha, name.lower())) if acronym else ""
    return words, acronym, letters, tuple({word[:5] for word in words if not is_marker(word)})
