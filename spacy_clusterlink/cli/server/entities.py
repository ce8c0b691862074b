"""Look up and search the entities of a linker's KBs."""

from dataclasses import asdict

from ...kb.knowledge_base import KnowledgeBase
from ...linking.linker import Linker
from ...linking.queries import queries_for
from ...pipeline.cluster_linker import ClusterLinker
from ...types import Mention, Record
from ..linker_flags import OpenLinker


def entity_count(opened: OpenLinker) -> int:
    return sum(len(kb) for kb, _ in _kbs(opened))


def look_up_entity(opened: OpenLinker, id_: str) -> Record | None:
    """`--under` hides nothing here, so that every parent and ancestor can be looked up."""
    for index in opened.linker.indexes():
        if (number := index.number_by_any_id(id_)) is not None:
            entity = index.entity(number)
            return asdict(entity) | {"priors": dict(entity.priors), "ancestors": index.ancestor_ids(number)}
    return None


def search_entities(opened: OpenLinker, text: str, limit: int, types: frozenset[str] | None) -> list[Record]:
    """The linker's candidates for a mention with this text, best first, after any entity whose id it is."""
    [query] = queries_for(text, [Mention(0, len(text))], ())
    scores: dict[str, float] = {}
    for kb, lang in _kbs(opened):
        if (entity := kb.get(text.strip())) and (types is None or not types.isdisjoint(entity.types)):
            scores.setdefault(entity.concept_id, 1.0)
        for id_, score in kb.searcher(lang=lang).scored_ids(query.texts, limit, types):
            scores.setdefault(id_, score)
    best = sorted(scores, key=lambda id_: -scores[id_])[:limit]
    return [found | {"score": scores[id_]} for id_ in best if (found := look_up_entity(opened, id_))]


def _kbs(opened: OpenLinker) -> list[tuple[KnowledgeBase, str]]:
    """Each with the language that it is searched in."""
    if isinstance(linker := opened.linker, Linker):
        kbs = [(linker.kb, linker.lang)]
    else:
        pipes = opened.nlp.pipeline if opened.nlp else []
        kbs = [(pipe.kb_for(None), pipe.lang) for _, pipe in pipes if isinstance(pipe, ClusterLinker)]
    return [(kb, lang) for kb, lang in kbs if kb is not None]
