import numpy as np
import pytest

from fasthough.data import boxes
from fasthough.kernels.suppress import suppressors
from tests.naive import scores as naive


@pytest.mark.parametrize("count", [0, 1, 2, 30, 300])
@pytest.mark.parametrize("spread", [(0, 0), (50, 50), (1000, 1), (1e5, 1e5)])
def test_suppression_is_greedy(rng, count, spread):
    xyxy = boxes.around(rng.normal(0, spread, (count, 2)), np.exp(rng.uniform(-1, 5, (count, 2))))
    for limits in [(0.0, 1.0), (0.3, 0.7), (0.6, 0.95)]:
        assert suppressors(xyxy, *limits).tolist() == naive.suppressors(xyxy, *limits)


def test_touching_boxes_survive_and_a_suppressed_box_suppresses_nothing():
    xyxy = np.array([[0.0, 0, 10, 10], [4, 0, 14, 10], [10, 0, 20, 10]])
    assert suppressors(xyxy, 0.0, 0.0).tolist() == [-1, 0, -1]
