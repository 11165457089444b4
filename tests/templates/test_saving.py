import pickle

import numpy as np
import pytest

import fasthough
from tests.io.tampering import assert_refused, read_arrays, with_array, with_field
from tests.naive.templates import Pose, scene

TEMPLATE = "model.classes.0.components.0.template"


@pytest.fixture(scope="module")
def file(detector, tmp_path_factory):
    detector.save(path := tmp_path_factory.mktemp("model") / "bracket.npz")
    return path


def test_a_loaded_or_pickled_detector_finds_the_same(detector, file):
    image = scene([Pose(150.3, 110.8, 70)])
    (expected,) = detector.detect(image).to_dicts()
    for copy in (fasthough.load(file), pickle.loads(pickle.dumps(detector))):
        assert copy.detect(image).to_dicts() == [expected]


@pytest.mark.parametrize("side", ["width", "height"])
@pytest.mark.parametrize("value", [0, -5, 1e12, "wide", None])
def test_an_edited_side(file, tmp_path, side, value):
    np.savez(tmp_path / "model.npz", **with_field(read_arrays(file), f"{TEMPLATE}.{side}", value))
    assert_refused(tmp_path / "model.npz", side)


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("points", lambda points: points[1:], "do not divide"),
        ("points", lambda points: points[:0], "do not divide|wrong shape"),
        ("points", lambda points: points[:, 1:], "wrong shape"),
        ("points", lambda points: points[..., 1:], "wrong shape"),
        ("points", lambda points: points * np.nan, "not finite"),
        ("points", lambda points: points * 1e9, "out of range"),
        ("points", np.zeros_like, "no contrast"),
        ("starts", lambda starts: starts + 1, "do not divide"),
        ("starts", lambda starts: np.r_[0, 10**6, starts[2:]], "do not divide"),
        ("starts", lambda starts: np.r_[0, -1, starts[2:]], "do not divide"),
        ("starts", lambda starts: starts[1:], "wrong shape"),
        ("levels", lambda levels: levels[:0], "wrong shape"),
        ("levels", lambda levels: levels * [0, 1, 1, 1], "out of range"),
        ("levels", lambda levels: levels * [1, -1, 1, 1], "out of range"),
        ("levels", lambda levels: levels * [1, 1, 1000, 1], "out of range"),
        ("rules", np.zeros_like, "no contrast"),
        ("rules", lambda rules: rules * 1e6, "out of range"),
        ("rules", lambda rules: rules[1:], "wrong shape"),
        ("mix", lambda mix: mix[1:], "wrong shape"),
        ("mix", None, "is missing"),
    ],
)
def test_an_edited_array(file, tmp_path, name, edit, cause):
    np.savez(tmp_path / "model.npz", **with_array(read_arrays(file), f"{TEMPLATE}.{name}", edit))
    assert_refused(tmp_path / "model.npz", cause)
