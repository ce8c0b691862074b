"""Find every stretch of a text that is one of a KB's names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..kb.search.language_rules import LanguageRules
from ..kb.search.lexicon import Lexicon
from ..kb.storage import hashes
from ..text.abbreviations import Abbreviation
from ..text.everyday import THINGS, is_everyday
from ..text.morphology import GENERIC_HEADS
from ..text.normalize import FUNCTION_WORDS, content_words, is_acronym, name_words, plain, spelled_words
from ..text.short_forms import ShortForms
from ..text.variants import ELEMENTS

_MAX_PIECES = 24
_SHORT_WORD = 3
_CACHED_STRETCHES = 50_000
_KEYS_AT_ONCE = 100_000
_RARE, _COMMONER, _EVERYDAY_FORM, _EVERYDAY = 3.0, 0.8, 4.5, 5.1  # Zipf frequencies
_PUNCTUATION = re.compile(r"[,;:.?!](?=\s)|(?<=\s)[(\[–—]|[)\]](?=\s)|\n(?=\s*\n)")
_PLAIN_WORDS = re.compile(r"[A-Za-z'’\s]+")
_ANY_WORDS = re.compile(r"(?:[^\W\d_\u3040-\u9fff]|[\u0300-\u036f'’\s])+")  # in any script with spaces
_DOTTED = re.compile(r"\.[^\W\d]$")
_ASCII_PIECE = re.compile(r"[A-Za-z0-9]+(?:'s\b)?|[+%#]")  # `_piece_pattern`, but faster
_NEGATING_PREFIX = re.compile(r"\bnon[-‐‑–\s]$", re.IGNORECASE)
_POINTING_PHRASE = re.compile(r"\b(?:[Tt]he|[Tt]his|[Tt]hese|[Hh]is|[Hh]er|[Tt]heir) ([^\W\d_]{5,})\b(?!-| of\b)")


class Match(NamedTuple):
    start: int
    end: int
    entities: tuple[int, ...]  # those that have the name


class _Stretch(NamedTuple):
    """Some text, and all that its surroundings say of which name it is."""

    text: str
    stands_out: bool
    is_before_word: bool
    is_inflected: bool


class NameMatcher:
    def __init__(self, lexicon: Lexicon, stop_words: Iterable[str]) -> None:
        self._index, self._language = lexicon.index, lexicon.language
        self._forms = lexicon.rules.forms if isinstance(lexicon.rules, LanguageRules) else None
        self._stop_words = frozenset(plain(word).casefold() for word in stop_words)
        # Other languages' stop words hold adjectives that open names, such as "neue".
        self._no_openers = FUNCTION_WORDS | (self._language.function_words if self._forms else self._stop_words)
        self._entities = lru_cache(maxsize=_CACHED_STRETCHES)(self._entities_named)

    def find(self, text: str, boundaries: Iterable[int], abbreviations: Sequence[Abbreviation]) -> list[Match]:
        """Every stretch that is a name, longest first; then the abbreviations and short forms of those.

        `boundaries` are where tokens start, which split words in scripts without spaces.
        """
        # The document's definition of a short form beats the KB's.
        defined = {text[start:end].removesuffix("s") for start, end, _, _ in abbreviations}
        matches = [
            name
            for name in self._names(text, boundaries)
            if text[name.start : name.end].removesuffix("s") not in defined
        ]
        matches.sort(key=lambda name: (name.start - name.end, name.start, name.entities))
        anaphors = () if self._forms else self._anaphors(text, matches)
        return [*matches, *_short_forms(text, matches, abbreviations), *anaphors]

    def _names(self, text: str, boundaries: Iterable[int]) -> Iterator[Match]:
        pieces = _pieces(text, set(boundaries))
        exact = list(self._uses(text, self._stretches(text, pieces), is_inflected=False))
        yield from exact
        if self._forms:
            runs = self._forms.runs([text[start:end] for start, end in pieces])
            stretches = (
                (pieces[first][0], pieces[last][1], key)
                for first, last, key in runs
                if key != sum(_piece_key(text[slice(*piece)]) for piece in pieces[first : last + 1]) % 2**64
            )
            taken = {(start, end) for start, end, _ in exact}
            yield from (use for use in self._uses(text, stretches, is_inflected=True) if use[:2] not in taken)

    def _uses(self, text: str, stretches: Iterable[tuple[int, int, int | str]], is_inflected: bool) -> Iterator[Match]:
        for start, end, key in stretches:
            if text.count("(", start, end) > text.count(")", start, end) and text.startswith(")", end):
                end += 1
            if text.startswith(".", end) and _DOTTED.search(text, start, end):  # the last stop of "U.S."
                end += 1
            stands_out = _stands_out(text, start, end, _ANY_WORDS if self._forms else _PLAIN_WORDS)
            stretch = _Stretch(text[start:end], stands_out, text[end : end + 2].strip().isalpha(), is_inflected)
            if (entities := self._entities(stretch, key)) and _is_in_place(text, start, end):
                yield Match(start, end, entities)

    def _entities_named(self, stretch: _Stretch, key: int | str) -> tuple[int, ...]:
        index = self._index
        names = index.names_with_letters(key) if isinstance(key, str) else index.by_words[key].tolist()
        return tuple(index.name_entities[[name for name in names if self._is_use(stretch, name)]].tolist())

    def _stretches(self, text: str, pieces: list[tuple[int, int]]) -> Iterator[tuple[int, int, int | str]]:
        """Stretches with the words of some names. A name's key is a sum, so a running sum gives every stretch's."""
        written = [text[start:end] for start, end in pieces]
        keys = np.fromiter(map(_piece_key, written), np.uint64, len(pieces))
        sums, lengths = np.concatenate([np.zeros(1, np.uint64), np.cumsum(keys)]), np.arange(_MAX_PIECES)
        all_lasts = np.flatnonzero(keys)
        for at in range(0, len(all_lasts), _KEYS_AT_ONCE // _MAX_PIECES):
            lasts = all_lasts[at : at + _KEYS_AT_ONCE // _MAX_PIECES, None]
            firsts = np.maximum(lasts - lengths, 0)
            window_keys = (sums[lasts + 1] - sums[firsts]).ravel()
            order = np.argsort(window_keys)  # sorted keys are looked up several times faster
            hits = order[self._index.by_words.has(window_keys[order])]
            for hit, key in zip(hits.tolist(), window_keys[hits].tolist(), strict=True):
                last = lasts.item(hit // _MAX_PIECES)
                if (first := last - hit % _MAX_PIECES) >= 0:
                    yield pieces[first][0], pieces[last][1], key
        for at in np.flatnonzero(keys == 0).tolist():
            if written[at].isupper():  # an acronym that spells a function word: "AT"
                yield *pieces[at], written[at]

    def _is_use(self, stretch: _Stretch, number: int) -> bool:
        """Whether a stretch with the same words as a name is a use of that name."""
        written, name = plain(stretch.text), plain(self._index.names[number])
        words, spelled = spelled_words(written), spelled_words(name)
        if not (words and spelled and any(map(str.isalpha, written))):
            return False
        if not set(_PUNCTUATION.findall(stretch.text)) <= set(_PUNCTUATION.findall(name + " ")):
            return False
        if all(word in self._stop_words or word.isdigit() or len(word) == 1 for word in words):
            return written.rstrip(".") == name.rstrip(".") and stretch.stands_out
        if written.endswith(" a") and stretch.is_before_word:  # "had hepatitis a year ago"
            return written == name
        if self._forms and stretch.is_inflected and not self._forms.inflection.may_be_inflected(written):
            return False
        if len(words) == 1 and not self._may_stand_alone(stretch, number) and not stretch.stands_out:
            return False
        if (is_acronym(name) or len(written) <= _SHORT_WORD) and not _same_case(written, name):
            return False
        if len(words) == 1:  # "India" is no plural of "indium"
            return bool(self._forms) or not (written.istitle() and written[-1] == "a" != name[-1].lower())
        if words[0] != spelled[0] and words[0] in self._no_openers:
            return False
        if not FUNCTION_WORDS.intersection(words).difference(spelled) <= {"of", "the", "in"}:
            return False
        is_reordered = _order(written, stretch.is_inflected) != _order(name, stretch.is_inflected)
        return not (is_reordered and (sum(map(str.isdigit, words)) > 1 or _PUNCTUATION.search(written)))

    def _may_stand_alone(self, stretch: _Stretch, name: int) -> bool:
        """An everyday word counts only as an entity's own name, and then if it is a thing or written just so."""
        word = plain(stretch.text)
        if self._forms:
            spelled = self._index.names[name]
            is_respelled = tuple(map(self._forms.key, spelled_words(word))) == name_words(spelled)
            return self._is_rare_enough(word, spelled, stretch.is_inflected and not is_respelled)
        key = "".join(content_words(word))
        if not (is_everyday(key) or key in GENERIC_HEADS):
            return True
        own_name = self._index.canonical_name(self._index.name_entities[name])
        return word == own_name or (key in THINGS and name_words(own_name) == (key,))

    def _is_rare_enough(self, word: str, name: str, is_inflected: bool) -> bool:
        """A common word in lower case is no capitalised name, and a word far commoner than a name is no form of it."""
        zipf, name_zipf = (self._language.key_zipfs.get("".join(name_words(each)), 0.0) for each in (word, name))
        if is_inflected and zipf > max(name_zipf, _RARE) + _COMMONER:
            return False
        return zipf < (_EVERYDAY_FORM if is_inflected else _EVERYDAY) or name.islower() or not word.islower()

    def _anaphors(self, text: str, matches: list[Match]) -> Iterator[Match]:
        """Phrases such as "the dystrophy", after a longer name that ends in that word."""
        heads: dict[str, Match] = {}
        for name in sorted(matches):
            written = text[name.start : name.end]
            *modifiers, head = name_words(written)
            if (
                modifiers
                and head.isalpha()
                and " of " not in written
                and not (head in GENERIC_HEADS or is_everyday(head))
            ):
                heads.setdefault(head, name)
        for phrase in _POINTING_PHRASE.finditer(text) if heads else ():
            antecedent = heads.get("".join(content_words(phrase[1])))
            if antecedent and antecedent.end < phrase.start() and phrase[1] not in self._stop_words:
                yield Match(*phrase.span(1), antecedent.entities)


def _is_in_place(text: str, start: int, end: int) -> bool:
    """Not the end of "non-small cell cancer", nor two items of a list, nor the verb of "lead to"."""
    if _NEGATING_PREFIX.search(text, max(0, start - 4), start):
        return False
    if text.startswith(" to ", end) and "".join(content_words(text[start:end])) in THINGS:
        return False
    if "\n" not in text[start:end]:
        return True
    opens_line = not text[max(0, start - 4) : start].rpartition("\n")[2].strip(" -*•\t")
    return not (opens_line and re.search(r"\w\s*\n\W*[A-Z]", text[start:end]))


def _order(name: str, is_inflected: bool) -> Sequence[str]:
    return [word[0] if is_inflected and word.isalpha() else word for word in name_words(name)]


def _stands_out(text: str, start: int, end: int, plain_words: re.Pattern[str]) -> bool:
    """Whether its form marks a stretch as a name: "ALL" outside a heading in capitals, "C3", "m/s"."""
    written = text[start:end]
    if not plain_words.fullmatch(written):
        return True
    if not is_acronym(written):
        return False
    around = text[max(0, start - 20) : start] + text[end : end + 20]
    is_shouted = around.isupper() and sum(map(str.isalpha, around)) > 8
    return not is_shouted


def _same_case(written: str, name: str) -> bool:
    """Capitals tell "AIDS" from "aids". A word that the KB merely capitalises may be in any case."""
    if name.isalpha() and not is_acronym(name) and name not in ELEMENTS and len(name) > 2:
        return not written.isupper()
    if any(map(str.isdigit, name)) and len(name) > _SHORT_WORD:
        return True
    return written.removesuffix("s").replace("-", "") == name.removesuffix("s").replace("-", "")


@lru_cache(maxsize=50_000)
def _piece_key(piece: str) -> int:
    return int(hashes(content_words(piece)).sum(dtype=np.uint64))


@cache
def _piece_pattern() -> re.Pattern[str]:
    # Python counts neither combining marks nor soft hyphens as letters.
    marks = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c).startswith("M"))
    return re.compile(rf"[^\W_](?:[^\W_]|[\u00ad{marks}])*(?:['’]s\b)?|[+%#]")


def _pieces(text: str, boundaries: set[int]) -> list[tuple[int, int]]:
    """Runs of letters and digits. A name starts and ends with one."""
    if text.isascii():
        return list(map(re.Match.span, _ASCII_PIECE.finditer(text)))
    pieces: list[tuple[int, int]] = []
    for piece in _piece_pattern().finditer(text):
        start, end = piece.span()
        inner = (
            [] if piece[0].isascii() or "’" in piece[0] else [at for at in range(start + 1, end) if at in boundaries]
        )
        pieces += pairwise([start, *inner, end])
    return pieces


def _short_forms(text: str, matches: list[Match], abbreviations: Sequence[Abbreviation]) -> Iterator[Match]:
    """Every use of an abbreviation whose long form is a name, or ends with one."""
    by_end = {name.end: name for name in reversed(matches)}
    meanings = {
        text[short_start:short_end]: by_end[long_end].entities
        for short_start, short_end, long_start, long_end in abbreviations
        if long_end in by_end and 2 * (long_end - by_end[long_end].start) > long_end - long_start
    }
    for start, end, short in ShortForms(meanings).uses(text):
        yield Match(start, end, meanings[short])
