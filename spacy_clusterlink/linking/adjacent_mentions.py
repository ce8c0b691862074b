"""Read a mention with the one beside or inside it: "lung and liver cancer", "London, Ontario"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..kb.search.lexicon import Lexicon
from ..kb.storage import hash_of
from ..text.normalize import query_words
from ..types import Mention
from .lineage import has_hierarchy, lineage
from .queries import Query, query_of

_JOINED = re.compile(r"-?(?:,? (?:and|or|and/or|&) |, |/)")
_WITHIN = re.compile(r", ?| \(| in ")
_LONGEST_GAP = 10  # characters
_MOST_NESTED = 8


def read_together(text: str, mentions: Sequence[Mention], queries: Sequence[Query], lexicon: Lexicon) -> list[Query]:
    """The mentions' queries, changed where the KB confirms that a neighbour belongs to the name."""
    read, order = list(queries), sorted(range(len(mentions)), key=lambda position: mentions[position][:2])
    pairs = [
        (first, second, text[mentions[first].end : mentions[second].start])
        for first, second in pairwise(order)
        if 0 < mentions[second].start - mentions[first].end <= _LONGEST_GAP
    ]
    for first, second, gap in reversed(pairs):  # so that a head passes back along a list
        if _JOINED.fullmatch(gap):
            words = read[second].name.split()
            read[first] = _completed(
                read[first], [[read[first].name, *words[cut:]] for cut in range(1, len(words))], lexicon
            )
    for first, second, gap in pairs:
        if _JOINED.fullmatch(gap):
            words = read[first].name.split()
            read[second] = _completed(read[second], [[*words[:-1], read[second].name]] * (len(words) > 1), lexicon)
        if (
            _WITHIN.fullmatch(gap)
            and has_hierarchy(lexicon.index)
            and _lies_within(read[first].name, read[second].name, lexicon)
        ):
            read[first] = read[first]._replace(within=read[second].name)
    for outer, inner in _nested(mentions):
        if read[inner].name != read[outer].name:
            read[outer] = read[outer]._replace(holds=(*read[outer].holds, read[inner].name))
    return read


def _nested(mentions: Sequence[Mention]) -> Iterator[tuple[int, int]]:
    """The positions of each mention and of one inside it."""
    order = sorted(range(len(mentions)), key=lambda position: (mentions[position].start, -mentions[position].end))
    for at, outer in enumerate(order):
        for inner in order[at + 1 : at + 1 + _MOST_NESTED]:
            if mentions[inner].start >= mentions[outer].end:
                break
            if mentions[inner].end <= mentions[outer].end:
                yield outer, inner


def _completed(query: Query, readings: list[list[str]], lexicon: Lexicon) -> Query:
    """Only a mention that is no name by itself is completed: "Ohio and Boone County" does not mean Ohio County."""
    if readings and not _is_name(query.name, lexicon):
        for name in map(" ".join, readings):
            if _is_name(name, lexicon):
                return query_of(name, name, query.types)
    return query


def _is_name(text: str, lexicon: Lexicon) -> bool:
    return len(lexicon.index.by_words[sum(map(hash_of, query_words(text))) % 2**64]) > 0


def _lies_within(name: str, container: str, lexicon: Lexicon) -> bool:
    """Whether the container tells some of the name's bearers from the others."""
    bearers, containers = (
        np.unique(lexicon.index.name_entities[lexicon.names_with_letters(each)]) for each in (name, container)
    )
    if len(bearers) < 2 or not len(containers):
        return False
    rows, ancestors, _ = lineage(lexicon.index, bearers)
    return 0 < len(np.unique(rows[np.isin(ancestors, containers)])) < len(bearers)
