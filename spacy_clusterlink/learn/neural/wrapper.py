"""Put a torch module inside a Thinc model, so that spaCy's optimiser trains it, and save it as safetensors."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import safetensors.torch
import torch
from thinc.api import Model, PyTorchShim
from torch import nn


def weights_of(module: nn.Module) -> bytes:
    return safetensors.torch.save({name: value.cpu().clone() for name, value in module.state_dict().items()})


def with_weights(module: nn.Module, weights: bytes, device: object = None) -> nn.Module:
    module.load_state_dict(safetensors.torch.load(weights))
    return module


class _Shim(PyTorchShim):
    def __init__(self, module: nn.Module) -> None:
        # Thinc's own serialiser would write a pickle.
        super().__init__(module, serialize_model=weights_of, deserialize_model=with_weights)
        self.module = module  # Thinc keeps it private, and changes it only in place


def attach(model: Model, module: nn.Module) -> None:
    """Make `module` what `model` runs, on Thinc's current device."""
    model.shims[:] = [_Shim(module)]


def module_of(model: Model) -> Any:
    return cast(_Shim, model.shims[0]).module


def run(model: Model, inputs: Any, is_train: bool) -> tuple[np.ndarray, Callable[[np.ndarray], None]]:
    """The module's output as a NumPy array, and a function that takes that array's gradient."""
    module = module_of(model)
    if module.training != is_train:
        module.train(is_train)
    with torch.set_grad_enabled(is_train):
        output = module(inputs)
    return output.detach().cpu().numpy(), lambda gradient: output.backward(torch.as_tensor(gradient).to(output))
