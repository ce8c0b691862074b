"""The shortcuts of inference, against the Hugging Face model reading one input at a time."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from spacy_clusterlink.learn.neural import precision
from spacy_clusterlink.learn.neural.text_encoder import TextEncoder, first_token, token_means
from spacy_clusterlink.learn.neural.word_pieces import Input

SIZES = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
LENGTHS = {"even": [12] * 9 + [11], "uneven": [*range(1, 9)] * 5 + [40, 120], "one": [3]}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def encoder_of(kind="bert", **settings):
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **SIZES, intermediate_size=32, initializer_range=0.2, **settings)
    return TextEncoder(AutoModel.from_config(config), None).eval()


def inputs_of(lengths):
    random = np.random.default_rng(0)
    inputs = [Input(random.integers(2, 50, n).tolist(), sorted(random.integers(0, 2, n).tolist())) for n in lengths]
    return [*inputs, inputs[0], Input(inputs[0].ids, [1 - segment for segment in inputs[0].segments])]


def one_by_one(encoder, inputs, pooling):
    def states(each):
        has_segments = hasattr(encoder.transformer.config, "type_vocab_size")
        segments = {"token_type_ids": torch.tensor([each.segments])} if has_segments else {}
        return encoder.transformer(torch.tensor([each.ids]), **segments).last_hidden_state

    return torch.cat([pooling(states(each), [each]) for each in inputs])


def tokens_read(encoder, inputs, pooling):
    """By the first layer's feed-forward network, and by the last's."""
    counts = []
    for layer in encoder.transformer.encoder.layer:
        layer.intermediate.register_forward_pre_hook(lambda _, given: counts.append(given[0].shape[:2].numel()))
    encoder(inputs, pooling)
    return sum(counts[::2]), sum(counts[1::2])


@pytest.mark.parametrize(
    "kind, settings",
    [(kind, {}) for kind in ("bert", "electra", "roberta", "xlm-roberta", "distilbert")]
    + [("bert", {"attn_implementation": "eager"}), ("bert", {"is_decoder": True})],
)
@torch.no_grad()
def test_shortcuts_change_no_result(kind, settings):
    encoder = encoder_of(kind, **settings)
    for inputs in map(inputs_of, LENGTHS.values()):
        for pooling in (first_token, token_means):
            torch.testing.assert_close(
                encoder(inputs, pooling), one_by_one(encoder, inputs, pooling), atol=2e-5, rtol=0
            )


def test_shortcuts_save_tokens():
    even, uneven = inputs_of(LENGTHS["even"]), inputs_of(LENGTHS["uneven"][:-1])
    assert tokens_read(encoder_of(), even, first_token) == (11 * 12, 11)  # one of the 12 is a repeat
    assert tokens_read(encoder_of(), uneven, token_means)[0] < 1.05 * sum(len(each.ids) for each in uneven)
    assert tokens_read(encoder_of().train(), even, first_token) == (12 * 12, 12 * 12)


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    """A CPU is made to use the types that a recent GPU does."""
    if request.param == "cpu":
        types = {False: torch.float16, True: torch.bfloat16}
        monkeypatch.setattr(precision, "half_type", lambda device, is_training: types[is_training])
    return request.param


def in_float32(compute):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(precision, "half_type", lambda device, is_training: None)
        return compute()


@pytest.mark.parametrize("lengths", ["even", "uneven"])
@torch.no_grad()
def test_mixed_precision_is_close_to_float32(device, lengths):
    encoder, inputs = encoder_of().to(device), inputs_of(LENGTHS[lengths])
    found, exact = encoder(inputs, first_token), in_float32(lambda: encoder(inputs, first_token))
    assert found.dtype == torch.float32 and 0 < (found - exact).abs().max() < 0.02


@torch.no_grad()
def test_an_overflow_is_computed_again_in_float32(device):
    encoder, inputs = encoder_of().to(device), inputs_of(LENGTHS["even"])
    encoder.transformer.encoder.layer[0].intermediate.dense.weight *= 1e6
    found = encoder(inputs, token_means)
    assert found.isfinite().all() and torch.equal(found, in_float32(lambda: encoder(inputs, token_means)))


def test_mixed_precision_gives_nearly_the_gradients_of_float32(device):
    encoder = encoder_of(hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0).to(device).train()
    weights = encoder.transformer.encoder.layer[0].intermediate.dense.weight

    def gradient():
        return torch.autograd.grad(encoder(inputs_of(LENGTHS["even"]), token_means)[:, 0].sum(), weights)[0].flatten()

    assert torch.cosine_similarity(gradient(), in_float32(gradient), dim=0) > 0.99


@pytest.mark.parametrize("capability, trains_in", [((7, 5), None), ((8, 0), torch.bfloat16), ((9, 0), torch.bfloat16)])
def test_the_type_follows_the_device(monkeypatch, capability, trains_in):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    found = [precision.half_type(torch.device(d), is_training=t) for d in ("cuda:0", "cpu") for t in (True, False)]
    assert found == [trains_in, torch.float16, None, None]
