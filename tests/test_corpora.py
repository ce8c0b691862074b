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
