"""Choose the name that a wording is taken as, and weigh it with no regard to where it stands."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...kb.spellings import letters_of
from ...kb.storage import items_of
from ...kernels.records import CUT, EXACT
from ...text.normalize import FUNCTION_WORDS, is_acronym, plain, query_words
from ...text.places import COUNTRIES
from ..priors import Priors
from .anchors import bare
from .entity_evidence import EntityEvidence
from .kb_style import NEVER, KbStyle, Style
from .match_evidence import Name, is_in_order, match_evidence
from .pieces import Case
from .proposal import Fit, Naming
from .weights import Features, FinderWeights
from .word_evidence import OF_COMMON_WORDS, Wording, symbol_evidence, wording_of

_CACHED_NAMINGS = 30_000
_MOST_BEARERS = 64
_SURELY_PROPER = 2.0  # log-odds, above which an acronym is one too
_READ_AS_WRITTEN = ("by_initial", "clipped")  # the linker knows these, and weighs all that they may stand for


class _Candidate(NamedTuple):
    agreement: tuple[bool, bool, bool, bool]  # in capitals, order and letters, and whether it is the whole name
    name: Name
    numbers: list[int]  # of the names that are written so


class Namings:
    def __init__(self, lexicon: Lexicon, stop_words: frozenset[str], weights: FinderWeights) -> None:
        self._lexicon, self._index, self._language = lexicon, lexicon.index, lexicon.language
        self._stop_words, self._weights, self._priors = stop_words, weights, Priors(lexicon.index)
        self._style, self._entity_evidence = KbStyle(lexicon), EntityEvidence(lexicon.index)
        self._entities, self._first_names = items_of(self._index.name_entities), items_of(self._index.entity_names)
        self._hashes = items_of(self._index.word_hashes)
        self.of = lru_cache(maxsize=_CACHED_NAMINGS)(self._naming)

    def _naming(self, written: str, fits: tuple[Fit, ...], route: str = "") -> Naming | None:
        """`route` names the feature for a wording that is not made of the name's words, such as "E. coli"."""
        text = plain(written)
        if not any(map(str.isalpha, text)):
            return None
        keys = self._content(query_words(text))
        wording = wording_of(text, keys, self._language, self._stop_words)
        candidates = self._best(text, keys, fits, route)
        (_, _, same_letters, _), name, _ = candidates[0]
        if wording.is_unspaced and not route and keys != name.keys:
            return None
        if wording.case is Case.LOWER and text == name.text and text[0].isupper() and not text[1:].islower():
            wording = wording._replace(case=Case.TITLE)  # "Gone with the Wind"
        is_exact = not (route or name.is_shortened or name.fit.distance > EXACT)
        entities, number, rivals = self._bearers(candidates, are_all_namesakes=is_exact or bool(route))
        whole = self._index.names[number]
        style = self._style.of_type(next(iter(self._index.types(entities[0])), None))
        is_symbol = is_acronym(name.text) and not (style.is_shouted and name.text.isalpha() and len(name.text) > 3)

        features: Features = {
            "bias": 1.0,
            "inexact": not is_exact,
            "rival_names": math.log1p(rivals),
            **wording.features,
            **({route: 1.0} if route else match_evidence(text, keys, name, self._lexicon)),
            **self._entity_evidence.of_name(number, entities[0], len(entities), is_symbol),
            **self._kb_evidence(wording.commonness, is_exact),
        }
        if is_symbol:
            features = self._as_symbol(features, text, wording, name, entities[0], style)
        else:
            features |= self._capital_evidence(features, wording, whole, entities[0])
        if "left_out_unique" in features:  # in a small KB, most words are
            features["small_kb_and_rare_word_left_out"] = self._style.smallness * (not features["left_out_common"])
            features["left_out_unique"] *= 1 - self._style.smallness
        if route:
            features |= _route_evidence(route, text, wording, whole, len(entities))
        features = {feature: float(value) for feature, value in features.items() if value}

        is_as_written = route in _READ_AS_WRITTEN or (is_exact and same_letters)
        opening = whole.partition(" ")[0] if " " in whole else ""
        may_be_proper = not whole.islower() and (style.proper > _SURELY_PROPER or not is_symbol)
        return Naming(
            name=whole,
            reading=written if is_as_written else whole if route or name.is_shortened else name.text,
            entities=entities[:_MOST_BEARERS],
            features=features,
            logits=self._weights.logits(features),
            proper=style.proper if may_be_proper and wording.case is not Case.NONE else NEVER,
            case=wording.case,
            commonness=wording.commonness,
            is_exact=is_exact,
            is_symbol=is_symbol,
            opening=opening if opening and self._is_function_word(opening) else "",
        )

    def _as_symbol(
        self, features: Features, text: str, wording: Wording, name: Name, entity: int, style: Style
    ) -> Features:
        features = features | symbol_evidence(text, name.text, wording.commonness, style.symbols)
        if wording.case is not Case.UPPER:
            return features
        kept = {feature: value for feature, value in features.items() if feature not in OF_COMMON_WORDS}  # "WHO"
        return kept | {"acronym_spells_main_name": _has_initials(self._index.canonical_name(entity), text)}

    def _capital_evidence(self, features: Features, wording: Wording, name: str, entity: int) -> Features:
        """For a common word, which may not be the name that the KB spells like it."""
        has_lost_capital, is_alias = wording.case is Case.LOWER and name[0].isupper(), "alias" in features
        is_brand = has_lost_capital and is_alias and self._index.canonical_name(entity)[0].islower()
        return {
            "everyday_word_for_capitalised_name": has_lost_capital and bool(features.get("everyday_word")),
            "common_alias": is_alias * wording.commonness,
            "brand_in_lower_case": is_brand and wording.commonness > 0,
        }

    def _kb_evidence(self, commonness: float, is_exact: bool) -> Features:
        smallness, ordinary = self._style.smallness, self._style.ordinary_names
        return {
            "small_kb": smallness,
            "small_kb_and_inexact": smallness * (not is_exact),
            "kb_has_ordinary_words": ordinary,
            "kb_has_many_ordinary_words": max(ordinary, 0.0),
            "one_of_many_ordinary_words": max(ordinary, 0.0) * commonness,
        }

    def _best(self, text: str, keys: tuple[str, ...], fits: tuple[Fit, ...], route: str) -> list[_Candidate]:
        """The names that agree best with the text in their capitals and their order, the very best first."""
        letters, is_symbol, candidates = letters_of(text), is_acronym(text), []
        for fit, whole, numbers in self._spellings(fits, route):
            own_text = plain(bare(whole) if fit.version > CUT else whole)
            own = query_words(own_text)
            own = self._content(own[: fit.version - 1] + own[fit.version :] if 0 < fit.version < CUT else own)
            same_letters = own_text == text or letters == letters_of(own_text)
            agreement = (
                is_symbol == is_acronym(own_text),
                bool(route) or is_in_order(keys, own),
                same_letters,
                not fit.version,
            )
            candidates.append(_Candidate(agreement, Name(own_text, own, fit), numbers))
        if len(candidates) > 1:
            candidates.sort(key=lambda each: (each.agreement, any(map(self._is_main, each.numbers))), reverse=True)
        return [each for each in candidates if each.agreement[:2] == candidates[0].agreement[:2]]

    def _spellings(self, fits: tuple[Fit, ...], route: str) -> Iterator[tuple[Fit, str, list[int]]]:
        """The kernel aligns one of the names that have the same words, so the others are fetched here."""
        index = self._index
        for fit in map(Fit._make, fits):
            numbers = [fit.name]
            if not (route or fit.version):
                key = sum(map(self._hashes.__getitem__, index.name_words.row(fit.name)[0].tolist()))
                numbers = index.by_words[key % 2**64].tolist()
            by_text: dict[str, list[int]] = {}
            for number in numbers:
                by_text.setdefault(index.names[number], []).append(number)
            yield from ((fit, whole, alike) for whole, alike in by_text.items())

    def _bearers(self, candidates: list[_Candidate], are_all_namesakes: bool) -> tuple[tuple[int, ...], int, int]:
        """The entities, the likeliest first; the name to weigh; and how many other entities' names fit as well."""
        fit = candidates[0].name.fit
        numbers = [
            number for each in candidates if are_all_namesakes or each.name.fit is fit for number in each.numbers
        ]
        entities = tuple({self._entities[number]: None for number in numbers})
        if len(entities) > 1:
            entities = tuple(self._priors.ranked(np.array(sorted(entities))).tolist())
        everyone = {self._entities[number] for each in candidates for number in each.numbers}
        if candidates[0].agreement[2] or not are_all_namesakes:
            numbers = candidates[0].numbers
        best = max(numbers, key=lambda number: (self._is_main(number), self._entities[number] == entities[0]))
        return entities, best, len(everyone) - len(entities)

    def _is_main(self, name: int) -> bool:
        return bool(self._first_names[self._entities[name]] == name)

    def _is_function_word(self, word: str) -> bool:
        return (word := plain(word).casefold()) in FUNCTION_WORDS or word in self._language.function_words

    def _content(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        free = self._language.function_words
        return (tuple(key for key in keys if key not in free) or keys) if free else keys


def _route_evidence(route: str, text: str, wording: Wording, name: str, bearers: int) -> Features:
    return {
        # A catalogue's names say what a thing is, and end in its code.
        "code_ends_name": route == "code_in_name" and letters_of(name).endswith(letters_of(text)),
        "stands_for_several": math.log(bearers),
        "part_of_term": route.endswith("word_of_name") and name.partition(" ")[2].islower(),
        "common_word_for_name": wording.commonness * route.endswith("_of_name"),
    }


def _has_initials(name: str, acronym: str) -> bool:
    acronym = acronym.replace(".", "")
    return COUNTRIES.get(acronym) == name or "".join(word[0] for word in query_words(name)) == acronym.lower()
