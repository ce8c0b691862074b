"""An index that has been added to, read as though it had been built whole.

Entities and names have the numbers that a full build would give them. The base's text and sparse matrices stay
mapped, behind views. The arrays with a single number for each entity, name or word are joined in memory on first use.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_matrix

from ..errors import ClusterlinkError
from .additions import Archive, trigram_vectors, word_numbers
from .entity_table import EntityTable
from .index import Index
from .manifest import Manifest, base_manifest, damaged, parsed_manifest, read_manifest
from .ngrams import row_norms
from .splice import Splice, SplicedArray, SplicedLookup, SplicedStrings, SummedRows
from .storage import Array, Lookup, SparseRows, offsets_of, owners

ValueT = TypeVar("ValueT")


def _lazy(method: Callable[[Any], ValueT]) -> ValueT:
    """A `cached_property` that mypy lets stand for an attribute of the parent class."""
    return cast(ValueT, cached_property(method))


def load_index(path: Path) -> Index:
    """The index in a folder, with all that has been added to it."""
    while True:
        manifest = parsed_manifest(path)
        try:
            return _load(path, read_manifest(path))
        except ClusterlinkError:
            if parsed_manifest(path) == manifest:  # or else a writer has just replaced a file that it named
                raise


def _load(path: Path, manifest: Manifest) -> Index:
    if "additions" not in manifest:
        return Index(path, manifest)
    base = Index(path, base_manifest(manifest))
    try:
        return GrownIndex(base, manifest, (path / manifest["additions"]).read_bytes())
    except (FileNotFoundError, BadZipFile, KeyError, ValueError, EOFError, IndexError) as error:
        raise damaged(path, manifest["additions"]) from error


class GrownIndex(Index):
    def __init__(self, base: Index, manifest: Manifest, additions: bytes) -> None:
        self.base, self.manifest, self.additions = base, manifest, additions
        self.path, self.folder, self.has_entity_vectors = base.path, base.folder, base.has_entity_vectors
        self.fingerprint, self.type_names = manifest["fingerprint"], manifest["types"]
        self.entities_of_types = lru_cache(maxsize=64)(self._entities_of_types)

        self._archive = archive = Archive(additions)
        self.added = added = EntityTable(archive, self.type_names)
        self.entity_splice = entities = Splice.of_rows(archive.array("places"), len(base))
        self._name_splice = names = entities.within(base.entity_names, added.entity_names)
        self.ids = SplicedStrings(entities, base.ids, added.ids)
        self.names = SplicedStrings(names, base.names, added.names)
        self._definitions = SplicedStrings(entities, base._definitions, added._definitions)
        self._alt_ids = SplicedStrings(entities, base._alt_ids, added._alt_ids)
        self._types = _view(entities.within(base._entity_types, added._entity_types), base._types, added._types)
        self.name_spellings = _view(names, base.name_spellings, archive.array("name_spellings"))

        self._added_words, end = archive.strings("words"), np.array([len(base.words)])
        words = Splice(end, end, np.array([0, len(self._added_words)]), len(base.words))
        self.words = SplicedStrings(words, base.words, self._added_words)

    def __reduce__(self) -> tuple[Any, ...]:
        """The next addition deletes the archive that this one was read from, so a worker gets a copy."""
        return GrownIndex, (self.base, self.manifest, self.additions)

    def _held_files(self) -> dict[str, bytes]:
        return super()._held_files() | {self.manifest["additions"]: self.additions}

    def number(self, concept_id: str) -> int | None:
        if (number := self.base.number(concept_id)) is not None:
            return int(self.entity_splice.base_numbers[number])
        number = self.added.number(concept_id)
        return None if number is None else int(self.entity_splice.added_numbers[number])

    @_lazy
    def entity_names(self) -> Array:
        return self.entity_splice.joined_offsets(self.base.entity_names, self.added.entity_names)

    @_lazy
    def _entity_types(self) -> Array:
        return self.entity_splice.joined_offsets(self.base._entity_types, self.added._entity_types)

    @_lazy
    def profiles(self) -> SparseRows:
        return _rows(self.entity_splice, self.base.profiles, self._archive.rows("profiles"))

    @_lazy
    def name_entities(self) -> Array:
        return owners(self.entity_names)

    @_lazy
    def name_norms(self) -> Array:
        return self._name_splice.joined(self.base.name_norms, self._archive.array("name_norms"))

    @_lazy
    def name_words(self) -> SparseRows:
        return _rows(self._name_splice, self.base.name_words, self._archive.rows("name_words"))

    @_lazy
    def by_words(self) -> Lookup:
        added = self._archive.rows("name_words")
        keys = np.add.reduceat(self.word_hashes[added.columns], added.offsets[:-1])
        return SplicedLookup(self._name_splice, self.base.by_words, keys)

    @_lazy
    def _by_letters(self) -> Lookup:
        return SplicedLookup(self._name_splice, self.base._by_letters, self._archive.array("name_spellings")[:, 1])

    def word_numbers(self, hashes: Array) -> Array:
        return word_numbers(self.base, self._by_hash, hashes)

    @_lazy
    def _by_hash(self) -> Lookup:
        return Lookup.of(self._archive.array("word_hashes"))

    @_lazy
    def word_hashes(self) -> Array:
        return np.append(self.base.word_hashes, self._archive.array("word_hashes"))

    @_lazy
    def word_is_marker(self) -> Array:
        return np.append(self.base.word_is_marker, self._archive.array("word_is_marker"))

    @_lazy
    def word_norms(self) -> Array:
        return np.append(self.base.word_norms, row_norms(self._added_trigrams[0]))

    @_lazy
    def word_optional(self) -> Array:
        return np.pad(self.base.word_optional, (0, len(self._added_words)))

    @_lazy
    def substitutes(self) -> SparseRows:
        return self._for_all_words(self.base.substitutes)

    @_lazy
    def word_entity_counts(self) -> Array:
        added, size = self._archive.rows("name_words"), len(self.words)
        names = owners(added.offsets)
        pairs = owners(self.added.entity_names)[names].astype(np.int64) * size + added.columns
        uncounted = np.setdiff1d(pairs, pairs[~self._name_splice.is_new()[names]])
        counts = np.pad(self.base.word_entity_counts, (0, len(self._added_words)))
        np.add.at(counts, uncounted % size, 1)
        return counts

    @_lazy
    def word_names(self) -> SparseRows:
        added, splice = self._archive.rows("name_words"), self._name_splice
        names = owners(added.offsets)
        is_new = splice.is_new()[names]
        postings = _grouped(
            added.columns[is_new], splice.added_numbers[names[is_new]], added.values[is_new], len(self.words)
        )
        return SummedRows(self._for_all_words(self.base.word_names), postings, splice.base_numbers)

    def _for_all_words(self, rows: SparseRows) -> SparseRows:
        return SparseRows(np.pad(rows.offsets, (0, len(self._added_words)), "edge"), rows.columns, rows.values)

    @_lazy
    def _added_trigrams(self) -> tuple[csr_matrix, Array, Array]:
        return trigram_vectors(self.base, self._added_words[:])

    @_lazy
    def trigrams(self) -> Array:
        return np.union1d(self.base.trigrams, self._added_trigrams[1])

    @_lazy
    def trigram_weights(self) -> Array:
        _, keys, added = self._added_trigrams
        weights = self._for_all_trigrams(self.base.trigram_weights)
        weights[self.trigrams.searchsorted(keys)] = added
        return weights

    @_lazy
    def trigram_words(self) -> SparseRows:
        (vectors, keys, _), base = self._added_trigrams, self.base.trigram_words
        words = len(self.base.words) + owners(vectors.indptr)
        added = _grouped(self.trigrams.searchsorted(keys)[vectors.indices], words, vectors.data, len(self.trigrams))
        offsets = offsets_of(self._for_all_trigrams(np.diff(base.offsets)))
        return SummedRows(SparseRows(offsets, base.columns, base.values), added)

    def _for_all_trigrams(self, values: Array) -> Array:
        spread = np.zeros(len(self.trigrams), values.dtype)
        spread[self.trigrams.searchsorted(self.base.trigrams)] = values
        return spread


def _view(splice: Splice, base: Array, added: Array) -> Array:
    return cast(Array, SplicedArray(splice, base, added))


def _rows(splice: Splice, base: SparseRows, added: SparseRows) -> SparseRows:
    items = splice.within(base.offsets, added.offsets)
    columns, values = _view(items, base.columns, added.columns), _view(items, base.values, added.values)
    return SparseRows(splice.joined_offsets(base.offsets, added.offsets), columns, values)


def _grouped(rows: Array, columns: Array, values: Array, height: int) -> SparseRows:
    order = np.argsort(rows, kind="stable")
    return SparseRows(offsets_of(np.bincount(rows, minlength=height)), columns[order], values[order])
