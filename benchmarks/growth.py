"""What adding to an index costs in time and in accuracy: python benchmarks/growth.py [time|accuracy]"""

import gc
import os
import random
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy_clusterlink import Entity, KnowledgeBase, Linker
from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.cache import entities_of, open_index
from spacy_clusterlink.kb.search.searcher import Searcher

DATA = Path(os.environ["CLUSTERLINK_DATA"])
CORPORA = {"medic-2012": "ncbi-disease", "cdr": "bc5cdr"}
SIZES = (10, 100, 1_000, 10_000)


def timed(work: Callable[[], object]) -> str:
    gc.collect()  # or the work may pay for a sweep of the KBs that this script holds
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return f"{time.perf_counter() - wall:.3f} ({time.process_time() - cpu:.3f})"


def linked(index: Path, corpus: str, limit: int | None = None) -> list[dict[str, Any]]:
    documents = list(read_documents([DATA / corpus / "dev.pubtator"]))[:limit]
    return list(Linker(index, nil=False, top_k=64).link(document.record for document in documents))


def linking_rate(index: Path, corpus: str) -> float:
    start = time.process_time()
    mentions = sum(len(record["spans"]) for record in linked(index, corpus, 100))
    return mentions / (time.process_time() - start)


def row(label: str, writing: str, index: Path, corpus: str) -> None:
    opening = timed(lambda: open_index(index))
    searching = timed(lambda: Searcher(open_index(index)).search(("renal failure",), 64, None))
    rate = max(linking_rate(index, corpus) for _ in range(3))
    print(f"| {label} | {writing} | {opening} | {searching} | {rate:,.0f} |", flush=True)


def invented(entities: list[Entity]) -> list[Entity]:
    """Real entities with new ids, and a new word in their names."""
    rng, made = random.Random(0), []
    for number, entity in enumerate(rng.sample(entities, max(SIZES) + 100)):
        word = "".join(rng.choice("bdgklmnprstvz") + rng.choice("aeiou") for _ in range(4))
        name, *aliases = (f"{word} {name}" for name in (entity.canonical_name, *entity.aliases))
        made.append(Entity(f"{entity.concept_id}-{number}", name, aliases, entity.types, entity.definition))
    return made


def time_table(scratch: Path) -> None:
    kbs = {name: list(entities_of(DATA / "kb" / f"{name}.jsonl.gz")) for name in CORPORA}
    new = invented(kbs["cdr"])
    print("Seconds, with CPU seconds in brackets.\n")
    print("| Index | Write | Open | Open and search once | Mentions linked in a CPU second |\n" + "|---" * 5 + "|")
    for name, corpus in CORPORA.items():
        base = scratch / name
        building = timed(partial(KnowledgeBase.build, kbs.pop(name), base))
        row(f"{name}, full build", building, base, corpus)
        for size in SIZES:
            grown = shutil.copytree(base, scratch / f"{name}-{size}", copy_function=os.link)
            row(f"+ {size:,}", timed(partial(KnowledgeBase.open(grown).add, new[:size])), grown, corpus)
        row("+ 100 after those", timed(partial(KnowledgeBase.open(grown).add, new[-100:])), grown, corpus)


def accuracy_table(scratch: Path) -> None:
    entities = list(entities_of(DATA / "kb" / "medic-2012.jsonl.gz"))

    def scores(index: Path) -> list[float]:
        totals = LinkingScores(open_index(index))
        for record in linked(index, "ncbi-disease"):
            totals.add(record, record)
        return [totals.summary()["accuracy"], totals.summary()["recall_at"]["64"]]

    print("\n| NCBI Disease dev, mean of 3 seeds | Accuracy | R@64 |\n|---|---|---|")
    print("| Full build | {:.1f} | {:.1f} |".format(*scores(KnowledgeBase.build(entities, scratch / "whole").path)))
    for share, what in ((0.1, "entities"), (0.5, "entities"), (0.9, "entities"), (0.1, "entities' aliases")):
        runs = []
        for seed in range(3):
            shuffled = random.Random(seed).sample(entities, len(entities))
            late, early = shuffled[: int(share * len(entities))], shuffled[int(share * len(entities)) :]
            early += [] if what == "entities" else [replace(entity, aliases=()) for entity in late]
            kb = KnowledgeBase.build(early, scratch / "grown")
            kb.add(late)
            runs.append(scores(kb.path))
        means = " | ".join(f"{sum(column) / len(runs):.1f}" for column in zip(*runs, strict=True))
        print(f"| {share:.0%} of the {what} added later | {means} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for table in sys.argv[1:] or ("time", "accuracy"):
            {"time": time_table, "accuracy": accuracy_table}[table](Path(folder))
