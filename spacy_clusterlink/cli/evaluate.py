"""`clusterlink evaluate`"""

import json
import logging
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from ..errors import bad_input
from ..evaluation.curation.predictions import FORMATS
from ..evaluation.metrics.clustering import ClusterScores
from ..evaluation.metrics.linking import LinkingScores
from ..evaluation.metrics.raw_text import RawTextScores
from ..evaluation.metrics.vocabularies import Vocabularies
from ..io.documents.readers import paired_documents, read_documents
from ..io.documents.records import InputRecord, are_extents
from ..io.files import source_name
from ..kb.cache import open_index
from ..run.paths import check_paths
from ..text.language import language
from ..text.numeric_labels import was_left_alone
from ..types import Record
from .options import Lang
from .terminal import counted, print_table, working

logger = logging.getLogger(__name__)

_SUBSETS = {
    "seen": "Entity seen in training",
    "unseen": "Entity unseen in training",
    "gold_in_candidates": "Gold among the candidates",
    "gold_outside_candidates": "Gold outside the candidates",
    "ambiguous": "Ambiguous names",
    "highly_ambiguous": "Names with 10 or more meanings",
}
_RAW_TEXT = {"mentions": "By mention", "exact": "By exact offsets", "documents": "By document"}
_CLUSTERINGS = {
    "seen": "Seen entities",
    "unseen": "Unseen entities",
    "exact_match": "Exact match",
    "oracle_within_document": "Oracle within-doc",
}


def evaluate(
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="Labelled documents, in any format.")],
    predicted: Annotated[str, typer.Argument(metavar="PREDICTED", help="What 'link' or 'cluster' wrote for them.")],
    kb: Annotated[
        str | None,
        typer.Option("--kb", metavar="KB", help="The KB, for its alternative ids and for recall@k."),
    ] = None,
    train: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Training documents, for seen and unseen. Repeatable."),
    ] = None,
    lang: Lang = "en",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score links and clusters against gold labels."""
    check_paths([gold, predicted, *(train or ())], None)
    with working("Opening the KB"):
        index = None if kb is None else open_index(kb)
        scores, raw_text = LinkingScores(index, language(lang).code), RawTextScores(index)
    clusters, vocabularies, has_links = ClusterScores(), Vocabularies(), False
    if train:  # even files without documents ask for the split into seen and unseen
        scores.add_training(())
    for document in read_documents(train or ()):
        scores.add_training([document.record])
        clusters.add_training([document.record])
    with counted(_pairs(gold, predicted), "Scoring", "documents") as pairs:
        for truth, guess in pairs:
            scores.add(truth, guess)
            raw_text.add(truth, guess)
            clusters.add(truth, guess)
            vocabularies.add(truth.get("spans", []), guess.get("spans", []))
            has_links = has_links or any(span.get("kb_id") for span in guess.get("spans", ()))
    if kb is None:
        vocabularies.check(source_name(predicted))
    summary = scores.summary()
    if not summary["mentions"] and "nil" not in summary:
        raise bad_input(source_name(gold), None, "no span has a gold label", "Give spans their 'kb_ids'")
    summary["raw_text"] = raw_text.summary()
    if clusters.has_clusters and summary["mentions"]:
        summary["coreference"] = clusters.summary()
        if clusters.has_retired_ids():
            logger.warning("Clusters are scored as written. To apply their merges, run 'cluster' with --final.")
    if as_json:
        print(json.dumps(summary))
        return
    if has_links or kb or "coreference" not in summary:
        if not raw_text.are_spans_given:
            _print_raw_text(summary["raw_text"])
        _print_summary(summary)
    if "coreference" in summary:
        _print_coreference(summary["coreference"])


def _pairs(gold: str, predicted: str) -> Iterator[tuple[Record, Record]]:
    for truth, guess in paired_documents(gold, predicted):
        if truth.record.get("spans") and "spans" not in guess.record:
            raise guess.error("the document has no 'spans'", "Give the output of 'link' or 'cluster' as PREDICTED")
        if not are_extents(truth.record.get("ignore") or []):
            raise truth.error("'ignore' is not a list of extents", 'Write it as [{"start": 0, "end": 7}]')
        _check_predictions(guess)
        yield truth.record, guess.record


def _check_predictions(document: InputRecord) -> None:
    cure = "Give GOLD first, and then the output of 'link' or 'cluster'"
    spans = [span for span in document.record.get("spans", ()) if not was_left_alone(span)]
    if spans and all("kb_id" not in span and "cluster" not in span for span in spans):
        raise document.error("the spans have no 'kb_id'", f"{cure}, {FORMATS}")
    for span in spans:
        pairs = span.get("candidates", [])
        if not isinstance(pairs, list) or not all(isinstance(pair, list) and pair for pair in pairs):
            raise document.error("a span's 'candidates' is not a list of [id, score] pairs", cure)


def _print_raw_text(summary: dict[str, Any]) -> None:
    rows = [
        [title, *(f"{summary[measure][key]:.2f}" for key in ("precision", "recall", "f1"))]
        + [f"{summary[measure][key]:,}" for key in ("gold", "predicted")]
        for measure, title in _RAW_TEXT.items()
    ]
    columns = ["Precision", "Recall", "F1", "Gold", "Predicted"]
    print_table("Raw text", ["Links", *columns], rows, numeric=columns)


def _print_summary(summary: dict[str, Any]) -> None:
    def percent(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    subsets = [("Overall", summary), *((f"Label {k or '(none)'}", v) for k, v in summary["by_label"].items())]
    subsets += [(title, summary[key]) for key, title in _SUBSETS.items() if key in summary]
    rows = [[title, f"{subset['mentions']:,}", percent(subset["accuracy"])] for title, subset in subsets]
    print_table("Accuracy", ["Mentions", "Count", "%"], rows, numeric=["Count", "%"])
    shares = {"Gold spans found": summary["spans_found"], "Gold in the KB": summary.get("gold_in_kb")}
    shares |= {f"Recall@{k}": value for k, value in summary.get("recall_at", {}).items()}
    shares |= {f"NIL {name}": summary.get("nil", {}).get(name) for name in ("precision", "recall")}
    rows = [[title, percent(value)] for title, value in shares.items() if value is not None]
    print_table("Coverage", ["Measure", "%"], rows, numeric=["%"])


def _print_coreference(summary: dict[str, Any]) -> None:
    subsets = [
        ("Predicted", summary),
        *((title, summary[key]) for key, title in _CLUSTERINGS.items() if key in summary),
    ]
    rows = [
        [title, *(f"{scores[key]:.2f}" for key in ("muc", "b3", "ceafe", "conll"))]
        + [f"{scores[key]:,}" for key in ("conflated", "divided")]
        for title, scores in subsets
    ]
    columns = ["MUC", "B³", "CEAF-e", "CoNLL", "Conflated", "Divided"]
    print_table("Coreference F1", ["Clusters", *columns], rows, numeric=columns)
    counts = {"mentions": "Mentions", "entities": "Entities", "max_active_entities": "Most active at once"}
    rows = [[title, f"{summary[key]:,}"] for key, title in (counts | {"clusters": "Predicted clusters"}).items()]
    print_table("Stream", ["Measure", "Count"], rows, numeric=["Count"])
