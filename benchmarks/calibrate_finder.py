"""Fit the finder's weights: python benchmarks/calibrate_finder.py [--write | --leave-out] [--split test]

It fits one set of weights to the train and dev splits of every corpus with raw text, and reports on the dev splits.
--write replaces the package's weights.json. --leave-out scores each field with weights that were fitted to the other
fields, both the finder's and the linker's. A test split is read only with --split test, and only to be scored.
"""

import argparse
import gc
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from calibration import corpora as given_spans
from calibration.fitting import fit as fit_linker
from finding.corpora import Corpus, made_corpora, real_corpora
from finding.examples import examples, proposed
from finding.fitting import fit, table_of
from finding.links import Scores, fit_link, scores_of

from spacy_clusterlink.linking import finding
from spacy_clusterlink.linking.calibration import Calibration, default_calibration
from spacy_clusterlink.linking.finding.weights import FILE_NAME, FinderWeights, default_weights

ROUNDS = 2  # a document's support depends on the weights, so they are fitted twice
NO_WEIGHTS = FinderWeights({}, {}, {})


def fitted(corpora: list[Corpus], calibration: Calibration, weights: FinderWeights) -> FinderWeights:
    for _ in range(ROUNDS):
        table = table_of([example for corpus in corpora for example in examples(corpus, proposed(corpus, weights))])
        weights = fit(table, weights)
    return fit_link([corpus for corpus in corpora if not corpus.is_made], weights, calibration)


def folds(data: Path, scratch: Path, corpora: list[Corpus]) -> Iterator[tuple[tuple[str, ...], Calibration]]:
    """Each field that has raw text, with the linker's coefficients as they are without it."""
    real = list(given_spans.real_corpora(data, dense=False))
    spans = [*real, *given_spans.made_corpora(data, scratch, real, dense=False)]
    for names in given_spans.FIELDS.values():
        if any(corpus.name in names for corpus in corpora):
            yield names, fit_linker([corpus for corpus in spans if corpus.name not in names], default_calibration())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true")
    mode.add_argument("--leave-out", action="store_true")
    arguments = parser.parse_args()
    data = Path(os.environ["CLUSTERLINK_DATA"])
    gc.set_threshold(1_000_000)
    with tempfile.TemporaryDirectory() as finder_scratch, tempfile.TemporaryDirectory() as linker_scratch:
        real = list(real_corpora(data))
        corpora = [*real, *made_corpora(data, Path(finder_scratch), real)]
        judged = list(real_corpora(data, (arguments.split,)))
        print(f"{'':16}", *(f"{name:>14}" for name in Scores._fields))
        left_out = folds(data, Path(linker_scratch), real) if arguments.leave_out else [((), default_calibration())]
        for names, calibration in left_out:
            kept = [corpus for corpus in corpora if corpus.name not in names]
            weights = fitted(kept, calibration, NO_WEIGHTS if names else default_weights())
            for corpus in (corpus for corpus in judged if not names or corpus.name in names):
                scores = np.array(scores_of(corpus, weights, calibration))
                print(f"{corpus.name:16}", *(f"{value:14.1f}" for value in scores), flush=True)
    if arguments.write:
        Path(finding.__file__).with_name(FILE_NAME).write_text(json.dumps(weights._asdict(), indent=1) + "\n")


if __name__ == "__main__":
    main()
