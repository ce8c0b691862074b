"""An index that has been added to or corrected, read as though it had been built whole.

Entities and names have the numbers that a full build would give them. Their text stays mapped, behind views. Every
other table is joined in memory on first use, into arrays of the same types as the base's.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_matrix

from ..entity import Entity
from ..errors import ClusterlinkError
from ..kernels.lookups import SortedHashes
from ..types import Array
from .additions import Archive, trigram_vectors, word_numbers
from .entity_table import EntityTable
from .hierarchy import NO_RELATIVES, Relatives
from .index import Index
from .manifest import Manifest, base_manifest, damaged, parsed_manifest, read_manifest
from .ngrams import row_norms
from .splice import Splice, SplicedStrings
from .storage import Lookup, SparseRows, Strings, offsets_of, owners, row_items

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

        self._archive = archive = Archive(additions)
        self.added = added = EntityTable(archive, self.type_names)
        self.entity_splice = entities = Splice.of_rows(archive.array("places"), archive.array("removed"), len(base))
        self._name_splice = names = entities.within(base.entity_names, added.entity_names)
        self.ids = SplicedStrings(entities, base.ids, added.ids)
        self.names = SplicedStrings(names, base.names, added.names)
        self.definitions = SplicedStrings(entities, base.definitions, added.definitions)
        self.alt_id_lists = SplicedStrings(entities, base.alt_id_lists, added.alt_id_lists)
        self._added_words = archive.strings("words")

    def __reduce__(self) -> tuple[Any, ...]:
        """The next addition deletes the archive that this one was read from, so a worker gets a copy."""
        return GrownIndex, (self.base, self.manifest, self.additions)

    def held_files(self) -> dict[str, bytes]:
        return super().held_files() | {self.manifest["additions"]: self.additions}

    def number(self, concept_id: str) -> int | None:
        number = self.base.number(concept_id)
        if number is not None and (joined := self.entity_splice.base_numbers.item(number)) >= 0:
            return joined
        number = self.added.number(concept_id)
        return None if number is None else int(self.entity_splice.added_numbers[number])

    def _stored(self, entity: int) -> tuple[EntityTable, int]:
        is_added, row = self.entity_splice.locate_one(int(entity))
        return self.added if is_added else self.base, row

    def entity(self, entity: int) -> Entity:
        table, row = self._stored(entity)
        return table.entity(row)

    def parent_ids(self, entity: int) -> list[str]:
        table, row = self._stored(entity)
        return table.parent_ids(row)

    def xrefs(self, entity: int) -> list[str]:
        table, row = self._stored(entity)
        return table.xrefs(row)

    def with_alt_ids(self) -> Array:
        lengths = (np.diff(table.alt_id_lists.offsets) for table in (self.base, self.added))
        return np.flatnonzero(self.entity_splice.joined(*lengths))

    @_lazy
    def exact_popularity(self) -> Array:
        return _numbers(self.entity_splice, self.base.exact_popularity, self.added.exact_popularity)

    @_lazy
    def exact_priors(self) -> Array:
        return _numbers(self._name_splice, self.base.exact_priors, self.added.exact_priors)

    @_lazy
    def written_parents(self) -> tuple[Relatives, Sequence[str]]:
        (offsets, columns), base_others = self.base.written_parents
        others: dict[str, int] = {}

        def numbers_of(ids: Sequence[str]) -> Array:
            numbers = map(self.number, ids)
            pairs = zip(ids, numbers, strict=True)
            return np.array([len(self) + others.setdefault(id_, len(others)) if n is None else n for id_, n in pairs])

        rows = [self.added.parent_ids(row) for row in range(len(self.added))]
        if not (len(columns) or any(rows)):
            return NO_RELATIVES, ()
        splice = self.entity_splice
        offsets = offsets if len(offsets) else np.zeros(len(self.base) + 1, np.int64)
        renumbered = np.append(splice.base_numbers, numbers_of(base_others)).astype(np.int32)
        renumbered[splice.dropped] = numbers_of(self.base.ids.take(splice.dropped))
        added_offsets, added = offsets_of(list(map(len, rows))), numbers_of([id_ for row in rows for id_ in row])
        if not len(columns := splice.within(offsets, added_offsets).joined(renumbered[columns], added)):
            return NO_RELATIVES, ()
        return Relatives(splice.joined_offsets(offsets, added_offsets), columns), list(others)

    @_lazy
    def entity_names(self) -> Array:
        return self.entity_splice.joined_offsets(self.base.entity_names, self.added.entity_names)

    @_lazy
    def entity_types(self) -> Array:
        return self.entity_splice.joined_offsets(self.base.entity_types, self.added.entity_types)

    @_lazy
    def type_codes(self) -> Array:
        items = self.entity_splice.within(self.base.entity_types, self.added.entity_types)
        return items.joined(self.base.type_codes, self.added.type_codes)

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
    def name_spellings(self) -> Array:
        return self._name_splice.joined(self.base.name_spellings, self._archive.array("name_spellings"))

    @_lazy
    def name_words(self) -> SparseRows:
        return _rows(self._name_splice, self.base.name_words, self._archive.rows("name_words"))

    @_lazy
    def by_words(self) -> Lookup:
        return Lookup.of(np.add.reduceat(self.word_hashes[self.name_words.columns], self.name_words.offsets[:-1]))

    @_lazy
    def by_letters(self) -> Lookup:
        return Lookup.of(self.name_spellings[:, 1])

    @_lazy
    def words(self) -> Strings:
        base, added = self.base.folder, self._archive
        offsets = base.array("words.offsets")
        offsets = np.append(offsets[:-1], offsets[-1] + added.array("words.offsets"))
        return Strings(np.append(base.array("words.utf8"), added.array("words.utf8")), offsets)

    @_lazy
    def words_by_hash(self) -> tuple[SortedHashes, SortedHashes]:
        return self.base.words_by_hash[0], SortedHashes(self._by_hash.keys, len(self.base.words) + self._by_hash.rows)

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
        base = self.base.substitutes
        offsets, is_named = np.pad(base.offsets, (0, len(self._added_words)), "edge"), self.word_entity_counts > 0
        is_kept = is_named[owners(offsets)] & is_named[base.columns]  # or a removed alias would still lead somewhere
        return SparseRows(
            offsets_of(is_kept)[offsets].astype(offsets.dtype), base.columns[is_kept], base.values[is_kept]
        )

    @_lazy
    def word_entity_counts(self) -> Array:
        counts = np.pad(self.base.word_entity_counts, (0, len(self._added_words)))
        for table, words, entities, change in (
            (self.base, self.base.name_words, self.entity_splice.dropped, -1),
            (self.added, self._archive.rows("name_words"), np.arange(len(self.added)), 1),
        ):
            names, name_offsets = row_items(table.entity_names, entities)
            items, offsets = row_items(words.offsets, names)
            pairs = owners(offsets[name_offsets]).astype(np.int64) * len(counts) + words.columns[items]
            np.add.at(counts, np.unique(pairs) % len(counts), change)
        return counts

    @_lazy
    def word_names(self) -> SparseRows:
        rows = self.name_words
        postings = csr_matrix((rows.values, rows.columns, rows.offsets), (len(self.names), len(self.words))).tocsc()
        return SparseRows(postings.indptr, postings.indices, postings.data)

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
        added = vectors.tocsc()
        rows = self.trigrams.searchsorted(keys)[owners(added.indptr)]
        lengths = self._for_all_trigrams(np.diff(base.offsets))
        ends = lengths.cumsum()[rows]  # added words have the highest numbers, so they go last in their rows
        return SparseRows(
            offsets_of(lengths + np.bincount(rows, minlength=len(lengths))).astype(base.offsets.dtype),
            np.insert(base.columns, ends, len(self.base.words) + added.indices),
            np.insert(base.values, ends, added.data),
        )

    def _for_all_trigrams(self, values: Array) -> Array:
        spread = np.zeros(len(self.trigrams), values.dtype)
        spread[self.trigrams.searchsorted(self.base.trigrams)] = values
        return spread


def _numbers(splice: Splice, base: Array, added: Array) -> Array:
    if not len(base) and np.isnan(added).all():
        return base
    return splice.joined(base if len(base) else np.full(len(splice.base_numbers), np.nan), added)


def _rows(splice: Splice, base: SparseRows, added: SparseRows) -> SparseRows:
    items = splice.within(base.offsets, added.offsets)
    offsets = splice.joined_offsets(base.offsets, added.offsets).astype(base.offsets.dtype)
    return SparseRows(offsets, items.joined(base.columns, added.columns), items.joined(base.values, added.values))
