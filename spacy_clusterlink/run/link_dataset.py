"""The Python face of `clusterlink link --ray`."""

import os
from collections.abc import Iterable

from spacy.language import Language

from ..errors import ClusterlinkError

PathLike = str | os.PathLike[str]


def link_dataset(
    nlp: Language,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    address: str | None = None,
    n_process: int | None = None,
    top_k: int = 0,
    explain: bool = False,
    ancestors: bool = False,
    xrefs: bool = False,
    negation: bool | None = None,
    attributes: Iterable[str] = (),
    skip_bad: bool = False,
) -> int:
    """Link files or folders of documents on a Ray cluster, and return how many were written.

    `output` is a file, or for a shard from each input file, a folder: one that is empty, or a string that ends in "/".
    A `streaming_coref` in the pipeline sees the documents in order, in this process, and keeps what it has seen.
    If the program is connected to Ray, that cluster is used. Otherwise `address` names one, or is "local".
    """
    # spaCy imports this package for every pipeline, and few of them need these.
    from ..io.documents.destination import Destination
    from ..io.documents.readers import Reading
    from ..linking.records import kb_fields
    from ..pipeline.cluster_linker import ClusterLinker
    from ..pipeline.pipeline_linker import linker_of, stream_pipe_of
    from .links import check_link_paths, write_linked
    from .workers import workers_on

    names = [os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if not names:
        raise ClusterlinkError("There is nothing to link. Give a file or a folder of documents.")
    if not any(isinstance(pipe, ClusterLinker) for _, pipe in nlp.pipeline):
        raise ClusterlinkError("The pipeline has no cluster_linker. Add one with nlp.add_pipe.")
    if top_k < 0 or (n_process is not None and n_process < 1):
        raise ClusterlinkError("Give an n_process from 1, and a top_k from 0.")
    destination = Destination(os.fspath(output), None)
    path, format_ = destination.path, destination.format
    check_link_paths(names, path, format_, on_ray=True)
    reading = Reading(skip_bad=skip_bad, max_length=nlp.max_length, keeps_layout=destination.keeps_layout)
    linker = linker_of(nlp, top_k=top_k, explain=explain, negation=negation, attributes=attributes)
    linker.kb_fields = kb_fields(ancestors=ancestors, xrefs=xrefs)
    with workers_on(address or os.environ.get("RAY_ADDRESS") or "local", n_process) as workers:
        return write_linked(linker, stream_pipe_of(nlp), names, reading, path, format_, workers)
