"""Complete a short proper name from the full one before it, as "Euler" after "Leonhard Euler"."""

import re
from collections.abc import Iterator, Sequence

from ...text.normalize import FUNCTION_WORDS, is_acronym
from ...text.places import COUNTRIES
from .encoder import StreamMention

_MAX_WORDS = 6
_REACH = 40  # characters on each side that show whether a mention is in prose

_TITLE = re.compile(
    r"^(?:(?:Mr|Dr|Prof|Sen|Gov|Gen|Rep|Rev)\.? |(?:Professor|Sir|Dame|Vice|President|Chairman|Senator|Governor|"
    r"Mayor|Chancellor|Prime|Minister|Secretary|Judge) |(?:Mrs|Ms)\.? (?=\S+$))+(?=[A-Z])"
)
_WORD = re.compile(r"(?<![\w'’‐-])[^\W\d_]{2,}")
_FIELD_OPENS, _FIELD_CLOSES = re.compile(r"[,\d][\s‐-]*$"), re.compile(r"[\s\d‐-]*(?:,|\.?$)")
_PARTICLES = frozenset({"van", "von", "der", "den", "bin", "ibn", "al", "da", "dos"})
# A name without one of these is another name: "West Virginia", "Mexico City", "Ohio State University".
_REGION = re.compile(r"(?:North|South|East|West)(?:ern)?|Central|New|Old|Upper|Lower|Middle|Greater|Latin|Equatorial")
_KIND = re.compile(r"City|County|State|Province|Peninsula|River|Bay|Valley|Airport|University|Museum|Press|Times")
# Part of the name of a country or a disease names another.
_NEVER_SHORTENED = re.compile("GPE|DISEASE|CHEM|DRUG", re.IGNORECASE)


def with_short_names_completed(text: str, mentions: Sequence[StreamMention], names: list[str]) -> list[str]:
    """A name that stood alone before the full one keeps its own meaning. Of two full names, the first wins."""
    meanings: dict[tuple[str, str], str] = {}
    fuller: dict[tuple[str, str], str] = {}
    without_middle: set[tuple[str, str]] = set()
    all_words: set[str] | None = None
    for mention, name in zip(mentions, names, strict=True):
        label = mention.label
        if (name, label) in meanings:
            continue
        meanings[name, label] = name
        if name[:1].islower():
            continue
        bare = _TITLE.sub("", name)
        words = bare.split()
        is_full = len(words) > 1 and _is_proper(words)
        full = fuller.get((bare, label))
        if not full and is_full and (outer := _outer_words(words)) and (outer, label) in without_middle:
            without_middle.remove((outer, label))  # it can have only one middle name
            full = outer
        if full and not is_acronym(bare) and bare not in COUNTRIES and _is_in_prose(text, mention):
            all_words = all_words or set(_WORD.findall(text))
            if bare.lower() not in all_words:  # or it is a common noun that happens to open a sentence
                meanings[name, label] = full
                continue
        if is_full:
            meanings[name, label] = bare
            without_middle.add((bare, label))
            if not any(map(str.isdigit, bare)) and not _NEVER_SHORTENED.search(label):
                for part in _short_forms(words):
                    fuller.setdefault((part, label), bare)
    return [meanings[name, mention.label] for mention, name in zip(mentions, names, strict=True)]


def _is_proper(words: list[str]) -> bool:
    return len(words) <= _MAX_WORDS and all(
        (word[0].isupper() or word in _PARTICLES) and word.lower() not in FUNCTION_WORDS and word[-1] != ","
        for word in words
    )


def _outer_words(words: list[str]) -> str | None:
    return f"{words[0]} {words[-1]}" if len(words) > 2 and not any(map(_KIND.fullmatch, words)) else None


def _short_forms(words: list[str]) -> Iterator[str]:
    for cut in range(1, len(words)):
        if not _REGION.fullmatch(words[cut - 1]):
            yield " ".join(words[cut:])
            if len(words[cut]) > 1 and not _KIND.fullmatch(words[-1]):  # "Hepatitis B" is a kind of hepatitis
                yield " ".join(words[:cut])
    if outer := _outer_words(words):
        yield outer


def _is_in_prose(text: str, mention: StreamMention) -> bool:
    """In an address, "Hamburg" after "Universität Hamburg" is the city."""
    before, after = text[max(0, mention.start - _REACH) : mention.start], text[mention.end : mention.end + _REACH]
    if _FIELD_OPENS.search(before) and _FIELD_CLOSES.match(after):
        return False
    around = _WORD.findall(f"{before.partition(' ')[2]} . {after}")
    return any(word.islower() and word not in FUNCTION_WORDS for word in around)
