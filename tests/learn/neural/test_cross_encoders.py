"""The models against section 3.2 of Angell et al., computed here with the Hugging Face model alone."""

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from spacy_clusterlink.learn.neural.cross_encoder_model import cross_encoders
from spacy_clusterlink.learn.neural.wrapper import module_of
from spacy_clusterlink.learn.scoring.graph import Batch, Marked

FIRST, SECOND = Marked("a ", "bc", " d"), Marked("", "e", " f g")


@pytest.fixture(scope="module")
def model(tiny_encoder):
    return cross_encoders(tiny_encoder, max_tokens=32).initialize()


def states(folder, markers, tokens):
    """`<` and `>` stand for the markers."""
    tokenizer, bert = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    tokens = tokens.split()
    bert.get_input_embeddings().weight.data[tokenizer.convert_tokens_to_ids(["<", ">"])] = markers.data
    segments = [int(position > tokens.index("[SEP]")) for position in range(len(tokens))]
    return bert(torch.tensor([tokenizer.convert_tokens_to_ids(tokens)]), token_type_ids=torch.tensor([segments]))[0][0]


def test_psi_is_a_linear_layer_on_the_first_token(model, tiny_encoder):
    module = module_of(model)
    expected = module.entity_head(
        states(tiny_encoder, module.for_entities.markers, "[CLS] a < b ##c > d [SEP] x y [SEP]")[0]
    )
    # The longer pair makes the first one padded.
    found = model.predict(Batch(entities=[(SECOND, "a much longer description"), (FIRST, "x y")]))
    assert found[1] == pytest.approx(expected.item(), abs=1e-5)


def test_phi_is_the_mean_of_both_orders(model, tiny_encoder):
    module = module_of(model)
    forward = states(tiny_encoder, module.for_mentions.markers, "[CLS] a < b ##c > d [SEP] < e > f g [SEP]")
    backward = states(tiny_encoder, module.for_mentions.markers, "[CLS] < e > f g [SEP] a < b ##c > d [SEP]")
    orders = torch.stack(
        [torch.cat([forward[3:5].mean(0), forward[9]]), torch.cat([backward[2], backward[9:11].mean(0)])]
    )
    found = torch.tensor(model.predict(Batch(mentions=[(FIRST, SECOND), (SECOND, FIRST)]))).sigmoid()
    assert found.tolist() == pytest.approx([module.mention_head(orders).sigmoid().mean().item()] * 2, abs=1e-6)


def test_the_two_models_share_no_weights(model):
    module = module_of(model)
    entity, mention = ({p.data_ptr() for p in each.parameters()} for each in (module.for_entities, module.for_mentions))
    assert entity.isdisjoint(mention)
