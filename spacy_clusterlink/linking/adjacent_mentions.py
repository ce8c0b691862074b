"""Read a mention with the one beside or inside it: "lung and liver cancer", "London, Ontario"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..kb.search.lexicon import Lexicon
from ..text.names import compare
from ..text.normalize import query_words
from ..types import Mention
from .lineage import has_hierarchy, lineage
from .queries import Query, query_of

_JOINED = re.compile(r"-?(?:,? (?:and|or|and/or|&) |, |/)")
_WITHIN = re.compile(r", ?| \(| in ")
_PLACED = re.compile(r"([^,(]+)(?:, | \()([^,()]+)\)?")
_MOST_PLACES = 1000  # that are tried as the meaning of a clipping such as "Ky."
_LONGEST_GAP = 10  # characters
_MOST_NESTED = 8


def read_together(text: str, mentions: Sequence[Mention], queries: Sequence[Query], lexicon: Lexicon) -> list[Query]:
    """The mentions' queries, changed where the KB confirms that a neighbour belongs to the name."""
    read = [_without_place(query, lexicon) for query in queries] if has_hierarchy(lexicon.index) else list(queries)
    places = sorted([(mention[0], mention[1], position) for position, mention in enumerate(mentions)])
    pairs, has_overlaps = [], False
    for (_, end, first), (start, _, second) in pairwise(places):
        if 0 < start - end <= _LONGEST_GAP:
            pairs.append((first, second, text[end:start]))
        has_overlaps |= start < end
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
        if _WITHIN.fullmatch(gap) and (place := _place_of(read[first].name, read[second].name, lexicon)):
            read[first] = read[first].placed(place)
    for outer, inner in _nested(mentions) if has_overlaps else ():
        if read[inner].name != read[outer].name:
            read[outer] = read[outer].holding(read[inner].name)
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
    return lexicon.vocabulary.is_name(query_words(text))


def _without_place(query: Query, lexicon: Lexicon) -> Query:
    """One mention may hold both names: "Paris, Texas"."""
    name = query.punctuated or query.name
    found = ("," in name or "(" in name) and _PLACED.fullmatch(name)
    if found and not _is_name(query.name, lexicon) and (place := _place_of(found[1], found[2], lexicon, alone=True)):
        return query_of(found[1], found[1], query.types).placed(place)
    return query


def _place_of(name: str, container: str, lexicon: Lexicon, *, alone: bool = False) -> str:
    """The container's name in the KB, if it tells some of the name's bearers from the others.

    With `alone`, it is enough that a bearer lies in it.
    """
    index = lexicon.index
    if not has_hierarchy(index):
        return ""
    bearers, containers = (np.unique(index.name_entities[lexicon.names_with_letters(n)]) for n in (name, container))
    if len(bearers) < 2 - alone:
        return ""
    rows, ancestors, _ = lineage(index, bearers)
    if container.endswith(".") and not np.isin(ancestors, containers).any():
        known = np.unique(ancestors[ancestors < len(index)])[:_MOST_PLACES]
        names = zip(known.tolist(), index.names.take(index.entity_names[known]), strict=True)
        clipped = {number: full for number, full in names if compare(container, full).abbreviated}
        if len(set(clipped.values())) == 1:
            containers, container = np.array(list(clipped)), clipped.popitem()[1]
    inside = len(np.unique(rows[np.isin(ancestors, containers)]))
    return container if 0 < inside < len(bearers) + alone else ""
