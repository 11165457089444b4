"""Ordinary changes to a scene change little of what is found in it."""

import numpy as np
import pytest
from PIL import Image

from fasthough.data import boxes
from tests.naive.outlines import as_complex, as_xy

LIGHTS = {  # the change, and the share of the F1 that it must keep
    "half as bright": (lambda image: image // 2, 0.9),
    "bluer": (lambda image: (image * [0.9, 1, 1.1]).clip(0, 255).astype(np.uint8), 0.9),
    "grey": (lambda image: Image.fromarray(image).convert("L"), 0.8),
}


@pytest.fixture(params=["houses", "teapots"])
def job(request, house_detector, teapot_detector):
    """A detector, images that are new to it, and their boxes."""
    detector = house_detector if request.param == "houses" else teapot_detector()
    return detector, *request.getfixturevalue(f"new_{request.param}")


def nearest(found, truth):
    """For each true box, the detection that lies on it, or NaN."""
    xyxy = np.vstack([np.full(4, np.nan), found.xyxy])
    return xyxy[
        np.column_stack([np.full(len(truth), 0.5), boxes.iou(truth, found.xyxy)]).argmax(axis=1)
    ]


def f1(found, truth):
    hits = sum(np.isfinite(nearest(*pair)[:, 0]).sum() for pair in zip(found, truth, strict=True))
    return 2 * hits / sum(map(len, [*found, *truth]))


def usual_f1(detector, images, truth):
    usual = f1([*detector.detect_many(images)], truth)
    assert usual > 0.85
    return usual


def test_boxes_hardly_move_when_the_image_is_shifted(job):
    detector, images, truth = job
    tracks = []
    for image, xyxy in zip(images, truth, strict=True):
        shifted = (np.pad(image, [(n, 7 - n), (n, 7 - n), (0, 0)], "edge") for n in range(8))
        seen = [nearest(detector.detect(one), xyxy + n) - n for n, one in enumerate(shifted)]
        tracks.extend(np.swapaxes(seen, 0, 1) / boxes.sizes(xyxy)[:, None, None])
    always = np.isfinite(tracks).all(axis=(1, 2))
    assert always.mean() >= 0.9
    assert np.median(np.ptp(np.array(tracks)[always], axis=1).max(axis=1)) < 0.04


@pytest.mark.parametrize("degrees", [-12, 12])
def test_an_upright_class_is_found_by_a_tilted_camera_and_stays_upright(job, degrees):
    detector, images, truth = job
    found, moved = [], []
    for image, xyxy in zip(map(Image.fromarray, images), truth, strict=True):
        tilted = image.rotate(-degrees, Image.Resampling.BICUBIC, True, fillcolor=(150, 150, 150))
        offsets = as_complex(boxes.centres(xyxy) - np.divide(image.size, 2))
        centres = as_xy(offsets * np.exp(1j * np.radians(degrees))) + np.divide(tilted.size, 2)
        found.append(detector.detect(tilted))
        moved.append(boxes.around(centres, boxes.sides(xyxy)))
    assert f1(found, moved) >= 0.9 * usual_f1(*job)
    assert not any(one.angles.any() for one in found)


@pytest.mark.parametrize("light", LIGHTS)
def test_other_light_keeps_most_of_the_f1(job, light):
    (detector, images, truth), (change, share) = job, LIGHTS[light]
    assert f1([*detector.detect_many(map(change, images))], truth) >= share * usual_f1(*job)


def test_objects_with_a_fifth_beyond_the_border_are_found(job):
    detector, images, truth = job
    hits = []
    for image, xyxy in zip(map(Image.fromarray, images), truth, strict=True):
        for box in xyxy:
            side, crop = len(hits) % 4, [0, 0, *image.size]
            crop[side] = round(0.8 * box[side] + 0.2 * box[side - 2])
            shown = box.clip(crop[:2] * 2, crop[2:] * 2) - crop[:2] * 2
            hits.append(np.isfinite(nearest(detector.detect(image.crop(crop)), shown[None])).all())
    assert np.mean(hits) >= 0.8
