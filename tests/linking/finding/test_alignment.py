"""The kernel and the choice of spans, each against a brute-force version."""

import random
from itertools import combinations, pairwise

import pytest

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.linking.finding.choice import Choice, best_without_overlaps, chosen
from spacy_clusterlink.linking.finding.pieces import Case
from spacy_clusterlink.linking.finding.proposal import Naming, Proposal
from spacy_clusterlink.linking.finding.proposer import Proposer
from spacy_clusterlink.linking.finding.weights import default_weights

WORDS = ["kelp", "zorn", "vask", "brim", "tulg", "quod", "myrk", "fesk"]  # none is a form of another


def proposals_in(text, names, tmp_path):
    kb = KnowledgeBase.build([Entity(str(number), name) for number, name in enumerate(names)], tmp_path / "kb")
    proposer = Proposer(kb.searcher().lexicon, (), default_weights(), keeps_all=True)
    return proposer.proposals(text, [])[1]


def random_names(rng):
    return sorted({" ".join(rng.choices(WORDS, k=rng.randint(1, 5))) for _ in range(40)})


@pytest.mark.parametrize("seed", range(10))
def test_the_exact_proposals_are_the_stretches_with_a_names_words(seed, tmp_path):
    rng = random.Random(seed)
    names, sentences = random_names(rng), [rng.choices([*WORDS, "other"], k=rng.randint(1, 40)) for _ in range(6)]
    bags, expected, before = {tuple(sorted(name.split())) for name in names}, set(), 0
    for words in sentences:
        places = combinations(range(len(words) + 1), 2)
        expected |= {(before + a, before + b - 1) for a, b in places if tuple(sorted(words[a:b])) in bags}
        before += len(words)
    found = proposals_in(". ".join(map(" ".join, sentences)), names, tmp_path)
    exact = [each for each in found if each.naming.is_exact and not {"interrupted", "conjunct"} & each.features.keys()]
    assert {(each.first, each.last) for each in exact} == expected != set()


@pytest.mark.parametrize("seed", range(10))
def test_a_name_is_proposed_with_two_words_put_in_but_not_with_three(seed, tmp_path):
    rng = random.Random(seed)
    words = rng.sample(WORDS, rng.randint(2, 6))
    cut = rng.randrange(1, len(words))
    texts = [" ".join([*words[:cut], *["other"] * count, *words[cut:]]) for count in (1, 2, 3)]
    found = proposals_in("\t".join(texts), [" ".join(words)], tmp_path)
    assert [each.features["words_put_in"] for each in found if "interrupted" in each.features] == [1, 2]


def proposal(start, end, probability, entity=0):
    naming = Naming("name", "name", (entity,), {}, (0.0, 0.0), 0.0, Case.LOWER)
    return Proposal(start, end - 1, start, end, naming, probability=probability)


@pytest.mark.parametrize("seed", range(50))
def test_no_other_set_without_overlaps_leads_the_threshold_by_more(seed):
    rng = random.Random(seed)
    starts = [rng.randrange(12) for _ in range(rng.randint(0, 9))]
    options = [Choice(proposal(at, at + rng.randint(1, 4), 0.0), rng.uniform(0.4, 1)) for at in starts]

    def is_allowed(choices):
        return all(a.end <= b.start for a, b in pairwise(sorted((c.proposal for c in choices), key=lambda p: p.start)))

    def lead(choices):
        return sum(choice.probability - 0.4 for choice in choices)

    sets = (each for size in range(len(options) + 1) for each in combinations(options, size))
    best = best_without_overlaps(options, 0.4)
    assert is_allowed(best) and lead(best) == pytest.approx(max(map(lead, filter(is_allowed, sets))))


@pytest.mark.parametrize(("outer", "expected"), [(0.7, [(0, 4, 0.7)]), (0.2, [(0, 2, 0.72), (2, 4, 0.72)])])
def test_parts_are_mentions_only_as_far_as_the_whole_is_none(outer, expected):
    choices = chosen([proposal(0, 4, outer), proposal(0, 2, 0.9, 1), proposal(2, 4, 0.9, 2)], 0.4)
    assert [(each.start, each.end, round(probability, 2)) for each, probability in choices] == expected
