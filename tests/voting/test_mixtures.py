import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough import Detector, VotingSettings
from fasthough.data import boxes
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.ascend import AMPLITUDE
from fasthough.kernels.vote import SCORE
from fasthough.training.votes.footprints import Layout
from fasthough.voting.mixtures import gaussians
from tests.naive.shapes import average_precision


@pytest.fixture
def detector(teapot_detector):
    return teapot_detector(voting="prism_gmm", verify=False)


def components(detector):
    return detector.model_.classes[0].mixtures.components


def test_the_mixtures_size_is_free_of_the_training_sets(detector, teapots):
    few = Detector("prism_gmm", verify=False).fit(*(part[:2] for part in teapots))
    assert components(few).shape == components(detector).shape


def test_the_table_samples_the_mixtures(detector):
    table, mixture = detector.model_.classes[0].votes, components(detector)
    heights = gaussians(mixture, Layout(len(mixture), table.poses).invariants)
    expected = (heights * mixture[..., AMPLITUDE, None]).sum(axis=1)
    assert_allclose(table.weights.ravel(), expected.ravel(), atol=1e-5)


def test_ascent_leaves_the_grid_of_sizes_and_gains(detector, new_teapots):
    model, pyramid = detector.model_, Pyramid(new_teapots[0][0])
    one = model.classes[0]
    tiles = [model.codebook.features(pyramid, tile) for tile, _ in detector.search().plan(pyramid)]
    binned, climbed = (
        np.vstack([one.votes.peaks(tile, 0, mixtures) for tile in tiles])
        for mixtures in (None, one.mixtures)
    )
    change = np.log(boxes.sizes(climbed[:, :4]) / boxes.sizes(binned[:, :4]))
    assert abs(change).max() <= one.mixtures.reach + 1e-9
    assert np.mean(abs(change) > 1e-6) > 0.5
    assert np.median(climbed[:, SCORE] - binned[:, SCORE]) > 0


def test_dropping_discards_its_share_and_keeps_most_accuracy(detector, teapots, new_teapots):
    settings = VotingSettings(mixture_dropping=0.5)
    light = Detector("prism_gmm", verify=False, voting_settings=settings).fit(*teapots)
    dropped = components(light)[..., AMPLITUDE] == 0
    assert dropped.mean() == pytest.approx(0.5, abs=0.01)
    assert (dropped == np.sort(dropped, axis=1)).all()  # the kernel stops at the first
    assert average_precision(light, *new_teapots) > 0.7 * average_precision(detector, *new_teapots)
