"""What a calibration achieves on a corpus."""

from typing import NamedTuple

import numpy as np

from spacy_clusterlink.linking.calibration import Calibration
from spacy_clusterlink.linking.clustering import decide_each
from spacy_clusterlink.linking.settings import DEFAULT_NIL_THRESHOLD, LinkerSettings

from .corpora import Corpus
from .fitting import scored

SURE = 0.9


class Scores(NamedTuple):
    """Percentages of mentions."""

    independent: float
    accuracy: float
    sure: float
    right_if_sure: float
    right_and_kept: float  # by the default threshold
    wrong_and_kept: float


def scores_of(corpus: Corpus, calibration: Calibration, splits: tuple[str, ...]) -> Scores:
    outcomes = []
    for example in scored(corpus, calibration):
        if example.split in splits:
            [decisions] = decide_each([example.graph], LinkerSettings(nil=False))
            for node, decision, gold in zip(example.graph.nodes, decisions, example.gold, strict=True):
                outcomes += [(node.best in ids, decision.scores[0][0] in ids, decision.scores[0][1]) for ids in gold]
    alone, right, score = np.array(outcomes).T
    sure, kept = score >= SURE, score >= DEFAULT_NIL_THRESHOLD
    shares = alone, right, sure, right[sure] if sure.any() else [0], right * kept, (1 - right) * kept
    return Scores(*(100 * float(np.mean(share)) for share in shares))
