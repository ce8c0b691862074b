"""Load a Hugging Face encoder and its tokenizer, with no pickle and no request but for the model's own files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertConfig, BertTokenizerFast, PretrainedConfig
from transformers.models.auto.tokenization_auto import get_tokenizer_config

# Otherwise transformers asks a service to convert a model that has only pickled weights.
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_CASED_SHARE = 0.01  # of a vocabulary's words. An uncased one has none with a capital.


def load_pretrained(source: str) -> tuple[Any, Any]:
    """The transformer and the tokenizer. BERT's first format, which BioBERT has, names no model type and no case."""
    if (source.startswith(".") or Path(source).is_absolute()) and not Path(source).is_dir():
        raise FileNotFoundError("there is no such folder")
    is_typed = "model_type" in PretrainedConfig.get_config_dict(source)[0]
    config_cls, tokenizer_cls = (AutoConfig, AutoTokenizer) if is_typed else (BertConfig, BertTokenizerFast)
    with _quiet_and_unconverted():
        loaded = huggingface_from_pretrained(source, {"use_fast": True}, {}, config_cls, _WithoutPickles, tokenizer_cls)
    tokenizer = loaded.tokenizer
    is_lowered_by_default = getattr(tokenizer, "do_lower_case", False) and not _states_case(source)
    if is_lowered_by_default and _is_cased(tokenizer):
        tokenizer = tokenizer_cls.from_pretrained(source, use_fast=True, do_lower_case=False)
    return loaded.transformer, tokenizer


def _states_case(source: str) -> bool:
    return "do_lower_case" in get_tokenizer_config(source)


def _is_cased(tokenizer: Any) -> bool:
    words = [piece for piece in tokenizer.get_vocab() if piece.isascii() and piece.isalpha()]
    return sum(not word.islower() for word in words) > _CASED_SHARE * len(words)


class _WithoutPickles:
    @staticmethod
    def from_pretrained(source: str, **settings: Any) -> Any:
        model, report = AutoModel.from_pretrained(
            source, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **settings
        )
        if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
            raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}")
        return model


@contextmanager
def _quiet_and_unconverted() -> Iterator[None]:
    """transformers would list the weights of the pretraining heads, which no encoder uses."""
    verbosity, conversion = transformers.logging.get_verbosity(), os.environ.get(_NO_CONVERSION)
    transformers.logging.set_verbosity_error()
    os.environ[_NO_CONVERSION] = "1"
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        del os.environ[_NO_CONVERSION]
        if conversion is not None:
            os.environ[_NO_CONVERSION] = conversion
