"""Give each mention the fullest name that its document has for it."""

import re
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..linking.queries import Expander
from ..text.abbreviations import find_abbreviations
from ..text.normalize import FUNCTION_WORDS, is_acronym, name_words
from ..text.places import COUNTRIES, state_name
from .encoder import MAX_NAME_LENGTH, Mention

_KNOWN_ACRONYMS = 10_000
_MAX_PROPER_WORDS = 6

_DOTTED = re.compile(r"\b(?:[A-Z]\. ?)+[A-Z]\b\.?(?! ?[A-Z]\.)")
_TRIMMINGS = re.compile(r"^[Tt]he |,? (?:Inc|Corp|Corporation|Ltd|LLC|GmbH|plc)\.?$")
_SAINT = re.compile(r"^St\.? (?=[A-Z])")
_TITLE = re.compile(
    r"^(?:(?:Mr|Dr|Prof|Sen|Gov|Gen|Rep|Rev)\.? |(?:Professor|Sir|Dame|Vice|President|Chairman|Senator|Governor|"
    r"Mayor|Chancellor|Prime|Minister|Secretary|Judge) |(?:Mrs|Ms)\.? (?=\S+$))+(?=[A-Z])"
)
_SPECIES = re.compile(r"([A-Z])(?:\. ?|[a-z]{2,} )([a-z]{3,}.*)")
_GLOSS = re.compile(r"\s*\(\s*")
_LOWER_WORD = re.compile(r"(?<![\w'’‐-])[^\W\d_]{2,}")
_FIELD_OPENS, _FIELD_CLOSES = re.compile(r"[,\d][\s‐-]*$"), re.compile(r"[\s\d‐-]*(?:,|\.?$)")
_PARTICLES = frozenset({"van", "von", "der", "den", "bin", "ibn", "al", "da", "dos"})
# "West Virginia" is not Virginia.
_REGIONS = frozenset(
    "North South East West Northern Southern Eastern Western Central New Old Upper Lower".split()  # noqa: SIM905
)


class FullNames:
    """Also remembers the stream's recent acronyms, so that a later document need not define them again."""

    def __init__(self) -> None:
        # An acronym means itself if it was first used bare, or has had two meanings.
        self.acronyms: OrderedDict[str, str] = OrderedDict()

    def __call__(self, text: str, mentions: Sequence[Mention]) -> list[str]:
        written = [mention.name(text) for mention in mentions]
        names = written
        if abbreviations := find_abbreviations(text):
            expander = Expander(text, abbreviations)
            names = [expander.expand(n, m.start)[:MAX_NAME_LENGTH] for n, m in zip(names, mentions, strict=True)]
        names = [_tidied(name) for name in names]
        names = _with_acronyms_spelled(text, mentions, names)
        names = _with_short_names_completed(text, mentions, names)
        return [
            state_name(name, text, mention.end) or COUNTRIES.get(name) or self._remembered(short, name)
            for short, name, mention in zip(written, names, mentions, strict=True)
        ]

    def _remembered(self, written: str, name: str) -> str:
        if not is_acronym(written) or len(short := written.removesuffix("s")) < 3:
            return name
        bare = is_acronym(name)
        meaning = self.acronyms.pop(short, short if bare else name)
        if not bare and meaning != name and name_words(meaning) != name_words(name):
            meaning = short
        self.acronyms[short] = meaning
        if len(self.acronyms) > _KNOWN_ACRONYMS:
            self.acronyms.popitem(last=False)
        return meaning if bare and meaning != short else name


def _tidied(name: str) -> str:
    if "." in name:
        name = _DOTTED.sub(lambda dotted: dotted[0].replace(".", "").replace(" ", ""), name)
    return _SAINT.sub("Saint ", _TRIMMINGS.sub("", name))


def _with_acronyms_spelled(text: str, mentions: Sequence[Mention], names: list[str]) -> list[str]:
    """Short forms that no definition covers: glosses, another mention's initials, and "E. coli"."""
    spelled: dict[str, str] = {}
    acronyms = {name for name in names if is_acronym(name) and name not in COUNTRIES}
    if not acronyms and not any(name[1:2] == "." for name in names):
        return names
    species = {name: match.groups() for name in names if (match := _SPECIES.fullmatch(name))}
    for (before, long), (inside, short) in pairwise(zip(mentions, names, strict=True)):
        in_brackets = _GLOSS.fullmatch(text, before.end, inside.start) and text.startswith(")", inside.end)
        if in_brackets and short in acronyms and long not in acronyms and short[0].lower() in long.lower():
            spelled.setdefault(short, long)
    first_use = {name: position for position, name in reversed(list(enumerate(names)))}
    owners: dict[object, str] = {}
    for name in dict.fromkeys(names):
        if name not in acronyms and len(words := name_words(name)) > 1:
            owners.setdefault("".join(word[0] for word in words), name)
        if name in species and name[1] != ".":
            owners.setdefault(species[name], name)
    for name in acronyms:
        letters = "".join(filter(str.isalnum, name.removesuffix("s"))).lower()
        if (long := owners.get(letters, "")) and (len(letters) > 2 or first_use[long] < first_use[name]):
            spelled.setdefault(name, long)
    spelled |= {name: owners[parts] for name, parts in species.items() if name[1] == "." and parts in owners}
    return [spelled.get(name, name) for name in names]


def _with_short_names_completed(text: str, mentions: Sequence[Mention], names: list[str]) -> list[str]:
    """As "Euler" after "Leonhard Euler". A name that stood alone before the full one keeps its own meaning."""
    meanings: dict[tuple[str, str], str] = {}
    fuller: dict[tuple[str, str], str] = {}
    for mention, name in zip(mentions, names, strict=True):
        if (name, mention.label) in meanings:
            continue
        bare = _TITLE.sub("", name) if name[:1].isupper() else name
        words = bare.split()
        full = fuller.get((bare, mention.label))
        if len(words) > 2 and _is_proper(words):  # middle names that the first mention left out
            full = full or meanings.get((f"{words[0]} {words[-1]}", mention.label))
        if full and not is_acronym(bare) and _is_in_prose(text, mention):
            meanings[name, mention.label] = full
            continue
        meanings[name, mention.label] = full = bare if len(words) > 1 and _is_proper(words) else name
        for part in _short_forms(full):
            fuller.setdefault((part, mention.label), full)
    return [meanings[name, mention.label] for mention, name in zip(mentions, names, strict=True)]


def _is_proper(words: list[str]) -> bool:
    return len(words) <= _MAX_PROPER_WORDS and all(
        (word[0].isupper() or word in _PARTICLES) and word.lower() not in FUNCTION_WORDS and word[-1] != ","
        for word in words
    )


def _short_forms(name: str) -> Iterator[str]:
    words = name.split()
    if len(words) < 2 or not _is_proper(words) or any(map(str.isdigit, name)):
        return
    for cut in range(1, len(words)):
        if words[cut - 1] not in _REGIONS:
            yield " ".join(words[cut:])
            if len(words[cut]) > 1:  # "Hepatitis B" is a kind of hepatitis
                yield " ".join(words[:cut])
    yield f"{words[0]} {words[-1]}"


def _is_in_prose(text: str, mention: Mention) -> bool:
    """In an address, "Hamburg" after "Universität Hamburg" is the city."""
    before, after = text[max(0, mention.start - 40) : mention.start], text[mention.end : mention.end + 40]
    if _FIELD_OPENS.search(before) and _FIELD_CLOSES.match(after):
        return False
    around = _LOWER_WORD.findall(f"{before.partition(' ')[2]} . {after}")
    return any(word.islower() and word not in FUNCTION_WORDS for word in around)
