"""Index a KB or link documents with one system, in a new process, and measure it. For the other benchmarks to call."""

import gc
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import spacy
from systems import COMMAND, GILDA, HASTY, INDEX, SCISPACY, SYSTEMS, TOKENISER, Links

from spacy_clusterlink import KnowledgeBase
from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.evaluation.metrics.raw_text import RawTextScores
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.writers import write_documents
from spacy_clusterlink.kb.cache import entities_of, open_index
from spacy_clusterlink.kb.index import Index
from spacy_clusterlink.types import Record

INDEXING, SPANS, RAW = "indexing", "spans", "raw"

Figures = dict[str, float]


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _indexing(system: str, kb: Path, folder: Path) -> Figures:
    started = time.perf_counter()
    if system == COMMAND:
        KnowledgeBase.build(entities_of(kb), folder / INDEX)
    else:
        SYSTEMS[system](kb, folder, False)
    return {"index_s": time.perf_counter() - started}


def _linking(system: str, is_raw: bool, kb: Path, folder: Path, corpus: Path) -> Figures:
    """The first document counts as loading. The rest are timed by the CPU."""
    gold = [document.record for document in read_documents([corpus])]
    with tempfile.TemporaryDirectory() as scratch:
        first, rest = Path(scratch, "first.jsonl"), Path(scratch, "rest.jsonl")
        for file, records in ((first, gold[:1]), (rest, gold[1:])):
            write_documents((_input(record, is_raw) for record in records), str(file))
        started = time.perf_counter()
        link = SYSTEMS[system](kb, folder, is_raw)
        links = link(first)
        load_s = time.perf_counter() - started
        gc.collect()
        gc.freeze()  # so that no system is timed sweeping what it loaded
        started = time.process_time()
        links += link(rest)
        seconds = time.process_time() - started
    count = len(gold) - 1 if is_raw else sum(len(record["spans"]) for record in gold[1:])
    figures = {"rate": count / seconds, "load_s": load_s, "peak_mb": peak_mb()}
    if system == TOKENISER:
        return figures
    return figures | (_f1 if is_raw else _accuracy)(gold, links, open_index(folder / INDEX))


def _input(record: Record, is_raw: bool) -> Record:
    spans = {} if is_raw else {"spans": [{"start": span["start"], "end": span["end"]} for span in record["spans"]]}
    return {"text": record["text"], **spans}


def _accuracy(gold: list[Record], links: list[Links], index: Index) -> Figures:
    """In a Doc, a span may have grown to whole tokens, or given way to a longer one."""
    scores = LinkingScores(index)
    for record, own in zip(gold, links, strict=True):
        spans = []
        for span in record["spans"]:
            around = [link for link in own if link[0] <= span["start"] and span["end"] <= link[1]]
            _, _, id_ = min(around, key=lambda link: link[1] - link[0], default=(0, 0, None))
            spans.append(span | {"kb_id": id_, "candidates": []})
        scores.add(record, record | {"spans": spans})
    return {"quality": scores.summary()["accuracy"]}


def _f1(gold: list[Record], links: list[Links], index: Index) -> Figures:
    """None where the corpus was labelled with another KB."""
    scores = RawTextScores(index)
    for record, own in zip(gold, links, strict=True):
        scores.add(record, {"spans": [{"start": start, "end": end, "kb_id": id_} for start, end, id_ in own]})
    mentions = scores.summary()["mentions"]
    return {"quality": mentions["f1"]} if mentions["gold"] else {}


def in_new_process(system: str, job: str, *paths: Path) -> Figures:
    """Every cache is cold but the system's file cache. The paths are a KB, a folder for indexes, and any corpus."""
    command = [sys.executable, "-W", "ignore", __file__, system, job, *map(str, paths)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def medians(runs: list[Figures]) -> Figures:
    rates = [run["rate"] for run in runs if "rate" in run]
    spread = {"slowest": min(rates), "fastest": max(rates)} if rates else {}
    return {name: median(run[name] for run in runs) for name in runs[0]} | spread


def main(system: str, job: str, *paths: str) -> None:
    if system in (SCISPACY, HASTY, GILDA):
        import scispacy.abbreviation  # noqa: F401
    spacy.blank("en")  # every system pays this once
    arguments = map(Path, paths)
    figures = _indexing(system, *arguments) if job == INDEXING else _linking(system, job == RAW, *arguments)
    print("\n" + json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
