"""Take a name apart into its words and what convention adds to them."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..normalize import word_key
from .characters import punctuated
from .legal_forms import LAST_WORDS, SURE_ENDINGS, split_legal_forms
from .people import split_generation, without_title
from .signs import Signs, signs_of
from .words import CLIPPED, LINKS, PARTICLES, may_name_a_person

MAX_LENGTH = 300  # a longer text is no name, and has no conventions

_PLAIN = re.compile(r"[A-Za-z][a-z]+(?:[ '-][a-z]+)*")
_UNMARKED = re.compile(r"(?!(?:The|[SMF]t) )(?:\w\w+(?:'s)?[ -](?![PpNn][oe][sg][ia]tive))*\w\w+")
# Brackets that hold a sign, a number or a letter are part of the name: "iron (III) oxide", "poly (A)".
_NOTE = re.compile(r" [(\[](?![IVX]+[)\]])(?=[^()\[\]]*[^\W\d_]{2})([^()\[\]]+)[)\]](?=$|[ ,])")
_ARTICLE = re.compile(r"^(?:[Tt]he|THE) (?=[^a-z])|, [Tt]he$")
_WORD = re.compile(r"[^\W_]+(?:(?:'|(?<=[^\W_]{2})-(?=[^\W_]{2}))[^\W_]+)*\.?|&")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"\d+|\b[IVX]{2,5}(?=[a-e]?\b)|(?<= )[IV]$")
_SIGN_HINT = re.compile(r"[+#±]|-(?![a-z]{2})|tive")
_SYMBOL = re.compile(r"[A-Z]{2,}\.?")
_MAX_PERSON_WORDS = 5


class Name(NamedTuple):
    """Keys and words are in lower case, with no accents or punctuation."""

    key: str  # of the whole text
    bare: str  # as written, less its note, article, legal form, title and generation
    bare_key: str
    written: tuple[str, ...]  # the bare name's words, with their full stops. "Vale, Orin" is turned round.
    words: tuple[str, ...]
    is_turned: bool
    is_proper: bool
    is_person: bool  # as far as its words show
    note: str
    legal_forms: frozenset[str]
    generation: str
    signs: Signs
    numbers: tuple[str, ...]


def is_plain(text: str) -> bool:
    """Whether the text is an ordinary term: only words, with no capital but perhaps the first."""
    if text.isascii():
        return bool(_PLAIN.fullmatch(text)) and not text.endswith(SURE_ENDINGS) and not text.startswith("Rh")
    return text[1:].islower() and text.replace(" ", "").isalpha() and not text.endswith(SURE_ENDINGS)


def has_no_marks(name: str) -> bool:
    """Whether the name has nothing that a term in lower case could restate or contradict, whatever its capitals."""
    return bool(_UNMARKED.fullmatch(name)) and name.rpartition(" ")[2].lower() not in LAST_WORDS


def key_of(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def without_article(text: str) -> str:
    return _ARTICLE.sub("", text)


def split_note(text: str) -> tuple[str, str]:
    """The text without its notes in brackets, and the last of them."""
    if ("(" in text or "[" in text) and (notes := _NOTE.findall(text)):
        return _NOTE.sub("", text), notes[-1]
    return text, ""


@lru_cache(maxsize=1 << 14)
def parse(text: str) -> Name:
    whole = punctuated(text)
    if len(whole) > MAX_LENGTH:
        key = key_of(whole)
        return Name(key, whole, key, (), (), False, False, False, "", frozenset(), "", (), ())
    unnoted, note = split_note(whole)
    bare, legal_forms, generation = unnoted, frozenset[str](), ""
    if " " in bare or not bare.isascii():
        bare, legal_forms = split_legal_forms(without_article(bare))
        if not legal_forms:
            bare, generation = split_generation(without_title(bare))
    is_turned = ", " in bare and not legal_forms and " & " not in bare and " and " not in bare
    written = tuple(_WORD.findall(" ".join(reversed(bare.split(", "))) if is_turned else bare))
    words = tuple(map(_word, written))
    is_proper = bool(words) and all(w[0].isupper() or key in LINKS for w, key in zip(written, words, strict=True))
    is_proper = is_proper and not bare.islower() and "/" not in bare
    is_person = is_proper and not legal_forms and _may_be_person(written, words, bare.isupper())
    numbers = tuple(word_key(number.lower()).lstrip("0") for number in _NUMBER.findall(unnoted))
    signs = signs_of(unnoted) if _SIGN_HINT.search(unnoted) else ()
    key = key_of(whole)
    bare_key = key if bare == whole else key_of(bare)
    return Name(
        key, bare, bare_key, written, words, is_turned, is_proper, is_person, key_of(note), legal_forms, generation,
        signs, numbers,
    )  # fmt: skip


@lru_cache(maxsize=1 << 14)
def _word(written: str) -> str:
    key = "and" if written in ("&", "und", "et") else key_of(written)
    return CLIPPED[key] if key in CLIPPED and written[0].isupper() and not written[1:].isupper() else key


def _may_be_person(written: tuple[str, ...], words: tuple[str, ...], is_upper: bool) -> bool:
    if len(words) > _MAX_PERSON_WORDS or (not is_upper and any(map(_SYMBOL.fullmatch, written))):
        return False
    return all(may_name_a_person(word) or word in PARTICLES for word in words)
