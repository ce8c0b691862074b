"""Turn a mention into the texts that are looked up for it."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from ..text.abbreviations import Abbreviation, short_form_pattern
from ..text.coordination import coordinated_parts
from ..text.normalize import name_words, plain
from ..text.variants import chemical_variants, without_cause


class Mention(NamedTuple):
    start: int
    end: int
    types: frozenset[str] | None = None  # the KB types that it may link to; None allows all


class Origin(IntEnum):
    WHOLE = 0  # the mention, with the document's abbreviations spelled out
    UNEXPANDED = 1  # as written, where that differs
    PART = 2  # one conjunct of a coordinated name
    CORE = 3  # without a modifier such as "drug-induced"
    CHEMICAL = 4  # the same substance under another convention


class Query(NamedTuple):
    """Mentions with equal queries get equal candidates. The first form is the whole name."""

    forms: tuple[tuple[str, Origin], ...]
    types: frozenset[str] | None

    @property
    def name(self) -> str:
        return self.forms[0][0]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(text for text, _ in self.forms)


class Expander:
    """Spells out one document's abbreviations. A short form means its latest definition, or else its first."""

    def __init__(self, text: str, abbreviations: Iterable[Abbreviation]) -> None:
        self._definitions: dict[str, list[tuple[int, str]]] = {}
        for found in sorted(abbreviations):
            short, long = (
                plain(text[found.short_start : found.short_end]),
                plain(text[found.long_start : found.long_end]),
            )
            start = min(found.short_start, found.long_start)
            # In "complement (C9)", the number is part of the meaning.
            if (number := re.search(r"(?<=[A-Z])[1-9]\d?$", short)) and number[0] not in name_words(long):
                long = f"{long} {number[0]}"
            self._definitions.setdefault(re.sub(r"(?<=[A-Z0-9]{2})s$", "", short), []).append((start, long))
        self._pattern = short_form_pattern(self._definitions)

    def expand(self, name: str, position: int, depth: int = 2) -> str:
        if not depth:
            return name

        def spelled_out(short: re.Match[str]) -> str:
            definitions = self._definitions[short[1]]
            long = next((long for start, long in reversed(definitions) if start <= position), definitions[0][1])
            if long.casefold() in name.casefold():  # the mention holds the definition itself
                return ""
            if len(short[0]) == 1 and short[0] != name:  # "T" in "T cell" is not testosterone
                return short[0]
            return self.expand(long, position, depth - 1)

        return " ".join(self._pattern.sub(spelled_out, name).replace("()", "").split()) or name


def queries_for(text: str, mentions: Iterable[Mention], abbreviations: Iterable[Abbreviation]) -> list[Query]:
    expander = Expander(text, abbreviations)
    queries = []
    for mention in mentions:
        written = plain(text[mention.start : mention.end]) or text[mention.start : mention.end].strip()
        name = expander.expand(written, mention.start)
        forms = {name: Origin.WHOLE}
        forms.setdefault(written, Origin.UNEXPANDED)
        for origin, variants in (
            (Origin.PART, coordinated_parts),
            (Origin.CORE, without_cause),
            (Origin.CHEMICAL, chemical_variants),
        ):
            for variant in variants(name):
                forms.setdefault(variant, origin)
        queries.append(Query(tuple(forms.items()), mention.types))
    return queries
