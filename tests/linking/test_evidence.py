"""The compiled linker against plain Python that follows the definitions."""

import random
from math import log, log1p, sqrt

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from spacy_clusterlink import Entity
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kb.search.name_search import MOST_NAMES, likely_names
from spacy_clusterlink.kb.storage import hashes
from spacy_clusterlink.kernels.records import RELATED, Relation
from spacy_clusterlink.linking import name_shortlists
from spacy_clusterlink.linking.calibration import default_calibration, logit, probability
from spacy_clusterlink.linking.context_words import ContextWords
from spacy_clusterlink.linking.entity_affinity import EntityAffinity, presence_features
from spacy_clusterlink.linking.queries import Origin, Query
from spacy_clusterlink.linking.written_evidence import are_opposed
from spacy_clusterlink.text.morphology import GENERIC_HEADS, derivations, same_stem
from spacy_clusterlink.text.normalize import content_words, is_marker, name_words

WORDS = "renal kidney fibrosis fibrotic disease syndrome type 1 2 non acute zorbital zorbitally почечный 𠀀"


def random_names(seed):
    rng = random.Random(seed)
    return lambda: " ".join(rng.sample(WORDS.split(), rng.randint(1, 4)))


def related_to(lexicon, word):
    related = np.frombuffer(lexicon.analysed([word])[0].related, RELATED)
    return {lexicon.index.words[w]: (how, closeness) for w, how, closeness, _ in related if how != Relation.ALIKE}


def test_derived_words_are_those_that_morphology_generates(hpo):
    lexicon = Lexicon(open_index(hpo))
    known = {word for word, count in zip(lexicon.index.words, lexicon.index.word_entity_counts, strict=True) if count}
    total = 0
    for word in random.Random(0).sample(sorted(known), 500):
        expected = derivations(word) & known
        assert {other for other, (how, _) in related_to(lexicon, word).items() if how == Relation.DERIVED} == expected
        assert {other for other in known if other[:4] == word[:4] and same_stem(word, other)} == expected
        total += len(expected)
    assert total > 100


@pytest.mark.parametrize("letters", ["bdk", "бдк"])
def test_misspellings_are_one_edit_away_and_start_alike(make_kb, letters):
    rng, found = random.Random(0), 0

    def word():
        return "".join(rng.choices(letters, k=rng.randint(6, 7)))

    known = {word() for _ in range(12)}
    lexicon = Lexicon(open_index(make_kb(*(Entity(name, name) for name in known))))
    for asked in sorted({word() for _ in range(300)} - known):
        expected = {name for name in known if name[:2] == asked[:2] and OSA.distance(name, asked) == 1}
        assert set(related_to(lexicon, asked)) == expected
        found += len(expected)
    assert found > 10


def expected_features(lexicon, text, name):
    index, asked, words = lexicon.index, name_words(text), name_words(name)

    def weight(word):
        count = sum(any(word in name_words(n) for n in (e.canonical_name, *e.aliases)) for e in index)
        return (
            (log((1 + len(index)) / (1 + count)) + 1)
            / (log(1 + len(index)) + 1)
            * (0.5 if word in GENERIC_HEADS else 1)
        )

    closeness = np.array([[related_to(lexicon, a).get(word, (0, 0))[1] for word in words] for a in asked])
    shares, weights = np.array(list(map(weight, asked))), np.array(list(map(weight, words)))
    matched, missing = closeness.max(axis=1), 1 - closeness.max(axis=0)
    vectors = [dict(zip(*lexicon.trigram_vector(each), strict=True)) for each in (text, name)]
    name_covered = 1 - missing @ weights / weights.sum()
    query_is_whole, name_is_whole = matched.min() > 0.7, missing.max() < 0.3

    def telling(each):
        numbers = index.word_numbers(hashes(each))
        return 1 - np.sqrt(np.where(numbers >= 0, index.word_optional[numbers], 0))

    swapped = min(((1 - matched) * shares) @ telling(asked), (missing * weights) @ telling(words))
    return {
        "cosine": sum(value * vectors[1].get(key, 0) for key, value in vectors[0].items()),
        "name_covered": name_covered,
        "both_covered": name_covered * (shares @ matched) / shares.sum(),
        "name_words_missed": log1p(missing.sum()),
        "name_rarest_word": weights.max(),
        "name_rarest_missed": (missing * weights).max(),
        "query_marker_missed": sum(is_marker(a) * (1 - m) for a, m in zip(asked, matched, strict=True)) > 0.5,
        "name_marker_missed": any(is_marker(w) and m > 0.5 for w, m in zip(words, missing, strict=True)),
        "negation_differs": ("non" in asked) != ("non" in words),
        "one_word": len(asked) == 1,
        "query_rarest_missed": ((1 - matched) * shares).max(),
        "only_word_missed": (len(asked) == 1) * (1 - matched[0]) * shares[0],
        "word_swapped": (2 <= len(asked) <= 4) * min(swapped, 1),
        "shared_weight": log1p(shares @ matched),
        "name_is_longer": query_is_whole and not name_is_whole,
        "query_is_longer": name_is_whole and not query_is_whole,
        "name_words_absent": log1p((missing == 1).sum()),
    }


@pytest.mark.parametrize("seed", range(3))
def test_features_and_psi_follow_their_definitions(make_kb, seed):
    name = random_names(seed)
    entities = [Entity(f"E{i}", name(), [name(), name()], definition=name()) for i in range(8)]
    index, calibration = open_index(make_kb(*entities)), default_calibration()
    lexicon, text, document = Lexicon(index), f"{name()} qqq", name()
    affinity = EntityAffinity(lexicon, calibration)
    arguments = [(document, 1)], [Query(((text, Origin.WHOLE),), None)], [np.arange(8)]
    (found,), (ranking,) = affinity.evidence(*arguments), affinity.rankings(*arguments)
    assert sorted(found.entities) == list(range(8))
    for entity, number, values in zip(found.entities, found.names, found.values.T, strict=True):
        features = dict(zip(found.feature_names, values, strict=True))
        each = [
            expected_features(lexicon, text, n) for n in index.names[slice(*index.entity_names[entity : entity + 2])]
        ]
        expected = each[number - index.entity_names[entity]] | {
            "entity_cosine": max(one["cosine"] for one in each),
            "entity_mean_agreement": np.mean([one["both_covered"] for one in each]),
            "entity_votes": log1p(sum(one["cosine"] ** 3 for one in each)),
            "main_name_cosine": each[0]["cosine"],
        }
        profile = dict(zip(index.words.take((row := index.profiles.row(entity))[0]), row[1], strict=True))
        shared = set(content_words(document)) - set(content_words(text))
        expected["words_in_document"] = sqrt(sum(profile.get(word, 0) for word in shared))
        assert {key: features[key] for key in expected} == pytest.approx(
            {k: float(v) for k, v in expected.items()}, abs=1e-4
        )
    logits = np.array(
        [logit(calibration.choice, dict(zip(found.feature_names, v, strict=True))) for v in found.values.T]
    )
    psi = probability(calibration.presence, presence_features(found, logits)) * np.exp(logits) / np.exp(logits).sum()
    assert dict(ranking.scores) == pytest.approx(dict(zip(index.ids.take(found.entities), psi, strict=True)))
    assert ranking.scores == sorted(ranking.scores, key=lambda each: -round(each[1], 7))


def shortlist_for(index, text, favoured=None):
    affinity, query = EntityAffinity(Lexicon(index), default_calibration()), Query(((text, Origin.WHOLE),), None)
    return affinity.evidence([(text, 1)], [query], [np.arange(len(index))], None, favoured)[0]


def test_what_a_mention_and_a_name_lack_of_each_other_follows_its_definition(make_kb):
    name = random_names(0)
    index = open_index(make_kb(*(Entity(f"E{i:02}", name()) for i in range(16))))
    lexicon, seen = Lexicon(index), set()
    for text in [name() for _ in range(12)]:
        found = shortlist_for(index, text)
        for number, values in zip(found.names, found.values.T, strict=True):
            features = dict(zip(found.feature_names, values, strict=True))
            if sorted(name_words(text)) != sorted(name_words(index.names[number])):
                expected = {k: float(v) for k, v in expected_features(lexicon, text, index.names[number]).items()}
                assert {key: features[key] for key in expected} == pytest.approx(expected, abs=1e-4)
                seen |= {key for key, value in expected.items() if value}
    assert seen == set(expected)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Q. robur seedling", "Quercus robur", "by_initial"),
        ("Q. robur seedling", "Fagus robur", None),
        ("Q. robur seedling", "robur Quercus", None),
        ("RSV infection", "respiratory syncytial virus infection", "by_acronym"),
        ("bovine RSV", "bovine respiratory syncytial virus", "by_acronym"),
        ("RSV infection", "syncytial respiratory virus infection", None),
        ("RSV infection", "respiratory syncytial bovine virus infection", None),
        ("rsv infection", "respiratory syncytial virus infection", None),
        ("Il6", "Il6", "same_case"),
        ("IL6", "Il6", None),
    ],
)
def test_initials_stand_for_a_run_of_words_in_order_and_case_is_seen(make_kb, text, name, expected):
    found = shortlist_for(open_index(make_kb(A=name)), text)
    features = [each for each in ("by_initial", "by_acronym", "same_case") if found.feature(each)[0]]
    assert features == [expected] * bool(expected)


def test_a_favoured_candidate_is_shortlisted_however_badly_it_fits(make_kb):
    index = open_index(make_kb(*(Entity(f"E{i:02}", f"renal fibrosis {i}") for i in range(30)), Z="aspirin"))
    plain, favoured = (shortlist_for(index, "renal fibrosis", each).entities.tolist() for each in (None, [[30]]))
    assert 30 not in plain and favoured == [*plain, 30]


def test_a_reach_drops_only_entities_far_behind_by_their_words(make_kb):
    fitting, bearers = [f"renal failure {word}" for word in "abcd"], ["renal failure"] * 20
    poor = [f"renal artery stenosis of the {word} kind" for word in "efghijkl"]
    query = Query((("renal failure", Origin.WHOLE),), None)

    def shortlisted(names, reach):
        index = open_index(make_kb(**{f"E{number:02}": name for number, name in enumerate(names)}))
        affinity = EntityAffinity(Lexicon(index), default_calibration(), reach)
        return affinity.evidence([("", 1)], [query], [np.arange(len(names))])[0].entities.tolist()

    whole = shortlisted(fitting + poor, np.inf)
    assert len(whole) == 12 and shortlisted(fitting + poor, 0.1) == whole[:6]
    assert shortlisted(bearers + poor, 0.1) == list(range(20))


@pytest.mark.parametrize("letters", ["abc", "aж1"])
def test_cosines_hold_for_words_of_any_length_and_script(make_kb, letters):
    rng = random.Random(0)
    names = ["".join(rng.choices(letters, k=length)) for length in (1, 2, 8, 9, 10, 17, 18, 19, 40)]
    index = open_index(make_kb(**{f"E{number}": name for number, name in enumerate(names)}))
    text = "".join(rng.choices(letters, k=30))
    found = shortlist_for(index, text)
    expected = [expected_features(Lexicon(index), text, name)["cosine"] for name in index.names.take(found.names)]
    assert found.feature("cosine") == pytest.approx(expected, abs=1e-4) and len(expected) == len(names)


def test_opposites_are_found_among_any_names_words(make_kb):
    rng = random.Random(0)
    words = "acute chronic stable unstable stability hypertension hypotensive under over left right renal ärger unärger"
    names = sorted({" ".join(rng.sample(words.split(), 2)) for _ in range(14)})
    index, opposed = open_index(make_kb(**{f"E{number:02}": name for number, name in enumerate(names)})), 0
    for text in (" ".join(rng.sample(words.split(), 2)) for _ in range(30)):
        found = shortlist_for(index, text)
        expected = [are_opposed(name_words(text), name_words(name)) for name in index.names.take(found.names)]
        assert found.feature("opposite").tolist() == expected
        opposed += sum(expected)
    assert opposed > 20


def test_an_entity_with_very_many_names_is_weighed_by_a_few_that_hold_its_best(make_kb, monkeypatch):
    rng = random.Random(0)
    words = ["".join(rng.choices("bdfgklmnprst", k=7)) for _ in range(300)]
    aliases = sorted({" ".join(rng.sample(words, 3)) for _ in range(8 * MOST_NAMES)})
    index = open_index(make_kb(Entity("A", aliases[0]), Entity("B", "main name", aliases), Entity("C", aliases[-1])))
    lexicon, exact = Lexicon(index), rng.sample(aliases, 10)
    texts = [
        "main name",
        *exact,
        *(" ".join(reversed(alias.split())) for alias in exact),
        *(alias.replace(" ", "").upper() for alias in exact),
        *(f"{alias} qqq" for alias in exact),
        *(alias[:-1] for alias in exact),
    ]
    assert max(len(likely_names(lexicon, [text], 1)) for text in texts) < MOST_NAMES / 2

    def evidence():
        queries = [Query(((text, Origin.WHOLE),), None) for text in texts]
        affinity = EntityAffinity(lexicon, default_calibration())
        return affinity.evidence([("", 1)] * len(texts), queries, [np.arange(3)] * len(texts))

    bounded = evidence()
    monkeypatch.setattr(name_shortlists, "MOST_NAMES", len(index.names))
    gaps = []
    for few, every in zip(bounded, evidence(), strict=True):
        assert few.entities.tolist() == every.entities.tolist() and few.names.tolist() == every.names.tolist()
        assert (few.feature("entity_votes") <= every.feature("entity_votes")).all()
        gaps.append(np.abs(few.values - every.values).max(axis=1))
    gaps = dict(zip(few.feature_names, np.max(gaps, axis=0), strict=True))
    assert 0 < gaps.pop("entity_mean_agreement") < 0.05  # over a sample, so not every name was weighed
    assert gaps.pop("entity_votes") > 0  # a sum over the names that were weighed
    assert max(gaps.values()) == 0


def test_context_words_are_the_texts_own_words_whatever_came_before(make_kb):
    index, rng = open_index(make_kb(A=WORDS + " alpha ii b il")), random.Random(0)
    pieces = [*WORDS.split(), *" \n\xa0\x1c|-'α.,:()[]/;", " ", " ", "'s", "IIb", "ILs", "&nbsp;"]
    pieces += ["\u200b", "The", "Kidneys"]
    numbered, known = ContextWords(index), set(index.words)
    for _ in range(100):
        texts = ["".join(rng.choices(pieces, k=rng.randint(0, 12))) for _ in range(3)]
        starts, numbers = numbered(texts)
        found = [index.words.take(each) for each in np.split(numbers, starts[1:-1])]
        assert found == [[word for word in content_words(text) if word in known] for text in texts]
