"""Lexical evidence that a query means an entity: one row of features for each of the entity's names."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..kb.lexicon import Kinship, Lexicon, Word, key_of
from ..kb.name_search import trigram_vector
from ..kb.spellings import spelling
from ..kb.storage import Array, owners, positions, row_items
from ..text.morphology import AILMENTS
from ..text.normalize import NEGATIONS, is_acronym, is_marker, name_words
from .queries import Origin, Query

_AILMENT_WEIGHT = 0.5  # "injury" may be rare in a KB, but it says little


class NameEvidence(NamedTuple):
    features: dict[str, Array]  # each of shape (readings, names)
    forms: Array  # the query's form that each reading comes from
    offsets: Array  # where each entity's names start
    names: Array  # their numbers in the index


class _Names:
    """The names of some entities, laid out word by word."""

    def __init__(self, lexicon: Lexicon, entities: Array) -> None:
        index = lexicon.index
        self.numbers, self.entity_offsets = row_items(index.entity_names, entities)
        self.entity = owners(self.entity_offsets)
        items, offsets = row_items(index.name_words.offsets, self.numbers)
        self.starts, self.lengths = offsets[:-1], np.diff(offsets)
        self.vocabulary, self.word_at = np.unique(index.name_words.columns[items], return_inverse=True)
        self.optional = index.word_optional[self.vocabulary]
        is_ailment = positions(lexicon.ailments, self.vocabulary) >= 0
        self.weights = lexicon.weights(self.vocabulary) * np.where(is_ailment, _AILMENT_WEIGHT, 1)
        self.is_marker = index.word_is_marker[self.vocabulary]
        self.is_negated = self.best(positions(lexicon.negations, self.vocabulary) >= 0)
        self.keys = self.total(index.word_hashes[self.vocabulary])
        self.norms = index.name_norms[self.numbers]
        self.spellings = index.name_spellings[self.numbers]

    def total(self, by_word: Array) -> Array:
        return np.add.reduceat(by_word[..., self.word_at], self.starts, axis=-1)

    def best(self, by_word: Array) -> Array:
        return np.maximum.reduceat(by_word[..., self.word_at], self.starts, axis=-1)

    def best_of_entity(self, by_name: Array) -> Array:
        return np.maximum.reduceat(by_name, self.entity_offsets[:-1], axis=-1)[..., self.entity]


def name_evidence(lexicon: Lexicon, query: Query, entities: Array) -> NameEvidence:
    names = _Names(lexicon, entities)
    rows, forms = [], []
    for form, (text, origin) in enumerate(query.forms):
        for is_split, words in enumerate(lexicon.readings(text)):
            flags = {other.name.lower(): origin == other for other in Origin if other != Origin.WHOLE}
            row = _features(lexicon, text, words, names) | flags | {"split": is_split}
            row["exact_as_a_whole"] = row["exact"] & ~row["acronym"] & (origin == Origin.WHOLE and not is_split)
            row["exact_part"] = row["exact"] & (origin == Origin.PART and len(words) > 1)
            rows.append(row)
            forms.append(form)
    features = {name: np.empty((len(rows), len(names.numbers)), np.float32) for name in rows[0]}
    for position, row in enumerate(rows):
        for name, values in row.items():
            features[name][position] = values
    return NameEvidence(features, np.array(forms), names.entity_offsets, names.numbers)


def _numbers(words: Iterable[str]) -> list[str]:
    return [word for word in words if word.isdigit()]


def _features(lexicon: Lexicon, text: str, words: list[Word], names: _Names) -> dict[str, Array]:
    closeness = np.zeros((len(words), len(names.vocabulary)), np.float32)
    derived = np.zeros_like(closeness)
    for row, word in enumerate(words):
        at = positions(names.vocabulary, word.relatives)
        closeness[row, at[at >= 0]] = word.closeness[at >= 0]
        derived[row, at[at >= 0]] = word.kinships[at >= 0] <= Kinship.MISSPELT
    weights = np.array([word.weight * (_AILMENT_WEIGHT if word.text in AILMENTS else 1) for word in words], np.float32)
    optional = np.array([word.optional for word in words], np.float32)
    markers = np.array([is_marker(word.text) for word in words], np.float32)
    shares = weights / weights.sum()
    matched = names.best(closeness)
    missing = 1 - closeness.max(axis=0)
    name_weight = names.total(names.weights)

    written, letters, _ = spelling(text)
    same_words = names.keys == key_of(words)
    same_letters = names.spellings[:, 1] == letters
    # Words may move, but numbers may not: COL4A6 is not COL6A4.
    numbers, shuffled = _numbers(word.text for word in words), np.zeros_like(same_words)
    for name in np.flatnonzero(same_words & ~same_letters) if len(numbers) > 1 else ():
        shuffled[name] = _numbers(name_words(lexicon.index.names[names.numbers[name]])) != numbers
    exact = (same_words & ~shuffled) | same_letters
    products = lexicon.trigram_products(*trigram_vector(words))[names.vocabulary]
    cosine = np.where(exact, 1, names.total(products) / names.norms)
    inexact = ~exact
    query_covered = np.where(exact, 1, shares @ matched)
    name_covered = np.where(exact, 1, 1 - names.total(missing * names.weights) / name_weight)
    same_case = names.spellings[:, 0] == written
    # The KB's capitals count too: "mm" is a doubtful use of "MM".
    acronym = is_acronym(text) | ((len(text) <= 4) & (names.spellings[:, 0] == spelling(text.upper()).written))
    counts = np.diff(names.entity_offsets)
    agreement = query_covered * name_covered
    is_canonical = np.arange(len(exact)) == names.entity_offsets[names.entity]
    query_marker_missed = inexact & (shuffled | (markers @ (1 - matched) > 0.5))
    name_marker_missed = inexact & (shuffled | (names.best(missing * names.is_marker) > 0.5))
    has_telling_head = len(words) > 1 and words[-1].text not in AILMENTS and not is_marker(words[-1].text)
    return {
        "cosine": cosine,
        "cosine_cubed": cosine**3,
        "name_covered": name_covered,
        "both_covered": agreement,
        "through_synonyms": inexact * (shares @ (matched * (1 - names.best(derived)))),
        "name_words_missed": inexact * np.log1p(names.total(missing)),
        "query_optional": inexact * ((shares * np.sqrt(optional)) @ (1 - matched)),
        "name_optional": inexact * names.total(missing * names.weights * np.sqrt(names.optional)) / name_weight,
        "query_marker_missed": query_marker_missed,
        "name_marker_missed": name_marker_missed,
        "markers_conflict": query_marker_missed & name_marker_missed,
        "name_rarest_word": names.best(names.weights),
        "name_rarest_missed": inexact * names.best(missing * names.weights),
        "negation_differs": inexact & (names.is_negated != any(word.text in NEGATIONS for word in words)),
        "only_modifiers": inexact * (1 - names.best(missing)) * (1 - matched[-1]) * has_telling_head,
        "exact": exact,
        "same_letters": same_letters,
        "qualified": inexact & (names.spellings[:, 2] == letters),
        "exact_canonical": exact & is_canonical,
        "exact_in_other_order": exact & ~same_letters & (len(words) > 1),
        "one_word": np.full(len(exact), len(words) == 1),
        "acronym": acronym,
        "acronym_same_case": acronym & same_case,
        "acronym_inexact": acronym & inexact,
        "short_other_case": (len(text) <= 4 and text.islower()) & exact & ~same_case,
        "canonical": agreement * is_canonical,
        "entity_covers_query": shares @ names.best_of_entity(matched),
        "entity_cosine": names.best_of_entity(cosine),
        "entity_mean_agreement": (np.add.reduceat(agreement, names.entity_offsets[:-1]) / counts)[names.entity],
        "entity_names": np.log(counts)[names.entity],
        "entity_brevity": names.best_of_entity(1 / names.lengths),
    }
