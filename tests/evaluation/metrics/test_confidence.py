import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.evaluation.metrics.confidence import ScoredLink, auroc, calibration_error, tuned

SCORES = st.sampled_from([0.0, 0.0001, 0.0002, 0.15, 0.5, 0.55, 0.9, 1.0])
OUTCOMES = st.lists(
    st.builds(lambda s, r, k: ScoredLink(s, r, r or k), SCORES, st.booleans(), st.booleans()), min_size=1
)


def at(threshold, outcomes):
    kept = [each.right for each in outcomes if each.score >= threshold]
    return sum(kept) / len(kept), 2 * sum(kept) / (len(kept) + sum(each.linkable for each in outcomes))


def test_calibration_error_by_hand():
    outcomes = [ScoredLink(1.0, True), ScoredLink(0.9, False), ScoredLink(0.2, True), ScoredLink(0.25, False)]
    assert calibration_error(outcomes) == pytest.approx((0.9 + 0.55) / 4)


@given(OUTCOMES)
def test_auroc_equals_a_count_of_pairs(outcomes):
    right, wrong = ([each.score for each in outcomes if each.right is kind] for kind in (True, False))
    wins = [(a > b) + (a == b) / 2 for a in right for b in wrong]
    assert auroc(outcomes) == (pytest.approx(sum(wins) / len(wins)) if wins else None)


@given(OUTCOMES, st.sampled_from([0.3, 0.75, 1.0]))
def test_tuning_equals_trying_every_threshold(outcomes, precision):
    assume(any(each.right and each.score for each in outcomes))
    tried = {each.score: at(each.score, outcomes) for each in outcomes if each.score}
    assert at(tuned(outcomes, None).threshold, outcomes)[1] == pytest.approx(max(f1 for _, f1 in tried.values()))
    if enough := [score for score, (reached, _) in tried.items() if reached >= precision]:
        best = tuned(outcomes, precision)
        assert at(best.threshold, outcomes) == tried[min(enough)]
        assert best.precision == pytest.approx(tried[min(enough)][0])
    else:
        with pytest.raises(ClusterlinkError, match="No threshold"):
            tuned(outcomes, precision)
