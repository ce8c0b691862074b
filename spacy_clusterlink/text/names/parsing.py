# cython: wraparound=True
"""Take a name apart into its words and what convention adds to them."""

import re
from functools import lru_cache

import cython

from ..normalize import word_key
from .characters import punctuated
from .legal_forms import LAST_WORDS, SURE_ENDINGS, split_legal_forms
from .people import split_generation, without_title
from .signs import signs_of
from .words import CLIPPED, LINKS, PARTICLES, may_name_a_person

MAX_LENGTH = 300  # a longer text is no name, and has no conventions

# Brackets that hold a sign, a number or a letter are part of the name: "iron (III) oxide", "poly (A)".
_NOTE = re.compile(r" [(\[](?![IVX]+[)\]])(?=[^()\[\]]*[^\W\d_]{2})([^()\[\]]+)[)\]](?=$|[ ,])")
_ARTICLE = re.compile(r"^(?:[Tt]he|THE) (?=[^a-z])|, [Tt]he$")
_SIGN_WORD = re.compile(r"[ -][PpNn][oe][sg][ia]tive")
_NUMBER = re.compile(r"\d+|\b[IVX]{2,5}(?=[a-e]?\b)|(?<= )[IV]$")
_SYMBOL = re.compile(r"[A-Z]{2,}\.?")
_MAX_PERSON_WORDS = 5
_MOST_AT_ONCE = cython.declare(cython.Py_ssize_t, 256)  # characters: the buffer of `_key_of_ascii`
_NO_FORMS: frozenset[str] = frozenset()


@cython.final
@cython.no_gc
@cython.cclass
class Name:
    """Keys and words are in lower case, with no accents or punctuation."""

    key = cython.declare(str, visibility="readonly")  # of the whole text
    bare = cython.declare(str, visibility="readonly")  # as written, less note, article, legal form, title, generation
    bare_key = cython.declare(str, visibility="readonly")
    # The bare name's words, with their full stops. "Vale, Orin" is turned round.
    written = cython.declare(tuple, visibility="readonly")
    words = cython.declare(tuple, visibility="readonly")
    is_turned = cython.declare(cython.bint, visibility="readonly")
    is_proper = cython.declare(cython.bint, visibility="readonly")
    note = cython.declare(str, visibility="readonly")
    legal_forms = cython.declare(frozenset, visibility="readonly")
    generation = cython.declare(str, visibility="readonly")
    signs = cython.declare(tuple, visibility="readonly")
    _unnoted: str
    _numbers: tuple | None
    _is_person: object

    def __init__(self, text: str) -> None:
        """For a `punctuated` text."""
        self.bare, self.key = text, key_of(text)
        self.note = self.generation = self._unnoted = ""
        self.written = self.words = self.signs = ()
        self.legal_forms = _NO_FORMS
        if len(text) <= MAX_LENGTH:
            self._take_off_additions()
            self._read_words()
        self.bare_key = self.key if self.bare == text else key_of(self.bare)

    @cython.cfunc
    def _take_off_additions(self) -> cython.void:
        bare, note = split_note(self.bare)
        self._unnoted, self.note = bare, note and key_of(note)
        if _may_have_signs(bare):
            self.signs = signs_of(bare)
        if " " in bare or not bare.isascii():
            bare, self.legal_forms = split_legal_forms(without_article(bare))
            if not self.legal_forms:
                bare, self.generation = split_generation(without_title(bare))
        self.bare = bare

    @cython.cfunc
    def _read_words(self) -> cython.void:
        bare = self.bare
        self.is_turned = ", " in bare and not self.legal_forms and " & " not in bare and " and " not in bare
        self.written = tuple(_written_words(" ".join(reversed(bare.split(", "))) if self.is_turned else bare))
        self.is_proper = bool(self.written) and "/" not in bare and not bare.islower()
        words = []
        written: str
        for written in self.written:
            word = "and" if written in ("&", "und", "et") else key_of(written)
            if not written[0].isupper():
                self.is_proper = self.is_proper and word in LINKS
            elif word in CLIPPED and not written[1:].isupper():
                word = CLIPPED[word]
            words.append(word)
        self.words = tuple(words)

    @property
    def is_person(self) -> bool:
        """As far as its words show."""
        if self._is_person is None:
            self._is_person = self.is_proper and not self.legal_forms and _may_be_person(self)
        return bool(self._is_person)

    @property
    def numbers(self) -> tuple:
        if self._numbers is None:
            found = _NUMBER.findall(self._unnoted) if _may_have_numbers(self._unnoted) else ()
            self._numbers = tuple([word_key(number.lower()).lstrip("0") for number in found])
        return self._numbers


def is_plain(text: str) -> bool:
    """Whether the text is an ordinary term: only words, with no capital but perhaps the first."""
    if not text.isascii():
        return text[1:].islower() and text.replace(" ", "").isalpha() and not text.endswith(SURE_ENDINGS)
    if len(text) < 2 or not (text[0].isalpha() and text[1].islower() and text[-1].islower()):
        return False
    for at in range(2, len(text)):
        if not ("a" <= text[at] <= "z" or (text[at] in " '-" and "a" <= text[at - 1] <= "z")):
            return False
    return not (text.startswith("Rh") or (" " in text and text.endswith(SURE_ENDINGS)))


def has_no_marks(name: str) -> bool:
    """Whether the name has nothing that a term in lower case could restate or contradict, whatever its capitals."""
    letters: cython.Py_ssize_t = 0  # of the current word
    for at in range(len(name)):
        if name[at].isalnum() or name[at] == "_":
            letters += 1
        elif letters < 2 or not (name[at] in " -" or name[at : at + 3] in ("'s ", "'s-")):
            return False
        elif name[at] != "'":
            letters = 0
    if letters < 2 or name.startswith(("The ", "St ", "Mt ", "Ft ")) or ("tive" in name and _SIGN_WORD.search(name)):
        return False
    return name[name.rfind(" ") + 1 :].lower() not in LAST_WORDS


@cython.ccall
def key_of(text: str) -> str:
    if len(text) <= _MOST_AT_ONCE and text.isascii():
        return _key_of_ascii(text)
    pieces = []
    start: cython.Py_ssize_t = 0
    for at in range(len(text)):
        if not text[at].isalnum():
            pieces.append(text[start:at])
            start = at + 1
    if pieces:
        pieces.append(text[start:])
        text = "".join(pieces)
    return text.casefold()


@cython.cfunc
def _key_of_ascii(text: str) -> str:
    key = cython.declare(cython.char[256])
    size: cython.Py_ssize_t = 0
    for character in text:
        if "a" <= character <= "z" or "A" <= character <= "Z" or "0" <= character <= "9":
            key[size] = ord(character) | 32  # which leaves a digit as it is
            size += 1
    return key[:size].decode("ascii")


def without_article(text: str) -> str:
    return _ARTICLE.sub("", text) if "he" in text or text.startswith("THE") else text


def split_note(text: str) -> tuple[str, str]:
    """The text without its notes in brackets, and the last of them."""
    if ("(" in text or "[" in text) and (notes := _NOTE.findall(text)):
        return _NOTE.sub("", text), notes[-1]
    return text, ""


@lru_cache(maxsize=1 << 14)
def parse(text: str) -> Name:
    return Name(punctuated(text))


@cython.cfunc
def _written_words(text: str) -> list:
    """An apostrophe joins two runs of letters or digits, and so does a hyphen unless either is a single one."""
    words = []
    start: cython.Py_ssize_t = 0
    while start < len(text):
        end: cython.Py_ssize_t = start + 1
        if text[start].isalnum():
            while _are_alphanumeric(text, end, end + 1) or _joins(text, end):
                end += 1
            end += end < len(text) and text[end] == "."
            words.append(text[start:end])
        elif text[start] == "&":
            words.append("&")
        start = end
    return words


@cython.cfunc
def _joins(text: str, at: cython.Py_ssize_t) -> cython.bint:
    if at < len(text) and text[at] == "-":
        return _are_alphanumeric(text, at - 2, at) and _are_alphanumeric(text, at + 1, at + 3)
    return at < len(text) and text[at] == "'" and _are_alphanumeric(text, at + 1, at + 2)


@cython.cfunc
@cython.inline
def _are_alphanumeric(text: str, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
    return start >= 0 and end <= len(text) and text[start].isalnum() and text[end - 1].isalnum()


@cython.cfunc
def _may_have_signs(text: str) -> cython.bint:
    """Most hyphens stand within a word, and are no minus."""
    for at in range(len(text)):
        if text[at] in "+#±":
            return True
        if text[at] == "-" and (at == 0 or at == len(text) - 1 or text[at - 1] in " (" or text[at + 1] in " /)]"):
            return True
    return "tive" in text


@cython.cfunc
def _may_have_numbers(text: str) -> cython.bint:
    for character in text:  # noqa: SIM110
        if character.isdecimal() or character in "IVX":
            return True
    return False


def _may_be_person(name: Name) -> bool:
    if len(name.words) > _MAX_PERSON_WORDS or (not name.bare.isupper() and any(map(_SYMBOL.fullmatch, name.written))):
        return False
    return all(may_name_a_person(word) or word in PARTICLES for word in name.words)
