import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.data import boxes, candidates
from fasthough.kernels.windows import local_search, scan, window_features
from tests.naive import outlines
from tests.naive.windows import BOX, Patch

ROW = candidates.place(np.array([[300.0, 200]]), np.array([90.0, 40]))
ANY_SIZE = (1.0, 1000.0)
GROW_AND_SHIFT = np.array([[-0.05, -0.05, 0.05, 0.05, -1e9], [0.1, 0, 0.1, 0, -1e9]] * 2)


def search(patch, box, moves=GROW_AND_SHIFT, sizes=ANY_SIZE, rows=ROW):
    """The best box and its score, the windows scored, and the moved candidate."""
    rows, rest = rows.copy(), (patch.grid, patch.table, moves, sizes)
    found, scored = local_search(patch.integral[None], rows, tuple(box), *rest)
    return [*found[0], *rows["verifier"]], scored, rows[0]


@pytest.mark.parametrize("grid", [(1, 1), (3, 5), (8, 8), (16, 3)])
@pytest.mark.parametrize("blocks", [(1, 1), (2, 19), (18, 17)])
def test_windows_pool_and_score_wherever_they_lie(rng, grid, blocks):
    patch = Patch(rng, grid, blocks)
    anywhere = boxes.around(rng.uniform(-10, 70, (4, 2)), rng.uniform(25, 90, (4, 2)))
    xyxy = np.vstack([anywhere, BOX, BOX + 1e4, BOX - 1e4])
    found = window_features(patch.integral[None].repeat(len(xyxy), 0), xyxy, patch.grid)
    assert_allclose(found, [patch.features(box) for box in xyxy], atol=1e-3)
    scanned = scan(patch.integral[None], xyxy, patch.grid, patch.table)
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
    turned = outlines.random_rows(np.random.default_rng(seed), 1)
    found, scored, moved = search(patch, BOX, rows=turned)
    assert_allclose(found, [*best, patch.score(best)], atol=2e-3)
    assert scored == windows
    shares = outlines.as_complex((boxes.corners_of(best) - boxes.centres(BOX)) / boxes.sides(BOX))
    assert_allclose(
        outlines.in_image(moved, outlines.UNIT_SQUARE), outlines.in_image(turned[0], shares)
    )


@pytest.mark.parametrize(
    ("box", "move", "sizes"),
    [
        (BOX, [0.1, 0, 0.1, 0, 1e9], ANY_SIZE),
        (BOX, [-0.1, -0.1, 0.1, 0.1, -1e9], (60.0, 60.0)),
        (BOX, [1.0, 0, 1, 0, -1e9], ANY_SIZE),
        (BOX - 1e4, [0.1, 0, 0.1, 0, -1e9], ANY_SIZE),
    ],
    ids=["score too low", "out of the size range", "out of the patch", "never in the patch"],
)
def test_local_search_makes_no_move_that_is_ruled_out(rng, box, move, sizes):
    patch = Patch(rng, (4, 4))
    found, scored, moved = search(patch, box, np.array([move]), sizes)
    assert_allclose(found, [*box, patch.score(box)], atol=2e-3)
    assert scored == 1
    assert moved[["x", "y", "width", "height"]].item() == pytest.approx((300, 200, 90, 40))
