from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.data import candidates
from fasthough.features import pyramid as pyramids
from fasthough.features.pyramid import Pyramid
from tests.naive.shapes import assert_finds

pytestmark = pytest.mark.parametrize("voting", ["m2ht", "prism_gmm"])


def without_a_scout(search):
    """A scout sees each tile's best peaks, and which those are depends on the tiles."""
    (kind,) = search.model.classes
    kind = replace(kind, components=tuple(replace(one, scout=None) for one in kind.components))
    return replace(search, model=replace(search.model, classes=(kind,)))


def test_tiled_search_equals_untiled(monkeypatch, teapot_detector, new_teapots, voting):
    search = without_a_scout(teapot_detector(voting=voting).search(threshold=0))
    image = new_teapots[0][0]

    def with_tiles(pixels):
        monkeypatch.setattr(pyramids, "TILE_PIXELS", pixels)
        (proposals,) = search.vote(Pyramid(image))
        peaks = np.c_[candidates.upright_boxes(proposals), proposals["votes"]]
        return len(search.plan(Pyramid(image))), peaks, search(image)

    (levels, expected, whole), (tiles, proposals, tiled) = with_tiles(10**6), with_tiles(1)
    assert tiles > levels and len(whole) > 2
    assert_allclose(proposals, expected, atol=1e-3)
    assert_allclose(np.c_[tiled.xyxy, tiled.scores], np.c_[whole.xyxy, whole.scores], atol=1e-3)


def test_a_scout_passes_the_same_objects_in_any_tiles(
    monkeypatch, teapot_detector, new_teapots, voting
):
    detector, images = teapot_detector(voting=voting), new_teapots[0][:4]
    whole = list(detector.detect_many(images))
    monkeypatch.setattr(pyramids, "TILE_PIXELS", 1)
    for image, expected in zip(images, whole, strict=True):
        assert_finds(detector.detect(image), expected.xyxy, min_iou=0.85)
