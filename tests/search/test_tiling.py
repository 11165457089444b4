import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.data import candidates
from fasthough.features import pyramid as pyramids
from fasthough.features.pyramid import Pyramid


@pytest.mark.parametrize("voting", ["m2ht", "prism_gmm"])
def test_tiled_search_equals_untiled(monkeypatch, teapot_detector, new_teapots, voting):
    search, image = teapot_detector(voting=voting).search(threshold=0), new_teapots[0][0]

    def with_tiles(pixels):
        monkeypatch.setattr(pyramids, "TILE_PIXELS", pixels)
        (proposals,) = search.vote(Pyramid(image))
        peaks = np.c_[candidates.upright_boxes(proposals), proposals["votes"]]
        return len(search.plan(Pyramid(image))), peaks, search(image)

    (levels, expected, whole), (tiles, proposals, tiled) = with_tiles(10**6), with_tiles(1)
    assert tiles > levels and len(whole) > 2
    assert_allclose(proposals, expected, atol=1e-3)
    assert_allclose(np.c_[tiled.xyxy, tiled.scores], np.c_[whole.xyxy, whole.scores], atol=1e-3)
