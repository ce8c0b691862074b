"""Open a saved spaCy pipeline."""

from os import PathLike, fspath

import spacy
from spacy.language import Language
from spacy.pipeline import TrainablePipe

from ..errors import ClusterlinkError, bad_input, first_sentence
from .documents.records import MAX_TEXT_LENGTH


def loaded_pipeline(model: str | PathLike[str]) -> Language:
    try:
        nlp = spacy.load(fspath(model))
    except ClusterlinkError:
        raise
    except Exception as error:  # a pipeline can fail to load in any way that its components can
        cure = "Name an installed spaCy pipeline or its folder"
        raise bad_input(model, None, f"the pipeline does not load ({first_sentence(error)})", cure) from error
    # spaCy's own limit on a text's length is there for the memory of its models.
    if not any(isinstance(pipe, TrainablePipe) and not _is_ours(pipe) for _, pipe in nlp.pipeline):
        nlp.max_length = MAX_TEXT_LENGTH
    return nlp


def _is_ours(pipe: object) -> bool:
    return type(pipe).__module__.startswith("spacy_clusterlink")
