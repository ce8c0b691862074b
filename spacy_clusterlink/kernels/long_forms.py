"""Find the words that a short form stands for. `text/abbreviations.py` says how, and gives the lists of words."""

import re

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.spacy_clusterlink.kernels.arrays import DoubleBuffer, int64
from cython.cimports.spacy_clusterlink.kernels.characters import after_spaces, character, is_alphanumeric

_LOOK_BACK = cython.declare(int64, 200)  # characters

_INNER_LETTER = cython.declare(cython.double, 0.5)  # from the middle of a word
_RUNNING_LETTER = cython.declare(cython.double, 0.15)  # the letter after the previous one
_UNANCHORED_LETTER = cython.declare(cython.double, 1.3)  # from a word whose first letter is unused
_UNMATCHED_DIGIT = cython.declare(cython.double, 0.9)
_UNMATCHED_LETTER = cython.declare(cython.double, 2.2)  # only at the end, as in "OLTX"
_SKIPPED_WORD = cython.declare(cython.double, 0.9)
_SKIPPED_CLAUSE_WORD = cython.declare(cython.double, 1.2)
_SKIPPED_PART = cython.declare(cython.double, 0.4)  # a word that a hyphen joins to another
_SKIPPED_FILLER = cython.declare(cython.double, 0.15)
_CROSSED_COMMA = cython.declare(cython.double, 0.5)

_NUMBER = re.compile(r"\d+")
_STEREO_PREFIX = re.compile(r"[DL]-[A-Z]{3}")
_LOCANTS = re.compile(r"(?<![^\s(])(?:(?:\d+'?|[^\W\d]|\([-+/RS]+\))[-,])+$")


@cython.final
@cython.cclass
class LongForms:
    function_words: frozenset
    fillers: frozenset
    clause_words: frozenset
    symbols: dict

    def __init__(self, function_words: frozenset, fillers: frozenset, clause_words: frozenset, symbols: dict) -> None:
        self.function_words, self.fillers, self.clause_words = function_words, fillers, clause_words
        self.symbols = symbols

    def before(self, short_form: str, text: str, floor: int64, end: int64) -> tuple | None:
        """The span of the long form that ends at `end`, but for any quotes. It lies in one sentence, after `floor`."""
        start: int64 = max(floor, end - _LOOK_BACK)
        while 0 < start < end and is_alphanumeric(text[start - 1]):
            start += 1
        start = _last_sentence(text, start, end)
        while end > start and text[end - 1] in "\"”’'":
            end -= 1
        offset = self.start(short_form, text[start:end])
        return None if offset < 0 else (start + offset, end)

    @cython.ccall
    def start(self, short_form: str, window: str) -> int64:
        """Where the cheapest long form that ends with the window starts, or -1 if none is cheap enough."""
        if len(short_form) > 2 and short_form.endswith("s") and not short_form[len(short_form) - 2].islower():
            short_form = short_form[: len(short_form) - 1]
        lower: str = short_form.lower()
        letters: str = lower if lower.isalnum() else "".join([c for c in lower if is_alphanumeric(c)])
        limit = _cost_limit(short_form, letters)
        if limit < 0 or character(window, len(window) - 1) in ",.:;":
            return -1
        starts, parts = _last_parts(window, max(len(letters), 1))
        if not parts or parts[len(parts) - 1] in self.function_words:
            return -1
        start = self.start_of_initials(letters, window, starts, parts)
        if start >= 0 and _is_long_form(window[start:], short_form):
            return start
        for _, negated_start in sorted(self.options(short_form, letters, window, limit)):
            start = _word_start(window, -negated_start)
            if _is_long_form(window[start:], short_form):
                return start
        return -1

    @cython.cfunc
    def start_of_initials(self, letters: str, window: str, starts: list, parts: list) -> int64:
        """The commonest case, which costs nothing and needs no search: the letters are the last words' initials."""
        if len(parts) != len(letters) or not letters.isalpha() or window.find(",", starts[0]) >= 0:
            return -1
        for at in range(len(letters)):
            word: str = parts[at].lower()
            if word[0] != letters[at] or word in self.symbols:
                return -1
            if not at and (word in self.function_words or word in self.clause_words):
                return -1
        return _word_start(window, starts[0])

    @cython.cfunc
    def options(self, short_form: str, letters: str, window: str, limit: cython.double) -> list:
        """The cost and the negated start of each long form that is cheap enough."""
        starts, parts = _last_parts(window, 2 * len(letters) + 6)
        words, symbols, skipping, reaching = [], [], [], []
        for at in range(len(parts)):
            start: int64 = starts[at]
            words.append(word := parts[at].lower())
            symbols.append(self.symbols.get(word))
            skipping.append(self.cost_of_skipping(window, start, parts[at], word))
            reaching.append(_CROSSED_COMMA if window.endswith(", ", 0, start) else 0.0)
        options = []
        for reading, surcharge in _readings(short_form, letters, parts).items():
            costs: list = opening_costs(reading, words, symbols, skipping, reaching)
            for at in range(len(parts)):
                cost: cython.double = costs[at] + surcharge
                if cost <= limit:
                    is_light: cython.bint = words[at] in self.function_words or parts[at] in self.clause_words
                    if not (is_light and character(window, starts[at] + len(parts[at])) == " "):
                        options.append((cost, -starts[at]))
        return options

    @cython.cfunc
    def cost_of_skipping(self, window: str, start: int64, part: str, word: str) -> cython.double:
        if part in self.clause_words:
            return _SKIPPED_CLAUSE_WORD
        if len(word) == 1 or word in self.fillers or (word[0].isdigit() and word.isdigit()):
            return _SKIPPED_FILLER
        end: int64 = start + len(part)
        if (start and not window[start - 1].isspace()) or (end < len(window) and not window[end].isspace()):
            return _SKIPPED_PART
        return _SKIPPED_WORD


@cython.cfunc
def _last_sentence(text: str, start: int64, end: int64) -> int64:
    """Where the last sentence, clause or paragraph of a stretch starts."""
    for at in range(start, end):
        c = character(text, at)
        if at < start or c not in ".?!;:\n":
            continue
        after = after_spaces(text, at + 1, end)
        if c == "\n":
            start = max(start, text.rfind("\n", at + 1, after) + 1)
        elif after > at + 1 and c in ";:":
            start = at + 2
        elif after > at + 1 and _ends_sentence(text, at):
            opening: int64 = after + (character(text, after) == "-")
            if opening < end and ("A" <= text[opening] <= "Z" or text[opening] in "(["):
                start = after
    return start


@cython.cfunc
def _ends_sentence(text: str, stop: int64) -> cython.bint:
    """And not "Dr." or "e.g."."""
    for at in range(stop - 3, stop):
        c = character(text, at)
        if not ("a" <= c <= "z" or "0" <= c <= "9" or c in ")%"):
            return False
    return True


@cython.cfunc
def _last_parts(window: str, count: int64) -> tuple[list, list]:
    """The starts and the texts of the last runs of digits, of Greek letters, and of other letters."""
    starts: list = []
    parts: list = []
    start: int64 = len(window)
    while start and len(parts) < count:
        end, kind = start, _kind(window[start - 1])
        while start and _kind(character(window, start - 1)) == kind:
            start -= 1
        if kind:
            starts.append(start)
            parts.append(window[start:end])
    starts.reverse()
    parts.reverse()
    return starts, parts


@cython.cfunc
@cython.exceptval(check=False)
def _kind(c: cython.Py_UCS4) -> int64:
    if "a" <= c <= "z":
        return 1
    return 0 if not is_alphanumeric(c) else 2 if c.isdecimal() else 3 if "α" <= c <= "ω" else 1


@cython.cfunc
def _readings(short_form: str, letters: str, parts: list) -> dict:
    """The orders in which the letters may be spelled, each with its surcharge."""
    readings = {letters: 0.0}
    # Digits often move: "type 1 diabetes (DM1)".
    if not letters.isalpha() and (bare := _NUMBER.sub("", letters)) != letters and len(bare) > 1:
        numbers = _NUMBER.findall(short_form)
        if set(numbers).issubset(parts[max(len(parts) - len(letters) - 2, 0) :]):
            readings[numbers[0] + bare] = readings[bare + numbers[0]] = _INNER_LETTER
    # So does a stereo prefix: "nitro-L-arginine (L-NOARG)".
    if "-" in short_form and _STEREO_PREFIX.match(short_form):
        readings[letters[1:]] = _INNER_LETTER
    return readings


@cython.cfunc
def _cost_limit(short_form: str, letters: str) -> cython.double:
    """A long short form is unlikely to match by chance, so it may match loosely. A plain word may not."""
    if len(letters) == 1:
        return _SKIPPED_PART if short_form.isupper() else -1.0
    if short_form[1:].islower() and short_form.isalpha():
        return 0.4 * len(letters) if len(letters) < 6 else 0.25 * len(letters)
    return 0.1 + 0.7 * min(len(letters), 7)


@cython.cfunc
def _word_start(window: str, start: int64) -> int64:
    """Take in a chemical's locants, as in "3,4-methylenedioxyamphetamine (MDA)"."""
    if character(window, start - 1) in "-," and (locants := _LOCANTS.search(window, 0, start)):
        start = locants.start()
    if window.find(" ", start) < 0 and not _is_balanced(window[start:]):
        return window.rfind(" ", 0, start) + 1
    return start


@cython.cfunc
def _is_balanced(text: str) -> cython.bint:
    rounded: int64 = 0
    square: int64 = 0
    for c in text:
        rounded += (c == "(") - (c == ")")
        square += (c == "[") - (c == "]")
    return not (rounded or square)


@cython.cfunc
def _is_long_form(long_form: str, short_form: str) -> cython.bint:
    return (
        _is_balanced(long_form)
        and len(long_form) > len(short_form) + 1
        and f" {short_form} ".lower() not in f" {long_form} ".lower()
    )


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
            wanted: cython.Py_UCS4 = letters[letter]
            for position in range(len(word)):
                cost: cython.double = INFINITY
                if character(word, position) == wanted:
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
            if wanted.isdigit():
                best = min(best, _UNMATCHED_DIGIT + table[here + letter + 1])
            table[here + letter] = min(best, opening) + reach
            matched, following = following, matched
        costs[index] = opening
        here, later = later, here
    return costs
