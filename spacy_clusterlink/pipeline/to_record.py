"""The command's record for a `Doc`."""

from collections.abc import Iterable

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import ClusterlinkError
from ..linking.records import kb_fields
from ..linking.settings import check_top_k
from ..types import Record
from .pipeline_linker import PipelineLinker


def to_record(
    nlp: Language,
    doc: Doc,
    *,
    top_k: int = 0,
    explain: bool = False,
    ancestors: bool = False,
    xrefs: bool = False,
    negation: bool | None = None,
    attributes: Iterable[str] = (),
) -> Record:
    """The record that `clusterlink link --model` writes, for a Doc that the pipeline has annotated.

    Nothing is linked again. The pipeline says where the mentions are, and its KB gives the entities' names.
    """
    if not (isinstance(nlp, Language) and isinstance(doc, Doc)):
        raise ClusterlinkError("'to_record' takes a pipeline and a Doc that it made, as in to_record(nlp, nlp(text)).")
    check_top_k(top_k)
    linker = PipelineLinker(nlp, top_k=top_k, explain=explain, negation=negation, attributes=attributes)
    linker.kb_fields = kb_fields(ancestors=ancestors, xrefs=xrefs)
    record = linker.record_of(doc)
    return record | {"merged": dict(doc._.merged)} if doc._.merged else record
