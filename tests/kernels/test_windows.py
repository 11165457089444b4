import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.data import boxes
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.intersection import KNOTS
from fasthough.kernels.windows import local_search, scan, window_features
from fasthough.verify.hog import PyramidHog
from tests.naive import pixels, scores

FRAME = np.array([-3.0, 5.0, 1.5, 0.75])
BOX = np.array([30.0, 20.0, 75.0, 41.0])  # well inside 18 by 17 blocks
ANY_SIZE = (1.0, 1000.0)
GROW_AND_SHIFT = np.array([[-0.05, -0.05, 0.05, 0.05, -1e9], [0.1, 0, 0.1, 0, -1e9]] * 2)


class Patch:
    """Random histograms and a random table, for the kernels and for the oracle."""

    def __init__(self, rng, grid, blocks=(18, 17)):
        self.blocks = rng.random((*blocks, CHANNELS))
        padding = [(1, 1), (1, 1), (0, 0)]
        self.integral = np.pad(self.blocks.cumsum(0).cumsum(1), padding).astype(np.float32)
        self.layout = PyramidHog(*grid, 0.1, 6.0, 8.0).layout
        slopes = rng.standard_normal((len(self.layout[0]), KNOTS, CHANNELS), np.float32) / 10
        self.table = (rng.random((KNOTS, CHANNELS), np.float32), slopes, 0.5)

    def arguments(self, xyxy):
        copies = len(xyxy)
        return (
            self.integral[None].repeat(copies, 0),
            FRAME[None].repeat(copies, 0),
            xyxy,
            self.layout,
        )

    def features(self, box):
        return pixels.window_features(self.blocks, FRAME, box, *self.layout)

    def score(self, box):
        return scores.table_scores(self.features(box)[None], *self.table[:2])[0] + self.table[2]

    def search(self, box, moves=GROW_AND_SHIFT, sizes=ANY_SIZE):
        found, scored = local_search(*self.arguments(box[None]), self.table, moves, sizes)
        return found[0], scored


@pytest.mark.parametrize("grid", [(1, 1), (3, 5), (8, 8), (16, 3)])
@pytest.mark.parametrize("blocks", [(1, 1), (2, 19), (18, 17)])
def test_windows_pool_and_score_wherever_they_lie(rng, grid, blocks):
    patch = Patch(rng, grid, blocks)
    anywhere = boxes.around(rng.uniform(-10, 70, (4, 2)), rng.uniform(25, 90, (4, 2)))
    xyxy = np.vstack([anywhere, BOX, BOX + 1e4, BOX - 1e4])
    found = window_features(*patch.arguments(xyxy))
    assert_allclose(found, [patch.features(box) for box in xyxy], atol=1e-3)
    scanned = scan(*patch.arguments(xyxy), patch.table)
    assert_allclose(scanned, [patch.score(box) for box in xyxy], atol=5e-3)


@pytest.mark.parametrize("seed", range(5))
def test_local_search_keeps_each_move_or_its_opposite_that_gains(seed):
    patch, best, windows = Patch(np.random.default_rng(seed), (4, 4)), BOX, 1
    for move in GROW_AND_SHIFT[:, :4]:
        for sign in (1, -1):
            trial, windows = best + sign * move * np.tile(boxes.sides(best), 2), windows + 1
            if patch.score(trial) > patch.score(best):
                best = trial
                break
    found, scored = patch.search(BOX)
    assert_allclose(found, [*best, patch.score(best)], atol=2e-3)
    assert scored == windows


@pytest.mark.parametrize(
    ("box", "move", "sizes"),
    [
        (BOX, [0.1, 0, 0.1, 0, 1e9], ANY_SIZE),
        (BOX, [-0.1, -0.1, 0.1, 0.1, -1e9], (float(boxes.sizes(BOX)),) * 2),
        (BOX, [1.0, 0, 1, 0, -1e9], ANY_SIZE),
        (BOX - 1e4, [0.1, 0, 0.1, 0, -1e9], ANY_SIZE),
    ],
    ids=["score too low", "out of the size range", "out of the patch", "never in the patch"],
)
def test_local_search_makes_no_move_that_is_ruled_out(rng, box, move, sizes):
    patch = Patch(rng, (4, 4))
    found, scored = patch.search(box, np.array([move]), sizes)
    assert_allclose(found, [*box, patch.score(box)], atol=2e-3)
    assert scored == 1
