"""Choose the name that a wording is taken as, and weigh it with no regard to where it stands."""

from functools import lru_cache
from operator import attrgetter
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import log, log1p
from cython.cimports.spacy_clusterlink.kernels.arrays import Hashes, Ints, int64, uint64, untracked
from cython.cimports.spacy_clusterlink.kernels.tables import Lists, NameTables
from cython.cimports.spacy_clusterlink.linking.finding.entity_evidence import EntityEvidence
from cython.cimports.spacy_clusterlink.linking.finding.kinds import LOWER, NO_CASE, TITLE, UPPER
from cython.cimports.spacy_clusterlink.linking.finding.match_evidence import MatchEvidence, Name, is_in_order
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Naming
from cython.cimports.spacy_clusterlink.linking.finding.weights import Weigher, put
from cython.cimports.spacy_clusterlink.linking.finding.word_evidence import (
    WordEvidence,
    Wording,
    add_symbol_evidence,
    is_unspaced,
)

from ...kb.search.lexicon import Lexicon
from ...kb.spellings import letters_of
from ...kb.storage import items_of, lists_of
from ...kernels.records import CUT, EXACT
from ...text.normalize import FUNCTION_WORDS, is_acronym, plain, query_words
from ...text.places import COUNTRIES
from ..priors import Priors
from .anchors import bare
from .kb_style import NEVER, KbStyle
from .pieces import Case
from .word_evidence import OF_COMMON_WORDS

_CACHED_NAMINGS = 30_000
_MOST_BEARERS = cython.declare(int64, 64)
_NAMES_READ = cython.declare(int64, 2000)  # of a word
_SURELY_PROPER = 2.0  # log-odds, above which an acronym is one too
_READ_AS_WRITTEN = ("by_initial", "clipped")  # the linker knows these, and weighs all that they may stand for
_CASES = cython.declare(tuple, tuple(Case))
_CUT = cython.declare(int64, CUT)


@cython.final
@cython.cclass
class _Candidate(Name):
    fit: Any
    numbers: list  # of the names that are written so
    has_same_letters: cython.bint
    agreement: int64  # in its capitals first, and then in its order
    standing = cython.declare(int64, visibility="readonly")  # the agreement, and then what breaks ties


@cython.final
@cython.cclass
class Namings:
    of = cython.declare(object, visibility="readonly")  # `_naming`, with a cache
    _index: Any
    _names: NameTables
    _known: Any
    _type_offsets: Any
    _type_codes: Any
    _word_names: Lists
    _hashes: Hashes
    _by_words: Any
    _function_words: frozenset
    _weigher: Weigher
    _priors: Priors
    _style: KbStyle
    _word_evidence: WordEvidence
    _match_evidence: MatchEvidence
    _entity_evidence: EntityEvidence

    def __init__(self, lexicon: Lexicon, stop_words: frozenset[str], weigher: Weigher) -> None:
        index = lexicon.index
        self._index, self._names, self._by_words = index, lexicon.names, index.by_words.hashes
        self._known, self._word_names = lexicon.vocabulary, lists_of(index.word_names)
        self._type_offsets, self._type_codes = items_of(index.entity_types), items_of(index.type_codes)
        self._hashes = np.ascontiguousarray(index.word_hashes, np.uint64)
        self._function_words, self._weigher = lexicon.language.function_words, weigher
        self._priors, self._style = Priors(index), KbStyle(lexicon)
        self._word_evidence = WordEvidence(lexicon.language, stop_words)
        self._match_evidence, self._entity_evidence = MatchEvidence(lexicon), EntityEvidence(lexicon)
        self.of = lru_cache(maxsize=_CACHED_NAMINGS)(self._naming)

    def _naming(self, written: str, fits: tuple, route: str = "") -> Naming | None:
        """Of some `Fit`s. `route` is the feature for a wording that is not made of the name's words: "E. coli"."""
        text: str = plain(written)
        if not _has_letter(text):
            return None
        keys = self._content(query_words(text))
        candidates = self._best(text, keys, fits, route)
        name: _Candidate = candidates[0]
        if not route and is_unspaced(text) and keys != name.keys:
            return None
        is_exact: cython.bint = not (route or name.is_shortened or name.distance > EXACT)
        entities: tuple
        entities, number, rivals = self._bearers(candidates, is_exact or bool(route))
        whole: str = self._index.names[number]
        type_ = self._first_type(entities[0])
        proper, symbols, is_shouted = self._style.of_type(type_)
        is_symbol: cython.bint = is_acronym(name.text) and not (
            is_shouted and name.text.isalpha() and len(name.text) > 3
        )

        features = {"bias": 1.0}
        put(features, "inexact", not is_exact)
        put(features, "rival_names", log1p(rivals))
        wording = self._word_evidence.add(features, text, keys)
        if wording.case == LOWER and text[0].isupper() and text == name.text and not text[1:].islower():
            wording.case = TITLE  # "Gone with the Wind"
        if route:
            features[route] = 1.0
        else:
            self._match_evidence.add(features, text, keys, name)
        self._entity_evidence.add(features, number, entities[0], len(entities), is_symbol)
        self._add_kb_evidence(features, wording.commonness, is_exact)
        if not is_symbol:
            self._add_capital_evidence(features, wording, whole, entities[0])
        else:
            add_symbol_evidence(features, text, name.text, wording.commonness, symbols)
            if wording.case == UPPER:  # "WHO"
                features = {feature: value for feature, value in features.items() if feature not in OF_COMMON_WORDS}
                put(features, "acronym_spells_main_name", _has_initials(self._index.canonical_name(entities[0]), text))
        if "left_out_unique" in features:
            _allow_for_small_kb(features, self._style.smallness)
        if route:
            _add_route_evidence(features, route, text, wording, whole, len(entities))

        is_as_written: cython.bint = route in _READ_AS_WRITTEN or (is_exact and name.has_same_letters)
        reading = written if is_as_written else whole if route or name.is_shortened else name.text
        if wording.case == NO_CASE or whole.islower() or (is_symbol and proper <= _SURELY_PROPER):
            proper = NEVER
        logits, case, opening = untracked(self._weigher.logits(features)), _CASES[wording.case], self._opening(whole)
        entities, commonness = untracked(entities[:_MOST_BEARERS]), wording.commonness
        naming = Naming(
            whole, reading, entities, features, logits, proper, case, commonness, is_exact, is_symbol, False, opening
        )
        if type_ is not None and len(entities) == 1:
            naming.label = type_
        return naming

    def main_with(self, keys: list, most_entities: int64) -> list[tuple[int, str]]:
        """The main names with all the words, and their texts, unless too many entities have those words in a name."""
        names: Ints
        if len(keys) != 1:
            names = self._known.names_with_all(keys)
        else:  # as nearly always, and then no array need be made
            word: int64 = self._known.number(keys[0])
            if word < 0:
                return []
            start: int64 = self._word_names.offsets[word]
            names = self._word_names.columns[start : min(self._word_names.offsets[word + 1], start + _NAMES_READ)]
        entities: int64 = 0
        for at in range(len(names)):  # an entity's names are adjacent
            entities += at == 0 or self._names.entities[names[at]] != self._names.entities[names[at - 1]]
            if entities > most_entities:
                return []
        return [(names[at], self._index.names[names[at]]) for at in range(len(names)) if self._is_main(names[at])]

    @cython.cfunc
    def _add_capital_evidence(self, features: dict, wording: Wording, name: str, entity: int64) -> cython.void:
        """For a common word, which may not be the name that the KB spells like it."""
        has_lost_capital: cython.bint = wording.case == LOWER and name[0].isupper()
        put(features, "everyday_word_for_capitalised_name", has_lost_capital and "everyday_word" in features)
        if wording.commonness and "alias" in features:
            features["common_alias"] = wording.commonness
            put(features, "brand_in_lower_case", has_lost_capital and self._index.canonical_name(entity)[0].islower())

    @cython.cfunc
    def _add_kb_evidence(self, features: dict, commonness: float, is_exact: cython.bint) -> cython.void:
        smallness: float = self._style.smallness
        ordinary: float = self._style.ordinary_names
        put(features, "small_kb", smallness)
        put(features, "small_kb_and_inexact", smallness * (not is_exact))
        put(features, "kb_has_ordinary_words", ordinary)
        put(features, "kb_has_many_ordinary_words", max(ordinary, 0.0))
        put(features, "one_of_many_ordinary_words", max(ordinary, 0.0) * commonness)

    @cython.cfunc
    def _best(self, text: str, keys: tuple, fits: tuple, route: str) -> list:
        """The names that agree best with the text in their capitals and their order, the very best first."""
        letters, is_symbol, candidates = letters_of(text), is_acronym(text), []
        each: _Candidate
        for fit in fits:
            for whole, numbers in self._spellings(fit[0], bool(route or fit[1])).items():
                each = _Candidate(fit)
                each.fit, each.numbers, each.text = fit, numbers, plain(bare(whole) if each.version > _CUT else whole)
                own: tuple = query_words(each.text)
                each.keys = self._content(own[: each.version - 1] + own[each.version :] if each.is_shortened else own)
                each.has_same_letters = each.text == text or letters == letters_of(each.text)
                each.agreement = 2 * (is_symbol == is_acronym(each.text)) + (
                    bool(route) or is_in_order(keys, each.keys)
                )
                each.standing = 8 * each.agreement + 4 * each.has_same_letters + 2 * (not each.version)
                each.standing += bool([number for number in each.numbers if self._is_main(number)])
                candidates.append(each)
        if len(candidates) == 1:
            return candidates
        candidates.sort(key=attrgetter("standing"), reverse=True)
        best: _Candidate = candidates[0]
        return [other for other in candidates if cython.cast(_Candidate, other).agreement == best.agreement]

    @cython.cfunc
    def _spellings(self, name: int64, is_alone: cython.bint) -> dict:
        """The kernel aligns one of the names that have the same words. These are all their numbers, by their texts."""
        key: uint64 = 0
        for at in range(self._names.word_offsets[name], self._names.word_offsets[name + 1]):
            key += self._hashes[self._names.words[at]]
        by_text: dict = {}
        for number in [name] if is_alone else self._by_words.rows_of(key):
            by_text.setdefault(self._index.names[number], []).append(number)
        return by_text

    @cython.cfunc
    def _bearers(self, candidates: list, are_all_namesakes: cython.bint) -> tuple:
        """The entities, the likeliest first; the name to weigh; and how many other entities' names fit as well."""
        first: _Candidate = candidates[0]
        each: _Candidate
        numbers, bearers, everyone = [], set(), set()
        number: int64
        for each in candidates:
            for number in each.numbers:
                everyone.add(self._names.entities[number])
                if are_all_namesakes or each.fit is first.fit:
                    numbers.append(number)
                    bearers.add(self._names.entities[number])
        entities = tuple(self._priors.ranked(np.array(sorted(bearers))).tolist() if len(bearers) > 1 else bearers)
        likeliest: int64 = entities[0]
        best: int64 = -1
        highest: int64 = -1
        for number in first.numbers if first.has_same_letters or not are_all_namesakes else numbers:
            standing: int64 = 2 * self._is_main(number) + (self._names.entities[number] == likeliest)
            if standing > highest:
                best, highest = number, standing
        return entities, best, len(everyone) - len(entities)

    @cython.cfunc
    def _first_type(self, entity: int64) -> Any:
        start = self._type_offsets[entity]
        return self._index.type_names[self._type_codes[start]] if start < self._type_offsets[entity + 1] else None

    @cython.cfunc
    def _is_main(self, name: int64) -> cython.bint:
        return self._names.of_entities[self._names.entities[name]] == name

    @cython.cfunc
    def _opening(self, name: str) -> str:
        """Its first word, if that is a function word and others follow."""
        opening = name[: max(name.find(" "), 0)]
        word = opening and plain(opening).casefold()
        return opening if word in FUNCTION_WORDS or word in self._function_words else ""

    @cython.cfunc
    def _content(self, keys: tuple) -> tuple:
        free = self._function_words
        return (tuple([key for key in keys if key not in free]) or keys) if free else keys


@cython.cfunc
def _has_letter(text: str) -> cython.bint:
    return (len(text) > 0 and text[0].isalpha()) or any(map(str.isalpha, text))


@cython.cfunc
def _allow_for_small_kb(features: dict, smallness: float) -> cython.void:
    """In a small KB, most words are unique."""
    put(features, "small_kb_and_rare_word_left_out", smallness * ("left_out_common" not in features))
    features["left_out_unique"] *= 1 - smallness
    if not features["left_out_unique"]:
        del features["left_out_unique"]


@cython.cfunc
def _add_route_evidence(
    features: dict, route: str, text: str, wording: Wording, name: str, bearers: int64
) -> cython.void:
    # A catalogue's names say what a thing is, and end in its code.
    put(features, "code_ends_name", route == "code_in_name" and letters_of(name).endswith(letters_of(text)))
    put(features, "stands_for_several", log(bearers))
    put(features, "part_of_term", route.endswith("word_of_name") and name.partition(" ")[2].islower())
    put(features, "common_word_for_name", wording.commonness * route.endswith("_of_name"))


@cython.cfunc
def _has_initials(name: str, acronym: str) -> cython.bint:
    acronym = acronym.replace(".", "")
    return COUNTRIES.get(acronym) == name or "".join([word[0] for word in query_words(name)]) == acronym.lower()
