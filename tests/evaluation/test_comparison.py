from pathlib import Path

import numpy as np
import pytest

from fasthough import Dataset, Sample
from fasthough.api.comparison import Comparison, Contender, compare
from fasthough.evaluation.timing import Timing


def contender(stride, seconds, ap):
    return Contender(stride, Timing((seconds,)), windows=100 * seconds, ap=ap, fit_seconds=1)


def dataset(label):
    return Dataset([Sample(Path("unread.png"), np.array([[0, 0, 9, 9.0]]), np.array([label]))])


@pytest.mark.parametrize(
    ("aps", "stride", "speedup"),
    [((0.7, 0.895, 0.9), 0.125, 8), ((0.7, 0.88, 0.9), 0.0625, 32), ((0.9, 0.8, 0.8), 0.25, 2)],
)
def test_the_opponent_is_the_coarsest_stride_that_keeps_the_best_ap(aps, stride, speedup):
    sliding = tuple(map(contender, (0.25, 0.125, 0.0625), (4, 16, 64), aps))
    comparison = Comparison(contender(None, 2, 0.95), sliding, "a machine")
    assert comparison.opponent.stride == stride
    assert comparison.speedup == comparison.window_ratio(comparison.opponent) == speedup


@pytest.mark.parametrize(
    ("label", "options", "cause"),
    [
        ("dog", {}, "no class"),
        ("cat", {"strides": [8]}, "strides"),
        ("cat", {"strides": []}, "strides"),
        ("cat", {"repeats": 0}, "repeats"),
    ],
)
def test_mistakes_are_refused_before_any_training(label, options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(dataset("cat"), dataset(label), **options)
