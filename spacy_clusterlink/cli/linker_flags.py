"""The flags that choose a linker, which `link` and `serve` share."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import typer
from spacy.language import Language

from ..errors import ClusterlinkError
from ..io.documents.records import MAX_TEXT_LENGTH
from ..io.name_lists import read_names
from ..linking.linker import Linker, RecordLinker, configure_finders, configure_kb_components
from ..linking.records import kb_fields
from ..linking.settings import DEFAULT_NIL_THRESHOLD, LinkerSettings
from ..pipeline.label_learner import LabelLearner
from ..pipeline.pipeline_linker import linker_of
from ..streaming.second_look import SecondLook
from ..types import Record
from .options import parsed_types
from .pipelines import configure_linkers, model_pipeline

Kb = Annotated[str | None, typer.Option("--kb", metavar="KB", help="A KB file, an index folder or public:NAME.")]
Model = Annotated[
    str | None,
    typer.Option(metavar="PIPELINE", help="A spaCy pipeline. With --kb it finds the mentions; alone it links too."),
]
NoNil = Annotated[bool, typer.Option("--no-nil", help="Link every mention, however unlikely.")]
NilThreshold = Annotated[
    float | None, typer.Option(metavar="P", help=f"Abstain below this score. [default: {DEFAULT_NIL_THRESHOLD}]")
]
Independent = Annotated[bool, typer.Option("--independent", help="Link each mention without clustering.")]
Ancestors = Annotated[bool, typer.Option("--ancestors", help="Add the ids above each linked entity.")]
Xrefs = Annotated[bool, typer.Option("--xrefs", help="Add each linked entity's codes in other KBs.")]
TopK = Annotated[int, typer.Option(min=0, metavar="N", help="Add each mention's N best candidates.")]
Explain = Annotated[bool, typer.Option("--explain", help="Add each mention's path and runners-up.")]
Discover = Annotated[
    bool, typer.Option("--discover", help="Cluster unlinked mentions across documents, by the options below.")
]


class OpenLinker(NamedTuple):
    linker: RecordLinker
    nlp: Language | None  # the pipeline of `--model`
    max_length: int  # of a text
    second_look: SecondLook | None  # which the linker's records must then get


@dataclass(frozen=True, kw_only=True)
class LinkerFlags:
    kb: str | None
    model: str | None
    settings: Record  # from `given_settings`
    lang: str | None
    under: list[str] | None
    nested: bool
    ignore_names: str | None
    ancestors: bool
    xrefs: bool
    negation: bool
    attributes: list[str] | None
    top_k: int
    explain: bool
    max_length: int | None
    may_look_again: bool  # it is for `--discover`, and no threshold will be tuned

    def open(self) -> OpenLinker:
        """From the files as they are now."""
        ignored = [] if self.ignore_names is None else read_names(self.ignore_names)
        nlp = None if self.model is None else model_pipeline(self.model, self.max_length)
        # The second look is fitted to the default linker, and reads its explanations.
        looks_again = self.may_look_again and self.kb is not None and self.settings.keys() <= {"types"}
        looks_again &= nlp is None or not any(isinstance(pipe, LabelLearner) for _, pipe in nlp.pipeline)
        explain = self.explain or looks_again
        linker: RecordLinker
        if nlp is None:
            linker = Linker(
                self.kb,
                lang=self.lang or "en",
                under=self.under,
                nested=self.nested,
                ignore_names=ignored,
                top_k=self.top_k,
                explain=explain,
                negation=self.negation,
                **self.settings,
            )
        else:
            configure_linkers(nlp, str(self.model), self.kb, self.top_k, self.settings)
            configure_kb_components(nlp, self.lang, self.under or None)
            configure_finders(nlp, self.nested or None, ignored, self.settings.get("nil_threshold"))
            linker = linker_of(
                nlp,
                top_k=self.top_k,
                explain=explain,
                negation=self.negation or None,
                attributes=self.attributes or (),
            )
        linker.kb_fields = kb_fields(ancestors=self.ancestors, xrefs=self.xrefs)
        longest = (self.max_length or MAX_TEXT_LENGTH) if nlp is None else nlp.max_length
        second_look = SecondLook(linker.indexes()[0], linker.kb_fields, self.explain) if looks_again else None
        return OpenLinker(linker, nlp, longest, second_look)


def check_has_linker(kb: str | None, model: str | None) -> None:
    if kb is None and model is None:
        raise ClusterlinkError("There is nothing to link to. Give --kb, --model or both.")


def given_settings(no_nil: bool, nil_threshold: float | None, independent: bool, types: list[str] | None) -> Record:
    """The linker's settings that flags ask for. A `--model` keeps its own for the rest."""
    settings: Record = {}
    if no_nil or nil_threshold is not None:
        settings |= {"nil": not no_nil, "nil_threshold": nil_threshold}
    if independent:
        settings["independent"] = True
    if types:
        settings["types"] = parsed_types(types)
    LinkerSettings(**settings)  # so that a bad value is refused before any slow work
    return settings
