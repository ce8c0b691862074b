"""The rate on a local Ray cluster, and what 35 million abstracts would cost: python benchmarks/ray_cluster.py

The input repeats abstracts, as in processes.py, and caches make a repeat cheaper. So the cost is worked out from one
process's first pass, times Ray's overhead: the ratio of Ray's core-seconds to one process's on the repeated input.
A job's start is timed on one abstract for each worker, and taken off. The runs take turns, and times are medians.
"""

import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from shutil import rmtree
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import spacy
from processes import abstracts, arguments_parser, drawn, seconds, written

from spacy_clusterlink import KnowledgeBase, link_dataset
from spacy_clusterlink.run.ray_connection import connected

PUBMED = 35_000_000
CLUSTER_SIZES = (16, 64, 256)
SHARDS_A_WORKER = 4


class Timing(NamedTuple):
    wall: float
    driver: float  # its CPU time


def on_ray(kb: Path, workers: int, source: Path, output: str, *, discover: bool = False) -> Timing:
    nlp = spacy.blank("en")
    for name in ("mention_finder", "cluster_linker"):
        nlp.add_pipe(name, config={"kb": str(kb)})
    if discover:
        nlp.add_pipe("streaming_coref")
    wall, driver = time.perf_counter(), time.process_time()
    link_dataset(nlp, source, output, n_process=workers)
    return Timing(time.perf_counter() - wall, time.process_time() - driver)


def main() -> None:
    options = arguments_parser(__doc__).parse_args()
    workers, kb, shards = options.workers, KnowledgeBase.open(options.kb).path, SHARDS_A_WORKER * options.workers
    records, size = abstracts(options.raw)[: options.documents], options.documents // shards
    total = size * shards
    with TemporaryDirectory() as scratch:
        folder, one = Path(scratch, "shards"), Path(scratch, "one.jsonl")
        for number in range(shards):
            written(drawn(records, size, seed=number), folder / f"{number:04}.jsonl")
        few, once = written(records[:workers], Path(scratch, "few")), written(records, Path(scratch, "once"))
        link = partial(seconds, "link", "--kb", kb, "-o", one)
        start_up = min(link(few), link(few))
        run, firsts, repeats = partial(on_ray, kb, workers), [], []
        rounds: dict[str, list[Timing]] = defaultdict(list)
        with connected("local", num_cpus=workers):
            run(few, f"{scratch}/warm.jsonl")  # so that the index reaches the cache
            for _ in range(options.rounds):
                firsts.append((link(once) - start_up) / len(records))
                repeats.append((link(folder) - start_up) / total)
                rmtree(f"{scratch}/linked", ignore_errors=True)
                rounds["start"].append(run(few, f"{scratch}/start.jsonl"))
                rounds["A folder of shards"].append(run(folder, f"{scratch}/linked/"))
                rounds["One file"].append(run(folder, f"{scratch}/linked.jsonl"))
                rounds["One file, `--discover`"].append(run(folder, f"{scratch}/discovered.jsonl", discover=True))
        timings = {name: Timing(*map(median, zip(*each, strict=True))) for name, each in rounds.items()}
        start, first_pass, repeated = timings.pop("start"), median(firsts), median(repeats)
        expected, joined = one.read_bytes(), b"".join(map(Path.read_bytes, sorted(Path(scratch, "linked").iterdir())))
        is_same = joined == expected == Path(scratch, "linked.jsonl").read_bytes()

    print(f"{total:,} abstracts ({len(records):,} distinct), {workers} workers. Same output as one process: {is_same}.")
    print(f"One process: {1000 * first_pass:.2f} ms an abstract at first, {1000 * repeated:.2f} ms with repeats.")
    print(f"A Ray job starts in {start.wall:.1f} s. 35 million: {len(expected) / total * PUBMED / 1e9:.0f} GB written.")
    columns = ["Output", "Abstracts/s a core", "Overhead", "Core-hours", "Driver's ceiling, abstracts/s"]
    columns += [f"Hours on {cores} cores" for cores in CLUSTER_SIZES]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for position, (name, timing) in enumerate(timings.items()):
        core_seconds = (timing.wall - start.wall) * workers / total
        overhead = core_seconds / repeated
        core_hours = first_pass * overhead * PUBMED / 3600
        driver = (timing.driver - start.driver) / total if position else 0  # it sees no document of a shard
        cells = [name, f"{1 / core_seconds:,.0f}", f"{overhead:.2f}×", f"{core_hours:.1f}"]
        cells += [f"{1 / driver:,.0f}" if driver > 0 else "none"]
        cells += [f"{max(core_hours / cores, driver * PUBMED / 3600):.2f}" for cores in CLUSTER_SIZES]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
