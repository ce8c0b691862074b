"""The speed of linking raw text, beside spaCy's PhraseMatcher: python benchmarks/raw_text_speed.py [LARGE_INDEX]

It also shows how the time grows with a text's length. LARGE_INDEX is the index that `large_kb.py` wrote.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import spacy
from linkers import peak_mb
from spacy.matcher import PhraseMatcher

from spacy_clusterlink import KnowledgeBase, Linker
from spacy_clusterlink.io.documents.readers import read_documents

DATA = Path(os.environ["CLUSTERLINK_DATA"])
KBS = {"HPO": DATA / "suite/gscplus/kb.jsonl.gz", "cdr": DATA / "kb/cdr.jsonl.gz"}
ROUNDS = 3
LENGTHS = (30_000, 300_000, 3_000_000)  # characters

System = Callable[[list[str]], Iterable[Any]]


def phrase_matcher(kb: Path) -> System:
    nlp, other = spacy.blank("en"), spacy.blank("en")  # the second keeps the first's cache cold
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    for entity in KnowledgeBase.open(kb).values():
        names = other.tokenizer.pipe([entity.canonical_name, *entity.aliases])
        matcher.add(entity.concept_id, [[token.lower for token in name] for name in names])
    return lambda texts: map(matcher, nlp.pipe(texts))


def in_spacy(kb: Path) -> System:
    nlp = spacy.blank("en")
    for factory in ("mention_finder", "cluster_linker"):
        nlp.add_pipe(factory, config={"kb": str(kb)})
    return nlp.pipe


def linker(kb: Path) -> System:
    return Linker(kb).link


def measure(make: Callable[[Path], System], kb: Path, texts: list[str]) -> tuple[float, float, float]:
    """The seconds to the first result, those for the texts, and the peak memory."""
    started = time.process_time()
    system = make(kb)
    list(system(["A fever."]))
    loaded = time.process_time()
    for _ in system(texts):
        pass
    return loaded - started, time.process_time() - loaded, peak_mb()


def medians(make: Callable[[Path], System], kb: Path, texts: list[str]) -> list[float]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [pool.submit(measure, make, kb, texts).result() for _ in range(ROUNDS)]
    return list(map(median, zip(*runs, strict=True)))


def texts_of(path: Path) -> list[str]:
    return [document.record["text"] for document in read_documents([path])]


def main() -> None:
    abstracts = texts_of(DATA / "bc5cdr/test.pubtator")
    runs = [(name, kb, make) for name, kb in KBS.items() for make in (linker, in_spacy, phrase_matcher)]
    print("| KB | System | Load, s | Abstracts a second | Peak memory, MB |\n|---|---|---|---|---|")
    for name, kb, make in [*runs, *(("Large", Path(path), linker) for path in sys.argv[1:])]:
        KnowledgeBase.open(kb).index  # noqa: B018 (so that indexing is not timed)
        load, seconds, memory = medians(make, kb, abstracts)
        print(
            f"| {name} | {make.__name__} | {load:.1f} | {len(abstracts) / seconds:,.0f} | {memory:,.0f} |", flush=True
        )
    book = "\n\n".join(texts_of(DATA / "suite/craft-uberon/train.jsonl.gz") * 2)
    for length in LENGTHS:
        _, seconds, memory = medians(linker, DATA / "suite/craft-uberon/kb.jsonl.gz", [book[:length]])
        print(f"One text of {length:,} characters: {seconds:.2f} s, {memory:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
