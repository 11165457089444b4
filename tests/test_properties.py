"""Whatever the images, boxes and settings, results are well formed or the refusal is clear."""

from dataclasses import replace

import numba
import numpy as np
import pytest

from fasthough import Detector, SlidingWindowDetector, VerifierSettings, VotingSettings
from fasthough.data import boxes
from fasthough.data.settings import VOTING_METHODS
from tests.naive.shapes import assert_well_formed, paint

SIDES = [1, 2, 3, 7, 15, 16, 17, 31, 32, 33, 63, 64, 65, 97, 130]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_image(rng):
    shape = (pick(rng, *SIDES), pick(rng, *SIDES), pick(rng, 1, 3))
    return rng.integers(0, pick(rng, 1, 8, 256, 256), shape, np.uint8)


def random_detector(rng, voting):
    verifier = VerifierSettings(
        pick(rng, False, True), pick(rng, False, True), pick(rng, 0.01, 100)
    )
    if voting is None:
        return SlidingWindowDetector(pick(rng, 0.2, 1), verifier_settings=verifier)
    object_size, bin_pixels = pick(rng, (16, 2), (16, 4), (27.5, 6), (32, 4), (50, 12))
    settings = VotingSettings(
        words=pick(rng, 8, 12, 36),
        object_size=object_size,
        bin_pixels=bin_pixels,
        blur_radius=pick(rng, 0.0625, 0.25, 0.4),
        aspect_step=pick(rng, 0.05, 0.4, 100),
        levels_per_octave=pick(rng, 1, 2, 5),
        proposals=pick(rng, 1, 2, 20),
        c=pick(rng, 1e-3, 1, 100),
        soft_training=pick(rng, False, True),
        soft_detection=pick(rng, False, True),
        gamma=pick(rng, 0, 16, 1000),
        reach=pick(rng, 0.01, 1, 2),
        mixture_components=pick(rng, 1, 4),
        mixture_dropping=pick(rng, 0, 0.99),
    )
    verify = pick(rng, True, True, False)
    poses = {"rotation": pick(rng, "auto", True, False, 0.5, 60), "mirror": pick(rng, "auto", True)}
    return Detector(voting, verify, voting_settings=settings, verifier_settings=verifier, **poses)


def random_examples(rng):
    """One sound box, among others of any size, shape and place."""
    images, truth = [], []
    for _ in range(rng.integers(1, 4)):
        size, count = rng.integers(60, 140, 2).tolist(), rng.integers(0, 3)
        wild = boxes.around(rng.uniform(-10, size, (count, 2)), 2 ** rng.uniform(1, 7, (count, 2)))
        truth.append(np.vstack([boxes.around(np.array([30, 30]), rng.uniform(15, 50, 2)), wild]))
        images.append(paint(rng, size, truth[-1], clutter=3)[..., : pick(rng, 1, 3)])
    images.append(random_image(rng))
    truth.append(np.empty((0, 4)))
    return images, truth, [rng.choice(["a", "b"], len(xyxy), p=[0.8, 0.2]) for xyxy in truth]


# Each method once. The run with bounds checks takes other seeds, and so covers more.
@pytest.mark.parametrize("seed", range(6, 12) if numba.config.BOUNDSCHECK else range(6))
def test_any_settings_fit_any_boxes_and_detect_in_any_image(seed):
    rng = np.random.default_rng(seed)
    methods = (*VOTING_METHODS, None)
    images, *truth = random_examples(rng)
    detector = random_detector(rng, methods[seed % len(methods)]).fit(images, *truth)
    for image in [images[0], *(random_image(rng) for _ in range(6))]:
        assert_well_formed(detector.detect(image, threshold=0), image)


@pytest.mark.parametrize("turned", [False, True])
def test_any_size_range_suits_any_image(rng, house_detector, flag_detector, turned):
    detector = flag_detector(mirror=True) if turned else house_detector
    for _ in range(150):
        image, low = random_image(rng), 2 ** rng.uniform(2, 8)
        sizes = {"min_size": low, "max_size": pick(rng, None, low, 1.2 * low, 1e6)}
        assert_well_formed(detector.detect(image, threshold=0, **sizes), image)


def extreme(rng, part, **limits):
    """The part, with about half of these fields at the ends of what a model file may hold."""
    changes = {}
    for name, limit in limits.items():
        if rng.random() < 0.5:
            signs = rng.choice([-1, 0, 1], pick(rng, (), np.shape(getattr(part, name))))
            changes[name] = np.full_like(getattr(part, name), signs * limit)[()]
    return replace(part, **changes)


def test_any_scout_and_examiner_that_a_file_may_hold_give_a_result(rng, flag_detector, houses):
    search, image = flag_detector(mirror=True).search(0), houses[0][0][:120, :160]
    (kind,) = search.model.classes
    (view,) = kind.components
    huge = dict.fromkeys(["weights", "offsets"], 1e9)
    points = huge | {"projection": 63, "scales": 1e6, "origin": 1e6, "landmarks": 2047}
    for _ in range(60):
        scout = extreme(rng, view.scout, **huge, per_vote=1e9, looks=1e9, likely=1e9, coding=1e6)
        examiner = extreme(rng, view.verifier.examiner, floor=1e9, settled=1e9)
        scout, examiner = (
            replace(part, machine=extreme(rng, part.machine, **points))
            for part in (scout, examiner)
        )
        verifier = replace(
            view.verifier, examiner=replace(examiner, looks=16, steps=pick(rng, 1, 16))
        )
        odd = replace(kind, components=(replace(view, scout=scout, verifier=verifier),))
        found = replace(search, model=replace(search.model, classes=(odd,)))(image)
        assert_well_formed(found, image)
