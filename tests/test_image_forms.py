"""One picture in any form, or in poor light, holds the same objects."""

import numpy as np
import pytest
from PIL import ExifTags, Image

from fasthough import Detector, evaluate
from tests.naive.shapes import assert_finds, assert_same, average_precision


def read_only(image):
    image = image.copy()
    image.setflags(write=False)
    return image


def grey(image):
    return np.asarray(Image.fromarray(image).convert("L"))


LOSSLESS = {
    "Pillow": Image.fromarray,
    "RGBA": lambda image: np.dstack([image, np.full_like(image[..., 0], 255)]),
    "CMYK": lambda image: Image.fromarray(image).convert("CMYK"),
    "16-bit": lambda image: image.astype(np.uint16) * 257,
    "12-bit": lambda image: np.rint(image / 255 * 4095).astype(np.uint16),
    "float to 1": lambda image: image / 255,
    "float to 255": lambda image: image.astype(np.float32),
    "strided": lambda image: image.repeat(2, axis=1)[:, ::2],
    "Fortran": np.asfortranarray,
    "read-only": read_only,
}
LOSSY = {
    "grey": grey,
    "palette": lambda image: Image.fromarray(image).quantize(),
    "BGR": lambda image: image[..., ::-1],
    "dim": lambda image: image // 3,
    "hazy": lambda image: image // 3 + 150,
}


@pytest.fixture(params=["teapots", "houses"])
def case(request, teapot_detector, house_detector):
    """A detector trained in colour, with new images and their boxes."""
    detector = teapot_detector() if request.param == "teapots" else house_detector
    return detector, *request.getfixturevalue(f"new_{request.param}")


@pytest.mark.parametrize("form", LOSSLESS)
def test_a_lossless_form_gives_the_same_result(teapot_detector, new_teapots, form):
    detector, image = teapot_detector(), new_teapots[0][0]
    assert_same(detector.detect(LOSSLESS[form](image)), detector.detect(image))


@pytest.mark.parametrize("form", LOSSY)
def test_a_lossy_form_gives_the_same_objects(case, form):
    detector, images, truth = case
    changed = [LOSSY[form](image) for image in images]
    assert average_precision(detector, changed, truth) >= 0.95
    assert evaluate(detector.detect_many(changed), truth).ap >= 0.75  # at the default threshold


def test_a_turned_photograph_is_searched_upright(house_detector, new_houses, tmp_path):
    images, truth = new_houses
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(images[0])).save(tmp_path / "turned.jpg", exif=exif, quality=90)
    assert_finds(house_detector.detect(tmp_path / "turned.jpg"), truth[0])


def test_training_takes_every_form_too(house_detector, houses, new_houses):
    forms = zip(LOSSLESS.values(), houses[0], strict=False)
    detector, image = (
        Detector().fit([form(one) for form, one in forms], houses[1]),
        new_houses[0][0],
    )
    assert_same(detector.detect(image, threshold=0), house_detector.detect(image, threshold=0))


@pytest.mark.parametrize("form", ["grey", "dim", "hazy"])
def test_training_on_poor_images_finds_objects_in_good_ones(houses, new_houses, form):
    detector = Detector().fit([LOSSY[form](image) for image in houses[0]], houses[1])
    for image, truth in zip(*new_houses, strict=True):
        assert_finds(detector.detect(image), truth)


def thermal(image):
    return 29_300 + grey(image).astype(np.uint16) // 5


def with_stuck_pixel(image):
    frame = image.astype(np.uint16) * 4
    frame[3, 3] = 65535
    return frame


@pytest.mark.parametrize("form", [thermal, with_stuck_pixel])
def test_deep_frames_are_learned_and_searched(houses, new_houses, form):
    detector = Detector().fit([form(image) for image in houses[0]], houses[1])
    for image, truth in zip(*new_houses, strict=True):
        assert_finds(detector.detect(form(image)), truth)


def test_a_fading_video_keeps_its_objects(house_detector, new_houses):
    image, truth = new_houses[0][0], new_houses[1][0]
    for gain in np.geomspace(257, 0.5, 40):
        assert_finds(house_detector.detect((image * gain).astype(np.uint16)), truth)
