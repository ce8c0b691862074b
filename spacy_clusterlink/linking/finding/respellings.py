"""Propose names that are written with other words than the KB's: "E. coli", "U.S.", "TGF-β1", "Israeli"."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...kb.spellings import letters_of
from ...kernels.records import Gap
from ...text.morphology import places_of
from ...text.normalize import FUNCTION_WORDS, content_words
from ...text.places import COUNTRIES
from ...text.variants import chemical_variants, greek_variants
from ..further_candidates import FurtherCandidates
from ..queries import query_of
from .anchors import bare
from .namings import Fit, Namings
from .page import Page
from .pieces import Case, Piece
from .proposal import Naming, Proposal
from .stretches import proposal_at

_CACHED = 50_000
_MOST_SHARING = 12
_MOST_JOINED = 4  # pieces
_MOST_WITH_WORD = 5000  # names that are read for an initial
_DOTTED = re.compile(r"(?<![\w.])(?:[A-Z]\.){2,4}|(?<=, )[A-Z][a-z]{1,4}\.(?:[A-Z][a-z]\.)?")
_PREFIXED = re.compile(r"[a-z](?=[A-Z][A-Za-z\d]{2})")  # as a species is marked in "hTERT"
_ION = re.compile(r"(?<![\w-])[A-Z][a-z]?\(?\d?\+{1,2}\)?")
_RUN_ON = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")  # Thai, Lao, Burmese and Khmer
_WITH_ENDING = re.compile(r"[\uac00-\ud7a3]{2,}")  # Korean
_LONGEST_RUN_ON = 40  # characters of a name
_LONGEST_ENDING = 3


class Respellings:
    def __init__(self, lexicon: Lexicon, namings: Namings) -> None:
        self._lexicon, self._index, self._namings = lexicon, lexicon.index, namings
        self._further = FurtherCandidates(lexicon)
        self._of_word = lru_cache(maxsize=_CACHED)(self._naming_of_word)
        self._of_initial = lru_cache(maxsize=_CACHED // 10)(self._naming_of_initial)
        self._of_clipping = lru_cache(maxsize=_CACHED // 10)(self._naming_of_clipping)

    def __call__(self, page: Page, pieces: Sequence[Piece], taken: set[tuple[int, int]]) -> Iterator[Proposal]:
        """`taken` holds the first and last pieces of the exact names."""
        gaps, words = page.gaps, page.pieces
        odd = set(filter(self._of_word, set(words)))
        for at in [at for at, word in enumerate(words) if word in odd] if odd else ():
            if (at, at) not in taken and (naming := self._of_word(words[at])):
                yield proposal_at(page, at, at, naming)
        for second in page.places(Gap.HYPHEN):
            for last in range(second, second + _MOST_JOINED - 1):
                if gaps[last] != Gap.HYPHEN:
                    break
                if (second - 1, last) not in taken and (naming := self._of_word(page.written(second - 1, last))):
                    yield proposal_at(page, second - 1, last, naming)
        for at in page.places(Gap.DOT):
            if len(initial := words[at - 1]) == 1 and initial.isupper() and len(words[at]) > 2 and pieces[at].is_known:
                if naming := self._of_initial(initial, words[at], pieces[at].keys[0]):
                    yield proposal_at(page, at - 1, at, naming)
        for pattern, naming_of in ((_DOTTED, self._of_clipping), (_ION, self._of_word)):
            for found in pattern.finditer(page.text) if pattern is _DOTTED or "+" in page.text else ():
                if naming := naming_of(found[0]):
                    yield Proposal(*page.within(*found.span()), *found.span(), naming)
        if not page.text.isascii():
            yield from self._within_words(page)

    def _naming_of_word(self, word: str) -> Naming | None:
        for variants, route in self._variants(word):
            if names := [name for variant in variants for name in self._index.names_with_letters(variant)]:
                return self._named(word, names, route)
        if word.isupper() and word.isalpha() and 1 < len(word) < 4:
            return self._naming_of_clipping(word)
        return self._naming_of_part(word) if word.istitle() and word.isalpha() and len(word) > 3 else None

    def _naming_of_part(self, word: str) -> Naming | None:
        """The first or the last word of a short main name, if few names have it: "Galois", "Arabidopsis"."""
        index, keys = self._index, content_words(word)
        if len(keys) != 1 or (number := self._lexicon.vocabulary.look_up(keys[0])[1]) < 0 or index.word_entity_counts.item(number) > _MOST_SHARING:
            return None
        names = [name for name in index.word_names.row(number)[0][:200].tolist() if index.entity_names.item(index.name_entities.item(name)) == name]
        parts = {name: re.split(r",? ", bare(index.names[name])) for name in names}
        for route, place in (("name_before_comma", None), ("last_word_of_name", -1), ("first_word_of_name", 0)):
            if fitting := [name for name, own in parts.items() if 1 < len(own) < 4 and (index.names[name].startswith(word + ", ") and own[1].istitle() if place is None else own[place] == word)]:
                return self._named(word, fitting, route)
        return None

    def _variants(self, word: str) -> Iterator[tuple[Sequence[str], str]]:
        if len(word) > 3 or (word.isupper() and word.lower() in FUNCTION_WORDS):
            yield [word], "split_otherwise"
        if word in COUNTRIES:
            yield [COUNTRIES[word]], "short_name_of_country"
        yield greek_variants(word), "greek_letter"
        if word[0].isupper() and len(word) > 4 and self._lexicon.language.reads_as_english:
            yield [COUNTRIES.get(place.title(), place) for place in places_of(word.lower())], "adjective_of_place"
        yield chemical_variants(word), "other_chemical_form" if len(word) > 2 else "element_symbol"
        if _PREFIXED.match(word):
            yield [word[1:]], "prefixed_symbol"

    def _naming_of_initial(self, initial: str, word: str, key: str) -> Naming | None:
        """For names of two words."""
        index, number = self._index, self._lexicon.vocabulary.look_up(key)[1]
        names = index.word_names.row(number)[0][:_MOST_WITH_WORD]
        names = names[index.name_words.lengths(names) == 2]
        names = names[index.name_words.columns[index.name_words.offsets[names] + 1] == number]
        fitting = [name for name, text in zip(names.tolist(), index.names.take(names), strict=True) if text[0] == initial]
        return self._named(f"{initial}. {word}", fitting, "by_initial") if fitting else None

    def _naming_of_clipping(self, written: str) -> Naming | None:
        if not self._further.has_popularity:
            return None
        entities = self._further.abbreviated(query_of(written, written, None))
        route = "clipped" if "." in written else "initials_of_name"
        return self._named(written, self._index.entity_names[list(entities)].tolist(), route) if entities else None

    def _named(self, written: str, names: Sequence[int], route: str) -> Naming | None:
        return self._namings.of(written, tuple(map(Fit, names)), route)

    def _within_words(self, page: Page) -> Iterator[Proposal]:
        """In scripts that leave no space after a name, and that an index does not split."""
        text = page.text
        places = [(found.start(), end) for found in _WITH_ENDING.finditer(text) for end in range(max(found.end() - _LONGEST_ENDING, found.start() + 2), found.end())]
        for run in _RUN_ON.finditer(text):
            edges = [at for at in range(run.start(), run.end()) if text[at].isalpha()] + [run.end()]
            places += [(start, end) for at, start in enumerate(edges) for end in edges[at + 2 : at + _LONGEST_RUN_ON]]
        keys = np.array([crc32(letters_of(text[start:end])) for start, end in places], np.uint32)
        for at in np.flatnonzero(self._index.by_letters.has(keys)).tolist():
            start, end = places[at]
            if (names := self._index.names_with_letters(text[start:end])) and (naming := self._namings.of(text[start:end], tuple(map(Fit, names)))):
                piece = page.within(0, start + 1)[1]
                yield Proposal(piece, piece, start, end, naming)
