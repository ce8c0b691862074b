"""Lexical evidence that a query means an entity: the features of the entity's name that fits best."""

from typing import Any, NamedTuple

import numpy as np

from ..compiled import compiled, step
from ..kb.search.kernel_tables import NameTables, WordTables
from ..kb.search.lexicon import Readings
from ..kb.search.related_words import ALIKE, MISSPELT
from ..kb.search.scratch import item_of, ranked, slot, sort_descending, table_size
from ..kb.search.trigram_products import query_vector, touch_words, word_product
from ..kb.spellings import spelling
from ..text.normalize import is_acronym
from ..types import Array
from .queries import Origin

NAME_FEATURES = (
    "cosine", "cosine_cubed", "name_covered", "both_covered", "through_synonyms", "name_words_missed",
    "query_optional", "name_optional", "query_marker_missed", "name_marker_missed", "markers_conflict",
    "name_rarest_word", "name_rarest_missed", "negation_differs", "only_modifiers", "exact", "same_letters",
    "qualified", "exact_canonical", "exact_in_other_order", "one_word", "acronym", "acronym_same_case",
    "acronym_inexact", "short_other_case", "canonical", "entity_covers_query", "entity_cosine",
    "entity_mean_agreement", "entity_names", "entity_brevity", "unexpanded", "part", "core", "chemical", "split",
    "exact_as_a_whole", "exact_part",
)  # fmt: skip
CONTEXT_FEATURES = ("words_in_document", "words_in_other_entities", "fit_among_namesakes")  # filled in later
FEATURES: tuple[str, ...] = NAME_FEATURES + CONTEXT_FEATURES
ROW = np.dtype([(name, np.float32) for name in FEATURES])
FINALIST = np.dtype([(field, np.int32) for field in ("entity", "name", "form")])
FORM = np.dtype(
    [
        *((field, np.uint32) for field in ("written", "letters", "in_capitals", "number", "origin")),
        *((flag, np.bool_) for flag in ("is_acronym", "is_short", "is_lower")),
    ],
    align=True,
)

_WIDTH, _NAME_WIDTH = len(FEATURES), len(NAME_FEATURES)
_FINALISTS = 16  # entities whose names fit worse than these are not weighed against the document
_GENERIC_HEAD_WEIGHT = 0.5  # "injury" may be rare in a KB, but it says little
_WHOLE, _UNEXPANDED, _PART, _CORE, _CHEMICAL = map(int, Origin)
_MEMO = 1024
# What a word of a name is to one reading.
_SEEN = np.dtype(
    [
        ("hash", np.uint64),
        ("number", np.int32),  # plus one
        ("relative", np.int32),  # its row of closeness, or -1
        *((field, np.float32) for field in ("product", "weight", "missing", "optional")),
        *((flag, np.bool_) for flag in ("is_marker", "is_negation")),
    ],
    align=True,
)
# And what a word of the reading is to one name.
_ASKED = np.dtype([(field, np.float32) for field in ("share", "optional", "matched", "derived", "in_entity")])


class Candidates(NamedTuple):
    offsets: Array
    entities: Array
    is_favoured: Array  # a finalist however badly its names fit


class SpecialWords(NamedTuple):
    generic_heads: Array
    negations: Array


def form_record(number: int, text: str, origin: Origin) -> tuple[int, ...]:
    written, letters, _ = spelling(text)
    is_short = len(text) <= 4
    in_capitals = spelling(text.upper()).written if is_short else 0
    return written, letters, in_capitals, number, origin, is_acronym(text), is_short, text.islower()


@compiled
def find_finalists(
    words: WordTables,
    names: NameTables,
    special: SpecialWords,
    readings: Readings,
    forms: Array,
    candidates: Candidates,
    choice: Array,
) -> tuple[Array, Array, Array]:
    """Where each query's finalists start, the finalists, and their rows of features. `choice` weighs a row."""
    total = len(candidates.entities)
    offsets = np.zeros(len(candidates.offsets), np.int64)
    finalists, rows = np.empty(total, FINALIST), np.empty(total * _WIDTH, np.float32)
    for query in range(len(offsets) - 1):
        first, end = candidates.offsets[query], candidates.offsets[query + 1]
        entities, kept = candidates.entities[first:end], offsets[query]
        if readings.offsets[query] == readings.offsets[query + 1]:
            entities = entities[:0]
        best, logits = np.empty(len(entities), FINALIST), np.empty(len(entities), np.float32)
        values = np.zeros(len(entities) * _WIDTH, np.float32)
        for reading in range(readings.offsets[query], readings.offsets[query + 1]):
            is_first = reading == readings.offsets[query]
            _weigh_names(
                words, names, special, readings, reading, forms, choice, entities, is_first, best, logits, values
            )
        ranks = np.empty(len(entities), np.int64)
        for at in range(len(entities)):
            ranks[at] = ranked(logits[at], at)
        sort_descending(ranks, len(ranks))
        features = values.view(ROW)
        for place in range(len(ranks)):
            at = item_of(ranks[place])
            # However many entities share the name, the document gets to choose among them all.
            if place < _FINALISTS or features[at].exact or candidates.is_favoured[first + at]:
                finalists[kept] = best[at]
                _copy(values, at * _WIDTH, rows, kept * _WIDTH)
                kept += 1
        offsets[query + 1] = kept
    return offsets, finalists, rows


@compiled
def _weigh_names(
    words: WordTables,
    names: NameTables,
    special: SpecialWords,
    readings: Readings,
    reading: int,
    forms: Array,
    choice: Array,
    entities: Array,
    is_first: bool,
    best: Array,
    logits: Array,
    values: Array,
) -> None:
    """Keep each entity's best name under one reading, unless an earlier reading fits the entity better."""
    start, end = readings.starts[reading], readings.starts[reading + 1]
    form, query = forms[start.text], readings.words[start.words : end.words]
    keys, weights, norm = query_vector(readings.trigrams, start.trigrams, end.trigrams)
    relatives, closeness, is_derived = _closeness(readings, reading)
    asked, query_key, total_weight, numbers, is_negated = np.zeros(len(query), _ASKED), np.uint64(0), 0.0, 0, False
    for at, word in enumerate(query):
        asked[at].share = _weight(words, word.number, word.is_generic_head)
        asked[at].optional = np.sqrt(words.optional[word.number]) if word.number >= 0 else 0.0
        query_key, total_weight = query_key + word.hash, total_weight + asked[at].share
        numbers, is_negated = numbers + word.is_number, is_negated or word.is_negation
    for each in asked:
        each.share /= total_weight
    last = query[len(query) - 1]
    has_telling_head = len(query) > 1 and not last.is_generic_head and not last.is_marker

    for entity in entities:
        touch_words(words, names, names.of_entities[entity], names.of_entities[entity + 1], logits)
    memo = np.zeros(min(table_size(16 * len(entities)), _MEMO), _SEEN)
    scratch = np.zeros(2 * _WIDTH, np.float32)  # this name's row, and the entity's best
    row, chosen = scratch.view(ROW)[0], scratch.view(ROW)[1]
    row.one_word, row.split = len(query) == 1, start.is_split
    row.unexpanded, row.part = form.origin == _UNEXPANDED, form.origin == _PART
    row.core, row.chemical = form.origin == _CORE, form.origin == _CHEMICAL
    for position, entity in enumerate(entities):
        first_name, end_name = names.of_entities[entity], names.of_entities[entity + 1]
        best_name, best_logit, best_cosine, agreements, fewest_words = first_name, -np.inf, 0.0, 0.0, 1 << 30
        for name in range(first_name, end_name):
            first_word, end_word = names.word_offsets[np.uint64(name)], names.word_offsets[np.uint64(name + 1)]
            key, name_is_negated = np.uint64(0), False
            product = weight = missed = missed_weight = missed_optional = np.float32(0)
            rarest = rarest_missed = most_missed = marker_missed = np.float32(0)
            for item in range(first_word, end_word):
                number = names.words[np.uint64(item)]
                seen = memo[number & (len(memo) - 1)]
                if seen.number != number + 1:
                    _see(words, special, relatives, closeness, len(query), number, seen)
                    seen.product = word_product(words, number, keys, weights) / norm
                key, product, weight = key + seen.hash, product + seen.product, weight + seen.weight
                missed, missed_weight = missed + seen.missing, missed_weight + seen.missing * seen.weight
                missed_optional += seen.missing * seen.weight * seen.optional
                rarest, rarest_missed = max(rarest, seen.weight), max(rarest_missed, seen.missing * seen.weight)
                most_missed = max(most_missed, seen.missing)
                marker_missed = max(marker_missed, seen.missing * np.float32(seen.is_marker))
                name_is_negated |= seen.is_negation
                if seen.relative >= 0:
                    for at in range(len(asked)):
                        asked[at].matched = max(asked[at].matched, closeness[seen.relative + at])
                        asked[at].derived = max(asked[at].derived, is_derived[seen.relative + at])
            head_matched = asked[len(asked) - 1].matched
            covered = through_synonyms = optional = markers_missed = 0.0
            for at in range(len(asked)):
                each = asked[at]
                covered += each.share * each.matched
                through_synonyms += each.share * each.matched * (1 - each.derived)
                optional += each.share * each.optional * (1 - each.matched)
                markers_missed += query[at].is_marker * (1 - each.matched)
                each.in_entity, each.matched, each.derived = max(each.in_entity, each.matched), 0.0, 0.0

            written, same_letters = names.spellings[name, 0], names.spellings[name, 1] == form.letters
            # Words may move, but numbers may not: COL4A6 is not COL6A4.
            shuffled = key == query_key and numbers > 1 and not same_letters and _is_shuffled(names, name, query)
            exact = same_letters or (key == query_key and not shuffled)
            inexact, same_case, is_canonical = not exact, written == form.written, name == first_name
            # The KB's capitals count too: "mm" is a doubtful use of "MM".
            acronym = form.is_acronym or (form.is_short and written == form.in_capitals)
            row.cosine = 1.0 if exact else product / names.norms[name]
            row.cosine_cubed = row.cosine * row.cosine * row.cosine
            row.name_covered = 1.0 if exact else 1 - missed_weight / weight
            row.both_covered = 1.0 if exact else covered * row.name_covered
            row.through_synonyms = inexact * through_synonyms
            row.name_words_missed = inexact * np.log(np.float32(1) + missed)
            row.query_optional = inexact * optional
            row.name_optional = inexact * missed_optional / weight
            row.query_marker_missed = inexact & (shuffled | (markers_missed > 0.5))
            row.name_marker_missed = inexact & (shuffled | (marker_missed > 0.5))
            row.markers_conflict = row.query_marker_missed * row.name_marker_missed
            row.name_rarest_word, row.name_rarest_missed = rarest, inexact * rarest_missed
            row.negation_differs = inexact & (name_is_negated != is_negated)
            row.only_modifiers = inexact * has_telling_head * (1 - most_missed) * (1 - head_matched)
            row.exact, row.same_letters = exact, same_letters
            row.qualified = inexact & (names.spellings[name, 2] == form.letters)
            row.exact_canonical = exact & is_canonical
            row.exact_in_other_order = exact & (not same_letters) & (len(query) > 1)
            row.acronym, row.acronym_same_case, row.acronym_inexact = acronym, acronym & same_case, acronym & inexact
            row.short_other_case = form.is_short & form.is_lower & exact & (not same_case)
            row.canonical = row.both_covered * is_canonical
            row.exact_as_a_whole = exact & (not acronym) & (form.origin == _WHOLE) & (not start.is_split)
            row.exact_part = exact & (form.origin == _PART) & (len(query) > 1)
            logit = _logit(choice, scratch, 0)
            if logit > best_logit:
                best_name, best_logit = name, logit
                _copy(scratch, 0, scratch, _WIDTH)
            best_cosine, agreements = max(best_cosine, row.cosine), agreements + row.both_covered
            fewest_words = min(fewest_words, end_word - first_word)

        chosen.entity_covers_query = 0.0
        for each in asked:
            chosen.entity_covers_query += each.share * each.in_entity
            each.in_entity = 0.0
        chosen.entity_cosine, chosen.entity_mean_agreement = best_cosine, agreements / (end_name - first_name)
        chosen.entity_names, chosen.entity_brevity = np.log(np.float32(end_name - first_name)), 1 / fewest_words
        logit = _logit(choice, scratch, _WIDTH)
        if is_first or logit > logits[position]:
            logits[position], best[position].entity = logit, entity
            best[position].name, best[position].form = best_name, form.number
            _copy(scratch, _WIDTH, values, position * _WIDTH)


@compiled
def _closeness(readings: Readings, reading: int) -> tuple[Array, Array, Array]:
    """A hash table of the reading's relatives. For each slot and word: how close, and whether by its spelling."""
    start, end = readings.starts[reading], readings.starts[reading + 1]
    count, width = 0, end.words - start.words
    for each in readings.kin[start.kin : end.kin]:
        count += each.kinship != ALIKE
    relatives = np.zeros(table_size(count), np.int32)
    closeness, is_derived = np.zeros(len(relatives) * width, np.float32), np.zeros(len(relatives) * width, np.float32)
    first = start.kin
    for at, word in enumerate(readings.words[start.words : end.words]):
        for each in readings.kin[first : first + word.kin]:
            if each.kinship != ALIKE:
                place = slot(relatives, each.word + 1)
                relatives[place], closeness[place * width + at] = each.word + 1, each.closeness
                is_derived[place * width + at] = each.kinship <= MISSPELT
        first += word.kin
    return relatives, closeness, is_derived


@step
def _see(
    words: WordTables, special: SpecialWords, relatives: Array, closeness: Array, width: int, number: int, seen: Any
) -> None:
    place = slot(relatives, number + 1)
    seen.number, seen.relative, seen.missing = number + 1, -1, 1.0
    if relatives[place]:
        seen.relative = place * width
        for at in range(place * width, place * width + width):
            seen.missing = min(seen.missing, 1 - closeness[at])
    seen.hash, seen.optional = words.hashes[number], np.sqrt(words.optional[number])
    seen.weight = _weight(words, number, _holds(special.generic_heads, number))
    seen.is_marker, seen.is_negation = words.is_marker[number], _holds(special.negations, number)


@step
def _holds(numbers: Array, number: int) -> bool:
    found = False
    for at in range(len(numbers)):
        found |= numbers[at] == number
    return found


@step
def _weight(words: WordTables, number: int, is_generic_head: bool) -> float:
    """How much a word says, from near 0 for a word in every entity's names to 1 for a word in none."""
    count = words.entity_counts[number] if number >= 0 else 0
    weight = 1 - np.log(np.float32(1 + count)) / words.highest_idf
    return weight * _GENERIC_HEAD_WEIGHT if is_generic_head else weight


@step
def _is_shuffled(names: NameTables, name: int, query: Array) -> bool:
    """Whether a name with the query's words has its numbers in another order."""
    expected = 0
    for item in range(names.word_offsets[name], names.word_offsets[name + 1]):
        for at in range(len(query)):
            if query[at].is_number and query[at].number == names.words[item]:
                while not query[expected].is_number:
                    expected += 1
                if query[expected].number != names.words[item]:
                    return True
                expected += 1
                break
    return False


@step
def _logit(choice: Array, values: Array, start: int) -> float:
    first = second = third = fourth = np.float32(0)  # four sums do not wait for each other
    for at in range(0, _NAME_WIDTH, 4):
        first += choice[at] * values[np.uint64(start + at)]
        second += choice[at + 1] * values[np.uint64(start + at + 1)]
        third += choice[at + 2] * values[np.uint64(start + at + 2)]
        fourth += choice[at + 3] * values[np.uint64(start + at + 3)]
    return (first + second) + (third + fourth)  # type: ignore[return-value]


@step
def _copy(source: Array, start: int, target: Array, target_start: int) -> None:
    for at in range(_WIDTH):
        target[np.uint64(target_start + at)] = source[np.uint64(start + at)]
