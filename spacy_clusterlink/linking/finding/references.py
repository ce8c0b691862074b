"""Propose stretches that refer back to a name: its abbreviation, a later surname, "the dystrophy"."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from ...kb.search.lexicon import Lexicon
from ...kb.storage import hash_of
from ...kernels.records import Gap
from ...text.morphology import GENERIC_HEADS, ROOTS
from ...text.names.words import REGIONS, marks_a_proper_name, may_name_a_person
from ...text.normalize import is_acronym, query_words
from ...text.short_forms import ShortForms
from ...types import Abbreviation
from .commonness import RARE
from .kb_style import NEVER
from .namings import Fit, Namings
from .page import Page
from .pieces import Case, Piece
from .proposal import Naming, Proposal
from .rewordings import Rewording
from .weights import Features, FinderWeights

LIKELY = 0.5

_POINTERS = frozenset({"the", "this", "these", "his", "her", "their"})
_PLURAL = re.compile(r"(?<=[A-Z0-9]{2})s$")
_GLOSS = re.compile(r" ?\(([\w-]{2,8})[);,]")
_MOST_NAMES = 40  # of an entity, that are read
_STEM = 4  # letters


class References:
    def __init__(self, lexicon: Lexicon, namings: Namings, weights: FinderWeights) -> None:
        self._lexicon, self._index, self._namings, self._weights = lexicon, lexicon.index, namings, weights
        self._opening_names = lru_cache(maxsize=10_000)(self._opening_names_of)
        self._long_names = lru_cache(maxsize=10_000)(self._long_names_of)

    def defined(self, page: Page, proposals: list[Proposal], abbreviations: Sequence[Abbreviation]) -> tuple[list[Proposal], list[Rewording]]:
        """Each use of a defined short form, as the name in its long form. The KB's own meaning learns of the definition."""
        text = page.text
        longs: dict[str, tuple[int, int]] = {}
        glosses = list(_glosses(page, proposals, abbreviations))
        for short_start, short_end, *long in (*abbreviations, *glosses):
            longs.setdefault(_PLURAL.sub("", text[short_start:short_end]), (long[0], long[1]))
        by_first: dict[int, list[Proposal]] = {}
        for proposal in proposals:
            by_first.setdefault(proposal.first, []).append(proposal)
        meanings = {short: self._meaning(page, by_first, short, *long) for short, long in longs.items()}
        added, rewordings = [], []
        defining = {each.short_start for each in abbreviations}
        glossed = {_PLURAL.sub("", text[each.short_start : each.short_end]) for each in glosses if longs[_PLURAL.sub("", text[each.short_start : each.short_end])] == each[2:]}
        by_last: dict[int, list[Proposal]] = {}
        for proposal in proposals:
            by_last.setdefault(proposal.last, []).append(proposal)
        for start, end, short in ShortForms(longs).uses(text):
            first, last = page.within(start, end)
            if first > last:
                continue
            meaning, long = meanings[short], text[slice(*longs[short])]
            for own in by_first.get(first, ()):
                if own.last == last:
                    own.features |= self._agreement(own.naming, long, meaning)
            for own in by_last.get(last, ()) if start in defining else ():
                if own.first < first:
                    own.features["holds_its_abbreviation"] = 1.0
            if meaning:
                added.append(Proposal(first, last, start, end, meaning, {"short_form_not_spelled": float(short in glossed)}))
            if start not in defining and len(short) > 1 and (page.starts[first], page.ends[last]) == (start, end):
                rewordings.append(Rewording(first, last, " ".join(long.split()), "abbreviation_spelled_out"))
        return added, rewordings

    def _meaning(self, page: Page, by_first: dict[int, list[Proposal]], short: str, start: int, end: int) -> Naming | None:
        first, last = page.within(start, end)
        inside = [each for at in range(first, last + 1) for each in by_first.get(at, ()) if each.last <= last]
        if not inside:
            return None
        best = max(inside, key=lambda each: (each.end - each.start) * each.probability**0.5)
        left_over = 1 - (best.end - best.start) / (end - start)
        features = {
            "short_form": 1.0,
            "long_form_is_mention": _logit(best.probability),
            "long_form_says_more": float(left_over > 0.05),
            "long_form_left_over": left_over,
            "long_form_ends_otherwise": float(best.last < last),
            "short_form_of_one_letter": float(len(short) == 1),
        }
        return self._derived(best.naming, features, Case.UPPER)

    def _derived(self, naming: Naming, features: Features, case: Case, commonness: float = 0.0) -> Naming:
        logits = self._weights.logits(features)
        return replace(
            naming, features=features, logits=logits, case=case, commonness=commonness, nativeness=0.0, is_exact=False, is_symbol=False, opening="", is_reference=True
        )

    def _agreement(self, naming: Naming, long: str, meaning: Naming | None) -> Features:
        """Whether the document's definition fits the entity that the KB gives the short form to."""
        stems = {word[:_STEM] for word in query_words(long)}
        names = [words for entity in naming.entities[:4] for words in self._long_names(entity)]
        shares = [len(stems.intersection(word[:_STEM] for word in words)) / max(len(stems), len(words)) for words in names]
        is_same = meaning is not None and not set(meaning.entities).isdisjoint(naming.entities)
        share = max(shares, default=0.0)
        return {
            "defined_as_it": is_same,
            "defined_alike": share * (not is_same),
            "defined_otherwise": bool(names) and not share and not is_same,
            "defined_as_another": not is_same and meaning is not None and not meaning.features["long_form_says_more"],
            "defined_and_unexplained": not names,
            "defined": 1.0,
        }

    def _long_names_of(self, entity: int) -> list[tuple[str, ...]]:
        first, end = self._index.entity_names[entity : entity + 2].tolist()
        return [query_words(name) for name in self._index.names[first : min(end, first + _MOST_NAMES)] if not is_acronym(name)]

    def spelled_out(self, page: Page, pieces: Sequence[Piece], proposals: list[Proposal]) -> Iterator[Rewording]:
        """A symbol as its entity's other names, which may open a longer one: "IL-6 receptor"."""
        for each in proposals:
            if each.naming.is_symbol and each.naming.case > Case.LOWER and each.probability > 0.1 and page.gaps[each.last + 1] == Gap.SPACE:
                following = pieces[each.last + 1]
                if following.is_known and not following.is_stop_word:
                    for long in self._opening_names(each.naming.entities[0], following.keys):
                        yield Rewording(each.first, each.last, long, "symbol_spelled_out")

    def _opening_names_of(self, entity: int, following: tuple[str, ...]) -> list[str]:
        return [" ".join(words) for words in self._long_names(entity) if self._lexicon.vocabulary.is_name(words + following)][:1]

    def shortened(self, page: Page, pieces: Sequence[Piece], proposals: list[Proposal]) -> Iterator[Proposal]:
        """Later uses of a name's last word, or of a proper name's first."""
        antecedents: dict[str, tuple[Proposal, bool]] = {}
        for each in sorted(proposals, key=lambda each: each.start):
            if each.first < each.last and each.probability > LIKELY and not each.naming.is_symbol:
                for at, is_last in ((each.last, True), (each.first, False)):
                    word, piece = page.pieces[at].removesuffix("'s").removesuffix("’s"), pieces[at]
                    if len(word) > 2 and word.isalpha() and not piece.is_stop_word and (is_last or each.naming.case is Case.TITLE):
                        antecedents.setdefault(word, (each, is_last))
        if not antecedents:
            return
        namings: dict[str, Naming | None] = {}
        for at, written in enumerate(page.pieces):
            word = written[:-2] if written.endswith(("'s", "’s")) else written
            if word not in antecedents or at <= antecedents[word][0].last:
                continue
            full, is_last = antecedents[word]
            if pieces[at].case is Case.LOWER and not (page.pieces[at - 1].lower() in _POINTERS and page.gaps[at] == Gap.SPACE):
                continue
            if word not in namings:
                namings[word] = self._part(word, pieces[at], full, is_last)
            if naming := namings[word]:
                yield Proposal(at, at, page.starts[at], page.starts[at] + len(word), naming, {"after_this": float(page.pieces[at - 1].lower() in ("this", "these"))})

    def _part(self, word: str, piece: Piece, full: Proposal, is_last: bool) -> Naming | None:
        lower, commonness = word.lower(), max(piece.zipf - RARE, 0.0)
        if piece.case is Case.LOWER:
            key = piece.keys[0]
            features = {
                "points_back": 1.0,
                "points_back_common": commonness,
                "points_back_generic": float(key in GENERIC_HEADS or key in ROOTS),
                "points_back_rare": float(not commonness),
            }
        elif lower in REGIONS or marks_a_proper_name(lower):
            return None
        else:
            features = {
                "surname" if is_last else "first_word_again": 1.0,
                "part_is_common": commonness,
                "part_is_no_name": float(not may_name_a_person(lower)),
                "part_of_term": float(full.naming.case is not Case.TITLE),
            }
        features["full_name_is_mention"] = _logit(full.probability)
        return self._derived(full.naming, features, piece.case, commonness)


def _glosses(page: Page, proposals: list[Proposal], known: Sequence[Abbreviation]) -> Iterator[Abbreviation]:
    """Acronyms in brackets after a name, whose letters it has in another order: "myotonic dystrophy (DM)"."""
    starts = {each.short_start for each in known}
    for each in sorted((each for each in proposals if page.gaps[each.last + 1] == Gap.BRACKET), key=lambda each: each.start):
        found = _GLOSS.match(page.text, each.end)
        if found and found.start(1) not in starts and each.probability > LIKELY and not each.naming.is_symbol and is_acronym(found[1]):
            letters = set(filter(str.isalpha, found[1].lower()))
            if len(letters) > 1 and len(letters - set(page.text[each.start : each.end].lower())) < len(letters) / 2:
                starts.add(found.start(1))
                yield Abbreviation(*found.span(1), each.start, each.end)


def _logit(probability: float) -> float:
    probability = min(max(probability, 0.01), 0.97)
    return math.log(probability / (1 - probability))
