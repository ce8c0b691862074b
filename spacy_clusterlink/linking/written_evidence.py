"""Evidence from a mention and a name as they are written: the conventions of proper names, opposites and codes."""

import re
from collections.abc import Sequence
from functools import lru_cache

import cython
import numpy as np
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.spacy_clusterlink.kernels.arrays import FloatColumn, IntColumn, Longs, float32, int64, uint64
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.tables import NameTables
from cython.cimports.spacy_clusterlink.kernels.word_facts import WordFacts

from ..kb.search.lexicon import Lexicon
from ..kb.spellings import letters_of
from ..text.morphology import stem
from ..text.names import compare, is_date_or_amount, is_plain
from ..text.names.parsing import key_of
from ..text.normalize import name_words, query_words
from ..text.opposites import opposites
from ..types import Array

_CODE = re.compile(r"(?<!\S)(?=\S*\d)\S{4,}")
_DIGITS, _DECIMAL, _ROMAN = map(re.compile, (r"\d+", r"\d+(?:\.\d+)+", r"I{2,3}|I[VX]|[VX]I{1,3}"))
_LEAST_CODE, _SURE_CODE, _TELLING_CODE = 4, 6, 8  # characters
_DESCRIPTIVE = 3  # words in a name that describes a thing, and may add its code
_OPENING = cython.declare(int64, 4)  # bytes, as in `Facts`. No stem is shorter.

_stem = lru_cache(maxsize=20_000)(stem)

# All must be floats, because a row of them is also read as an array.
Written = cython.struct(
    restated=float32,
    is_note=float32,
    clipped=float32,  # "U.S.", "Calif."
    initials=float32,  # "US"
    shortened=float32,
    transliterated=float32,
    conflicts=float32,
    other_legal_form=float32,
    signs_differ=float32,
    same_signs=float32,
    opposite=float32,
    date_or_amount=float32,
    code_shared=float32,  # the whole of a code, by its length
    code_begun=float32,  # the start of one
    code_differs=float32,
)
_BLANK = cython.declare(Written)
WRITTEN_FEATURES: tuple[str, ...] = tuple(cython.cast(dict, _BLANK))


def written_features(lexicon: Lexicon, texts: list, offsets: Longs, shortlisted: Array, exact: FloatColumn) -> Array:
    """A row for each shortlisted entity, from its name that fits best. `texts` holds a list for each query."""
    result = np.zeros((len(shortlisted), len(WRITTEN_FEATURES)), np.float32)
    rows: float32[:, ::1] = result
    forms: IntColumn = shortlisted["form"]
    numbers: IntColumn = shortlisted["name"]
    entities: IntColumn = shortlisted["entity"]
    facts: WordFacts = lexicon.word_facts
    names: NameTables = lexicon.names
    strings = lexicon.index.names
    written: list = strings.take(shortlisted["name"])
    for query in range(len(texts)):
        mentions: list = [None] * len(texts[query])
        for at in range(offsets[query], offsets[query + 1]):
            mention: _Mention = mentions[forms[at]]
            if mention is None:
                mention = mentions[forms[at]] = _Mention(texts[query][forms[at]])
            row = cython.cast(cython.pointer[Written], cython.address(rows[at, 0]))
            name: str = written[at]
            if name.endswith((" S", "-S")) and mention.text.lower() == name[: len(name) - 2].lower() + "s":
                row.conflicts = 1  # "proteins" is not "protein S"
            elif mention.may_follow_conventions(name):
                main_name = name if exact[at] else strings[names.of_entities[entities[at]]]
                mention.describe(row, name, main_name, exact[at] != 0)
            if not exact[at] and mention.may_oppose(facts, names, numbers[at]):
                row.opposite = are_opposed(query_words(mention.text), name_words(name))
    return result


@cython.final
@cython.cclass
class _Mention:
    """One text of a query, which is compared with many names."""

    text: str
    is_plain: cython.bint
    is_amount: cython.bint
    codes: tuple
    letters: bytes
    opposed_openings: Numbering  # the first bytes of its words' opposites

    def __init__(self, text: str) -> None:
        self.text, self.is_plain = text, is_plain(text)
        self.is_amount = not self.is_plain and is_date_or_amount(text)
        self.codes = () if self.is_plain else _codes(text)

    @cython.cfunc
    def may_follow_conventions(self, name: str) -> cython.bint:
        """Between ordinary terms, only a note or a sign says anything."""
        for character in name:
            if character in "([+#":
                return True
        return not (self.is_plain and (self.text[0].islower() or is_plain(name)))

    @cython.cfunc
    def describe(self, row: cython.pointer[Written], name: str, main_name: str, is_exact: cython.bint) -> cython.void:
        text, found = self.text, compare(self.text, name)
        if not is_exact and main_name != name and not found.restated:
            # An alias may be a bare surname, which says nothing against "Tom Harlow" where "Jane Harlow" does.
            of_main = compare(text, main_name)
            found = of_main if of_main.restated or (of_main.conflicts and name in main_name.split()) else found
        if any(found):
            row.restated = not is_exact and found.restated
            row.is_note = found.is_note
            row.clipped = "." in text and found.abbreviated
            row.initials = "." not in text and found.abbreviated
            row.shortened = found.shortened
            row.transliterated = not is_exact and found.respelled
            row.other_legal_form = found.other_legal_form
            row.signs_differ = found.signs_differ
            row.same_signs = found.same_signs
        self.letters = self.letters or letters_of(text)
        if self.letters == letters_of(name):
            row.conflicts = (not is_exact and found.conflicts) or _decimals(text) != _decimals(name)
        else:
            row.conflicts = (not self.codes and found.conflicts) or (not is_exact and _is_other_model(text, name))
        row.date_or_amount = self.is_amount and not is_exact
        if self.codes and not is_exact:
            _describe_codes(row, self.codes, name)

    @cython.cfunc
    def may_oppose(self, facts: WordFacts, names: NameTables, name: int64) -> cython.bint:
        """Whether a word of the name opens as an opposite does. So does its stem, then."""
        if self.opposed_openings is None:
            self.opposed_openings = Numbering()
            self.opposed_openings.clear(32)
            for word in query_words(self.text):
                for opposite in opposites(word):
                    self.opposed_openings.add(_opening(opposite))
        for item in range(names.word_offsets[name], names.word_offsets[name + 1]):
            if self.opposed_openings.find(facts.of(names.words[item]).opening) >= 0:
                return True
        return False


@cython.cfunc
def _opening(word: str) -> uint64:
    size = cython.declare(cython.Py_ssize_t)
    encoded = cython.cast(cython.p_uchar, PyUnicode_AsUTF8AndSize(word, cython.address(size)))
    opening: uint64 = 0
    for at in range(min(size, _OPENING)):
        opening |= cython.cast(uint64, encoded[at]) << 8 * at
    return opening


def are_opposed(words: Sequence[str], name_words: Sequence[str]) -> bool:
    """Whether each has a word that the other lacks, and those two are opposites."""
    opposed = _opposites_of_any(tuple([word for word in words if word not in name_words]))
    others = [word for word in name_words if word not in words] if opposed else ()
    return not (opposed.isdisjoint(others) and opposed.isdisjoint(map(_stem, others)))


@lru_cache(maxsize=16)  # a mention is compared with many names in a row
def _opposites_of_any(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*map(opposites, words))


def _decimals(text: str) -> list[str]:
    return _DECIMAL.findall(text) if "." in text else []


def _codes(text: str) -> tuple[str, ...]:
    if len(text.split()) < _DESCRIPTIVE:
        return ()
    return tuple(code for code in map(key_of, _CODE.findall(text)) if len(code) >= _LEAST_CODE)


def _is_other_model(text: str, name: str) -> bool:
    """Whether each has a designation that the other lacks, and only their numbers differ: "S21" and "S22"."""
    if not (own := _designations(text)) or not (other := _designations(name)):
        return False
    if any(len(code) >= _SURE_CODE for code in own.keys() & other.keys()):
        return False  # catalogues describe one product with different figures
    shapes = {shape for code, shape in own.items() if code not in other}
    return any(shape in shapes for code, shape in other.items() if code not in own)


@lru_cache(maxsize=4096)
def _designations(text: str) -> dict[str, str]:
    """A descriptive name's words of letters and digits, and its Roman numerals, each with its numbers blanked."""
    words = text.split()
    if len(words) < _DESCRIPTIVE:
        return {}
    codes = [code for code in map(key_of, words) if code and not (code.isalpha() or code.isdigit())]
    return {code: _DIGITS.sub("#", code) for code in codes} | dict.fromkeys(filter(_ROMAN.fullmatch, words), "I")


@cython.cfunc
def _describe_codes(row: cython.pointer[Written], codes: tuple, name: str) -> cython.void:
    """Catalogues punctuate one code in many ways, and add letters for a colour or a market."""
    letters, shared, begun = key_of(name), 0, 0
    for code in codes:
        length = min(len(code), len(letters))
        while length >= _LEAST_CODE and code[:length] not in letters:
            length -= 1
        if length == len(code):
            shared = max(shared, length)
        elif length >= _LEAST_CODE and not code[:length].isalpha():
            begun = max(begun, length)
    row.code_shared = min(shared / _TELLING_CODE, 1.0)
    row.code_begun = min(max(begun, shared) / _TELLING_CODE, 1.5)
    row.code_differs = not shared and not begun and bool(_codes(name))
