import numpy as np
import pytest

from spacy_clusterlink.learn.labels import GoldDocument, GoldSpan
from spacy_clusterlink.learn.neural.tagger import Tagger
from spacy_clusterlink.learn.tagging.tags import Tags, answers

STARTS, ENDS = range(0, 12, 2), range(1, 13, 2)  # of the letters in "a b c d e f"


def test_ignored_text_and_spans_without_ids_teach_nothing():
    spans = (GoldSpan(0, 3, "", ("x",)), GoldSpan(4, 5, "", None), GoldSpan(8, 9, "", ()))
    right, is_known = answers(GoldDocument("a b c d e f", spans, ignored=((6, 9),)), STARTS, ENDS)
    assert right.tolist() == [[1, 1, 0], [1, 0, 1], [0, 0, 0], [0, 0, 0], [1, 1, 1], [0, 0, 0]]
    assert is_known.tolist() == [True, True, False, False, True, True]


def test_stretches_may_overlap_but_never_cross_a_piece_outside():
    sure = np.array([[1, 1, 0], [1, 1, 1], [1, 0, 1], [0, 0, 0], [1, 0, 1], [0, 1, 1]])
    stretches = dict(Tags(STARTS, ENDS, 20.0 * sure - 10).stretches())
    assert stretches == dict.fromkeys([(0, 3), (0, 5), (2, 3), (2, 5)], pytest.approx(1, abs=0.001))


def test_windows_end_with_sentences_and_show_capitals(tiny_encoder):
    tagger = Tagger.pretrained(tiny_encoder, layers=1)
    text = "A" + "b" * 58 + ". " + "c.d " * 60
    pieces = tagger.encoder.pieces(text)
    inputs, places = zip(*tagger.windows(text, pieces), strict=True)
    assert [(each.start, each.stop) for each in places] == [(0, 60), (60, 154), (154, 240)]
    assert inputs[0].segments[:3] == [0, 1, 0] and not any(inputs[1].segments)
    assert tagger.tags(text).logits.shape == (240, 3) and len(tagger.encoder.transformer.encoder.layer) == 1
