"""Prepare a KB's names for the kernel that aligns them with text."""

import re

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...kernels.anchors import Anchors, first_names
from ...kernels.records import CUT
from ...text.names import punctuated
from ...text.names.legal_forms import LAST_WORDS, split_legal_forms
from ...text.normalize import content_words, name_words
from ...types import Array

_NOTE = re.compile(r" (\([^()]+\)|\[[^\[\]]+\])$")
_NAMES_AT_ONCE = 50_000


def anchors_of(lexicon: Lexicon) -> Anchors:
    index = lexicon.index
    # Finding reads most of the index and holds this table besides. For given spans, a limit would cost more time.
    index.folder.pages.limit()
    is_free = np.zeros(len(index.word_hashes), np.uint8)
    is_free[lexicon.vocabulary.numbers(lexicon.language.function_words)] = True
    is_first = first_names(index.by_words.keys, index.by_words.rows.astype(np.int32, copy=False))
    index.folder.pages.trim()
    return Anchors(lexicon.words, lexicon.names, is_free, is_first, _kept(lexicon))


def bare(name: str) -> str:
    """The name without a closing note in brackets, or a legal form: "Asthma (disorder)", "Kelmar GmbH & Co. KG"."""
    return name[: note.start()] if (note := _NOTE.search(name)) else split_legal_forms(punctuated(name))[0]


def _kept(lexicon: Lexicon) -> Array:
    """How many words each name has when it is `bare`, or 0 if that is all of them."""
    index = lexicon.index
    kept, is_form = np.zeros(len(index.name_entities), np.uint8), np.zeros(len(index.word_hashes), bool)
    is_form[lexicon.vocabulary.numbers({key for form in LAST_WORDS for key in content_words(form)[-1:]})] = True
    for start in range(0, len(kept), _NAMES_AT_ONCE):
        offsets = index.name_words.offsets[start : start + _NAMES_AT_ONCE + 1]
        lengths, last = np.diff(offsets), index.names.last_bytes(np.arange(start, start + len(offsets) - 1))
        ends_in_form = is_form[index.name_words.columns[offsets[1:] - 1]] | (last == ord("."))
        ends_in_note = (last == ord(")")) | (last == ord("]"))
        for chosen, lengths_of in ((ends_in_form, _words_before_forms), (ends_in_note, _words_before_notes)):
            places = np.flatnonzero(chosen & (lengths > 1) & (lengths < CUT))
            counts = lengths_of(index.names.take(start + places), lengths[places])
            kept[start + places] = np.where((counts > 0) & (counts < lengths[places]), counts, 0)
        index.folder.pages.trim()
    return kept


def _words_before_forms(names: list[str], _: Array) -> Array:
    splits = ((name, *split_legal_forms(punctuated(name))) for name in names)
    return np.array(
        [len(name_words(rest)) if forms and name.startswith(rest[:1]) else 0 for name, rest, forms in splits]
    )


def _words_before_notes(names: list[str], lengths: Array) -> Array:
    notes = (note[1] if (note := _NOTE.search(name)) else "" for name in names)
    return lengths - [len(content_words(note)) for note in notes]
