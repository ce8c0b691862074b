import math

import numpy as np
import pytest
import torch
from stream_models import ARCHITECTURES, initialized
from transformers import AutoModel, AutoTokenizer

from spacy_clusterlink.learn.mention_examples import Description
from spacy_clusterlink.learn.neural.mention_objectives import EntityDescriptions, EntityEmbeddings
from spacy_clusterlink.learn.neural.text_encoder import TextEncoder
from spacy_clusterlink.streaming.encoders.neural import Passage


def passage(text, start, end):
    return Passage(text, start, end, text[start:end])


def states(source, text):
    with torch.no_grad():
        return AutoModel.from_pretrained(source)(**AutoTokenizer.from_pretrained(source)(text, return_tensors="pt"))[0][
            0
        ]


def test_the_masked_lm_joins_the_first_and_last_piece_of_an_unmodified_encoder(tiny_encoder):
    pipe = initialized("mlm", tiny_encoder).get_pipe("mention_encoder")
    long = "a b c d e f g h i j k l m n o p q r s"
    rows = pipe.vectors([passage("a heart b", 2, 7), passage("x", 0, 1), passage(long, 18, 21)])
    assert rows[0] == pytest.approx(states(tiny_encoder, "a heart b")[[2, 6]].flatten(), abs=1e-5)
    assert rows[1] == pytest.approx(states(tiny_encoder, "x")[[1, 1]].flatten(), abs=1e-5)
    assert rows[2] == pytest.approx(states(tiny_encoder, "f g h i j k l m n o")[[5, 6]].flatten(), abs=1e-5)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_mentions_at_an_edge_or_longer_than_the_window_or_without_pieces_get_vectors(tiny_encoder, kind):
    pipe = initialized(kind, tiny_encoder).get_pipe("mention_encoder")
    text = "heart " + "long " * 200 + "kidney \u200b"
    places = [(0, 5), (len(text) - 8, len(text) - 2), (0, len(text)), (6, 500), (5, 6), (len(text) - 1, len(text))]
    rows = pipe.vectors([passage(text, *place) for place in places])
    assert np.linalg.norm(rows, axis=1).all()
    for place, row in zip(places, rows, strict=True):  # whatever else is in the batch
        assert pipe.vectors([passage(text, *place)])[0] == pytest.approx(row, abs=1e-5)


def test_relic_has_its_width_and_unit_length_and_sees_the_markers(tiny_encoder):
    pipe = initialized("relic", tiny_encoder, width=7).get_pipe("mention_encoder")
    rows = pipe.vectors([passage("a b", 0, 1), passage("a b", 2, 3)])
    assert rows.shape == (2, 7) and np.linalg.norm(rows, axis=1) == pytest.approx(1)
    assert not np.array_equal(*rows)


def test_a_name_near_a_training_entity_takes_its_vector(tiny_encoder):
    names = [passage(name, 0, len(name)) for name in ("kidney", "renal", "heart", "cardiac", "hearth", "fire", "zz")]
    for snap, distinct in ((0.0, range(1, 4)), (1.0, [7])):
        rows = initialized("trained-names", tiny_encoder, snap=snap).get_pipe("mention_encoder").vectors(names)
        assert len(np.unique(rows, axis=0)) in distinct


@pytest.mark.parametrize(
    ("negatives", "counts", "rival_cosines"),
    [
        (0, [1, 1, 1, 1], [[0], [0.6]]),
        (1, [0, 0, 1, 0], [[0, -1], [0.6, -0.6]]),
        (9, [1] * 4, [[0, -1, 0], [0.6, -0.6, -0.8]]),
    ],
)
def test_the_relic_loss_is_a_softmax_of_scaled_cosines(negatives, counts, rival_cosines):
    vectors = torch.nn.Parameter(torch.tensor([[2.0, 0], [0, 3], [-1, 0], [0, -1]]))
    table = EntityEmbeddings(vectors, torch.tensor(counts), negatives)
    table.scale.data.fill_(2)
    losses = [
        -math.log(math.exp(2 * gold) / sum(math.exp(2 * cosine) for cosine in (gold, *rivals)))
        for gold, rivals in zip((1, 0.8), rival_cosines, strict=True)
    ]
    assert table(torch.tensor([[1, 0], [0.6, 0.8]]), torch.tensor([0, 1])).item() == pytest.approx(sum(losses) / 2)


def test_the_blink_loss_is_a_softmax_of_dot_products_with_the_batchs_descriptions(tiny_encoder):
    encoder = TextEncoder.pretrained(tiny_encoder, max_tokens=8)
    colon = encoder.pieces(":").ids[0]
    encoder.markers.data[1] = encoder.transformer.get_input_embeddings().weight.data[colon]  # so [ENT] reads as ":"
    described = [Description("a", "b c"), Description("unused", ""), Description("d", "e f g h i j k")]
    entities = torch.stack([states(tiny_encoder, text)[0] for text in ("a : b c", "d : e f g h")])
    mentions = torch.stack([entities[0] - entities[1], entities[1] - entities[0], entities[0] - entities[1]])
    mentions /= mentions[0].square().sum()
    margins = (mentions @ (entities[0] - entities[1]) * torch.tensor([1, -1, -1])).tolist()
    expected = sum(math.log(1 + math.exp(-margin)) for margin in margins) / 3
    loss = EntityDescriptions(encoder, described, 8)(mentions, torch.tensor([0, 2, 2]))
    assert loss.item() == pytest.approx(expected, abs=1e-3) and expected != pytest.approx(math.log(2), abs=1e-2)
