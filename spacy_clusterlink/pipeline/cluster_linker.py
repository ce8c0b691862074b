"""The `cluster_linker` component."""

import warnings
from hashlib import blake2b
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span

from .. import extensions
from ..errors import ClusterlinkError
from ..kb.entity import NIL
from ..kb.searcher import Searcher
from ..kb.storage import Array
from ..linking.calibration import default_calibration
from ..linking.document import link_nodes
from ..linking.entity_affinity import EntityAffinity, Ranking
from ..linking.mention_affinity import Node
from ..linking.queries import Query
from .kb_pipe import DEFAULT_K, KbPipe
from .mentions import DocMentions, TypesSetting, is_linked, set_kb_ids, spans_of
from .tfidf_candidates import TfidfCandidates

DEFAULT_NIL_THRESHOLD = 0.25

_KB_ENTS = 5
# Kept outside the components, which are pickled for worker processes, because these hold caches.
_AFFINITIES: WeakKeyDictionary[Searcher, EntityAffinity] = WeakKeyDictionary()


@Language.factory(
    "cluster_linker",
    default_config={
        "kb": None,
        "types": None,
        "nil": True,
        "nil_threshold": None,
        "independent": False,
        "overwrite": False,
        "k": DEFAULT_K,
        "spans_key": None,
    },
    assigns=["token.ent_kb_id", "span._.cluster", "span._.kb_ents", "span._.candidates"],
)
def make_cluster_linker(
    nlp: Language,
    name: str,
    kb: str | None,
    types: dict[str, str | list[str]] | None,
    nil: bool,
    nil_threshold: float | None,
    independent: bool,
    overwrite: bool,
    k: int,
    spans_key: str | None,
) -> "ClusterLinker":
    return ClusterLinker(
        nlp,
        name,
        kb=kb,
        types=types,
        threshold=threshold_of(nil, nil_threshold),
        independent=independent,
        overwrite=overwrite,
        k=k,
        spans_key=spans_key,
    )


def threshold_of(nil: bool, nil_threshold: float | None) -> float:
    if nil_threshold is not None and not 0 <= nil_threshold <= 1:
        raise ClusterlinkError(f"The NIL threshold is {nil_threshold}. Give a probability from 0 to 1.")
    if not nil:
        return 0.0
    return DEFAULT_NIL_THRESHOLD if nil_threshold is None else nil_threshold


class _Group(NamedTuple):
    """Mentions with one query and the same candidates, which are one node of the graph."""

    query: Query
    supplied: tuple[tuple[str, float], ...] | None


class ClusterLinker(KbPipe):
    """Clusters a document's mentions with their candidates, at most one entity to a cluster."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        kb: str | None,
        types: TypesSetting,
        threshold: float,
        independent: bool,
        overwrite: bool,
        k: int,
        spans_key: str | None,
    ) -> None:
        super().__init__(name, kb, spans_key, types, k=k)
        self._nlp = nlp
        self._threshold = threshold
        self._independent = independent
        self._overwrite = overwrite
        self._warned = False

    def __call__(self, doc: Doc) -> Doc:
        searcher = self._searcher() if self._has_kb() else None
        spans = spans_of(doc, self._spans_key)
        kept = {} if self._overwrite else {(s.start_char, s.end_char): s for s in spans if is_linked(s)}
        for span in kept.values():
            _complete(span)
        found = DocMentions(doc, (s for s in spans if (s.start_char, s.end_char) not in kept), self._types)
        groups: dict[_Group, list[int]] = {}
        for position, (span, query) in enumerate(zip(found.spans, found.queries, strict=True)):
            groups.setdefault(_Group(query, _supplied(span, searcher)), []).append(position)
        rankings = self._rank(found.text, list(groups), searcher) if searcher else self._rank_without_kb(list(groups))
        nodes = [
            Node(group.query, [found.mentions[position] for position in positions], ranking, found.text)
            for (group, positions), ranking in zip(groups.items(), rankings, strict=True)
        ]
        coreference = None if self._independent else default_calibration().coreference
        links = link_nodes(found.text, nodes, coreference, self._threshold)

        ids = {place: span.kb_id_ for place, span in kept.items()}
        text_digest = blake2b(found.text.encode(), digest_size=10)
        for (group, positions), link in zip(groups.items(), links, strict=True):
            kb_ents = [(id_, round(score, 4)) for id_, score in link.ranking[:_KB_ENTS]]
            cluster = kb_ents[0][0] if kb_ents else _nil_cluster(text_digest, *nodes[link.first].mentions[0][:2])
            candidates = None
            if searcher and group.supplied is None:
                candidates = searcher.scored_ids(group.query.texts, self._k, group.query.types)
            for span in (found.spans[position] for position in positions):
                ids[span.start_char, span.end_char] = cluster if kb_ents else NIL
                extensions.store("kb_ents", span, list(kb_ents))
                extensions.store("cluster", span, cluster)
                if candidates is not None:
                    extensions.store("candidates", span, list(candidates))
                    extensions.store(extensions.CANDIDATES_SOURCE, span, extensions.FROM_LINKER)
        set_kb_ids(doc, self._spans_key, ids, overwrite=self._overwrite)
        return doc

    def _generator(self) -> TfidfCandidates | None:
        """The nearest candidate generator before this component, whose KB a bare linker shares."""
        nearest = None
        for _, pipe in self._nlp.components:
            if pipe is self:
                break
            if isinstance(pipe, TfidfCandidates) and pipe._spans_key == self._spans_key:
                nearest = pipe
        return nearest

    def _has_kb(self) -> bool:
        return super()._has_kb() or self._generator() is not None

    def _searcher(self) -> Searcher:
        if self._source is None and (generator := self._generator()):
            self._types.check(generator._searcher().index)
            return generator._searcher()
        return super()._searcher()

    def _rank(self, text: str, groups: list[_Group], searcher: Searcher) -> list[Ranking]:
        candidates = [self._candidates(group, searcher) for group in groups]
        rankings = _affinity(searcher).rankings(text, [group.query for group in groups], candidates)
        if self._threshold:
            return rankings
        return [ranking or _any_entity(group, searcher) for group, ranking in zip(groups, rankings, strict=True)]

    def _candidates(self, group: _Group, searcher: Searcher) -> Array:
        types = group.query.types
        if group.supplied is None:
            return searcher.search(group.query.texts, self._k, types)[0]
        numbers = [searcher.index.number(id_) for id_, _ in group.supplied]
        entities = np.array([number for number in numbers if number is not None], np.int32)
        return entities if types is None else entities[searcher.index.entities_of_types(types)[entities]]

    def _rank_without_kb(self, groups: list[_Group]) -> list[Ranking]:
        """With no names to compare, the candidates' own scores stand for ψ."""
        if groups and not self._warned and all(group.supplied is None for group in groups):
            self._warned = True
            warnings.warn(
                f"'{self.name}' has no candidates, so it only clusters mentions with each other. "
                "To link them, set its 'kb' to a KB file or an index folder.",
                stacklevel=2,
            )
        return [
            [
                (id_, min(max(float(score), 0.0), 1.0))
                for id_, score in sorted(group.supplied or (), key=lambda c: -c[1])
            ]
            for group in groups
        ]


def _affinity(searcher: Searcher) -> EntityAffinity:
    if searcher not in _AFFINITIES:
        _AFFINITIES[searcher] = EntityAffinity(searcher.lexicon, default_calibration())
    return _AFFINITIES[searcher]


def _supplied(span: Span, searcher: Searcher | None) -> tuple[tuple[str, float], ...] | None:
    """The candidates that an earlier component gave the span, unless they belong to another KB."""
    source = extensions.stored(extensions.CANDIDATES_SOURCE, span)
    if source == extensions.FROM_LINKER or extensions.stored("candidates", span) is None:
        return None
    candidates = tuple(extensions.scored_ids("candidates", span))
    if searcher is None:
        return candidates
    if source is None:
        return candidates if any(searcher.index.number(id_) is not None for id_, _ in candidates) else None
    return candidates if source == searcher.index.fingerprint else None


def _any_entity(group: _Group, searcher: Searcher) -> Ranking:
    """For a mention that must link although it shares nothing with any name."""
    types = group.query.types
    allowed = [0] if types is None else np.flatnonzero(searcher.index.entities_of_types(types))[:1].tolist()
    return [(searcher.index.ids[entity], 0.0) for entity in allowed]


def _complete(span: Span) -> None:
    """Give a mention that another component linked the attributes that go with its id."""
    if extensions.stored("cluster", span) != span.kb_id_:
        extensions.store("cluster", span, span.kb_id_)
    if not extensions.stored("kb_ents", span):
        extensions.store("kb_ents", span, [(span.kb_id_, 1.0)])


def _nil_cluster(text_digest: blake2b, start: int, end: int) -> str:
    digest = text_digest.copy()
    digest.update(f"\0{start}:{end}".encode())
    return f"{NIL}:{digest.hexdigest()}"
