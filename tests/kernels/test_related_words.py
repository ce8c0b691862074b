"""The words that may stand for a word, against a pass over all the words of an index."""

import random
from operator import attrgetter

import numpy as np
import pytest

from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.lexicon import Lexicon
from spacy_clusterlink.kernels import pieces
from spacy_clusterlink.kernels.records import RELATED, TOKEN, Relation
from spacy_clusterlink.linking.finding.pieces import Pieces
from spacy_clusterlink.text.morphology import derivations

STEMS = ["ska", "skal", "skalt", "skaltor", "skaltorv", "skaltorvin", "skaltorvemb", "skaltorw", "mirt", "mirt" * 70]
ENDINGS = ["", "a", "ic", "al", "ion", "ity", "ation", "iform", "tic", "se", "q", "qq", "qqq", "qqqq", "ic" * 3, "я"]


def opens_alike(word, other):
    pairs = (word, other), (other, word)
    return (
        min(len(word), len(other)) >= 6
        and word.isascii()
        and all(b.startswith(a[: max(6, len(a) - 3)]) for a, b in pairs)
    )


@pytest.fixture
def lexicon(make_kb):
    words = random.Random(0).sample([stem + ending for stem in STEMS for ending in ENDINGS], 90)
    return Lexicon(open_index(make_kb(**{f"E{number}": word for number, word in enumerate(words)})))


def test_derived_words_and_those_that_open_alike_are_all_found(lexicon):
    held = set(lexicon.index.words)

    def derived(related):
        related = np.frombuffer(related, RELATED)
        return set(lexicon.index.words.take(related["word"][related["relation"] == Relation.DERIVED]))

    for word in (stem + ending for stem in STEMS for ending in ENDINGS):
        expected = derivations(word) & held
        assert derived(lexicon.analysed([word], 0)[0].related) == expected, word
        assert lexicon.related_words.has_derived(word) == bool(expected)
        stand_ins = lexicon.related_words.stand_ins(word, lexicon.vocabulary.number(word), [], False, 0.25)
        assert derived(stand_ins) == expected | {other for other in held - {word} if opens_alike(word, other)}, word


def test_a_piece_has_a_token_for_each_word_and_outlives_the_cache(lexicon):
    read = Pieces(lexicon, frozenset({"very"}))
    first = read(["Skaltor2", "and", "VERY"])
    assert [np.frombuffer(piece.tokens, TOKEN)[["opens", "is_free", "is_conjunction"]].tolist() for piece in first] == [
        [(1, 0, 0), (0, 0, 0)],
        [(1, 1, 1)],
        [(1, 0, 0)],
    ]
    assert [(piece.keys, piece.case, piece.is_stop_word) for piece in first] == [
        (("skaltor", "2"), pieces.Case.TITLE, False),
        ((), pieces.Case.LOWER, True),
        (("very",), pieces.Case.UPPER, True),
    ]
    read(list(map(str, range(50_001))))
    again = read(["Skaltor2", "and", "VERY"])
    fields = attrgetter("tokens", "related", "keys", "case", "zipf", "is_stop_word", "is_known", "is_marker")
    assert list(map(fields, again)) == list(map(fields, first)) and again[0] is not first[0]


def one_edit_from(word):
    """After the second letter."""
    cuts = [(word[:at], word[at:]) for at in range(2, len(word) + 1)]
    changed = {head + letter + tail[skipped:] for head, tail in cuts for letter in ["", *"klя"] for skipped in (0, 1)}
    return (changed | {head + tail[1::-1] + tail[2:] for head, tail in cuts}) - {word}


def test_the_words_within_one_edit_of_an_unknown_word_are_all_found(make_kb):
    rng = random.Random(0)
    words = ["".join(rng.choices("klя", k=rng.randint(5, 8))) for _ in range(900)]
    lexicon = Lexicon(open_index(make_kb(**{f"E{number}": word for number, word in enumerate(words[:600])})))
    held = set(lexicon.index.words)
    for word in [*words[550:], *(word[:4] + "z" + word[5:] for word in words[:50])]:
        related = np.frombuffer(lexicon.analysed([word], 0)[0].related, RELATED)
        found = lexicon.index.words.take(related["word"][related["relation"] == Relation.MISSPELT])
        assert set(found) == (one_edit_from(word) & held if len(word) > 5 and word not in held else set()), word
