"""The signs in a name, as in "(+)-catechin", "CD4-" and "C#"."""

import re

Signs = tuple[tuple[str, str], ...]  # each sign, after the word that it follows

_SIGN = re.compile(
    r"\( ?(?P<bracketed>\+/?-|[-+±]) ?\)"
    r"|(?<=[\w)/])(?P<plus>\++)(?!(?<=[a-z]{3}\+)[a-z]{3})"  # not "carbidopa+levodopa"
    r"|(?<=[A-Za-z])(?P<sharp>#)(?!\d)"
    r"|(?<=[\w/])(?<![a-z]{3})(?P<minus>-)(?=$|/[-+]|[)\]]| (?!and |or |to |und |u\. |oder |- ))"  # not "B- and T-cell"
    r"|(?:(?<=[A-Z\d])|(?<=Rh))[- ](?P<word>[Pp]ositive|[Nn]egative)\b"
    r"|(?<![^ (])(?P<leading>-)(?=\d)"
)
_SAME = {"+/-": "±", "+-": "±", "positive": "+", "negative": "-"}
_ION = re.compile(r"\b([A-Z][a-z])\(?(\+{2,3})\)?")
_WORD_BEFORE = re.compile(r"\w*$")
_REACH = 12


def signs_of(name: str) -> Signs:
    """For a `punctuated` name."""
    if "++" in name:
        name = _ION.sub(lambda ion: f"{ion[1]}{len(ion[2])}+", name)
    signs = []
    for found in _SIGN.finditer(name):
        sign = found[found.lastgroup or 0].lower()
        before = _WORD_BEFORE.findall(name[max(0, found.start() - _REACH) : found.start()])[0]
        signs.append((before.lower(), _SAME.get(sign, sign)))
    return tuple(signs)


def are_opposed(signs: Signs, others: Signs) -> bool:
    """Whether a word has another sign in each name. Signs after different words are paired in order."""
    own, other = dict(signs), dict(others)
    if shared := own.keys() & other.keys():
        return any(own[word] != other[word] for word in shared)
    return len(signs) == len(others) and bare(signs) != bare(others)


def bare(signs: Signs) -> list[str]:
    return sorted(sign for _, sign in signs)
