"""The `cluster_linker` component."""

import warnings
from hashlib import blake2b

from spacy.language import Language
from spacy.tokens import Doc, Span

from .. import extensions
from ..clustering.ids import DOCUMENT_ID_BYTES
from ..errors import ClusterlinkError
from ..kb.entity import NIL
from ..kb.searcher import Searcher
from ..linking.calibration import default_calibration
from ..linking.document import link_nodes
from ..linking.mention_affinity import Node
from ..linking.queries import Mention
from .kb_pipe import DEFAULT_K, KbPipe
from .mentions import DocMentions, Offsets, TypesSetting, is_linked, set_kb_ids, spans_of
from .rankings import Group, rank, supplied_candidates
from .tfidf_candidates import TfidfCandidates

DEFAULT_NIL_THRESHOLD = 0.25

_KB_ENTS = 5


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
        found, groups = self._grouped_mentions(doc, searcher)
        if searcher is None and groups and all(group.supplied is None for group in groups):
            self._warn_of_no_candidates()
        rankings = rank(found.text, list(groups), searcher, k=self._k, must_link=not self._threshold)
        nodes = [
            Node(group.query, [found.mentions[position] for position in positions], ranking, found.text)
            for (group, positions), ranking in zip(groups.items(), rankings, strict=True)
        ]
        coreference = None if self._independent else default_calibration().coreference
        links = link_nodes(found.text, nodes, coreference, self._threshold)

        ids: dict[Offsets, str] = {}
        text_digest = blake2b(found.text.encode(), digest_size=DOCUMENT_ID_BYTES)
        for (group, positions), link in zip(groups.items(), links, strict=True):
            kb_ents = [(id_, round(score, 4)) for id_, score in link.scores[:_KB_ENTS]]
            cluster = kb_ents[0][0] if kb_ents else _nil_cluster(text_digest, nodes[link.first].mentions[0])
            spans = [found.spans[position] for position in positions]
            ids |= {(span.start_char, span.end_char): cluster if kb_ents else NIL for span in spans}
            if group.linked:
                continue
            for span in spans:
                extensions.store("kb_ents", span, list(kb_ents))
                extensions.store("cluster", span, cluster)
            if searcher and group.supplied is None:
                candidates = searcher.scored_ids(group.query.texts, self._k, group.query.types)
                for span in spans:
                    extensions.store_candidates(span, list(candidates), extensions.FROM_LINKER)
        set_kb_ids(doc, self._spans_key, ids, overwrite=self._overwrite)
        return doc

    def _grouped_mentions(self, doc: Doc, searcher: Searcher | None) -> tuple[DocMentions, dict[Group, list[int]]]:
        spans = spans_of(doc, self._spans_key)
        kept = {} if self._overwrite else {(s.start_char, s.end_char): s for s in spans if is_linked(s)}
        for span in kept.values():
            _complete(span)
        # A mention that is linked to this KB can carry others. One that is linked elsewhere takes no part.
        elsewhere = {place for place, s in kept.items() if not searcher or searcher.index.number(s.kb_id_) is None}
        generator = None if self._source or self._types.by_label else self._generator()
        found = DocMentions(
            doc, (s for s in spans if (s.start_char, s.end_char) not in elsewhere), (generator or self)._types
        )
        groups: dict[Group, list[int]] = {}
        for position, (span, query) in enumerate(zip(found.spans, found.queries, strict=True)):
            if (linked := kept.get((span.start_char, span.end_char))) is not None:
                group = Group(query, linked=linked.kb_id_)
            else:
                group = Group(query, supplied_candidates(span, searcher))
            groups.setdefault(group, []).append(position)
        return found, groups

    def _generator(self) -> TfidfCandidates | None:
        """The nearest candidate generator before this component, whose KB and types a bare linker shares."""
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


def _nil_cluster(text_digest: blake2b, first: Mention) -> str:
    digest = text_digest.copy()
    digest.update(f"\0{first.start}:{first.end}".encode())
    return f"{NIL}:{digest.hexdigest()}"
