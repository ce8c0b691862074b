"""The kernels' shared parts against plain Python, and the kernels on damaged tables and in threads."""

import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, pairwise
from math import sqrt

import numpy as np
import pytest

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.index import Index
from spacy_clusterlink.kb.search.searcher import Searcher
from spacy_clusterlink.kb.storage import lists_of
from spacy_clusterlink.kernels import minhash
from spacy_clusterlink.kernels.context_evidence import CONTEXT_FEATURES, context_features
from spacy_clusterlink.kernels.inverted_lists import InvertedLists
from spacy_clusterlink.kernels.name_evidence import SHORTLISTED
from spacy_clusterlink.kernels.numbering import Numbering
from spacy_clusterlink.kernels.postings import PostingSearch
from spacy_clusterlink.kernels.ranks import Ranks
from spacy_clusterlink.kernels.sparse_blocks import close_gaps, sparse_dots
from spacy_clusterlink.linking.calibration import default_calibration
from spacy_clusterlink.linking.entity_affinity import EntityAffinity
from spacy_clusterlink.linking.queries import Origin, Query

WORDS = [
    "renal",
    "kidney",
    "fibrosis",
    "fibrotic",
    "disease",
    "type",
    "1",
    "2",
    "acute",
    "zorbital",
    "почечный",
    "lung",
]
TEXTS = ["renal fibrosis", "kidney fibrotic disease", "type 2 zorbitol", "почечный 1", "acute lung", "lung qqq"]
# The tables whose numbers are positions in others.
POSITIONS = [
    "entity_names", "name_entities", "name_words.offsets", "name_words.columns", "word_names.offsets",
    "word_names.columns", "words.offsets", "trigram_words.offsets", "trigram_words.columns", "substitutes.offsets",
    "profiles.offsets", "by_words.rows",
]  # fmt: skip
OTHER_TABLES = [
    "name_norms", "word_norms", "word_optional", "word_entity_counts", "words.utf8", "trigram_weights", "trigrams",
    "by_words.keys", "profiles.columns", "profiles.values", "substitutes.columns", "substitutes.values",
]  # fmt: skip


def test_keys_are_numbered_in_order_however_many_were_expected():
    rng, numbering = random.Random(0), Numbering()
    for expected in (0, 5, 1000):
        numbering.clear(expected)
        numbers, keys = {}, [0, 2**64 - 1, *(rng.getrandbits(64) for _ in range(300))]
        for key in rng.choices(keys, k=1000):
            assert numbering.add(key) == numbers.setdefault(key, len(numbers))


def test_selection_and_sorting_equal_pythons():
    rng = random.Random(0)
    for size in [*range(20), 256, 257, 500]:
        scores, count = rng.choices([-2.5, -1.0, 0.0, 0.25, 3.0], k=size), rng.randint(0, size + 2)
        ranks = Ranks(scores)
        ranks.keep_best(count)
        ranks.sort()
        assert ranks.items() == sorted(range(size), key=lambda at: -scores[at])[:count]


def test_postings_within_the_budget_give_the_exact_best():
    rng, size = np.random.default_rng(0), 2 * 65_536 + 9  # over two blocks
    for scale in (0.0, 1.0) * 3:
        holds, allowed, gains = rng.random((6, size)) < 0.01, rng.random(size) < 0.7, rng.random(6, "f")
        norms = np.sqrt(gains @ holds + rng.random(size, "f"))  # so that no score exceeds the root of its sum
        offsets = np.append(0, holds.sum(axis=1).cumsum())
        search = PostingSearch(holds.nonzero()[1].astype(np.int32), norms, allowed, 6)
        for lists in (6, 3):  # a search leaves nothing behind for the next
            for row in range(lists):
                search.add(offsets[row], offsets[row + 1], gains[row], gains[row])
            scores = gains[:lists] @ holds[:lists] * allowed / norms
            assert set(search.best(scale, size, 10).items()) == set(np.argsort(-scores)[:10])


def expected_context(profiles, shortlists, mentions, text):
    """For one document. A shortlist's rows are an entity, a form, and whether its name is exact or qualified."""

    def bearers(shortlist, column):
        return {row[0] for row in shortlist if row[1] == 0 and row[column]}

    namesakes = [bearers(shortlist, 2) or bearers(shortlist, 3) for shortlist in shortlists]
    named = {entity for own in namesakes if len(own) == 1 for entity in own}
    known = set(text).union(*(profiles[entity] for entity in named))
    for shortlist, mention, own in zip(shortlists, mentions, namesakes, strict=True):
        fits = {}
        for entity, *_ in shortlist:
            profile = {word: weight for word, weight in profiles[entity].items() if word not in mention}
            topic = {word: sum(profiles[other].get(word, 0) for other in named - {entity}) for word in profile}
            in_text = [weight for word, weight in profile.items() if word in text]
            fits[entity] = in_text, sum(weight * min(topic[word], 1) for word, weight in profile.items())
        total = sum(sum(fits[entity][0]) + fits[entity][1] for entity in own)
        for entity, (in_text, in_others) in fits.items():
            share = (entity in own and len(own) > 1) * (sum(in_text) + in_others) / (total + 0.02)
            held = bool(mention) and set(mention) <= known & set(profiles[entity])
            yield {
                "words_in_document": sqrt(sum(in_text)),
                "words_in_other_entities": sqrt(in_others),
                "fit_among_namesakes": share,
                "firm_fit_among_namesakes": share * np.clip((sum(each > 0.15 for each in in_text) - 1) / 3, 0, 1),
                "mention_in_profile": float(entity in own or held),
            }


@pytest.mark.parametrize("seed", range(3))
def test_context_features_follow_their_definitions(make_kb, seed):
    rng, counts = random.Random(seed), [3, 0, 1, 8]
    described = (Entity(f"E{i}", rng.choice(WORDS), definition=" ".join(rng.sample(WORDS, 6))) for i in range(10))
    index = open_index(make_kb(*described))
    profiles = [dict(zip(*(each.tolist() for each in index.profiles.row(i)), strict=True)) for i in range(10)]
    mentions = [rng.sample(range(len(index.words)), rng.randint(0, 2)) for _ in range(sum(counts))]
    texts = [rng.choices(range(len(index.words)), k=10) for _ in counts]
    shortlists = [
        [(i, rng.random() < 0.2, rng.random() < 0.3, rng.random() < 0.3) for i in rng.sample(range(10), size)]
        for size in rng.choices([0, 1, 6, 6], k=len(mentions))
    ]
    documents, offsets, starts = (
        np.array([0, *accumulate(lengths)]) for lengths in (counts, map(len, shortlists), map(len, mentions + texts))
    )
    rows = [row for shortlist in shortlists for row in shortlist]
    found = context_features(
        lists_of(index.profiles),
        documents,
        offsets,
        np.array([(entity, 0, form) for entity, form, _, _ in rows], SHORTLISTED),
        *np.array(rows, np.float32).T[2:],
        starts,
        np.array([word for words in mentions + texts for word in words], np.int32),
    )
    expected = [
        [features[name] for name in CONTEXT_FEATURES]
        for (first, end), text in zip(pairwise(documents), texts, strict=True)
        for features in expected_context(profiles, shortlists[first:end], mentions[first:end], text)
    ]
    assert found == pytest.approx(np.array(expected), abs=1e-3)
    assert found.any(axis=0).all()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An index with too many names to score them all."""
    rng = random.Random(0)
    names = [[" ".join(rng.sample(WORDS, rng.randint(2, 4))) for _ in range(3)] for _ in range(600)]
    entities = [Entity(f"E{number}", name, aliases) for number, (name, *aliases) in enumerate(names)]
    return KnowledgeBase.build(entities, tmp_path_factory.mktemp("kb")).path


def linker_of(index):
    searcher = Searcher(index)
    affinity = EntityAffinity(searcher.lexicon, default_calibration())

    def link(texts):
        queries = [Query(((text, Origin.WHOLE),), None) for text in texts]
        candidates = [searcher.search((text,), 64, None)[0] for text in texts]
        return [ranking.scores for ranking in affinity.rankings([(" ".join(texts), len(texts))], queries, candidates)]

    return link


def overwritten(folder, copy, table, change):
    shutil.copytree(folder, copy)
    array = np.load(copy / f"{table}.npy", mmap_mode="r+")
    change(array)
    array.flush()
    return Index(copy)


@pytest.mark.parametrize("table", POSITIONS)
@pytest.mark.parametrize("step", [-1, 1])
def test_positions_outside_a_table_are_reported_as_damage(folder, tmp_path, table, step):
    def change(array):
        # A posting beyond every column is never reached, so those are only tried below zero.
        is_posting = table in ("word_names.columns", "trigram_words.columns")
        array[:] = -1 if is_posting else step * 2**30 + np.arange(len(array))

    with pytest.raises(ClusterlinkError, match="damaged"):
        linker_of(overwritten(folder, tmp_path / "index", table, change))(TEXTS)


@pytest.mark.parametrize("table", POSITIONS + OTHER_TABLES)
def test_random_damage_gives_links_or_an_error(folder, tmp_path, table):
    """Run under a memory checker, this also shows that nothing outside a table is touched."""
    rng = np.random.default_rng(0)

    def change(array):
        content = array.reshape(-1).view(np.uint8)
        hit = rng.random(len(content)) < 0.02
        content[hit] = rng.integers(256, size=hit.sum())

    for attempt in range(2):
        with suppress(ClusterlinkError), np.errstate(all="ignore"):
            assert len(linker_of(overwritten(folder, tmp_path / str(attempt), table, change))(TEXTS)) == len(TEXTS)


@pytest.mark.parametrize(("row", "span"), [(1, (0, 2)), (-1, (0, 2)), (0, (-1, 1)), (0, (1, 3))])
def test_a_streams_kernels_refuse_positions_outside_their_tables(row, span):
    rows, spans, features, weights = np.array([row]), np.array([span]), np.array([5, 6], np.uint64), np.ones(2)
    heads, links = np.full((4, minhash.BANDS), minhash.END, np.int32), np.zeros((1, minhash.BANDS, 3), np.int32)
    for kernel in (
        lambda: sparse_dots(features, weights, rows, spans, features, weights),
        lambda: close_gaps(rows, spans, features, weights),
        lambda: InvertedLists(True).extend(rows, spans, features, weights),
        lambda: minhash.link(rows, np.array([[0, 0]]), spans, features, spans, features, heads, links),
    ):
        with pytest.raises(IndexError):
            kernel()


def test_minhash_keys_follow_their_definition():
    def mixed(value):
        return value * 0x9E3779B97F4A7C15 % 2**64 >> 33

    features = np.random.default_rng(0).integers(2**64, size=9, dtype=np.uint64)
    name, document, keys = features[:6].tolist(), features[6:].tolist(), [0] * (minhash.BANDS + 1)
    for number in range(5 * minhash.BANDS):
        least = min((2 * mixed(feature) + 1) * (2 * mixed(mixed(number + 1) ** 2) + 1) % 2**32 for feature in name)
        keys[number // 5] = mixed(keys[number // 5] << 32 | least)
    for feature in document:
        keys[-1] ^= mixed(feature)
    heads, links = np.full((4, len(keys)), minhash.END, np.int32), np.zeros((1, len(keys), 3), np.int32)
    spans = np.array([[0, 6], [6, 9]])
    minhash.link(np.array([0]), np.array([[0, 1]]), spans, features, spans, features, heads, links)
    assert links[0, :, 0].tolist() == keys


def test_threads_that_share_the_caches_get_one_threads_results(folder):
    rng = random.Random(0)
    words = [*WORDS, *(word[:-1] + ending for word in WORDS for ending in "xyz")]
    documents = [[" ".join(rng.sample(words, 2)) for _ in range(3)] for _ in range(60)]
    expected, interval = list(map(linker_of(open_index(folder)), documents)), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(linker_of(open_index(folder)), documents)) == expected
    finally:
        sys.setswitchinterval(interval)
