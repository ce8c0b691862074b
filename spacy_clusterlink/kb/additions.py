"""All that has been added to an index, as one archive of arrays. The base's files never change.

It holds each new or changed entity whole, with the rows that take work to derive, and the numbers of the base's
entities that have been removed. Words that the base lacks are numbered after the base's, in the order of their coming.
"""

import io
from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, diags

from ..entity import Entity, fields_of
from ..text.normalize import is_marker
from ..types import Array
from .entity_table import EntityTable, fill_optional_tables
from .index import Index
from .ngrams import count_matrix, idf, ngram_keys, row_norms
from .splice import Splice
from .storage import Folder, Lookup, positions, row_items
from .words import Words, write_entities

_SAMPLED_PROFILES = 1024
# For entities (None) and for each ragged table: the arrays with a row for each of its items. Parents come first.
_CONTENTS: dict[str | None, tuple[str, ...]] = {
    None: (
        "places",
        "ids.offsets",
        "definitions.offsets",
        "alt_ids.offsets",
        "entity_types",
        "profiles.offsets",
        "entity_names",
        "popularity",
        "parent_ids.offsets",
        "xrefs.offsets",
    ),
    "parent_ids.offsets": ("parent_ids.utf8",),
    "xrefs.offsets": ("xrefs.utf8",),
    "ids.offsets": ("ids.utf8",),
    "definitions.offsets": ("definitions.utf8",),
    "alt_ids.offsets": ("alt_ids.utf8",),
    "entity_types": ("types",),
    "profiles.offsets": ("profiles.columns", "profiles.values"),
    "entity_names": ("name_spellings", "name_norms", "names.offsets", "name_words.offsets", "priors"),
    "names.offsets": ("names.utf8",),
    "name_words.offsets": ("name_words.columns", "name_words.values"),
}


class Archive(Folder):
    """A folder's worth of arrays, in memory."""

    def __init__(self, content: bytes | None = None) -> None:
        super().__init__(Path())
        self._arrays: dict[str, Array] = {}
        if content is not None:
            with np.load(io.BytesIO(content), allow_pickle=False) as stored:
                self._arrays.update(stored)
            fill_optional_tables(self)  # format 2 has none of these
            self._arrays.setdefault("removed", np.zeros(0, np.int64))

    def array(self, name: str) -> Array:
        return self._arrays[name]

    def put_array(self, name: str, array: Array) -> None:
        self._arrays[name] = array

    def has(self, name: str) -> bool:
        return name in self._arrays

    def append(self, name: str, rows: Array) -> None:
        self._arrays[name] = np.concatenate([self._arrays[name], rows]) if self.has(name) else rows

    def content(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **self._arrays)  # type: ignore[arg-type, unused-ignore]
        return buffer.getvalue()


def trigram_vectors(base: Index, words: Sequence[str]) -> tuple[csr_matrix, Array, Array]:
    """The words' vectors, and the keys and weights of their columns. A new trigram counts as if one name held it."""
    counts, keys = count_matrix(*ngram_keys(words, [3]), len(words))
    rows = positions(base.trigrams, keys)
    weights = np.where(rows >= 0, base.trigram_weights[rows], idf(np.ones(1), len(base.names)))
    counts.data *= weights[counts.indices]
    return counts, keys, weights


def extended(
    base: Index, earlier: EntityTable | None, entities: Sequence[Entity], removed: Sequence[str], type_names: list[str]
) -> Archive:
    """The earlier additions without the `removed` ids, and with these entities, which replace any of the same id.

    The entities are sorted by id.
    """
    archive = Archive()
    # With nothing to add, one of the base's entities gives the arrays their types, and brings no new word.
    written = entities or [base.entity(0)]
    words = write_entities(archive, [list(map(fields_of, written))], type_names)
    fill_optional_tables(archive)
    archive.put_array("places", _places(base, written))
    _derive(archive, base, None if earlier is None else earlier.folder, words)
    for name in () if entities else chain.from_iterable(_CONTENTS.values()):
        archive.put_array(name, archive.array(name)[: int(name in _CONTENTS)])

    gone = _numbers(base, removed)
    if earlier is not None:
        gone = np.append(gone, earlier.folder.array("removed"))
    archive.put_array("removed", np.setdiff1d(gone, _numbers(base, [entity.concept_id for entity in entities])))
    if earlier is not None:
        rows = Splice.of_rows(_places(earlier, entities), _numbers(earlier, removed), len(earlier))
        splices: dict[str | None, Splice] = {None: rows}
        for parent, names in _CONTENTS.items():
            for name in names:
                old, new, splice = earlier.folder.array(name), archive.array(name), splices[parent]
                if name in _CONTENTS:
                    splices[name] = splice.within(old, new)
                archive.put_array(name, (splice.joined_offsets if name in _CONTENTS else splice.joined)(old, new))
    return archive


def _places(table: EntityTable, entities: Sequence[Entity]) -> Array:
    places = []
    for entity in entities:
        start = bisect_left(table.ids, entity.concept_id)
        places.append((start, start + (start < len(table) and table.ids[start] == entity.concept_id)))
    return np.array(places, np.int64).reshape(-1, 2)


def _numbers(table: EntityTable, ids: Sequence[str]) -> Array:
    return np.array([number for id_ in ids if (number := table.number(id_)) is not None], np.int64)


def _derive(archive: Archive, base: Index, earlier: Folder | None, words: Words) -> None:
    of_names = words.of_names.matrix()
    numbers = _append_words(archive, base, earlier, words.strings, words.hashes)

    def put_rows(name: str, matrix: csr_matrix) -> None:
        archive.put_rows(name, matrix)
        archive.put_array(f"{name}.columns", numbers[matrix.indices])

    put_rows("name_words", of_names)
    archive.put_array("name_norms", row_norms(of_names @ trigram_vectors(base, words.strings)[0]))

    count = of_names.shape[0]
    named = csr_matrix((np.ones(count, np.float32), np.arange(count), archive.array("entity_names"))) @ of_names
    weights = idf(_profile_counts(base, numbers) + 1, len(base) + 1) - 1 + 1e-3
    profiles = (named + words.of_descriptions.matrix()).sign() @ diags(weights)
    put_rows("profiles", (diags(1 / row_norms(profiles)) @ profiles).tocsr())


def _append_words(archive: Archive, base: Index, earlier: Folder | None, words: list[str], hashes: Array) -> Array:
    """Store the added words, earlier ones included, and return the numbers of the given ones."""
    known = earlier.array("word_hashes") if earlier else hashes[:0]
    numbers = word_numbers(base, Lookup.of(known), hashes).astype(np.int32)
    new = np.flatnonzero(numbers < 0)
    numbers[new] = len(base.words) + len(known) + np.arange(len(new))
    if earlier:
        for name in ("words.utf8", "words.offsets", "word_hashes", "word_is_marker"):
            archive.put_array(name, earlier.array(name))
    archive.append_strings("words", (words[word] for word in new))
    archive.append("word_hashes", hashes[new])
    archive.append("word_is_marker", np.array([is_marker(words[word]) for word in new], bool))
    return numbers


def word_numbers(base: Index, added: Lookup, hashes: Array) -> Array:
    rows = added.first(hashes)
    return np.where(rows >= 0, len(base.words) + rows, base.word_numbers(hashes))


def _profile_counts(base: Index, words: Array) -> Array:
    """About how many of the base's entities each word describes.

    The base has a count only for its names. The words of its definitions and types are counted in a sample.
    """
    sample = np.linspace(0, len(base) - 1, min(len(base), _SAMPLED_PROFILES)).round().astype(np.int64)
    seen = np.sort(base.profiles.columns[row_items(base.profiles.offsets, sample)[0]])
    hits = seen.searchsorted(words, "right") - seen.searchsorted(words)
    in_names = np.where(words < len(base.words), base.word_entity_counts.take(words, mode="clip"), 0)
    # One hit is no sign that a word is common.
    return np.maximum(in_names, 1 + (hits - 1) * len(base) / len(sample))
