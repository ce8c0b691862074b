"""What the tests of growing, correcting and walking an index share."""

import sys
import zipfile

import numpy as np
import pytest
from helpers import SAMPLES, pipeline

from spacy_clusterlink import Entity
from spacy_clusterlink.kb.citations import citation_counts
from spacy_clusterlink.kb.storage import hashes, row_items
from spacy_clusterlink.text.normalize import name_words

ADDED = [
    Entity("A:1", "Zorblax syndrome", ["quuxian fever"], ["Novelty"], "A fever of travellers.", ["OLD:1"]),
    Entity("X:08", "sudden glomerular shutdown", types=["Novelty"]),
]
TEXT = "Zorblax syndrome led to sudden glomerular shutdown."
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals and resource limits")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def linker(kb, vectors="name"):
    config = {"kb": str(kb)}
    generator = ("tfidf_candidates", config | {"vectors": vectors})
    return pipeline(("mention_finder", config), generator, ("cluster_linker", config))


def found(nlp, text=TEXT):
    return [ent.kb_id_ for ent in nlp(text).ents]


def unpacked(sample, folder):
    with zipfile.ZipFile(SAMPLES / sample) as archive:
        archive.extractall(folder)
    return folder


def worded(index, rows, numbers):
    items, offsets = row_items(rows.offsets, numbers)
    return [index.words.take(row) for row in np.split(rows.columns[items], offsets[1:-1])]


def check_reads_alike(grown, rebuilt):
    assert list(grown) == list(rebuilt)
    assert [grown.number(f"E{n}") for n in range(99)] == [rebuilt.number(f"E{n}") for n in range(99)]
    assert list(grown.names) == grown.names[:] == list(rebuilt.names)
    for table in ("entity_names", "name_entities", "name_spellings"):
        assert np.array_equal(getattr(grown, table), getattr(rebuilt, table))
    assert np.array_equal(citation_counts(grown), citation_counts(rebuilt))
    for types in map(frozenset, [["Tz"], ["Ta", "Tb"]]):
        assert np.array_equal(grown.entities_of_types(types), rebuilt.entities_of_types(types))

    names, entities = np.arange(len(grown.names)), np.arange(len(grown))
    assert worded(grown, grown.name_words, names) == worded(rebuilt, rebuilt.name_words, names)
    for name in rebuilt.names:
        key = hashes(name_words(name)).sum()
        assert grown.by_words[key].tolist() == rebuilt.by_words[key].tolist()
        assert grown.names_with_letters(name) == rebuilt.names_with_letters(name)
    profiles = [list(map(set, worded(index, index.profiles, entities))) for index in (grown, rebuilt)]
    assert profiles[0] == profiles[1]

    numbers = grown.word_numbers(rebuilt.word_hashes)
    assert grown.words.take(numbers) == list(rebuilt.words)
    assert np.array_equal(grown.word_entity_counts[numbers], rebuilt.word_entity_counts)
    for word, number in enumerate(numbers):
        assert grown.word_names.row(number)[0].tolist() == rebuilt.word_names.row(word)[0].tolist()
    assert grown.word_entity_counts.sum() == rebuilt.word_entity_counts.sum()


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
