"""What a document's abbreviations add: each use of one stands for the name in its long form."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...kb.search.lexicon import Lexicon
from ...kernels.records import Gap
from ...text.normalize import is_acronym, query_words
from ...text.short_forms import ShortForms
from ...types import Abbreviation
from ..calibration import logit_of
from .back_references import SUREST_NAME, reference_to
from .page import Page
from .pieces import Case, Piece
from .proposal import LIKELY, Naming, Proposal
from .rewordings import Rewording
from .weights import Features, FinderWeights

_PLURAL = re.compile(r"(?<=[A-Z0-9]{2})s$")
_GLOSS = re.compile(r" ?\(([\w-]{2,8})[);,]")
_CACHED = 10_000
_MOST_NAMES = 40  # of an entity, that are read
_MOST_BEARERS = 4
_STEM = 4  # letters
_POSSIBLE = 0.1


class Definitions:
    def __init__(self, lexicon: Lexicon, weights: FinderWeights) -> None:
        self._index, self._known, self._weights = lexicon.index, lexicon.vocabulary, weights
        self._long_names = lru_cache(maxsize=_CACHED)(self._long_names_of)
        self._opening_name = lru_cache(maxsize=_CACHED)(self._opening_name_of)

    def uses(
        self, page: Page, proposals: list[Proposal], abbreviations: Sequence[Abbreviation]
    ) -> tuple[list[Proposal], list[Rewording], list[tuple[Proposal, Features]]]:
        """The short forms as proposals and as rewordings, and what they say of the proposals that there are."""
        text, glosses = page.text, list(_glosses(page, proposals, abbreviations))
        if not (abbreviations or glosses):
            return [], [], []
        definitions: dict[str, Abbreviation] = {}
        for each in (*abbreviations, *glosses):
            definitions.setdefault(_PLURAL.sub("", text[each.short_start : each.short_end]), each)
        starting: dict[int, list[Proposal]] = {}
        ending: dict[int, list[Proposal]] = {}
        for proposal in proposals:
            starting.setdefault(proposal.first, []).append(proposal)
            ending.setdefault(proposal.last, []).append(proposal)
        glossed, defining = set(glosses), {each.short_start for each in abbreviations}
        meanings = {short: self._meaning(page, starting, each, each in glossed) for short, each in definitions.items()}
        longs = {short: " ".join(text[each.long_start : each.long_end].split()) for short, each in definitions.items()}
        agreement = lru_cache(maxsize=None)(self._agreement)
        added, rewordings, evidence = [], [], []
        for start, end, short in ShortForms(definitions).uses(text):
            first, last = page.within(start, end)
            if first > last:
                continue
            for own in ending.get(last, ()):
                if own.first == first:
                    evidence.append((own, agreement(own.naming, longs[short], meanings[short])))
                elif own.first < first and start in defining:
                    evidence.append((own, {"holds_its_abbreviation": 1.0}))
            if meaning := meanings[short]:
                added.append(Proposal(first, last, start, end, meaning))
            if start not in defining and len(short) > 1 and (page.starts[first], page.ends[last]) == (start, end):
                rewordings.append(Rewording(first, last, longs[short], "abbreviation_spelled_out"))
        return added, rewordings, evidence

    def _meaning(
        self, page: Page, starting: dict[int, list[Proposal]], definition: Abbreviation, is_gloss: bool
    ) -> Naming | None:
        short_start, short_end, start, end = definition
        first, last = page.within(start, end)
        if not (
            inside := [each for at in range(first, last + 1) for each in starting.get(at, ()) if each.last <= last]
        ):
            return None
        best = max(inside, key=lambda each: (each.end - each.start) * each.probability**0.5)
        left_over = 1 - (best.end - best.start) / (end - start)
        features = {
            "short_form": 1.0,
            "short_form_not_spelled": float(is_gloss),
            "short_form_of_one_letter": float(short_end - short_start == 1),
            "long_form_is_mention": logit_of(best.probability, SUREST_NAME),
            "long_form_says_more": float(left_over > 0.05),
            "long_form_left_over": max(left_over, 0.0),
        }
        return reference_to(best.naming, features, Case.UPPER, self._weights)

    def _agreement(self, naming: Naming, long: str, meaning: Naming | None) -> Features:
        """Whether the document's definition fits the entity that the KB gives the short form to."""
        if meaning and not set(meaning.entities).isdisjoint(naming.entities):
            return {"defined_as_it": 1.0}
        stems = {word[:_STEM] for word in query_words(long)}
        names = [words for entity in naming.entities[:_MOST_BEARERS] for words in self._long_names(entity)]
        shares = [len(stems & {word[:_STEM] for word in words}) / max(len(stems), len(words)) for words in names]
        return {
            "defined_alike": max(shares, default=0.0),
            "defined_otherwise": bool(names) and not any(shares),
            "defined_as_another": meaning is not None and not meaning.features["long_form_says_more"],
        }

    def spelled_out(self, page: Page, pieces: Sequence[Piece], proposals: list[Proposal]) -> Iterator[Rewording]:
        """A symbol as another name of its entity, where that opens a longer name: "IL-6 receptor"."""
        for each in proposals:
            if each.naming.is_symbol and each.probability > _POSSIBLE and page.gaps[each.last + 1] == Gap.SPACE:
                following = pieces[each.last + 1]
                if following.is_known and (long := self._opening_name(each.naming.entities[0], following.keys)):
                    yield Rewording(each.first, each.last, long, "symbol_spelled_out")

    def _opening_name_of(self, entity: int, following: tuple[str, ...]) -> str:
        return next(
            (" ".join(words) for words in self._long_names(entity) if self._known.is_name(words + following)), ""
        )

    def _long_names_of(self, entity: int) -> list[tuple[str, ...]]:
        first, end = self._index.entity_names[entity : entity + 2].tolist()
        names = map(self._index.names.__getitem__, range(first, min(end, first + _MOST_NAMES)))
        return [query_words(name) for name in names if not is_acronym(name)]


def _glosses(page: Page, proposals: list[Proposal], known: Sequence[Abbreviation]) -> Iterator[Abbreviation]:
    """Acronyms in brackets after a name that has their letters in another order: "myotonic dystrophy (DM)"."""
    starts = {each.short_start for each in known}
    names = [each for each in proposals if page.gaps[each.last + 1] == Gap.BRACKET and each.probability > LIKELY]
    for each in sorted(names, key=lambda each: each.start):
        found = _GLOSS.match(page.text, each.end)
        if found and found.start(1) not in starts and is_acronym(found[1]) and not each.naming.is_symbol:
            letters = set(filter(str.isalpha, found[1].lower()))
            if len(letters) > 1 and len(letters - set(page.text[each.start : each.end].lower())) < len(letters) / 2:
                starts.add(found.start(1))
                yield Abbreviation(*found.span(1), each.start, each.end)
