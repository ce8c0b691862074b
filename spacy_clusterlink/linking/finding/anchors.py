"""Prepare a KB's names for the kernel that aligns them with text."""

import re

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...kernels.anchors import Anchors, first_names
from ...kernels.records import CUT
from ...text.names import punctuated
from ...text.names.legal_forms import LAST_WORDS, split_legal_forms
from ...text.normalize import FUNCTION_WORDS, content_words, name_words, spelled_words_of_each
from ...types import Array

_NOTE = re.compile(r" (\([^()]+\)|\[[^\[\]]+\])$")
_NAMES_AT_ONCE = 10_000


def anchors_of(lexicon: Lexicon) -> Anchors:
    index = lexicon.index
    is_free = np.zeros(len(index.word_hashes), np.uint8)
    is_free[lexicon.vocabulary.numbers(lexicon.language.function_words)] = True
    is_first = first_names(index.by_words.keys, index.by_words.rows.astype(np.int32, copy=False))
    return Anchors(lexicon.words, lexicon.names, is_free, is_first, _kept(lexicon))


def bare(name: str) -> str:
    """The name without a closing note in brackets, or a legal form: "Asthma (disorder)", "Kelmar GmbH & Co. KG"."""
    return name[: note.start()] if (note := _NOTE.search(name)) else split_legal_forms(punctuated(name))[0]


def _kept(lexicon: Lexicon) -> Array:
    """How many words each name has when it is `bare`, or 0 if that is all of them."""
    index = lexicon.index
    lengths, kept = np.diff(index.name_words.offsets), np.zeros(len(index.name_entities), np.uint8)
    is_form = np.zeros(len(index.word_hashes), bool)
    is_form[lexicon.vocabulary.numbers({key for form in LAST_WORDS for key in content_words(form)[-1:]})] = True
    ends_in_form = is_form[index.name_words.columns[index.name_words.offsets[1:] - 1]] | index.names.end_with(b".")
    for chosen, lengths_of in ((ends_in_form, _words_before_forms), (index.names.end_with(b")]"), _words_before_notes)):
        numbers = np.flatnonzero(chosen & (lengths > 1) & (lengths < CUT))
        for start in range(0, len(numbers), _NAMES_AT_ONCE):
            batch = numbers[start : start + _NAMES_AT_ONCE]
            counts = lengths_of(index.names.take(batch), lengths[batch])
            kept[batch] = np.where((counts > 0) & (counts < lengths[batch]), counts, 0)
    return kept


def _words_before_forms(names: list[str], _: Array) -> Array:
    splits = ((name, *split_legal_forms(punctuated(name))) for name in names)
    return np.array(
        [len(name_words(rest)) if forms and name.startswith(rest[:1]) else 0 for name, rest, forms in splits]
    )


def _words_before_notes(names: list[str], lengths: Array) -> Array:
    notes = [note[1] if (note := _NOTE.search(name)) else "" for name in names]
    return lengths - [sum(word not in FUNCTION_WORDS for word in words) for words in spelled_words_of_each(notes)]
