"""A scorer's ψ and φ on their way to the linker, as plain data in the Doc."""

from spacy.tokens import Doc

from ..kb.index import Index
from ..learn.scoring.affinities import Affinities
from ..linking.entity_affinity import Ranking
from ..linking.mention_affinity import Edge

_KEY = "clusterlink.affinities"


def store_affinities(doc: Doc, index: Index, spans_key: str | None, affinities: Affinities) -> None:
    scores, edges = [[each.scores, each.name] for each in affinities.rankings], list(map(list, affinities.edges))
    doc.user_data[_key(index, spans_key)] = [affinities.places, scores, edges]


def stored_affinities(doc: Doc, index: Index, spans_key: str | None) -> Affinities | None:
    if (stored := doc.user_data.get(_key(index, spans_key))) is None:
        return None
    places, scores, edges = stored
    return Affinities(
        [[(start, end) for start, end in node] for node in places],
        [Ranking([(id_, psi) for id_, psi in node], name=name) for node, name in scores],
        [Edge(*edge) for edge in edges],
    )


def _key(index: Index, spans_key: str | None) -> str:
    return f"{_KEY}.{index.fingerprint}.{spans_key or ''}"
