"""Label a corpus's proposals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spacy_clusterlink.kb.index import Index
from spacy_clusterlink.linking.finding.proposal import Proposal
from spacy_clusterlink.linking.finding.proposer import Proposer
from spacy_clusterlink.linking.finding.weights import FinderWeights
from spacy_clusterlink.text.abbreviations import find_abbreviations

from .corpora import Corpus, Record

Gold = tuple[int, int, frozenset[int]]  # offsets, and entities


class Example(NamedTuple):
    proposal: Proposal
    is_right: bool
    weight: float


def golds(spans: list[Record], index: Index) -> list[Gold]:
    numbers = ({index.number_by_any_id(id_) for id_ in span.get("kb_ids") or ()} - {None} for span in spans)
    return [(span["start"], span["end"], frozenset(own)) for span, own in zip(spans, numbers, strict=True)]


def proposed(corpus: Corpus, weights: FinderWeights) -> list[list[Proposal]]:
    lexicon = corpus.kb.searcher().lexicon
    proposer = Proposer(lexicon, lexicon.language.stop_words, weights, keeps_all=True)
    return [proposer.proposals(each["text"], find_abbreviations(each["text"]))[1] for each in corpus.records]


def examples(corpus: Corpus, proposals: list[list[Proposal]]) -> list[Example]:
    """A corpus counts by the square root of its size, and a wording by that of its uses, so that none drowns others."""
    labelled = [pair for each in zip(corpus.records, proposals, strict=True) for pair in _labelled(corpus, *each)]
    uses = Counter((proposal.naming.name, proposal.naming.is_exact) for proposal, _ in labelled)
    weights = [uses[proposal.naming.name, proposal.naming.is_exact] ** -0.35 for proposal, _ in labelled]
    size = sum(weight for weight, (_, is_right) in zip(weights, labelled, strict=True) if is_right)
    scale = corpus.share * 30 / max(size, 30) ** 0.5
    return [Example(*pair, weight * scale) for pair, weight in zip(labelled, weights, strict=True)]


def _labelled(corpus: Corpus, record: Record, proposals: list[Proposal]) -> Iterator[tuple[Proposal, bool]]:
    """A proposal within a right one is left out, as the choice settles it. So is one that the labels cannot judge."""
    spans, ignored = record["spans"], record.get("ignore", [])
    gold = golds(spans + ignored, corpus.kb.index)
    gold_at, exact = _by_character(gold), {place[:2] for place in gold}
    right = {each for each in proposals if _is_right(each, gold_at)}
    right_at = _by_character([(each.start, each.end) for each in right])
    unknown_at = _by_character([g for s, g in zip(spans, gold, strict=False) if s.get("kb_ids") != [] and not g[2]])
    ignored_at = _by_character(gold[len(spans) :])
    for each in proposals:
        place = each.start, each.end
        in_right, in_unknown, in_ignored = (
            {extent[:2] for extent in table.get(each.start, ()) if extent[1] >= each.end}
            for table in (right_at, unknown_at, ignored_at)
        )
        if each in right:
            if place in exact or not in_right - {place}:
                yield each, True
        elif not (in_ignored or (in_right | in_unknown) - {place} or (in_unknown and each.naming.is_exact)):
            yield each, False


def _is_right(proposal: Proposal, gold_at: dict[int, list[Any]]) -> bool:
    points = proposal.start, (proposal.start + proposal.end) // 2, proposal.end - 1
    return any(not gold[2].isdisjoint(proposal.naming.entities) for at in points for gold in gold_at.get(at, ()))


def _by_character(extents: Sequence[Any]) -> dict[int, list[Any]]:
    table: dict[int, list[Any]] = {}
    for extent in extents:
        for at in range(*extent[:2]):
            table.setdefault(at, []).append(extent)
    return table
