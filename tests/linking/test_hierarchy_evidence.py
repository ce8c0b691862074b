"""Ancestors, the support of relatives and an entity's standing in the KB, against plain Python."""

import random
from itertools import accumulate
from math import exp, log, log1p

import numpy as np
import pytest
from marked_links import entity

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kernels.name_evidence import SHORTLISTED
from spacy_clusterlink.linking.kb_evidence import _RIVALS, KB_FEATURES, kb_features
from spacy_clusterlink.linking.lineage import _DEPTH, _MOST_IN_A_GENERATION, Lineage, lineage
from spacy_clusterlink.linking.priors import LEAST_PRIOR, Priors
from spacy_clusterlink.linking.support import _FAINT, SUPPORT_FEATURES, Kinds, support_features

SIZE = 30
WORDS = ["north", "harbor", "mill", "ford"]  # names are compared by a few bits of each word, and these do not collide


def random_parents(rng, most):
    """By number. They make loops, and one from `SIZE` on is not in the KB."""
    parents = {number: rng.sample(range(SIZE + 4), rng.randint(0, most)) for number in range(SIZE)}
    return parents | {0: [0], 1: [2], 2: [1, SIZE], 3: [4], 4: [5], 5: [3], 6: []}


def id_of(number):
    return f"E{number:02}"


def depths_above(parents, start):
    depths, generation = {start: 0}, [start]
    for depth in range(1, _DEPTH + 1):
        above = {parent for each in generation for parent in parents.get(each, ())}
        generation = sorted(above - set(depths))[:_MOST_IN_A_GENERATION]
        depths |= dict.fromkeys(generation, depth)
    del depths[start]
    return depths


@pytest.mark.parametrize("is_grown", [False, True])
@pytest.mark.parametrize("most", [1, 3, 9])
def test_lineage_is_a_walk_upwards_from_each_entity(make_kb, most, is_grown):
    rng = random.Random(most)
    parents = random_parents(rng, most)
    entities = [Entity(id_of(number), "name", parents=list(map(id_of, own))) for number, own in parents.items()]
    kb = KnowledgeBase.open(make_kb(*entities[:: 1 + is_grown]))
    if is_grown:
        kb.add(entities[1::2])
    # The index chooses the numbers of the parents that it lacks.
    offsets, columns = kb.index.parents
    numbered = {number: columns[offsets[number] : offsets[number + 1]].tolist() for number in parents}
    pairs = {pair for number, own in parents.items() for pair in zip(own, numbered[number], strict=True)}
    assert len(pairs) == len(dict(pairs)) and all(min(given, SIZE) == min(own, SIZE) for given, own in pairs)

    asked = [*range(SIZE), *rng.choices(range(SIZE), k=10)]
    rng.shuffle(asked)
    expected = [(row, *item) for row, start in enumerate(asked) for item in depths_above(numbered, start).items()]
    assert sorted(zip(*lineage(kb.index, np.array(asked, np.int32)), strict=True)) == sorted(expected)


def test_lineage_of_nothing_and_without_a_hierarchy(make_kb):
    flat, deep = (open_index(make_kb(entity("A", "a"), entity("B", "b", parents=parents))) for parents in ("", "A"))
    for index, asked in ((flat, [0, 1]), (deep, []), (deep, [0])):
        assert [each.tolist() for each in lineage(index, np.array(asked, np.int32))] == [[], [], []]


def expected_support(own, others, parents, is_contested, is_proper, is_one_word):
    """`others` holds the entities on the document's other shortlists, with their ψ."""

    def named(number):
        return sum(psi for other, psi in others if other == number)

    def below(number):
        return sum(psi for other, psi in others if number in depths_above(parents, other))

    def beside(ancestor):
        return max(below(ancestor) - named(own) - below(own), 0)

    def strength(measure, *depths):
        numbers = [number for number, depth in (depths_above(parents, own) | {own: 0}).items() if depth in depths]
        return log1p(max(map(measure, numbers), default=0) / _FAINT) / log1p(1 / _FAINT)

    kin = {
        "itself": strength(named, 0),
        "parent": strength(named, 1),
        "ancestor": strength(named, 2, 3),
        "descendant": strength(below, 0),
        "sibling": strength(beside, 1),
        "cousin": strength(beside, 2),
    }
    return {
        "itself_named": kin["itself"],
        "one_word_itself_named": kin["itself"] * is_one_word,
        "relative_named": max(kin["parent"], kin["descendant"]),
        "relative_of_namesake": max(kin["parent"], kin["ancestor"], kin["descendant"], kin["sibling"]) * is_contested,
    } | {f"{each}_of_proper_name": value * is_contested * is_proper for each, value in kin.items()}


@pytest.mark.parametrize("seed", range(4))
def test_support_comes_from_the_other_mentions_of_the_same_document(seed):
    rng = random.Random(seed)
    parents, counts = random_parents(rng, 2), [4, 0, 1, 6]
    document_of = [document for document, count in enumerate(counts) for _ in range(count)]
    shortlists = [rng.sample(range(SIZE), rng.choice([0, 1, 8, 8])) for _ in document_of]
    rows = [(query, number, rng.random() / 2) for query, own in enumerate(shortlists) for number in own]
    kinds = np.array([[rng.random() < 0.7 for _ in Kinds._fields] for _ in rows])
    _, entities, psi = map(np.array, zip(*rows, strict=True))
    family = [(row, *item) for row, number in enumerate(entities) for item in depths_above(parents, number).items()]
    documents, offsets = (np.array([0, *accumulate(lengths)]) for lengths in (counts, map(len, shortlists)))

    found = support_features(documents, offsets, entities, Lineage(*np.array(family).T), psi, Kinds(*kinds.T))
    for (query, own, _), kind, values in zip(rows, kinds, found, strict=True):
        others = [row[1:] for row in rows if row[0] != query and document_of[row[0]] == document_of[query]]
        expected = expected_support(own, others, parents, *kind)
        assert dict(zip(SUPPORT_FEATURES, values, strict=True)) == pytest.approx(expected, abs=1e-6)
    assert (found > 0.1).any(axis=0).all()


def random_kb(rng, parents, has_popularity):
    def one(number):
        name, alias = (" ".join(rng.sample(WORDS, rng.randint(1, 3))) for _ in range(2))
        return Entity(
            id_of(number),
            name,
            [rng.choice([alias, alias.upper(), f"{alias} (town)"])],
            definition=rng.choice([None, "A place."]),
            popularity=rng.choice([None, 0, 5, 70, 9000]) if has_popularity else None,
            parents=list(map(id_of, parents[number])),
            priors={name: rng.random()} if rng.random() < 0.2 else {},
        )

    return list(map(one, range(SIZE)))


def expected_standing(entities, parents, popularity, shortlist, container):
    """A shortlist holds the numbers of entities, each with its name that matched and whether that is the mention."""
    has_popularity = any(each.popularity for each in entities)
    priors = {number: dict(entities[number].priors).get(name) for number, name, _ in shortlist}
    namesakes = [number for number, _, is_namesake in shortlist if is_namesake]
    odds = popularity
    if any(priors[number] is not None for number in namesakes):
        odds = {number: log((priors[number] or 0) + LEAST_PRIOR) for number in namesakes}
    words = {number: set(entities[number].canonical_name.split()) for number in priors}
    extensions = [(base, rival) for base in words for rival in list(words)[:_RIVALS] if words[base] < words[rival]]
    spellings = [name.lower().removesuffix(" (town)") for _, name, _ in shortlist]
    holders = {
        n for n, each in enumerate(entities) if container in map(str.lower, (each.canonical_name, *each.aliases))
    }
    for (number, _, is_namesake), spelling in zip(shortlist, spellings, strict=True):
        above, peers = set(depths_above(parents, number)), namesakes if is_namesake else [number]
        is_within, is_contested = bool(above & set(peers)), len(peers) > 1 or spellings.count(spelling) > 1
        rivals = [each for each in peers if holders & set(depths_above(parents, each))] or peers
        yield {
            "popularity": max(popularity[each] for each in peers) / 4,
            "popularity_among_namesakes": is_namesake and odds[number] - max(odds[each] for each in peers),
            "within_namesake": is_within and not has_popularity,
            "within_namesake_if_popular": is_within and has_popularity,
            "within_next_mention": bool(above & holders),
            "namesakes": is_namesake and log(max(sum(exp(odds[n] - max(odds[m] for m in peers)) for n in rivals), 1)),
            "base_of_rivals": not is_namesake and log1p(sum(base == number for base, _ in extensions)),
            "extends_rival": not is_namesake and any(rival == number for _, rival in extensions),
            "contested": is_contested,
            "defined_namesake": is_contested and bool(entities[number].definition),
        }


@pytest.mark.parametrize("has_popularity", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_kb_features_follow_their_definitions(make_kb, seed, has_popularity):
    rng = random.Random(seed)
    parents = random_parents(rng, 1)
    entities = random_kb(rng, parents, has_popularity)
    index = open_index(make_kb(*entities))
    priors, shortlists, records, expected = Priors(index), [], [], []
    popularity = priors.popularity(np.arange(SIZE)).tolist()
    containers = [rng.choice(["", "nowhere", *WORDS]) for _ in range(20)]
    for container in containers:
        shortlist = []
        for number in rng.sample(range(SIZE), rng.choice([0, 1, 5, _RIVALS + 5])):
            name = rng.randrange(*index.entity_names[number : number + 2])
            shortlist.append((number, index.names[name], rng.random() < 0.4))
            records.append((number, name, 0))
        shortlists.append(shortlist)
        expected += expected_standing(entities, parents, popularity, shortlist, container)

    offsets = np.array([0, *accumulate(map(len, shortlists))])
    is_namesake = np.array([row[2] for shortlist in shortlists for row in shortlist])
    found = kb_features(Lexicon(index), priors, offsets, np.array(records, SHORTLISTED), is_namesake, containers)
    for values, features in zip(found.tolist(), expected, strict=True):
        wanted = {name: float(value) for name, value in features.items()}
        assert dict(zip(KB_FEATURES, values, strict=True)) == pytest.approx(wanted, abs=1e-5)
    unused = {name for name, values in zip(KB_FEATURES, found.T, strict=True) if not values.any()}
    assert unused == ({"within_namesake"} if has_popularity else {"within_namesake_if_popular", "popularity"})
