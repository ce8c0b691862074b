from math import exp, log

import numpy as np
import pytest
import torch

from spacy_clusterlink import Entity
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.citations import citation_counts
from spacy_clusterlink.learn.neural.evidence_model import EvidenceModel
from spacy_clusterlink.learn.neural.name_space import NameSpace
from spacy_clusterlink.learn.neural.name_training import contrastive_loss, starting_embedder, synonym_pairs
from spacy_clusterlink.linking.queries import Origin, Query

WORDS = ["renal", "hepatic", "acute", "chronic", "failure", "cyst", "tumor", "pain", "fever", "lesion"]


def test_the_contrastive_loss_by_hand():
    first, second = torch.tensor([[1.0, 0.0], [0.0, 1.0]]), torch.tensor([[0.8, 0.6], [0.0, 1.0]])
    rows = log(1 + exp(0 - 8)) + log(1 + exp(6 - 10))
    columns = log(1 + exp(6 - 8)) + log(1 + exp(0 - 10))
    assert contrastive_loss(first, second, torch.tensor([0, 1])).item() == pytest.approx((rows + columns) / 2, rel=1e-4)
    assert contrastive_loss(first, second, torch.tensor([5, 5])).item() == 0


def test_pairs_are_two_names_of_one_entity():
    first, second, entities = synonym_pairs(np.array([0, 2, 3, 6]), 200, np.random.default_rng(0))
    expected = {(0, 1, 0), (1, 0, 0)} | {(a, b, 2) for a in (3, 4, 5) for b in (3, 4, 5) if a != b}
    assert set(zip(first, second, entities, strict=True)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_citations_equal_brute_force(make_kb, seed):
    random = np.random.default_rng(seed)
    names = [[list(random.choice(WORDS, random.integers(1, 5), replace=False)) for _ in range(2)] for _ in range(30)]
    index = open_index(make_kb(**{f"E{n:02}": "|".join(map(" ".join, each)) for n, each in enumerate(names)}))

    def holds(long, short):
        return len(long) > len(short) and any(set(long[at : at + len(short)]) == set(short) for at in range(len(long)))

    expected = [
        sum(any(holds(a, b) for a in other for b in own) for other in names if other is not own) for own in names
    ]
    assert citation_counts(index).tolist() == expected and any(expected)


@pytest.mark.parametrize("count", [50, 6_000])  # searched exactly, and through FAISS's inverted lists
def test_search_finds_what_brute_force_does(make_kb, count):
    random = np.random.default_rng(0)
    names = [" ".join(f"{word}{random.choice(list('abc'))}" for word in random.choice(WORDS, 4)) for _ in range(count)]
    index = open_index(make_kb(*(Entity(f"E{n:04}", name, types=["AB"[n % 2]]) for n, name in enumerate(names))))
    embedder = starting_embedder(names, None, 32, random)
    space, vectors = NameSpace.build(index, embedder, 4), embedder(names)
    shortfalls = []
    for name in names[:20]:
        entities, cosines = space.nearest(Query(((name, Origin.WHOLE),), frozenset("B")))
        true_cosines = vectors @ embedder([name])[0]
        assert all(entities % 2) and cosines == pytest.approx(true_cosines[entities], abs=0.02)
        shortfalls.append(np.sort(true_cosines[1::2])[-4:].mean() - true_cosines[entities].mean())
    assert np.mean(shortfalls) < 0.01


def test_a_training_document_gets_the_model_that_never_saw_it():
    def rows(keys, right):
        return [(np.eye(2), np.zeros(2), np.array(right), 50.0, key) for key in keys]

    model = EvidenceModel.fitted(("a", "b"), rows([0] * 10, [True, False]) + rows([1], [False, True]))
    assert [model(("a", "b"), np.eye(2), key).argmax() for key in (0, 1, None)] == [1, 0, 0]
