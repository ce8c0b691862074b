"""The compiled linker against plain Python that follows the definitions."""

import random
from math import log, log1p, sqrt

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from spacy_clusterlink import Entity
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search import related_words as kin
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kb.search.postings import BLOCK, Lists, best_columns
from spacy_clusterlink.kb.search.scratch import item_of, ranked, select, sort_descending
from spacy_clusterlink.linking.calibration import default_calibration, logit, probability
from spacy_clusterlink.linking.context_evidence import ContextWords
from spacy_clusterlink.linking.entity_affinity import EntityAffinity, presence_features
from spacy_clusterlink.linking.queries import Origin, Query, queries_for
from spacy_clusterlink.text.abbreviations import abbreviations_in, find_abbreviations
from spacy_clusterlink.text.morphology import GENERIC_HEADS, derivations, same_stem
from spacy_clusterlink.text.normalize import content_words, is_marker, name_words
from spacy_clusterlink.types import Mention

WORDS = "renal kidney fibrosis fibrotic disease syndrome type 1 2 non acute zorbital zorbitally почечный 𠀀"


def random_names(seed):
    rng = random.Random(seed)
    return lambda: " ".join(rng.sample(WORDS.split(), rng.randint(1, 4)))


def kin_of(lexicon, word):
    found = np.frombuffer(lexicon._analysed([word], 1)[0].kin, kin.KIN)
    return {lexicon.index.words[w]: (kinship, closeness) for w, kinship, closeness, _ in found if kinship != kin.ALIKE}


def test_derived_words_are_those_that_morphology_generates(hpo):
    lexicon = Lexicon(open_index(hpo))
    known = {word for word, count in zip(lexicon.index.words, lexicon.index.word_entity_counts, strict=True) if count}
    total = 0
    for word in random.Random(0).sample(sorted(known), 500):
        expected = derivations(word) & known
        assert {other for other, (kinship, _) in kin_of(lexicon, word).items() if kinship == kin.DERIVED} == expected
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
        assert set(kin_of(lexicon, asked)) == expected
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

    closeness = np.array([[kin_of(lexicon, a).get(word, (0, 0))[1] for word in words] for a in asked])
    shares, weights = np.array(list(map(weight, asked))), np.array(list(map(weight, words)))
    matched, missing = closeness.max(axis=1), 1 - closeness.max(axis=0)
    vectors = [dict(zip(*lexicon.trigram_vector(each), strict=True)) for each in (text, name)]
    name_covered = 1 - missing @ weights / weights.sum()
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
    }


@pytest.mark.parametrize("seed", range(3))
def test_features_and_psi_follow_their_definitions(make_kb, seed):
    name = random_names(seed)
    entities = [Entity(f"E{i}", name(), [name(), name()], definition=name()) for i in range(8)]
    index, calibration = open_index(make_kb(*entities)), default_calibration()
    lexicon, text, document = Lexicon(index), f"{name()} qqq", name()
    affinity, arguments = EntityAffinity(lexicon, calibration), ([Query(((text, Origin.WHOLE),), None)], [np.arange(8)])
    (found,), (ranking,) = affinity.evidence(document, *arguments), affinity.rankings([(document, 1)], *arguments)
    assert sorted(found.entities) == list(range(8))
    for entity, number, values in zip(found.entities, found.names, found.values.T, strict=True):
        features = dict(zip(found.feature_names, values, strict=True))
        each = [
            expected_features(lexicon, text, n) for n in index.names[slice(*index.entity_names[entity : entity + 2])]
        ]
        expected = each[number - index.entity_names[entity]] | {
            "entity_cosine": max(one["cosine"] for one in each),
            "entity_mean_agreement": np.mean([one["both_covered"] for one in each]),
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


def test_selection_and_sorting_equal_pythons():
    rng = random.Random(0)
    for size in [*range(20), 500]:
        scores = [rng.choice([-2.5, -1.0, 0.0, 0.25, 3.0]) for _ in range(size)]
        ranks, count = (
            np.array([ranked(score, at) for at, score in enumerate(scores)], np.int64),
            rng.randint(0, size + 2),
        )
        sort_descending(ranks, kept := select(ranks, size, count))
        assert list(map(item_of, ranks[:kept])) == sorted(range(size), key=lambda at: -scores[at])[:count]


def test_postings_within_the_budget_give_the_exact_best():
    rng, size, sums = np.random.default_rng(0), 2 * BLOCK + 9, np.zeros(BLOCK, "f")
    for scale in (0.0, 1.0) * 5:
        holds, allowed, gains = rng.random((6, size)) < 0.01, rng.random(size) < 0.7, rng.random(6, "f")
        norms = np.sqrt(gains @ holds + rng.random(size, "f"))  # so that no score exceeds the root of its sum
        lists = Lists(np.append(0, holds.sum(axis=1).cumsum()), holds.nonzero()[1].copy(), norms, allowed, sums)
        found = best_columns(lists, np.arange(6), gains, gains, scale, size, 10)
        assert set(map(item_of, found)) == set(np.argsort(-(gains @ holds) * allowed / norms)[:10])
        assert not sums.any()


def test_context_words_are_the_texts_own_words_whatever_came_before(make_kb):
    index, rng = open_index(make_kb(A=WORDS + " alpha ii b il")), random.Random(0)
    pieces = [*WORDS.split(), *" \n\xa0\x1c|-'α", " ", " ", "'s", "IIb", "ILs", "&nbsp;", "\u200b", "The", "Kidneys"]
    numbered, known = ContextWords(index), set(index.words)
    for _ in range(100):
        texts = ["".join(rng.choices(pieces, k=rng.randint(0, 12))) for _ in range(3)]
        starts, numbers = numbered(texts)
        found = [index.words.take(each) for each in np.split(numbers, starts[1:-1])]
        assert found == [[word for word in content_words(text) if word in known] for text in texts]


def test_skipping_unused_abbreviations_changes_no_query():
    rng, expanded = random.Random(0), 0
    pieces = [
        "acute renal failure (ARF)", "ARF syndrome (AS)", "severe AS (SAS)", "DM (diabetes mellitus)", "β blocker (βB)",
        "(non-Hodgkin lymphomas, NHLs)", "tumor factor (n = 3; TF)", "complement (C9)", "atrial stenosis (AS)",
    ]  # fmt: skip
    for _ in range(300):
        text, mentions = ". ".join(rng.sample(pieces, 5)), []
        for name in rng.sample(["ARF", "AS", "SAS", "type 2 DM", "C9", "NHL", "TFs", "βB", "fever"], 2):
            mentions.append(Mention(len(text) + 2, len(text := f"{text}, {name}")))
        expected = queries_for(text, mentions, find_abbreviations(text))
        assert queries_for(text, mentions, abbreviations_in(text, [text[a:b] for a, b, *_ in mentions])) == expected
        expanded += expected != queries_for(text, mentions, [])
    assert expanded > 150
