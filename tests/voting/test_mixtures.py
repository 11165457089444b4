import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough import Detector, VotingSettings
from fasthough.data import candidates
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.ascend import AMPLITUDE
from fasthough.training.votes.footprints import Layout
from fasthough.training.votes.mixtures import heights_at
from tests.naive.shapes import average_precision


@pytest.fixture
def detector(teapot_detector):
    return teapot_detector(voting="prism_gmm", verify=False)


def gaussians(detector):
    (upright,) = detector.model_.classes[0].components[0].mixtures.gaussians
    return upright


def test_the_mixtures_size_is_free_of_the_training_sets(detector, teapots):
    few = Detector("prism_gmm", verify=False).fit(*(part[:2] for part in teapots))
    assert gaussians(few).shape == gaussians(detector).shape


def test_the_table_samples_the_mixtures(detector):
    table, mixture = detector.model_.classes[0].votes, gaussians(detector)
    heights = heights_at(mixture, Layout(len(mixture), table.poses).invariants)
    expected = (heights * mixture[..., AMPLITUDE, None]).sum(axis=1)
    assert_allclose(table.weights.ravel(), expected.ravel() / table.unit, atol=0.51)


def test_ascent_leaves_the_grid_of_sizes_and_gains(detector, new_teapots):
    model, pyramid = detector.model_, Pyramid(new_teapots[0][0])
    (one,) = model.classes[0].components
    tiles = [model.codebook.features(pyramid, tile) for tile, _ in detector.search().plan(pyramid)]
    table = one.votes
    binned = candidates.join(map(table.peaks, tiles))
    climbed = candidates.join(
        one.mixtures.climb(tile, table.peaks(tile), table.poses, table.radius) for tile in tiles
    )
    change = np.log(candidates.sizes(climbed) / candidates.sizes(binned))
    assert abs(change).max() <= one.mixtures.max_growth + 1e-9
    assert np.mean(abs(change) > 1e-6) > 0.5
    assert np.median(climbed["votes"] - binned["votes"]) > 0


def test_dropping_discards_its_share_and_keeps_most_accuracy(detector, teapots, new_teapots):
    settings = VotingSettings(mixture_dropping=0.5)
    light = Detector("prism_gmm", verify=False, voting_settings=settings).fit(*teapots)
    dropped = gaussians(light)[..., AMPLITUDE] == 0
    assert dropped.mean() == pytest.approx(0.5, abs=0.01)
    assert (dropped == np.sort(dropped, axis=1)).all()  # the kernel stops at the first
    assert average_precision(light, *new_teapots) > 0.7 * average_precision(detector, *new_teapots)
