"""Format version 2: its frozen models, and the fields that it added.

The models in `version_2` were trained on generated shapes by release 0.2.0, and `curves.json` holds
all that it found with them. Never regenerate these files.
"""

import dataclasses
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from fasthough.model import Model, version_2
from fasthough.verify.examiner import Examiner
from fasthough.verify.machine import KernelMachine
from fasthough.verify.scout import Scout
from tests.io.curves import LEAST_UNCHANGED, share_unchanged
from tests.io.tampering import assert_refused, read_arrays, with_array, with_field

FOLDER = Path(__file__).with_name("version_2")
PART = "model.classes.0.components.0"
TURNS, VERIFIER = f"{PART}.votes.poses.orientations", f"{PART}.verifier"
SCOUT, EXAMINER = f"{PART}.scout", f"{VERIFIER}.examiner"
MACHINE = f"{EXAMINER}.machine"


@pytest.fixture(scope="module")
def arrays(flag_detector, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "flags.npz"
    flag_detector(voting="prism_gmm").save(path)
    return read_arrays(path)


@pytest.mark.parametrize("name", ["upright", "turning", "template", "sliding"])
def test_its_whole_curves_are_those_of_the_release(name):
    assert read_arrays(FOLDER / f"{name}.npz")["format_version"] == 2
    assert share_unchanged(FOLDER, name) >= LEAST_UNCHANGED


@pytest.mark.parametrize("part", version_2.FIELDS, ids=lambda part: part.__name__)
def test_every_field_of_every_part_is_saved(part):
    assert set(version_2.FIELDS[part]) == {field.name for field in dataclasses.fields(part)}


def test_every_part_of_a_model_is_listed():
    kinds = [kind for fields in version_2.FIELDS.values() for kind in fields.values()]
    parts = {Model, *filter(dataclasses.is_dataclass, (getattr(k, "kind", k) for k in kinds))}
    assert parts == set(version_2.FIELDS)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("parameters.rotation", 400, "rotation"),
        ("parameters.mirror", "both", "mirror"),
        ("model.rules.reference_area", 0, "reference_area"),
        ("model.rules.patience", 0, "patience"),
        ("model.rules.same_angle", 180, "same_angle"),
        ("model.rules.same_object", -1, "same_object"),
        ("model.rules.least_share", 1e6, "least_share"),
        ("model.codebook.blur_step", 0, "blur_step"),
        ("model.codebook.contrast_floor", 0, "contrast_floor"),
        ("model.fingerprints", "model.codebook.words", "is missing"),
        ("model.classes.0.components", [], "number of components"),
        ("model.classes.0.components", {}, "must be a list"),
        (f"{PART}.roundness", 2, "roundness"),
        (f"{PART}.mirror_turn", 90, "mirror_turn"),
        (f"{PART}.votes", None, "do not fit"),
        (f"{PART}.votes.unit", 0, "unit"),
        (f"{PART}.votes.least_share", 0, "least_share"),
        (f"{TURNS}.count", 10**6, "number of angles"),
        (f"{TURNS}.count", 3, "wrong shape"),
        (f"{TURNS}.step", 0, "step"),
        (f"{TURNS}.period", 0, "period"),
        (f"{TURNS}.mirror", True, "wrong shape"),
        (f"{TURNS}.between", 1, "true or false"),
        (f"{PART}.mixtures.steps", 10**8, "steps"),
        (f"{PART}.mixtures.max_growth", 50, "max_growth"),
        (f"{SCOUT}.context", 30, "context"),
        (f"{SCOUT}.context", -0.5, "context"),
        (f"{SCOUT}.contrast_floor", 0, "contrast_floor"),
        (f"{SCOUT}.per_vote", float("inf"), "per_vote"),
        (f"{SCOUT}.likely", float("nan"), "likely"),
        (f"{SCOUT}.depth", 0, "depth"),
        (f"{SCOUT}.machine", None, "machine does not fit"),
        (SCOUT, {}, "wrong fields"),
        (f"{EXAMINER}.steps", 0, "steps"),
        (f"{EXAMINER}.steps", 10**8, "steps"),
        (f"{EXAMINER}.looks", -1, "looks"),
        (f"{EXAMINER}.looks", 10**8, "looks"),
        (f"{EXAMINER}.share", 2, "share"),
        (f"{EXAMINER}.floor", None, "floor"),
        (f"{EXAMINER}.settled", float("nan"), "settled"),
        (EXAMINER, [], "wrong fields"),
        ("model.rules.depth", 1e6, "depth"),
        ("model.rules.depth_power", 9, "depth_power"),
        ("model.rules.crowded", -1, "crowded"),
        ("model.rules.merging", -1, "merging"),
        ("model.rules.doubtful_iou", 2, "doubtful_iou"),
        ("model.rules.area_power", 9, "area_power"),
        ("model.rules.overrun", -1, "overrun"),
        (f"{VERIFIER}.hog.levels", 10**6, "levels"),
        (f"{VERIFIER}.hog.levels", 2, "does not fit the window"),
        (f"{VERIFIER}.hog.contrast_floor", 0, "contrast_floor"),
    ],
)
def test_an_edited_header(arrays, tmp_path, field, value, cause):
    np.savez(tmp_path / "model.npz", **with_field(arrays, field, value))
    assert_refused(tmp_path / "model.npz", cause)


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("model.codebook.pattern", lambda pattern: pattern * 1000, "out of range"),
        ("model.codebook.pattern", lambda pattern: pattern + 5, "names no map"),
        ("model.codebook.pattern", np.negative, "names no map"),
        ("model.codebook.pattern", lambda pattern: pattern[:, 1:], "wrong shape"),
        (f"{PART}.votes.weights", lambda weights: weights[:, 1:], "wrong shape"),
        (f"{PART}.votes.poses.shapes", lambda shapes: shapes * 1000, "out of range"),
        (f"{PART}.mixtures.gaussians", lambda gaussians: gaussians[1:], "do not fit"),
        (f"{PART}.mixtures.gaussians", lambda gaussians: gaussians[:, 1:], "do not fit"),
        (f"{PART}.mixtures.gaussians", np.negative, "precision"),
        (f"{VERIFIER}.hog.bank", lambda bank: bank[1:], "wrong shape"),
        (f"{VERIFIER}.hog.bank", lambda bank: bank * 1e6, "out of range"),
        (f"{VERIFIER}.moves", lambda moves: moves * 100, "too long"),
        (f"{VERIFIER}.moves", lambda moves: moves[:, :4], "wrong shape"),
        (f"{SCOUT}.weights", lambda weights: weights[:, :0], "wrong shape"),
        (f"{SCOUT}.weights", lambda weights: weights.repeat(33, axis=1), "wrong shape"),
        (f"{SCOUT}.limits", lambda limits: limits + 1, "out of range"),
        (f"{SCOUT}.limits", np.negative, "out of range"),
        (f"{SCOUT}.looks", lambda looks: looks.repeat(9, axis=0), "wrong shape"),
        (f"{SCOUT}.machine.projection", lambda weights: weights[:, 64:], "machine does not fit"),
        (f"{MACHINE}.projection", lambda weights: weights[:, 64:], "examiner does not fit"),
        (f"{MACHINE}.projection", lambda weights: weights.repeat(2, 1), "examiner does not fit"),
        (f"{MACHINE}.projection", lambda weights: weights * 2, "out of range"),
        (f"{MACHINE}.projection", lambda weights: weights / 2, "wrong type"),
        (f"{MACHINE}.landmarks", lambda points: points[1:], "wrong shape"),
        (f"{MACHINE}.landmarks", lambda points: points + 10_000, "out of range"),
        (f"{EXAMINER}.limits", lambda limits: limits + 1, "out of range"),
        (f"{EXAMINER}.probing", np.zeros_like, "must probe"),
        (f"{EXAMINER}.probing", lambda probing: probing + 9, "out of range"),
    ],
)
def test_an_edited_array(arrays, tmp_path, name, edit, cause):
    np.savez(tmp_path / "model.npz", **with_array(arrays, name, edit))
    assert_refused(tmp_path / "model.npz", cause)


@pytest.mark.parametrize(
    "name",
    [
        f"{path}.{field}"
        for path, part in [(SCOUT, Scout), (EXAMINER, Examiner), (MACHINE, KernelMachine)]
        for field, kind in version_2.FIELDS[part].items()
        if kind is version_2.Array
    ],
    ids=lambda name: name.removeprefix(PART),
)
def test_any_array_of_a_scout_or_examiner_that_is_cut_or_spoiled(arrays, tmp_path, name):
    free = {f"{SCOUT}.weights": 1, f"{SCOUT}.looks": 0}.get(name)  # the axis of any length
    cuts = [axis for axis in range(arrays[name].ndim) if axis != free]
    edits = [(partial(np.delete, obj=0, axis=axis), "wrong shape|does not fit") for axis in cuts]
    edits += [
        (lambda array: array[:0], "wrong shape"),
        (lambda array: array[None], "wrong shape"),
        (lambda array: array * np.nan, "not finite|wrong type"),
        (None, "is missing"),
    ]
    for edit, cause in edits:
        np.savez(tmp_path / "model.npz", **with_array(arrays, name, edit))
        assert_refused(tmp_path / "model.npz", cause)
