"""Evidence from the parts of words."""

import random
from itertools import accumulate
from math import log

import numpy as np
import pytest

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.linking.word_parts import _UNITS, part_features

PIECES = ["glas", "flach", "schleifer", "berg", "mechanik", "Bau", "öl"]


def parts_of(text, least=0):
    words = [f" {word} " for word in text.lower().replace("ö", "o").replace("/", " ").split() if len(word) >= least]
    parts = {word[at : at + 4] for word in words for at in range(len(word) - 3)}
    return parts, {word[:5] for word in words if len(word) >= 6}


@pytest.mark.parametrize("is_grown", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_shared_parts_follow_their_definition(make_kb, seed, is_grown):
    rng = random.Random(seed)

    def name():
        return rng.choice(" /").join("".join(rng.sample(PIECES, rng.randint(1, 3))) for _ in range(rng.randint(1, 2)))

    entities = [Entity(f"E{n}", name(), [name()]) for n in range(12)]
    kb = KnowledgeBase.open(make_kb(*entities[:: 1 + is_grown]))
    if is_grown:
        kb.add(entities[1::2])
    index = kb.index
    held = [parts_of(" ".join([index.entity(n).canonical_name, *index.entity(n).aliases])) for n in range(12)]
    mentions = [name() for _ in range(20)]
    shortlists = [[(n, rng.random() < 0.05) for n in rng.sample(range(12), rng.choice([0, 1, 6]))] for _ in mentions]
    expected = []
    for mention, shortlist in zip(mentions, shortlists, strict=True):
        is_read = len(shortlist) > 1 and not any(exact for _, exact in shortlist)
        for entity, _ in shortlist:
            for kind, parts in enumerate([parts_of(mention, 10)[0], parts_of(mention)[1]]):
                holders = [sum(part in held[n][kind] for n, _ in shortlist) for part in parts & held[entity][kind]]
                expected.append(is_read * sum(log((len(shortlist) + 1) / count) for count in holders) / _UNITS[kind])

    offsets = np.array([0, *accumulate(map(len, shortlists))])
    found = part_features(index, mentions, offsets, *np.array([row for rows in shortlists for row in rows]).T)
    assert found.ravel() == pytest.approx(expected, abs=1e-5)
    assert found.any(axis=0).all()
