"""Propose names that are written with other words than the KB's: "E. coli", "U.S.", "TGF-β1", "Israeli"."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...kb.search.lexicon import Lexicon
from ...kernels.records import Gap
from ...text.morphology import places_of
from ...text.normalize import FUNCTION_WORDS
from ...text.places import COUNTRIES
from ...text.variants import chemical_variants, greek_variants
from ..further_candidates import FurtherCandidates
from ..priors import Priors
from ..queries import query_of
from .name_parts import NameParts
from .namings import Namings
from .page import Page
from .pieces import CONJUNCTIONS, Case, Piece
from .proposal import Fit, Naming, Proposal
from .stretches import proposal_at

_NO_RESPELLING = 3.5  # the Zipf frequency of a word that is no two others run together
_CACHED = 50_000
_MOST_JOINED = 4  # pieces
_MOST_WITH_WORD = 5000  # names that are read for an initial
_DOTTED = re.compile(
    r"[A-Z](?:(?<![\w.].)\.(?:[A-Z]\.){1,3}|(?<=, .)[a-z]{1,4}\.(?:[A-Z][a-z]\.)?|(?<![\w.].)\.[A-Z][a-z]\.)"
)
_ION = re.compile(r"(?<![\w-])[A-Z][a-z]?\(?\d?\+{1,2}\)?")
_PREFIXED = re.compile(r"[a-z](?=[A-Z][A-Za-z\d]{2})")  # as a species is marked in "hTERT"
_NO_ION = re.compile(r"[A-Z][a-z]?\d|[A-Z]\+\+")
_SHORTEST_HALF, _LONGEST_WORD = 3, 48
_MAY_VARY = re.compile(r"[^a-z]|ate$")


class Respellings:
    def __init__(self, lexicon: Lexicon, namings: Namings) -> None:
        self._lexicon, self._index, self._namings = lexicon, lexicon.index, namings
        # Initials fit too many names, unless popularity tells which is meant.
        self._further = FurtherCandidates(lexicon) if Priors(lexicon.index).has_popularity else None
        self._parts = NameParts(lexicon, namings)
        self._of_word = lru_cache(maxsize=_CACHED)(self._naming_of_word)
        self._of_initial = lru_cache(maxsize=_CACHED // 10)(self._naming_of_initial)
        self._of_clipping = lru_cache(maxsize=_CACHED // 10)(self._naming_of_clipping)

    def __call__(self, page: Page, pieces: Sequence[Piece], taken: set[tuple[int, int]]) -> Iterator[Proposal]:
        """`taken` holds the first and last pieces of the exact names."""
        words = page.pieces
        if odd := set(filter(self._of_word, set(words).difference([words[a] for a, b in taken if a == b]))):
            for at in [at for at, word in enumerate(words) if word in odd]:
                if pieces[at].case is Case.UPPER or not pieces[at].is_stop_word or len(words[at]) < 3:  # "Ca" is one
                    yield from _proposed(page, at, at, self._of_word(words[at]))
        yield from self._parts.in_runs(page, pieces, taken)
        for second in page.places(Gap.SLASH):
            if page.text[page.ends[second - 1] : page.starts[second]] == "&" and (second - 1, second) not in taken:
                yield from _proposed(page, second - 1, second, self._of_word(page.written(second - 1, second)))
        for second in page.places(Gap.HYPHEN):
            if words[second] in CONJUNCTIONS and page.gaps[second + 1] == Gap.SPACE:
                half = self._naming_of_half(words[second - 1], words[second + 1][:_LONGEST_WORD])
                yield from _proposed(page, second - 1, second - 1, half)
            for last in range(second, second + _MOST_JOINED - 1):
                if page.gaps[last] != Gap.HYPHEN:
                    break
                if (second - 1, last) not in taken:
                    yield from _proposed(page, second - 1, last, self._of_word(page.written(second - 1, last)))
        for at in page.places(Gap.DOT):
            if len(words[at - 1]) == 1 and words[at - 1].isupper() and len(words[at]) > 2 and pieces[at].is_known:
                yield from _proposed(page, at - 1, at, self._of_initial(words[at - 1], words[at], pieces[at].keys[0]))
        for pattern, naming_of, may_hold in (
            (_DOTTED, self._of_clipping, self._further),
            (_ION, self._of_word, "+" in page.text),
        ):
            for found in pattern.finditer(page.text) if may_hold else ():
                if (place := page.within(*found.span())) not in taken and (naming := naming_of(found[0])):
                    yield Proposal(*place, *found.span(), naming)

    def _naming_of_word(self, word: str) -> Naming | None:
        if word.islower() and not _MAY_VARY.search(word) and self._lexicon.language.zipf(word) > _NO_RESPELLING:
            return None
        for variants, route in self._variants(word):
            if names := [name for variant in variants for name in self._index.names_with_letters(variant)]:
                return self._named(word, names, "" if word in map(self._index.names.__getitem__, names) else route)
        if word.isupper() and word.isalpha() and 1 < len(word) < 4:
            return self._naming_of_clipping(word)
        return None if word.islower() else self._parts.of_word(word)

    def _variants(self, word: str) -> Iterator[tuple[Sequence[str], str]]:
        if word.isupper() if word.lower() in FUNCTION_WORDS else len(word) > 3:
            yield [word], "split_otherwise"
        if not _MAY_VARY.search(word):
            return
        if word in COUNTRIES:
            yield [COUNTRIES[word]], "short_name_of_country"
        yield greek_variants(word), "greek_letter"
        if word.istitle() and len(word) > 4 and self._lexicon.language.reads_as_english:
            yield [COUNTRIES.get(place.title(), place) for place in places_of(word.lower())], "adjective_of_place"
        if not _NO_ION.fullmatch(word):
            yield chemical_variants(word), "other_chemical_form" if len(word) > 2 else "element_symbol"
        if _PREFIXED.match(word):
            yield [word[1:]], "prefixed_symbol"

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


def _proposed(page: Page, first: int, last: int, naming: Naming | None) -> Sequence[Proposal]:
    return [proposal_at(page, first, last, naming)] if naming else ()
