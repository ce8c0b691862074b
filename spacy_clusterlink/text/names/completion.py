"""Find the full name that a document gave before a short one, as "Leonhard Euler" before "Euler"."""

import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from ..normalize import FUNCTION_WORDS, is_acronym
from ..places import COUNTRIES
from .comparison import compare, is_leading_part
from .parsing import Name, parse
from .words import OF, REGIONS

_MAX_WORDS = 6
_REACH = 40  # characters on each side that show whether a mention is in prose
_MAX_NAMESAKES = 8  # earlier names with the same last word that are compared

_WORD = re.compile(r"(?<![\w'’‐-])[^\W\d_]{2,}")
_PART = re.compile(r"\w\w+")
_FIELD_OPENS, _FIELD_CLOSES = re.compile(r"[,\d][\s‐-]*$"), re.compile(r"[\s\d‐-]*(?:,|\.?$)")
# Part of the name of a country or a disease names another.
_NEVER_SHORTENED = re.compile("GPE|DISEASE|CHEM|DRUG", re.IGNORECASE)


class Located(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def label(self) -> str: ...


def completed_names(
    text: str, mentions: Sequence[Located], names: Sequence[str], *, longer_too: bool = False
) -> list[int | None]:
    """For each mention, the position of an earlier one with the same label that names it in full, or None.

    `mentions` are in text order, and `names` are their texts. A name that stood alone before the full one keeps
    its own meaning. Of two full names, the first wins. A mention that completes another is not completed itself.
    With `longer_too`, the first restatement that adds to a name, such as by a middle name, also points back to it.
    """
    if len(names) < 2 or not (related := share_a_word(names)):
        return [None] * len(names)
    meanings: dict[tuple[str, str], int | None] = {}
    by_part: dict[tuple[tuple[str, ...], str], int | None] = {}
    by_last_word: dict[tuple[str, str], list[int]] = {}
    lengthened: set[int] = set()
    all_words: set[str] | None = None
    for position, (mention, written) in enumerate(zip(mentions, names, strict=True)):
        label = mention.label
        if written not in related or (written, label) in meanings:
            continue
        meanings[written, label] = None
        if not (name := parse(written)).words:
            continue
        namesakes = by_last_word.setdefault((name.words[-1], label), [])
        full = None
        for earlier in namesakes:
            is_longer = len(name.key) >= len(parse(names[earlier]).key)
            if (not is_longer or (longer_too and earlier not in lengthened)) and compare(
                written, names[earlier]
            ).restated:
                full = earlier
                if is_longer:
                    lengthened.add(earlier)  # it can have only one middle name
                break
        if full is None and _may_be_a_part(name) and (whole := by_part.get((name.words, label))) is not None:
            all_words = all_words or set(_WORD.findall(text))
            # In lower case elsewhere, it is a common noun that happens to open a sentence.
            is_name = _is_in_prose(text, mention) and name.bare.lower() not in all_words
            if is_name and name.generation in ("", parse(names[whole]).generation):
                full = whole
        meanings[written, label] = full
        if full is None:
            if len(namesakes) < _MAX_NAMESAKES:
                namesakes.append(position)
            if not _NEVER_SHORTENED.search(label):
                for part in _parts(name):
                    by_part.setdefault((part, label), position)
    return [meanings.get((written, mention.label)) for mention, written in zip(mentions, names, strict=True)]


def share_a_word(names: Sequence[str]) -> set[str]:
    """The capitalised names that have a word in common with another. Only these are worth parsing."""
    owners: dict[str, str] = {}
    related: set[str] = set()
    for name in set(names):
        if not name[:1].islower():
            for word in _PART.findall(name.casefold()):
                if (owner := owners.setdefault(word, name)) != name and word not in FUNCTION_WORDS:
                    related.update((owner, name))
    return related


def _may_be_a_part(name: Name) -> bool:
    return name.is_proper and not name.legal_forms and not is_acronym(name.bare) and name.bare not in COUNTRIES


def _parts(name: Name) -> Iterator[tuple[str, ...]]:
    words = name.words
    has_number = name.numbers and not name.generation
    if not name.is_proper or has_number or len(words) > _MAX_WORDS or not FUNCTION_WORDS.isdisjoint(words):
        return
    if name.is_turned:
        return  # it is as likely a place with its region
    for cut in range(1, len(words)):
        if words[cut - 1] not in REGIONS and words[cut - 1] not in OF:
            yield words[cut:]
        if is_leading_part(name, cut):
            yield words[:cut]


def _is_in_prose(text: str, mention: Located) -> bool:
    """In an address, "Hamburg" after "Universität Hamburg" is the city."""
    before, after = text[max(0, mention.start - _REACH) : mention.start], text[mention.end : mention.end + _REACH]
    if _FIELD_OPENS.search(before) and _FIELD_CLOSES.match(after):
        return False
    around = _WORD.findall(f"{before.partition(' ')[2]} . {after}")
    return any(word.islower() and word not in FUNCTION_WORDS for word in around)
