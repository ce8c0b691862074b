"""Price the ways in which some words may spell a short form. `text/abbreviations.py` says what they are for."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.spacy_clusterlink.kernels.arrays import DoubleBuffer, int64

INNER_LETTER = 0.5  # from the middle of a word

_INNER_LETTER = cython.declare(cython.double, INNER_LETTER)
_RUNNING_LETTER = cython.declare(cython.double, 0.15)  # the letter after the previous one
_UNANCHORED_LETTER = cython.declare(cython.double, 1.3)  # from a word whose first letter is unused
_UNMATCHED_DIGIT = cython.declare(cython.double, 0.9)
_UNMATCHED_LETTER = cython.declare(cython.double, 2.2)  # only at the end, as in "OLTX"


def opening_costs(letters: str, words: list, symbols: list, skipping: list, reaching: list) -> list:
    """For each word, the least cost of spelling `letters` from its start on, with the words up to the last.

    A word may stand for its symbol. `skipping` is the cost of leaving it out, and `reaching` that of coming to it.
    """
    count: int64 = len(letters)
    width: int64 = max(map(len, words))
    table: DoubleBuffer = np.empty(2 * (count + 1) + 2 * width)
    # By letter, the cost of the rest from this word on and from the next. Then by position in this word, the cost
    # of the rest once this letter, or the next, has matched there.
    here: int64 = 0
    later: int64 = count + 1
    matched: int64 = 2 * (count + 1)
    following: int64 = matched + width
    for letter in range(count + 1):
        table[later + letter] = 0.0
        for at in range(letter, count):
            table[later + letter] += _UNMATCHED_DIGIT if letters[at].isdigit() else _UNMATCHED_LETTER
    costs = [INFINITY] * len(words)
    for index in range(len(words) - 1, -1, -1):
        word: str = words[index]
        skip: cython.double = skipping[index]
        reach: cython.double = reaching[index]
        opening: cython.double = INFINITY
        table[here + count] = skip + table[later + count] + reach
        for letter in range(count - 1, -1, -1):
            best: cython.double = skip + table[later + letter]
            for position in range(len(word)):
                cost: cython.double = INFINITY
                if word[position] == letters[letter]:
                    cost = table[later + letter + 1]
                    for other in range(position + 1, len(word) if letter + 1 < count else 0):
                        step = _RUNNING_LETTER if other == position + 1 else _INNER_LETTER
                        cost = min(cost, step + table[following + other])
                table[matched + position] = cost
                if position:
                    best = min(best, _UNANCHORED_LETTER + cost)
            opening = table[matched]
            if symbol := symbols[index]:
                for form in (symbol, symbol[0]):
                    if letters.startswith(form, letter):
                        opening = min(opening, table[later + letter + len(form)])
            if letters[letter].isdigit():
                best = min(best, _UNMATCHED_DIGIT + table[here + letter + 1])
            table[here + letter] = min(best, opening) + reach
            matched, following = following, matched
        costs[index] = opening
        here, later = later, here
    return costs
