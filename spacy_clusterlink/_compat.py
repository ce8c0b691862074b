"""Optional dependencies. Nothing outside `ml/` imports them, and `ml/` is imported only where it is used."""

from importlib.util import find_spec

from .errors import ClusterlinkError

_NEURAL = ("torch", "spacy_transformers", "faiss", "safetensors")


def require_neural(user: str) -> None:
    if missing := [module for module in _NEURAL if find_spec(module) is None]:
        raise ClusterlinkError(
            f"'{user}' needs {', '.join(missing)}. Install the neural extra: in a clone, pip install \".[neural]\"."
        )
