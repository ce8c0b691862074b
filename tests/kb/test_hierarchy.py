import pickle
import random

import pytest
from indexes import check_tables, random_entities

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.kb import build, hierarchy, id_order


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
    assert "old" not in kb.cui_to_entity
    assert list(kb) == ["1", "2"]
