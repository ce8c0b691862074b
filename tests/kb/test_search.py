import random
from collections import Counter, defaultdict
from itertools import product
from math import sqrt

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from spacy_clusterlink import Entity
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kb.search.name_search import SHORTLIST_SIZE, NameSearch
from spacy_clusterlink.kb.search.searcher import Searcher
from spacy_clusterlink.text.normalize import name_words


def random_entities(seed, count=40, synonyms=3):
    """Words of consonants, which no rule of English relates to each other."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("bdfgk", k=rng.randint(3, 5))) for _ in range(25)]

    def name():
        return " ".join(rng.sample(words, rng.randint(1, 3)))

    return [Entity(f"E{i:02}", name(), [name() for _ in range(rng.randint(0, synonyms))]) for i in range(count)], name


def ngrams(text, sizes):
    return [f" {word} "[i : i + n] for word in text.split() for n in sizes for i in range(len(word) + 3 - n)]


def cosines(analyzer, texts, query):
    """Against scikit-learn. Features of the query alone get the idf of a frequency of 0."""
    vocabulary = sorted({feature for text in [*texts, query] for feature in analyzer(text)})
    vectorizer = TfidfVectorizer(analyzer=analyzer, vocabulary=vocabulary).fit(texts)
    return (vectorizer.transform(texts) @ vectorizer.transform([query]).T).toarray().ravel()


@pytest.mark.parametrize("seed", range(5))
def test_name_scores_are_tfidf_cosines(make_kb, seed):
    entities, name = random_entities(seed, synonyms=0)
    searcher = Searcher(open_index(make_kb(*entities)))
    for query in (name(), name(), name() + " zzq"):
        expected = cosines(lambda text: ngrams(text, [3]), [e.canonical_name for e in entities], query)
        found = dict(searcher.scored_ids((query,), 100, None))
        scores = [found.get(entity.concept_id, 0) for entity in entities]
        assert np.minimum(scores, 0.99) == pytest.approx(np.minimum(expected, 0.99), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_entity_scores_are_the_papers_cosines(make_kb, seed):
    entities, name = random_entities(seed)
    entities = [Entity(e.concept_id, e.canonical_name, e.aliases, ["kind"]) for e in entities]
    searcher = Searcher(open_index(make_kb(*entities), entity_vectors=True), "entity")
    texts = [" ".join([e.canonical_name, *e.aliases, *e.types]) for e in entities]
    for query in (name(), name() + " zzq"):
        expected = cosines(lambda text: [*ngrams(text, range(2, 6)), *(f"<{w}>" for w in text.split())], texts, query)
        found = dict(searcher.scored_ids((query,), 100, None))
        assert [found.get(entity.concept_id, 0) for entity in entities] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_word_habits_equal_a_count_over_pairs_of_names(make_kb, seed):
    entities, _ = random_entities(seed, count=99, synonyms=6)
    index = open_index(make_kb(*entities))
    voters, votes, drops = defaultdict(set), defaultdict(set), defaultdict(set)
    for entity in entities:
        bags = {tuple(sorted(name_words(name))) for name in (entity.canonical_name, *entity.aliases)}
        for one, other in product(map(Counter, bags), repeat=2):
            if one != other:
                extra, lacking = list((one - other).elements()), list((other - one).elements())
                for word in one:
                    voters[word].add(entity.concept_id)
                if len(extra) == 1 and len(lacking) <= 1:
                    (votes[extra[0], lacking[0]] if lacking else drops[extra[0]]).add(entity.concept_id)
    expected = {
        (a, b): len(ids) / (sqrt(len(voters[a]) * len(voters[b])) + 2) for (a, b), ids in votes.items() if len(ids) > 1
    }
    found = {
        (word, index.words[other]): strength
        for number, word in enumerate(index.words)
        for other, strength in zip(*index.substitutes.row(number), strict=True)
    }
    assert expected
    assert found == pytest.approx(expected)
    assert index.word_optional == pytest.approx([len(drops[word]) / (len(voters[word]) + 2) for word in index.words])


def test_the_kbs_synonyms_teach_the_search(make_kb):
    kb = make_kb(A="zorp pain|quux pain", B="zorp cyst|quux cyst", C="quux stone", D="gall stone")
    assert Searcher(open_index(kb)).scored_ids(("zorp stone",), 1, None)[0][0] == "C"


def test_pruned_search_finds_what_exhaustive_search_does(hpo):
    index = open_index(hpo)
    lexicon = Lexicon(index)
    search = NameSearch(lexicon)
    queries = [[index.names[n][:-2] + " left"] for n in random.Random(0).sample(range(len(index.names)), 100)]
    pairs = zip(search.exact(queries, 8, None), search.search(queries, 64, None), strict=True)
    assert np.mean([np.isin(best, found).mean() for (best, _), (found, _) in pairs]) > 0.98


@pytest.mark.parametrize("vectors", ["name", "entity"])
def test_types_filter_before_the_top_k(make_kb, vectors):
    common = [Entity(f"C{i}", f"fever {i}", types=["Common"]) for i in range(3000)]
    kb = make_kb(*common, Entity("R", "a rather feverish state", types=["Rare"]))
    searcher = Searcher(open_index(kb, entity_vectors=True), vectors)
    assert [id_ for id_, _ in searcher.scored_ids(("fever",), 2, frozenset(["Rare"]))] == ["R"]


def test_the_quick_search_finds_every_exact_name_and_does_not_depend_on_earlier_searches(hpo):
    index = open_index(hpo)
    queries = [[index.names[n]] for n in random.Random(0).sample(range(len(index.names)), 100)]
    cold, warm = NameSearch(Lexicon(index)), NameSearch(Lexicon(index))
    exact, found = warm.exact(queries, 64, None), cold.shortlists(queries, 64, None)
    for (best, scores), (entities, _) in zip(exact, found, strict=True):
        assert entities[: (count := (scores == 1).sum())].tolist() == best[:count].tolist()
        assert len(entities) <= max(count, SHORTLIST_SIZE)
    assert [each.tolist() for each, _ in warm.shortlists(queries, 64, None)] == [each.tolist() for each, _ in found]
    assert np.mean([best[1] in entities for (best, _), (entities, _) in zip(exact, found, strict=True)]) > 0.8
    assert cold.shortlists([["no such name"]], 64, None) == [None]


@pytest.mark.parametrize("odd", ["", "é"])
def test_many_strings_are_taken_like_few(make_kb, odd):
    names = open_index(make_kb(**{f"E{n}": f"name {n}{odd}" for n in range(200)})).names
    rows = np.random.default_rng(0).integers(200, size=300)
    assert names.take(rows) == [names[row] for row in rows.tolist()]
