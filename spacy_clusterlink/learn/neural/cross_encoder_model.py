"""The cross-encoders as a Thinc model. Importing this needs no torch, and nothing loads until it is initialised."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING

import numpy as np
from spacy.util import registry
from thinc.api import Model

from ...errors import ClusterlinkError
from ...types import Array
from ..scoring.graph import Batch

if TYPE_CHECKING:
    from .text_encoder import TextEncoder

ARCHITECTURE = "spacy_clusterlink.CrossEncoders.v1"
DEFAULT_ENCODER = "google/bert_uncased_L-2_H-128_A-2"

_LEAST_TOKENS = 16
_TINY_WIDTH = 128
_WEIGHTS = "cross-encoders.safetensors"


@registry.architectures(ARCHITECTURE)
def cross_encoders(name: str = DEFAULT_ENCODER, max_tokens: int = 48, freeze_word_pieces: bool = True) -> Model:
    if max_tokens < _LEAST_TOKENS:
        raise ClusterlinkError(f"'max_tokens' is {max_tokens}. Give the cross-encoders at least {_LEAST_TOKENS}.")
    settings = {"encoder": name, "max_tokens": max_tokens, "freeze_word_pieces": freeze_word_pieces}
    return Model("cross_encoders", _forward, init=_init, attrs=settings)


def _forward(model: Model, batch: Batch, is_train: bool) -> tuple[Array, Callable[[Array], None]]:
    from .wrapper import run

    return run(model, batch, is_train) if batch.entities or batch.mentions else (np.zeros(0), lambda gradient: None)


def _init(model: Model, X: object = None, Y: object = None) -> None:
    from .text_encoder import TextEncoder

    _attach(model, TextEncoder.pretrained(model.attrs["encoder"], max_tokens=model.attrs["max_tokens"]))


def _attach(model: Model, encoder: "TextEncoder") -> None:
    from .cross_encoders import CrossEncoders
    from .wrapper import attach

    if model.attrs["freeze_word_pieces"]:
        encoder.freeze_word_pieces()
    attach(model, CrossEncoders(encoder, deepcopy(encoder), model.attrs["max_tokens"]))


def silence(model: Model) -> None:
    from .wrapper import module_of

    module_of(model).silence()


def is_tiny(model: Model) -> bool:
    """Whether a second thread costs more than it gives."""
    from .wrapper import module_of

    return module_of(model).for_entities.width <= _TINY_WIDTH


def files_of(model: Model) -> dict[str, bytes]:
    from .wrapper import module_of, weights_of

    return module_of(model).for_entities.blueprint() | {_WEIGHTS: weights_of(module_of(model))}


def load_files(model: Model, files: Mapping[str, bytes]) -> None:
    from .text_encoder import TextEncoder
    from .wrapper import module_of, with_weights

    _attach(model, TextEncoder.from_blueprint(files))
    with_weights(module_of(model), files[_WEIGHTS])
