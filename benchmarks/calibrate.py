"""Fit the coefficients of ψ, φ and the score: python benchmarks/calibrate.py [--write] [--dense] [--leave-out]

It fits one set of coefficients to the train and dev splits of every corpus, and reports on the dev splits. --write
replaces the package's calibration.json. --dense trains a name encoder on each KB, and fits the coefficients that apply
when there is one. --leave-out scores each field with coefficients that were fitted to the other fields, which is how
features are chosen. A test split is read only with --split test, and only to be scored.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np
from calibration.corpora import FIELDS, made_corpora, real_corpora
from calibration.fitting import fit
from calibration.scores import Scores, scores_of

from spacy_clusterlink import linking
from spacy_clusterlink.linking.calibration import default_calibration, file_name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dense", action="store_true")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true")
    mode.add_argument("--leave-out", action="store_true")
    arguments = parser.parse_args()
    data, dense, start = Path(os.environ["CLUSTERLINK_DATA"]), arguments.dense, default_calibration()
    with tempfile.TemporaryDirectory() as scratch:
        real = list(real_corpora(data, dense=dense))
        corpora = [*real, *made_corpora(data, Path(scratch), real, dense=dense)]
        judged = real if arguments.split == "dev" else list(real_corpora(data, dense=dense, splits=("test",)))
        print(f"{'':16}", *(f"{name:>15}" for name in Scores._fields))
        rows = []
        for names in FIELDS.values() if arguments.leave_out else [()]:
            calibration = fit([corpus for corpus in corpora if corpus.name not in names], start)
            for corpus in judged:
                if not names or corpus.name in names:
                    rows.append(scores_of(corpus, calibration, (arguments.split,)))
                    print(f"{corpus.name:16}", *(f"{value:15.1f}" for value in rows[-1]), flush=True)
        print(f"{'mean':16}", *(f"{value:15.1f}" for value in np.mean(rows, axis=0)))
    if arguments.write:
        path = Path(linking.__file__).with_name(file_name(dense))
        path.write_text(json.dumps(calibration._asdict(), indent=1) + "\n")


if __name__ == "__main__":
    main()
