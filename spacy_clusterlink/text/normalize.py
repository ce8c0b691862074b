"""Reduce a name to words that stay the same when people vary it.

The words are keys, not English: "stenosis" and "stenoses" both become "stenose". An index stores them,
so a change here needs a new index format version.
"""

import html
import re
import unicodedata
from functools import lru_cache

from ..kernels.word_keys import FUNCTION_WORDS as FUNCTION_WORDS
from ..kernels.word_keys import GREEK_LETTERS as GREEK_LETTERS
from ..kernels.word_keys import content_keys
from ..kernels.word_keys import is_acronym as is_acronym
from ..kernels.word_keys import is_marker as is_marker
from ..kernels.word_keys import word_key as word_key
from ..kernels.words import ascii_words, is_single_spaced

LINE_BREAK = "|"  # no word holds this

NEGATIONS = frozenset({"non", "not", "without"})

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


def split_plain(text: str) -> list[str]:
    """`spelled_words` for a plain text, or for many on a line each. `LINE_BREAK` stands between lines."""
    text = _ROMAN_WITH_LETTER.sub(lambda numeral: numeral[0] + " ", _POSSESSIVE.sub("", text)).casefold()
    if not text.isascii():
        text = _LONE_GREEK.sub(lambda letter: f" {GREEK_LETTERS[letter[0]]} ", text)
    return " ".join(_NOT_LETTERS.split(text.encode().translate(_GAPS).decode())).split()


def spelled_words(text: str) -> list[str]:
    """The text's words in lower case, split at punctuation and between letters and digits."""
    return split_plain(plain(text)) if (words := ascii_words(str(text))) is None else words


def content_words(text: str) -> list[str]:
    """The keys of the text's words, without function words."""
    return content_keys(spelled_words(text))


def name_words(name: str) -> tuple[str, ...]:
    """As `content_words`, but a name made only of function words or punctuation keeps those."""
    words = spelled_words(name)
    return tuple(content_keys(words) or words or name.split())


query_words = lru_cache(maxsize=4096)(name_words)  # the search and φ both ask
