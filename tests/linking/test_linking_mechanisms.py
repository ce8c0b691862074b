"""Popularity, the hierarchy, neighbours, codes and opposites, through `Linker`. The texts are model-written."""

import random
from dataclasses import replace
from itertools import permutations

import pytest
from helpers import links, pipeline
from marked_links import answers, entity, linked_ids, spans_of, unmarked

from spacy_clusterlink import KnowledgeBase, Linker
from spacy_clusterlink.types import Document, Mention

PLACES = [
    entity("CA", "Canada", 38e6),
    entity("ON", "Ontario", 15e6, "CA"),
    entity("London-ON", "London", 420e3, "ON"),
    entity("UK", "United Kingdom", 67e6),
    entity("EN", "England", 56e6, "UK"),
    entity("London-EN", "London", 8.9e6, "EN"),
    entity("US", "United States", 330e6),
    entity("OR", "Oregon", 4.2e6, "US"),
    entity("MA", "Massachusetts", 7e6, "US"),
    entity("Lane", "Lane County", 380e3, "OR"),
    entity("Springfield-OR", "Springfield", 62e3, "Lane"),
    entity("Springfield-MA", "Springfield", 155e3, "MA"),
    entity("Eugene", "Eugene", 177e3, "Lane"),
    entity("Thurston", "Thurston", 9e3, "Springfield-OR"),
]
PLACE_TEXTS = [
    "Shares fell in {London|London-EN}.",
    "The plant in {London|London-ON}, {Ontario|ON}, will close.",
    "The plant in {London|London-ON} ({Ontario|ON}) will close.",
    "The plant in {London|London-ON} in {Ontario|ON} will close.",
    "The plant in {London|London-ON}, {Canada|CA}, will close.",
    "She left {London|London-ON}, {Ontario|ON}, for {London|London-EN}, {England|EN}.",
    "She flew from {London|London-EN}, {Oregon|OR} being too far to drive to.",
    "The plant in {London, Ontario|London-ON} will close.",
    "The plant in {London (Ontario)|London-ON} will close.",
    "The plant in {Eugene, Oregon|Eugene} will close.",
    "The plant in {London|London-ON}, {Ont.|ON}, will close.",
    "Buses stop in {Springfield|Springfield-MA}.",
    "{Lane County|Lane} has voted. Buses will stop in {Springfield|Springfield-OR}.",
    "{Oregon|OR} has voted. Buses will stop in {Springfield|Springfield-OR}.",
    "Buses from {Eugene|Eugene} will stop in {Springfield|Springfield-OR}.",
    "Buses from {Thurston|Thurston} will stop all over {Springfield|Springfield-OR}.",
]
NAMESAKES = 10_000


def ranking(linker, marked):
    """The ids that the last mention may mean, best first."""
    record = unmarked(marked)
    mentions = [Mention(span["start"], span["end"]) for span in record["spans"]]
    (linked,) = linker.link_documents([Document(record["text"], mentions)])
    link = linked.links[mentions[-1][:2]]
    return [link.kb_id, *(id_ for id_, _ in link.runners_up)]


@pytest.mark.parametrize("order", list(permutations("ABC")), ids="".join)
def test_namesakes_rank_by_popularity(make_kb, order):
    kb = make_kb(*(entity(id_, "Rome", people) for id_, people in zip(order, (2.8e6, 36e3, 900), strict=True)))
    assert ranking(Linker(kb), "{Rome}") == list(order)


@pytest.mark.parametrize("lesser", [None, 0])
def test_a_popular_namesake_beats_those_with_no_popularity(make_kb, lesser):
    kb = make_kb(entity("A", "Rome", lesser), entity("B", "Rome", 2.8e6), entity("C", "Rome", lesser), D="Oslo")
    assert linked_ids(Linker(kb), "{Rome}") == ["B"]


@pytest.mark.parametrize("count", [10, 100])
def test_a_namesake_far_more_popular_than_the_rest_together_is_not_nil(make_kb, count):
    kb = make_kb(entity("city", "San José", 5e6), *(entity(f"E{n}", "San José", 1000 + n) for n in range(count)))
    assert linked_ids(Linker(kb), "She flew to {San José}.") == ["city"]


@pytest.mark.parametrize("count", [10, 100])
def test_the_only_namesake_in_the_named_place_is_not_nil(make_kb, count):
    others = (entity(f"E{n}", "San José", 1000 + n) for n in range(count))
    places = entity("district", "Tarrazú", 18e3, "province"), entity("province", "Guanacaste", 400e3)
    kb = make_kb(entity("city", "San José", 5e6), entity("village", "San José", 900, "district"), *places, *others)
    assert linked_ids(Linker(kb), "She flew to {San José}, {Guanacaste}.") == ["village", "province"]


@pytest.mark.parametrize("people", [25_000, 170, 20])
def test_a_place_named_beside_it_outweighs_any_popularity(make_kb, people):
    towns = (entity(f"E{n}", f"Town {n}", 10 + 50 * n) for n in range(20))
    namesakes = entity("capital", "Moscow", 13e6, "RU"), entity("village", "Moscow", people, "TX")
    kb = make_kb(*namesakes, entity("RU", "Russia", 144e6), entity("TX", "Texas", 30e6), *towns)
    assert linked_ids(Linker(kb), "He was born in {Moscow}, {Texas}.") == ["village", "TX"]


def test_popularity_does_not_outweigh_a_better_name(make_kb):
    kb = make_kb(entity("A", "New York", 8.3e6), entity("B", "York", 200e3), entity("C", "Yorkton", 16e3))
    assert linked_ids(Linker(kb), "The train left {York}.") == ["B"]


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
def test_the_unit_of_popularity_changes_nothing(make_kb, unit):
    places = [*PLACES, entity("A", "London"), entity("B", "Springfield", 0)]
    scaled = [replace(each, popularity=each.popularity and each.popularity * unit) for each in places]
    inputs = list(map(unmarked, PLACE_TEXTS))
    assert list(Linker(make_kb(*scaled)).link(inputs)) == list(Linker(make_kb(*places)).link(inputs))


@pytest.mark.parametrize("ids", ["AB", "BA"])
@pytest.mark.parametrize("popularity", [(None, None), (900e3, 30e3)])
def test_a_names_own_priors_outweigh_popularity(make_kb, ids, popularity):
    planet = entity(ids[0], "Mercury|Hermes", popularity[0], priors={"Mercury": 0.9, "Hermes": 0.02})
    god = entity(ids[1], "Mercury|Hermes", popularity[1], priors={"Mercury": 0.05, "Hermes": 0.95})
    linker = Linker(make_kb(planet, god))
    assert ranking(linker, "{Mercury}") == list(ids) and ranking(linker, "{Hermes}") == list(ids[::-1])


@pytest.mark.parametrize("text", PLACE_TEXTS)
def test_relatives_in_the_text_choose_among_namesakes(make_kb, text):
    assert linked_ids(Linker(make_kb(*PLACES)), text) == answers(text)


@pytest.mark.parametrize("text", [text for text in PLACE_TEXTS if "-ON}" in text or "-OR}" in text])
def test_they_do_so_without_popularity(make_kb, text):
    kb = make_kb(*(replace(each, popularity=None) for each in PLACES))
    assert linked_ids(Linker(kb), text) == answers(text)


def test_a_parent_that_the_kb_lacks_still_makes_siblings(make_kb):
    kb = make_kb(*(each for each in PLACES if each.concept_id != "Lane"))
    assert linked_ids(Linker(kb), "Buses from {Eugene} will stop in {Springfield}.") == ["Eugene", "Springfield-OR"]


def test_documents_of_one_batch_do_not_support_each_other(make_kb):
    kb, inputs = make_kb(*PLACES), list(map(unmarked, [*PLACE_TEXTS, "{Oregon}", "{Springfield}", "{Eugene}"]))
    assert list(Linker(kb).link(inputs)) == [next(Linker(kb).link([each])) for each in inputs]


@pytest.mark.parametrize("loop", [{"CA": "London-ON", "US": "Thurston"}, {"CA": "CA", "US": "OR", "UK": "UK EN"}])
def test_a_hierarchy_with_loops_still_links(make_kb, loop):
    looped = [replace(each, parents=loop.get(each.concept_id, "").split() or each.parents) for each in PLACES]
    linker, texts = Linker(make_kb(*looped)), PLACE_TEXTS[:9]
    assert [linked_ids(linker, text) for text in texts] == list(map(answers, texts))


def test_a_namesake_that_is_its_own_parent_gains_and_loses_nothing(make_kb):
    looped = [replace(each, parents=[*each.parents, each.concept_id]) for each in PLACES]
    inputs = list(map(unmarked, PLACE_TEXTS))
    assert list(Linker(make_kb(*looped)).link(inputs)) == list(Linker(make_kb(*PLACES)).link(inputs))


@pytest.mark.parametrize(
    "text",
    [
        "More {lung|LC} and {liver cancer|HC}.",
        "More {lung|LC} or {liver cancer|HC}.",
        "More {lung|LC}/{liver cancer|HC}.",
        "More {breast|BC}, {lung|LC}, and {liver cancer|HC}.",
        "A {lung|LA} and {liver abscess|HA}.",
        "Both {hepatitis B|HB} and {C|HCV}.",
        "In {Ohio|OH} and {Boone County|Boone}.",
    ],
)
def test_coordinated_mentions_share_their_words(make_kb, text):
    cancers = {"LC": "lung cancer", "HC": "liver cancer", "BC": "breast cancer"}
    others = {"LA": "lung abscess", "HA": "liver abscess", "HB": "hepatitis B", "HCV": "hepatitis C", "C": "vitamin C"}
    kb = make_kb(**cancers, **others, OH="Ohio", OC="Ohio County", Boone="Boone County")
    assert linked_ids(Linker(kb), text) == answers(text)


def test_candidates_that_are_shown_or_stored_change_no_link(make_kb):
    kb = make_kb(*PLACES, entity("lung", "lung cancer"), entity("liver", "liver cancer"), entity("organ", "left lung"))
    text, expected = "{lung} and {liver cancer} in the {U.S.}", ["lung", "liver", "US"]
    assert linked_ids(Linker(kb), text) == linked_ids(Linker(kb, top_k=3), text) == expected
    assert links(pipeline(("tfidf_candidates", {"kb": kb}), "cluster_linker"), text) == expected


def test_a_mention_means_something_else_than_the_one_inside_it(make_kb):
    linker = Linker(make_kb(A="palmar pits", B="plantar pits", C="asthma"))
    for text in ("palmar and plantar pits", "plantar and palmar pits"):
        spans = [{"start": start, "end": len(text)} for start in (0, text.index("and ") + 4)]
        [record] = linker.link([{"text": text, "spans": spans}])
        assert [span["kb_id"] for span in record["spans"]] == sorted("AB", reverse=text.startswith("plantar"))


def test_an_exact_name_keeps_its_entity_around_a_shorter_one(make_kb):
    spans = [{"start": 0, "end": 14}, {"start": 8, "end": 14}]
    [record] = Linker(make_kb(A="chronic asthma|asthma", B="chronic pain")).link(
        [{"text": "chronic asthma", "spans": spans}]
    )
    assert [span["kb_id"] for span in record["spans"]] == ["A", "A"]


@pytest.mark.parametrize("first", ["Jane", "Tom"])
def test_a_surname_does_not_join_two_of_its_bearers(make_kb, first):
    second = "Tom" if first == "Jane" else "Jane"
    text = f"{{{first} Harlow}} married {{{second} Harlow}}. Later {{Harlow}} ran."
    ids = linked_ids(Linker(make_kb(Jane="Jane Harlow", X="asthma")), text)
    assert ids[:2] == [name if name == "Jane" else None for name in (first, second)]


@pytest.mark.parametrize(
    ("name", "mention"),
    [
        ("Norvik Vega S21 128GB", "Norvik Vega S22 128GB"),
        ("Norvik Vega S21 128GB", "Norvik Vega S21 256GB"),
        ("Norvik cordless drill DX-450B", "Norvik cordless drill DX-451B"),
        ("Norvik Optic 5D Mark II", "Norvik Optic 5D Mark III"),
        ("Lumen 10", "Lumen 1.0"),
        ("Lumen 3.11", "Lumen 3.1.1"),
    ],
)
def test_another_model_or_version_is_another_entity(make_kb, name, mention):
    linker = Linker(make_kb(A=name, B="asthma"))
    assert [linked_ids(linker, f"We sell {{{each}}}.") for each in (name, mention)] == [["A"], [None]]


def test_each_of_many_namesakes_in_one_text_links_to_the_one_in_its_place(make_kb):
    places = [entity(f"P{n}", f"Region {n}") for n in range(200)]
    kb = make_kb(*places, *(entity(f"S{n}", "Springfield", parents=f"P{n}") for n in range(200)))
    text = " ".join(f"Not {{Springfield|S{n}}}, {{Region {n}|P{n}}}." for n in range(100))
    assert linked_ids(Linker(kb), text) == answers(text)


def test_mentions_that_only_stand_close_share_no_words(make_kb):
    linker = Linker(make_kb(A="lung abscess", B="lung cancer", C="liver cancer", D="lung", E="lung fibrosis"))
    assert linked_ids(linker, "The {lung} and {liver cancer}.") == ["D", "C"]
    linker = Linker(make_kb(A="lung abscess", B="lung cancer", C="liver cancer", E="lung fibrosis"))
    joined, apart = (spans_of(linker, f"The {{lung}}{gap}{{liver cancer}}.")[0] for gap in (" and ", ". Then "))
    assert joined["kb_id"] == "B" and (apart["score"] or 0) < joined["score"]


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("Norvik KXTG-6700 black cordless telephone", "phone-6700"),
        ("Norvik KX-TG9300 cordless phone", "phone-9300"),
        ("Norvik KX-TG9300B cordless phone system", "phone-9300"),
        ("Calder PS-LX350H belt drive stereo turntable", "turntable-350"),
        ("Calder turntable PSLX250H", "turntable-250"),
        ("Calder Turntable - PSQR910T", None),
    ],
)
def test_a_product_is_known_by_its_code_however_that_is_punctuated(make_kb, mention, expected):
    products = {
        "phone-6700": "Norvik Cordless Phone - KXTG6700",
        "phone-9300": "Norvik Black Cordless Telephone - KXTG9300",
        "turntable-250": "Calder Belt Drive Stereo Turntable - PSLX250H",
        "turntable-350": "Calder Turntable - PSLX350H",
    }
    assert linked_ids(Linker(make_kb(**products)), f"{{{mention}}}") == [expected]


@pytest.mark.parametrize(
    ("mention", "opposite", "neutral"),
    [
        ("chronic renal failure", "acute renal failure", "renal failure"),
        ("left ventricular hypertrophy", "right ventricular hypertrophy", "ventricular hypertrophy"),
        ("benign bone tumor", "malignant bone tumor", "bone tumor"),
        ("unilateral hearing loss", "bilateral hearing loss", "hearing loss"),
        ("atypical absence seizure", "typical absence seizure", "absence seizure"),
        ("senior software engineer", "junior software engineer", "software engineer"),
    ],
)
def test_a_name_with_the_opposite_word_is_another_entity(make_kb, mention, opposite, neutral):
    others = {"X": "aspirin", "Y": "peptic ulcer"}
    assert linked_ids(Linker(make_kb(A=opposite, **others)), f"{{{mention}}}") == [None]
    assert ranking(Linker(make_kb(A=opposite, B=neutral, **others), nil=False), f"{{{mention}}}")[0] == "B"


@pytest.fixture(scope="module", params=[(0, 5_000, 9_999), (9_999, 0, 5_000), (5_000, 9_999, 0)], ids=str)
def crowd(request, tmp_path_factory):
    """A KB, and the ids of three of its namesakes: the most popular, and the two least so."""
    popular, in_district, in_valley = request.param
    special = {popular: (5e6, "D0"), in_district: (900, "district"), in_valley: (900, "valley")}
    entities = [
        entity(f"E{number:04}", "San José", *special.get(number, (1000 + number % 97, f"D{number % 500}")))
        for number in range(NAMESAKES)
    ]
    entities += [entity("district", "Tarrazú", 18e3, "province"), entity("province", "Guanacaste", 400e3)]
    entities += [entity("valley", "Orosi", 9e3), entity("neighbour", "Cachí", 5e3, "valley")]
    return KnowledgeBase.build(entities, tmp_path_factory.mktemp("kb")), *(f"E{n:04}" for n in request.param)


def test_of_very_many_namesakes_the_most_popular_is_found(crowd):
    kb, popular, _, _ = crowd
    assert linked_ids(Linker(kb, nil=False), "She flew to {San José}.") == [popular]


@pytest.mark.parametrize("place", ["Tarrazú", "Guanacaste"], ids=["parent", "ancestor"])
def test_of_very_many_namesakes_the_one_in_the_named_place_is_found(crowd, place):
    kb, _, in_district, _ = crowd
    assert linked_ids(Linker(kb, nil=False), f"She flew to {{San José}}, {{{place}}}.")[0] == in_district


@pytest.mark.parametrize("text", ["{Orosi} has a new road. It ends in {San José}.", "From {Cachí} to {San José}."])
def test_of_very_many_namesakes_a_relative_of_another_mention_is_weighed(crowd, text):
    kb, popular, _, in_valley = crowd
    assert set(ranking(Linker(kb, nil=False), text)[:2]) == {popular, in_valley}


def test_of_very_many_namesakes_each_mention_gets_the_one_in_its_own_place(crowd):
    kb, _, in_district, in_valley = crowd
    ids = linked_ids(Linker(kb, nil=False), "From {San José}, {Tarrazú}, to {San José}, {Orosi}.")
    assert ids == [in_district, "district", in_valley, "valley"]


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_was_grown_and_corrected_links_like_one_built_at_once(make_kb, seed):
    places = random.Random(seed).sample(PLACES, len(PLACES))
    wrong = [replace(each, popularity=1e9, parents=["US"], aliases=["Springfield"]) for each in places[:4]]
    grown = KnowledgeBase.open(make_kb(*wrong, *places[4:8], entity("gone", "London", 1e9, "ON")))
    linker, texts = Linker(grown), [*PLACE_TEXTS, "Exports from the {U.S.|US} to the {U.K.|UK} rose."]
    inputs = list(map(unmarked, texts))
    before = list(linker.link(inputs))  # which also fills the caches
    grown.add(places[8:11])
    grown.replace(places[:4])
    grown.remove("gone")
    grown.add(places[11:])
    after, expected = (list(each.link(inputs)) for each in (linker, Linker(make_kb(*PLACES))))
    assert before != after
    for text, *records in zip(texts, after, expected, strict=True):
        ids, built_ids = ([span["kb_id"] for span in record["spans"]] for record in records)
        scores, built_scores = ([span["score"] for span in record["spans"]] for record in records)
        assert ids == built_ids == answers(text) and scores == pytest.approx(built_scores, abs=0.01)
