"""The words of an index that are spelled like a word of a query, or that could stand for it."""

import numpy as np

from ...compiled import compiled, step
from ...text.morphology import LONGEST_ENDING, MIN_STEM, ending_pairs
from ...types import Array
from .kernel_tables import Substitutes, TrigramTables, WordTables
from .postings import BLOCK, Lists, best_columns
from .scratch import item_of, lower_bound, ranked, slot, sort_descending, table_size
from .trigram_products import character_at, query_vector, trigram_key, word_product

# How a word of a name relates to a word of a query. The closest kind comes first.
SAME, DERIVED, MISSPELT, SYNONYM, AILMENT, ALIKE = range(6)
CLOSENESS = (1.0, 0.9, 0.85, 0.8, 0.5, 0.0)

WORD = np.dtype(
    [
        ("hash", np.uint64),
        ("number", np.int32),  # -1 if no name holds the word
        ("length", np.int32),  # in characters, and so in trigrams
        ("listed", np.int32),  # how many relatives English's own lists give it
        *((flag, np.bool_) for flag in ("is_plain", "is_number", "is_marker", "is_generic_head", "is_negation")),
        ("kin", np.int32),  # the kernel fills in this and the rest
        ("norm", np.float32),
    ],
    align=True,
)
KIN = np.dtype([("word", np.int32), ("kinship", np.int32), ("closeness", np.float32), ("product", np.float32)])

_SPELLING_NEIGHBOURS = 12
_MAX_RELATIVES = 384
_SPACE = 32


def ending_keys() -> Array:
    """The pairs of endings that make two words with one stem relatives, as sorted numbers."""

    def number(ending: str) -> int:
        return sum(ord(letter) - 96 << 5 * place for place, letter in enumerate(reversed(ending)))

    return np.array(sorted(number(one) << 32 | number(other) for one, other in ending_pairs()), np.int64)


@compiled
def find_kin(
    words: WordTables,
    trigram_tables: TrigramTables,
    substitutes: Substitutes,
    endings: Array,
    asked: Array,
    letters: Array,
    listed: Array,
    trigrams: Array,
    kin: Array,
    budget: int,
    neighbours: int,
    wants_alike: bool,
) -> None:
    """Fill in the `asked` words' records, `trigrams` and `kin`, each word's after the last's."""
    letter = first_listed = end = 0
    lists = Lists(
        trigram_tables.offsets, trigram_tables.words, words.norms, words.is_marker[:0], np.zeros(BLOCK, np.float32)
    )
    for word in asked:
        own = letters[letter : letter + word.length]
        rows, gains, known = np.empty(len(own), np.int32), np.empty(len(own), np.float32), 0
        prefix_rows, squared = 0, 0.0
        for at in range(len(own)):
            key = trigram_key(own[at - 1] if at else _SPACE, own[at], own[at + 1] if at + 1 < len(own) else _SPACE)
            row = lower_bound(trigram_tables.keys, 0, len(trigram_tables.keys), np.uint64(key))
            # Trigrams that the index lacks still count in the norm, or junk would match perfectly.
            weight = trigram_tables.unseen_weight
            if row < len(trigram_tables.keys) and trigram_tables.keys[row] == np.uint64(key):
                weight = trigram_tables.weights[row]
                rows[known], gains[known] = row, weight * weight
                known += 1
                prefix_rows += at == prefix_rows
            trigrams[letter + at].key, trigrams[letter + at].weight = key, weight
            squared += weight * weight
        keys, weights, norm = query_vector(trigrams, letter, letter + len(own))
        bounds = np.empty(known, np.float32)
        for at in range(known):
            gains[at] /= norm
            bounds[at] = trigram_tables.weights[rows[at]] / norm
        may_be_misspelt = word.number < 0 and len(own) >= 6
        searched = known if wants_alike or may_be_misspelt else 0
        alike = best_columns(lists, rows[:searched], gains, bounds, norm, budget, neighbours)
        products, ranks = np.empty(len(alike), np.float32), np.empty(len(alike), np.int64)
        for at in range(len(alike)):
            alike[at] = item_of(alike[at])
            products[at] = word_product(words, alike[at], keys, weights)
            ranks[at] = ranked(products[at] / words.norms[alike[at]], at)

        start = end
        if word.number >= 0:
            end = _add(kin, start, end, word.number, SAME, 1.0)
        stem = _shortest_stem(endings, own) if word.is_plain else 0
        if MIN_STEM <= stem <= prefix_rows + 1:
            end = _add_derived(words, trigram_tables, endings, own, rows[: stem - 1], kin, start, end)
        if may_be_misspelt:
            sort_descending(ranks, len(ranks))
            for rank in ranks[:_SPELLING_NEIGHBOURS]:
                if _is_misspelling(words, alike[item_of(rank)], own):
                    end = _add(kin, start, end, alike[item_of(rank)], MISSPELT, 1.0)
        if not word.is_number and len(own) > 2:
            factors = np.empty(end - start)
            for at in range(len(factors)):
                factors[at] = kin[start + at].closeness
            for at in range(len(factors)):
                source = kin[start + at].word
                for entry in range(substitutes.offsets[source], substitutes.offsets[source + 1]):
                    strength = min(1.0, 2 * np.sqrt(np.float64(substitutes.strengths[entry])))
                    end = _add(kin, start, end, substitutes.words[entry], SYNONYM, factors[at] * strength)
        for each in listed[first_listed : first_listed + word.listed]:
            end = _add(kin, start, end, each.word, each.kinship, each.closeness)

        related = np.zeros(table_size(end - start), np.int32)
        for each in kin[start:end]:
            each.product = word_product(words, each.word, keys, weights)
            related[slot(related, each.word + 1)] = each.word + 1
        for at in range(len(alike)):
            if not related[slot(related, alike[at] + 1)]:
                kin[end].word, kin[end].kinship, kin[end].closeness = alike[at], ALIKE, 0.0
                kin[end].product = products[at]
                end += 1
        word.kin, word.norm = end - start, np.sqrt(squared)
        letter, first_listed = letter + len(own), first_listed + word.listed


def room_for_kin(neighbours: int) -> int:
    return neighbours + _MAX_RELATIVES


@step
def _add(kin: Array, start: int, end: int, word: int, kinship: int, factor: float) -> int:
    """Add a relative to `kin[start:end]`, unless it is there as a closer one. Returns the new end."""
    closeness, at = np.float32(factor * CLOSENESS[kinship]), start
    while at < end and kin[at].word != word:
        at += 1
    if at - start == _MAX_RELATIVES or (at < end and kin[at].closeness >= closeness):
        return end
    kin[at].word, kin[at].kinship, kin[at].closeness = word, kinship, closeness
    return max(end, at + 1)


@step
def _shortest_stem(endings: Array, own: Array) -> int:
    for stem in range(max(MIN_STEM, len(own) - LONGEST_ENDING), len(own)):
        ending = _ending(own, stem, len(own))
        at = lower_bound(endings, 0, len(endings), ending << 32)
        if at < len(endings) and endings[at] >> 32 == ending:
            return stem
    return len(own)


@step
def _ending(letters: Array, start: int, end: int) -> int:
    """As in `ending_keys`, or -1 if a letter is not from a to z."""
    number = 0
    for at in range(start, end):
        if not 96 < letters[at] < 123:
            return -1
        number = number << 5 | letters[at] - 96
    return number


@step
def _add_derived(
    words: WordTables,
    trigrams: TrigramTables,
    endings: Array,
    own: Array,
    rows: Array,
    kin: Array,
    start: int,
    end: int,
) -> int:
    """A derived word is on the list of each trigram of the stem, which are the `rows`. The shortest two are read."""
    offsets, rarest, second = trigrams.offsets, rows[0], rows[1]
    for at in range(2, len(rows)):
        row = rows[at]
        if offsets[rarest + 1] - offsets[rarest] > offsets[second + 1] - offsets[second]:
            rarest, second = second, rarest
        if offsets[row + 1] - offsets[row] < offsets[second + 1] - offsets[second]:
            second = row
    one, other, opening, last = offsets[rarest], offsets[second], offsets[rows[0]], offsets[rows[0] + 1]
    while one < offsets[rarest + 1] and other < offsets[second + 1]:
        word, rival = trigrams.words[np.uint64(one)], trigrams.words[np.uint64(other)]
        if word == rival:
            opening = lower_bound(trigrams.words, opening, last, word)  # cheaper than fetching the word's letters
            opens_alike = opening < last and trigrams.words[opening] == word
            if opens_alike and _is_derived(words, endings, own, word) and words.entity_counts[word]:
                end = _add(kin, start, end, word, DERIVED, 1.0)
        one += word <= rival
        other += rival <= word
    return end


@step
def _is_derived(words: WordTables, endings: Array, own: Array, word: int) -> bool:
    start = words.text_offsets[word]
    length, shared = words.text_offsets[word + 1] - start, 0
    while shared < min(length, len(own)) and words.text[start + shared] == own[shared]:
        shared += 1
    for stem in range(max(MIN_STEM, max(length, len(own)) - LONGEST_ENDING), shared + 1):
        pair = _ending(own, stem, len(own)) << 32 | _ending(words.text, start + stem, start + length)
        at = lower_bound(endings, 0, len(endings), pair)
        if at < len(endings) and endings[at] == pair:
            return True
    return False


@compiled
def _is_misspelling(words: WordTables, word: int, own: Array) -> bool:
    """One edit only, and not at the start: "prednisolone" is no "prednisone", nor "micro-" "macro-"."""
    at, end = words.text_offsets[word], words.text_offsets[word + 1]
    other, length = np.empty(end - at, np.int32), 0
    while at < end:
        other[length], at = character_at(words.text, at)
        length += 1
    shorter, head, tail = min(length, len(own)), 0, 0
    while head < shorter and other[head] == own[head]:
        head += 1
    while head + tail < shorter and other[length - 1 - tail] == own[len(own) - 1 - tail]:
        tail += 1
    differing = max(length, len(own)) - head - tail
    swapped = differing == 2 and length == len(own) and own[head] == other[head + 1] and own[head + 1] == other[head]
    return head >= 2 and (differing <= 1 or swapped)
