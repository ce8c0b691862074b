"""The per-name candidate generator: an entity scores as its best name does.

A name's score is the cosine of TF-IDF vectors over character trigrams, in which a word that can stand
for a word of the query ("kidney" for "renal") earns a share of a perfect match. A name's vector is the sum
of its words', so the search starts from the kin of the query's words, shortlists names from their
posting lists, and scores only those in full.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, compress

import numpy as np

from ...batch_cache import BATCH
from ...compiled import compiled, step
from ...types import Array
from .kernel_tables import NamePostings, NameTables, WordTables, fixed, name_postings
from .lexicon import Lexicon, Readings
from .postings import BLOCK, Lists, best_columns
from .related_words import ALIKE, SAME
from .scratch import item_of, lower_bound, ranked, score_of, select, slot, sort_descending, table_size
from .trigram_products import query_vector, touch_words, word_product

Found = tuple[Array, Array]

_BELOW_EXACT = 0.99
_USUAL_K = 64
BUDGET = 400  # postings that bring names to a shortlist, for each fourth root of the number of names
_NAMES_FOR_AN_ENTITY = 5  # on the shortlist
_NEAR_BEST = 0.85  # of an entity's names on the shortlist, those this near its best are scored in full
_AFTER_EXACT = 4  # how many times fewer postings are read when a name matches exactly
_FEW_NAMES = 1536  # all are scored
_RARE_TYPE_NAMES = 50_000  # all are scored, if the shortlist holds too few entities
_ENOUGH = 8  # with fewer entities, the search runs again
_MORE_EFFORT = 8
_MEMO = 2048
RIVALS = 5  # entities that are weighed after an exact name. The rest hold about 1% of ψ.
_RIVAL_BUDGET = 50


class NameSearch:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._index = lexicon, lexicon.index
        self._postings = name_postings(lexicon.index)
        self._same_letters = lru_cache(maxsize=2 * BATCH)(self._index.names_with_letters)
        self._allowed = lru_cache(maxsize=16)(self._allowed_names)

    def search(self, queries: Sequence[Sequence[str]], k: int, types: frozenset[str] | None) -> list[Found]:
        """For each query, the `k` entities of these types with the best score for any of its texts, and the scores."""
        effort, count = -(-k // _USUAL_K), self._allowed(types)[1]
        if count <= effort * _FEW_NAMES:
            return self.exact(queries, k, types)
        found, enough = self._search(queries, k, types, effort, effort * BUDGET), _ENOUGH if types is None else k
        if short := [at for at, (entities, _) in enumerate(found) if len(entities) < min(k, enough)]:
            again, is_rare = [queries[at] for at in short], types is not None and count <= _RARE_TYPE_NAMES
            effort *= _MORE_EFFORT
            better = self.exact(again, k, types) if is_rare else self._search(again, k, types, effort, effort * BUDGET)
            for at, each in zip(short, better, strict=True):
                found[at] = each
        return found

    def rivals(self, queries: Sequence[Sequence[str]], k: int, types: frozenset[str] | None) -> list[Found | None]:
        """For a query whose first text is a name, a quick search, among the names that share a word or its relative.

        It gives the entities with that name, and enough others to make `RIVALS`. It gives None for any other query,
        and where the full search is small too.
        """
        allowed, count = self._allowed(types)
        if count <= _FEW_NAMES or k < _USUAL_K:
            return [None] * len(queries)
        named = [self._same_letters(texts[0]) for texts in queries]
        is_named = [bool(names) and (types is None or bool(allowed[names].any())) for names in named]
        found = iter(self._search(list(compress(queries, is_named)), k, types, 0, _RIVAL_BUDGET, RIVALS))
        return [next(found) if each else None for each in is_named]

    def exact(self, queries: Sequence[Sequence[str]], k: int, types: frozenset[str] | None) -> list[Found]:
        """Scores every name."""
        return self._search(queries, k, types, 1, 0)

    def _allowed_names(self, types: frozenset[str] | None) -> tuple[Array, int]:
        """A mask over the names, which is empty if all are allowed, and how many are."""
        if types is None:
            return fixed([], np.bool_), len(self._index.names)
        mask = self._index.entities_of_types(types)[self._index.name_entities]
        return fixed(mask, np.bool_), int(np.count_nonzero(mask))

    def _search(
        self,
        queries: Sequence[Sequence[str]],
        k: int,
        types: frozenset[str] | None,
        effort: int,
        budget: int,
        rivals: int = 0,
    ) -> list[Found]:
        lexicon, k = self._lexicon, min(k, len(self._index))
        same = [[name for text in texts for name in self._same_letters(text)] for texts in queries]
        entities, scores = np.empty((len(queries), k), np.int32), np.empty((len(queries), k), np.float32)
        counts = _best_entities(
            lexicon.words,
            lexicon.names,
            self._postings,
            lexicon.readings(queries, effort),
            np.array([0, *accumulate(map(len, same))]),
            np.array([name for names in same for name in names], np.int32),
            self._allowed(types)[0],
            int(budget * len(self._index.names) ** 0.25),
            rivals,
            entities,
            scores,
        )
        return [(entities[at, :count].copy(), scores[at, :count].copy()) for at, count in enumerate(counts.tolist())]


@compiled
def _best_entities(
    words: WordTables,
    names: NameTables,
    postings: NamePostings,
    readings: Readings,
    same_offsets: Array,
    same_letters: Array,
    allowed: Array,
    budget: int,
    rivals: int,
    entities: Array,
    scores: Array,
) -> Array:
    """Fills in each query's row of `entities` and `scores`, and returns how far. With no budget, scores every name."""
    counts = np.empty(len(entities), np.int64)
    lists = Lists(postings.offsets, postings.names, names.norms, allowed, np.zeros(BLOCK, np.float32))
    for query in range(len(entities)):
        ranks, size = np.empty(same_offsets[query + 1] - same_offsets[query], np.int64), 0
        for name in same_letters[same_offsets[query] : same_offsets[query + 1]]:
            if not len(allowed) or allowed[name]:
                ranks[size] = ranked(1.0, names.entities[name])
                size += 1
        k = max(entities.shape[1], _USUAL_K)
        postings_read, wanted = (budget // _AFTER_EXACT, k + k // 8) if size else (budget, k + k // 4)
        if rivals:
            postings_read, wanted = budget, rivals + 2
        for reading in range(readings.offsets[query], readings.offsets[query + 1]):
            ranks, size = _score_names(
                words, names, postings, readings, reading, lists, postings_read, wanted, not rivals, ranks, size
            )
        keys, places, distinct = np.zeros(table_size(size), np.int32), np.empty(table_size(size), np.int32), 0
        for at in range(size):
            rank = ranks[at]
            place = slot(keys, item_of(rank) + 1)
            if keys[place]:
                ranks[places[place]] = max(ranks[places[place]], rank)
            else:
                keys[place], places[place], ranks[distinct] = item_of(rank) + 1, distinct, rank
                distinct += 1
        counts[query] = select(ranks, distinct, entities.shape[1])
        sort_descending(ranks, counts[query])
        while 0 < rivals < counts[query] and score_of(ranks[counts[query] - 1]) < 1:
            counts[query] -= 1
        for at in range(counts[query]):
            entities[query, at], scores[query, at] = item_of(ranks[at]), score_of(ranks[at])
    return counts


@compiled
def _score_names(
    words: WordTables,
    names: NameTables,
    postings: NamePostings,
    readings: Readings,
    reading: int,
    lists: Lists,
    budget: int,
    wanted: int,
    wants_alike: bool,
    earlier: Array,
    size: int,
) -> tuple[Array, int]:
    """`earlier[:size]`, and after them the entities of the names that fit one reading, ranked by those names."""
    start, end, allowed = readings.starts[reading], readings.starts[reading + 1], lists.allowed
    keys, weights, norm = query_vector(readings.trigrams, start.trigrams, end.trigrams)
    name_key, squared = np.uint64(0), 0.0
    for word in readings.words[start.words : end.words]:
        name_key += word.hash
        squared += word.norm * word.norm

    # What each of the query's kin adds to the product of a name that holds it: its trigrams', or else its credit.
    count = end.kin - start.kin
    kin_keys, places = np.zeros(table_size(count), np.int32), np.empty(table_size(count), np.int32)
    rows, gains, credits = np.empty(count, np.int32), np.zeros(count, np.float32), np.zeros(count, np.float32)
    count, first = 0, start.kin
    for word in readings.words[start.words : end.words]:
        for each in readings.kin[first : first + word.kin]:
            if each.kinship == ALIKE and not wants_alike:
                break
            place = slot(kin_keys, each.word + 1)
            if not kin_keys[place]:
                kin_keys[place], places[place], rows[count] = each.word + 1, count, each.word
                count += 1
            gains[places[place]] += each.product / norm
            if SAME < each.kinship < ALIKE:
                credit = each.closeness * word.norm / np.sqrt(squared) * words.norms[each.word]
                credits[places[place]] = max(credits[places[place]], credit)
        first += word.kin
    for at in range(count):
        gains[at] = max(gains[at], credits[at])

    shortlist, scored = earlier, len(names.norms)
    if budget:
        bounds = np.empty(count, np.float32)
        for at in range(count):
            bounds[at] = gains[at] / words.norms[rows[at]]
        shortlist = best_columns(lists, rows[:count], gains, bounds, 0.0, budget, wanted * _NAMES_FOR_AN_ENTITY)
        scored = _thin(shortlist, names.entities, wanted)
    exact, exact_end = _keyed(postings, name_key)
    ranks = np.empty(size + scored + exact_end - exact, np.int64)
    for at in range(size):
        ranks[at] = earlier[at]
    for name in postings.keyed_names[exact:exact_end]:
        if not len(allowed) or allowed[name]:
            ranks[size] = ranked(1.0, names.entities[name])
            size += 1
    lines = min(table_size(2 * scored), _MEMO) if budget or len(allowed) else table_size(len(words.norms) // 2 + 1)
    for at in range(scored if budget else 0):
        touch_words(words, names, item_of(shortlist[at]), item_of(shortlist[at]) + 1, lists.sums)
    memo_words, memo = np.zeros(lines, np.int32), np.empty(lines, np.float32)
    for at in range(scored):
        name = item_of(shortlist[at]) if budget else at
        if len(allowed) and not allowed[name]:
            continue
        total = 0.0
        for item in range(names.word_offsets[name], names.word_offsets[name + 1]):
            number = names.words[np.uint64(item)]
            line = number & (lines - 1)
            if memo_words[line] != number + 1:
                place = slot(kin_keys, number + 1)
                credit = credits[places[place]] if kin_keys[place] else 0.0
                memo_words[line], memo[line] = (
                    number + 1,
                    max(word_product(words, number, keys, weights) / norm, credit),
                )
            total += memo[line]
        if total > 0:
            ranks[size] = ranked(min(total / names.norms[name], _BELOW_EXACT), names.entities[name])
            size += 1
    return ranks, size


@compiled
def _thin(shortlist: Array, owners: Array, wanted: int) -> int:
    """Move to the front the best names of the `wanted` best entities. Returns how many they are."""
    keys, places = np.zeros(table_size(len(shortlist)), np.int32), np.empty(table_size(len(shortlist)), np.int32)
    best, own, count = np.zeros(len(shortlist), np.int64), np.empty(len(shortlist), np.int32), 0
    for at in range(len(shortlist)):
        entity = owners[item_of(shortlist[at])]
        place = slot(keys, entity + 1)
        if not keys[place]:
            keys[place], places[place] = entity + 1, count
            count += 1
        own[at] = places[place]
        best[own[at]] = max(best[own[at]], shortlist[at])
    floor, kept = 0, 0
    if count > wanted:
        ranks = np.empty(count, np.int64)
        for at in range(count):
            ranks[at] = best[at]
        select(ranks, count, wanted)
        floor = ranks[wanted]
        for at in range(wanted, count):
            floor = max(floor, ranks[at])
    for at in range(len(shortlist)):
        if best[own[at]] > floor and score_of(shortlist[at]) >= _NEAR_BEST * score_of(best[own[at]]):
            shortlist[kept] = shortlist[at]
            kept += 1
    return kept


@step
def _keyed(postings: NamePostings, key: np.uint64) -> tuple[int, int]:
    start = end = lower_bound(postings.keys, 0, len(postings.keys), key)
    while end < len(postings.keys) and postings.keys[end] == key:
        end += 1
    return start, end
