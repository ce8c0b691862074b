import copy
from pathlib import Path

import numpy as np
import pytest
from helpers import partition
from streams import entry, run

from spacy_clusterlink.streaming.clustering.clusters import Entry
from spacy_clusterlink.streaming.encoders.name_vectors import THRESHOLD, name_entry
from spacy_clusterlink.streaming.memory import search
from spacy_clusterlink.streaming.memory.vector_index import VectorIndex
from spacy_clusterlink.streaming.memory.vectors import dense_block, sparse_block
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.storage import parsed_state, read_state, state_bytes
from spacy_clusterlink.streaming.stream import Stream

KINDS = ("sparse", "features", "dense", "hybrid")


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(search, "EXACT_ROWS", 40)


def mentions(kind, count, entities=150):
    """Noisy copies of some entities. One of them is so frequent that it overfills its lists."""
    if kind in ("dense", "hybrid"):
        pytest.importorskip("faiss")
    random = np.random.default_rng(0)
    letters, meanings = random.integers(0, 900, (entities, 30)), random.standard_normal((entities, 24))
    made = []
    for number in range(count):
        entity = random.integers(entities) * (random.random() < 0.7)
        name = dict.fromkeys([*letters[entity].tolist(), *random.integers(0, 900, 2).tolist()], 1.0)
        meaning = meanings[entity] + 0.2 * random.standard_normal(24)
        vector = {
            "sparse": (sparse_block(name),),
            "features": (sparse_block(name, 0.9), sparse_block({number // 5: 1.0}, 0.1)),
            "dense": (dense_block(meaning),),
            "hybrid": (sparse_block(name, 0.5), dense_block(meaning, 0.5)),
        }[kind]
        made.append(Entry(str(entity), "", str(number), vector))
    return made


@pytest.mark.parametrize("floor", [0.1, 0.5, 0.82])
def test_sparse_search_is_exact_in_a_large_memory_as_vectors_come_and_go(large, floor):
    random, index, held, found = np.random.default_rng(0), VectorIndex(), [], 0
    finder, matrix = search.Search(index), np.zeros((900, 150))
    for _ in range(900):
        row = np.zeros(150)
        row[np.minimum(random.zipf(1.3, 5), 149)] = random.random(5)
        row /= np.linalg.norm(row)
        rows, scores = finder.above(entry(row).vector, floor)
        assert sorted(rows) == np.flatnonzero(matrix @ row > floor).tolist()
        assert np.allclose(scores, matrix[rows] @ row)
        found += len(rows)
        held.append(index.add(entry(row).vector))
        matrix[held[-1]] = row
        if len(held) > 250:
            index.remove(gone := held.pop(random.integers(len(held))))
            matrix[gone] *= gone in held
    assert found


def test_long_names_that_differ_in_one_word_are_not_all_compared():
    random, index = np.random.default_rng(0), VectorIndex()
    core = "regional centre research tropical plant animal health"
    words = ["".join(random.choice(list("bdfgklmnprtvz"), 7)) for _ in range(501)]
    rows = [index.add(name_entry(f"{word} {core}", "").vector) for word in words[1:]]
    finder = search.Search(index)
    assert len(finder._lists().reaching(name_entry(f"{words[0]} {core}", "").vector[0], THRESHOLD)) < 50
    assert sorted(finder.above(name_entry(core, "").vector, THRESHOLD)[0]) == rows


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("policy", ["window", "diversity"])
def test_a_large_memory_finds_the_clusters_of_exact_search_without_a_scan(monkeypatch, kind, policy):
    entries, settings = mentions(kind, 300), Settings(policy=policy, limit=200, threshold=0.78)
    exact = run(Stream(settings), entries)
    monkeypatch.setattr(search, "EXACT_ROWS", 0)
    monkeypatch.setattr(VectorIndex, "dots", None)
    indexed = run(Stream(settings), entries)
    if policy == "window":
        assert partition(indexed) == partition(exact)
    else:  # which may evict another of the mentions that are barely alike
        assert len(set(indexed)) == pytest.approx(len(set(exact)), rel=0.1)
        assert len({*zip(indexed, (each.name for each in entries), strict=True)}) == len(set(indexed))


@pytest.mark.parametrize("kind", KINDS)
def test_a_reloaded_large_memory_proposes_the_same_rows_and_goes_on_identically(large, kind):
    entries, settings = mentions(kind, 150), Settings(policy="window", limit=120, threshold=0.78)
    entries = [entries[at] for at in np.random.default_rng(0).integers(0, len(entries), 420)]  # with twins
    unbroken, reloaded = Stream(settings), Stream(settings)

    def proposed(stream, query):
        return sorted(stream.algorithm.twins[row][0].number for row in stream.algorithm.search.near(query, 0.0)[0])

    for start in range(0, len(entries), 60):
        batch = entries[start : start + 60]
        assert reloaded.add_entries(batch) == unbroken.add_entries(batch)
        reloaded = Stream.from_state(parsed_state(state_bytes(reloaded.to_state()), "state"), settings, "state")
        for each in batch[:15]:
            assert proposed(reloaded, each.vector) == proposed(unbroken, each.vector)
    assert state_bytes(reloaded.to_state()) == state_bytes(unbroken.to_state())


def test_a_stored_memory_with_cells_opens_whole_and_can_be_copied(large):
    entries, settings = mentions("dense", 90), Settings(threshold=0.78, limit=50)
    file, unbroken = Path(__file__).parents[2] / "samples" / "stream-v1-cells.state", Stream(settings)
    stored = Stream.from_state(state := read_state(file), settings, file)
    assert np.array_equal(stored.to_state()["algorithm"]["centres"], state["algorithm"]["centres"])
    unbroken.add_entries(entries[:60])
    assert copy.deepcopy(stored).add_entries(entries[60:]) == unbroken.add_entries(entries[60:])


def test_without_faiss_a_large_dense_memory_is_scanned_and_a_stored_one_opens(large, monkeypatch, caplog):
    entries, settings = mentions("dense", 150), Settings(threshold=0.78)
    with_faiss = Stream(settings)
    with_faiss.add_entries(entries[:100])
    state, expected = state_bytes(with_faiss.to_state()), with_faiss.add_entries(entries[100:])
    monkeypatch.setattr(search, "find_spec", lambda name: None)
    monkeypatch.setattr(search, "_has_faiss", search.cache(search._has_faiss.__wrapped__))
    without = Stream.from_state(parsed_state(state, "state"), settings, "state")
    assert without.add_entries(entries[100:]) == expected
    assert caplog.text.count("pip install faiss-cpu") == 1
