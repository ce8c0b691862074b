"""Fit the four linear models, each to what the earlier ones leave."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.util import minibatch

from spacy_clusterlink.linking.calibration import Calibration
from spacy_clusterlink.linking.cluster_evidence import link_evidence
from spacy_clusterlink.linking.clustering import assignments
from spacy_clusterlink.linking.entity_affinity import NOT_OF_PRESENCE, EntityAffinity
from spacy_clusterlink.linking.mention_affinity import mention_edges, pair_evidence

from . import limits
from .corpora import Corpus, Example
from .regression import logistic_loss, minimized, softmax_loss

MADE_KB_WEIGHT = 0.1  # in the score's fit. At full weight, it learns mainly that these KBs lack many entities.
ROUNDS = 2  # an entity's best name and its support depend on the coefficients, so they are fitted twice


class Choices(NamedTuple):
    """Shortlists end to end."""

    names: tuple[str, ...]
    features: Any
    right: Any
    starts: Any
    weights: Any  # of each shortlist

    @property
    def owners(self) -> Any:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.right)))


def _batches(corpus: Corpus) -> Iterator[tuple[list[Example], tuple[Any, ...]]]:
    """With the arguments of `EntityAffinity`'s methods."""
    for batch in minibatch(corpus.examples, 1 if corpus.dense else 256):
        yield (
            batch,
            (
                [(example.graph.text, len(example.graph.nodes)) for example in batch],
                [node.query for example in batch for node in example.graph.nodes],
                [entities for example in batch for entities in example.candidates],
                corpus.dense,
                [entities for example in batch for entities in example.favoured],
            ),
        )


def scored(corpus: Corpus, calibration: Calibration) -> Iterator[Example]:
    """Each example, while its nodes hold their ψ."""
    affinity = EntityAffinity(corpus.searcher.lexicon, calibration)
    for batch, arguments in _batches(corpus):
        rankings = iter(affinity.rankings(*arguments))
        for example in batch:
            example.graph.calibration = calibration
            for node in example.graph.nodes:
                node.rank(next(rankings))
            yield example


def choices_of(corpora: Sequence[Corpus], calibration: Calibration) -> Choices:
    values, right, weights = [], [], []
    for corpus in corpora:
        affinity, ids = EntityAffinity(corpus.searcher.lexicon, calibration), corpus.searcher.index.ids
        for batch, arguments in _batches(corpus):
            labels = [pair for each in batch for pair in zip(each.gold, corpus.node_weights(each), strict=True)]
            for shortlist, (gold, weight) in zip(affinity.evidence(*arguments), labels, strict=True):
                if shortlist:
                    names = shortlist.feature_names
                    values.append(shortlist.values.T.astype(np.float32))
                    right.append([id_ in gold[0] for id_ in ids.take(shortlist.entities)])
                    weights.append(weight)
    starts = np.cumsum([0, *map(len, right)])[:-1]
    return Choices(names, np.vstack(values), np.concatenate(right), starts, np.array(weights))


def fit_choice(choices: Choices, start: dict[str, float]) -> dict[str, float]:
    """Softmax regression over the shortlists in which a candidate is right."""
    has_right = np.bincount(choices.owners, choices.right) > 0
    kept = has_right[choices.owners]
    owners = (has_right.cumsum() - 1)[choices.owners[kept]]
    loss = softmax_loss(choices.features[kept], owners, choices.right[kept], choices.weights[has_right])
    return minimized(loss, choices.names, limits.CHOICE, start)


def fit_presence(choices: Choices, choice: dict[str, float]) -> dict[str, float]:
    logits, owners = choices.features @ np.array([choice[name] for name in choices.names]), choices.owners
    best = np.lexsort((-logits, owners))[choices.starts]
    share = 1 / np.bincount(owners, np.exp(logits - logits[best][owners]))
    # ψ is presence times share, so this is the label that makes the best candidate's ψ come true.
    labels = np.where(choices.right[best], 1, (np.bincount(owners, choices.right) > 0) * (1 - share))
    columns = [column for column, name in enumerate(choices.names) if name not in NOT_OF_PRESENCE]
    names = [choices.names[column] for column in columns]
    return _logistic(names, choices.features[best][:, columns], labels, choices.weights, limits.PRESENCE)


def fit_coreference(corpora: Sequence[Corpus], calibration: Calibration) -> dict[str, float]:
    rows = []
    for corpus in corpora:
        for example in scored(corpus, calibration):
            gold, weights = example.gold, corpus.node_weights(example)
            pairs = pair_evidence(example.graph.text, example.graph.nodes)
            rows += [(features, bool(gold[a][0] & gold[b][0]), weights[a]) for (a, b), features in pairs]
    return _logistic_of_rows(rows, limits.COREFERENCE)


def fit_link(corpora: Sequence[Corpus], calibration: Calibration) -> dict[str, float]:
    rows = []
    for corpus in corpora:
        # A score must mean the same on any KB, so here a small corpus counts as much as a large one.
        evenness = MADE_KB_WEIGHT if corpus.is_made else corpus.weight
        for example in scored(corpus, calibration):
            nodes, weights = example.graph.nodes, corpus.node_weights(example)
            edges = mention_edges(example.graph.text, nodes, calibration.coreference)
            rows += [
                (features, nodes[root].best in example.gold[root][0], weights[root] * evenness)
                for root, features in link_evidence(example.graph, assignments([node.ranking for node in nodes], edges))
            ]
    return _logistic_of_rows(rows, limits.LINK)


def fit(corpora: Sequence[Corpus], calibration: Calibration) -> Calibration:
    """Starting from `calibration`. A score must hold whether or not a KB is complete, so it is fitted to both."""
    for _ in range(ROUNDS):
        calibration = calibration._replace(choice=fit_choice(choices_of(corpora, calibration), calibration.choice))
    incomplete = [corpus.with_hidden_entities() for corpus in corpora]
    calibration = calibration._replace(presence=fit_presence(choices_of(incomplete, calibration), calibration.choice))
    calibration = calibration._replace(coreference=fit_coreference(incomplete, calibration))
    return calibration._replace(link=fit_link([*corpora, *incomplete], calibration))


def _logistic_of_rows(rows: list[tuple[dict[str, float], bool, float]], known: dict[str, float]) -> dict[str, float]:
    names = list(dict.fromkeys(name for features, _, _ in rows for name in features))
    features = np.array([[row.get(name, 0.0) for name in names] for row, _, _ in rows])
    return _logistic(names, features, *np.array([row[1:] for row in rows], float).T, known)


def _logistic(names: list[str], features: Any, labels: Any, weights: Any, known: dict[str, float]) -> dict[str, float]:
    loss = logistic_loss(np.column_stack([features, np.ones(len(features))]), labels, weights)
    return minimized(loss, [*names, "bias"], known, {})
