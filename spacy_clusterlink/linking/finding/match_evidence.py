"""Evidence from how a wording differs from a name."""

import re
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import log, pow
from cython.cimports.spacy_clusterlink.kernels.arrays import Ints, int64
from cython.cimports.spacy_clusterlink.kernels.word_keys import is_marker
from cython.cimports.spacy_clusterlink.linking.finding.weights import put

from ...kb.search.language_rules import LanguageRules
from ...kb.search.lexicon import Lexicon
from ...kb.storage import lists_of
from ...kernels.records import CUT, EXACT
from ...text.morphology import GENERIC_HEADS, ROOTS
from ...text.names.words import PLACES, is_technical
from ...text.normalize import FUNCTION_WORDS, NEGATIONS, spelled_words
from ...text.opposites import is_listed_opposite
from ..written_evidence import are_opposed
from .word_evidence import RARE

_PUNCTUATION = re.compile(r"[,;:(\[/]|\.(?=\s)| -+ ")
_ADJECTIVE = re.compile(r"(?:ed|al|ic|ous|ive|[lt]ar|ary|[ae]nt|[ai]ble|ile|set|ful|less)$")
_PLAIN_NOTE = re.compile(r"[(\[][^\W\d_]{3,}(?:[ /][^\W\d_]+)*[)\]]$")  # a kind of thing, and not a code
_STATE = re.compile(r"(?:osis|itis|omas?|a?emia|uria|algia|penia|(?<=phil)ia)$")
_OF_STATE = re.compile(r"otic|os(?:ed|ing|es)|itic|omat|a?emic|uric|algic|penic")
_LONG_STEM = cython.declare(int64, 7)  # letters
_RARE = cython.declare(cython.double, RARE)
_CUT = cython.declare(int64, CUT)


@cython.cclass
class Name:
    """A name, as far as a wording is to match it."""

    def __init__(self, fit: Any) -> None:
        self.number, self.version, self.derived, self.misspelt, self.synonyms, self.generic_heads, self.distance = fit
        self.is_shortened = 0 < self.version < _CUT
        self.text = ""  # this and its keys depend on the version, and are for its maker to set
        self.keys: tuple = ()


def is_in_order(keys: tuple, others: tuple) -> cython.bint:
    """Whether each word that both have, in some form, has the same place."""
    if len(keys) == 1 or keys == others:
        return True
    own, theirs = [key[:3] for key in keys], [key[:3] for key in others]
    for at in range(min(len(own), len(theirs))):
        if own[at] != theirs[at] and (own[at] in theirs or theirs[at] in own):
            return False
    return True


@cython.final
@cython.cclass
class MatchEvidence:
    def __init__(self, lexicon: Lexicon) -> None:
        index, language = lexicon.index, lexicon.language
        self._index, self._known, self._names = index, lexicon.vocabulary, lexicon.names
        self._zipf, self._is_english = language.zipf, language.reads_as_english
        self._inflections = lexicon.rules if isinstance(lexicon.rules, LanguageRules) else None
        self._substitutes = lists_of(index.substitutes)
        self._optional = np.ascontiguousarray(index.word_optional, np.float32)
        self._entity_counts = np.ascontiguousarray(index.word_entity_counts, np.int32)

    def add(self, features: dict, written: str, keys: tuple, name: Name) -> cython.int:
        if name.version > _CUT:
            features["without_note" if _PLAIN_NOTE.search(self._index.names[name.number]) else "without_ending"] = 1.0
        if written.casefold() == name.text.casefold():
            return 0
        spelled: list = spelled_words(written)
        own: list = spelled_words(name.text)
        if marks := _PUNCTUATION.findall(written):
            added = set(marks).difference(_PUNCTUATION.findall(name.text + " "))
            parting = [mark for mark in added if mark == "," or "-" in mark]
            put(features, "comma_added", bool(parting))
            put(features, "punctuation_added", len(added) - len(parting))
        if len(spelled) > 1:
            _add_order(features, keys, name, spelled, own)
            if not self._is_english:  # other languages have their adjectives on either side
                put(features, "reordered_in_other_language", features.pop("head_moved", 0.0))
        else:
            zipf, name_zipf = max(float(self._zipf(written)), _RARE), max(float(self._zipf(name.text)), _RARE)
            put(features, "commoner_than_name", max(zipf - name_zipf - 0.5, 0.0) * (not name.is_shortened))
            put(features, "word_for_nonword", zipf > _RARE == name_zipf and name.distance > EXACT)
        if name.is_shortened:
            self._add_shortening(features, keys, name)
        elif name.derived or name.misspelt or name.synonyms or name.generic_heads:
            self._add_variation(features, written, keys, name)
            put(features, "ending_of_state_lost", name.derived > 0 and _loses_ending_of_state(spelled, own))
        elif set(spelled).symmetric_difference(own) - FUNCTION_WORDS:
            if sum(map(str.isdigit, spelled)) != sum(map(str.isdigit, own)):
                features["respelled_number"] = 1.0
            else:
                self._add_inflection(features, written, keys, name)
        return 0

    def _add_inflection(self, features: dict, written: str, keys: tuple, name: Name) -> cython.int:
        if self._inflections is not None:
            features["in_another_form"] = 1.0
            return put(features, "proper_name_in_another_form", not self._inflections.may_be_inflected(written))
        features["inflected"] = 1.0
        put(features, "inflected_word", len(keys) == 1)
        # In English, a capital's plural is seldom that of a classical word: "India" and "indium".
        is_classical: cython.bint = written.endswith("a") and not name.text.endswith("a")
        return put(features, "capitalised_classical_plural", is_classical and written.istitle())

    def _add_variation(self, features: dict, written: str, keys: tuple, name: Name) -> cython.int:
        derived, misspelt = name.derived, name.misspelt
        is_single: cython.bint = len(keys) == 1
        word: str = written.lower()
        other: str = name.text.lower()
        if derived and word.removesuffix("e") == other.removesuffix("e") and not self._zipf(written):
            derived, misspelt = 0, 1  # "atorvastatine"
        theirs = [key for key in name.keys if key not in keys]
        put(features, "derived", derived)
        put(features, "synonyms", name.synonyms)
        put(features, "generic_head_swapped", name.generic_heads)
        put(features, "distance", name.distance)
        put(features, "guessed_share", float(name.synonyms + name.generic_heads) / len(name.keys))
        put(features, "synonym_of_root", name.synonyms > 0 and bool([key for key in theirs if key in ROOTS]))
        put(features, "classical_compound", is_single and len(name.keys) > 1)
        if name.generic_heads:
            put(features, "names_a_disorder", _last(keys) in GENERIC_HEADS and _last(name.keys) in GENERIC_HEADS)
        put(features, "opposite", are_opposed(keys, name.keys))
        if misspelt:
            features["misspelt"] = 1.0
            put(features, "misspelt_word", is_single)
            put(features, "misspelt_short", max(9.0 - len(written), 0.0) / 3)
        if derived:
            strength = self._strongest_substitution([key for key in keys if key not in name.keys], theirs)
            put(features, "derived_as_in_kb", min(2 * pow(strength, 0.5), 1.0))
        if derived and is_single:
            _add_derivation(features, word, other)
        return 0

    def _strongest_substitution(self, words: list, others: list) -> float:
        """How readily the KB's names put one of the others for one of the words."""
        numbers: list = self._known.numbers(others)
        strength: float = 0.0
        word: int64
        other: int64
        for word in self._known.numbers(words):
            for other in numbers:
                for at in range(self._substitutes.offsets[word], self._substitutes.offsets[word + 1]):
                    if self._substitutes.columns[at] == other:
                        strength = max(strength, self._substitutes.values[at])
        return strength

    def _add_shortening(self, features: dict, keys: tuple, name: Name) -> cython.int:
        word = self._names.words[self._names.word_offsets[name.number] + name.version - 1]
        key: str = self._index.words[word]
        others: Ints = np.ascontiguousarray(self._known.names_with_all(keys), np.int32)
        entities: int64 = 1
        for at in range(1, len(others)):  # an entity's names are adjacent
            entities += self._names.entities[others[at]] != self._names.entities[others[at - 1]]
        is_head: cython.bint = name.version == 1 and (
            self._index.names[name.number].partition(" ")[2].startswith(("of ", "in "))
        )
        features["word_left_out"] = 1.0
        put(features, "left_out_optional", self._optional[word])
        put(features, "left_out_generic", key in GENERIC_HEADS or key in PLACES)
        put(features, "left_out_marker", is_marker(key) or key in NEGATIONS)
        put(features, "left_out_unique", 1.0 / max(self._entity_counts[word], 1))
        put(features, "left_out_common", max(float(self._zipf(key)) - _RARE, 0.0))
        put(features, "left_out_head", is_head)
        put(features, "left_out_inner_word", 1 < name.version <= len(keys))
        put(features, "left_out_technical", key not in GENERIC_HEADS and bool(is_technical(key)))
        put(features, "others_need_the_word", log(entities))
        put(features, "left_one_word", len(keys) == 1)
        return put(features, "left_three_words", len(keys) > 2)


@cython.cfunc
def _last(words: Any) -> str:
    return words[len(words) - 1]


@cython.cfunc
def _add_order(features: dict, keys: tuple, name: Name, spelled: list, own: list) -> cython.void:
    added = {word for word in spelled if word in FUNCTION_WORDS and word not in own}
    light: int64 = ("of" in added) + ("in" in added) + ("the" in added)
    put(features, "function_word_added", len(added) - light)
    if is_in_order(keys, name.keys):
        put(features, "light_word_added", light > 0)
        return
    # English turns a phrase round with "of" or "in", and a KB with a comma.
    is_turned: cython.bint = "," in name.text or "of" in added or "in" in added or ("of" in own and "of" not in spelled)
    last, own_last = _last(keys), _last(name.keys)
    if not (is_turned or last[:3] == own_last[:3] or is_marker(last) or is_marker(own_last)):
        # So does an adjective that follows its noun: "testes undescended".
        put(features, "head_moved", not (is_listed_opposite(last) or _ADJECTIVE.search(_last(spelled))))
    features["turned" if is_turned else "reordered"] = 1.0
    put(features, "reordered_and_varied", not is_turned and name.derived > 0)
    markers, theirs = [key for key in keys if is_marker(key)], [key for key in name.keys if is_marker(key)]
    put(features, "number_moved", markers != theirs or (is_marker(keys[0]) and not is_marker(name.keys[0])))


@cython.cfunc
def _add_derivation(features: dict, word: str, other: str) -> cython.void:
    is_adjective: cython.bint = word.endswith(("ic", "al", "ive", "ous", "ar", "ary", "ory", "an", "ent", "ant"))
    participles = other + "ing", other + "ed", other[: len(other) - 1] + "ing", other + "d"
    features["derived_word"] = 1.0
    put(features, "derived_adjective", is_adjective or other == word.removesuffix("e") + "ity")
    put(features, "derived_participle", word in participles)
    put(features, "derived_with_long_stem", len(word) > _LONG_STEM and word[:_LONG_STEM] == other[:_LONG_STEM])
    put(features, "derived_from_state", other.endswith(("ion", "ment", "sis", "ia", "y", "nce")))
    put(features, "derived_from_chemical", other.endswith(("in", "ine", "ol", "ide", "ate", "one")))


@cython.cfunc
def _loses_ending_of_state(spelled: list, own: list) -> cython.bint:
    """Some endings name a state of their stem: lymphocytosis is no lymphocyte, though "fibrotic" means fibrosis."""
    for other in own:
        if other not in spelled and (ending := _STATE.search(other)):
            for word in spelled:
                if word not in own and word[:4] == other[:4] and not _OF_STATE.match(word, ending.start()):
                    return True
    return False
