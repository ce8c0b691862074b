"""The tables that a process derives from an index's names, against a pass over the names."""

import random
import sys

import numpy as np
import pytest

from spacy_clusterlink import Entity, KnowledgeBase, Linker
from spacy_clusterlink.kb import pages
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.text.normalize import name_words

WORDS = ["renal", "rare", "kidney", "fibrosis", "type", "1", "acute", "почечный", "lung"]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    rng = random.Random(0)
    names = [[" ".join(rng.choices(WORDS, k=rng.randint(1, 10))) for _ in range(2)] for _ in range(400)]
    entities = [Entity(f"E{number}", name, aliases) for number, (name, *aliases) in enumerate(names)]
    return KnowledgeBase.build(entities, tmp_path_factory.mktemp("kb"))


def test_entities_are_found_by_the_initials_of_their_main_names(kb):
    index, table = kb.index, Lexicon(kb.index).initials
    initials = [bytes(word.encode()[0] for word in name_words(index.canonical_name(e))) for e in range(len(index))]
    for asked in {b"zz", *(own[:8] for own in initials)}:
        assert table.bearers(asked).tolist() == [entity for entity, own in enumerate(initials) if own == asked]


def test_the_names_with_some_words_are_all_found(kb):
    rng, known = random.Random(0), Lexicon(kb.index).vocabulary
    held = [set(name_words(name)) for name in kb.index.names]
    for _ in range(50):
        words = name_words(" ".join(rng.choices([*WORDS, "other"], k=rng.randint(1, 5))))
        assert np.unique(known.names_with_all(words)).tolist() == [n for n, own in enumerate(held) if own >= set(words)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what is resident")
def test_finding_lets_go_of_the_pages_of_a_large_index_and_links_the_same(kb, monkeypatch):
    texts, releases, release = list(kb.index.names)[:20], [], pages.MappedPages._release
    expected = list(Linker(kb.path).link(texts))
    monkeypatch.setattr(pages, "MOST_RESIDENT", 0)
    monkeypatch.setattr(pages.MappedPages, "_release", lambda self: releases.append(release(self)))
    assert list(Linker(kb.path).link(texts)) == expected
    assert len(releases) > len(texts)
