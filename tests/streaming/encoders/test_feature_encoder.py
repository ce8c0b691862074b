import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from spacy_clusterlink.streaming.encoders.encoder import StreamMention
from spacy_clusterlink.streaming.encoders.features import FeatureEncoder
from spacy_clusterlink.streaming.memory.vector_index import VectorIndex

TEXTS = ["mercury is a toxic toxic metal", "mercury is a small planet", "mercurial is a tool", "venus is a planet"]


def skip_bigrams(name):
    padded = f" {name} "
    return [padded[i] + padded[j] for i in range(len(padded)) for j in (i + 1, i + 2) if j < len(padded)]


@pytest.mark.parametrize("training", [TEXTS[:3], []])
def test_similarity_is_the_weighted_mean_of_surface_and_context_cosines(training):
    names = [text.split()[0] for text in TEXTS]
    surface = CountVectorizer(analyzer=skip_bigrams, binary=True).fit_transform(names)
    context = TfidfVectorizer(analyzer=str.split, use_idf=bool(training)).fit(training or TEXTS).transform(TEXTS)
    encoder, index = FeatureEncoder(), VectorIndex()
    encoder.fit(training)
    vectors = [encoder.encode(text, [StreamMention(0, text.index(" "))])[0].vector for text in TEXTS]
    rows = [index.add(vector) for vector in vectors]
    found = np.array([index.dots(vector)[rows] for vector in vectors])
    assert found == pytest.approx(0.8 * cosine_similarity(surface) + 0.2 * cosine_similarity(context), abs=1e-6)
