"""The look-up of names by their initials, against plain Python."""

import random
from itertools import product

import pytest
from marked_links import entity

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kernels.initials import MOST_INITIALS
from spacy_clusterlink.linking.further_candidates import _ABBREVIATED, FurtherCandidates
from spacy_clusterlink.linking.queries import query_of

WORDS = ["Harbor", "Hill", "Mill", "Market", "Rock", "River"]


def abbreviated(further, name, types=None):
    return [further._index.ids[number] for number in further.abbreviated(query_of(name, name, types))]


def initials(name):
    return "".join(word[0] for word in name.split() if word != "of")


@pytest.mark.parametrize("is_grown", [False, True])
@pytest.mark.parametrize("has_popularity", [False, True])
def test_an_acronym_gives_the_best_entities_whose_main_name_has_its_initials(make_kb, has_popularity, is_grown):
    rng = random.Random(0)

    def name():
        words = rng.choices(WORDS, k=rng.choice([1, 2, 2, 2, 3, 3, 6, MOST_INITIALS, MOST_INITIALS + 1]))
        return rng.choice([" ", " of "]).join(words)

    entities = [
        Entity(
            f"E{number:03}",
            name(),
            [f"{name()} Road {alias}" for alias in range(rng.randrange(3))],
            [rng.choice("AB")],
            popularity=rng.randint(1, 9) if has_popularity else None,
        )
        for number in range(200)
    ]
    kb = KnowledgeBase.open(make_kb(*entities[:: 1 + is_grown]))
    if is_grown:
        kb.add(entities[1::2])
    further, counts = FurtherCandidates(Lexicon(kb.index)), set()
    ranked = sorted(entities, key=lambda each: -(each.popularity or len(each.aliases)))
    asked = {initials(each.canonical_name)[:end] for each in entities for end in (3, 6, MOST_INITIALS, None)}
    for short, types in product(sorted(asked | {"HZ"}), [None, frozenset("A")]):
        expected = [
            each.concept_id
            for each in ranked
            if initials(each.canonical_name) == short and (types is None or each.types[0] in types)
        ]
        expected *= 1 < len(short) <= MOST_INITIALS
        written = short if len(short) <= 6 else ".".join(short) + "."  # so many capitals are no acronym
        assert abbreviated(further, written, types) == expected[:_ABBREVIATED], short
        counts.add(len(expected))
    assert {0, 1} < counts and max(counts) > _ABBREVIATED


@pytest.mark.parametrize(
    ("short", "expected"),
    [
        ("U.S.", ["US"]),
        ("Ky.", ["KY"]),
        ("Kan.", ["KS"]),
        ("W.Va.", ["WV"]),
        ("HIV-1", ["HIV1"]),
        ("HIVs", ["HIV"]),
        ("us", []),
        ("Us", []),
        ("K", []),
    ],
)
def test_what_counts_as_a_short_form(make_kb, short, expected):
    states = {"US": "United States", "KY": "Kentucky", "KS": "Kansas", "WV": "West Virginia", "WW": "West Wales"}
    kb = make_kb(**states, HIV="human immunodeficiency virus", HIV1="human immunodeficiency virus 1")
    assert abbreviated(FurtherCandidates(Lexicon(open_index(kb))), short) == expected


@pytest.mark.parametrize(("popularity", "expected"), [(None, []), (100, ["LA"])])
def test_a_kb_that_lists_the_acronym_is_searched_for_others_only_if_it_has_popularity(make_kb, popularity, expected):
    kb = make_kb(entity("LA", "Los Angeles", popularity), entity("X", "Laos|LA"))
    assert abbreviated(FurtherCandidates(Lexicon(open_index(kb))), "LA") == expected
