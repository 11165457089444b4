import numpy as np
import pytest

from fasthough.features.pyramid import Pyramid
from fasthough.search.scales import MAX_SEARCH_PIXELS, Target, plan_tiles, scan_sizes

PYRAMID = Pyramid(np.zeros((480, 640, 1), np.uint8))


@pytest.mark.parametrize("per_octave", [1, 2, 5])
def test_every_size_of_every_class_is_within_half_a_level(rng, house_detector, per_octave):
    for _ in range(20):
        ranges = np.sort(rng.uniform(12, 400, (3, 2)))
        targets = [Target(tuple(sizes), rng.uniform(6, 14), 5) for sizes in ranges]
        tiles = plan_tiles(PYRAMID, house_detector.model_.codebook, targets, per_octave)
        for target in targets:
            first, last = target.band(PYRAMID, per_octave)
            steps = [tile.step for tile in tiles if first <= tile.step < last]
            sizes, searched = target.sizes, np.array(steps) * target.bins
            levels_off = abs(np.log2(np.geomspace(*sizes, 30)[:, None] / searched)) * per_octave
            assert levels_off.min(axis=1).max() <= 0.5 + 1e-9  # no size is missed
            assert levels_off.min(axis=0).max() <= 0.5 + 1e-9  # and no level is wasted


def test_the_sliding_windows_sizes_span_the_range_evenly():
    sizes = np.array(scan_sizes(PYRAMID, (40, 160), 0.1))
    assert sizes[0] / 40 == pytest.approx(160 / sizes[-1])
    assert sizes[1:] / sizes[:-1] == pytest.approx((sizes[0] / 40) ** 2)
    assert scan_sizes(PYRAMID, (4000, 5000), 0.1) == []


def test_too_much_enlarging_is_refused(house_detector):
    side = int(MAX_SEARCH_PIXELS**0.5 / 4)
    with pytest.raises(ValueError, match="raise min_size"):
        house_detector.detect(np.zeros((side, side), np.uint8), min_size=4)


@pytest.mark.parametrize("least", [40, 47, 64, 99])
def test_anchored_levels_stay_where_they_are_for_any_least_size(house_detector, least):
    def steps(low):
        targets = [Target((low, 300.0), 8.0, 4)]
        tiles = plan_tiles(PYRAMID, house_detector.model_.codebook, targets, 2, anchor=40 / 8)
        return sorted({round(tile.step, 6) for tile in tiles})

    assert set(steps(least)) <= set(steps(40))
    assert 0.85 < steps(least)[0] * 8 / least < 1.26
