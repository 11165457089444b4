"""Bad input is an error that names its cause, and an image with nothing in it is no error."""

import io

import numpy as np
import pytest

from fasthough import Detector, SlidingWindowDetector, VerifierSettings, VotingSettings
from fasthough.io.images import MAX_PIXELS
from fasthough.model import MAX_CLASSES

IMAGE = np.random.default_rng(0).integers(0, 256, (80, 80, 3), np.uint8)
BOX = [10, 10, 50, 50]
CORNERS = np.array([[30.0, 10], [60, 30], [45, 55], [15, 35]])
TOO_MANY = MAX_CLASSES + 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], []), "no images"),
        (("photos", [[BOX]]), "list of images"),
        ((bytearray(b"one image"), [[BOX]]), "list of images"),
        ((io.BytesIO(b"one image"), [[BOX]]), "list of images"),
        (([IMAGE],), "needs boxes"),
        (([IMAGE, IMAGE], [[BOX]]), "2 images but 1 arrays of boxes"),
        (([IMAGE], [[BOX]], [["a"], ["b"]]), "1 images but 2 arrays of labels"),
        (([IMAGE], [[BOX]], [["a", "b"]]), "image 0 has 1 boxes, but its labels"),
        (([IMAGE], [[]]), "no boxes"),
        (([IMAGE], [[[10, 10, np.nan, 50]]]), "image 0 hold NaN"),
        (([IMAGE], [BOX]), r"not \(n, 4\)"),
        (([IMAGE], [[BOX, [1, 2]]]), "array of numbers"),
        (([IMAGE], [[[0.1, 0.1, 0.6, 0.6]]]), "not fractions"),
        (([IMAGE], [[[100, 100, 150, 150]]]), "outside the image"),
        (([IMAGE, np.zeros((3, 80, 80))], [[BOX], []]), "image 1: .* shape"),
        (([np.full((80, 80), np.nan)], [[BOX]]), "image 0: .* NaN"),
        (([np.zeros((80, 80))], [[BOX]]), "no edges"),
        (([IMAGE], [[BOX] * TOO_MANY], [np.arange(TOO_MANY)]), "classes is over the limit"),
    ],
)
def test_bad_training_data(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Detector().fit(*arguments)


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        (np.where(CORNERS > 55, np.nan, CORNERS), "NaN"),
        (np.where(CORNERS > 55, np.inf, CORNERS), "infinity"),
        (CORNERS[[0, 1, 3, 2]], "cross each other"),
        (CORNERS[[0, 2, 1, 3]], "cross each other"),
        (CORNERS[[0, 0, 0, 0]], "no area"),
        (CORNERS[[0, 1, 1, 0]], "no area"),
        (np.outer(range(4), [10, 7]), "no area"),
        (CORNERS[:3], "shape"),
    ],
)
def test_bad_corners_name_their_image(corners, cause):
    with pytest.raises(ValueError, match=f"image 1 .*{cause}"):
        Detector().fit([IMAGE, IMAGE], [[CORNERS], [corners]])


@pytest.mark.parametrize(
    ("detector", "cause"),
    [
        (Detector(voting="hough"), "voting must be one of"),
        (Detector(verify="yes"), "verify"),
        (Detector(rotation="any"), "rotation"),
        (Detector(rotation=-5), "rotation"),
        (Detector(rotation=np.nan), "rotation"),
        (Detector(mirror="both"), "mirror"),
        (Detector(min_size=0), "min_size"),
        (Detector(min_size=60, max_size=50), "max_size"),
        (Detector(n_jobs=0), "n_jobs"),
        (Detector(random_state=-1), "random_state"),
        (Detector(voting_settings={"words": 8}), "VotingSettings"),
        (Detector(verifier_settings=VotingSettings()), "VerifierSettings"),
        (SlidingWindowDetector(stride=0), "stride"),
    ],
)
def test_bad_parameters(detector, cause):
    with pytest.raises(ValueError, match=cause):
        detector.fit([IMAGE], [[BOX]])


@pytest.mark.parametrize(
    ("settings", "name", "value"),
    [
        (VotingSettings, "words", 130),
        (VotingSettings, "bin_pixels", 3),
        (VotingSettings, "gamma", np.nan),
        (VotingSettings, "proposals", 2.5),
        (VerifierSettings, "c", 0),
    ],
)
def test_bad_settings(settings, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        settings(**{name: value})


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.zeros(80), {}, "shape"),
        (np.zeros((0, 80)), {}, "empty"),
        (np.full((80, 80), np.nan), {}, "NaN"),
        (np.broadcast_to(np.uint8(0), (2, MAX_PIXELS)), {}, "over the limit"),
        (None, {}, "NoneType"),
        (IMAGE, {"threshold": 1.5}, "threshold"),
        (IMAGE, {"min_size": np.nan}, "min_size"),
        (IMAGE, {"min_size": 60, "max_size": 50}, "max_size"),
    ],
)
def test_bad_calls_of_detect(house_detector, image, options, cause):
    with pytest.raises(ValueError, match=cause):
        house_detector.detect(image, **options)


def test_a_missing_image_is_named(house_detector, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        house_detector.detect(tmp_path / "gone.png")
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        Detector().fit([tmp_path / "gone.png"], [[BOX]])


@pytest.mark.parametrize("detector", [Detector(), SlidingWindowDetector()], ids=repr)
def test_an_unfitted_detector_says_so(detector, tmp_path):
    uses = {detector.detect: IMAGE, detector.detect_many: [IMAGE], detector.save: tmp_path / "m"}
    for method, argument in uses.items():
        with pytest.raises(ValueError, match="not fitted"):
            method(argument)


@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize(
    "image",
    [IMAGE[:1, :1], IMAGE[:5, :5], IMAGE[:1], IMAGE[:, :1], np.zeros((300, 400)), IMAGE | 255],
    ids=["pixel", "tiny", "row", "column", "black", "white"],
)
def test_a_tiny_or_blank_image_gives_an_empty_result(teapot_detector, image, verify):
    found = teapot_detector(verify=verify).detect(image, threshold=0)
    assert (found.xyxy.shape, found.scores.shape, found.labels.shape) == ((0, 4), (0,), (0,))
