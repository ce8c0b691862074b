import gc
import random
import zipfile

import numpy as np
import pytest
from helpers import SAMPLES
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.entity import fields_of, merged
from spacy_clusterlink.kb import build, id_order, words
from spacy_clusterlink.kb.additions import Archive
from spacy_clusterlink.kb.spellings import spelling
from spacy_clusterlink.kb.storage import Folder
from spacy_clusterlink.text.normalize import content_words, name_words

PIECES = [*"IVsA1 ,(-|\n'α中é&", "&amp;", "amp;", "the", "of", "tumours", ", ", " ("]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).filter(str.strip)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@settings(max_examples=100)
@given(st.lists(st.tuples(texts, texts, st.none() | texts), min_size=1, max_size=6))
def test_a_batch_is_normalised_as_its_texts_are_one_by_one(rows):
    entities = [Entity("id", name, [], [type_], definition) for name, type_, definition in rows]
    archive = Archive()
    found = words.write_entities(archive, [list(map(fields_of, entities))], [e.types[0] for e in entities])
    for row, entity in enumerate(entities):
        named, described = ([found.strings[word] for word in table.matrix(row, row + 1).indices] for table in found[2:])
        assert tuple(named) == name_words(entity.canonical_name)
        assert described == content_words(entity.types[0]) + content_words(entity.definition or "")
        assert tuple(archive.array("name_spellings")[row]) == spelling(entity.canonical_name)


@pytest.mark.parametrize("count", [200, 203])  # the last run is on disk, or in memory
def test_the_size_of_a_batch_leaves_no_trace(tmp_path, monkeypatch, caplog, count):
    rng = random.Random(count)
    vocabulary = ["".join(rng.choices("bdfжт", k=3)) for _ in range(12)] + ["the", "?"]

    def names(most):
        return [" ".join(rng.choices(vocabulary, k=rng.randint(1, 3))) for _ in range(rng.randint(1, most))]

    rows = [
        Entity(
            f"{rng.randrange(120)}é", names(1)[0], names(5), names(2)[1:], rng.choice([None, *names(1)]), names(2)[1:]
        )
        for _ in range(count)
    ]
    ids = sorted({row.concept_id for row in rows})
    expected = [merged(*(row for row in rows if row.concept_id == id_)) for id_ in ids]
    whole = KnowledgeBase.build(expected, tmp_path / "whole")
    assert len(whole._index.substitutes.columns)
    for module, sizes in (
        (id_order, {"_RUN": 20, "_BLOCK": 3}),
        (build, {"_TEXTS_AT_ONCE": 17, "_ROWS_AT_ONCE": 11, "_ITEMS_AT_ONCE": 101}),
        (words, {"_WORDS_AT_ONCE": 13}),
    ):
        for name, size in sizes.items():
            monkeypatch.setattr(module, name, size)
    batched = KnowledgeBase.build(rows, tmp_path / "batched")
    assert list(batched.values()) == expected
    assert contents(batched.path) == contents(whole.path)
    repeated = [id_ for id_ in ids if sum(row.concept_id == id_ for row in rows) > 1]
    assert f"{len(repeated)} ids, such as {repeated[0]}," in caplog.text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["batched", "whole"]


def test_a_build_gives_the_tables_of_the_first_release(tmp_path):
    with zipfile.ZipFile(SAMPLES / "pipeline-v1.zip") as archive:
        archive.extractall(tmp_path)
    stored = KnowledgeBase.open(min(tmp_path.glob("*/index")))
    built = KnowledgeBase.build(stored.values(), tmp_path / "again")
    assert built._index.fingerprint == stored._index.fingerprint
    for file in built.path.glob("*.npy"):
        new, old = np.load(file), np.load(stored.path / file.name)
        assert new.dtype == old.dtype, file.name
        assert new == pytest.approx(old, rel=1e-5) if new.dtype.kind == "f" else np.array_equal(new, old), file.name


def test_an_appended_array_is_the_file_of_a_whole_one(tmp_path):
    folder, rows = Folder(tmp_path), np.arange(3_003, dtype=np.uint32).reshape(-1, 3)
    for part in np.split(rows, [0, 1, 1, 10]):
        folder.append("parts", part)
    folder.put_array("whole", rows)
    assert (tmp_path / "parts.npy").read_bytes() == (tmp_path / "whole.npy").read_bytes()


def test_a_failed_build_leaves_the_garbage_collector_as_it_was(tmp_path):
    before = gc.get_threshold()
    with pytest.raises(ClusterlinkError):
        KnowledgeBase.build([], tmp_path)
    assert gc.get_threshold() == before
