"""Kernels know a model and an image by their addresses, which no copy may inherit."""

import copy
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fasthough
from fasthough.features.pyramid import Pyramid
from tests.naive.shapes import assert_same

pytestmark = pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))],
    ids=["deepcopy", "pickle"],
)
KINDS = {
    "default": {},
    "mixtures": {"voting": "prism_gmm"},
    "exact": {"verifier_settings": fasthough.VerifierSettings(exact=True)},
}


def spoil(thing):
    """Overwrite its arrays, as whoever gets their memory next would."""
    seen, waiting = {}, [thing]
    while waiting:
        one = waiting.pop()
        if isinstance(one, np.ndarray) and one.flags.writeable:
            one[...] = np.zeros_like(one)
        elif id(one) not in seen and not isinstance(one, type):
            seen[id(one)] = one
            inside = one if isinstance(one, list | tuple) else getattr(one, "__dict__", {}).values()
            waiting.extend(inside)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("as_search", [False, True], ids=["detector", "search"])
def test_a_copy_of_a_used_model_outlives_it(
    teapot_detector, new_teapots, duplicate, kind, as_search
):
    detector, image = fasthough.load(teapot_detector(**KINDS[kind]).to_bytes()), new_teapots[0][0]
    original = detector.search(0) if as_search else detector

    def found_by(one):
        return one(image) if as_search else one.detect(image, threshold=0)

    expected, model = found_by(original), weakref.ref(detector.model_)
    other = duplicate(original)
    spoil(model())
    del detector, original
    assert model() is None and len(expected) > 2
    assert_same(found_by(other), expected)


@pytest.mark.parametrize(
    "derive",
    [
        lambda whole: whole,
        lambda whole: whole.coarsened(2),
        lambda whole: whole.cropped(np.array([20.0, 30, 200, 150])),
        lambda whole: whole.standing_for(1.5),
    ],
    ids=["whole", "coarsened", "cropped", "standing for"],
)
def test_a_copy_of_a_used_pyramid_outlives_it(rng, duplicate, derive):
    pixels, frames = (
        rng.integers(0, 256, (200, 260, 3), np.uint8),
        np.array([[30.0, 40, 2, 0, 0, 2], [90, 0, 4, 3, -3, 4]]),
    )
    expected, whole = derive(Pyramid(pixels.copy())).render(frames, 40, 32), Pyramid(pixels)
    whole.render(frames, 40, 32)
    original = derive(whole)
    assert_array_equal(original.render(frames, 40, 32), expected)
    other = duplicate(original)
    spoil([whole, original])
    del pixels, whole, original
    assert_array_equal(other.render(frames, 40, 32), expected)
