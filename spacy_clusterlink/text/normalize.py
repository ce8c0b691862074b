"""Reduce a name to words that stay the same when people vary it.

The words are keys, not English: "stenosis" and "stenoses" both become "stenose". An index stores them,
so a change here needs a new index format version.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse

from ..kernels.words import ascii_words, is_single_spaced

FUNCTION_WORDS = frozenset({"an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"})

LINE_BREAK = "|"  # no word holds this

NEGATIONS = frozenset({"non", "not", "without"})

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau "
    "upsilon phi chi psi omega"
)
GREEK_LETTERS = {chr(ord("α") + offset): name for offset, name in enumerate(_GREEK_NAMES.split())}
_GREEK_WORDS = frozenset(GREEK_LETTERS.values())
_COUNTING = (
    "i ii iii iv v vi vii viii ix 10 xi xii xiii xiv xv xvi xvii xviii xix xx",  # "X" is nearly always a letter
    "one two three four five six seven eight nine ten eleven twelve",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
)
_NUMBERS = {word: str(value) for row in _COUNTING for value, word in enumerate(row.split(), 1)}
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
_ANY_SPELLING = re.compile("ae|oe|our|sulph|leuc|is[aie]|ys[aie]|bre|tre")  # a quick test that no rule escapes
# The first that fits is applied. A singular and its plurals share a replacement.
_ENDINGS = [
    ("omata", "oma"), ("ies", "y"), ("ie", "y"), ("sis", "se"), ("sses", "ss"), ("xes", "x"), ("shes", "sh"),
    ("ches", "ch"), ("che", "ch"), ("uses", "i"), ("use", "i"), ("us", "i"), ("ae", "a"), ("ums", "a"),
    ("um", "a"), ("ix", "ice"), ("ss", "ss"), ("is", "is"), ("s", ""),
]  # fmt: skip
_ANY_ENDING = tuple(ending for ending, _ in _ENDINGS)

_ENTITY_REFERENCE = re.compile(r"&#?\w+;")
# These begin with a character and look behind from there, which lets `re` skip to where they may match.
_POSSESSIVE = re.compile(r"'(?<=\w')[sS]\b|s(?<=[A-Z]{2}s)\b")  # and the plural of an acronym
_LONE_GREEK = re.compile(r"[α-ω](?:(?<![α-ω]{2})(?![α-ω]{2})|(?<=[α-ω]{2})(?<![α-ω]{3})(?![α-ω]))")
_ROMAN_WITH_LETTER = re.compile(r"(?:I(?<!\wI)(?:V|I{0,2})|V(?<!\wV)I{0,3})(?=[a-e]\b|(?<=[IV]{2})[A-E]\b)")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts without spaces: each character is a word
_NOT_LETTERS = re.compile(rf"([0-9{UNSPACED}+%#{LINE_BREAK}](?:(?<=[0-9])[0-9]+)?)")
# For `bytes.translate`. ASCII that belongs to no word becomes a space.
_GAPS = bytes(c if c > 127 or re.match("[a-z0-9+%#]", chr(c)) else ord(" ") for c in range(256))
_GAPS = _GAPS[: ord("\n")] + LINE_BREAK.encode() + _GAPS[ord("\n") + 1 :]
_PLAIN = {"’": "'", "‘": "'", "ʼ": "'", "´": "'", "®": " ", "™": " ", "©": " ", "ø": "o", "Ø": "O"}
_PLAIN |= {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ł": "l", "Ł": "L", "ı": "i", "−": "-"}


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    category = unicodedata.category(character)
    if category == "Cf":
        return ""
    if category[0] in "PZC":
        return "-" if category == "Pd" else " "
    bare = "".join(c for c in unicodedata.normalize("NFKD", character) if not "\u0300" <= c <= "\u036f")
    return f" {bare} " if category[0] == "S" and not bare.isascii() else bare


def plain(text: str) -> str:
    """The text without accents, typographic punctuation and runs of white space. Case is kept."""
    if type(text) is str and is_single_spaced(text):
        return text
    if "&" in text:
        text = _ENTITY_REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)
    if not text.isascii():
        text = "".join(map(_plain_character, text))
    return " ".join(text.split())


def word_key(word: str) -> str:
    if word in _NUMBERS:
        return _NUMBERS[word]
    word = _IRREGULAR.get(word, word)
    if _ANY_SPELLING.search(word):
        for pattern, replacement in _SPELLINGS:
            word = pattern.sub(replacement, word)
    if len(word) > 3 and word.endswith(_ANY_ENDING):
        for ending, replacement in _ENDINGS:
            if word.endswith(ending):
                return word.removesuffix(ending) + replacement
    return word


_word_key = lru_cache(maxsize=1 << 16)(word_key)


def split_plain(text: str) -> list[str]:
    """`spelled_words` for a plain text, or for many on a line each. `LINE_BREAK` stands between lines."""
    text = _ROMAN_WITH_LETTER.sub(lambda numeral: numeral[0] + " ", _POSSESSIVE.sub("", text)).casefold()
    if not text.isascii():
        text = _LONE_GREEK.sub(lambda letter: f" {GREEK_LETTERS[letter[0]]} ", text)
    return " ".join(_NOT_LETTERS.split(text.encode().translate(_GAPS).decode())).split()


def spelled_words(text: str) -> list[str]:
    """The text's words in lower case, split at punctuation and between letters and digits."""
    return split_plain(plain(text)) if (words := ascii_words(str(text))) is None else words


def spelled_words_of_each(texts: Sequence[str]) -> list[list[str]]:
    return list(map(spelled_words, texts))


def content_words(text: str) -> list[str]:
    """The keys of the text's words, without function words."""
    return list(map(_word_key, filterfalse(FUNCTION_WORDS.__contains__, spelled_words(text))))


def name_words(name: str) -> tuple[str, ...]:
    """As `content_words`, but a name made only of function words or punctuation keeps those."""
    return tuple(content_words(name) or spelled_words(name) or name.split())


def words_of_names(names: Sequence[str]) -> list[tuple[str, ...]]:
    """`name_words` for each, but faster."""
    spelled = spelled_words_of_each(names)
    keys = (tuple(map(_word_key, filterfalse(FUNCTION_WORDS.__contains__, words))) for words in spelled)
    return [words or name_words(name) for name, words in zip(names, keys, strict=True)]


query_words = lru_cache(maxsize=4096)(name_words)  # the search and φ both ask


def is_acronym(name: str) -> bool:
    """Whether the name is one short word whose capitals carry meaning: "ALL", "HbA1c", "5-FU"."""
    return (
        len(name) <= 10
        and " " not in name
        and any(map(str.isupper, name[1:]))
        and (sum(map(str.isalpha, name)) <= 6 and sum(map(str.islower, name)) <= 3)
    )


def is_marker(word: str) -> bool:
    """Whether a word is a number or a letter, which tell apart names such as "type 1" and "type 2"."""
    return word.isdigit() or (len(word) == 1 and word.isascii()) or word in _GREEK_WORDS
