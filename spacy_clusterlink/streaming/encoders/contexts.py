"""What stands around a common name: the other names, the telling words and the years."""

import re
from functools import lru_cache

from spacy.lang.en.stop_words import STOP_WORDS

from ...text.everyday import is_everyday
from ...text.names.commonness import RARE, is_common_surname, rarity
from ...text.names.parsing import parse
from ...text.normalize import FUNCTION_WORDS, plain, word_key
from ..clustering.namesakes import EVERYDAY, KINDS, NAME, WORD, Context
from ..memory.vectors import feature_id
from .encoder import StreamMention

_REACH = 500  # characters on each side
_STEM = 6  # letters
_LONGEST_NAME = 3  # words. A longer run of capitals is a title.

_CAPITALISED = r"[A-ZА-Я](?:[\w'-]*\w|\.(?:-?[A-ZА-Я]\.)*)"
_RUN = re.compile(rf"\b{_CAPITALISED}(?: (?:(?:de|van|von|der|da|di) )?{_CAPITALISED})*")
_WORD = re.compile(r"[^\W\d_]{3,}")
_PROSE_BEFORE, _PROSE_AFTER = re.compile(r"\b([a-zа-я]{2,}),? $"), re.compile(r",? ([a-zа-я]{2,})")
_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d\b")
_TITLE_WORDS = FUNCTION_WORDS | {"as", "into", "using", "via", "with"}


def context_of(text: str, mention: StreamMention, name: str) -> Context | None:
    """None for a rare name, which needs no context."""
    if not (name[1:2] in (".", " ") or is_common_surname(name.rpartition(" ")[2].lower())):  # saves parsing
        return None
    is_person = mention.label.upper().startswith("PER")
    if (steps := rarity(parse(name), is_person=is_person)) == RARE:
        return None
    around = plain(f"{text[max(mention.start - _REACH, 0) : mention.start]};{text[mention.end : mention.end + _REACH]}")
    features = _features(around) - name_features(name)
    return Context(steps, tuple(sorted(features)), tuple(sorted(set(map(int, _YEAR.findall(around))))))


def name_features(name: str) -> set[int]:
    """All that the name or its acronym may add to another mention's context."""
    words = plain(name).lower().split()
    initials = "".join(word[0] for word in words)
    runs = (words[start : start + size] for start in range(len(words)) for size in range(1, _LONGEST_NAME + 2))
    features = {_feature(_name_key(run), NAME) for run in (*runs, [initials])}
    return features | set(map(_word_feature, _WORD.findall(" ".join([*words, initials]))))


def _features(text: str) -> set[int]:
    features: set[int] = set()

    def without_initialled(run: re.Match[str]) -> str:
        words = run[0].lower().split()
        has_initial = words[0][-1] == "." and words[-1][-1] != "."
        if has_initial or (len(words) <= _LONGEST_NAME and _is_name(run, words)):
            features.add(_feature(_name_key(words), NAME))
        return " " if has_initial else run[0]

    words = _WORD.findall(_RUN.sub(without_initialled, text).lower())
    return features.union(_word_feature(word) for word in words if word not in STOP_WORDS)


def _is_name(run: re.Match[str], words: list[str]) -> bool:
    """Capitals tell only in prose, or in a list of full names."""
    text, (start, end) = run.string, run.span()
    if words[0] in STOP_WORDS or words[-1][-1] == ".":
        return False
    before = _PROSE_BEFORE.search(text, max(start - 20, 0), start)
    after = _PROSE_AFTER.match(text, end) if before or len(words) > 1 else None
    if any(found and found[1] not in _TITLE_WORDS for found in (before, after)):
        return True
    is_listed = text.endswith(", ", 0, start) or text.startswith(", ", end)
    return len(words) > 1 and is_listed and not before


def _name_key(words: list[str]) -> str:
    """So that "Q. Liu" is "Qun Liu"."""
    return words[0] if len(words) == 1 else f"{words[0][0]} {words[-1]}"


@lru_cache(maxsize=1 << 14)
def _word_feature(word: str) -> int:
    key = word_key(word)
    return _feature(key[:_STEM], EVERYDAY if is_everyday(key) else WORD)


def _feature(key: str, kind: int) -> int:
    return feature_id(key) % 2**30 * KINDS + kind
