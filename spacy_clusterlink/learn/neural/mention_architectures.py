"""The registered architectures of `mention_encoder`. Each only records its settings, so none needs torch."""

from collections.abc import Callable
from typing import Any

from spacy.util import registry
from thinc.api import Model

from ...errors import ClusterlinkError

_LEAST = {"max_tokens": 8, "entity_tokens": 8, "width": 1, "negatives": 0}


def _forward(model: Model, batch: Any, is_train: bool) -> tuple[Any, Callable[..., Any]]:
    from .wrapper import run

    return run(model, batch, is_train)


def _model(kind: str, encoder: str | None, **settings: Any) -> Model:
    for name, least in _LEAST.items():
        if settings.get(name, least) < least:
            raise ClusterlinkError(f"'{name}' of the mention encoder is {settings[name]}. Give at least {least}.")
    return Model(kind, _forward, attrs={"encoder": encoder, "settings": {"kind": kind, **settings}})


@registry.architectures("spacy_clusterlink.TrainedNames.v1")
def trained_names(encoder: str | None = None, max_tokens: int = 32, negatives: int = 8192, snap: float = 0.75) -> Model:
    if not 0 <= snap <= 1:
        raise ClusterlinkError(f"'snap' of the mention encoder is {snap}. Give a cosine from 0 to 1.")
    return _model("trained-names", encoder, max_tokens=max_tokens, negatives=negatives, snap=snap)


@registry.architectures("spacy_clusterlink.MaskedLM.v1")
def masked_lm(encoder: str | None = None, max_tokens: int = 128) -> Model:
    return _model("mlm", encoder, max_tokens=max_tokens)


@registry.architectures("spacy_clusterlink.Relic.v1")
def relic(encoder: str | None = None, max_tokens: int = 128, width: int = 256, negatives: int = 4096) -> Model:
    return _model("relic", encoder, max_tokens=max_tokens, width=width, negatives=negatives)


@registry.architectures("spacy_clusterlink.Blink.v1")
def blink(encoder: str | None = None, max_tokens: int = 128, entity_tokens: int = 128) -> Model:
    return _model("blink", encoder, max_tokens=max_tokens, entity_tokens=entity_tokens)
