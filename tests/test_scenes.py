import numpy as np
import pytest

from fasthough.cli.scenes import make_scenes, make_turned_scenes
from fasthough.data.boxes import angles, aspects, bounds, iou, sizes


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


@pytest.mark.parametrize("size", [(640, 480), (160, 300)])
def test_every_turned_scene_holds_whole_separate_rectangles(size):
    for image, corners in zip(*make_turned_scenes(5, seed=0, size=size), strict=True):
        assert (image.shape, image.dtype) == ((size[1], size[0], 3), np.uint8)
        assert len(corners) and (corners >= 0).all() and (corners <= size).all()
        assert np.allclose(iou(bounds(corners), bounds(corners)), np.eye(len(corners)))
        next_side = angles(np.roll(corners, -1, axis=1))
        assert np.allclose((next_side - angles(corners)) % 360, 90)


def test_keys_lie_every_way_and_their_first_side_points_to_the_tip():
    images, corners = make_turned_scenes(8, seed=0)
    assert np.histogram(angles(np.vstack(corners)), 4, (-180, 180))[0].all()
    head, beside_tip = [], []
    for image, keys in zip(images, corners, strict=True):
        for origin, along, _, across in keys:
            for blues, share in ((head, 0.22), (beside_tip, 0.78)):
                x, y = (origin + share * (along - origin) + 0.2 * (across - origin)).astype(int)
                blues.append(image[y, x, 2])
    assert np.median(head) > 100 > np.median(beside_tip)  # metal is bluer than wood


@pytest.mark.parametrize("make", [make_scenes, make_turned_scenes])
def test_the_seed_decides_the_scenes(make):
    first, again, other = (make(1, seed=seed)[0][0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("make", [make_scenes, make_turned_scenes])
def test_a_scene_too_small_for_its_objects_is_refused(make):
    with pytest.raises(ValueError, match="at least 160"):
        make(1, seed=0, size=(640, 40))
