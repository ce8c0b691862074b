"""Tell what the commas of one cell look like: those between names, or those within a name."""

import re
from enum import Enum, auto
from itertools import combinations

from ...text.normalize import FUNCTION_WORDS, content_words, is_acronym

# No name is one of these, opens as these do, or ends in a hyphen.
_QUALIFIER = re.compile(
    r"(?i:inc|ltd|llc|llp|plc|corp|gmbh|jr|sr|nos|nec|unspecified)\.?|Co\."
    r"|(?i:type )?(?:[IVX]{1,4}|\d+[A-Za-z]?|[A-Z]\.?)"
    r"|(?i:and|or|with|without|not|due) .*|.*-"
)
_ADJECTIVE = re.compile(r"\w{3,}(?:al|ic|ous|lar|ary|ory|ive|oid|ile|ed|ant|ute)", re.IGNORECASE)
_REGION = re.compile(r"[A-Z]\.?[A-Z]\.?")
_SYMBOL = re.compile(r"[A-Za-z]{1,2}\d{1,4}")


class Look(Enum):
    LIST = auto()
    LIKELY_LIST = auto()
    UNCLEAR = auto()
    INVERTED = auto()  # shaped like one name, with nothing of the row's name to confirm it
    LIKELY_NAME = auto()
    NAME = auto()


def look_of_names(parts: list[str], name: str) -> Look:
    """`parts` lie between the cell's commas, and `name` is its row's."""
    if len(parts := [part.strip() for part in parts[:20] if part.strip()]) < 2:
        return Look.LIST  # a comma at one end
    head, *tails = parts
    words, own = [set(content_words(part)) for part in parts], set(content_words(name))
    if any(_QUALIFIER.fullmatch(tail) or tail.split()[-1].lower() in FUNCTION_WORDS for tail in tails):
        return Look.NAME  # "Acme, Inc.", "Korea, Republic of"
    follows_name = head.casefold() == name.casefold() and not (head.islower() or is_acronym(head))
    is_namesake = follows_name and (words[1] < own or tails[0] == head)  # "Kansas City, Kansas"
    if any(left & right for left, right in combinations(words, 2)) and not is_namesake:
        return Look.LIST  # "stomach ulcer, gastric ulcer"
    if own == set().union(*words) or sorted(name) == sorted(_initials(" ".join(parts))):
        return Look.NAME  # "Smith, John" for John Smith, "Leukemia, Myeloid, Acute" for AML
    ends_in_region = head.istitle() and _REGION.fullmatch(tails[-1])
    if _initials(name) in parts and not (follows_name and ends_in_region):
        return Look.LIST  # "diabetes, DM" for diabetes mellitus
    if _has_acronym(parts, name) and not ends_in_region:
        # "ASA, acetylsalicylic acid". After the row's name it may be "Hypertension, HTN" or "Paris, USA".
        return Look.UNCLEAR if follows_name else Look.LIST
    if follows_name or any(part and part < own for part in words):
        return Look.LIKELY_NAME  # "Paris, Texas" for Paris, "Block, AV" for heart block
    if ends_in_region:
        return Look.INVERTED  # "Austin, TX"
    if head.islower() and any(tail.istitle() for tail in tails):
        return Look.LIST  # "acetaminophen, Tylenol"
    if any(_ADJECTIVE.fullmatch(tail.split()[-1]) for tail in tails):
        return Look.INVERTED  # "Carcinoma, Thymic"
    if " " not in head and _ADJECTIVE.fullmatch(tails[0].split()[0]):
        return Look.UNCLEAR if head.islower() else Look.INVERTED  # "Carcinoma, Renal Cell"
    if any(len(part) < min(len(own), 2) for part in words):
        return Look.UNCLEAR  # "Clemens, Samuel" for Mark Twain
    if len(parts) > 2 and " " not in "".join(parts):
        return Look.LIST  # "advil, motrin, nurofen"
    return Look.LIKELY_LIST  # "Advil, Motrin"


def look_of_codes(parts: list[str]) -> Look:
    """Ids and most types are single words, but "Amino Acid, Peptide, or Protein" is one type."""
    return Look.NAME if any(" " in part.strip() for part in parts) else Look.LIST


def _has_acronym(parts: list[str], name: str) -> bool:
    """A word of the row's name shows nothing, nor does one short word where all is in capitals."""
    acronyms = [part for part in parts if (is_acronym(part) or _SYMBOL.fullmatch(part)) and part.strip("+") not in name]
    return sum(len(part) <= 5 for part in acronyms) > 1 if "".join(parts).isupper() else bool(acronyms)


def _initials(name: str) -> str:
    return "".join(word[0] for word in name.split() if word not in FUNCTION_WORDS).upper()
