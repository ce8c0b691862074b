"""What one word of a proper name is, and what it may stand for. The lists are model-written."""

import re
from functools import lru_cache

from ..normalize import FUNCTION_WORDS


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PARTICLES = _set("van von der den ter ten zu bin ibn ben al el da das dos de del della di du la le")
# These also join an institution to its town, as in "Université de Nantes".
OF = _set("de del della di du")
LINKS = FUNCTION_WORDS | PARTICLES | _set("und et y e fur des")

# A name without one of these is another name: "West Virginia", "Mexico City", "Ohio State University".
REGIONS = _set(
    "north south east west northern southern eastern western northeast northwest southeast southwest central new old "
    "upper lower middle greater great little latin equatorial inner outer saint san santa sao fort port lake cape "
    "nord sud ost ouest est norte sur nueva nuevo nova nouvelle neu"
)
PLACES = _set(
    "city county state states province peninsula river bay valley airport university museum press times island islands "
    "lake sea ocean gulf beach falls springs heights park station bridge district township college school hospital "
    "stadium"
)
# "Oxford" alone is the town, unless the text has named "Oxford Street".
STREETS = _set("street avenue road square boulevard")
_BODIES = _set(
    "bank group holdings motors oil gas energy power steel air airlines airways foods systems services industries "
    "partners capital trust fund media news music records games health labs works centre center council committee "
    "party union club church court office agency board bureau army navy force league academy institute society "
    "united royal general federal global national american european company mount mountain house hotel award prize cup "
    "president chairman minister secretary governor chancellor director mayor"
)
_TECHNICAL = re.compile(
    r".*(?:globin|itis|osis|emia|oma|pathy|virus|protein|cyte|[a-z]{3}ase)|"
    r"type|class|grade|stage|factor|cells?|genes?|acid|vitamin|receptor|antigen|syndrome|disease|disorder|cancer|failure"
)
_COMMON_ENDING = re.compile(
    r".{3,}(?:tions?|sion|ments?|ics|ical|onal|tive|ity|ency|ance|ology|ware|ular|ies|ism|[^aeiouy][^aeiouy]ung|schaft)|universi.*|institut.*"
)

# These are clipped even without a full stop.
CLIPPED = {
    "st": "saint", "ste": "sainte", "mt": "mount", "ft": "fort", "univ": "university", "intl": "international",
    "natl": "national", "dept": "department", "assn": "association", "bros": "brothers", "inst": "institute",
    "mfg": "manufacturing", "govt": "government", "hosp": "hospital", "ave": "avenue", "blvd": "boulevard",
}  # fmt: skip

_NICKNAMES = (
    "william bill billy will|robert bob bobby rob|richard dick rick|james jim jimmy|john jack johnny|thomas tom tommy|"
    "michael mike|joseph joe|edward ed ted eddie|anthony tony|charles charlie chuck|andrew andy|david dave|daniel dan|"
    "stephen steve|steven steve|nicholas nick|christopher chris|matthew matt|benjamin ben|samuel sam|timothy tim|"
    "lawrence larry|gerald jerry|henry harry hank|kenneth ken|ronald ron|donald don|gregory greg|jeffrey jeff|"
    "elizabeth liz beth betty|margaret maggie peggy meg|katherine kate kathy|catherine cathy kate|susan sue|"
    "jennifer jenny jen|rebecca becky|deborah debbie|patricia pat|alexander alex|frederick fred|peter pete"
)
_NICKNAME_PAIRS = frozenset((short, row[0]) for row in map(str.split, _NICKNAMES.split("|")) for short in row[1:])

# How the languages that use Latin letters spell one foreign sound.
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        (r"t?sch|tch|sh|(?<!^)ch(?=[aeiou])|^ch", "C"), (r"kh", "h"), (r"ph", "f"), (r"ff$|w", "v"), (r"x", "ks"),
        (r"ck|q|c(?![eiy])", "k"), (r"ou|oo", "u"), (r"[yj]", "i"), (r"(?<![^aeiou])ie", "e"), (r"(.)\1", r"\1"),
    ]
]  # fmt: skip
_ADJECTIVE = re.compile(r"(.{3,})e[mnrs]?")  # as German inflects one
_VOWELS = re.compile("[aeiou]")
_LONG_WORD = 6


@lru_cache(maxsize=1 << 12)
def is_technical(word: str) -> bool:
    """Whether the word belongs to a scientific term, which titles and KBs capitalise like a name."""
    return bool(_TECHNICAL.fullmatch(word.lower()))


@lru_cache(maxsize=1 << 14)
def may_name_a_person(word: str) -> bool:
    """For a word in lower case."""
    if word in _BODIES or word in PLACES or word in STREETS or word in FUNCTION_WORDS:
        return False
    return word.isalpha() and not is_technical(word) and not _COMMON_ENDING.fullmatch(word)


def is_clipping(short: str, word: str) -> bool:
    """Whether letters before a full stop may stand for the word: "calif", "ky" or "mfg"."""
    if len(word) - len(short) < 2 or short[0] != word[0] or not short.isalpha():
        return False
    if word.startswith(short):
        return True
    letters = iter(word)
    return all(letter in letters for letter in short) and (short[-1] == word[-1] or short[-1] not in "aeiou")


def are_nicknames(word: str, other: str) -> bool:
    return (word, other) in _NICKNAME_PAIRS or (other, word) in _NICKNAME_PAIRS


def may_be_one_word(word: str, other: str) -> bool:
    """Whether two words may be one that is cut short, inflected or respelled. "Daniel" and "Daniela" are two."""
    word, other = sorted((word, other), key=len)
    if len(word) > 2 and other.startswith(word) and len(other) - len(word) > 2:
        return True
    if not other.isascii():  # most languages of other scripts inflect names
        return len(word) > 3 and other.startswith(word[:-2])
    if (stem := _ADJECTIVE.fullmatch(word)) and (another := _ADJECTIVE.fullmatch(other)) and stem[1] == another[1]:
        return True
    word, other = sound(word).replace("h", ""), sound(other).replace("h", "")
    if len(word) >= _LONG_WORD and word[-1] == other[-1]:  # "Mohammed" and "Muhammad"
        return _VOWELS.sub("", word) == _VOWELS.sub("", other)
    return word == other


@lru_cache(maxsize=1 << 14)
def sound(word: str) -> str:
    """A key that transliterations share, such as "yevgeny" and "evgenij". It keeps "maria" from "mario"."""
    for pattern, replacement in _SOUNDS:
        word = pattern.sub(replacement, word)
    return word


def marks_a_proper_name(word: str) -> bool:
    """Whether a word in lower case is one that the names of places and bodies hold: "county", "holdings"."""
    return word in PLACES or word in STREETS or word in _BODIES
