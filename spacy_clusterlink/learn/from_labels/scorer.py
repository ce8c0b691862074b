"""The default ψ, with the labelled names and their counts as further evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...kb.manifest import damage_reported
from ...kb.search.searcher import Searcher
from ...kernels.psi import ranked_psi
from ...linking import calibration
from ...linking.entity_affinity import DenseNames, Fit, Ranking
from ...linking.graph import Graph, Node
from ...linking.scorers import WordScorer
from ..labelled_names import Counts
from ..labels import Labelled
from ..scoring.screen_evidence import EvidenceGatherer, Weighed
from .link_evidence import bearers, word_evidence
from .model import LearnedModel
from .regression import Examples, Option

_HIDDEN = 10  # one entity in so many also gives an example of NIL, by being left out


@dataclass(frozen=True, kw_only=True)
class LearnedScorer(WordScorer):
    model: LearnedModel

    def score(self, graphs: Sequence[Graph]) -> None:
        for graph in graphs:
            if graph.searcher and graph.nodes:
                gatherer = self.model.bound_to(graph.searcher).gatherer
                for node, weighed in zip(graph.nodes, self.evidence(graph, graph.searcher, gatherer), strict=True):
                    node.rank(self._ranking(graph.text, node, weighed, graph.searcher) if weighed else Ranking([]))

    def evidence(
        self, graph: Graph, searcher: Searcher, gatherer: EvidenceGatherer, counts: Counts | None = None
    ) -> list[Weighed | None]:
        with damage_reported(searcher.index.path):
            found, abbreviated = self.candidates([graph], searcher)
            return gatherer.weighed(graph.text, [node.query for node in graph.nodes], found, abbreviated, counts)

    def _ranking(self, text: str, node: Node, weighed: Weighed, searcher: Searcher) -> Ranking:
        (shortlist, logits), index = weighed, searcher.index
        changes = self.model.scorer_weights.values
        logits = logits + shortlist.logits(changes) + changes.get("bias", 0.0)
        logits += [calibration.weighed(changes, words) for words in word_evidence(text, node, weighed, searcher)]
        presence = np.full(len(logits), np.logaddexp.reduce(logits))
        parts = shortlist.feature("part").astype(np.float32)
        order, psi = ranked_psi(np.array([0, len(logits)]), shortlist.forms, parts, logits, presence)
        ids, best = index.ids.take(shortlist.entities), order[0]
        fit = Fit._make(float(shortlist.feature(name)[best]) for name in Fit._fields)
        return Ranking(
            [(ids[at], share) for at, share in zip(order.tolist(), psi.tolist(), strict=True)],
            frozenset(ids[at] for at in np.flatnonzero(bearers(shortlist))),
            int(shortlist.names[best]),
            fit._replace(exact=1.0, exact_canonical=1.0) if shortlist.feature("label_same")[best] else fit,
            dict(zip(ids, shortlist.entities.tolist(), strict=True)),
        )


def scorer_for(model: LearnedModel, k: int, shown: int, dense: DenseNames | None = None) -> WordScorer:
    return LearnedScorer(k, shown, model=model) if model.has_labels else WordScorer(k, shown, dense)


def add_link_examples(
    examples: Examples, graph: Graph, searcher: Searcher, evidence: Sequence[Weighed | None], document: Labelled
) -> None:
    gold_at = {mention[:2]: gold for mention, gold in zip(document.mentions, document.gold, strict=True) if gold}
    for node, weighed in zip(graph.nodes, evidence, strict=True):
        golds = Counter(gold_at[place].entities for place in node.places if place in gold_at)
        if not (golds and weighed):
            continue
        (entities, count), (shortlist, logits) = golds.most_common(1)[0], weighed
        right = [entity in entities for entity in shortlist.entities.tolist()]
        features = [
            dict(compress(zip(shortlist.feature_names, values, strict=True), values), bias=1.0, **words)
            for values, words in zip(
                shortlist.values.T.tolist(), word_evidence(graph.text, node, weighed, searcher), strict=True
            )
        ]
        options = list(map(Option, features, logits.tolist(), right))
        examples.add(options, count**0.5)
        if any(right) and not all(right) and min(entities) % _HIDDEN == 0:
            examples.add([option for option in options if not option.is_right], count**0.5)
