"""Linking accuracy and candidate recall: python benchmarks/accuracy.py [train|dev|test]"""

import os
import sys
from pathlib import Path
from typing import Any

import spacy

from spacy_clusterlink.evaluation.metrics.linking import LinkingScores
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.pipeline.pipeline_linker import linker_of

DATA = Path(os.environ["CLUSTERLINK_DATA"])
CORPORA = {"bc5cdr": "cdr", "ncbi-disease": "medic-2012"}
GOLD_TYPES = {"Chemical": "Chemical", "Disease": "Disease"}


def summary(corpus: str, split: str, generator: dict[str, Any], linker: dict[str, Any]) -> dict[str, Any]:
    kb = str(DATA / "kb" / f"{CORPORA[corpus]}.jsonl.gz")
    nlp = spacy.blank("en")
    nlp.add_pipe("tfidf_candidates", config={"kb": kb, **generator})
    nlp.add_pipe("cluster_linker", config={"nil": False, **linker})
    scores = LinkingScores(open_index(kb))
    scores.add_training(document.record for document in read_documents([DATA / corpus / "train.pubtator"]))
    # The output keeps each span's gold ids, so it serves as its own gold.
    for record in linker_of(nlp, top_k=64).link(
        d.record for d in read_documents([DATA / corpus / f"{split}.pubtator"])
    ):
        scores.add(record, record)
    return scores.summary()


def main(split: str = "test") -> None:
    subsets = ("seen", "unseen", "gold_outside_candidates", "ambiguous")
    print("| Corpus | Vectors | Types | Linking | Accuracy | Seen | Unseen | Rescued | Ambiguous | R@1 | R@8 | R@64 |")
    print("|---" * 12 + "|")
    for corpus in CORPORA:
        # Every entity of MEDIC is a disease, so types change nothing there.
        for types in (None, GOLD_TYPES) if corpus == "bc5cdr" else (None,):
            for vectors, independent in (("name", False), ("name", True), ("entity", False)):
                result = summary(corpus, split, {"vectors": vectors, "types": types}, {"independent": independent})
                figures = [result["accuracy"], *(result[subset]["accuracy"] for subset in subsets)]
                figures += [result["recall_at"][k] for k in ("1", "8", "64")]
                settings = [
                    corpus,
                    vectors,
                    "gold" if types else "none",
                    "independent" if independent else "clustering",
                ]
                print("|", " | ".join([*settings, *(f"{figure:.1f}" for figure in figures)]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
