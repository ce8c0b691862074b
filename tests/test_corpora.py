"""Floors on the dev splits of the public corpora, so that a change that costs accuracy is seen."""

import json

import pytest
from helpers import clusterlink


@pytest.mark.parametrize(
    ("corpus", "kb", "mentions", "floor"), [("bc5cdr", "cdr", 9532, 88.5), ("ncbi-disease", "medic-2012", 787, 81.0)]
)
def test_accuracy_without_training(data, tmp_path, corpus, kb, mentions, floor):
    gold, kb = data / corpus / "dev.pubtator", data / "kb" / f"{kb}.jsonl.gz"

    def accuracy(*flags):
        output = tmp_path / "out.jsonl"
        assert clusterlink("link", gold, "--kb", kb, "--no-nil", "--top-k", 1, "-o", output, *flags).returncode == 0
        summary = json.loads(clusterlink("evaluate", gold, output, "--kb", kb, "--json").stdout)
        assert summary["mentions"] == mentions
        return summary["accuracy"]

    assert accuracy() >= max(floor, accuracy("--independent"))


@pytest.mark.parametrize(
    ("corpus", "tenth", "floor"), [("medmentions", 721, 83.0), ("gum", 148, 91.0), ("istex", 67, 95.0)]
)
def test_stream_clusters_with_default_settings(data, tmp_path, corpus, tenth, floor):
    gold, output = data / "streams" / f"{corpus}-dev.jsonl", tmp_path / "out.jsonl"

    def conll(*flags):
        assert clusterlink("cluster", gold, "--ignore-labels", "--final", "-o", output, *flags).returncode == 0
        return json.loads(clusterlink("evaluate", gold, output, "--json").stdout)["coreference"]["conll"]

    assert conll() >= floor
    assert conll("--limit", tenth) >= floor - 1
