"""The compiled steps that weigh proposals, against plain versions."""

import random

import pytest

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.linking.finding import finder
from spacy_clusterlink.linking.finding.choice import Choice, mentions_of
from spacy_clusterlink.linking.finding.pieces import Case
from spacy_clusterlink.linking.finding.proposal import Naming, Proposal
from spacy_clusterlink.linking.finding.weights import Weigher, default_weights
from spacy_clusterlink.types import Document

NAMES = ["renal failure", "acute renal failure", "cleft lip", "cleft palate", "Ada Lovelace", "ARF", "toenail", "fever"]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    entities = [Entity(str(number), name) for number, name in enumerate(NAMES)]
    return KnowledgeBase.build(entities, tmp_path_factory.mktemp("weighing") / "kb")


def test_the_reasons_are_the_three_highest_and_the_three_lowest(kb):
    rng, weights = random.Random(0), default_weights()
    weigher, names = Weigher(weights), [*weights.term, "unknown"]
    for _ in range(1000):
        features = {name: rng.choice([0, 1, 0.25, rng.random()]) for name in rng.sample(names, rng.randrange(12))}
        naming = Naming("name", "name", (0,), features, weigher.logits(features), 0.0, Case.LOWER)
        proposal = Proposal(0, 0, 0, 1, naming, learned=rng.choice([None, {"learned": rng.gauss(0, 1)}]))
        proposal.properness = share = rng.choice([0, 0.3, 1])
        parts = {
            name: value * (weights.term[name] + share * (weights.proper[name] - weights.term[name]))
            for name, value in features.items()
            if name != "unknown"
        }
        assert weigher.logit(features, share) == pytest.approx(sum(parts.values()))
        parts = {name: part for name, part in (parts | (proposal.learned or {})).items() if name != "bias"}
        ranked = sorted(parts, key=parts.get, reverse=True)
        expected = [(name, round(parts[name], 1)) for name in dict.fromkeys(ranked[:3] + ranked[-3:])]
        probability = rng.choice([rng.random(), rng.randrange(100_000) / 100_000])
        [mention] = mentions_of([Choice(proposal, probability)], kb.index, weigher)
        assert list(mention.found.reasons) == [each for each in expected if abs(parts[each[0]]) > 0.15]
        assert mention.found.score == round(probability, 4)


def test_a_document_has_the_same_mentions_alone_as_among_others(kb, monkeypatch):
    monkeypatch.setattr(finder, "_AT_ONCE", 200)
    rng, parts = random.Random(0), [*NAMES, "(ARF)", "(RF)", "RF", "Lovelace", "and palate", "toe-nail", "the", ","]
    documents = [Document(" ".join(rng.choices(parts, k=rng.randrange(12)))) for _ in range(100)]
    fits = [rng.choice([None, lambda start, _: start > 10]) for _ in documents]
    names = finder.NameFinder(kb, threshold=0.05)
    together = names.find_in_each(documents, fits)
    assert together == list(map(names.find, documents, fits)) and sum(map(len, together)) > 100
