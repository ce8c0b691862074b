"""Words that English derives from one another, and the roots of classical compounds.

Everything here takes and gives the keys of `normalize`, so "-osis" appears as "ose" and "-us" as "i".
The functions over-generate: callers keep only the words that a KB has. Snowball's English stems link worse than
these rules on phenotypes, cells and anatomy, and add little beside them.
"""

from functools import cache
from itertools import permutations

from .normalize import content_words

_SUFFIXES = [
    "",
    *"""a e i o y ia al ar ic ed ing ion ity ive oi ism ial eal ary ory ical icity iform oid ment ness ally ly
    ation ative ated ating ate ant ance ancy ent ence ency ure ile ular atoi atic ine""".split(),  # noqa: SIM905
]
# Endings that trade places although no common stem takes both: "fibrosis", "fibrotic".
_ALTERNATIONS = [
    ("se", "tic"), ("sy", "tic"), ("sia", "tic"), ("se", "zed"), ("itis", "itic"), ("oma", "omatoi"),
    ("ding", "sion"), ("le", "ular"), ("er", "ing"), ("er", "ion"), ("or", "ing"), ("or", "ion"),
]  # fmt: skip
# The endings of a place's adjective, and those that the place may have in their stead. This is model-written.
_OF_PLACES = {
    "an": ["", "a", "e", "o", "as", "any", "anistan"], "ian": ["", "a", "e", "o", "y"], "i": ["", "iland"],
    "ese": ["", "a", "e", "on"], "ish": ["", "en", "ey", "ain", "and", "land", "eland"],
}  # fmt: skip
_PLACE_ENDINGS = tuple(_OF_PLACES)
_SUFFIX_SET, _LONGEST_SUFFIX = frozenset(_SUFFIXES), max(map(len, _SUFFIXES))
MIN_STEM = 4
_MIN_DERIVED_STEM = 6
LONGEST_ENDING = max(_LONGEST_SUFFIX, *(len(ending) for pair in _ALTERNATIONS for ending in pair))


@cache
def ending_pairs() -> frozenset[tuple[str, str]]:
    """Two words are relatives if they have one stem and such a pair of endings."""
    return frozenset([*permutations(_SUFFIXES, 2), *_ALTERNATIONS, *((new, old) for old, new in _ALTERNATIONS)])


def derivations(word: str) -> set[str]:
    """Possible relatives by suffix: "hypertensive" gives "hypertension"."""
    if not (word.isalpha() and word.isascii()):
        return set()
    stems = [word.removesuffix(suffix) for suffix in _SUFFIXES if word.endswith(suffix)]
    related = {stem + suffix for stem in stems if len(stem) >= MIN_STEM for suffix in _SUFFIXES}
    for pair in _ALTERNATIONS:
        for old, new in (pair, pair[::-1]):
            if word.endswith(old) and len(word) - len(old) >= MIN_STEM:
                related.add(word.removesuffix(old) + new)
    return related - {word}


def stem(word: str) -> str:
    """The word without its longest suffix: "inhibition" and "inhibited" give "inhibit".

    Only a verb's ending may leave a short stem, or "police" would be "policy", and "organic" "organism".
    """
    for length in range(min(_LONGEST_SUFFIX, len(word) - MIN_STEM), 0, -1):
        suffix = word[-length:]
        if suffix in _SUFFIX_SET and (len(word) - length >= _MIN_DERIVED_STEM or suffix in ("ed", "ing", "e")):
            return word[:-length]
    return word


def same_stem(word: str, other: str) -> bool:
    """Whether `other` is among the word's derivations."""
    if word[:MIN_STEM] != other[:MIN_STEM] or not (word.isalpha() and word.isascii()):
        return False
    stems = range(max(MIN_STEM, len(word) - LONGEST_ENDING), len(word) + 1)
    return any((word[at:], other[at:]) in ending_pairs() and word[:at] == other[:at] for at in stems)


def places_of(adjective: str) -> list[str]:
    """Possible places, from a word as it is spelled and not its key: "chinese" gives "china", and "iraqis" "iraq"."""
    if not (word := adjective.removesuffix("s")).endswith(_PLACE_ENDINGS):
        return []
    return [
        word.removesuffix(ending) + other
        for ending, others in _OF_PLACES.items()
        if word.endswith(ending)
        for other in others
        if len(word) - len(ending) + len(other) >= MIN_STEM
    ]


def _related_words(*families: str) -> dict[str, tuple[str, ...]]:
    members: dict[str, list[str]] = {}
    for family in map(content_words, families):
        for word in family:
            members.setdefault(word, []).extend(other for other in family if other != word)
    return {word: tuple(dict.fromkeys(others)) for word, others in members.items()}


# English nouns beside the Greek and Latin forms that medicine uses for them.
ROOTS = _related_words(
    "kidney renal nephro",
    "liver hepatic hepato",
    "heart cardiac cardio",
    "lung pulmonary pneumo",
    "brain cerebral cerebro encephalo",
    "stomach gastric gastro",
    "intestine bowel entero",
    "skin cutaneous dermal dermato",
    "eye ocular oculo ophthalmo",
    "ear oto auditory hearing",
    "muscle muscular myo",
    "bone osseous osteo",
    "joint articular arthro",
    "nerve nervous neural neurologic neurological neuro",
    "blood hematologic hemato",
    "vessel vascular vasculo angio",
    "vein venous veno",
    "breast mammary",
    "tooth dental",
    "mouth oral",
    "nose nasal",
    "bladder vesical",
    "vision visual",
    "cancer tumor neoplasm malignancy carcinoma",
    "bleeding hemorrhage",
    "hereditary inherited familial genetic",
    "deficiency deficit",
    "pain ache algia",
)
# Heads that say only that something is wrong. Writers choose among them freely.
GENERIC_HEADS = _related_words(
    "disease disorder syndrome abnormality anomaly defect dysfunction impairment disturbance damage injury lesion "
    "toxicity pathy"
)
