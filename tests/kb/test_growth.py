import json
import multiprocessing
import pickle
import random
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import spacy
from helpers import KB, clusterlink, files_limited_to, links, pipeline, results
from indexes import ADDED, TEXT, check_reads_alike, contents, found, linker, posix, unpacked

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.kb.add import add_to_index
from spacy_clusterlink.kb.cache import open_index, placed_entities_of
from spacy_clusterlink.kb.lock import sole_writer
from spacy_clusterlink.kb.search.searcher import Searcher
from spacy_clusterlink.kb.storage import Lookup, SparseRows, hashes
from spacy_clusterlink.text.normalize import name_words


@pytest.fixture
def kb(tmp_path):
    return KnowledgeBase.build(KnowledgeBase.open(KB).values(), tmp_path / "index")


def grown_and_rebuilt(seed, folder, size=30):
    """Batches that bring new ids, words, letters and types, and that come back to entities of any earlier batch."""
    rng = random.Random(seed)
    words, rows = [], []

    def name():
        return " ".join(rng.choices(words, k=rng.randint(1, 3)))

    def some(make, most):
        return [make() for _ in range(rng.randint(0, most))]

    for batch in range(5):
        words += ["".join(rng.choices("bdfgkжтв"[: 4 + batch], k=rng.randint(3, 5))) for _ in range(8)]
        types = ["Tz", "Ta", "Tm", "Tb", "Tc"][: batch + seed % 2]
        new = [
            Entity(
                f"E{rng.randrange(3 * size)}",
                name(),
                some(name, 3),
                rng.sample(types, rng.randint(0, len(types))),
                rng.choice([None, name()]),
                some(lambda: f"alt{rng.randrange(999)}", 1),
            )
            for _ in range(rng.choice([1, 2, size] if size < 100 else [size]))
        ]
        if rows:
            KnowledgeBase.open(folder / "grown").add(new)
        else:
            KnowledgeBase.build(new, folder / "grown")
        rows += new
    KnowledgeBase.build(rows, folder / "rebuilt")
    return open_index(folder / "grown"), open_index(folder / "rebuilt"), name


@pytest.mark.parametrize("seed", range(8))
def test_a_grown_index_reads_like_a_rebuilt_one(tmp_path, seed):
    grown, rebuilt, _ = grown_and_rebuilt(seed, tmp_path)
    check_reads_alike(grown, rebuilt)
    assert sorted(grown.type_names) == rebuilt.type_names
    assert np.array_equal(grown.trigrams, rebuilt.trigrams)
    numbers = grown.word_numbers(rebuilt.word_hashes)
    for trigram in range(len(grown.trigrams)):
        assert grown.trigram_words.row(trigram)[0].tolist() == sorted(numbers[rebuilt.trigram_words.row(trigram)[0]])


def test_a_grown_index_holds_the_same_kinds_of_array_as_its_base_and_joins_them_on_first_use(tmp_path):
    views = ("_key_items", "_bounds")

    def kinds(table):
        parts = (
            [table]
            if isinstance(table, np.ndarray)
            else [each for name, each in vars(table).items() if name not in views]
        )
        arrays = list(map(np.asarray, parts))
        return type(table), [(a.dtype, a.ndim, a.flags.c_contiguous) for a in arrays]

    grown, _, _ = grown_and_rebuilt(1, tmp_path)
    tables = [name for name, table in vars(grown.base).items() if isinstance(table, np.ndarray | SparseRows | Lookup)]
    assert {"name_words", "by_letters", "name_spellings"} <= set(tables)
    for name in [*tables, "words"]:
        assert name not in vars(open_index(grown.path))
        assert kinds(getattr(grown, name)) == kinds(getattr(grown.base, name)), name


@pytest.mark.parametrize("seed", range(4))
def test_name_scores_are_cosines_under_the_weights_of_the_base(tmp_path, seed):
    grown, _, name = grown_and_rebuilt(seed, tmp_path)
    searcher = Searcher(grown)

    def vector(text):
        return dict(zip(*searcher.lexicon.trigram_vector(text), strict=True))

    for query in (name(), name(), name() + " zzq"):
        asked = vector(query)
        expected = [
            max(sum(w * asked.get(key, 0) for key, w in vector(n).items()) for n in (e.canonical_name, *e.aliases))
            for e in grown
        ]
        scores = dict(searcher.scored_ids((query,), 999, None))
        assert [min(scores.get(id_, 0), 0.99) for id_ in grown.ids] == pytest.approx(
            np.minimum(expected, 0.99), abs=1e-3
        )


def test_pruned_search_finds_what_exhaustive_search_does(tmp_path):
    grown, _, name = grown_and_rebuilt(0, tmp_path, size=300)
    assert len(grown.names) > 2 * 64 * 24
    searcher = Searcher(grown)
    for query in [name() + " zzq" for _ in range(20)]:
        exhaustive = searcher.scored_ids((query,), len(grown), None)  # so many that every name is scored
        assert searcher.scored_ids((query,), 64, None)[:8] == exhaustive[:8]
    for number in range(0, len(grown.names), 50):
        assert number in grown.by_words[hashes(name_words(grown.names[number])).sum()]


@pytest.mark.parametrize("seed", range(3))
def test_entity_scores_are_cosines_under_the_weights_of_the_base(tmp_path, seed):
    grown, _, name = grown_and_rebuilt(seed, tmp_path)
    searcher = Searcher(open_index(grown.path, entity_vectors=True), "entity")

    def features(text):
        words = text.lower().split()
        return words + [(f" {w} "[i : i + n],) for w in words for n in range(2, 6) for i in range(len(w) + 3 - n)]

    def text_of(entity):
        return " ".join([entity.canonical_name, *entity.aliases, *entity.types])

    base = [set(features(text_of(entity))) for entity in grown.base]

    def vector(text):
        total = {}
        for feature in features(text):
            weight = np.log((1 + len(base)) / (1 + sum(feature in held for held in base))) + 1
            total[feature] = total.get(feature, 0) + weight
        norm = np.linalg.norm(list(total.values()))
        return {feature: weight / norm for feature, weight in total.items()}

    vectors = [vector(text_of(entity)) for entity in grown]
    for query in (name(), name() + " zzq"):
        expected = [sum(weight * other.get(f, 0) for f, weight in vector(query).items()) for other in vectors]
        scores = dict(searcher.scored_ids((query,), 999, None))
        assert [scores.get(id_, 0) for id_ in grown.ids] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("vectors", ["name", "entity"])
def test_added_names_are_found_and_linked(kb, vectors):
    assert "A:1" not in found(linker(kb.path, vectors))
    kb.add(ADDED)
    nlp = linker(kb.path, vectors)
    assert found(nlp) == ["A:1", "X:08"]
    assert nlp(TEXT).ents[0].label_ == "Novelty"
    assert links(nlp, "{Zorblux syndrome}") == links(nlp, "{quuxian fevers}") == ["A:1"]
    assert len({nlp.get_pipe(name).kb.index.fingerprint for name in nlp.pipe_names}) == 1


def test_added_types_definitions_and_alt_ids_count(kb):
    kb.add([Entity("B", "Blick", definition="A comet with a tail."), Entity("C", "Blick", definition="A sour soup.")])
    kb.add(ADDED)
    nlp = pipeline(("cluster_linker", {"kb": str(kb.path), "types": {"NEW": ["Novelty"]}, "nil": False}))
    assert links(nlp, "{Blick} is a comet.") + links(nlp, "{Blick} is a soup.") == ["B", "C"]
    assert links(nlp, "{fever|NEW}") == ["A:1"]
    scores, span = LinkingScores(open_index(kb.path)), {"start": 0, "end": 16}
    scores.add({"text": TEXT, "spans": [span | {"kb_ids": ["OLD:1"]}]}, {"spans": [span | {"kb_id": "A:1"}]})
    assert scores.summary()["accuracy"] == scores.summary()["recall_at"]["1"] == 100


def test_rows_with_a_known_id_or_alt_id_become_aliases(tmp_path):
    odd = 'é"]['
    base = [Entity("1", "one", alt_ids=["old", odd, "2"]), Entity("2", "two", definition="First.")]
    kb = KnowledgeBase.build(base, tmp_path)
    rows = [
        Entity("old", "uno", ["eins"], ["Number"]),
        {"concept_id": odd, "canonical_name": "un"},
        Entity("2", "dos", definition="Second."),
        Entity("2", "deux"),
        Entity("3", "three", alt_ids=["iii"]),
        Entity("iii", "tres"),
    ]
    kb.add(rows)
    kb.add([Entity("iii", "trois")])
    assert list(kb.values()) == [
        Entity("1", "one", ["uno", "eins", "un"], ["Number"], alt_ids=["old", odd, "2"]),
        Entity("2", "two", ["dos", "deux"], definition="First."),
        Entity("3", "three", ["tres", "trois"], alt_ids=["iii"]),
    ]
    before = contents(tmp_path)
    kb.add(rows)
    kb.add([])
    assert contents(tmp_path) == before


def test_an_addition_changes_the_fingerprint_and_no_file_of_the_base(kb):
    def state():
        return {file.name: (file.stat().st_ino, file.stat().st_mtime_ns) for file in kb.path.glob("*.npy")}

    before, fingerprints = state(), {kb.index.fingerprint}
    for entity in ADDED:
        kb.add([entity])
        fingerprints.add(kb.index.fingerprint)
    assert state() == before
    assert len(fingerprints) == 3
    assert len(list(kb.path.iterdir())) == len(before) + 2
    assert json.loads((kb.path / "index.json").read_text())["version"] == 3


def test_a_rebuild_in_place_gives_a_whole_index_again(kb, tmp_path):
    whole = KnowledgeBase.build([*kb.values(), *ADDED], tmp_path / "whole")
    kb.add(ADDED)
    nlp = linker(kb.path)
    nlp(TEXT)
    assert contents(KnowledgeBase.build(kb.values(), kb.path).path) == contents(whole.path)
    assert found(nlp) == ["A:1", "X:08"]
    with pytest.raises(ClusterlinkError, match="rebuilt while it was open"):
        nlp.to_bytes()


@pytest.mark.parametrize("earlier", [0, 1])
def test_an_open_index_stays_as_it_was_opened(kb, tmp_path, earlier):
    kb.add(ADDED[:earlier])
    nlp = linker(kb.path)
    expected = results(nlp(TEXT).ents)
    opened = nlp.get_pipe("cluster_linker").kb
    entities = dict(kb)
    kb.add(ADDED)
    nlp.to_disk(tmp_path / "saved")
    for same in (nlp, spacy.load(tmp_path / "saved"), linker("gone.csv").from_bytes(nlp.to_bytes())):
        assert results(same(TEXT).ents) == expected
    assert dict(pickle.loads(pickle.dumps(opened))) == entities != dict(kb)  # as a worker process gets it


@pytest.mark.parametrize("vectors", ["name", "entity"])
def test_a_saved_pipeline_holds_the_additions(kb, tmp_path, monkeypatch, vectors):
    kb.add(ADDED)
    nlp = linker(kb.path, vectors)
    nlp.to_disk(tmp_path / "saved")
    data, expected = nlp.to_bytes(), results(nlp(TEXT).ents)
    shutil.rmtree(kb.path)
    monkeypatch.setenv("CLUSTERLINK_CACHE", str(tmp_path / "cache"))
    assert results(spacy.load(tmp_path / "saved")(TEXT).ents) == expected
    assert not (tmp_path / "cache").exists()
    assert results(linker("gone.csv", vectors).from_bytes(data)(TEXT).ents) == expected


def test_only_a_folder_of_ones_own_can_be_added_to():
    cached = KnowledgeBase.open(KB)
    before = contents(cached.path)
    with pytest.raises(ClusterlinkError, match=r"belongs to the cache.*clusterlink index KB --output DIR"):
        cached.add(ADDED)
    assert contents(cached.path) == before


def test_a_second_writer_is_refused(kb):
    with sole_writer(kb.path):
        for write in (lambda: kb.add(ADDED), lambda: KnowledgeBase.build(ADDED, kb.path)):
            with pytest.raises(ClusterlinkError, match="another process is writing"):
                write()
        assert "A:1" not in KnowledgeBase.open(kb.path)
    kb.add(ADDED)


@posix
@pytest.mark.slow
def test_racing_writers_lose_nothing_and_readers_see_no_damage(kb):
    def write(tag):
        for number in range(10):
            while f"{tag}{number}" not in (opened := KnowledgeBase.open(kb.path)):
                try:
                    opened.add([Entity(f"{tag}{number}", "racer")])
                except ClusterlinkError as error:
                    assert "another process is writing" in str(error)

    rival = multiprocessing.get_context("fork").Process(target=write, args=["u"])
    rival.start()
    write("v")
    rival.join()
    assert rival.exitcode == 0
    assert len(KnowledgeBase.open(kb.path)) == len(kb) + 20


def test_bad_input_adds_nothing(kb):
    kb.add([Entity("P", "pea", alt_ids=["both"]), Entity("Q", "queue", alt_ids=["both"])])
    before = contents(kb.path)
    for bad, message in (({"concept_id": "2"}, "Entity 3: 'canon"), (Entity("both", "b"), "Entity 3.*'P' and 'Q'")):
        with pytest.raises(ClusterlinkError, match=message):
            kb.add([*ADDED, bad])
    assert contents(kb.path) == before


@posix
def test_a_write_that_runs_out_of_room_adds_nothing(kb):
    kb.add(ADDED[:1])
    before = contents(kb.path)
    with pytest.raises(ClusterlinkError, match="nothing was added"), files_limited_to(2000):
        kb.add(ADDED)
    assert contents(kb.path) == before


KILLED = """
import os, signal, sys
from spacy_clusterlink import Entity, KnowledgeBase

for step, folder in enumerate(sys.argv[1:]):
    if os.fork() == 0:
        steps = iter(range(99))

        def watch(event, arguments):
            is_change = event in ("os.rename", "os.remove") or (event == "open" and "draft" in str(arguments[0]))
            if is_change and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)
        KnowledgeBase.open(folder).add([Entity("K", "killed")])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@posix
@pytest.mark.slow
def test_a_kill_at_any_step_leaves_a_whole_index(kb, tmp_path):
    kb.add(ADDED)
    folders = [shutil.copytree(kb.path, tmp_path / str(step)) for step in range(12)]
    statuses = subprocess.check_output([sys.executable, "-c", KILLED, *folders]).split()
    assert (int(statuses[0]), int(statuses[-1])) == (-signal.SIGKILL, 0)
    before = dict(kb)
    kb.add([Entity("K", "killed")])
    after = dict(kb)
    kb.add([Entity("L", "later")])
    for folder in folders:
        survivor = KnowledgeBase.open(folder)
        assert dict(survivor) in (before, after)
        KnowledgeBase.build(ADDED, shutil.copytree(folder, tmp_path / f"rebuilt-{folder.name}"))
        survivor.add([Entity("K", "killed")])
        survivor.add([Entity("L", "later")])
        assert contents(folder) == contents(kb.path)


def test_damaged_additions_are_explained(kb):
    kb.add(ADDED)
    [file] = kb.path.glob("*.npz")
    content = file.read_bytes()
    for harmed in (content[:-1], content.replace(b"Zorblax", b"Zorblux"), bytes(len(content))):
        file.write_bytes(harmed)
        with pytest.raises(ClusterlinkError, match=r"damaged \(additions"):
            KnowledgeBase.open(kb.path)


def test_format_1_can_be_added_to(tmp_path):
    for index in unpacked("pipeline-v1.zip", tmp_path).glob("*/index"):
        KnowledgeBase.open(index).add(ADDED)
    assert found(spacy.load(tmp_path)) == ["A:1", "X:08"]


def test_format_2_opens_whole_and_can_be_added_to(kb, tmp_path):
    """The sample is kb.jsonl with each of `ADDED` added in turn. Never make this file again."""
    stored = KnowledgeBase.open(unpacked("index-v2.zip", tmp_path / "stored"))
    kb.add(ADDED)
    assert dict(stored) == dict(kb)
    stored.add([Entity("OLD:1", "blorp pox")])
    assert found(linker(stored.path), TEXT + " Blorp pox.") == ["A:1", "X:08", "A:1"]


@pytest.mark.slow
def test_the_command_reports_what_it_added(kb, tmp_path):
    table = tmp_path / "new.csv"
    table.write_text("id,name,aliases\nA:1,Zorblax syndrome,ZS\nX:08,glomerular shutdown,\nX:08,renal stoppage,\n")
    result = clusterlink("index", table, "--add", "--output", kb.path)
    assert "Added 1 new entity with 2 names, and 2 aliases to 1 known entity" in result.stderr
    assert found(linker(kb.path)) == ["A:1", "X:08"]


def test_an_ambiguous_row_is_named_by_its_line(kb, tmp_path):
    kb.add([Entity("P", "pea", alt_ids=["both"]), Entity("Q", "queue", alt_ids=["both"])])
    (tmp_path / "new.csv").write_text("id,name\nR,are\nboth,bee\n")
    with pytest.raises(ClusterlinkError, match=r"new\.csv, line 3: the id 'both'"):
        add_to_index(placed_entities_of(tmp_path / "new.csv"), kb.path)


@pytest.mark.slow
def test_the_command_refuses_a_folder_that_is_no_index(tmp_path):
    result = clusterlink("index", KB, "--add", "--output", tmp_path)
    assert result.returncode == 2
    assert "not an index folder. Build one with" in result.stderr
    assert not any(tmp_path.iterdir())
