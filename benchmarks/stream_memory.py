"""A stream's rate with a large, full memory, against its rate with 10,000: python benchmarks/stream_memory.py --help

Needs the `benchmarks` and `neural` extras, and `$CLUSTERLINK_DATA`. A name is a real one, from MEDIC or the train and
dev streams, with a word changed or added. The memory is filled with distinct names, each a cluster, without searching.
Of the mentions that are then timed, half are new, a quarter repeat a name and a quarter vary one. The two limits take
short turns, in CPU time, with encoding and without files. `dense` sums random vectors of a name's letter trigrams.
"""

import argparse
import gzip
import json
import os
import random
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil

from spacy_clusterlink.evaluation.metrics.clustering import ClusterScores
from spacy_clusterlink.streaming.clustering.clusters import Entry
from spacy_clusterlink.streaming.clustering.greedy import TIE, Greedy
from spacy_clusterlink.streaming.encoders.encoder import Encoder, StreamMention
from spacy_clusterlink.streaming.memory import search
from spacy_clusterlink.streaming.memory.vectors import dense_block
from spacy_clusterlink.streaming.records import clustered, with_final_ids
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.storage import read_state, write_state
from spacy_clusterlink.streaming.stream import Stream

DATA = Path(os.environ["CLUSTERLINK_DATA"])
DEV = ("medmentions-dev", "gum-dev", "istex-dev")
SMALL_LIMIT, PER_DOCUMENT, TURNS, WIDTH, RECALL_QUERIES = 10_000, 10, 10, 128, 100

Document = tuple[str, list[StreamMention]]


class TrigramEncoder(Encoder):
    default_threshold = 0.8
    _TABLE = np.random.default_rng(0).standard_normal((1 << 15, WIDTH))

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> list[Entry]:
        names = [text[mention.start : mention.end].casefold() for mention in mentions]
        return [
            Entry(name, "", name, (dense_block(np.add.reduce([*map(self._word, name.split())])),)) for name in names
        ]

    @staticmethod
    @cache
    def _word(word: str) -> np.ndarray:
        trigrams = [zlib.crc32(f" {word} "[at : at + 3].encode()) % (1 << 15) for at in range(len(word))]
        return TrigramEncoder._TABLE[trigrams].sum(axis=0)


def records(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATA / "streams" / f"{name}.jsonl").read_bytes().splitlines()]


def recombined(count: int) -> list[str]:
    with gzip.open(DATA / "kb" / "medic-2012.jsonl.gz") as file:
        real = {name for entity in map(json.loads, file) for name in (entity["canonical_name"], *entity["aliases"])}
    for stream in ("medmentions-train", *DEV):
        real |= {each["text"][span["start"] : span["end"]] for each in records(stream) for span in each["spans"]}
    rng, patterns = random.Random(0), [name.split() for name in sorted(real)]
    words = [word for pattern in patterns for word in pattern]  # so each is drawn as often as it occurs
    names: dict[str, str] = {}
    while len(names) < count:
        parts = rng.choice(patterns).copy()
        at = rng.randrange(len(parts))
        parts[at : at + (len(parts) > 2)] = [rng.choice(words)]
        names.setdefault((name := " ".join(parts)).casefold(), name)
    return list(names.values())


def arriving(held: list[str], new: list[str]) -> Iterator[str]:
    rng = random.Random(1)
    for first, second in zip(new[::2], new[1::2], strict=False):
        name = rng.choice(held)
        at = rng.randrange(len(name))
        variants = (f"{name}s", name[:at] + name[at + 1 :], f"{rng.choice(new).split()[0]} {name}")
        yield from (first, rng.choice(held), second, rng.choice(variants))


def documents(names: Iterator[str]) -> Iterator[Document]:
    while batch := list(islice(names, PER_DOCUMENT)):
        text, mentions = "", []
        for name in batch:
            mentions.append(StreamMention(len(text), len(text) + len(name)))
            text += f"{name} . "
        yield text, mentions


def filled(encoder: str, settings: Settings, names: list[str]) -> Stream:
    stream = Stream(settings, TrigramEncoder() if encoder == "dense" else None)
    assert isinstance(stream.algorithm, Greedy)
    for document in documents(iter(names)):
        for entry in stream.encoder.encode(*document):
            stream.algorithm._file(stream.clusters.admit(entry, stream._index.add(entry.vector), []))
    return stream


def settings_for(encoder: str, **others: Any) -> Settings:
    return Settings("names" if encoder == "dense" else encoder, "greedy", **others)


def seconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def feed(stream: Stream, source: Iterator[Document], count: int) -> float:
    batch = list(islice(source, count))
    return seconds(lambda: [stream.add_document(*document, {}) for document in batch])


def recall(stream: Stream, source: Iterator[Document]) -> list[float]:
    """Of the vectors above the threshold, and of each query's best such vector."""
    greedy = stream.algorithm
    assert isinstance(greedy, Greedy)
    batch, floor = islice(source, RECALL_QUERIES // PER_DOCUMENT), greedy.threshold + TIE
    queries = [entry.vector for document in batch for entry in stream.encoder.encode(*document)]
    found = [greedy.search.above(query, floor) for query in queries]  # first, since each frees what a scan needs
    pairs, best = [], []
    for query, (rows, scores) in zip(queries, found, strict=True):
        dots = stream._index.dots(query)
        if len(exact := np.flatnonzero(dots > floor)):
            pairs += np.isin(exact, rows).tolist()
            best.append(scores.max(initial=0) > dots.max() - TIE)
    return [100 * float(np.mean(each)) for each in (pairs, best)]


def speed(encoder: str, options: argparse.Namespace) -> None:
    """Prints a row for each policy."""
    each_turn = options.mentions // PER_DOCUMENT // TURNS
    spare = len(options.policies) * options.mentions + 1_000
    names, runs, resident = recombined(options.limit + spare), [], 0
    for limit in (SMALL_LIMIT, options.limit):
        resident = psutil.Process().memory_info().rss
        stream = filled(encoder, settings_for(encoder, limit=limit), names[:limit])
        source = documents(arriving(names[:limit], names[-spare:]))
        indexing = feed(stream, source, 5)  # the first search builds the index
        runs.append((stream, source))
    size = (psutil.Process().memory_info().rss - resident) / options.limit
    for policy in options.policies:
        times = np.zeros(2)
        for stream, source in runs:
            stream.algorithm._policy = Stream(Settings(policy=policy)).algorithm._policy
            feed(stream, source, 2)
        for _ in range(TURNS):
            times += [feed(*run, each_turn) for run in runs]
        small, large = each_turn * TURNS * PER_DOCUMENT / times
        print(f"| {encoder} | {policy} | {small:,.0f} | {large:,.0f} | {large / small:.2f} |", flush=True)
    pairs, best = recall(stream, source)
    facts = f"{len(stream._index):,} distinct vectors, {size:,.0f} bytes a mention, indexed in {indexing:.1f} s"
    print(f"{encoder}: {facts}. Recall {pairs:.1f}% of pairs, {best:.1f}% of best matches.", flush=True)
    if options.save:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "state")
            saving = seconds(lambda: write_state(file, stream.to_state()))
            loading = seconds(lambda: Stream.from_state(read_state(file) or {}, stream.settings, file))
            print(
                f"{encoder}: {file.stat().st_size / 2**20:,.0f} MB saved in {saving:.1f} s, loaded in {loading:.1f} s"
            )


def accuracy(encoder: str, options: argparse.Namespace) -> None:
    """Prints each dev stream's CoNLL F1 by exact and by indexed search. They follow the names in one memory."""
    names, found = recombined(options.limit), []
    for exact_rows in (10**12, 0):
        with patch.object(search, "EXACT_ROWS", exact_rows):
            stream = filled(encoder, settings_for(encoder, limit=None, ignore_labels=True), names)
            for name in DEV:
                scores = ClusterScores()
                for record in with_final_ids(clustered(stream, (record, {})) for record in records(name)):
                    scores.add(record, record)
                found.append(scores.summary()["conll"])
    for name, exact, indexed in zip(DEV, found, found[len(DEV) :], strict=False):
        print(f"| {encoder} | {name} | {exact:.2f} | {indexed:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, help="mentions in the large memory (a million; 20,000 for --accuracy)")
    parser.add_argument("--mentions", type=int, default=3_000, help="timed at each limit")
    parser.add_argument("--encoders", nargs="+", default=["names", "features", "dense"])
    parser.add_argument("--policies", nargs="+", default=["diversity-cache", "diversity"])
    parser.add_argument("--save", action="store_true", help="also time saving and loading")
    parser.add_argument("--accuracy", action="store_true", help="compare CoNLL F1 with exact search, in place of speed")
    options = parser.parse_args()
    options.limit = options.limit or (20_000 if options.accuracy else 1_000_000)
    columns = (
        ["Stream", "Exact", "Indexed"] if options.accuracy else ["Policy", "10,000", f"{options.limit:,}", "Ratio"]
    )
    print("| Encoder |", " | ".join(columns), "|\n|---" + "|---" * len(columns) + "|", flush=True)
    for encoder in options.encoders:
        with ProcessPoolExecutor(1) as pool:  # a new process, whose memory is this encoder's alone
            pool.submit(accuracy if options.accuracy else speed, encoder, options).result()


if __name__ == "__main__":
    main()
