"""An open index: the mapped tables, and look-ups in them."""

import shutil
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from ..errors import bad_input
from ..kernels.lookups import SortedHashes
from ..types import Array
from .entity_table import EntityTable
from .hierarchy import Relatives, children_of, reached, stored_parents, through_alt_ids
from .lock import keep_in_place, whole_index
from .manifest import (
    MANIFEST,
    Manifest,
    base_manifest,
    damaged,
    is_cached,
    manifest_bytes,
    parsed_manifest,
    read_manifest,
)
from .spellings import letters_of
from .storage import Folder, owners, positions

_KEPT_MASKS = 64


class Index(EntityTable):
    """Words too are numbered from 0. `load_index` opens a folder, and gives a subclass if it has been added to."""

    def __init__(self, path: Path, manifest: Manifest | None = None) -> None:
        manifest = manifest or read_manifest(path)
        if "additions" in manifest:
            raise TypeError(f"{path} has been added to. Open it with load_index.")
        self.path, self.manifest = path.resolve(), manifest
        self.fingerprint: str = manifest["fingerprint"]
        self.has_entity_vectors: bool = manifest["entity_vectors"]
        if is_cached(self.path):  # workers open it again by its path, so it must not be evicted
            keep_in_place(self.path, self)
        try:
            super().__init__(Folder(self.path), manifest["types"])
            self._map(self.folder)
        except (ValueError, EOFError, FileNotFoundError) as error:
            raise damaged(path, "an array does not open") from error

    def _map(self, folder: Folder) -> None:
        self.name_entities = folder.array("name_entities")
        self.name_words = folder.rows("name_words")
        self.name_spellings = folder.array("name_spellings")
        self.name_norms = folder.array("name_norms")
        self.by_words = folder.lookup("by_words")  # keyed by the sum of a name's word hashes
        self.by_letters = folder.lookup("by_letters")

        self.words = folder.strings("words")
        self.word_hashes = folder.array("word_hashes")
        self.word_is_marker = folder.array("word_is_marker")
        self.word_names = folder.rows("word_names")
        self.word_norms = folder.array("word_norms")
        self.word_entity_counts = folder.array("word_entity_counts")
        self.word_optional = folder.array("word_optional")
        self.substitutes = folder.rows("substitutes")
        self.profiles = folder.rows("profiles")

        self.trigrams = folder.array("trigrams")
        self.trigram_weights = folder.array("trigram_weights")
        self.trigram_words = folder.rows("trigram_words")
        self.written_parents = stored_parents(self)

    @cached_property
    def popularity(self) -> Array:
        """By entity, as float32. It is NaN where unknown, and empty if no entity has one."""
        return _single_precision(self.exact_popularity)

    @cached_property
    def name_priors(self) -> Array:
        """P(entity | name) by name, as float32. It is NaN where unknown, and empty if no name has one."""
        return _single_precision(self.exact_priors)

    @cached_property
    def parents(self) -> Relatives:
        """Each parent that the KB lacks has a number of its own, from `len(self)` on."""
        return through_alt_ids(*self.written_parents, self)

    @cached_property
    def children(self) -> Relatives:
        return children_of(self.parents)

    @cached_property
    def child_counts(self) -> Array:
        """By entity, as int32. It is empty if no entity has a parent."""
        size = len(self) if len(self.parents.offsets) else 0
        return np.bincount(self.parents.columns, minlength=size)[:size].astype(np.int32)

    def ancestor_ids(self, entity: int) -> list[str]:
        return [self.ids[number] for number in reached(self.parents, [entity])[1:]]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process maps the same files; it gets no copy of them."""
        return _reopened, (self.path, self.manifest)

    def word_numbers(self, hashes: Array) -> Array:
        """The number of the word with each hash, or -1."""
        return positions(self.word_hashes, hashes)

    @cached_property
    def words_by_hash(self) -> tuple[SortedHashes, SortedHashes]:
        """The numbers of the words that it was built with, and of those that were added."""
        return SortedHashes(self.word_hashes), SortedHashes(self.word_hashes[:0])

    def names_with_letters(self, name: str) -> list[int]:
        """The names that differ from this one only in case, spaces and punctuation."""
        letters = letters_of(name)
        numbers = self.by_letters.hashes.rows_of(crc32(letters))
        return numbers and [number for number in numbers if letters_of(self.names[number]) == letters]

    def entities_of_types(self, types: frozenset[str]) -> Array:
        """A mask over the entities."""
        if (mask := self._masks.get(types)) is None:
            codes = [code for code, name in enumerate(self.type_names) if name in types]
            mask = np.zeros(len(self), bool)
            mask[owners(self.entity_types)[np.isin(self.type_codes, codes)]] = True
            if len(self._masks) >= _KEPT_MASKS:
                self._masks.clear()
            self._masks[types] = mask
        return mask

    @cached_property
    def _masks(self) -> dict[frozenset[str], Array]:
        """An `lru_cache` would refer to the index, whose files would then stay mapped after its last use."""
        return {}

    def contents(self) -> dict[str, bytes]:
        """The files as they were when the index was opened, whatever has been added to the folder since."""
        return {name: (self.path / name).read_bytes() for name in self.mapped_files()} | self.held_files()

    def copy_to(self, path: Path) -> None:
        if path.resolve() == self.path:
            return
        with whole_index(path) as draft:
            for name in self.mapped_files():
                shutil.copyfile(self.path / name, draft / name)
            for name, content in self.held_files().items():
                (draft / name).write_bytes(content)

    def mapped_files(self) -> list[str]:
        """The names of the files in `path` that no addition changes. With `held_files` they make the whole index."""
        _check_same_base(self.path, self.manifest)
        return list(base_manifest(self.manifest)["files"])

    def held_files(self) -> dict[str, bytes]:
        """The files that an addition replaces, as they were when the index was opened."""
        return {MANIFEST: manifest_bytes(self.manifest)}


def _single_precision(numbers: Array) -> Array:
    if np.isnan(numbers).all():
        return np.zeros(0, np.float32)
    return np.minimum(numbers, np.finfo(np.float32).max).astype(np.float32)


def _reopened(path: Path, manifest: Manifest) -> Index:
    _check_same_base(path, manifest)
    return Index(path, manifest)


def _check_same_base(path: Path, manifest: Manifest) -> None:
    if base_manifest(parsed_manifest(path)) != base_manifest(manifest):
        raise bad_input(path, None, "the index was rebuilt while it was open", "Load the pipeline again")


def kb_name(index: Index | None, kb_id: str, number: int | None = None) -> str | None:
    """The entity's main name, if there is a KB and it has the id. Its `number` saves a search."""
    if index is None:
        return None
    number = index.number(kb_id) if number is None else number
    return None if number is None else index.canonical_name(number)
