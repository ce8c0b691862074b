"""What a KB's own synonyms say about words: which can replace which, and which can be left out.

Two names of one entity that differ in one word ("renal failure", "kidney failure") are a vote for replacing
that word with the other. Two that differ by one extra word ("Wilson", "Wilson disease") are a vote that the
word is optional. An entity votes at most once for each.
"""

import numpy as np
from scipy.sparse import csr_matrix

from .storage import Array, offsets_of, owners, row_items

_MIN_VOTES = 2
_SHRINKAGE = 2  # imagined entities that voted against, so that a few votes prove little
_MAX_RIVALS = 8  # longer lists are mostly trade names, and their pairs cost quadratic time
_MAX_SUBSTITUTES = 12
_MIN_STRENGTH = 0.01
_ENTITY_SALT = np.uint64(0xD6E8FEB86659FD93)


def word_habits(
    name_words: csr_matrix, name_entities: Array, name_keys: Array, word_hashes: Array
) -> tuple[csr_matrix, Array]:
    """The strength of each word's substitutes, and how optional each word is, both from 0 to 1.

    A name's key is the sum of its words' hashes, so subtracting one hash gives the key of the rest.
    """
    size = len(word_hashes)
    keys, names = np.unique(name_keys + name_entities.astype(np.uint64) * _ENTITY_SALT, return_index=True)
    has_synonym = np.bincount(name_entities[names])[name_entities[names]] > 1
    keys, names = keys[has_synonym], names[has_synonym]
    items, offsets = row_items(name_words.indptr, names)
    owner = owners(offsets)
    words, entities = name_words.indices[items], name_entities[names][owner]
    rests = keys[owner] - word_hashes[words]
    voters = _votes(words, entities, size)

    is_extra = np.isin(rests, keys)
    optional = _votes(words[is_extra], entities[is_extra], size) / (voters + _SHRINKAGE)

    left, right = _pairs_with_equal(rests)
    differ = words[left] != words[right]
    left, right = left[differ], right[differ]
    pairs, pair_of = np.unique(words[left].astype(np.int64) * size + words[right], return_inverse=True)
    votes = _votes(pair_of, entities[left], len(pairs))
    source, target = np.divmod(pairs, size)
    strength = votes / (np.sqrt(voters[source] * voters[target]) + _SHRINKAGE)
    kept = np.flatnonzero((votes >= _MIN_VOTES) & (strength >= _MIN_STRENGTH))
    kept = kept[np.lexsort((-strength[kept], source[kept]))]
    kept = kept[np.arange(len(kept)) - source[kept].searchsorted(source[kept]) < _MAX_SUBSTITUTES]
    substitutes = csr_matrix((strength[kept], (source[kept], target[kept])), (size, size), np.float32)
    return substitutes, optional.astype(np.float32)


def _votes(choices: Array, entities: Array, size: int) -> Array:
    ballots = np.unique(entities.astype(np.int64) * size + choices)
    return np.bincount(ballots % max(size, 1), minlength=size)


def _pairs_with_equal(keys: Array) -> tuple[Array, Array]:
    """Every ordered pair of positions that hold the same key."""
    order = np.argsort(keys, kind="stable")
    _, sizes = np.unique(keys[order], return_counts=True)
    offsets = offsets_of(sizes)
    group = owners(offsets)
    members = np.flatnonzero(((sizes > 1) & (sizes <= _MAX_RIVALS))[group])
    partners, partner_offsets = row_items(offsets, group[members])
    return order[members[owners(partner_offsets)]], order[partners]
