"""What each part of the trained linker adds: python benchmarks/trained_linking.py DATASET [test|dev] [spans|raw]

Run the project's `train` on the dataset first, and `train-kb-only` for its rows. The first table links the gold spans
with no NIL. The second links raw text with the default settings.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.evaluation.metrics.raw_text import RawTextScores
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.pipeline.pipeline_linker import linker_of

ALL_CANDIDATES = 1_000
SURE = 0.9
NO_CROSS_ENCODER = {"recipe": {"@misc": "spacy_clusterlink.Screened.v1", "certain": 0.0}}
NEURAL_PARTS = ("mention_tagger", "dense_candidates", "cross_encoder_scorer")
NO_NIL = {"nil": False}
INDEPENDENT = {"nil": False, "independent": True}

Records = list[dict[str, Any]]


def folder_of(model: str) -> Path:
    return Path("training", model, "model-best")


def loaded(model: str, without: tuple[str, ...] = (), **settings: dict[str, Any]) -> Language:
    config = spacy.util.load_config(folder_of(model) / "config.cfg")
    for component, changes in settings.items():
        config["components"][component].update(changes)
    return spacy.util.load_model_from_config(config, exclude=without).from_disk(folder_of(model))


def span_systems(dataset: str) -> Iterator[tuple[str, Language]]:
    """Without its neural parts, the trained pipeline is what `learn` makes of the same documents."""
    yield "Untrained", loaded(dataset, ("label_learner", *NEURAL_PARTS), cluster_linker=NO_NIL)
    if folder_of(f"{dataset}-kb-only").is_dir():
        yield "KB only", loaded(f"{dataset}-kb-only", cluster_linker=NO_NIL)
    yield "`learn`", loaded(dataset, NEURAL_PARTS, cluster_linker=NO_NIL)
    yield "Trained", loaded(dataset, cluster_linker=NO_NIL)
    yield "without the cross-encoders", loaded(dataset, cross_encoder_scorer=NO_CROSS_ENCODER, cluster_linker=NO_NIL)
    yield "without clustering", loaded(dataset, cluster_linker=INDEPENDENT)


def raw_systems(dataset: str) -> Iterator[tuple[str, Language]]:
    yield "`learn`", loaded(dataset, NEURAL_PARTS)
    yield "Trained", loaded(dataset)
    yield "without the cross-encoders", loaded(dataset, cross_encoder_scorer=NO_CROSS_ENCODER)
    yield "without the tagger", loaded(dataset, ("mention_tagger",))


def records_of(file: Path) -> Records:
    return [document.record for document in read_documents([file])]


def timed(nlp: Language, inputs: list[Any], top_k: int = 0) -> tuple[Records, float]:
    """The output records, and the CPU seconds that they took."""
    linker, start = linker_of(nlp, top_k=top_k), time.process_time()
    return list(linker.link(inputs)), time.process_time() - start


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")


def print_row(name: str, figures: list[float | None], rate: float) -> None:
    print("|", " | ".join([name, *("" if f is None else f"{f:.1f}" for f in figures), f"{rate:.0f}"]), "|", flush=True)


def print_spans(dataset: str, corpus: Path, gold: Records) -> None:
    print_header("System", "Accuracy", "Seen", "Unseen", "Rescued", "Recall", "Mentions a second")
    training = records_of(corpus / "train.jsonl")
    for name, nlp in span_systems(dataset):
        (records, seconds), scores = timed(nlp, gold, ALL_CANDIDATES), LinkingScores(open_index(corpus / "index"))
        scores.add_training(training)
        for record in records:
            scores.add(record, record)  # the output keeps the gold ids
        result = scores.summary()
        parts = [result[part]["accuracy"] for part in ("seen", "unseen", "gold_outside_candidates")]
        recall = 100 * result["gold_in_candidates"]["mentions"] / result["mentions"]
        print_row(name, [result["accuracy"], *parts, recall], sum(len(r["spans"]) for r in gold) / seconds)


def print_raw(dataset: str, corpus: Path, gold: Records) -> None:
    print_header("System", "Precision", "Recall", "F1", f"Right of those that score {SURE}", "Documents a second")
    for name, nlp in raw_systems(dataset):
        records, seconds = timed(nlp, [record["text"] for record in gold])
        every, sure = (RawTextScores(open_index(corpus / "index")) for _ in range(2))
        for truth, record in zip(gold, records, strict=True):
            every.add(truth, record)
            sure.add(truth, {"spans": [span for span in record["spans"] if (span["score"] or 0) >= SURE]})
        figures = [every.summary()["mentions"][figure] for figure in ("precision", "recall", "f1")]
        print_row(name, [*figures, sure.summary()["mentions"]["precision"]], len(gold) / seconds)


def main(dataset: str, split: str = "test", table: str = "") -> None:
    corpus = Path("corpus", dataset)
    gold = records_of(corpus / f"{split}.jsonl")
    if table != "raw":
        print_spans(dataset, corpus, gold)
    if table != "spans":
        print_raw(dataset, corpus, gold)


if __name__ == "__main__":
    main(*sys.argv[1:])
