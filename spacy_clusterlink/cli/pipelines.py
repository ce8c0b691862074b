"""Load the pipelines and the code that a command names."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import EntryPoints
from pathlib import Path

import catalogue  # type: ignore[import-untyped]
import spacy
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.util import import_file

from ..errors import ClusterlinkError, bad_input, first_sentence
from ..io.documents.records import MAX_TEXT_LENGTH


def blank_pipeline() -> Language:
    with _without_plugin("spacy_transformers"):  # it takes seconds to import, and only a model can use it
        nlp = spacy.blank("en")
    nlp.max_length = MAX_TEXT_LENGTH
    return nlp


@contextmanager
def _without_plugin(package: str) -> Iterator[None]:
    """Each new pipeline imports every installed factory, so the next one that is made still finds the package's."""
    installed = catalogue.AVAILABLE_ENTRY_POINTS
    points = (point for group in installed.groups for point in installed.select(group=group))
    catalogue.AVAILABLE_ENTRY_POINTS = EntryPoints(p for p in points if p.module.partition(".")[0] != package)
    try:
        yield
    finally:
        catalogue.AVAILABLE_ENTRY_POINTS = installed


def loaded_pipeline(model: str) -> Language:
    try:
        return spacy.load(model)
    except ClusterlinkError:
        raise
    except Exception as error:  # a pipeline can fail to load in any way that its components can
        cure = "Name an installed spaCy pipeline or its folder"
        raise bad_input(model, None, f"the pipeline does not load ({first_sentence(error)})", cure) from error


def length_limit(nlp: Language, wanted: int | None) -> int:
    """Sets the longest text that the pipeline takes. spaCy's default is there for the memory of its own models."""
    has_model = any(
        isinstance(pipe, TrainablePipe) and not type(pipe).__module__.startswith("spacy_clusterlink")
        for _, pipe in nlp.pipeline
    )
    nlp.max_length = wanted or (nlp.max_length if has_model else MAX_TEXT_LENGTH)
    return nlp.max_length


def import_code(path: Path) -> None:
    try:
        import_file("clusterlink_user_code", path)
    except Exception as error:
        fault = f"the code does not run ({type(error).__name__}: {first_sentence(error)})"
        raise bad_input(path, getattr(error, "lineno", None), fault, "Name a Python file that imports") from error
