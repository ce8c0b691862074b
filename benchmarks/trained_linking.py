"""What each part of the trained linker adds: python benchmarks/trained_linking.py DATASET [test|dev]

Run the project's `train` and `train-kb-only` on the dataset first. Spans are gold, and nothing is NIL.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.pipeline.corpus import corpus_reader
from spacy_clusterlink.pipeline.pipeline_linker import linker_of

ALL_CANDIDATES = 1_000
NO_CROSS_ENCODER = {"recipe": {"@misc": "spacy_clusterlink.Screened.v1", "certain": 0.0}}
INDEPENDENT = {"independent": True}


def loaded(model: str, **settings: dict[str, Any]) -> Language:
    path = Path("training", model, "model-best")
    config = spacy.util.load_config(path / "config.cfg")
    config["components"]["cluster_linker"]["nil"] = False
    for component, changes in settings.items():
        config["components"][component].update(changes)
    return spacy.util.load_model_from_config(config).from_disk(path)


def untrained(corpus: Path, **linker: Any) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("tfidf_candidates", config={"kb": str(corpus / "index")})
    nlp.add_pipe("cluster_linker", config={"nil": False, **linker})
    return nlp


def with_training_names(dataset: str, corpus: Path) -> Language:
    """The screen alone, with no name encoder. It is fitted by `initialize`."""
    nlp = untrained(corpus, **INDEPENDENT)
    encoder = spacy.util.load_config(f"training/{dataset}/model-best/config.cfg")["paths"]["encoder"]
    nlp.add_pipe("cross_encoder_scorer", before="cluster_linker", config={"model": encoder, **NO_CROSS_ENCODER})
    nlp.initialize(lambda: corpus_reader(corpus / "train.jsonl")(nlp))
    return nlp


def systems(dataset: str, corpus: Path) -> Iterator[tuple[str, Language]]:
    yield "Untrained, independent", untrained(corpus, **INDEPENDENT)
    yield "Untrained, clustering", untrained(corpus)
    yield "KB only, independent", loaded(f"{dataset}-kb-only", cluster_linker=INDEPENDENT)
    yield "KB only, clustering", loaded(f"{dataset}-kb-only")
    yield "Training names and priors, independent", with_training_names(dataset, corpus)
    yield "and the name encoder", loaded(dataset, cross_encoder_scorer=NO_CROSS_ENCODER, cluster_linker=INDEPENDENT)
    yield "and the cross-encoder", loaded(dataset, cluster_linker=INDEPENDENT)
    yield "and clustering", loaded(dataset)
    # A label that is also a type of the KB links only to that type.
    types = {type_: type_ for type_ in open_index(corpus / "index").type_names}
    yield "and gold types", loaded(dataset, tfidf_candidates={"types": types})


def print_row(name: str, records: list[dict[str, Any]], corpus: Path, seconds: float | None) -> None:
    scores = LinkingScores(open_index(corpus / "index"))
    scores.add_training(document.record for document in read_documents([corpus / "train.jsonl"]))
    for record in records:
        scores.add(record, record)  # the output keeps the gold ids
    result = scores.summary()
    figures = [
        result["accuracy"],
        *(result[part]["accuracy"] for part in ("seen", "unseen", "gold_outside_candidates")),
    ]
    figures.append(100 * result["gold_in_candidates"]["mentions"] / result["mentions"])
    rate = f"{sum(len(record['spans']) for record in records) / seconds:.0f}" if seconds else ""
    print("|", " | ".join([name, *("" if f is None else f"{f:.1f}" for f in figures), rate]), "|", flush=True)


def best_candidates(record: dict[str, Any]) -> dict[str, Any]:
    return record | {
        "spans": [s | {"kb_id": s["candidates"][0][0] if s["candidates"] else None} for s in record["spans"]]
    }


def main(dataset: str, split: str = "test") -> None:
    corpus = Path("corpus", dataset)
    print("| System | Accuracy | Seen | Unseen | Rescued | Recall | Mentions a second |\n" + "|---" * 7 + "|")
    for position, (name, nlp) in enumerate(systems(dataset, corpus)):
        linker, start = linker_of(nlp, top_k=ALL_CANDIDATES), time.perf_counter()
        records = list(linker.link(document.record for document in read_documents([corpus / f"{split}.jsonl"])))
        seconds = time.perf_counter() - start
        if not position:
            print_row("TF-IDF's best candidate", list(map(best_candidates, records)), corpus, None)
        print_row(name, records, corpus, seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
