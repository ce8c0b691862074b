import random

import pytest

from spacy_clusterlink.linking.written_evidence import are_opposed
from spacy_clusterlink.text.normalize import content_words, query_words
from spacy_clusterlink.text.opposites import _LISTED, opposites

OPPOSED = """
acute/chronic upper/inferior superior/lower northern/south elevated/decreased woman/man gains/losses normal/abnormal
stable/unstable regular/irregular typical/atypical specific/nonspecific hypertension/hypotension
macrocephaly/microcephaly prenatal/postnatal intracellular/extracellular intracellular/intercellular
unilateral/bilateral overweight/underweight endogenous/exogenous
"""
UNOPPOSED = """
acute/acute upper/superior high/elevated acute/left north/east part/apart put/input pertension/hypertension
hypertension/hypoglycemia extracellular/intercellular unstable/instable 12345/a12345
"""


@pytest.mark.parametrize("pair", [*OPPOSED.split(), *UNOPPOSED.split()])
def test_opposites(pair):
    first, second = ("".join(content_words(word)) for word in pair.split("/"))
    assert (second in opposites(first)) == (first in opposites(second)) == (pair in OPPOSED.split())


def test_opposition_is_mutual_and_no_word_opposes_itself():
    rng = random.Random(0)
    roots = ["".join(rng.choices("bdgklmoe", k=rng.randint(5, 8))) for _ in range(30)]
    prefixes = ["", "un", "non", "anti", "hyper", "hypo", "intra", "inter", "up", "bi"]
    words = {*_LISTED, *(prefix + root for prefix in prefixes for root in roots)}
    pairs = {(word, other) for word in words for other in words.intersection(opposites(word))}
    assert len(pairs) > 300
    assert pairs == {(other, word) for word, other in pairs if other != word}


@pytest.mark.parametrize(
    ("mention", "name", "expected"),
    [
        ("chronic renal failure", "acute kidney failure", True),
        ("normal hearing", "Hearing abnormality", True),
        ("Left Ventricles", "right ventricle", True),
        ("renal failure", "acute renal failure", False),
        ("acute on chronic renal failure", "chronic renal failure", False),
        ("chronic renal failure", "acute on chronic renal failure", False),
        ("left to right shunt", "right to left shunt", False),
    ],
)
def test_names_are_opposed_only_by_words_that_they_do_not_share(mention, name, expected):
    assert are_opposed(query_words(mention), query_words(name)) == expected
