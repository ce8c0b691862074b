"""Weigh a wording against a KB's names, with no regard to where it stands."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...kb.spellings import letters_of
from ...kernels.records import CUT
from ...text.everyday import THINGS, is_everyday
from ...text.morphology import GENERIC_HEADS, ROOTS
from ...text.names import is_date_or_amount
from ...text.names.amounts import is_month_or_day
from ...text.names.words import PLACES, is_technical
from ...text.normalize import FUNCTION_WORDS, NEGATIONS, UNSPACED, is_acronym, is_marker, plain, query_words, spelled_words
from ..lineage import lineage
from ..priors import Priors
from ..written_evidence import are_opposed
from .anchors import bare
from .commonness import RARE, Commonness
from .kb_style import NEVER, KbStyle
from .pieces import Case, case_of
from .proposal import Naming
from .weights import Features, FinderWeights

_CACHED_NAMINGS = 50_000
_MOST_NAMES = 64  # with the same words, that are compared with a wording
_MOST_BEARERS = 64
_PUNCTUATION = re.compile(r"[,;:]|[(\[]|/|\.(?=\s)")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(r"[^\W_]+")
_LIGHT_WORDS = frozenset({"of", "the", "in"})


class Fit(NamedTuple):
    """How the kernel aligned a name. The counts are of words."""

    name: int
    version: int = 0
    inflected: int = 0
    derived: int = 0
    misspelt: int = 0
    synonyms: int = 0
    generic_heads: int = 0
    distance: float = 0.0


class _Name(NamedTuple):
    agreement: tuple[bool, ...]  # with the wording. The greatest wins.
    number: int
    text: str  # as far as the wording is to match it
    words: tuple[str, ...]
    fit: Fit


class Namings:
    def __init__(self, lexicon: Lexicon, stop_words: frozenset[str], weights: FinderWeights) -> None:
        self._lexicon, self._index, self._language = lexicon, lexicon.index, lexicon.language
        self._stop_words, self._weights, self._priors = stop_words, weights, Priors(lexicon.index)
        self._commonness = Commonness(lexicon.language)
        self._style = KbStyle(lexicon, self._commonness)
        self._smallness = max(1 - math.log(len(self._index) or 1, 5000), 0.0)
        self.of = lru_cache(maxsize=_CACHED_NAMINGS)(self._naming)

    def _naming(self, written: str, fits: tuple[Fit, ...], route: str = "") -> Naming | None:
        """`route` names the feature for a wording that is not made of the name's words, such as "E. coli"."""
        written = plain(written)
        words = self._without_function_words(query_words(written))
        names = sorted(self._names(written, words, fits, route), key=lambda name: name.agreement, reverse=True)
        if route:
            top = self._priors.ranked(self._index.name_entities[[name.number for name in names]]).item(0)
            names.sort(key=lambda name: (not name.agreement[0], self._index.name_entities.item(name.number) != top))
        best = names[0]
        is_shortened = 0 < best.fit.version < CUT
        is_exact = not (is_shortened or best.fit.distance or route)
        peers = [name for name in names if name.agreement[: 2 - bool(route)] == best.agreement[: 2 - bool(route)]]
        numbers = np.array([name.number for name in peers if is_exact or route or name.fit.name == best.fit.name])
        entities = self._priors.ranked(np.unique(self._index.name_entities[numbers]))
        if not (words and any(map(str.isalpha, written))):
            return None
        if _UNSPACED.search(written) and not route and words != best.words:
            return None
        style = self._style.of(entities.item(0))
        name = best.text.title() if style.is_shouted and best.text.isupper() and not self._is_code(best.text) else best.text
        case, is_symbol = _case(written), is_acronym(name)
        commonness, nativeness, features = self._wording(written, words)
        features |= self._match(written, words, best, route)
        features |= self._entity(best, entities, commonness, len(words) == 1)
        features["rival_names"] = math.log(len({self._index.name_entities.item(n.number) for n in peers}) / len(entities))
        if is_symbol:
            features |= _symbol(written, name, commonness, style.symbols, bool(features["alias"]))
        elif case is Case.LOWER and name[:1].isupper():
            features["capitalised_alias"] = self._index.canonical_name(entities.item(0))[:1].islower() * (0.5 + commonness)
        features["listed_in_several_forms"] = len({name.text.lower() for name in peers if self._index.name_entities.item(name.number) == entities.item(0)}) > 1 and len(words) == 1
        if route in ("last_word_of_name", "first_word_of_name", "name_before_comma", "by_initial"):
            features["part_of_several_names"] = math.log(len(entities))
        if route.endswith("_of_name"):
            features["part_of_name_common"] = commonness
        features["small_kb"], features["small_kb_and_common"] = self._smallness, self._smallness * commonness
        features["small_kb_and_inexact"] = self._smallness * (not is_exact)
        whole = self._index.names[best.number]
        opening = whole.partition(" ")[0] if " " in whole else ""
        return Naming(
            name=whole,
            reading=written if route in ("by_initial", "clipped") or is_exact and letters_of(written) == letters_of(best.text) else whole if is_shortened else best.text,
            entities=tuple(entities[:_MOST_BEARERS].tolist()),
            features=(features := {key: float(value) for key, value in features.items() if value} | {"bias": 1.0}),
            logits=self._weights.logits(features),
            proper=style.proper if not (is_symbol or name[:1].islower()) or style.proper > 2 else NEVER,
            case=case,
            commonness=commonness,
            nativeness=nativeness,
            is_exact=is_exact,
            is_symbol=is_symbol,
            opening=opening if self._is_function_word(opening) else "",
        )

    def _is_code(self, name: str) -> bool:
        return is_acronym(name) and (not name.isalpha() or len(name) < 4)

    def _is_function_word(self, word: str) -> bool:
        return (word := plain(word).casefold()) in FUNCTION_WORDS or word in self._language.function_words

    def _without_function_words(self, words: tuple[str, ...]) -> tuple[str, ...]:
        free = self._language.function_words
        return tuple(word for word in words if word not in free) or words if free else words

    def _names(self, written: str, words: tuple[str, ...], fits: Sequence[Fit], route: str) -> list[_Name]:
        index, names, letters = self._index, [], letters_of(written)
        initials = [word[0] if word.isalpha() else word for word in words]
        for fit in map(Fit._make, fits):
            numbers = [fit.name]
            if not (route or fit.version):
                columns = index.name_words.row(fit.name)[0]
                numbers = index.by_words[index.word_hashes[columns].sum()].tolist()
            seen: dict[str, _Name] = {}
            for number in numbers:
                whole = index.names[number]
                if whole not in seen:
                    if len(seen) >= _MOST_NAMES:
                        continue
                    text = plain(bare(whole) if fit.version > CUT else whole)
                    own = query_words(text)
                    if 0 < fit.version < CUT:
                        own = own[: fit.version - 1] + own[fit.version :]
                    own = self._without_function_words(own)
                    is_in_order = [word[0] if word.isalpha() else word for word in own] == initials
                    same_case = _case_agrees(written, text)
                    agreement = same_case, is_in_order, letters == letters_of(text), not fit.version
                    seen[whole] = _Name(agreement, number, text, own, fit)
                is_main = index.entity_names.item(index.name_entities.item(number)) == number
                name = seen[whole]
                names.append(name._replace(agreement=(*name.agreement[:2], *name.agreement[2:3], name.agreement[3] + 2 * is_main), number=number))
        return names

    def _wording(self, written: str, words: tuple[str, ...]) -> tuple[float, float, Features]:
        language = self._language
        spelled = [word for word in _WORD.findall(written) if not self._is_function_word(word)] or [written]
        zipfs = [language.zipf(word) for word in spelled]
        is_single = len(spelled) == 1
        rarest = max(min(zipfs) - RARE, 0.0)
        commonness, key = rarest * is_single, words[0]
        nativeness = self._commonness.nativeness(spelled[0]) * is_single
        letters = sum(map(str.isalpha, written))
        is_english = language.reads_as_english
        is_vague = [word in self._stop_words or is_marker(word) for word in map(str.casefold, spelled)]
        is_plain = [vague or is_english and (is_everyday(word) or word in GENERIC_HEADS) for vague, word in zip(is_vague, words, strict=False)]
        is_wide = bool(_UNSPACED.search(written))
        return commonness, nativeness, {
            "one_word": is_single and not is_wide,
            "words": math.log(len(spelled)),
            "common_word": commonness,
            "very_common_word": max(commonness - 1.5, 0.0),
            "common_words": rarest * (not is_single),
            "native_word": nativeness,
            "has_plural": is_single and self._commonness.has_plural(spelled[0]),
            "everyday_word": is_single and is_english and is_everyday(key) and key not in THINGS,
            "everyday_thing": is_single and is_english and key in THINGS,
            "everyday_words": not is_single and all(is_plain),
            "stop_words": all(is_vague),
            "generic_word": is_single and is_english and (key in GENERIC_HEADS or key in PLACES),
            "month_or_day": is_month_or_day(written),
            "amount": is_date_or_amount(written),
            "one_letter": letters == 1,
            "two_letters": letters == 2 and len(written) == 2 and not is_wide,
            "three_letters": letters == 3 and len(written) == 3 and not is_wide,
            "long_word": is_single and letters >= 8,
            "technical": any(map(is_technical, spelled)),
            "opens_with_number": written[0].isdigit(),
        }  # fmt: skip

    def _match(self, written: str, words: tuple[str, ...], name: _Name, route: str) -> Features:
        fit, is_single, index = name.fit, len(words) == 1, self._index
        _, is_in_order, same_letters, _ = name.agreement
        if route:
            return {route: 1.0}
        spelled, own = spelled_words(written), spelled_words(name.text)
        zipf, name_zipf = (max(self._language.zipf(text), RARE) for text in (written, name.text))
        is_varied = bool(fit.derived or fit.misspelt or fit.synonyms or fit.generic_heads)
        is_inflected = not is_varied and not (0 < fit.version < CUT) and set(spelled) - FUNCTION_WORDS != set(own) - FUNCTION_WORDS
        if fit.synonyms or fit.generic_heads:
            is_in_order = all(a == b or a not in name.words or b not in words for a, b in zip(words, name.words, strict=False))
            is_in_order &= all(words.index(word) == at for at, word in enumerate(name.words) if words.count(word) == 1)
        added = FUNCTION_WORDS.intersection(spelled).difference(own)
        is_turned = "," in name.text or "of" in added or ("of" in own and "of" not in spelled) or "in" in added
        numbers = [[word for word in each if is_marker(word)] for each in (words, name.words)]
        features: Features = {
            "inflected": is_inflected,
            "inflected_word": is_inflected and is_single,
            "word_for_nonword": is_single and is_varied and zipf > RARE and name_zipf == RARE,
            "commoner_than_name": is_single * max(zipf - name_zipf - 0.5, 0.0),
            "respelled_number": any(word.isdigit() and word not in spelled for word in words) != any(word.isdigit() and word not in own for word in name.words),
            "derived": fit.derived,
            "derived_word": fit.derived and is_single,
            "misspelt": fit.misspelt,
            "misspelt_word": fit.misspelt and is_single,
            "misspelt_short": fit.misspelt * max(10 - len(written), 0) / 4,
            "synonyms": fit.synonyms,
            "generic_head_swapped": fit.generic_heads,
            "distance": fit.distance,
            "guessed_share": (fit.synonyms + fit.generic_heads) / len(words),
            "reordered": not is_in_order and not is_turned,
            "turned": not is_in_order and is_turned,
            "numbers_reordered": numbers[0] != numbers[1] or (not is_in_order and bool(numbers[0]) and words[0] == numbers[0][0]),
            "function_word_added": len(added - _LIGHT_WORDS),
            "light_word_added": bool(added & _LIGHT_WORDS) and is_in_order,
            "function_word_lacking": len(FUNCTION_WORDS.intersection(own[1:]).difference(spelled, _LIGHT_WORDS)),
            "punctuation_added": len(set(_PUNCTUATION.findall(written)).difference(_PUNCTUATION.findall(name.text + " "))),
            "opposite": is_varied and are_opposed(words, name.words),
            "without_note": fit.version > CUT,
            "spaced_otherwise": same_letters and len(written.split()) != len(name.text.split()) and "-" not in written + name.text,
        }  # fmt: skip
        if fit.derived and is_single:
            word, other = spelled[0], own[0]
            features |= {
                "derived_adjective": word.endswith(("ic", "al", "ive", "ous", "ar", "ary", "an")),
                "derived_verb": word.endswith(("ed", "ing")),
                "derived_stem": len(word) < len(other) - 1,
                "derived_from_action": other.endswith(("ion", "ment", "sis", "ia", "y")),
                "derived_shared": min(sum(a == b for a, b in zip(word, other, strict=False)), 10) / 5 - 1,
                "derived_to_chemical": other.endswith(("in", "ine", "ol", "ide", "ate", "one")),
                "derived_known": words[0] in self._lexicon.vocabulary,
            }
        if fit.synonyms:
            features["synonym_of_root"] = any(word in ROOTS and word not in name.words for word in words)
        if 0 < fit.version < CUT:
            word = index.name_words.row(name.number)[0].item(fit.version - 1)
            key, count = index.words[word], index.word_entity_counts.item(word)
            features |= {
                "word_left_out": 1.0,
                "left_out_optional": index.word_optional.item(word),
                "left_out_generic": key in GENERIC_HEADS or key in PLACES,
                "left_out_marker": is_marker(key) or key in NEGATIONS,
                "left_out_unique": 1 / count,
                "left_out_common": max(self._language.zipf(key) - RARE, 0.0),
                "left_out_first": fit.version == 1,
                "left_one_word": is_single,
                "left_an_eponym": is_single and written.istitle(),
                "left_out_and_varied": is_varied,
            }
        return features

    def _entity(self, name: _Name, entities: np.ndarray, commonness: float, is_single: bool) -> Features:
        index = self._index
        entity = index.name_entities.item(name.number)
        first, end = index.entity_names[entity : entity + 2].tolist()
        is_alias = name.number != first
        is_unlike = is_alias and {word[:4] for word in name.words}.isdisjoint(word[:4] for word in query_words(index.names[first]))
        popularity = self._priors.popularity(entities[:1]).item() / 4
        children = index.child_counts.item(entity) if len(index.child_counts) else 0
        counts = index.word_entity_counts[index.name_words.row(name.number)[0]]
        spread = math.log(max(counts.min(), 1) / len(entities) + 1) / 5
        heads, below = self._word_in_names(index.name_words.row(name.number)[0].item(-1), entity) if is_single else (0.0, 0.0)
        main_words = query_words(index.names[first])
        return {
            "alias": is_alias,
            "one_word_alias": is_alias and is_single,
            "unlike_main_name": is_unlike,
            "common_alias": is_alias * commonness,
            "part_of_main_name": is_alias and len(name.words) < len(main_words) and set(name.words) < set(main_words),
            "namesakes": math.log(len(entities)),
            "names": math.log(end - first) / 2,
            "popularity": popularity,
            "great_popularity": max(popularity - 1, 0.0),
            "children": math.log1p(children) / 3,
            "heads_names": heads,
            "names_descendants": below,
            "word_of_many_names": spread * is_single,
            "words_of_many_names": spread * (not is_single),
            "optional_word": index.word_optional[index.name_words.row(name.number)[0]].min().item(),
        }  # fmt: skip

    def _word_in_names(self, word: int, entity: int) -> tuple[float, float]:
        """How far the word is the last of other names, and how far those are of the entity's children."""
        index = self._index
        names = index.word_names.row(word)[0]
        if len(names) < 3:
            return 0.0, 0.0
        names = names[:: len(names) // 200 + 1]
        names = names[index.name_entities[names] != entity]
        is_head = index.name_words.columns[index.name_words.offsets[names + 1] - 1] == word
        heads = is_head.sum() / (len(names) + 3)
        if not len(index.child_counts) or not index.child_counts.item(entity):
            return heads, 0.0
        rows, ancestors, _ = lineage(index, index.name_entities[names[:: len(names) // 40 + 1]])
        return heads, (ancestors == entity).sum() / (len(names[:: len(names) // 40 + 1]) + 2)


def _case(written: str) -> Case:
    """A phrase is capitalised only if all its longer words are."""
    words = _WORD.findall(written)
    if len(words) == 1 or is_acronym(written):
        return case_of(written)
    cases = {case_of(word) for word in words if len(word) > 3} or set(map(case_of, words))
    return min(cases - {Case.NONE}, default=Case.NONE)


def _case_agrees(written: str, name: str) -> bool:
    return is_acronym(written) == is_acronym(name)


def _symbol(written: str, name: str, commonness: float, symbols: float, is_alias: bool) -> Features:
    """For a name whose capitals carry meaning."""
    letters, own = ("".join(filter(str.isalpha, text.removesuffix("s"))) for text in (written, name))
    has_digit = any(map(str.isdigit, name))
    is_lower, is_title = written.islower(), written.istitle() and letters != own
    return {
        "acronym": not has_digit,
        "symbol_with_number": has_digit,
        "short_symbol": has_digit and len(letters) == 1,
        "long_acronym": not has_digit and len(letters) > 3,
        "acronym_among_symbols": symbols,
        "acronym_alias": is_alias,
        "acronym_in_lower_case": is_lower and not has_digit,
        "acronym_in_title_case": is_title and not has_digit,
        "acronym_in_other_case": not (is_lower or is_title) and letters != own,
        "symbol_in_other_case": has_digit and letters != own,
        "common_word_for_acronym": (is_lower or is_title) * (commonness + (commonness > 0)),
        "acronym_spells_word": (not is_lower and not is_title) * commonness,
        "acronym_inflected": letters.lower() != own.lower() or (is_lower and written.endswith("s") != name.endswith("S")),
        "acronym_with_space": " " in written,
    }
