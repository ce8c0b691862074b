"""Words that make a name mean the opposite. The lists are model-written, from general English."""

from itertools import permutations

import cython

from .normalize import content_words

# Each word of a side is opposed to every word of the other sides.
_SIDES = """
acute | chronic; left | right; upper superior | lower inferior; anterior front | posterior rear back;
inner internal | outer external; proximal | distal; medial | lateral; dorsal | ventral; male man | female woman;
north northern | south southern; east eastern | west western; positive | negative; benign | malignant;
high elevated increased raised | low reduced decreased; large big enlarged giant | small little tiny;
long tall | short; wide broad | narrow; thick | thin; early | late; major | minor; primary | secondary;
senior | junior; new | old; open | closed; public | private; import | export; input | output; hot | cold;
wet | dry; fast | slow; hard | soft; heavy | light; black | white; gain | loss; present | absent;
dominant | recessive; congenital | acquired; systolic | diastolic; activation | inhibition; indoor | outdoor
"""
_PREFIXES = "hyper hypo; micro macro; pre post; intra extra; intra inter; over under; up down; endo exo; uni bi"
_NEGATING = cython.declare(tuple, ("un", "ab", "in", "im", "ir", "dis", "non", "a", "anti"))
_MIN_ROOT = cython.declare(cython.Py_ssize_t, 5)  # letters: "a" does not negate "part", nor "in" "put"

_PREFIX_PAIRS = cython.declare(list, [pair for both in _PREFIXES.split(";") for pair in permutations(both.split())])
_LISTED: dict[str, set[str]] = {}
for _group in _SIDES.split(";"):
    for _own, _others in permutations(map(content_words, _group.split("|")), 2):
        for _word in _own:
            _LISTED.setdefault(_word, set()).update(_others)


def opposites(word: str) -> list:
    """Of a word's key. Those made with a prefix need not be real words."""
    found = list(_LISTED.get(word, ()))
    if len(word) >= _MIN_ROOT and word.isalpha():
        prefix: str
        for prefix in _NEGATING:
            found.append(prefix + word)
            if word[0] == prefix[0] and word.startswith(prefix) and len(word) - len(prefix) >= _MIN_ROOT:
                found.append(word[len(prefix) :])
        for prefix, other in _PREFIX_PAIRS:
            if word[0] == prefix[0] and word.startswith(prefix):
                found.append(other + word[len(prefix) :])
    return found


def is_listed_opposite(word: str) -> bool:
    """Most of these are adjectives with no ending that shows it."""
    return word in _LISTED
