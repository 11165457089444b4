import numpy as np
import pytest

from fasthough.evaluation.curves import Curve


def curve(scores, correct, objects=4, images=10):
    return Curve.from_scores(np.array(scores), np.array(correct, bool), objects, images)


def test_a_curve_worked_by_hand():
    worked = curve([0.5, 0.9, 0.8, 0.7, 0.6], [0, 1, 0, 1, 1])
    assert worked.precision == pytest.approx([1, 1 / 2, 2 / 3, 3 / 4, 3 / 5])
    assert worked.ap == pytest.approx((1 + 3 / 4 + 3 / 4) / 4)
    assert worked.equal_error_rate == worked.best_f1 == worked.f1_at(0.6) == 3 / 4
    assert [worked.detection_rate(fppi) for fppi in (0, 0.09, 0.1)] == [1 / 4, 1 / 4, 3 / 4]
    assert [worked.fppi_at(recall) for recall in (0.25, 0.5, 1)] == [0, 0.1, np.inf]
    assert (worked.precision_at(0.75), worked.recall_at(0.75)) == (1 / 2, 1 / 4)
    assert worked.f1_at(0.95) == 0


@pytest.mark.parametrize("correct", [[1, 0], [0, 1]])
def test_tied_scores_form_one_point(correct):
    tied = curve([0.5, 0.5], correct, objects=1)
    assert tied.thresholds.tolist() == [0.5]
    assert tied.ap == tied.equal_error_rate == 0.5
    assert tied.detection_rate(0) == 0
