import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fasthough.kernels.ranking import ranking
from tests.kernels.inner_parts import cutoff
from tests.naive import ranks as naive


@pytest.mark.parametrize("groups", [1, 5])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 7, 8, 9, 100, 1025])
def test_ranking_is_by_group_then_by_score_and_keeps_the_order_of_equals(rng, count, groups):
    owners = rng.integers(groups, size=count, dtype=np.int32)
    for scores in (rng.normal(size=count), rng.choice([-np.inf, -1, 0, 2, np.inf], count)):
        assert_array_equal(ranking(scores, owners), np.lexsort((-scores, owners)))


@pytest.mark.parametrize("count", [0, 1, 2, 40, 3000])
@pytest.mark.parametrize("floor", [-1e9, -5.0, 0.0, 9.0])
def test_the_cutoff_lets_just_over_the_most_pass(rng, count, floor):
    values = rng.normal(size=count)
    beyond_the_count = np.r_[values, 1e12]
    for most in (0.5, 1.0, 7.3, 40.0, 1e6):
        level = cutoff(beyond_the_count, count, most, floor)
        assert level == pytest.approx(naive.cutoff(values, most, floor))
        assert np.sum(values > level) >= min(most, np.sum(values > floor))
        step = (values.max(initial=floor) - floor) / 255
        assert np.sum(values > level + 1.01 * step) < most


def test_equal_values_pass_together():
    assert 2.9 < cutoff(np.full(50, 3.0), 50, 5.0, 0.0) < 3
    assert cutoff(np.full(50, 3.0), 50, 5.0, 3.0) == 3
