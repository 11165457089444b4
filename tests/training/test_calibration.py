import numpy as np
import pytest
from scipy.special import expit

from fasthough.training.calibration import PRIOR, fit_line


def test_many_examples_give_the_true_log_odds(rng):
    scores = rng.normal(size=20_000)
    right = rng.random(len(scores)) < expit(2.5 * scores - 1)
    assert fit_line(scores, right) == pytest.approx((2.5, -1), abs=0.1)


def test_no_examples_give_the_prior():
    assert fit_line(np.empty(0), np.empty(0, bool)) == pytest.approx(PRIOR)


@pytest.mark.parametrize("right", [[False, True], [True, False], [True, True], [False, False]])
def test_the_ranking_is_kept_whatever_the_examples(right):
    slope, offset = fit_line(np.repeat([-1.0, 1.0], 100), np.repeat(right, 100))
    assert 0 < slope < 20 and abs(offset) < 20
