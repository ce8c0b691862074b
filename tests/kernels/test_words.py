"""The kernels that handle words, against the patterns and the recursion that they stand for."""

import math
import random
import re
from functools import cache

import numpy as np
import pytest

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.kernels.long_forms import opening_costs
from spacy_clusterlink.linking.finding.page import read_page
from spacy_clusterlink.linking.finding.pieces import Pieces, case_of
from spacy_clusterlink.text.normalize import UNSPACED, plain, spelled_words, split_plain

PARTS = [*"IVXabeAEsS12_'+%#-.,;&|( \t\n\x1c\x00", "II", "'s", "  ", "&amp;", "cell", "DNA", "Dr", ". "]


def texts(seed, parts=PARTS):
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(5000)]


def test_ascii_text_has_the_words_that_the_patterns_give():
    for text in texts(0):
        by_patterns = plain(np.str_(text))  # a subclass takes no short cut
        assert plain(text) == by_patterns
        assert spelled_words(text) == spelled_words(np.str_(text)) == split_plain(by_patterns), text


def test_a_text_has_the_pieces_that_the_pattern_gives():
    letter, marks = rf"[^\W_{UNSPACED}]", "\u0301\u093f\u3099"
    pattern = re.compile(rf"{letter}+(?:[{marks}]+{letter}*|\u00ad{letter}+)*(?:['’]s\b)?|[^\W_]\u3099?|[+%#]")
    for text in texts(1, [*PARTS, *marks, *"é²क\u00ad’か心・"]):
        page = read_page(text.replace("\n", " "), bool)
        expected = [(found[0], *found.span()) for found in pattern.finditer(text)]
        assert list(zip(page.pieces, page.starts, page.ends, strict=True)) == expected, text
        assert len(page.gaps) == len(expected) + 1


def test_a_reader_that_remembers_pieces_cuts_the_same_page(tmp_path):
    kb = KnowledgeBase.build([Entity("1", "cell DNA")], tmp_path / "kb")
    reader, rng = Pieces(kb.searcher().lexicon, frozenset()), random.Random(2)
    many = " ".join("".join(rng.choices("abcdeé心", k=rng.randint(1, 7))) for _ in range(30_000))  # some share a slot
    for text in [*texts(2), many, many]:
        expected, page = read_page(text, bool), read_page(text, bool, reader)
        assert (page.pieces, page.starts, page.gaps) == (expected.pieces, expected.starts, expected.gaps)


def test_latin_words_have_the_case_that_the_rule_gives():
    for text in texts(3, [*"abzAZ1é-"]):
        assert case_of(text) == case_of(np.str_(text)), text  # a subclass takes no short cut


def least_costs(letters, words, symbols, skipping, reaching):
    @cache
    def from_word(letter, index):
        if index == len(words):
            return sum(0.9 if c.isdigit() else 2.2 for c in letters[letter:])
        costs = [skipping[index] + from_word(letter, index + 1)]
        if letter < len(letters):
            costs += [opening(letter, index), *(1.3 + after(letter, index, at) for at in range(1, len(words[index])))]
            costs += [0.9 + from_word(letter + 1, index)] if letters[letter].isdigit() else []
        return min(costs) + reaching[index]

    def opening(letter, index):
        forms = [form for form in (symbols[index], (symbols[index] or "")[:1]) if form]
        spelled = [from_word(letter + len(form), index + 1) for form in forms if letters.startswith(form, letter)]
        return min([after(letter, index, 0), *spelled])

    def after(letter, index, position):
        if letter == len(letters) or words[index][position] != letters[letter]:
            return math.inf
        later = range(position + 1, len(words[index]))
        costs = [(0.15 if at == position + 1 else 0.5) + after(letter + 1, index, at) for at in later]
        return min([from_word(letter + 1, index + 1), *costs])

    return [opening(0, index) for index in range(len(words))]


def test_the_costs_of_a_short_form_are_the_least_of_all_alignments():
    rng = random.Random(0)
    for _ in range(500):
        words = ["".join(rng.choices("abc1", k=rng.randint(1, 5))) for _ in range(rng.randint(1, 5))]
        per_word = [rng.choices(options, k=len(words)) for options in ([None, None, "ab"], [0.15, 0.9], [0.0, 0.5])]
        arguments = "".join(rng.choices("abc1", k=rng.randint(1, 4))), words, *per_word
        assert opening_costs(*arguments) == pytest.approx(least_costs(*arguments))
