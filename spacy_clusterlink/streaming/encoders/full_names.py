"""Give each mention the fullest name that its document has for it."""

import re
from collections import Counter, OrderedDict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...linking.queries import Expander
from ...text.abbreviations import find_abbreviations
from ...text.names import completed_names
from ...text.normalize import is_acronym, name_words, query_words
from ...text.places import COUNTRIES
from .conventions import split_details
from .editions import LATEST, Edition
from .encoder import MAX_NAME_LENGTH, StreamMention
from .places import as_place

_KNOWN_ACRONYMS = 10_000

_SPECIES = re.compile(r"([A-Z])(?:\. ?|[a-z]{2,} )([a-z]{3,}.*)")
_GLOSS = re.compile(r"\s*\(\s*")


class AcronymUse(NamedTuple):
    position: int  # among the mentions
    written: str
    defined: str
    is_open: bool  # nothing else in the document has named it


def names_in_document(
    text: str, mentions: Sequence[StreamMention], edition: Edition
) -> tuple[list[str], list[AcronymUse]]:
    """The full names that the document alone gives, and the acronyms among its mentions."""
    written = [mention.name(text) for mention in mentions]
    names = written
    if abbreviations := find_abbreviations(text):
        expander = Expander(text, abbreviations)
        names = [expander.expand(n, m.start)[:MAX_NAME_LENGTH] for n, m in zip(names, mentions, strict=True)]
    if not text.isascii():  # where `plain` drops the punctuation that conventions use
        names = [
            name if name != short or text[m.start : m.end].isascii() else m.name(text, edition.characters)
            for name, short, m in zip(names, written, mentions, strict=True)
        ]
    tidied = [edition.tidied(name, mention.label) for name, mention in zip(names, mentions, strict=True)]
    defined = list(map(edition.without_legal_form, tidied))
    spelled = _with_acronyms_spelled(text, mentions, defined)
    names = [whole if long == bare else long for whole, bare, long in zip(tidied, defined, spelled, strict=True)]
    completed = completed_names(text, mentions, names, longer_too=True)
    pairs = [(position, fuller) for position, fuller in enumerate(completed) if fuller is not None]
    for position, fuller in pairs if edition.reads_context else ():
        if split_details(names[position], mentions[position].label)[0] == names[fuller]:
            names[fuller] = names[position]  # or "Tessel" would hide the "Inc." of a later "Tessel Inc."
    for position, fuller in pairs:
        names[position] = names[fuller]
    uses = [
        AcronymUse(position, short, long, names[position] == long)
        for position, (short, long) in enumerate(zip(written, defined, strict=True))
        if is_acronym(short)
    ]
    return [edition.as_place(name, text, mention) for name, mention in zip(names, mentions, strict=True)], uses


class FullNames:
    """Also remembers the stream's recent acronyms, so that a later document need not define them again."""

    def __init__(self) -> None:
        # An acronym means itself if it was first used bare, or has had two meanings.
        self.acronyms: OrderedDict[str, str] = OrderedDict()

    def __call__(self, text: str, mentions: Sequence[StreamMention]) -> list[str]:
        names, uses = names_in_document(text, mentions, LATEST)
        for position, name in self.recalled(text, mentions, uses).items():
            names[position] = name
        return names

    def recalled(self, text: str, mentions: Sequence[StreamMention], uses: Sequence[AcronymUse]) -> dict[int, str]:
        """Learn from a document's acronyms, and give the names that earlier documents have for them, by position."""
        return {
            use.position: as_place(meaning, text, mentions[use.position])
            for use in uses
            if (meaning := self._remembered(use.written, use.defined)) and use.is_open
        }

    def _remembered(self, written: str, name: str) -> str | None:
        """Learn from an acronym that is defined as `name`, or else give the meaning that it had before."""
        if len(short := written.removesuffix("s")) < 3 or short in COUNTRIES:
            return None
        bare = is_acronym(name)
        meaning = self.acronyms.pop(short, short if bare else name)
        if not bare and meaning != name and name_words(meaning) != name_words(name):
            meaning = short
        self.acronyms[short] = meaning
        if len(self.acronyms) > _KNOWN_ACRONYMS:
            self.acronyms.popitem(last=False)
        return meaning if bare and meaning != short else None


def _with_acronyms_spelled(text: str, mentions: Sequence[StreamMention], names: list[str]) -> list[str]:
    """Short forms that no definition covers: glosses, another mention's initials, and "E. coli"."""
    spelled: dict[str, str] = {}
    acronyms = {name for name in set(names) if is_acronym(name) and name not in COUNTRIES}
    if not acronyms and not any(name[1:2] == "." for name in names):
        return names
    species = {name: match.groups() for name in names if (match := _SPECIES.fullmatch(name))}
    for (before, long), (inside, short) in pairwise(zip(mentions, names, strict=True)):
        in_brackets = _GLOSS.fullmatch(text, before.end, inside.start) and text.startswith(")", inside.end)
        is_gloss = in_brackets and short in acronyms and long not in acronyms and before.label == inside.label
        if is_gloss and Counter(filter(str.isalpha, short.lower())) <= Counter(long.lower()):
            spelled.setdefault(short, long)
    first_use = {name: position for position, name in reversed(list(enumerate(names)))}
    owners: dict[object, str] = {}
    for name in dict.fromkeys(names):
        if acronyms and name not in acronyms and len(words := query_words(name)) > 1:
            owners.setdefault("".join(word[0] for word in words), name)
        if name in species and name[1] != ".":
            owners.setdefault(species[name], name)
    for name in acronyms:
        letters = "".join(filter(str.isalnum, name.removesuffix("s"))).lower()
        if long := owners.get(letters, ""):
            at, long_at = first_use[name], first_use[long]
            if mentions[at].label == mentions[long_at].label and (len(letters) > 2 or long_at < at):
                spelled.setdefault(name, long)
    spelled |= {name: owners[parts] for name, parts in species.items() if name[1] == "." and parts in owners}
    return [spelled.get(name, name) for name in names]
