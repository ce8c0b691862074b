"""`clusterlink learn`"""

from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from thinc.api import Config

from ..errors import ClusterlinkError, bad_input
from ..io.documents.readers import Reading, documents_in
from ..io.name_lists import read_names
from ..io.whole_writes import whole_folder
from ..learn.from_labels.model import LearnedModel
from ..pipeline.label_learner import LabelLearner
from ..pipeline.learn_pipeline import learn_pipeline
from ..run.paths import check_outside, check_sources
from .options import IgnoreNames, ModelLang, Negation, Nested, SkipBad, TextColumn, Types, UnderIds, parsed_types
from .terminal import messages, printable

_OF_SPACY = frozenset({"config.cfg", "meta.json", "tokenizer", "vocab"})
_LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})
_LEARNER = "label_learner"


def learn(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Write the spaCy pipeline here.")],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="LABELLED", help="Documents whose spans have kb_ids, or a report's corrections."),
    ] = None,
    kb: Annotated[
        str | None, typer.Option("--kb", metavar="KB", help="A KB file, an index folder or public:NAME.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="PIPELINE", help="Go on from this pipeline. With --kb, move it to that KB."),
    ] = None,
    under: UnderIds = None,
    lang: ModelLang = None,
    nested: Nested = False,
    negation: Negation = False,
    ignore_names: IgnoreNames = None,
    types: Types = None,
    text_column: TextColumn = None,
    skip_bad: SkipBad = False,
) -> None:
    """Learn from labelled documents and corrections, for `link --model`."""
    inputs = inputs or []
    if kb is None and model is None:
        raise ClusterlinkError("There is nothing to learn for. Give --kb, --model or both.")
    check_sources([*inputs, ignore_names], None)
    check_outside(inputs, output)
    replaced = _replaced_model(output)
    nlp = learn_pipeline(
        documents_in(inputs, Reading(text_column=text_column, skip_bad=skip_bad)) if inputs else (),
        kb=kb,
        model=model,
        lang=lang,
        under=under,
        nested=nested,
        negation=negation,
        ignore_names=[] if ignore_names is None else read_names(ignore_names),
        types=parsed_types(types or []),
    )
    learned = _model_of(nlp)
    _check_keeps_corrections(learned, replaced, output)
    with whole_folder(output) as draft:
        nlp.to_disk(draft)
    names = sum(bool(mentions) for _, mentions, _ in learned.uses.values())
    counts = {"labelled documents": len(learned.documents), "names": names, "corrections": len(learned.corrections)}
    counts |= {"new entities": len(learned.entities)} if learned.entities else {}
    summary = ", ".join(f"{what}: {count:,}" for what, count in counts.items())
    messages.print(printable(f"Wrote {output} ({summary}). Give it to 'clusterlink link' as --model."))


def _model_of(nlp: Language) -> LearnedModel:
    return [pipe for _, pipe in nlp.components if isinstance(pipe, LabelLearner)][-1].learned


def _replaced_model(output: Path) -> LearnedModel:
    """Only a folder that holds a learned pipeline, and nothing else, is ever replaced."""
    if not output.exists() or (output.is_dir() and not any(output.iterdir())):
        return LearnedModel()
    if not ((output / _LEARNER).is_dir() and (output / "config.cfg").is_file()):
        raise bad_input(output, None, "this exists, and is no pipeline that 'learn' wrote", "Name a new folder")
    own = _OF_SPACY.union(Config().from_disk(output / "config.cfg", interpolate=False)["components"])
    if others := sorted(path.name for path in output.iterdir() if path.name not in own | _LITTER):
        raise bad_input(output, None, f"replacing the pipeline would delete {others[0]}", "Move that out of the folder")
    return LabelLearner(_LEARNER, None).from_disk(output / _LEARNER).learned


def _check_keeps_corrections(learned: LearnedModel, replaced: LearnedModel, output: Path) -> None:
    """A pipeline may hold the only copy of a curator's work."""
    kept, earlier = ({(c.document, c.start, c.end) for c in model.corrections} for model in (learned, replaced))
    if lost := len(earlier - kept):
        cure = f"To keep them, give --model {output}. To drop them, delete the folder first"
        raise bad_input(output, None, f"{lost:,} of this pipeline's corrections would be lost", cure)
