import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.data import candidates
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.glance import CHANNELS, EDGES, LIGHTNESS, ROWS, glance_cells
from fasthough.search.proposing import scouted
from fasthough.verify.scout import glance_box
from tests.kernels import inner_parts
from tests.naive import glances as naive
from tests.naive import models
from tests.naive.outlines import assert_same_rows, random_rows, rows_over

SIFTINGS = {  # each look's floor, share and trust; and the score that always goes on
    "by floor": ([(0, 9, 0), (0.1, 9, 0)], 99),
    "by share": ([(-9, 0.5, 0), (-9, 0.2, 0), (-9, 0.1, 0)], 99),
    "by the machine too": ([(-9, 0.5, 0), (-9, 0.3, 0.7), (-9, 0.2, 1)], 99),
    "the likely beyond the share": ([(-9, 0.05, 0)], -0.5),
    "the likely not below the floor": ([(0, 0.05, 0)], -9),
    "none": ([(99, 1, 0), (99, 1, 1)], 0),
}


def glance(pyramid, rows, across, context=0.15, floor=20.0):
    return glance_cells(pyramid.canvas, rows, across, (glance_box(across, context), floor))


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("shape", [(1, 1), (2, 32), (70, 1), (31, 33), (150, 259)])
@pytest.mark.parametrize(
    ("across", "context", "floor"), [(1, 0, 300.0), (8, 0.15, 20.0), (32, 1, 20.0)]
)
def test_the_cells_within_across_and_beyond_the_image(rng, colours, shape, across, context, floor):
    pyramid = Pyramid(rng.integers(0, 256, (*shape, colours), np.uint8))
    rows = rows_over(rng, 12, shape[::-1])
    rows["x"][0] = 1e9
    found = glance(pyramid, rows, across, context, floor)
    expected = np.array([naive.cells(pyramid.octaves, row, across, context, floor) for row in rows])
    # In single precision, the odd position is rounded to the other 128th of a pixel.
    assert np.mean(abs(found - expected) > 2e-3) < 0.01


def test_no_candidates_have_no_cells():
    pyramid = Pyramid(np.zeros((9, 9, 1), np.uint8))
    assert glance(pyramid, candidates.join([]), 3).shape == (0, 3, CHANNELS, ROWS)


def test_a_flat_image_has_only_its_colour(rng):
    pyramid = Pyramid(np.full((90, 120, 3), (204, 102, 0), np.uint8))
    found = glance(pyramid, random_rows(rng, 20, spread=300), 4).swapaxes(2, 3)
    assert_allclose(found - [*[0] * LIGHTNESS, 0.4, 0.7, 0.2], 0, atol=1e-4)


@pytest.mark.parametrize(("channel", "degrees"), [*enumerate([0, 90, 45, 135])])
def test_stripes_fill_the_channel_of_their_direction(channel, degrees):
    y, x = np.mgrid[:60, :60]
    stripes = 128 + 100 * np.sin(
        (x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))) / 2
    )
    pyramid = Pyramid(stripes.astype(np.uint8)[..., None])
    (found,) = glance(pyramid, candidates.from_boxes(np.array([[20.0, 20, 37, 36]])), 8)
    assert (found[:, :EDGES].argmax(axis=1) == channel).all()


@pytest.mark.parametrize("count", [0, 1, 60])
@pytest.mark.parametrize("sizes", [(0.1, 1e4), (15.0, 25.0)])
@pytest.mark.parametrize("sifting", SIFTINGS)
def test_sifting_corrects_and_keeps_the_best_of_each_look(rng, count, sizes, sifting):
    y, x = np.mgrid[:150, :200, :3][:2] / [7, 9, 13]
    pyramid = Pyramid((128 + 60 * np.sin(x) + 60 * np.cos(y + x * y / 20)).astype(np.uint8))
    scout, rows = models.random_scout(rng, *SIFTINGS[sifting]), rows_over(rng, count, (200, 150))
    rows["votes"], rows["proposal"] = rng.normal(0, 10, count), np.arange(count)
    model = models.model_of(models.random_codebook(rng), [models.voting_part(rng, scout=scout)])

    def sifted(quota):
        return naive.sift(lambda own: glance(pyramid, own, 5), rows, scout, sizes, quota)

    moved, (expected, *counts) = rows.copy(), sifted(40)
    found = inner_parts.sift(pyramid.canvas, moved, model.parts.scouts.table, 0, sizes, 40.0)
    assert found == (len(expected), *counts)
    assert_same_rows(moved[: found[0]], expected, 0.05)
    assert count < 60 or sifting == "none" or 0 < len(expected) < count
    assert_same_rows(scouted(model, 0, pyramid, rows, sizes), sifted(200)[0], 0.05)
