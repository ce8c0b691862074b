import random
from dataclasses import replace

import pytest
from helpers import KB, clusterlink, files_limited_to, links
from indexes import (
    ADDED,
    TEXT,
    check_reads_alike,
    check_tables,
    contents,
    found,
    linker,
    posix,
    random_entities,
    unpacked,
)

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, Linker
from spacy_clusterlink.entity import merged
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.lock import sole_writer
from spacy_clusterlink.kb.search.searcher import Searcher
from spacy_clusterlink.run.provenance import changes, provenance


@pytest.fixture
def kb(tmp_path):
    return KnowledgeBase.build([*KnowledgeBase.open(KB).values(), *ADDED[:1]], tmp_path / "index")


def change_at_random(rng, kb, expected):
    """The same change to the index and to a dict."""
    action = rng.choice(["add", "replace", "remove", "remove", "alias"])
    if action == "remove":
        ids = rng.sample(sorted(expected), rng.randint(0, len(expected) - 1) // rng.choice([1, 4]))
        kb.remove(ids)
        for id_ in ids:
            del expected[id_]
    elif action == "alias":
        entity = rng.choice(list(expected.values()))
        kb.remove_aliases(entity.concept_id, entity.aliases[:1])
        expected[entity.concept_id] = replace(entity, aliases=entity.aliases[1:])
    else:
        rows = [replace(e, types=rng.sample(["Tz", "Ta"], 1)) for e in random_entities(rng, rng.choice([1, 8]), 0.5)]
        getattr(kb, action)(rows)
        for row in rows if action == "replace" else ():
            expected.pop(row.concept_id, None)
        for row in rows:
            expected[row.concept_id] = merged(*filter(None, [expected.get(row.concept_id), row]))


@pytest.mark.parametrize("seed", range(10))
def test_a_corrected_index_reads_like_a_rebuilt_one(tmp_path, seed):
    rng = random.Random(seed)
    kb = KnowledgeBase.build(random_entities(rng, 25, rng.choice([0, 0.2, 0.8])), tmp_path / "corrected")
    expected = dict(kb)
    for step in range(9):
        change_at_random(rng, kb, expected)
        assert list(kb.items()) == sorted(expected.items())
        check_tables(kb)
        if step % 4 == 0:
            check_reads_alike(kb.index, KnowledgeBase.build(expected.values(), tmp_path / "rebuilt").index)
    assert not [number for number in range(30) if f"E{number}" not in expected and f"old{number}" in kb]
    for vectors in ("name", "entity"):
        searcher = Searcher(open_index(kb.path, entity_vectors=vectors == "entity"), vectors)
        assert sorted(id_ for id_, _ in searcher.scored_ids(("name",), 99, None)) == list(kb)


@pytest.mark.parametrize("vectors", ["name", "entity"])
def test_what_is_removed_is_not_found_linked_or_listed(kb, vectors):
    nlp = linker(kb.path, vectors)
    own = nlp.get_pipe("cluster_linker").kb
    assert found(nlp, "Quuxian fever.") == ["A:1"]
    own.remove_aliases("A:1", "quuxian fever")
    assert "A:1" not in found(nlp, "Quuxian fever.")
    assert "quuxian fever" not in own.alias_to_cuis
    assert found(nlp, TEXT)[0] == "A:1"
    own.remove("A:1")
    for same in (nlp, linker("gone.csv", vectors).from_bytes(nlp.to_bytes())):
        assert "A:1" not in found(same, TEXT) + links(same, "{Zorblax syndrome}")
    assert not {"A:1", "OLD:1"} & {*own, *filter(own.__contains__, ["A:1", "OLD:1"])}
    own.add([Entity("OLD:1", "Zorblax syndrome")])
    assert found(nlp, TEXT)[0] == "OLD:1"


def test_a_removed_alias_is_no_longer_a_learned_synonym(tmp_path):
    rows = [Entity(noun, f"renal {noun}", [f"zork {noun}"]) for noun in ("cyst", "stone", "pain")]
    kb = KnowledgeBase.build(rows, tmp_path)
    assert len(kb.index.substitutes.columns)
    kb.replace([replace(row, aliases=()) for row in rows])
    assert not len(kb.index.substitutes.columns)
    document = {"text": "zork", "spans": [{"start": 0, "end": 4}]}
    assert next(Linker(kb).link([document]))["spans"][0]["kb_id"] is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda kb: kb.remove(["A:1", "typo"]), "no entity 'typo'"),
        (lambda kb: kb.remove("OLD:1"), "an alt id of 'A:1'"),
        (lambda kb: kb.remove(list(kb)), "every entity"),
        (lambda kb: kb.remove_aliases("A:1", "Quuxian fever"), "as the KB does: 'quuxian fever'"),
        (lambda kb: kb.remove_aliases("A:1", "Zorblax syndrome"), "main name"),
        (lambda kb: kb.replace([Entity("A:1", "new"), {"concept_id": "2"}]), "Entity 2"),
        (lambda _: KnowledgeBase.open(KB).remove("X:08"), "belongs to the cache"),
    ],
)
def test_a_bad_change_changes_nothing(kb, change, message):
    before = contents(kb.path)
    with pytest.raises(ClusterlinkError, match=message):
        change(kb)
    assert contents(kb.path) == before


@posix
def test_a_removal_waits_for_no_writer_and_survives_a_full_disk(kb):
    before = contents(kb.path)
    with pytest.raises(ClusterlinkError, match="another process"), sole_writer(kb.path):
        kb.remove("A:1")
    with pytest.raises(ClusterlinkError, match="nothing was added or changed"), files_limited_to(2000):
        kb.remove("A:1")
    assert contents(kb.path) == before


def test_only_a_removed_entity_makes_a_runs_results_stale(kb):
    def made_by():
        return provenance([kb.index], None, None, {}, [])

    first = made_by()
    kb.remove_aliases("A:1", "quuxian fever")
    assert not changes(first, made_by(), may_grow=True)
    kb.remove("A:1")
    second = made_by()
    kb.add([Entity("B", "bee")])
    assert changes(first, made_by(), may_grow=True) == "the KB"
    assert not changes(second, made_by(), may_grow=True)


def test_format_2_can_be_corrected(tmp_path):
    kb = KnowledgeBase.open(unpacked("index-v2.zip", tmp_path))
    expected = dict(kb) | {"X:08": Entity("X:08", "shutdown", popularity=3, parents=["A:1"])}
    del expected["A:1"]
    kb.remove("A:1")
    kb.replace([expected["X:08"]])
    assert dict(KnowledgeBase.open(tmp_path)) == expected


def test_format_3_opens_whole_and_can_be_changed(tmp_path):
    """The sample had "3" and the alias "Hg" removed, and then "4" added. Never make this file again."""
    kb = KnowledgeBase.open(unpacked("index-v3.zip", tmp_path))
    assert list(kb.values()) == [
        Entity(
            "1", "mercury", ["quicksilver"], ["Metal"], "A liquid.", ["old"], 0.1, ["2"], ["Z:80"], {"mercury": 0.7}
        ),
        Entity("2", "heavy metal", parents=["3", "4"]),
        Entity("4", "element", popularity=123456789012, parents=["absent"], xrefs=["Q:1"], priors={"element": 0.9}),
    ]
    check_tables(kb)
    kb.add([Entity("3", "matter")])
    assert kb.ancestors("old") == ["2", "3", "4"]
    assert found(linker(tmp_path), "Quicksilver is an element.") == ["1", "4"]


@pytest.mark.slow
def test_the_command_replaces_and_removes_in_one_step(tmp_path):
    rows = [Entity("a=1", "one", ["x=y", "uno"]), Entity("2", "two", ["dos"]), Entity("3", "three")]
    folder = KnowledgeBase.build(rows, tmp_path / "index").path
    (table := tmp_path / "fixes.csv").write_text("id,name\n2,deux\n4,four\n")
    for flags in ([table, "--remove", "3"], ["--replace"], [], [table, "--add", "--replace"], ["--remove-alias", "2"]):
        assert clusterlink("index", *flags, "--output", folder).returncode == 2
    result = clusterlink("index", table, "--replace", "--remove", "3", "--remove-alias", "a=1=x=y", "-o", folder)
    assert "Added 1 entity, and corrected 2 entities, and removed 1 entity" in result.stderr
    assert "Removed 1 entity" in clusterlink("index", "--remove", "4", "-o", folder).stderr
    assert list(KnowledgeBase.open(folder).values()) == [Entity("2", "deux"), Entity("a=1", "one", ["uno"])]
