"""The ways in which `names` has written a name. A stream keeps the one that it began with, or its ids would change."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ...text.names.characters import punctuated
from ...text.normalize import FUNCTION_WORDS, plain
from ..clustering.clusters import Entry
from .conventions import conventional_entry, entry_with_endings, tidied, without_legal_form
from .encoder import StreamMention
from .name_vectors import name_entry
from .places import as_place, as_region


class Edition(NamedTuple):
    number: int
    characters: Callable[[str], str]
    tidied: Callable[[str, str], str]
    without_legal_form: Callable[[str], str]
    entry: Callable[[str, str], Entry]
    as_place: Callable[[str, str, StreamMention], str] = as_place
    reads_context: bool = False  # the qualifier beside a name, and what stands around a common one


_DOTTED = re.compile(r"\b(?:[A-Z]\. ?)+[A-Z]\b\.?(?! ?[A-Z]\.)")
_TRIMMINGS = re.compile(r"^[Tt]he |,? (?:Inc|Corp|Corporation|Ltd|LLC|GmbH|plc)\.?$")
_SAINT = re.compile(r"^St\.? (?=[A-Z])")
_TITLE = re.compile(
    r"^(?:(?:Mr|Dr|Prof|Sen|Gov|Gen|Rep|Rev)\.? |(?:Professor|Sir|Dame|Vice|President|Chairman|Senator|Governor|"
    r"Mayor|Chancellor|Prime|Minister|Secretary|Judge) )+(?=[A-Z])"
)
_PARTICLES = frozenset({"van", "von", "der", "den", "bin", "ibn", "al", "da", "dos"})


def _first_tidied(name: str, label: str) -> str:
    name = _DOTTED.sub(lambda dotted: dotted[0].replace(".", "").replace(" ", ""), name)
    name = _SAINT.sub("Saint ", _TRIMMINGS.sub("", name))
    words = _TITLE.sub("", name).split() if _TITLE.match(name) else []
    is_full = 1 < len(words) <= 6 and all(
        (word[0].isupper() or word in _PARTICLES) and word.lower() not in FUNCTION_WORDS and word[-1] != ","
        for word in words
    )
    return " ".join(words) if is_full else name


FIRST = Edition(1, plain, _first_tidied, str, name_entry)
SECOND = Edition(2, punctuated, tidied, without_legal_form, conventional_entry)
LATEST = SECOND._replace(number=3, entry=entry_with_endings, as_place=as_region, reads_context=True)
EDITIONS = {edition.number: edition for edition in (FIRST, SECOND, LATEST)}
