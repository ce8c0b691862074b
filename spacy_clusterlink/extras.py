"""Optional dependencies. Each is imported only where it is used, after its check here."""

from importlib.util import find_spec

from spacy.language import Language

from .about import __version__
from .errors import ClusterlinkError

_NEURAL = ("torch", "spacy_transformers", "faiss", "safetensors")


def _require(user: str, extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise ClusterlinkError(
            f'{user} needs {", ".join(missing)}. Install the {extra} extra: in a clone, pip install ".[{extra}]".'
        )


def require_neural(user: str) -> None:
    _require(f"'{user}'", "neural", *_NEURAL)


def require_ray() -> None:
    _require("Linking on Ray", "ray", "ray")


def require_negation() -> None:
    _require("Negation", "negation", "negspacy")


def require_server() -> None:
    _require("The server", "serve", "fastapi", "uvicorn", "prometheus_client")


def require_parquet(source: str) -> None:
    _require(f"{source}: Parquet", "parquet", "pyarrow")


def depend_on_neural(nlp: Language, user: str) -> None:
    require_neural(user)
    depend_on(nlp, "neural")


def depend_on(nlp: Language, extra: str) -> None:
    """`spacy package` finds this package by itself, but not that a pipeline needs an extra."""
    requirement = f"spacy-clusterlink[{extra}]>={__version__}"
    if requirement not in (requirements := nlp.meta.setdefault("requirements", [])):
        requirements.append(requirement)
