"""Label a corpus's proposals."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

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
    """Those are left out that lie within a right one, or within a mention of something that the KB lacks."""
    index, ignored = corpus.kb.index, record.get("ignore", [])
    gold = golds(record["spans"] + ignored, index)
    unknown = [place for span, place in zip(record["spans"], gold, strict=False) if span.get("kb_ids") != [] and not place[2]]
    meant: dict[int, set[int]] = {}
    for start, end, entities in gold:
        for at in range(start, end):
            meant.setdefault(at, set()).update(entities)
    exact = {(start, end) for start, end, _ in gold}
    right = {each for each in proposals if any(not meant.get(at, set()).isdisjoint(each.naming.entities) for at in {each.start, (each.start + each.end) // 2, each.end - 1})}
    reach: dict[int, list[tuple[int, int, str]]] = {}
    extents = [(each.start, each.end, "right") for each in right]
    extents += [(start, end, "unknown") for start, end, _ in unknown] + [(s["start"], s["end"], "ignored") for s in ignored]
    for extent in extents:
        for at in range(*extent[:2]):
            reach.setdefault(at, []).append(extent)
    for each in proposals:
        around = [(kind, (start, end) != (each.start, each.end)) for start, end, kind in reach.get(each.start, ()) if end >= each.end]
        if each in right:
            if (each.start, each.end) in exact or ("right", True) not in around:
                yield each, True
        elif not any(kind == "ignored" or is_longer or (kind == "unknown" and each.naming.is_exact) for kind, is_longer in around):
            yield each, False
