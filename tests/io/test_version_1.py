"""Models of format version 1, trained on generated shapes. Never regenerate these files.

`curves.json` holds all that release 0.1.0 found with them at `threshold=0`: by model, image and
`min_size`, rows of a label, its log odds and its box.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import fasthough
from fasthough.data import boxes
from fasthough.model import version_1
from tests.io.curves import LEAST_UNCHANGED, share_unchanged
from tests.io.tampering import assert_refused, read_arrays, with_array, with_field
from tests.naive.shapes import assert_same

FOLDER = Path(__file__).with_name("version_1")
NAMES = ["two_stage", "mixtures", "sliding"]
CLASS = "model.classes.0"


@pytest.mark.parametrize("name", NAMES)
def test_it_opens_and_finds_the_same_objects(name):
    expected = json.loads((FOLDER / "found.json").read_text())[name]
    with np.load(FOLDER / f"{name}.npz", allow_pickle=False) as file:
        assert file["format_version"] == 1
    found = fasthough.load(FOLDER / f"{name}.npz").detect(FOLDER / "scene.png")
    assert len(found) == len(expected) == 2
    overlaps = boxes.iou(np.array([entry["xyxy"] for entry in expected]), found.xyxy)
    assert overlaps.max(axis=1).min() > 0.9
    same = found[overlaps.argmax(axis=1)]
    assert same.labels.tolist() == [entry["label"] for entry in expected]
    assert same.scores == pytest.approx([entry["score"] for entry in expected], abs=0.02)


@pytest.mark.parametrize("name", NAMES)
def test_its_whole_curves_are_those_of_the_release(name):
    assert share_unchanged(FOLDER, name) >= LEAST_UNCHANGED


@pytest.mark.parametrize(
    ("name", "constant", "change"),
    [
        ("two_stage", "_EDGE_CONTRAST_FLOOR", lambda floor: 2 * floor),
        ("mixtures", "_EDGE_CONTRAST_FLOOR", lambda floor: 2 * floor),
        ("two_stage", "_HOG_CONTRAST_FLOOR", lambda floor: 2 * floor),
        ("sliding", "_HOG_CONTRAST_FLOOR", lambda floor: 2 * floor),
        ("two_stage", "_MOVES", lambda moves: moves[4:]),
        ("two_stage", "_MOVES", lambda moves: moves[np.r_[:4, 8:12]]),
        ("two_stage", "_MOVES", lambda moves: moves[:8]),
    ],
)
def test_the_curves_notice_a_changed_number(monkeypatch, name, constant, change):
    monkeypatch.setattr(version_1, constant, change(getattr(version_1, constant)))
    assert share_unchanged(FOLDER, name) < LEAST_UNCHANGED


@pytest.mark.parametrize("name", NAMES)
def test_saved_again_in_todays_format_it_finds_the_same(tmp_path, name):
    old = fasthough.load(FOLDER / f"{name}.npz")
    old.save(tmp_path / "again.npz")
    new = fasthough.load(tmp_path / "again.npz")
    assert read_arrays(tmp_path / "again.npz")["format_version"] > 1
    assert new.get_params() == old.get_params()
    assert_same(*(detector.detect(FOLDER / "scene.png", threshold=0) for detector in (old, new)))


@pytest.mark.parametrize(
    ("name", "field", "value", "cause"),
    [
        ("two_stage", "model.codebook.radius", 1e9, "radius"),
        ("two_stage", "model.codebook.radius", "wide", "radius"),
        ("two_stage", "model.codebook", None, "does not fit the codebook"),
        ("two_stage", "model.levels_per_octave", 10**6, "levels_per_octave"),
        ("two_stage", "model.surprise", 1, "wrong fields"),
        ("two_stage", "model.classes", [7], "not a usable"),
        ("two_stage", "model.classes", None, "not a usable"),
        ("two_stage", f"{CLASS}.votes", [1], "not a usable"),
        ("two_stage", f"{CLASS}.votes.poses", "supplied array 0", "not a usable"),
        ("two_stage", f"{CLASS}.verifier.hog", None, "not a usable"),
        ("two_stage", f"{CLASS}.verifier.hog.across", 1, "does not fit the window"),
        ("mixtures", f"{CLASS}.mixtures.reach", 50, "from 0 to 1"),
        ("mixtures", f"{CLASS}.mixtures.components", "nowhere", "is missing"),
        ("sliding", f"{CLASS}.verifier", None, "neither stage"),
    ],
)
def test_an_edited_header(tmp_path, name, field, value, cause):
    arrays = with_field(read_arrays(FOLDER / f"{name}.npz"), field, value)
    np.savez(tmp_path / "model.npz", **arrays)
    assert_refused(tmp_path / "model.npz", cause)


@pytest.mark.parametrize(
    ("array", "edit", "cause"),
    [
        ("votes.weights", lambda weights: weights * np.nan, "not finite"),
        ("votes.poses", np.negative, "poses"),
        ("votes.poses", lambda poses: np.vstack([poses, poses]), "wrong shape"),
        ("mixtures.components", lambda gaussians: gaussians[1:], "do not fit"),
        ("mixtures.components", lambda gaussians: gaussians[None], "wrong shape"),
        ("mixtures.components", None, "is missing"),
    ],
)
def test_an_edited_array(tmp_path, array, edit, cause):
    arrays = with_array(read_arrays(FOLDER / "mixtures.npz"), f"{CLASS}.{array}", edit)
    np.savez(tmp_path / "model.npz", **arrays)
    assert_refused(tmp_path / "model.npz", cause)
