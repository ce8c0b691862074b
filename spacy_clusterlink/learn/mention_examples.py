"""What a mention encoder learns from: labelled mentions, and a description of each entity."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import bad_input
from ..kb.cache import entities_of
from ..kb.gold_ids import bare_id
from ..streaming.encoders.encoder import StreamMention
from ..streaming.encoders.full_names import FullNames
from ..streaming.encoders.neural import Passage
from .labels import GoldDocument

_MAX_NAMES = 10  # in a description

logger = logging.getLogger(__name__)


class LabelledPassage(NamedTuple):
    passage: Passage
    entity: str


class Description(NamedTuple):
    title: str
    text: str


def labelled_mentions(documents: Iterable[GoldDocument]) -> Iterator[LabelledPassage]:
    """As in the stream's scores, a span's entity is its first gold id."""
    for text, spans, *_ in documents:
        ordered = sorted(spans, key=lambda span: span[:2])
        names = FullNames()(text, [StreamMention(span.start, span.end, span.label) for span in ordered])
        for span, name in zip(ordered, names, strict=True):
            if span.ids:
                yield LabelledPassage(Passage(text, span.start, span.end, name), bare_id(span.ids[0]))


def descriptions(mentions: Sequence[LabelledPassage], kb: str | None) -> dict[str, Description]:
    """From the KB. An entity that it lacks is described by its mentions' names, commonest first."""
    names: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for passage, entity in mentions:
        names[entity][passage.name] += 1
    described = {} if kb is None else _kb_descriptions(kb, names)
    for entity in names.keys() - described.keys():
        title, *others = (name for name, _ in names[entity].most_common(_MAX_NAMES))
        described[entity] = Description(title, "; ".join(others))
    return described


def _kb_descriptions(kb: str, wanted: Collection[str]) -> dict[str, Description]:
    described: dict[str, Description] = {}
    for entity in entities_of(kb):
        for id_ in map(bare_id, (entity.concept_id, *entity.alt_ids)):
            if id_ in wanted and (id_ not in described or id_ == bare_id(entity.concept_id)):
                text = entity.definition or "; ".join(entity.aliases[:_MAX_NAMES])
                described[id_] = Description(entity.canonical_name, text)
    if not described:
        raise bad_input(kb, None, "the KB has none of the gold ids", "Give the KB that they come from, or no KB")
    if missing := len(wanted) - len(described):
        logger.warning("%s lacks %d of the %d gold ids. Their mentions' names describe them.", kb, missing, len(wanted))
    return described
