"""Propose names that are written with other words than the KB's: "E. coli", "U.S.", "TGF-β1", "Israeli"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import Bytes, int64
from cython.cimports.spacy_clusterlink.kernels.characters import character
from cython.cimports.spacy_clusterlink.kernels.lookups import SortedHashes
from cython.cimports.spacy_clusterlink.kernels.pieces import Piece
from cython.cimports.spacy_clusterlink.kernels.word_keys import Zipfs
from cython.cimports.spacy_clusterlink.linking.finding.page import Page

from ...kb.search.lexicon import Lexicon
from ...kernels.records import Gap
from ...kernels.words import ascii_letters
from ...text.morphology import places_of
from ...text.normalize import FUNCTION_WORDS, GREEK_LETTERS
from ...text.places import COUNTRIES
from ...text.variants import chemical_variants, greek_variants
from ..further_candidates import FurtherCandidates
from ..priors import Priors
from ..queries import query_of
from .name_parts import NameParts
from .namings import Namings
from .pieces import CONJUNCTIONS, Case
from .proposal import Fit, Naming, Proposal
from .stretches import proposal_at

_NO_RESPELLING = cython.declare(cython.double, 3.5)  # the Zipf frequency of a word that is no two others run together
_CACHED = cython.declare(int64, 50_000)
_MOST_JOINED = cython.declare(int64, 4)  # pieces
_MOST_WITH_WORD = 5000  # names that are read for an initial
_DOTTED = re.compile(
    r"[A-Z](?:(?<![\w.].)\.(?:[A-Z]\.){1,3}|(?<=, .)[a-z]{1,4}\.(?:[A-Z][a-z]\.)?|(?<![\w.].)\.[A-Z][a-z]\.)"
)
_ION = re.compile(r"[A-Z](?<![\w-].)[a-z]?\(?\d?\+{1,2}\)?")
_PREFIXED = re.compile(r"[a-z](?=[A-Z][A-Za-z\d]{2})")  # as a species is marked in "hTERT"
_NO_ION = re.compile(r"[A-Z][a-z]?\d|[A-Z]\+\+")
_GREEK_NAMES = cython.declare(frozenset, frozenset(GREEK_LETTERS.values()))
_SHORTEST_HALF, _LONGEST_WORD = 3, 48
_HYPHEN = cython.declare(int64, Gap.HYPHEN)
_DOT = cython.declare(int64, Gap.DOT)
_SLASH = cython.declare(int64, Gap.SLASH)


@cython.final
@cython.cclass
class Respellings:
    _lexicon: Any
    _index: Any
    _zipfs: Zipfs
    _by_letters: SortedHashes
    _namings: Any
    _further: Any
    _parts: Any
    _words: dict  # the naming of each that is several pieces, or None
    _of_initial: Any
    _of_clipping: Any

    def __init__(self, lexicon: Lexicon, namings: Namings) -> None:
        self._lexicon, self._index, self._namings = lexicon, lexicon.index, namings
        # Initials fit too many names, unless popularity tells which is meant.
        self._further = FurtherCandidates(lexicon) if Priors(lexicon.index).has_popularity else None
        self._parts = NameParts(namings)
        self._zipfs, self._by_letters, self._words = lexicon.language.zipfs, lexicon.index.by_letters.hashes, {}
        self._of_initial = lru_cache(maxsize=_CACHED // 10)(self._naming_of_initial)
        self._of_clipping = lru_cache(maxsize=_CACHED // 10)(self._naming_of_clipping)

    def __call__(self, page: Page, pieces: list, taken: set[tuple[int, int]]) -> list[Proposal]:
        """`taken` holds the first and last pieces of the exact names."""
        words: list = page.pieces
        gaps: Bytes = page.gaps
        proposals: list = []
        names: set = {words[first] for first, last in taken if first == last}
        for at in range(len(words)):
            piece: Piece = pieces[at]
            if piece.respelling is None or piece.text in names:
                continue
            if piece.respelling is False:
                piece.respelling = self._naming_of_word(piece.text)
            may_be_name: cython.bint = not piece.is_stop_word or piece.size < 3  # "Ca" is one
            if piece.respelling is not None and (may_be_name or piece.case is Case.UPPER):
                proposals.append(proposal_at(page, at, at, piece.respelling))
        proposals += self._parts.in_runs(page, pieces, taken)
        for at in range(1, len(words)):
            if gaps[at] == _SLASH and page.text[page.ends[at - 1] : page.starts[at]] == "&":
                self._add_joined(proposals, page, at - 1, at, taken)
        for second in range(1, len(words)):
            if gaps[second] == _HYPHEN and words[second] in CONJUNCTIONS and gaps[second + 1] == Gap.SPACE:
                half = self._naming_of_half(words[second - 1], words[second + 1][:_LONGEST_WORD])
                _add(proposals, page, second - 1, second - 1, half)
            at = second
            while gaps[at] == _HYPHEN and at < second + _MOST_JOINED - 1:
                self._add_joined(proposals, page, second - 1, at, taken)
                at += 1
        for at in range(1, len(words)):
            follows_initial: cython.bint = gaps[at] == _DOT and len(words[at - 1]) == 1 and words[at - 1].isupper()
            if follows_initial and len(words[at]) > 2 and pieces[at].is_known:
                _add(proposals, page, at - 1, at, self._of_initial(words[at - 1], words[at], pieces[at].keys[0]))
        for found in _DOTTED.finditer(page.text) if self._further else ():
            first, last = page.within(found.start(), found.end())
            if (first, last) not in taken and (naming := self._of_clipping(found[0])):
                proposals.append(Proposal(first, last, *found.span(), naming))
        for found in _ION.finditer(page.text) if "+" in page.text else ():
            first, last = page.within(found.start(), found.end())
            if (first, last) not in taken and (naming := self._of_word(found[0])):
                proposals.append(Proposal(first, last, *found.span(), naming))
        return proposals

    @cython.cfunc
    def _add_joined(self, proposals: list, page: Page, first: int64, last: int64, taken: set) -> cython.void:
        if (first, last) not in taken:
            _add(proposals, page, first, last, self._of_word(page.written(first, last)))

    @cython.cfunc
    def _of_word(self, word: Any) -> Any:
        if (naming := self._words.get(word, False)) is False:
            if len(self._words) >= _CACHED:
                self._words.clear()
            naming = self._words[word] = self._naming_of_word(str(word))
        return naming

    @cython.cfunc
    def _naming_of_word(self, word: str) -> Any:
        if not _may_vary(word):
            is_rare: cython.bint = len(word) > 3 and self._zipfs.of(word) <= _NO_RESPELLING
            if not (is_rare and word not in FUNCTION_WORDS and (names := self._names_with_letters(word))):
                return None
            return self._spelled(word, names, "split_otherwise")
        for route, variants in self._variants(word):
            if names := [name for variant in variants for name in self._names_with_letters(variant)]:
                return self._spelled(word, names, route)
        if word.islower() or word.isdigit():
            return None
        if 1 < len(word) < 4 and word.isupper() and word.isalpha():
            return self._naming_of_clipping(word)
        return self._parts.of_word(word)

    @cython.cfunc
    def _spelled(self, word: str, names: list, route: str) -> Any:
        return self._named(word, names, "" if word in map(self._index.names.__getitem__, names) else route)

    @cython.cfunc
    def _names_with_letters(self, text: Any) -> list:
        """Nearly always none, which shows without a call to Python."""
        if (letters := ascii_letters(text)) and self._by_letters.find(crc32(letters)) < 0:
            return []
        return self._index.names_with_letters(text)

    @cython.cfunc
    def _variants(self, word: str) -> list:
        """Other ways to write the word, by their routes, the likeliest first."""
        is_long = word.isupper() if word.lower() in FUNCTION_WORDS else len(word) > 3
        routes = [("split_otherwise", [word])] if is_long else []
        if word in COUNTRIES:
            routes.append(("short_name_of_country", [COUNTRIES[word]]))
        if _may_be_greek(word) and (forms := greek_variants(word)):
            routes.append(("greek_letter", forms))
        if len(word) > 4 and word.istitle() and self._lexicon.language.reads_as_english:
            places = [COUNTRIES.get(place.title(), place) for place in places_of(word.lower())]
            routes.append(("adjective_of_place", places))
        if _may_be_chemical(word) and (forms := chemical_variants(word)) and not _NO_ION.fullmatch(word):
            routes.append(("other_chemical_form" if len(word) > 2 else "element_symbol", forms))
        if len(word) > 3 and word[1].isupper() and _PREFIXED.match(word):
            routes.append(("prefixed_symbol", [word[1:]]))
        return routes

    def _naming_of_half(self, half: str, compound: str) -> Naming | None:
        """The first of "hypo- or hyperthyroidism"."""
        for cut in range(_SHORTEST_HALF, len(compound) - _SHORTEST_HALF + 1):
            if names := self._index.names_with_letters(half + compound[cut:]):
                return self._named(half + compound[cut:], names, "half_of_compound")
        return None

    def _naming_of_initial(self, initial: str, word: str, key: str) -> Naming | None:
        """For names of two words."""
        index, number = self._index, self._lexicon.vocabulary.look_up(key)[1]
        names = index.word_names.row(number)[0][:_MOST_WITH_WORD]
        names = names[index.name_words.lengths(names) == 2]
        names = names[index.name_words.columns[index.name_words.offsets[names] + 1] == number]
        fitting = [name for name in names.tolist() if index.names[name][0] == initial]
        return self._named(f"{initial}. {word}", fitting, "by_initial") if fitting else None

    def _naming_of_clipping(self, written: str) -> Naming | None:
        if not (self._further and (entities := self._further.abbreviated(query_of(written, written, None)))):
            return None
        names = self._index.entity_names[list(entities)].tolist()
        return self._named(written, names, "clipped" if "." in written else "initials_of_name")

    def _named(self, written: str, names: Sequence[int], route: str) -> Naming | None:
        return self._namings.of(written, tuple(map(Fit, dict.fromkeys(names))), route)


@cython.cfunc
def _may_vary(word: str) -> cython.bint:
    """A word of small Latin letters has no other form, unless it is an anion."""
    for letter in word:
        if not "a" <= letter <= "z":
            return True
    return word.endswith("ate")


@cython.cfunc
def _may_be_greek(word: str) -> cython.bint:
    """A quick test that no word with `greek_variants` escapes."""
    start: int64 = 0
    for at in range(len(word) + 1):
        letter: cython.Py_UCS4 = character(word, at)
        if not "a" <= letter <= "z":
            if letter > "\x7f" or (start < at and word[start:at] in _GREEK_NAMES):
                return True
            start = at + 1
    return False


@cython.cfunc
def _may_be_chemical(word: str) -> cython.bint:
    """The same for `chemical_variants`: a symbol, an anion, or several words."""
    is_symbol: cython.bint = character(word, 0).isupper() and not character(word, 2).isalpha()
    is_anion: cython.bint = character(word, len(word) - 2) in "tT" and character(word, len(word) - 1) in "eE"
    return is_symbol or is_anion or " " in word


@cython.cfunc
def _add(proposals: list, page: Page, first: int64, last: int64, naming: Naming | None) -> cython.void:
    if naming:
        proposals.append(proposal_at(page, first, last, naming))
