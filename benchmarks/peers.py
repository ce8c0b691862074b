"""Time, memory and accuracy beside scispaCy and Gilda: python benchmarks/peers.py

Needs the `benchmarks` extra. Every step runs in a process of its own, one after another. Most of the time
goes on scispaCy's index, so it gets only the smaller KB.
"""

import contextlib
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import spacy

from spacy_clusterlink import KnowledgeBase
from spacy_clusterlink.corpora.readers import read_documents
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.readers import read_entities
from spacy_clusterlink.metrics.linking import LinkingScores
from spacy_clusterlink.pipeline.records import RecordLinker

DATA = Path(os.environ["CLUSTERLINK_DATA"])
CORPORA = {"medic-2012": "ncbi-disease", "cdr": "bc5cdr"}
RUNS = [("medic-2012", "scispacy"), *((kb, system) for kb in CORPORA for system in ("gilda", "index", "clusterlink"))]

Linker = Callable[[Path], list[dict[str, Any]]]


def with_abbreviations(best_ids: Callable[[list[str]], list[str | None]]) -> Linker:
    """Both peers link strings, and get scispaCy's abbreviation detector in front."""
    import scispacy.abbreviation  # noqa: F401

    nlp = spacy.blank("en")
    nlp.add_pipe("abbreviation_detector")

    def link(corpus: Path) -> list[dict[str, Any]]:
        records = [document.record for document in read_documents([corpus])]
        for record in records:
            long_forms = {short.text: short._.long_form.text for short in nlp(record["text"])._.abbreviations}
            names = [record["text"][span["start"] : span["end"]] for span in record["spans"]]
            for span, id_ in zip(record["spans"], best_ids([long_forms.get(n, n) for n in names]), strict=True):
                span["kb_id"] = id_
        return records

    return link


def scispacy(kb: Path, folder: Path) -> Linker:
    from scispacy import candidate_generation, linking, linking_utils

    # scispaCy 0.6.2 stores float16 matrices, which current SciPy cannot hold.
    candidate_generation.scipy_supports_sparse_float16 = lambda: True
    candidate_generation.numpy = SimpleNamespace(**vars(candidate_generation.numpy) | {"float16": "float32"})
    entities = [
        linking_utils.Entity(e.concept_id, e.canonical_name, list(e.aliases), list(e.types)) for e in read_entities(kb)
    ]
    folder.mkdir()
    with contextlib.redirect_stdout(io.StringIO()):
        linker = linking.EntityLinker.from_kb(linking_utils.KnowledgeBase(entities), ann_index_out_dir=str(folder))

    def best(candidates: list[Any]) -> str | None:
        return min(((-max(c.similarities), c.concept_id) for c in candidates), default=(0, None))[1]

    return with_abbreviations(lambda names: list(map(best, linker.candidate_generator(names, linker.k))))


def gilda(kb: Path, folder: Path) -> Linker:
    from gilda import Grounder, Term
    from gilda.process import normalize

    terms = [
        Term(normalize(name), name, "KB", entity.concept_id, entity.canonical_name, status, "kb")
        for entity in read_entities(kb)
        for status, names in (("name", [entity.canonical_name]), ("synonym", entity.aliases))
        for name in names
    ]
    grounder = Grounder(terms)
    return with_abbreviations(lambda names: [next((m.term.id for m in grounder.ground(n)), None) for n in names])


def index(kb: Path, folder: Path) -> None:
    KnowledgeBase.build(read_entities(kb), folder)


def clusterlink(kb: Path, folder: Path) -> Linker:
    nlp = spacy.blank("en")
    nlp.add_pipe("cluster_linker", config={"kb": str(folder.with_name(f"{kb.name}-index")), "nil": False})
    linker = RecordLinker(nlp)
    return lambda corpus: list(linker.link(read_documents([corpus])))


def measure(kb_name: str, system: str, scratch: str) -> None:
    kb = DATA / "kb" / f"{kb_name}.jsonl.gz"
    spacy.blank("en")  # every system pays this once
    started = time.perf_counter()
    link = globals()[system](kb, Path(scratch, f"{kb.name}-{system}"))
    result: dict[str, Any] = {"kb": kb_name, "system": system, "ready_s": round(time.perf_counter() - started, 2)}
    started = time.perf_counter()
    records = link(DATA / CORPORA[kb_name] / "test.pubtator") if link else []
    seconds = time.perf_counter() - started
    result["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (
        2**20 if sys.platform == "darwin" else 2**10
    )
    if records:
        scores = LinkingScores(open_index(kb))
        for record in records:
            scores.add(record, record | {"spans": [span | {"candidates": []} for span in record["spans"]]})
        result["mentions_per_s"] = round(sum(len(record["spans"]) for record in records) / seconds)
        result["accuracy"] = scores.summary()["accuracy"]
    print(json.dumps(result), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for kb, system in RUNS:
            subprocess.run([sys.executable, "-W", "ignore", __file__, kb, system, scratch], check=True)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
