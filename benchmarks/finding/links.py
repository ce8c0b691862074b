"""Link a corpus's raw text: to fit the weights of a link's score, and to measure the whole."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from spacy_clusterlink import Linker
from spacy_clusterlink.evaluation.metrics.raw_text import RawTextScores
from spacy_clusterlink.linking.calibration import Calibration
from spacy_clusterlink.linking.clustering import decide_each
from spacy_clusterlink.linking.finding.finder import NameFinder
from spacy_clusterlink.linking.finding.scores import link_features
from spacy_clusterlink.linking.finding.weights import FinderWeights
from spacy_clusterlink.linking.graph import graph_of
from spacy_clusterlink.linking.queries import TypeFilter
from spacy_clusterlink.linking.scorers import WordScorer
from spacy_clusterlink.linking.settings import DEFAULT_K, LinkerSettings
from spacy_clusterlink.types import Document

from .corpora import Corpus
from .examples import golds

SURE = 0.9


class Scores(NamedTuple):
    """Percentages."""

    precision: float
    recall: float
    f1: float
    exact_f1: float
    document_f1: float
    sure: float
    right_if_sure: float


def linker_of(corpus: Corpus, weights: FinderWeights, calibration: Calibration) -> Linker:
    finder = NameFinder(corpus.kb, nested=corpus.nested, explains=False, weights=weights)
    scorer = WordScorer(DEFAULT_K, LinkerSettings.max_entities_per_mention, calibration=calibration)
    linker = Linker(corpus.kb, finder=finder, scorer=scorer)
    linker.link_weights = weights.link
    return linker


def scores_of(corpus: Corpus, weights: FinderWeights, calibration: Calibration) -> Scores:
    every, sure = RawTextScores(corpus.kb.index), RawTextScores(corpus.kb.index)
    outputs = linker_of(corpus, weights, calibration).link(record["text"] for record in corpus.records)
    for record, output in zip(corpus.records, outputs, strict=True):
        every.add(record, output)
        sure.add(record, {"spans": [span for span in output["spans"] if (span["score"] or 0) >= SURE]})
    (mentions, exact, documents), of_sure = every.summary().values(), sure.summary()["mentions"]
    figures = mentions["precision"], mentions["recall"], mentions["f1"], exact["f1"], documents["f1"]
    return Scores(*figures, 100 * of_sure["predicted"] / max(mentions["predicted"], 1), of_sure["precision"])


def fit_link(corpora: Sequence[Corpus], weights: FinderWeights, calibration: Calibration) -> FinderWeights:
    """Logistic regression over the mentions whose gold entity bears the name that was found."""
    rows = [list(_links(corpus, linker_of(corpus, weights, calibration))) for corpus in corpora]
    shares = np.concatenate(
        [np.full(len(own), corpus.share * (len(own) + 30) ** -0.5) for corpus, own in zip(corpora, rows, strict=True)]
    )
    features, labels = zip(*(row for own in rows for row in own), strict=True)
    values, right = np.array([[*each.values(), 1.0] for each in features]), np.array(labels)

    def loss(coefficients: Any) -> tuple[float, Any]:
        logits = values @ coefficients
        value = shares @ (np.logaddexp(0, logits) - right * logits) + 0.01 * coefficients @ coefficients
        return value, shares * (expit(logits) - right) @ values + 0.02 * coefficients

    found = minimize(loss, np.zeros(values.shape[1]), jac=True).x.round(2).tolist()
    return weights._replace(link=dict(zip([*features[0], "bias"], found, strict=True)))


def _links(corpus: Corpus, linker: Linker) -> Iterator[tuple[dict[str, float], bool]]:
    index = corpus.kb.index
    for record in corpus.records:
        mentions = list(linker.finder.find(Document(record["text"]))) if linker.finder else []
        graph = graph_of(Document(record["text"], mentions), TypeFilter(), corpus.kb.searcher())
        linker.scorer.score([graph])
        gold: dict[int, set[str]] = {}
        for _, end, entities in golds(record["spans"], index):
            gold.setdefault(end, set()).update(index.ids[entity] for entity in entities)
        [decisions] = decide_each([graph], LinkerSettings(nil=False))
        for node, decision in zip(graph.nodes, decisions, strict=True):
            kb_id, score = decision.scores[0]
            for _, end in node.places:
                if kb_id in gold.get(end, ()) or not gold.get(end, set()).isdisjoint(node.ranking.named or node.psi):
                    yield link_features(node, kb_id, score), kb_id in gold[end]
