import numpy as np
import pytest
from helpers import partition
from hypothesis import given
from hypothesis import strategies as st
from streams import entry, points, run

from spacy_clusterlink.streaming.clustering import clusters
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.stream import Stream

LEFT, BRIDGE, RIGHT = (entry(row) for row in ([1, 0, 0], [1, 1, 0], [0, 1, 0]))


def others(count, start=0):
    return [entry([0] * (3 + number) + [1]) for number in range(start, start + count)]


def test_the_older_id_survives_a_merge_even_if_its_cluster_is_smaller():
    stream = Stream(Settings(threshold=0.6))
    left, right, _, _ = stream.add_entries([LEFT, RIGHT, RIGHT, RIGHT]).clusters
    assert stream.add_entries([RIGHT, BRIDGE]) == ([left, left], {right: left})
    assert stream.clusters.ids.resolve(right) == left


def test_a_merge_within_one_document_is_not_reported():
    ids, merged = Stream(Settings(threshold=0.6)).add_entries([LEFT, RIGHT, BRIDGE])
    assert (len(set(ids)), merged) == (1, {})


@pytest.mark.parametrize("returning", [LEFT, BRIDGE, RIGHT], ids=["founder", "variant", "merged"])
def test_every_name_of_an_evicted_entity_regains_its_id(returning):
    for regain_ids in (True, False):
        stream = Stream(Settings(threshold=0.6, limit=3, policy="window", regain_ids=regain_ids))
        ids = run(stream, [LEFT, RIGHT, BRIDGE, *others(50), returning])
        assert (ids[-1] == ids[0]) == regain_ids


def test_a_regained_id_keeps_its_age():
    stream = Stream(Settings(threshold=0.6, limit=3, policy="window"))
    first = stream.add_entries([LEFT]).clusters[0]
    assert set(run(stream, [*others(3), RIGHT, LEFT, BRIDGE])[-3:]) == {first}


def test_namesakes_that_the_vectors_tell_apart_get_different_ids():
    metal, planet = entry([1, 0], name="mercury"), entry([0, 1], name="mercury")
    assert partition(run(Stream(Settings()), [metal, planet, metal, planet])) == [0, 1, 0, 1]


@given(points, st.integers(1, 6), st.sampled_from(["greedy", "grinch"]), st.integers(1, 4))
def test_a_retired_id_never_returns_even_after_the_table_forgets_it(rows, limit, algorithm, per_document):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clusters, "MIN_TABLE_SIZE", 1)
        stream = Stream(Settings(algorithm=algorithm, policy="window", limit=limit, threshold=0.75))
    entries = [entry(row) for row in rows]
    entries = [entries[position] for position in np.random.default_rng(0).integers(0, len(rows), 150)]
    retired = set()
    for start in range(0, len(entries), per_document):
        ids, merged = stream.add_entries(entries[start : start + per_document])
        assert retired.isdisjoint(merged)
        retired |= merged.keys()
        assert retired.isdisjoint([*ids, *merged.values()])


def test_an_id_resolves_for_as_many_merges_as_the_table_holds(monkeypatch):
    monkeypatch.setattr(clusters, "MIN_TABLE_SIZE", 5)
    stream = Stream(Settings(threshold=0.6, limit=3, policy="window"))

    def merge(number):
        left, right, bridge = ([0] * 2 * number + row for row in ([1, 0], [0, 1], [1, 1]))
        stream.add_entries([entry(left), entry(right)])
        return stream.add_entries([entry(bridge)]).merged

    ((retired, survivor),) = merge(0).items()
    for number in range(1, 5):
        merge(number)
    assert stream.clusters.ids.resolve(retired) == survivor
    for number in range(5, 20):
        merge(number)
    assert stream.clusters.ids.resolve(retired) == retired
    first, *_, second = run(stream, [entry([0, 1]), *others(5, 100), entry([0, 1])])
    assert first == second != retired
