"""Write an index. `docs/formats.md` describes what it holds."""

import json
import logging
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, diags

from ..errors import ClusterlinkError
from ..text.normalize import is_marker
from .entity import Entity, merged, placed_entities
from .entity_search import write_entity_vectors
from .entity_table import write_entities
from .lock import whole_index
from .manifest import write_manifest
from .ngrams import count_matrix, idf, ngram_keys, row_norms
from .spellings import spelling
from .storage import Folder, owners
from .word_habits import word_habits
from .words import Words, number_words

_NAMES_AT_ONCE = 20_000

logger = logging.getLogger(__name__)


def write_index(entities: Iterable[Entity | Mapping[str, Any]], path: Path, *, entity_vectors: bool = False) -> None:
    with whole_index(path) as draft:
        records = _sorted_records(entities)
        folder = Folder(draft)
        fingerprint, types = _write_entities(folder, records)
        del records
        words = number_words(folder, types)
        _write_word_tables(folder, words)
        _write_trigram_tables(folder, words)
        if entity_vectors:
            write_entity_vectors(folder, types)
        write_manifest(draft, fingerprint=fingerprint, types=types, entity_vectors=entity_vectors)


def _sorted_records(entities: Iterable[Entity | Mapping[str, Any]]) -> list[Entity]:
    """One entity for each id, sorted, so that nothing depends on the KB's order."""
    by_id: dict[str, Entity] = {}
    repeats: dict[str, list[Entity]] = {}
    for _, entity in placed_entities(entities):
        if by_id.setdefault(entity.concept_id, entity) is not entity:
            repeats.setdefault(entity.concept_id, []).append(entity)
    if not by_id:
        raise ClusterlinkError("The KB is empty. Add at least one entity, with an id and a name.")
    for id_, others in repeats.items():
        by_id[id_] = merged(by_id[id_], *others)
    if repeats:
        message = "%d ids, such as %s, have more than one record. Each became one entity with all the names."
        logger.warning(message, len(repeats), min(repeats))
    return [by_id[id_] for id_ in sorted(by_id)]


def _write_entities(folder: Folder, entities: list[Entity]) -> tuple[str, list[str]]:
    """Returns their fingerprint and their types."""
    types = sorted({type_ for entity in entities for type_ in entity.types})
    write_entities(folder, entities, types)
    digest = sha256(json.dumps(types).encode())
    for file in sorted(folder.path.iterdir()):
        digest.update(folder.array(file.stem).data)
    return digest.hexdigest()[:32], types


def _write_word_tables(folder: Folder, words: Words) -> None:
    folder.put_strings("words", words.strings)
    folder.put_array("word_hashes", words.hashes)
    folder.put_array("word_is_marker", np.fromiter(map(is_marker, words.strings), bool))
    folder.put_rows("name_words", words.of_names)
    folder.put_rows("word_names", words.of_names.T.tocsr())
    spellings = np.fromiter(map(spelling, folder.strings("names")), np.dtype((np.uint32, 3)))
    folder.put_array("name_spellings", spellings)

    name_keys = np.add.reduceat(words.hashes[words.of_names.indices], words.of_names.indptr[:-1])
    folder.put_lookup("by_words", name_keys)
    folder.put_lookup("by_letters", spellings[:, 1])

    entity_names = folder.array("entity_names")
    name_entities = owners(entity_names)
    folder.put_array("name_entities", name_entities)
    substitutes, optional = word_habits(words.of_names, name_entities, name_keys, words.hashes)
    folder.put_rows("substitutes", substitutes)
    folder.put_array("word_optional", optional)

    ones = np.ones(len(name_entities), np.float32)
    named = csr_matrix((ones, np.arange(len(ones)), entity_names)) @ words.of_names
    folder.put_array("word_entity_counts", named.getnnz(axis=0).astype(np.int32))
    profiles = (named + words.of_descriptions).sign()
    profiles = profiles @ diags(idf(profiles.getnnz(axis=0), profiles.shape[0]) - 1 + 1e-3)
    folder.put_rows("profiles", (diags(1 / row_norms(profiles)) @ profiles).tocsr())


def _write_trigram_tables(folder: Folder, words: Words) -> None:
    """A name's trigram vector is the sum of its words', so only the words' are stored."""
    counts, trigrams = count_matrix(*ngram_keys(words.strings, [3]), len(words.strings))
    starts = range(0, words.of_names.shape[0], _NAMES_AT_ONCE)
    batches = [words.of_names[start : start + _NAMES_AT_ONCE] for start in starts]
    weights = idf(np.sum([(batch @ counts).getnnz(axis=0) for batch in batches], axis=0), words.of_names.shape[0])
    vectors = (counts @ diags(weights)).tocsr()
    folder.put_array("trigrams", trigrams)
    folder.put_array("trigram_weights", weights)
    folder.put_rows("trigram_words", vectors.T.tocsr())
    folder.put_array("word_norms", row_norms(vectors))
    folder.put_array("name_norms", np.concatenate([row_norms(batch @ vectors) for batch in batches]))
