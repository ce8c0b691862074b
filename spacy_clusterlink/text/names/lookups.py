"""Other texts under which a KB may list a name."""

import re

from .characters import punctuated
from .parsing import is_plain, parse, split_note
from .words import CLIPPED

_DOTTED = re.compile(r"\b(?:[A-Z]\. ?)+[A-Z]\b(?!'[^\W\d_]{2})\.?(?! ?[A-Z]\.)")
_CLIPPED = re.compile(rf"\b({'|'.join(map(str.title, CLIPPED))})\b\.?|(?<= )&(?= )")
_MOST = 4


def other_names(name: str) -> list[str]:
    """The name without its note, legal form, title or article, turned round, spelled out, and with initials joined."""
    if is_plain(name):
        return []
    parsed, whole = parse(name), punctuated(name)
    # Without its generation it would be a relative's name.
    bare = split_note(whole)[0] if parsed.generation else parsed.bare
    others = [bare]
    if parsed.is_turned and parsed.is_proper and not parsed.generation and bare.count(", ") == 1:
        others.append(" ".join(reversed(bare.split(", "))))
    others += [with_initials_joined(bare), spelled_out(bare), split_note(whole)[0]]
    return [other for other in dict.fromkeys(others) if other and other != whole][:_MOST]


def with_initials_joined(name: str) -> str:
    return _DOTTED.sub(lambda dotted: dotted[0].replace(".", "").replace(" ", ""), name) if "." in name else name


def spelled_out(name: str) -> str:
    """With "Saint" for "St.", "and" for "&", and the like."""

    def full(found: re.Match[str]) -> str:
        if not found[1]:
            return "and"
        return "Street" if found[1] == "St" and found.end() == len(name) else CLIPPED[found[1].lower()].title()

    return _CLIPPED.sub(full, name) if " " in name else name
