"""The titles before a person's name, and the generation after it. The lists are model-written."""

import re
from functools import lru_cache

from .words import may_name_a_person

_TITLE = re.compile(
    r"(?:(?:Mr|Dr|Dra|Prof|Sen|Gov|Gen|Rep|Rev|Capt|Col|Lt|Sgt|Hon|Pres|Mme|Mlle|Dott|Ing)(?:\. ?| )|"
    r"(?:Professor|Doctor|Sir|Dame|Vice|President|Chairman|Chairwoman|Senator|Governor|Mayor|Chancellor|Prime(?= Min)|"
    r"Minister|Secretary|Judge|Reverend|Herr|Frau|Monsieur|Madame|Senora?|Signora?) |"
    r"(?:Ms|Miss)\.? |Mrs\.? (?=\S+$)|"  # Mrs. Orin Vale is not Orin Vale
    r"(?:Mr?s\.?|General|Captain|Colonel|Justice|Lord|Lady|Bishop|Father|Coach) (?=\S+ \S))+"
)
_DEGREE = re.compile(r",? (?:Ph\.? ?D|Esq|OBE|MBE|CBE)\.?$|(?<=[a-z]), M\.D\.$")
_GENERATIONS = {
    "jr": "jr", "jnr": "jr", "junior": "jr", "the younger": "jr", "fils": "jr", "filho": "jr", "младшии": "jr",
    "sr": "sr", "snr": "sr", "senior": "sr", "the elder": "sr", "pere": "sr", "старшии": "sr", "jun": "jr", "sen": "sr",
    "ii": "2", "2nd": "2", "iii": "3", "3rd": "3", "iv": "4", "4th": "4",
}  # fmt: skip
_GENERATION = re.compile(
    r"[ -](?:([JS]n?[rR]|[js]r|Junior|Senior|the Younger|the Elder|fils|pere|Filho|младшии|старшии|(?:jun|sen)(?=\.))"
    r"|(III?|IV|2nd|3rd|4th))\.?(?=$|, )"
)


def without_title(name: str) -> str:
    """ "General Motors" and "Governor Street" keep theirs."""
    if (title := _TITLE.match(name)) and name[title.end() : title.end() + 1].isupper():
        rest = name[title.end() :]
        if title[0].rstrip().endswith(".") or _is_person(rest):
            name = rest
    return _DEGREE.sub("", name) if name.endswith((".", "D", "E", "q")) else name


@lru_cache(maxsize=4096)
def is_title(word: str) -> bool:
    return bool(_TITLE.match(f"{word} A b") or _TITLE.match(f"{word} A"))


def split_generation(name: str) -> tuple[str, str]:
    """The name without its generation, and that as "jr", "sr" or a number."""
    if name[:1].isupper() and (found := _GENERATION.search(name)):
        rest = name[: found.start()].removesuffix(",") + name[found.end() :]
        is_sure = found[1] and found[1].lower() in ("jr", "jnr")
        if is_sure or (_is_person(rest) and (found[1] or " " in rest)):  # "Angiotensin II" has a number
            return rest, _GENERATIONS[(found[1] or found[2]).lower()]
    return name, ""


def _is_person(name: str) -> bool:
    words = re.findall(r"[^\W_]+", name)
    return bool(words) and not words[-1].islower() and all(may_name_a_person(word.lower()) for word in words)
