"""The `cluster_linker` component."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from .. import extensions
from ..errors import ClusterlinkError
from ..evaluation.metrics.confidence import outcomes, tuned
from ..kb.index import Index
from ..kb.search.searcher import Searcher
from ..learn.scoring.affinities import Affinities
from ..linking.calibration import default_calibration
from ..linking.cluster_evidence import judged
from ..linking.document import Judge, link_nodes
from ..linking.entity_affinity import DenseNames, Ranking
from ..linking.explanation import explanations
from ..linking.mention_affinity import Edge, Node, mention_edges
from ..linking.queries import Mention, Query, queries_for
from ..linking.scispacy.candidates import ScispacyCandidates
from ..linking.scispacy.filters import filtered, passing
from ..linking.scispacy.linker_names import kb_named, located
from ..linking.scispacy.settings import ScispacySettings, Setting
from ..linking.verdicts import Decided, verdicts
from ..text.abbreviations import Abbreviation
from ..types import NIL, Offsets
from .affinities import stored_affinities
from .after_candidates import AfterCandidates, nearest_before
from .dense_candidates import DenseCandidates
from .gold_spans import linked_gold_spans
from .kb_pipe import DEFAULT_K, KbPipe
from .mentions import DocMentions, TypesSetting, is_linked, set_kb_ids, spans_of
from .rankings import Group, completed, rank, scored_graph, supplied_candidates
from .tfidf_candidates import TfidfCandidates

DEFAULT_NIL_THRESHOLD = 0.4
_INDEPENDENT_NIL_THRESHOLD = 0.25  # ψ alone is more cautious than a cluster's score

Groups = dict[Group, list[int]]  # each with the positions of its mentions


class _Weighed(NamedTuple):
    rankings: list[Ranking]
    edges: list[Edge] | None = None  # a scorer's
    is_dense: bool = False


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
        "linker_name": None,
        "candidate_generator": None,
        **asdict(ScispacySettings()),
    },
    assigns=["token.ent_kb_id", "span._.cluster", "span._.kb_ents", "span._.candidates", "span._.why"],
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
    linker_name: str | None,
    candidate_generator: Any,
    resolve_abbreviations: bool,
    threshold: float | None,
    filter_for_definitions: bool | None,
    no_definition_threshold: float | None,
    max_entities_per_mention: int,
) -> "ClusterLinker":
    if linker_name is not None and kb is None and candidate_generator is None:
        kb = kb_named(linker_name)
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
        scispacy=ScispacySettings(
            resolve_abbreviations, threshold, filter_for_definitions, no_definition_threshold, max_entities_per_mention
        ),
        candidate_generator=candidate_generator,
    )


def threshold_of(nil: bool, nil_threshold: float | None) -> float | None:
    if nil_threshold is not None and not 0 <= nil_threshold <= 1:
        raise ClusterlinkError(f"The NIL threshold is {nil_threshold}. Give a probability from 0 to 1.")
    return nil_threshold if nil else 0.0


class ClusterLinker(KbPipe):
    """Clusters a document's mentions with their candidates, at most one entity to a cluster."""

    resolve_abbreviations = Setting()
    threshold = Setting()  # scispaCy's, on names. `_threshold` is the NIL threshold.
    filter_for_definitions = Setting()
    no_definition_threshold = Setting()
    max_entities_per_mention = Setting()

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        kb: str | None,
        types: TypesSetting,
        threshold: float | None,
        independent: bool,
        overwrite: bool,
        k: int,
        spans_key: str | None,
        scispacy: ScispacySettings,
        candidate_generator: Any,
    ) -> None:
        super().__init__(name, kb, spans_key, types, k=k)
        self._nlp = nlp
        self._threshold = threshold
        self._independent = independent
        self._overwrite = overwrite
        self._warned = False
        self._scispacy = scispacy
        self.candidate_generator = candidate_generator

    @property
    def k(self) -> int:
        return self._k

    @k.setter
    def k(self, k: int) -> None:
        self._set_k(k)

    @property
    def candidate_generator(self) -> Any:
        """scispaCy's generator, if it is the source of candidates."""
        return self._their_candidates and self._their_candidates.generator

    @candidate_generator.setter
    def candidate_generator(self, generator: Any) -> None:
        self._their_candidates = None if generator is None else ScispacyCandidates(generator)

    def __call__(self, doc: Doc) -> Doc:
        searcher = self._searcher() if self._has_kb() else None
        scored = stored_affinities(doc, searcher.index, self._spans_key) if searcher else None
        found, groups = self._grouped_mentions(doc, searcher, scored)
        if searcher is None and groups and all(group.supplied is None for group in groups):
            self._warn_of_no_candidates()
        spans = [[found.spans[position] for position in positions] for positions in groups.values()]
        weighed = self._weighed(found.text, list(groups), searcher, scored)
        decided = self._decided(
            found.text,
            found.mentions,
            groups,
            weighed,
            lambda node: extensions.scored_ids("candidates", spans[node][0]),
        )
        ids: dict[Offsets, str] = {}
        results = zip(decided.verdicts, decided.whys(), self._own_candidates(groups, searcher), strict=True)
        for group, its, ((kb_ents, cluster, _), why, candidates) in zip(groups, spans, results, strict=True):
            ids |= {(span.start_char, span.end_char): cluster if kb_ents else NIL for span in its}
            if group.linked:
                continue
            for span in its:
                extensions.store("kb_ents", span, list(kb_ents))
                extensions.store("cluster", span, cluster)
                extensions.store(extensions.WHY, span, why)
                if candidates is not None:
                    extensions.store_candidates(span, list(candidates), extensions.FROM_LINKER)
        set_kb_ids(doc, self._spans_key, ids, overwrite=self._overwrite)
        return doc

    def _load(self) -> None:
        """Open the KB and load the compiled code now, so that workers share both and no document waits for them."""
        searcher = self._searcher()
        rank([("", [Group(query) for query in queries_for("x", [Mention(0, 1)], [])])], searcher, None, self._k, 1)

    def _needs_only_text(self) -> bool:
        return self._source is not None and self._their_candidates is None

    def _link_texts(
        self, documents: Sequence[tuple[str, list[Mention], list[Abbreviation]]]
    ) -> Iterator[tuple[Groups, Decided]]:
        """What `__call__` decides when no other component has seen a text. Its mentions are sorted and distinct."""
        each_ones = [self._groups_in(*document) for document in documents]
        to_rank = [(text, list(groups)) for (text, _, _), groups in zip(documents, each_ones, strict=True)]
        ranked = rank(to_rank, self._searcher(), None, self._k, self.max_entities_per_mention)
        for (text, mentions, _), groups, rankings in zip(documents, each_ones, ranked, strict=True):
            yield groups, self._decided(text, mentions, groups, _Weighed(rankings), lambda _: [], most=1)

    def _groups_in(self, text: str, mentions: list[Mention], abbreviations: list[Abbreviation]) -> Groups:
        abbreviations = abbreviations if self._scispacy.resolve_abbreviations else []
        by_query: dict[Query, list[int]] = {}
        for position, query in enumerate(queries_for(text, mentions, abbreviations)):
            by_query.setdefault(query, []).append(position)
        return {Group(query): positions for query, positions in by_query.items()}

    def _decided(
        self,
        text: str,
        mentions: list[Mention],
        groups: Groups,
        weighed: _Weighed,
        earlier_candidates: Callable[[int], Sequence[tuple[str, float]]],
        most: int | None = None,
    ) -> Decided:
        searcher = self._searcher() if self._has_kb() else None
        index = searcher.index if searcher else None
        grouped = [[mentions[position] for position in positions] for positions in groups.values()]
        nodes, edges, judge = self._graph(text, list(groups), grouped, searcher, weighed)
        links = link_nodes([node.ranking for node in nodes], edges, self._least_score(), judge)
        if self._scispacy.filters:
            own = self._own_candidates(groups, searcher)
            passed = [
                {group.linked} if group.linked else passing(own[at] or earlier_candidates(at), self._scispacy, index)
                for at, group in enumerate(groups)
            ]
            links = filtered(links, nodes, passed, self._least_score())
        found = verdicts(text, nodes, links, most or self._scispacy.max_entities_per_mention)
        return Decided(found, partial(explanations, text, nodes, links, index))

    def tune(self, examples: Iterable[Example], *, precision: float | None = None) -> float:
        """Set and return the `nil_threshold` with the best F1 on the gold spans, or the lowest with that precision."""
        earlier = takewhile(lambda pipe: pipe is not self, (pipe for _, pipe in self._nlp.pipeline))
        pipes = [pipe for pipe in earlier if isinstance(pipe, TfidfCandidates | AfterCandidates)]
        before, self._threshold = self._threshold, 0.0
        try:
            docs = (linked_gold_spans(example, [*pipes, self], self._spans_key) for example in examples)
            best = tuned(outcomes(docs, [self._searcher().index]), precision).threshold
        finally:
            self._threshold = before
        self._threshold = best
        for name in (name for name, pipe in self._nlp.components if pipe is self):  # so that it is saved
            self._nlp.get_pipe_config(name).update(nil=True, nil_threshold=best)
        return best

    def _least_score(self) -> float:
        if self._threshold is not None:
            return self._threshold
        default = _INDEPENDENT_NIL_THRESHOLD if self._independent else DEFAULT_NIL_THRESHOLD
        # Whoever lowers scispaCy's threshold this far wants doubtful links too.
        return default if self._scispacy.threshold is None else min(default, self._scispacy.threshold)

    def _own_candidates(self, groups: Groups, searcher: Searcher | None) -> list[Sequence[tuple[str, float]] | None]:
        """None where they are an earlier component's."""
        found: dict[Group, Sequence[tuple[str, float]] | None] = {}
        if self._their_candidates:
            found = {group: group.supplied for group in groups}
        if searcher:
            own = [group for group in groups if group.supplied is None and group.scored is None and not group.linked]
            searches = [(group.query.texts, self._k, group.query.types) for group in own]
            found.update(zip(own, searcher.all_scored_ids(searches), strict=True))
        return list(map(found.get, groups))

    def _weighed(
        self, text: str, groups: list[Group], searcher: Searcher | None, scored: Affinities | None
    ) -> _Weighed:
        if searcher and scored and all(group.scored is not None for group in groups):
            return _Weighed(*scored_graph(groups, scored, searcher.index))
        dense = self._dense_names(searcher)
        (rankings,) = rank([(text, groups)], searcher, dense, self._k, self.max_entities_per_mention)
        return _Weighed(rankings, is_dense=dense is not None)

    def _graph(
        self,
        text: str,
        groups: list[Group],
        mentions: list[list[Mention]],
        searcher: Searcher | None,
        weighed: _Weighed,
    ) -> tuple[list[Node], list[Edge], Judge | None]:
        rankings, edges, is_dense = weighed
        rankings = completed(rankings, groups, searcher, not self._least_score())
        nodes = [Node(g.query, its, ranking, text) for g, its, ranking in zip(groups, mentions, rankings, strict=True)]
        if self._independent:
            return nodes, [], None
        if edges is not None:  # a scorer has been calibrated on the user's own text
            return nodes, edges, None
        calibration = default_calibration(is_dense)
        edges = mention_edges(text, nodes, calibration.coreference)
        if not self._scispacy.resolve_abbreviations:  # or else clustering would resolve them
            edges = [edge for edge in edges if nodes[edge.vague].acronym == nodes[edge.clear].acronym]
        return nodes, edges, partial(judged, nodes, calibration.link)

    def _dense_names(self, searcher: Searcher | None) -> DenseNames | None:
        dense = nearest_before(self._nlp, self, DenseCandidates, self._spans_key)
        if searcher is None or dense is None or dense.name in self._nlp.disabled:
            return None
        return dense._space() if dense._index().fingerprint == searcher.index.fingerprint else None

    def _grouped_mentions(
        self, doc: Doc, searcher: Searcher | None, scored: Affinities | None
    ) -> tuple[DocMentions, Groups]:
        spans = spans_of(doc, self._spans_key)
        kept = {} if self._overwrite else {(s.start_char, s.end_char): s for s in spans if is_linked(s)}
        for span in kept.values():
            _complete(span)
        # A mention that is linked to this KB can carry others. One that is linked elsewhere takes no part.
        elsewhere = {place for place, s in kept.items() if not searcher or searcher.index.number(s.kb_id_) is None}
        generator = None if self._source or self._types.by_label else self._generator()
        spans = [s for s in spans if (s.start_char, s.end_char) not in elsewhere]
        found = DocMentions(doc, spans, (generator or self)._types, expand=self._scispacy.resolve_abbreviations)
        index = searcher.index if searcher else None
        theirs = self._their_candidates(found.queries, self._k, index) if self._their_candidates else {}
        node_at = {place: node for node, places in enumerate(scored.places if scored else ()) for place in places}
        if not all(mention[:2] in node_at for mention in found.mentions):  # the mentions have changed since
            node_at = {}
        earlier = self._generator()
        by_name = (
            earlier and earlier._vectors == "name" and earlier._types.by_label == (generator or self)._types.by_label
        )
        groups: Groups = {}
        for position, (span, query) in enumerate(zip(found.spans, found.queries, strict=True)):
            node = node_at.get((span.start_char, span.end_char))
            if (linked := kept.get((span.start_char, span.end_char))) is not None:
                group = Group(query, linked=linked.kb_id_, scored=node)
            elif node is not None:
                group = Group(query, scored=node)
            else:
                supplied = theirs[query] if theirs else supplied_candidates(span, searcher)
                is_generators = not theirs and extensions.stored(extensions.CANDIDATES_SOURCE, span) is not None
                k = earlier._k if earlier and by_name and is_generators and supplied else 0
                is_untouched = (
                    k and earlier and supplied == tuple(earlier._searcher().scored_ids(query.texts, k, query.types))
                )
                group = Group(query, supplied, searched=k if is_untouched else 0)
            groups.setdefault(group, []).append(position)
        return found, groups

    def _generator(self) -> TfidfCandidates | None:
        """The nearest candidate generator before this component, whose KB and types a bare linker shares."""
        return nearest_before(self._nlp, self, TfidfCandidates, self._spans_key)

    def _has_kb(self) -> bool:
        return super()._has_kb() or self._borrows_kb() or self._generator() is not None

    def _borrows_kb(self) -> bool:
        """Whether the KB is that of scispaCy's generator."""
        return self._source is None and self._their_candidates is not None and self._their_candidates.has_kb

    def _searcher(self) -> Searcher:
        if self._source is not None:
            self._source = located(self._source)
            return super()._searcher()
        if self._their_candidates and self._their_candidates.has_kb:
            shared = self._their_candidates.searcher
        elif generator := self._generator():
            shared = generator._searcher()
        else:
            return super()._searcher()
        self._types.check(shared.index)
        return shared

    def _index_to_save(self, exclude: Iterable[str]) -> Index | None:
        if self._borrows_kb() and "kb" not in exclude:
            return self._searcher().index
        return super()._index_to_save(exclude)

    def _warn_of_no_candidates(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"'{self.name}' has no candidates, so it only clusters mentions with each other. "
                "To link them, set its 'kb' to a KB file or an index folder.",
                stacklevel=3,
            )


def _complete(span: Span) -> None:
    """Give a mention that another component linked the attributes that go with its id."""
    extensions.store("cluster", span, span.kb_id_)
    if not extensions.stored("kb_ents", span):
        extensions.store("kb_ents", span, [(span.kb_id_, 1.0)])
    why = extensions.stored(extensions.WHY, span)
    if not (why and why["path"] and why["path"][-1]["kb_id"] == span.kb_id_):
        step = {
            "kb_id": span.kb_id_,
            "name": None,
            "score": dict(extensions.stored("kb_ents", span)).get(span.kb_id_, 1.0),
        }
        extensions.store(extensions.WHY, span, {"read_as": span.text, "path": [step], "runners_up": []})
