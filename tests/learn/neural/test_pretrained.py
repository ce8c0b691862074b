"""Encoders whose folders are shaped like that of BioBERT v1.1."""

import json
import logging
import os
import re
import string

import pytest
import safetensors.torch
import torch
import transformers
from helpers import ROOT

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.learn.neural.text_encoder import TextEncoder, token_means

pytestmark = pytest.mark.slow

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_letters]
SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture
def published(tmp_path):
    """No model type, no tokenizer's config, a cased vocabulary, and pickled weights with the pretraining heads."""
    folder, config = tmp_path / "published", {"vocab_size": len(VOCABULARY), **SIZES}
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n")
    torch.save(transformers.BertForPreTraining(transformers.BertConfig(**config)).state_dict(), weights(folder))
    return folder


def weights(folder):
    return folder / "pytorch_model.bin"


def with_safetensors(folder, without="nothing"):
    kept = {name: value.clone() for name, value in torch.load(weights(folder)).items() if without not in name}
    safetensors.torch.save_file(kept, folder / "model.safetensors", {"format": "pt"})
    return str(folder)


def pieces(encoder, text):
    return [VOCABULARY[id_] for id_ in encoder.pieces(text).ids]


def test_pickled_weights_are_refused_with_the_cure(published):
    with pytest.raises(ClusterlinkError, match=r"model\.safetensors.*how to convert"):
        TextEncoder.pretrained(str(published), max_tokens=8)


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ClusterlinkError, match=r"no such folder.*how to convert"):
        TextEncoder.pretrained("./biobert", max_tokens=8)


def test_the_manuals_conversion_gives_the_papers_config_its_cased_encoder(published, tmp_path, monkeypatch):
    code = re.search(r"```python\n(import os.*?)```", (ROOT / "docs" / "training.md").read_text("utf-8"), re.DOTALL)[1]
    folder = re.search(r'^encoder = "(.*)"', (ROOT / "configs" / "paper-linker.cfg").read_text(), re.MULTILINE)[1]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISABLE_SAFETENSORS_CONVERSION", "1")
    exec(code.replace("dmis-lab/biobert-base-cased-v1.1", published.name), {})
    encoder = TextEncoder.pretrained(folder, max_tokens=8)
    assert pieces(encoder, "A a") == ["A", "a"]
    table = torch.load(weights(published))["bert.embeddings.word_embeddings.weight"]
    assert torch.equal(encoder.transformer.get_input_embeddings().weight, table)


def test_a_model_that_names_no_type_or_case_loads_cased_and_quietly(published, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    encoder = TextEncoder.pretrained(with_safetensors(published), max_tokens=8)
    assert pieces(encoder, "A a") == pieces(TextEncoder.from_blueprint(encoder.blueprint()), "A a") == ["A", "a"]
    assert "UNEXPECTED" not in caplog.text
    transformers.BertModel.from_pretrained(published)
    assert "cls." in caplog.text  # others still get the library's report


def test_a_stated_case_holds(published):
    (published / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    assert pieces(TextEncoder.pretrained(with_safetensors(published), max_tokens=8), "A a") == ["a", "a"]


def test_an_uncased_vocabulary_lowers_the_text(published):
    (published / "vocab.txt").write_text("\n".join(VOCABULARY[:31]) + "\n")
    assert pieces(TextEncoder.pretrained(with_safetensors(published), max_tokens=8), "A a") == ["a", "a"]


def test_missing_weights_are_refused_but_for_the_pooler(published):
    assert TextEncoder.pretrained(with_safetensors(published, without="pooler"), max_tokens=8).width == 8
    with pytest.raises(ClusterlinkError, match="lacks 2 of its weights"):
        TextEncoder.pretrained(with_safetensors(published, without="intermediate"), max_tokens=8)


def test_the_conversion_service_is_off_while_a_model_loads(published, monkeypatch):
    variable, load, values = "DISABLE_SAFETENSORS_CONVERSION", transformers.AutoModel.from_pretrained, []

    def watched(*arguments, **settings):
        values.append(os.environ.get(variable))
        return load(*arguments, **settings)

    monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", watched)
    TextEncoder.pretrained(with_safetensors(published), max_tokens=8)
    assert values == ["1"] and variable not in os.environ


def test_progress_shows_only_when_it_is_asked_for(published, capsys):
    encoder = TextEncoder.pretrained(with_safetensors(published), max_tokens=8).eval()
    inputs = [encoder.pieces.joined(encoder.pieces("a b").ids)]
    with encoder.showing_progress("Reading"):
        encoder(inputs, token_means)
    assert "Reading: 100%" in capsys.readouterr().err
    encoder(inputs, token_means)
    assert capsys.readouterr().err == ""
