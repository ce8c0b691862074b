import numpy as np
import pytest
from helpers import clusters, marked
from stream_models import initialized

from spacy_clusterlink.streaming.encoders.encoder import StreamMention
from spacy_clusterlink.streaming.encoders.neural import Passage
from spacy_clusterlink.streaming.memory.vector_index import VectorIndex


def cosine(nlp, *texts):
    """Of the last two marked mentions."""
    encoder, index = nlp.get_pipe("streaming_coref").stream.encoder, VectorIndex()
    docs = [marked(nlp, text) for text in texts]
    *_, first, second = (
        e for d in docs for e in encoder.encode(d.text, [StreamMention(s.start_char, s.end_char) for s in d.ents])
    )
    return index.add(first.vector) or index.dots(second.vector)[0]


def test_the_hybrid_is_the_mean_of_the_surface_and_neural_cosines(tiny_encoder):
    nlp = initialized("hybrid", tiny_encoder)
    rows = nlp.get_pipe("mention_encoder").vectors([Passage("ab", 0, 2, "ab"), Passage("ac", 0, 2, "ac")])
    surface = 2 / 5  # " ab " has " a", "ab", "b ", " b" and "a ". With " ac " it shares the first and the last.
    assert cosine(nlp, "{ab}", "{ac}") == pytest.approx((surface + np.dot(*rows)) / 2, abs=1e-6)


def test_trained_names_reads_full_names_and_prefers_one_document(tiny_encoder):
    nlp = initialized("trained-names", tiny_encoder, snap=1.0)
    assert cosine(nlp, "{polymerase chain reaction} ({PCR})") == pytest.approx(1)
    assert cosine(nlp, "the {polymerase chain reaction}", "by {PCR}") == pytest.approx(0.93)


def test_trained_names_parts_numbers_and_contrasts_that_the_model_confuses(tiny_encoder):
    nlp = initialized("trained-names", tiny_encoder, max_tokens=8, snap=0.0)
    text = "{diabetes type 1}, {diabetes type 2}, {diabetes, acute}, {diabetes, chronic}, {Diabetes Type 1}"
    assert clusters(nlp, text) == [0, 1, 2, 3, 0]
