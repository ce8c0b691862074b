"""Spell out a place's short forms, and find the qualifier beside it: "Texas" in "Paris, Texas"."""

import re
from collections.abc import Sequence

from spacy.lang.en.stop_words import STOP_WORDS

from ...text.places import COUNTRIES, STATE_NAMES, state_name
from ...text.regions import clipped_region, region_of_adjective, region_path
from .encoder import StreamMention

_MOST_WORDS = 3
_LONGEST_CLIPPING = 6  # characters
_REACH = 40  # characters

_PLACE = re.compile("GPE|LOC|PLACE|TOPO|CITY|GEO", re.IGNORECASE)
_NO_PLACE = re.compile("PER|ORG|NORP|LANG|MISC|NATIONALITY", re.IGNORECASE)
_ADJECTIVE_ENDINGS = ("an", "i", "ese", "ine", "h", "ss", "k", "ot", "ino", "ic")
_NEXT_WORD = re.compile(r"[ -]([^\W\d_]+)")
_OF_SPEECH = ("language", "Language", "speak", "word", "translation", "dialect", "grammar")
_BESIDE = re.compile(r"(?:, | \()(?:the )?((?:[A-Z][a-z]{0,4}\.)+(?!\w)|[A-Z][\w-]*(?: (?:of )?[A-Z][\w-]*)*)")
_LIST_GOES_ON = re.compile(r",? (?:and|or|&) (?:the )?[A-Z]|['’]s\b")
_NEXT_IN_LIST = re.compile(r", [A-Z]")
_NEXT_NAME = re.compile(r" [A-Z]")
_CLOSES = re.compile(r"\s*(?:[.,;:)\d—–]|$)")
_OPENING_PHRASE = re.compile(r"\b(?:In|At|From|Near|For|To|With|Like|Unlike) $")
_LOCATIVE = re.compile(r"\b(?:[Ii]n|[Aa]t|[Ff]rom|[Nn]ear|to|of) $")


def as_place(name: str, text: str, mention: StreamMention) -> str:
    return state_name(name, text, mention.end) or COUNTRIES.get(name, name)


def as_region(name: str, text: str, mention: StreamMention) -> str:
    """Also for a clipping, "Calif.", for the end of "Paris, TX", and for the adjective in "Sudanese forces"."""
    if (place := as_place(name, text, mention)) != name or not name[:1].isupper() or _NO_PLACE.search(mention.label):
        return place
    town, comma, qualifier = name.rpartition(", ")
    if comma:
        return f"{town}, {path[-1]}" if " " not in town and (path := region_named(qualifier)) else name
    if len(name) <= _LONGEST_CLIPPING and (region := clipped_region(name)):
        follows_a_town = text.endswith(", ", 0, mention.start) and text.startswith(".", mention.end)
        return region if "." in text[mention.start : mention.end] or (follows_a_town and not name.isupper()) else name
    # By itself, "French" is a language or a people.
    if name.endswith(_ADJECTIVE_ENDINGS) and (region := region_of_adjective(name)):
        noun = _NEXT_WORD.match(text, mention.end)
        return region if noun and noun[1] not in STOP_WORDS and not noun[1].startswith(_OF_SPEECH) else name
    return name


def region_named(written: str) -> tuple[str, ...]:
    """For the words after a town and a comma, where even "MA" is a state."""
    clipped = clipped_region(written) if "." in written or written == "DC" else None
    return region_path(clipped or STATE_NAMES.get(written) or written.replace(".", ""))


def qualifiers(text: str, mentions: Sequence[StreamMention], names: Sequence[str]) -> dict[int, str]:
    """By position. A name that stands bare takes the qualifier that the document last gave it, or else the first."""
    found = {
        position: qualifier
        for position, mention in enumerate(mentions)
        if text.startswith((", ", " ("), mention.end) and (qualifier := _qualifier(text, mentions, names, position))
    }
    current = {names[position].casefold(): qualifier for position, qualifier in reversed(found.items())}
    for position, name in enumerate(map(str.casefold, names) if found else ()):
        if name in current:
            found[position] = current[name] = found.get(position, current[name])
    return found


def _qualifier(text: str, mentions: Sequence[StreamMention], names: Sequence[str], position: int) -> str | None:
    mention, name = mentions[position], names[position]
    is_proper = name[:1].isupper() and not name.rpartition(" ")[2].islower()
    if (
        not is_proper
        or "," in name
        or name[1:2] == "."
        or name.count(" ") >= _MOST_WORDS
        or _NO_PLACE.search(mention.label)
    ):
        return None
    if not (beside := _BESIDE.match(text, mention.end, mention.end + _REACH)) or _LIST_GOES_ON.match(
        text, beside.end()
    ):
        return None
    before = text[max(mention.start - _REACH, 0) : mention.start]
    closes = beside[1].endswith(".") or _CLOSES.match(text, beside.end())
    if not closes and _OPENING_PHRASE.search(before):  # "In Geneva, China denied it"
        return None
    own = region_path(name)
    if path := region_named(beside[1]):
        # "Ohio, Texas" is a list, "MD" may be a degree, and "N.C." may begin the next author.
        if own or (beside[1].isupper() and _NEXT_NAME.match(text, beside.end())):
            return None
        is_code = beside[1] in STATE_NAMES and not state_name(beside[1], text, beside.end())
        is_town = beside[0][0] == "," and (" " not in name or _PLACE.search(mention.label))
        return path[-1] if not is_code or (is_town and not _NEXT_IN_LIST.match(text, beside.end())) else None
    if own or not closes or beside[0][0] != "," or _NEXT_IN_LIST.match(text, beside.end()):
        return None
    # Any other qualifier must be a mention too, and something must show that both are places.
    after = mentions[position + 1] if position + 1 < len(mentions) else None
    if after is None or after.start != beside.start(1) or after.label != mention.label:
        return None
    is_place = _PLACE.search(mention.label) or (" " not in name + names[position + 1] and _LOCATIVE.search(before))
    return names[position + 1] if is_place and names[position + 1] != name else None
