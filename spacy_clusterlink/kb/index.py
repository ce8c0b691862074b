"""An open index: the mapped tables, and look-ups in them."""

import json
import shutil
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..files import whole_folder
from .entity import Entity
from .manifest import MANIFEST, check_replaceable, damaged, read_manifest
from .spellings import letters_of, spelling
from .storage import Array, Folder, owners


class Index:
    """Entities, names and words are numbered from 0. Entities are in the order of their ids."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        manifest = read_manifest(path)
        self.fingerprint: str = manifest["fingerprint"]
        self.type_names: list[str] = manifest["types"]
        self.has_entity_vectors: bool = manifest["entity_vectors"]
        self._files = [*manifest["files"], MANIFEST]
        self.folder = Folder(self.path)
        try:
            self._map(self.folder)
        except (ValueError, EOFError, FileNotFoundError) as error:
            raise damaged(path, "an array does not open") from error
        self.entities_of_types = lru_cache(maxsize=64)(self._entities_of_types)

    def _map(self, folder: Folder) -> None:
        self.ids = folder.strings("ids")
        self.names = folder.strings("names")
        self.entity_names = folder.array("entity_names")
        self._definitions = folder.strings("definitions")
        self._alt_ids = folder.strings("alt_ids")
        self._types = folder.array("types")
        self._entity_types = folder.array("entity_types")

        self.name_entities = folder.array("name_entities")
        self.name_words = folder.rows("name_words")
        self.name_spellings = folder.array("name_spellings")
        self.name_norms = folder.array("name_norms")
        self.by_words = folder.lookup("by_words")  # keyed by the sum of a name's word hashes
        self._by_letters = folder.lookup("by_letters")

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

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process maps the same files; it gets no copy of them."""
        return Index, (self.path,)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Entity]:
        return map(self.entity, range(len(self)))

    def number(self, concept_id: str) -> int | None:
        position = bisect_left(self.ids, concept_id)
        return position if position < len(self) and self.ids[position] == concept_id else None

    def canonical_name(self, entity: int) -> str:
        return self.names[self.entity_names[entity]]

    def definition(self, entity: int) -> str:
        return self._definitions[entity]

    def alt_ids(self, entity: int) -> list[str]:
        return json.loads(stored) if (stored := self._alt_ids[entity]) else []

    def types(self, entity: int) -> list[str]:
        codes = self._types[self._entity_types[entity] : self._entity_types[entity + 1]]
        return [self.type_names[code] for code in codes]

    def entity(self, entity: int) -> Entity:
        name, *aliases = self.names[self.entity_names[entity] : self.entity_names[entity + 1]]
        return Entity(
            self.ids[entity],
            name,
            aliases,
            self.types(entity),
            self.definition(entity),
            self.alt_ids(entity),
        )

    def names_with_letters(self, name: str) -> list[int]:
        """The names that differ from this one only in case, spaces and punctuation."""
        letters = letters_of(name)
        found = self._by_letters[spelling(name).letters].tolist()
        return [number for number in found if letters_of(self.names[number]) == letters]

    def _entities_of_types(self, types: frozenset[str]) -> Array:
        """A mask over the entities."""
        codes = [code for code, name in enumerate(self.type_names) if name in types]
        mask = np.zeros(len(self), bool)
        mask[owners(self._entity_types)[np.isin(self._types, codes)]] = True
        return mask

    def files(self) -> list[Path]:
        return [self.path / name for name in self._files]

    def copy_to(self, path: Path) -> None:
        if path.resolve() == self.path:
            return
        check_replaceable(path)
        with whole_folder(path) as draft:
            for file in self.files():
                shutil.copyfile(file, draft / file.name)
