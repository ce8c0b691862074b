"""Every stream encoder with both algorithms: python benchmarks/stream_encoders.py FOLDER [test|dev [ENCODER...]]

Needs the `neural` extra, and the MedMentions streams in `$CLUSTERLINK_DATA`. It trains each CPU config on the train
stream, into FOLDER, unless an earlier run left it there. Labels are ignored, and thresholds are tuned on dev.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import spacy

from spacy_clusterlink.evaluation.metrics.clustering import ClusterScores
from spacy_clusterlink.evaluation.stream_tuning import DevStream
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.pipeline.mention_encoder import models_in
from spacy_clusterlink.streaming.records import Annotated, clustered, with_final_ids
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.stream import Stream

CONFIGS = {
    "features": None,
    "names": None,
    "mlm": "stream-mlm",
    "blink": "stream-blink",
    "relic": "stream-relic",
    "hybrid": "stream-relic",
    "trained-names": "stream",
}
STEP = 0.03


def path(split: str) -> Path:
    return Path(os.environ["CLUSTERLINK_DATA"], "streams", f"medmentions-{split}.jsonl")


def documents(split: str) -> Iterator[Annotated]:
    return ((document.record, {}) for document in read_documents([path(split)]))


def training_seconds(config: str, output: Path) -> str:
    if not (note := output / "seconds.txt").exists():
        command = [sys.executable, "-m", "spacy", "train", Path(__file__).parents[1] / "configs" / f"{config}.cfg"]
        command += ["--output", output, "--paths.train", path("train"), "--paths.dev", path("dev")]
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=sys.stderr)
        note.write_text(f"{time.perf_counter() - started:.0f}")
    return note.read_text()


def climbed(dev: DevStream, threshold: float) -> float:
    """Each of GRINCH's runs is slow, so it starts from greedy's threshold and stops at the first peak."""
    while True:
        near = [round(min(max(threshold + change, 0), 1), 2) for change in (0, -STEP, STEP)]
        if (best := max(near, key=dev.conll)) == threshold:
            return best
        threshold = best


def scored(stream: Stream, split: str) -> list[Any]:
    started = time.perf_counter()
    records = list(with_final_ids(clustered(stream, document) for document in documents(split)))
    seconds, scores = time.perf_counter() - started, ClusterScores()
    scores.add_training(record for record, _ in documents("train"))
    for record in records:
        scores.add(record, record)  # the output keeps the gold ids
    summary = scores.summary()
    f1 = [summary[metric] for metric in ("muc", "b3", "ceafe", "conll")]
    f1 += [summary[part]["conll"] for part in ("seen", "unseen")]
    return [*(f"{each:.1f}" for each in f1), f"{summary['mentions'] / seconds:,.0f}"]


def rows(encoder: str, folder: Path, split: str) -> Iterator[list[Any]]:
    settings, seconds = Settings(encoder, limit=None, ignore_labels=True), ""
    if config := CONFIGS[encoder]:
        seconds = training_seconds(config, folder / config)
        settings = replace(settings, find_model=partial(models_in, spacy.load(folder / config / "model-best")))
    stream, threshold = Stream(settings), 0.0
    stream.encoder.fit(record["text"] for record, _ in documents("train"))
    for algorithm in ("greedy", "grinch"):
        settings = replace(settings, algorithm=algorithm)
        dev = DevStream(stream.restarted(settings), documents("dev"), "dev")
        threshold = dev.best_f1() if algorithm == "greedy" else climbed(dev, threshold)
        results = scored(stream.restarted(replace(settings, threshold=threshold)), split)
        yield [f"`{encoder}`", algorithm, threshold, f"{100 * dev.conll(threshold):.1f}", *results, seconds]


def main(folder: str, split: str = "test", *encoders: str) -> None:
    columns = ["Encoder", "Algorithm", "Threshold", "Dev", "MUC", "B³", "CEAF-e", "CoNLL", "Seen", "Unseen"]
    columns += ["Mentions a second", "Training (s)"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for encoder in encoders or CONFIGS:
        for row in rows(encoder, Path(folder), split):
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
