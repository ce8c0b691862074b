import pickle
import random

import numpy as np
import pytest

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.kb import build, hierarchy, id_order


def random_entities(rng, count, share):
    """`share` of them have each optional field. Parents may be missing, alt ids, or in a loop."""

    def maybe(value, otherwise=()):
        return value if rng.random() < share else otherwise

    def entity(number):
        names = [f"name {rng.randrange(40)}" for _ in range(rng.randint(1, 3))]
        return Entity(
            f"E{number}",
            names[0],
            names[1:],
            alt_ids=maybe([f"old{number}"]),
            popularity=maybe(rng.choice([0, 1 / 3, 123456789012, 1e300]), None),
            parents=maybe([rng.choice(["E", "E", "old"]) + str(rng.randrange(30)) for _ in range(rng.randint(1, 3))]),
            xrefs=maybe([f'é"{rng.randrange(9)}']),
            priors=maybe({rng.choice(names): rng.random()}),
        )

    return [entity(rng.randrange(30)) for _ in range(count)]


def check_tables(kb):
    """Against what the entities themselves say."""
    index, entities = kb.index, list(kb.values())
    popularity = [np.nan if e.popularity is None else min(e.popularity, 3.4028234e38) for e in entities]
    priors = [dict(e.priors).get(name, np.nan) for e in entities for name in (e.canonical_name, *e.aliases)]
    for table, expected in ((index.popularity, popularity), (index.name_priors, priors)):
        assert table.dtype == np.float32
        assert table.tolist() == pytest.approx([] if np.isnan(expected).all() else expected, nan_ok=True)

    meant = {id_: e.concept_id for e in entities for id_ in e.alt_ids} | {id_: id_ for id_ in kb}
    parents = {e.concept_id: list(dict.fromkeys(meant.get(id_, id_) for id_ in e.parents)) for e in entities}
    offsets, columns = index.parents
    assert (offsets.dtype, columns.dtype, index.child_counts.dtype) == (np.int64, np.int32, np.int32)
    if not any(parents.values()):
        assert len(offsets) == len(index.child_counts) == 0
    else:
        assert np.diff(offsets).tolist() == list(map(len, parents.values()))
        pairs = set(zip((id_ for row in parents.values() for id_ in row), columns.tolist(), strict=True))
        assert len(pairs) == len(dict(pairs)) == len(set(columns.tolist()))
        assert all(number == index.number(id_) if id_ in meant else number >= len(kb) for id_, number in pairs)
        assert index.child_counts.tolist() == [sum(id_ in row for row in parents.values()) for id_ in kb]

    above = {id_: set(row) & set(parents) for id_, row in parents.items()}
    for _ in range(5):
        above = {id_: ids.union(*map(above.get, ids)) for id_, ids in above.items()}
    for id_ in kb:
        assert sorted(kb.ancestors(id_)) == sorted(above[id_] - {id_})
        assert sorted(kb.descendants(id_)) == [other for other in kb if id_ in above[other] and other != id_]
    assert all(kb[alt_id].concept_id == id_ for alt_id, id_ in meant.items())


@pytest.mark.parametrize("seed", range(12))
def test_built_and_grown_indexes_keep_what_the_entities_say(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    batches = [random_entities(rng, rng.choice([2, 15]), rng.choice([0, 0.1, 0.8])) for _ in range(3)]
    grown = KnowledgeBase.build(batches[0], tmp_path / "grown")
    check_tables(grown)
    for batch in batches[1:]:
        grown.add(batch)
        check_tables(grown)
    check_tables(pickle.loads(pickle.dumps(grown)))
    for module, size in ((id_order, "_RUN"), (build, "_TEXTS_AT_ONCE"), (hierarchy, "_ROWS_AT_ONCE")):
        monkeypatch.setattr(module, size, 2)
    rebuilt = KnowledgeBase.build([entity for batch in batches for entity in batch], tmp_path / "rebuilt")
    check_tables(rebuilt)
    assert dict(grown) == dict(rebuilt)


def test_the_fields_come_back_exactly_and_merge(tmp_path):
    first = Entity("1", "a", ["b"], popularity=123456789.123, parents=["gone"], xrefs=["X:1"], priors={"b": 0.1})
    assert KnowledgeBase.build([first], tmp_path)["1"] == first
    second = Entity("1", "c", popularity=5, parents=["2"], xrefs=["X:2"], priors={"c": 0.3})
    assert KnowledgeBase.build([first, second], tmp_path)["1"] == Entity(
        "1", "a", ["b", "c"], (), None, (), 123456789.123, ["gone", "2"], ["X:1", "X:2"], {"b": 0.1, "c": 0.3}
    )


def test_each_field_changes_the_fingerprint(tmp_path):
    fields = [{}, {"popularity": 1}, {"priors": {"a": 1}}, {"parents": ["2"]}, {"xrefs": ["2"]}]
    assert len({KnowledgeBase.build([Entity("1", "a", **some)], tmp_path).index.fingerprint for some in fields}) == 5


def test_a_long_loop_is_walked_once_and_nearest_first(tmp_path):
    ids = list(map(str, range(5000)))
    kb = KnowledgeBase.build([Entity(id_, "a", parents=[ids[n - 1]]) for n, id_ in enumerate(ids)], tmp_path)
    assert kb.descendants("0") == ids[1:]
    assert kb.ancestors("0") == ids[:0:-1]
    with pytest.raises(KeyError):
        kb.ancestors("unknown")


def test_an_id_outranks_an_alt_id(tmp_path):
    kb = KnowledgeBase.build([Entity("1", "a", alt_ids=["2", "old"]), Entity("2", "b")], tmp_path)
    assert (kb["2"].canonical_name, kb["old"].canonical_name) == ("b", "a")
    assert "old" in kb
    assert "other" not in kb
    assert list(kb) == ["1", "2"]
