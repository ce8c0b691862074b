"""Evidence from how a wording differs from a name."""

import math
import re
from itertools import product
from typing import NamedTuple

from ...kb.search.language_rules import LanguageRules
from ...kb.search.lexicon import Lexicon
from ...kernels.records import CUT, EXACT
from ...text.morphology import GENERIC_HEADS, ROOTS
from ...text.names.words import PLACES, is_technical
from ...text.normalize import FUNCTION_WORDS, NEGATIONS, is_marker, spelled_words
from ...text.opposites import is_listed_opposite
from ..written_evidence import are_opposed
from .proposal import Fit
from .weights import Features
from .word_evidence import RARE

_PUNCTUATION = re.compile(r"[,;:(\[/]|\.(?=\s)| -+ ")
_ADJECTIVE = re.compile(r"(?:ed|al|ic|ous|ive|[lt]ar|ary|[ae]nt|[ai]ble|ile|set|ful|less)$")
_PLAIN_NOTE = re.compile(r"[(\[][^\W\d_]{3,}(?:[ /][^\W\d_]+)*[)\]]$")  # a kind of thing, and not a code
_STATE = re.compile(r"(?:osis|itis|omas?|a?emia|uria|algia|penia|(?<=phil)ia)$")
_OF_STATE = re.compile(r"otic|os(?:ed|ing|es)|itic|omat|a?emic|uric|algic|penic")
_LONG_STEM = 7  # letters
_LIGHT_WORDS = frozenset({"of", "the", "in"})


class Name(NamedTuple):
    """A name, as far as a wording is to match it."""

    text: str
    keys: tuple[str, ...]
    fit: Fit

    @property
    def is_shortened(self) -> bool:
        return 0 < self.fit.version < CUT


def is_in_order(keys: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """Whether each word that both have, in some form, has the same place."""
    if keys == others or len(keys) == 1:
        return True
    own, theirs = [key[:3] for key in keys], [key[:3] for key in others]
    return all(a == b or (a not in theirs and b not in own) for a, b in zip(own, theirs, strict=False))


def match_evidence(written: str, keys: tuple[str, ...], name: Name, lexicon: Lexicon) -> Features:
    fit = name.fit
    features: Features = {}
    if fit.version > CUT:
        features["without_note" if _PLAIN_NOTE.search(lexicon.index.names[fit.name]) else "without_ending"] = 1.0
    if written.casefold() == name.text.casefold():
        return features
    spelled, own = spelled_words(written), spelled_words(name.text)
    if marks := set(_PUNCTUATION.findall(written)).difference(_PUNCTUATION.findall(name.text + " ")):
        parting = {mark for mark in marks if mark == "," or "-" in mark}
        features["comma_added"], features["punctuation_added"] = bool(parting), len(marks - parting)
    if len(spelled) > 1:
        features |= _order_evidence(keys, name, spelled, own)
        if not lexicon.language.reads_as_english:  # other languages have their adjectives on either side
            features["reordered_in_other_language"] = features.pop("head_moved", 0.0)
    else:
        zipf, name_zipf = (max(lexicon.language.zipf(text), RARE) for text in (written, name.text))
        features["commoner_than_name"] = max(zipf - name_zipf - 0.5, 0.0) * (not name.is_shortened)
        features["word_for_nonword"] = zipf > RARE == name_zipf and fit.distance > EXACT
    if name.is_shortened:
        return features | _shortening_evidence(keys, fit, lexicon)
    if fit.derived or fit.misspelt or fit.synonyms or fit.generic_heads:
        return features | _variation_evidence(written, keys, name, lexicon) | _ending_evidence(spelled, own, fit)
    if set(spelled) - FUNCTION_WORDS != set(own) - FUNCTION_WORDS:
        if sum(map(str.isdigit, spelled)) != sum(map(str.isdigit, own)):
            features["respelled_number"] = 1.0
        elif not isinstance(lexicon.rules, LanguageRules):
            features["inflected"], features["inflected_word"] = 1.0, len(keys) == 1
            # In English, a capital's plural is seldom that of a classical word: "India" and "indium".
            features["capitalised_classical_plural"] = written.istitle() and written[-1] == "a" != name.text[-1]
        else:
            features["in_another_form"] = 1.0
            features["proper_name_in_another_form"] = not lexicon.rules.may_be_inflected(written)
    return features


def _order_evidence(keys: tuple[str, ...], name: Name, spelled: list[str], own: list[str]) -> Features:
    added = FUNCTION_WORDS.intersection(spelled).difference(own)
    features: Features = {"function_word_added": len(added - _LIGHT_WORDS)}
    if is_in_order(keys, name.keys):
        return features | {"light_word_added": bool(added & _LIGHT_WORDS)}
    # English turns a phrase round with "of" or "in", and a KB with a comma.
    is_turned = "," in name.text or "of" in added or "in" in added or ("of" in own and "of" not in spelled)
    markers, theirs = (list(filter(is_marker, each)) for each in (keys, name.keys))
    # So does an adjective that follows its noun: "testes undescended".
    is_described = bool(_ADJECTIVE.search(spelled[-1]) or is_listed_opposite(keys[-1]) or is_marker(keys[-1]))
    return features | {
        "head_moved": not (is_turned or is_described or keys[-1][:3] == name.keys[-1][:3] or is_marker(name.keys[-1])),
        "turned" if is_turned else "reordered": 1.0,
        "reordered_and_varied": not is_turned and name.fit.derived > 0,
        "number_moved": markers != theirs or (is_marker(keys[0]) and not is_marker(name.keys[0])),
    }


def _variation_evidence(written: str, keys: tuple[str, ...], name: Name, lexicon: Lexicon) -> Features:
    fit, is_single = name.fit, len(keys) == 1
    if (
        fit.derived
        and written.lower().removesuffix("e") == name.text.lower().removesuffix("e")
        and not lexicon.language.zipf(written)
    ):
        fit = fit._replace(derived=0, misspelt=1)  # "atorvastatine"
    changed, theirs = set(keys).difference(name.keys), set(name.keys).difference(keys)
    features: Features = {
        "derived": fit.derived,
        "synonyms": fit.synonyms,
        "generic_head_swapped": fit.generic_heads,
        "distance": fit.distance,
        "guessed_share": (fit.synonyms + fit.generic_heads) / len(name.keys),
        "synonym_of_root": fit.synonyms > 0 and any(key in ROOTS for key in theirs),
        "classical_compound": is_single and len(name.keys) > 1,
        "names_a_disorder": fit.generic_heads > 0 and keys[-1] in GENERIC_HEADS and name.keys[-1] in GENERIC_HEADS,
        "opposite": are_opposed(keys, name.keys),
    }
    if fit.misspelt:
        features |= {"misspelt": 1.0, "misspelt_word": is_single, "misspelt_short": max(9 - len(written), 0) / 3}
    if fit.derived:
        numbers, strength = lexicon.vocabulary.numbers(theirs), 0.0
        for number in lexicon.vocabulary.numbers(changed):
            others, strengths = lexicon.index.substitutes.row(number)
            strength = max(
                [strength, *(s for o, s in zip(others.tolist(), strengths.tolist(), strict=True) if o in numbers)]
            )
        features["derived_as_in_kb"] = min(2 * strength**0.5, 1.0)
    if fit.derived and is_single:
        word, other = written.lower(), name.text.lower()
        features |= {
            "derived_word": 1.0,
            "derived_adjective": word.endswith(("ic", "al", "ive", "ous", "ar", "ary", "ory", "an", "ent", "ant"))
            or other == word.removesuffix("e") + "ity",
            "derived_participle": word in (other + "ing", other + "ed", other[:-1] + "ing", other + "d"),
            "derived_with_long_stem": len(word) > _LONG_STEM and word[:_LONG_STEM] == other[:_LONG_STEM],
            "derived_from_state": other.endswith(("ion", "ment", "sis", "ia", "y", "nce")),
            "derived_from_chemical": other.endswith(("in", "ine", "ol", "ide", "ate", "one")),
        }
    return features


def _ending_evidence(spelled: list[str], own: list[str], fit: Fit) -> Features:
    """Some endings name a state of their stem: lymphocytosis is no lymphocyte, though "fibrotic" means fibrosis."""
    for word, other in product(set(spelled).difference(own), set(own).difference(spelled)) if fit.derived else ():
        ending = _STATE.search(other) if word[:4] == other[:4] else None
        if ending and not _OF_STATE.match(word, ending.start()):
            return {"ending_of_state_lost": 1.0}
    return {}


def _shortening_evidence(keys: tuple[str, ...], fit: Fit, lexicon: Lexicon) -> Features:
    index = lexicon.index
    word = index.name_words.columns.item(index.name_words.offsets.item(fit.name) + fit.version - 1)
    key, whole = index.words[word], index.names[fit.name]
    names = lexicon.vocabulary.names_with_all(keys)
    return {
        "word_left_out": 1.0,
        "left_out_optional": index.word_optional.item(word),
        "left_out_generic": key in GENERIC_HEADS or key in PLACES,
        "left_out_marker": is_marker(key) or key in NEGATIONS,
        "left_out_unique": 1 / max(index.word_entity_counts.item(word), 1),
        "left_out_common": max(lexicon.language.zipf(key) - RARE, 0.0),
        "left_out_head": fit.version == 1 and whole.partition(" ")[2].startswith(("of ", "in ")),
        "left_out_inner_word": 1 < fit.version <= len(keys),
        "left_out_technical": is_technical(key) and key not in GENERIC_HEADS,
        "others_need_the_word": math.log(len(set(index.name_entities[names].tolist())) or 1),
        "left_one_word": len(keys) == 1,
        "left_three_words": len(keys) > 2,
    }
