"""What a KB's own synonyms say about words: which can replace which, and which can be left out.

Two names of one entity that differ in one word ("renal failure", "kidney failure") are a vote for replacing
that word with the other. Two that differ by one extra word ("Wilson", "Wilson disease") are a vote that the
word is optional. An entity votes at most once for each.
"""

from array import array

import numpy as np
from scipy.sparse import csr_matrix

from ..types import Array
from .storage import owners, positions, row_items

_MIN_VOTES = 2
_SHRINKAGE = 2  # imagined entities that voted against, so that a few votes prove little
_MAX_ALTERNATIVES = 8  # longer lists are mostly trade names, and their pairs cost quadratic time
_MAX_SUBSTITUTES = 12
_MIN_STRENGTH = 0.01
_ENTITY_SALT = np.uint64(0xD6E8FEB86659FD93)


class SynonymVotes:
    """Counts the votes, a batch of whole entities at a time."""

    def __init__(self, word_hashes: Array) -> None:
        self._hashes, self._size = word_hashes, len(word_hashes)
        self._voters, self._optional = np.zeros((2, self._size), np.int64)
        self._pairs = array("q")  # one for each vote, with the lower word first

    def count(self, name_words: csr_matrix, name_entities: Array, name_keys: Array) -> None:
        """A name's key is the sum of its words' hashes, so subtracting one hash gives the key of the rest."""
        size, name_entities = self._size, name_entities - name_entities[0]
        keys, names = np.unique(name_keys + name_entities.astype(np.uint64) * _ENTITY_SALT, return_index=True)
        has_synonym = np.bincount(name_entities[names])[name_entities[names]] > 1
        keys, names = keys[has_synonym], names[has_synonym]
        items, offsets = row_items(name_words.indptr, names)
        owner = owners(offsets)
        rests = keys[owner] - self._hashes[name_words.indices[items]]
        order = np.argsort(rests)
        rests, words, entities = rests[order], name_words.indices[items[order]], name_entities[names][owner[order]]
        np.add.at(self._voters, _votes(words, entities, size), 1)

        is_extra = positions(keys, rests) >= 0
        np.add.at(self._optional, _votes(words[is_extra], entities[is_extra], size), 1)

        left, right = _pairs_with_equal(rests)
        ascends = words[left] < words[right]
        left, right = left[ascends], right[ascends]
        pairs, pair_of = np.unique(words[left].astype(np.int64) * size + words[right], return_inverse=True)
        self._pairs.frombytes(pairs[_votes(pair_of, entities[left], len(pairs))].tobytes())

    def optional(self) -> Array:
        """How optional each word is, from 0 to 1."""
        return (self._optional / (self._voters + _SHRINKAGE)).astype(np.float32)

    def substitutes(self) -> csr_matrix:
        """The strength of each word's substitutes, from 0 to 1."""
        pairs, votes = np.unique(self._pairs, return_counts=True)
        pairs, votes = pairs[votes >= _MIN_VOTES], np.tile(votes[votes >= _MIN_VOTES], 2)
        lower, higher = np.divmod(pairs, self._size)
        source, target = np.append(lower, higher), np.append(higher, lower)
        strength = votes / (np.sqrt(self._voters[source] * self._voters[target]) + _SHRINKAGE)
        kept = np.flatnonzero(strength >= _MIN_STRENGTH)
        kept = kept[np.lexsort((target[kept], -strength[kept], source[kept]))]
        kept = kept[np.arange(len(kept)) - source[kept].searchsorted(source[kept]) < _MAX_SUBSTITUTES]
        return csr_matrix((strength[kept], (source[kept], target[kept])), (self._size, self._size), np.float32)


def _votes(choices: Array, entities: Array, size: int) -> Array:
    """Each choice once for each entity that made it."""
    return np.unique(entities.astype(np.int64) * size + choices) % max(size, 1)


def _pairs_with_equal(sorted_keys: Array) -> tuple[Array, Array]:
    """Every ordered pair of positions that hold the same key."""
    offsets = np.append(np.flatnonzero(np.diff(sorted_keys, prepend=~sorted_keys[:1])), len(sorted_keys))
    sizes, group = np.diff(offsets), owners(offsets)
    members = np.flatnonzero(((sizes > 1) & (sizes <= _MAX_ALTERNATIVES))[group])
    partners, partner_offsets = row_items(offsets, group[members])
    return members[owners(partner_offsets)], partners
