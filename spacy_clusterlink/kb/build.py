"""Write an index. `docs/formats.md` describes what it holds.

Text passes through in batches. What stays in memory is the vocabulary, and a few numbers for each name and each
word of a name.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from hashlib import file_digest, sha256
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, diags, vstack
from spacy.util import minibatch

from ..entity import Entity, checked_entities
from ..garbage import rare_collections
from ..text.normalize import is_marker
from ..types import Array
from .entity_table import OPTIONAL_TABLES, EntityTable
from .hierarchy import write_parents
from .id_order import in_id_order
from .learned_synonyms import SynonymVotes
from .lock import whole_index
from .manifest import write_manifest
from .ngrams import count_matrix, idf, ngram_keys, row_norms
from .search.entity_search import write_entity_vectors
from .storage import Folder, offsets_of, owners
from .words import WordRows, Words, write_entities

_TEXTS_AT_ONCE = 5_000  # entities
_ROWS_AT_ONCE = 50_000  # entities, names or words
_ITEMS_AT_ONCE = 1 << 20


def write_index(
    entities: Iterable[Entity | Mapping[str, Any]],
    path: Path,
    *,
    entity_vectors: bool = False,
    warnings: Iterable[str] = (),
) -> None:
    """`warnings` are taken once the entities have been read, and stored for those who open the index."""
    with whole_index(path) as draft, rare_collections():
        folder = Folder(draft)
        with TemporaryFile(dir=draft.parent) as scratch:  # the system's own temporary folder may be in memory
            records, types = in_id_order(checked_entities(entities), scratch)
            words = write_entities(folder, minibatch(records, _TEXTS_AT_ONCE), types)
        fingerprint = _fingerprint(folder, types)
        _write_word_tables(folder, words)
        _write_name_tables(folder, words)
        _write_profiles(folder, words)
        _write_trigram_tables(folder, words)
        del words
        write_parents(folder, EntityTable(folder, types))
        if entity_vectors:
            write_entity_vectors(folder, types)
        write_manifest(
            draft, fingerprint=fingerprint, types=types, entity_vectors=entity_vectors, warnings=list(warnings)
        )


def _ranges(length: int, size: int) -> Iterator[tuple[int, int]]:
    return pairwise([*range(0, length, size), length])


def _fingerprint(folder: Folder, types: list[str]) -> str:
    """Of the entities alone. Their files are read, since mapped pages would count as memory in use."""
    digest = sha256(json.dumps(types).encode())
    for path in sorted(folder.path.iterdir()):
        if path.stem.startswith(OPTIONAL_TABLES):
            digest.update(path.stem.encode())
        if path.stem != "name_spellings":
            with path.open("rb") as file:
                file.seek(path.stat().st_size - folder.array(path.stem).nbytes)
                file_digest(file, lambda: digest)
    return digest.hexdigest()[:32]


def _write_word_tables(folder: Folder, words: Words) -> None:
    folder.append_strings("words", words.strings)
    folder.put_array("word_hashes", words.hashes)
    folder.put_array("word_is_marker", np.fromiter(map(is_marker, words.strings), bool))
    offsets, columns, width = words.of_names
    matrix = csr_matrix((np.ones(len(columns), bool), columns, offsets), (len(offsets) - 1, width))
    for name, rows in (("name_words", matrix), ("word_names", matrix.tocsc())):
        folder.put_array(f"{name}.offsets", rows.indptr)
        folder.put_array(f"{name}.columns", rows.indices)
        for start, stop in _ranges(len(columns), _ITEMS_AT_ONCE):
            folder.append(f"{name}.values", np.ones(stop - start, np.float32))


def _write_name_tables(folder: Folder, words: Words) -> None:
    entity_names, votes, keys = folder.array("entity_names"), SynonymVotes(words.hashes), []
    for start, stop in _ranges(len(entity_names) - 1, _ROWS_AT_ONCE):
        name_words = words.of_names.matrix(entity_names[start], entity_names[stop])
        name_entities = owners(entity_names[start : stop + 1]) + np.int32(start)
        name_keys = np.add.reduceat(words.hashes[name_words.indices], name_words.indptr[:-1])
        votes.count(name_words, name_entities, name_keys)
        folder.append("name_entities", name_entities)
        keys.append(name_keys)
    folder.put_rows("substitutes", votes.substitutes())
    folder.put_array("word_optional", votes.optional())
    del votes
    folder.put_lookup("by_words", np.concatenate(keys))
    folder.put_lookup("by_letters", folder.array("name_spellings")[:, 1])


def _write_profiles(folder: Folder, words: Words) -> None:
    offsets, columns, width = words.of_names
    of_entities = WordRows(offsets[folder.array("entity_names")], columns, width)
    size = len(of_entities.offsets) - 1
    in_names, in_profiles = np.zeros((2, width), np.int64)
    batches = []
    for start, stop in _ranges(size, _ROWS_AT_ONCE):
        named, described = of_entities.matrix(start, stop), words.of_descriptions.matrix(start, stop)
        named.sum_duplicates()
        described.sum_duplicates()
        batches.append((named + described).astype(bool))
        in_names += np.bincount(named.indices, minlength=width)
        in_profiles += np.bincount(batches[-1].indices, minlength=width)
    folder.put_array("word_entity_counts", in_names.astype(np.int32))

    weights = idf(in_profiles, size) - 1 + 1e-3
    offsets = offsets_of(np.concatenate([np.diff(batch.indptr) for batch in batches]))
    folder.put_array("profiles.offsets", offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets)
    for batch in batches:
        profiles = csr_matrix((weights[batch.indices], batch.indices, batch.indptr), batch.shape)
        profiles = (diags(1 / row_norms(profiles)) @ profiles).tocsr()
        folder.append("profiles.columns", profiles.indices)
        folder.append("profiles.values", profiles.data)


def _write_trigram_tables(folder: Folder, words: Words) -> None:
    """A name's trigram vector is the sum of its words', so only the words' are stored."""
    vectors, trigrams = _trigram_counts(words.strings)
    names = len(words.of_names.offsets) - 1
    batches = list(_ranges(names, _ROWS_AT_ONCE))
    holders = np.zeros(len(trigrams), np.int64)
    for batch in batches:
        holders += (words.of_names.matrix(*batch) @ vectors).getnnz(axis=0)
    weights = idf(holders, names)
    vectors.data *= weights[vectors.indices]
    folder.put_array("trigrams", trigrams)
    folder.put_array("trigram_weights", weights)
    folder.put_rows("trigram_words", vectors.T.tocsr())
    folder.put_array("word_norms", row_norms(vectors))
    for batch in batches:
        # Turning the product twice sorts its rows, in far less time than `row_norms` would take to.
        folder.append("name_norms", row_norms((words.of_names.matrix(*batch) @ vectors).tocsc().tocsr()))


def _trigram_counts(words: list[str]) -> tuple[csr_matrix, Array]:
    parts = [count_matrix(*ngram_keys(batch, [3]), len(batch)) for batch in minibatch(words, _ROWS_AT_ONCE)]
    trigrams = np.unique(np.concatenate([keys for _, keys in parts]))
    for counts, keys in parts:
        counts.resize(counts.shape[0], len(trigrams))
        counts.indices[:] = trigrams.searchsorted(keys)[counts.indices]
    return vstack([counts for counts, _ in parts], "csr"), trigrams
