"""A stream's settings: checked, given their defaults, and compared with those of a stored stream."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from spacy.util import registry

from ..errors import ClusterlinkError
from .encoders.encoder import Encoder
from .encoders.features import FeatureEncoder
from .encoders.names import NameEncoder
from .encoders.neural import NEURAL_ENCODERS, FindModel
from .encoders.registered import RegisteredEncoder

DEFAULT_LIMIT = 100_000
ENCODERS: dict[str, Callable[[], Encoder]] = {"names": NameEncoder, "features": FeatureEncoder}
ALGORITHMS = ("constrained", "greedy", "nearest", "grinch")

DEFAULTED = ("algorithm", "policy", "threshold")  # None leaves these to the stored stream, or else to the encoder
PARTS = ("encoder", "algorithm", "policy")
Part = str | Callable[..., Any]  # a built-in name, a name in spaCy's `misc` registry, or a function


@dataclass(frozen=True)
class Settings:
    encoder: Part = "names"
    algorithm: Part | None = None
    policy: Part | None = None
    limit: int | None = DEFAULT_LIMIT
    threshold: float | None = None
    regain_ids: bool = True
    ignore_labels: bool = False
    numeric: bool = False  # it only chooses the mentions, so a stored stream does not keep it
    # The config blocks that made the parts that are functions. They identify those parts in a stored stream.
    blocks: Mapping[str, Any] = field(default_factory=dict)
    find_model: FindModel | None = None  # looks in the pipeline for a neural encoder's weights

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise ClusterlinkError(f"The limit is {self.limit}. Hold at least 1 mention, or give None for no limit.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ClusterlinkError(f"The stream's threshold is {self.threshold}. Give a similarity from 0 to 1.")
        if self.algorithm == "grinch" and self.policy in ("cache", "diversity-cache"):
            raise ClusterlinkError(f"GRINCH has no policy '{self.policy}'. Use window or diversity.")

    def make_encoder(self) -> Encoder:
        if isinstance(self.encoder, str) and self.encoder in ENCODERS:
            return ENCODERS[self.encoder]()
        # A stored stream may name a user's function that is called like a neural encoder.
        if isinstance(self.encoder, str) and self.encoder in NEURAL_ENCODERS and not registry.has("misc", self.encoder):
            return NEURAL_ENCODERS[self.encoder](self.encoder, self.find_model)
        return RegisteredEncoder(function_of("encoder", self.encoder, [*ENCODERS, *NEURAL_ENCODERS]))

    def with_defaults(self, encoder: Encoder) -> "Settings":
        policy = self.policy or ("diversity" if self.algorithm == "grinch" else "diversity-cache")
        threshold = encoder.default_threshold if self.threshold is None else self.threshold
        return replace(self, algorithm=self.algorithm or encoder.default_algorithm, policy=policy, threshold=threshold)

    def described(self) -> dict[str, Any]:
        """As JSON."""
        values = {name: value for name, value in vars(self).items() if name not in ("numeric", "blocks", "find_model")}
        for name in PARTS:
            if callable(part := values[name]):
                values[name] = self.blocks.get(name) or {"function": getattr(part, "__qualname__", type(part).__name__)}
        return json.loads(json.dumps(values, default=str))

    def differences(self, stored: Mapping[str, Any]) -> list[str]:
        """A setting in `DEFAULTED` that is None takes the stored value, which may be an earlier default."""
        return [
            f"{name} {json.dumps(stored[name])}, not {json.dumps(value)}"
            for name, value in self.described().items()
            if value != stored[name]
            and not (value is None and name in DEFAULTED and not isinstance(stored[name], dict))
        ]


def function_of(kind: str, part: Part, built_in: Collection[str]) -> Callable[..., Any]:
    if callable(part):
        return part
    if not isinstance(part, str) or not registry.has("misc", part):
        raise ClusterlinkError(
            f"There is no {kind} {json.dumps(part)}. Use {', '.join(built_in)}, or a function registered with "
            "spacy.registry.misc. A command imports your code with --code."
        )
    cure = f"Register a function that takes no arguments and returns the {kind}"
    try:
        function = registry.get("misc", part)()
    except TypeError as error:
        raise ClusterlinkError(f"'{part}' cannot be called by name alone ({error}). {cure}.") from error
    if not callable(function):
        raise ClusterlinkError(f"'{part}' returns {type(function).__name__}, which is no {kind}. {cure}.")
    return function
