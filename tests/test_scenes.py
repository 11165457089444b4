import numpy as np
import pytest

from fasthough.cli.scenes import make_scenes
from fasthough.data.boxes import aspects, iou, sizes


@pytest.mark.parametrize("size", [(640, 480), (160, 300)])
def test_every_scene_holds_whole_separate_teapots(size):
    images, boxes = make_scenes(5, seed=0, size=size)
    assert len(images) == len(boxes) == 5
    for image, xyxy in zip(images, boxes, strict=True):
        assert (image.shape, image.dtype) == ((size[1], size[0], 3), np.uint8)
        assert len(xyxy) and (xyxy >= 0).all() and (xyxy[:, 2:] <= size).all()
        assert np.array_equal(iou(xyxy, xyxy), np.eye(len(xyxy)))


def test_teapots_vary_in_size_and_aspect():
    xyxy = np.vstack(make_scenes(8, seed=0)[1])
    assert sizes(xyxy).max() > 2 * sizes(xyxy).min()
    assert aspects(xyxy).max() > 1.3 * aspects(xyxy).min()


def test_the_seed_decides_the_scenes():
    first, again, other = (make_scenes(1, seed=seed)[0][0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_scene_too_small_for_a_teapot_is_refused():
    with pytest.raises(ValueError, match="at least 160"):
        make_scenes(1, seed=0, size=(640, 40))
