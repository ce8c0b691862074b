"""What is asked of nearly every word: its key, its letters, its kind and its frequency.

An index stores keys and letters, so a change to those needs a new index format version.
"""

import re
from typing import Any

import cython
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free
from cython.cimports.libc.math import log10
from cython.cimports.spacy_clusterlink.kernels.arrays import int64, prefetch, table_size
from cython.cimports.spacy_clusterlink.kernels.word_keys import Entry

FUNCTION_WORDS = frozenset({"an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"})

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau "
    "upsilon phi chi psi omega"
)
GREEK_LETTERS = {chr(ord("α") + offset): name for offset, name in enumerate(_GREEK_NAMES.split())}
_COUNTING = (
    "i ii iii iv v vi vii viii ix 10 xi xii xiii xiv xv xvi xvii xviii xix xx",  # "X" is nearly always a letter
    "one two three four five six seven eight nine ten eleven twelve",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
)
_IRREGULAR = {"children": "child", "feet": "foot", "men": "man", "mice": "mouse", "teeth": "tooth"}
_IRREGULAR |= {"women": "woman", "grey": "gray"}

_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[ao]e(?=[a-z]{2}|a)", "e"),
        (r"(?<=[a-z]{3})our", "or"),
        (r"sulph", "sulf"),
        (r"leuc", "leuk"),
        (r"(?<=[a-z]{3}[iy])s(?=ation|ing|e[dr]|e$)", "z"),
        (r"(?<=[a-z]{2}[bt])re(?=s?$)", "er"),
    ]
]
# The first that fits is applied. A singular and its plurals share a replacement.
_ENDINGS = [
    ("omata", "oma"), ("ies", "y"), ("ie", "y"), ("sis", "se"), ("sses", "ss"), ("xes", "x"), ("shes", "sh"),
    ("ches", "ch"), ("che", "ch"), ("uses", "i"), ("use", "i"), ("us", "i"), ("ae", "a"), ("ums", "a"),
    ("um", "a"), ("ix", "ice"), ("ss", "ss"), ("is", "is"), ("s", ""),
]  # fmt: skip

_function_words = cython.declare(frozenset, FUNCTION_WORDS)
_greek_words = cython.declare(frozenset, frozenset(GREEK_LETTERS.values()))
_numbers = cython.declare(dict, {word: str(n) for row in _COUNTING for n, word in enumerate(row.split(), 1)})
_irregular = cython.declare(dict, _IRREGULAR)
_endings_by_last = cython.declare(list, [[pair for pair in _ENDINGS if pair[0].endswith(chr(c))] for c in range(128)])


@cython.cfunc
@cython.inline
def _exact(text: Any) -> str:
    """A subclass, such as NumPy's, as a `str`."""
    return text if type(text) is str else str.__str__(text)


def word_key(word: Any) -> Any:
    """The word as a name's words are stored, which is not English: "stenosis" and "stenoses" become "stenose"."""
    key: str = _exact(word)
    if (number := _numbers.get(key)) is not None:
        return number
    key = _irregular.get(key, key)
    if _may_be_respelled(key):
        for pattern, replacement in _SPELLINGS:
            key = pattern.sub(replacement, key)
    if len(key) > 3 and (last := cython.cast(int64, key[len(key) - 1])) < 128:
        ending: str
        for ending, replacement in cython.cast(list, _endings_by_last[last]):
            if _stands_at(key, len(key) - len(ending), ending):
                return key[: len(key) - len(ending)] + replacement
    return key


@cython.cfunc
def _may_be_respelled(word: str) -> cython.bint:
    """A quick test that no rule of `_SPELLINGS` escapes."""
    last: cython.Py_UCS4 = " "
    size = len(word)
    for at in range(len(word)):
        c = word[at]
        if c == "e":
            if last in "ao" or (last == "r" and at > 3 and at + 3 >= size and word[at - 2] in "bt"):
                return True
        elif c == "u":
            if _stands_at(word, at - 1, "our") or _stands_at(word, at - 1, "sulph") or _stands_at(word, at - 2, "leuc"):
                return True
        elif c == "s" and last in "iy" and 3 < at < size - 1 and word[at + 1] in "aie":
            return True
        last = c
    return False


@cython.cfunc
def _stands_at(word: str, start: int64, part: str) -> cython.bint:
    if start < 0 or start + len(part) > len(word):
        return False
    for at in range(len(part)):  # noqa: SIM110 (a generator would be a Python object)
        if word[start + at] != part[at]:
            return False
    return True


def content_keys(words: list) -> list:
    """The keys of those that are not function words."""
    return [word_key(word) for word in words if word not in _function_words]


def is_marker(word: Any) -> cython.bint:
    """Whether a word is a number or a letter, which tell apart names such as "type 1" and "type 2"."""
    text: str = _exact(word)
    if len(text) == 1 and text[0] < "\x80":
        return True
    return (len(text) > 0 and text[0].isdigit() and text.isdigit()) or text in _greek_words


def is_acronym(name: Any) -> bool:
    """Whether the name is one short word whose capitals carry meaning: "ALL", "HbA1c", "5-FU"."""
    text: str = _exact(name)
    if len(text) > 10:
        return False
    capitals: int64 = 0
    letters: int64 = 0
    small: int64 = 0
    for at in range(len(text)):
        c = text[at]
        if c == " ":
            return False
        capitals += at > 0 and c.isupper()
        letters += c.isalpha()
        small += c.islower()
    return capitals > 0 and letters <= 6 and small <= 3


@cython.cclass
class Zipfs:
    """Words are known by their hashes, since a look-up in a large dict waits for memory four times."""

    def __init__(self, frequencies: dict) -> None:
        self._mask = table_size(len(frequencies)) - 1
        self._entries = cython.cast(cython.pointer[Entry], PyMem_Calloc(self._mask + 1, cython.sizeof(Entry)))
        if not self._entries:
            raise MemoryError
        for word, frequency in frequencies.items():
            key: int64 = hash(word)
            self._entry(key)[0] = Entry(key, log10(frequency) + 9 if frequency else 0.0)

    def __dealloc__(self) -> None:
        PyMem_Free(self._entries)

    def of(self, word: Any) -> float:
        """See `Language.zipf`."""
        text: str = _exact(word)
        for c in text:
            if c > "z" or "A" <= c <= "Z":
                text = word.casefold().replace("i\u0307", "i")  # Turkish "İ"
                break
        return self._entry(hash(text)).zipf

    def ask_for(self, word: str) -> cython.int:
        """Start to fetch the entry of a word in lower case."""
        key: int64 = hash(word)
        prefetch(self._entries + (key & self._mask))
        return 0

    def _entry(self, key: int64) -> cython.pointer[Entry]:
        """Where the key is, or else where it goes. The mask keeps this inside the table, which is never full."""
        at: int64 = key & self._mask
        while self._entries[at].zipf and self._entries[at].key != key:
            at = (at + 1) & self._mask
        return self._entries + at
