"""Find the correction that applies to a stretch of text."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...kb.index import Index
from ...kernels.records import Gap
from ...text.language import Language
from ...text.normalize import spelled_words
from ...types import Offsets
from ..finding.back_references import without_possessive
from ..finding.page import Page, pieces_in, read_page
from ..finding.phrases import Keys, Phrases, keys_of_name
from .correction import Capitals, Context, CorrectedText, Correction

_CHANCE = 0.03  # the likeness of two contexts that have nothing to do with each other
_LEAST_PSI = 0.2
_MOST_ALIKE = 20  # corrections whose contexts are compared, since one click may make thousands
_MINUSES = tuple("-‐‑–−⁻")


class Ruling(NamedTuple):
    correction: Correction
    entity: int | None  # None if it is not to be linked
    score: float = 1.0  # lower where corrections disagree


class _Outline(NamedTuple):
    name: str
    opening: str  # before its first piece
    closing: str
    widest: int  # the `Gap` that may stand within it


class Corrections:
    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._phrases = Phrases(each.name for each in corrections)
        self._by_keys: dict[Keys, list[Correction]] = {}
        self._by_document: dict[str, dict[Offsets, Correction]] = {}
        later = Counter(map(_gist, corrections))
        for each in corrections:
            later[_gist(each)] -= 1
            if later[_gist(each)] < _MOST_ALIKE:
                self._by_keys.setdefault(keys_of_name(each.name), []).append(each)
            self._by_document.setdefault(each.document, {})[each.start, each.end] = each
        self._by_keys.pop((), None)
        self._outlines = {
            keys: dict.fromkeys(map(_outline, dict.fromkeys(each.name for each in own)))
            for keys, own in self._by_keys.items()
        }

    def made_in(self, text: CorrectedText) -> Mapping[Offsets, Correction]:
        """The latest last."""
        return self._by_document.get(text.digest, {})

    def has_name(self, name: str) -> bool:
        return keys_of_name(name) in self._by_keys

    def uses(self, page: Page) -> Iterator[Offsets]:
        """Where a page has a corrected name's words, with any sign that the name starts or ends with."""
        for first, last, keys in self._phrases.places(page):
            if page.gaps[last + 1] == Gap.NONE and page.pieces[last + 1] in "+#":  # "C" is not "C++"
                continue
            for name, opening, closing, widest in self._outlines[keys]:
                if max(page.gaps[first + 1 : last + 1], default=0) <= widest:
                    start, end = page.starts[first], without_possessive(page, last, name)
                    # A sign with a word on its other side only joins the two, as in "HER2-targeted".
                    before, after = start - len(opening), end + len(closing)
                    opens = page.text.endswith(opening, 0, start) and not page.text[before - 1 : before].isalnum()
                    closes = page.text.startswith(closing, end) and not (
                        closing.endswith(_MINUSES) and page.text[after : after + 1].isalnum()
                    )
                    yield before if opens else start, after if closes else end

    def ruling(
        self, text: CorrectedText, place: Offsets, index: Index, psi: Mapping[str, float] | None = None
    ) -> Ruling | None:
        """By the correction at that very place, or those of its name, or those of the name that it abbreviates."""
        if (own := self.made_in(text).get(place)) and (rulings := _rulings([own], index)):
            return rulings[0]
        name, meaning = text.name(*place), text.meaning(*place)
        alike = self._by_keys.get(keys_of_name(name), [])
        if alike:
            capitals = text.capitals(*place)
            alike = [each for each in alike if is_alike(each, name, meaning, capitals, text.language)]
            others = {other for other in {each.name for each in alike} if _are_told_apart(name, other, index)}
            alike = [each for each in alike if each.name not in others]
            # Corrections of "BRCA1" and of "Brca1" do not disagree.
            alike = [each for each in alike if (each.capitals == "acronym") == (capitals == "acronym")] or alike
        rulings = _rulings(alike, index) or _rulings(self._by_keys.get(keys_of_name(meaning), []), index)
        return _settled(rulings, text, place, index, psi or {})

    def ruling_of_variant(
        self, text: CorrectedText, place: Offsets, reading: str, index: Index, psi: Mapping[str, float] | None = None
    ) -> Ruling | None:
        """For a mention that the finder reads as another name, such as a misspelling or a later surname."""
        if (keys := keys_of_name(reading)) == keys_of_name(text.name(*place)):
            return None
        return _settled(_rulings(self._by_keys.get(keys, []), index), text, place, index, psi or {})


def is_alike(correction: Correction, name: str, meaning: str, capitals: Capitals, language: Language) -> bool:
    """For names with the same keys. "ALL" is not "all", "Turkey" is not "turkey", and "Mars" is not "Mar"."""
    if meaning and correction.meaning and keys_of_name(meaning) != keys_of_name(correction.meaning):
        return False
    if _signs(name) != _signs(correction.name):
        return False
    if correction.capitals == "kept" and _has_lost_capitals(name, correction.name, language):
        return False
    kinds, words = {capitals, correction.capitals}, spelled_words(name)
    is_word = len(words) == 1 and language.zipf(words[0]) > 0
    if "acronym" in kinds:
        return words == spelled_words(correction.name) and (len(kinds) == 1 or not is_word)
    if len(words) == 1 and not kinds.isdisjoint({"proper", "kept"}):
        if not is_word:  # so an ending makes no other name of it
            return words[0].startswith("".join(spelled_words(correction.name)))
        return words == spelled_words(correction.name) and "lower" not in kinds
    return True


def _signs(name: str) -> tuple[bool, bool]:
    """Those that are part of a name, but not of its keys: ".NET", "HER2-"."""
    return name.startswith("."), name.endswith(_MINUSES)


def _has_lost_capitals(name: str, proper_name: str, language: Language) -> bool:
    """Whether it is only the words of the language that the name is made of, such as "long beach"."""
    words = pieces_in(proper_name.removeprefix("The "))
    has_capitals = name.isupper() or all(word in name for word in words if word.istitle())
    return not has_capitals and all(map(language.zipf, words))


def _are_told_apart(name: str, other: str, index: Index) -> bool:
    """Whether the KB has both, letter for letter, and for different entities. A sentence may set the first capital."""
    if name[1:] == other[1:]:
        return False
    own, others = (
        {index.name_entities.item(number) for number in index.names_with_letters(each) if index.names[number] == each}
        for each in (name, other)
    )
    return bool(own and others) and own.isdisjoint(others)


def _outline(name: str) -> _Outline:
    page = read_page(name, bool)
    return _Outline(name, name[: page.starts[0]], name[page.ends[-1] :], max([Gap.SLASH, *page.gaps[1:-1]]))


def _gist(correction: Correction) -> tuple[str, ...]:
    return correction.name, correction.meaning, correction.capitals, *correction.ids


def _rulings(corrections: Sequence[Correction], index: Index) -> list[Ruling]:
    """Without those whose entities the KB lacks."""
    rulings = []
    for each in corrections:
        entity = next((number for number in map(index.number_by_any_id, each.ids) if number is not None), None)
        if entity is not None or not each.ids:
            rulings.append(Ruling(each, entity))
    return rulings


def _settled(
    rulings: Sequence[Ruling], text: CorrectedText, place: Offsets, index: Index, psi: Mapping[str, float]
) -> Ruling | None:
    """The correction whose context is most like this one, or else the latest. Among entities, ψ has a say too."""
    if len({each.entity for each in rulings}) < 2:
        return rulings[-1] if rulings else None
    context = text.context(*place)
    nearest: dict[int | None, tuple[float, int]] = {}
    for position, each in enumerate(rulings):
        likeness = _CHANCE + _cosine(context, each.correction.context)
        nearest[each.entity] = max(nearest.get(each.entity, (0.0, 0)), (likeness, position))
    # The finder has no ψ, and must come to the same view of whether this is a mention.
    if (blocked := nearest.pop(None, (0.0, 0))) > (linked := max(nearest.values())):
        return rulings[blocked[1]]
    (best, position), *rivals = sorted(
        (
            (likeness * (_LEAST_PSI + psi.get(index.ids[entity or 0], 0.0)) ** 0.5, position)
            for entity, (likeness, position) in nearest.items()
        ),
        reverse=True,
    )
    share = min(linked[0] / (linked[0] + blocked[0]), best / (best + rivals[0][0]) if rivals else 1.0)
    return rulings[position]._replace(score=round(share, 4))


def _cosine(first: Context, second: Context) -> float:
    lengths = math.hypot(*first.values()) * math.hypot(*second.values())
    return sum(weight * second.get(key, 0.0) for key, weight in first.items()) / lengths if lengths else 0.0
