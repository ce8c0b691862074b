"""Make the linker that a command's flags ask for, and import the code that it names."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import import_file

from ..errors import ClusterlinkError, bad_input, first_sentence
from ..io.pipelines import loaded_pipeline
from ..linking.settings import DEFAULT_K
from ..pipeline.cluster_linker import ClusterLinker
from ..pipeline.label_learner import LabelLearner
from ..pipeline.learn_pipeline import use_kb
from ..pipeline.neighbours import Stage
from ..pipeline.tfidf_candidates import TfidfCandidates
from ..pipeline.trained_pipe import TrainedPipe


def model_pipeline(model: str, max_length: int | None) -> Language:
    nlp = loaded_pipeline(model)
    nlp.max_length = max_length or nlp.max_length
    return nlp


def _replace_linkers(nlp: Language, kb: str, top_k: int) -> None:
    """Put one linker for the KB in place of the pipeline's linkers and their trained parts."""
    stages: list[Any] = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Stage)]
    for name, pipe in nlp.components:
        if isinstance(pipe, ClusterLinker | TfidfCandidates | TrainedPipe):
            nlp.remove_pipe(name)
    config = {"kb": kb, "overwrite": True, "k": max(top_k, DEFAULT_K)}
    nlp.add_pipe("cluster_linker", config=config | {"spans_key": stages[-1].spans_key if stages else None})


def configure_linkers(nlp: Language, model: str, kb: str | None, top_k: int, settings: dict[str, Any]) -> None:
    if kb is not None and any(isinstance(pipe, LabelLearner) for _, pipe in nlp.pipeline):
        use_kb(nlp, kb)
    elif kb is not None:
        _replace_linkers(nlp, kb, top_k)
    if not any(isinstance(pipe, ClusterLinker) for _, pipe in nlp.pipeline):
        raise bad_input(model, None, "the pipeline has no cluster_linker", "Give --kb as well")
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, ClusterLinker):
            pipe.settings = replace(pipe.settings, **settings)
        elif isinstance(pipe, TfidfCandidates) and "types" in settings:
            pipe.types = settings["types"]


def check_attributes(attributes: list[str] | None, model: str | None) -> None:
    if attributes and model is None:
        raise ClusterlinkError("--attributes writes what a spaCy pipeline sets on its spans. Give one as --model.")


def import_code(path: Path) -> None:
    try:
        import_file("clusterlink_user_code", path)
    except Exception as error:
        fault = f"the code does not run ({type(error).__name__}: {first_sentence(error)})"
        raise bad_input(path, getattr(error, "lineno", None), fault, "Name a Python file that imports") from error
