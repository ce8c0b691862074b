"""Write a name in one convention, and give its vector the details that another writer may leave out."""

import math
import re
from functools import lru_cache

from ...text.morphology import stem
from ...text.names import is_date_or_amount, is_plain
from ...text.names.commonness import shows_a_person
from ...text.names.legal_forms import LAST_WORDS
from ...text.names.lookups import spelled_out, with_initials_joined
from ...text.names.parsing import Name, parse, without_article
from ...text.names.people import split_generation, without_title
from ...text.normalize import query_words
from ..clustering.clusters import Entry
from ..memory.vectors import feature_id, sparse_block
from .name_vectors import name_entry

# A name then scores 0.87 with itself less a detail, and 0.75 with itself and another detail.
_DETAIL_SHARE = 0.25

_ARTICLE = re.compile(r"^[Tt]he ")
_ONLY_WORDS = re.compile(r"(?![A-Z][A-Zy]+ )(?:[A-Z]\. )?(?:[A-Za-z][a-z]+[ -])*[A-Za-z]{2,}")
_NOT_SIMPLE = LAST_WORDS | {"negative"}
_MIDDLE_INITIALS = re.compile(r"(?<=[^\W\d_]{2}) ((?:[^\W\d_]\.? ?){1,3})(?<=[. ])(?=[^\W\d_]{2}|[OD]')")
_INITIALS = re.compile(r"([A-Z]) ?([A-Z](?: ?[A-Z])?) ([A-Z][a-z][\w'-]*)")
_CAPITALISED_PLURAL = re.compile(r" [A-Z]\w+$")
_AMOUNT_PART = re.compile(r"-?\d+(?:[.,:/-]\d+)*|[^\W\d_]+|[^\w\s.,-]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


@lru_cache(maxsize=1 << 12)
def tidied(name: str, label: str) -> str:
    """Without an article or a title, in the usual order, and spelled out. A legal form or a generation stays."""
    if "he" in name or "HE" in name:
        name = _ARTICLE.sub("", without_article(name))
    if " " not in name or is_plain(name):
        return with_initials_joined(name)
    if is_simple(name) and without_title(name) == name and not split_generation(name)[1]:
        return spelled_out(name)
    parsed = parse(name)
    if parsed.is_person and len(parsed.words) > 1 and not parsed.note:  # "Mr. Vale" is not "Mrs. Vale"
        name = " ".join(parsed.written) if _is_turned_person(parsed, label) else parsed.bare
        if parsed.generation:
            name = f"{name} {parsed.generation.title()}"
    elif len((untitled := without_title(name)).split()) > 1:
        name = untitled
    return spelled_out(name if _middle_initials(parse(name), label) else with_initials_joined(name))


@lru_cache(maxsize=1 << 12)
def is_simple(name: str) -> bool:
    """Most names are only words, and need not be parsed."""
    return bool(_ONLY_WORDS.fullmatch(name)) and name.rpartition(" ")[2].lower() not in _NOT_SIMPLE


def _is_turned_person(name: Name, label: str) -> bool:
    """Without a label or an initial, "Vale, Orin" cannot be told from "Graz, Austria"."""
    return name.is_turned and (label.upper().startswith("PER") or any(len(word) == 1 for word in name.words[:1]))


def without_legal_form(name: str) -> str:
    if (name.isascii() and " " not in name) or is_simple(name):
        return name
    parsed = parse(name)
    return parsed.bare if parsed.legal_forms and not parsed.note else name


@lru_cache(maxsize=1 << 12)
def conventional_entry(name: str, label: str, marks: str = "") -> Entry:
    """For a `tidied` name. Names with other `marks` share nothing."""
    if is_simple(name):
        return name_entry(name, label, marks)
    if is_date_or_amount(name):
        return _exact_entry(name, label)
    core, details = split_details(name, label)
    entry = name_entry(core, label, "".join(sign for _, sign in parse(name).signs if sign in "-±") + marks)
    if not details:
        return entry
    (block,) = entry.vector
    weights = dict(zip(block.feature_array().tolist(), block.weight_array().tolist(), strict=True))
    weight = math.sqrt(_DETAIL_SHARE / (1 - _DETAIL_SHARE) / len(details))
    weights |= {feature_id(f"{entry.key}\t{detail}"): weight for detail in details}
    return entry._replace(name=name, vector=(sparse_block(weights),))


def entry_with_endings(name: str, label: str) -> Entry:
    """As `conventional_entry`, but a last word keeps an ending that makes it another name.

    "Jon Williams" is no plural of "Jon William". A noun in "-ine" is a substance: glutamine is not glutamate.
    """
    if "in" in name[-4:].lower() and stem(word := query_words(name)[-1]) + "ine" == word:
        return conventional_entry(name, label, "i")
    if name.endswith(("s", "S")) and _CAPITALISED_PLURAL.search(name) and shows_a_person(name):
        return conventional_entry(name, label, "s")
    return conventional_entry(name, label)


def split_initials(name: str) -> tuple[str, str] | None:
    """ "G. Ritchie" and "D" for "GD Ritchie", which is how "G. D. Ritchie" is `tidied`."""
    found = _INITIALS.fullmatch(name)
    return (f"{found[1]}. {found[3]}", found[2]) if found else None


def split_details(name: str, label: str) -> tuple[str, list[str]]:
    """A `tidied` name without its legal forms or its middle initials, and those."""
    parsed = parse(name)
    if initials := _middle_initials(parsed, label):
        return f"{name[: initials.start()]} {name[initials.end() :]}", ["".join(filter(str.isalpha, initials[1]))]
    core = without_legal_form(name)
    return core, sorted(parsed.legal_forms) if core != name else []


def _middle_initials(name: Name, label: str) -> re.Match[str] | None:
    """Without a full stop, only a label tells "Marta J Okonedo" from "Super G Racing"."""
    if name.is_person and not name.is_turned and (found := _MIDDLE_INITIALS.search(name.bare)):
        is_sure = "." in found[1] or label.upper().startswith("PER")
        return found if is_sure and found[1].isupper() and not name.note else None
    return None


def _exact_entry(name: str, label: str) -> Entry:
    """Dates and amounts have no variants: "1.5 mg" is neither "1/5 mg" nor "1.5 mg a day"."""
    key = " ".join(_AMOUNT_PART.findall(_THOUSANDS.sub("", name).casefold()))
    return Entry(name, label, f"{key}\t{key}\t", (sparse_block({feature_id(f"@{key}"): 1.0}),))
