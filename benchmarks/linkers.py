"""Index a KB or link documents with one system, in a new process, and measure it. For the other benchmarks to call."""

import contextlib
import gc
import io
import json
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

import spacy

from spacy_clusterlink import KnowledgeBase
from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.io.documents.batches import full_batches
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.records import InputRecord
from spacy_clusterlink.kb.cache import entities_of, open_index
from spacy_clusterlink.pipeline.pipeline_linker import PipelineLinker, linker_of
from spacy_clusterlink.types import Record

OURS, IN_SPACY, SCISPACY, GILDA = "clusterlink", "clusterlink in spaCy", "scispaCy", "Gilda"
HASTY = "scispaCy, ef_search=20"  # its default is 200, but an index that it has only just built searches like this

Linker = Callable[[Iterable[InputRecord]], Iterable[Record]]
Figures = dict[str, float]


def ours(kb: Path, folder: Path, *, in_spacy: bool = False) -> Linker:
    """As the command runs. `in_spacy` makes a Doc of each text, and sets every attribute of every span."""
    nlp = spacy.blank("en")
    nlp.add_pipe("cluster_linker", config={"kb": str(folder / OURS), "nil": False})
    linker = PipelineLinker(nlp) if in_spacy else linker_of(nlp)
    return lambda documents: (record for batch in full_batches(documents) for record in linker.link_batch(batch))


def with_abbreviations(best_ids: Callable[[list[str]], list[str | None]]) -> Linker:
    """Both peers link strings, and get scispaCy's abbreviation detector in front."""
    nlp = spacy.blank("en")
    nlp.add_pipe("abbreviation_detector")
    warnings.filterwarnings("ignore", r"\[W036\]")  # it warns for each text with no abbreviation

    def link(documents: Iterable[InputRecord]) -> Iterable[Record]:
        for record in (document.record for document in documents):
            long_forms = {short.text: short._.long_form.text for short in nlp(record["text"])._.abbreviations}
            names = [record["text"][span["start"] : span["end"]] for span in record["spans"]]
            ids = best_ids([long_forms.get(name, name) for name in names]) if names else []
            yield record | {"spans": [span | {"kb_id": id_} for span, id_ in zip(record["spans"], ids, strict=True)]}

    return link


def scispacy(kb: Path, folder: Path, ef_search: int | None = None) -> Linker:
    """Builds its index if the folder has none, and otherwise loads it."""
    from scispacy import candidate_generation, linking, linking_utils

    # scispaCy 0.6.2 stores float16 matrices, which current SciPy cannot hold.
    candidate_generation.scipy_supports_sparse_float16 = lambda: True
    candidate_generation.numpy = SimpleNamespace(**vars(candidate_generation.numpy) | {"float16": "float32"})
    entities = [
        linking_utils.Entity(e.concept_id, e.canonical_name, list(e.aliases), list(e.types)) for e in entities_of(kb)
    ]
    (folder / SCISPACY).mkdir(exist_ok=True)
    with contextlib.redirect_stdout(io.StringIO()):
        their_kb = linking_utils.KnowledgeBase(entities)
        linker = linking.EntityLinker.from_kb(their_kb, ann_index_out_dir=str(folder / SCISPACY))
    if ef_search:
        linker.candidate_generator.ann_index.setQueryTimeParams({"efSearch": ef_search})

    def best(candidates: list[Any]) -> str | None:
        return min(((-max(c.similarities), c.concept_id) for c in candidates), default=(0, None))[1]

    return with_abbreviations(lambda names: list(map(best, linker.candidate_generator(names, linker.k))))


def gilda(kb: Path, folder: Path) -> Linker:
    """It has no index, and reads the KB at each start."""
    from gilda import Grounder, Term
    from gilda.process import normalize

    terms = [
        Term(normalize(name), name, "KB", entity.concept_id, entity.canonical_name, status, "kb")
        for entity in entities_of(kb)
        for status, names in (("name", [entity.canonical_name]), ("synonym", entity.aliases))
        for name in names
    ]
    grounder = Grounder(terms)
    return with_abbreviations(lambda names: [next((m.term.id for m in grounder.ground(n)), None) for n in names])


LOADERS = {
    OURS: ours,
    IN_SPACY: partial(ours, in_spacy=True),
    SCISPACY: scispacy,
    HASTY: partial(scispacy, ef_search=20),
    GILDA: gilda,
}


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(system: str, kb: Path, folder: Path, corpus: Path | None = None) -> Figures:
    if system in (SCISPACY, HASTY, GILDA):
        import scispacy.abbreviation  # noqa: F401
    spacy.blank("en")  # every system pays this once
    started = time.perf_counter()
    if corpus is None:
        KnowledgeBase.build(entities_of(kb), folder / OURS) if system == OURS else LOADERS[system](kb, folder)
        return {"index_s": time.perf_counter() - started, "index_mb": peak_mb()}
    link = LOADERS[system](kb, folder)
    figures = {"load_s": time.perf_counter() - started}
    gc.collect()
    gc.freeze()  # so that no system is timed sweeping what it loaded
    started = time.perf_counter()
    ids = [span["kb_id"] for record in link(read_documents([corpus])) for span in record["spans"]]
    seconds = time.perf_counter() - started
    figures |= {"rate": len(ids) / seconds, "peak_mb": peak_mb()}
    scores, predicted = LinkingScores(open_index(folder / OURS)), iter(ids)
    for record in (document.record for document in read_documents([corpus])):
        spans = [span | {"kb_id": next(predicted), "candidates": []} for span in record["spans"]]
        scores.add(record, record | {"spans": spans})
    return figures | {"accuracy": scores.summary()["accuracy"]}


def in_new_process(system: str, *paths: Path) -> Figures:
    """`measure`, with every cache cold but the system's file cache."""
    command = [sys.executable, "-W", "ignore", __file__, system, *map(str, paths)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def medians(runs: list[Figures]) -> Figures:
    rates = [run["rate"] for run in runs if "rate" in run]
    spread = {"slowest": min(rates), "fastest": max(rates)} if rates else {}
    return {name: median(run[name] for run in runs) for name in runs[0]} | spread


if __name__ == "__main__":
    print("\n" + json.dumps(measure(sys.argv[1], *map(Path, sys.argv[2:]))))
