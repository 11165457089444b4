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

FOLDER = Path(__file__).with_name("version_1")
CURVES = json.loads((FOLDER / "curves.json").read_text())
NAMES = ["two_stage", "mixtures", "sliding"]


def share_unchanged(detector, name):
    """Of the recorded detections and today's, the share that have a twin among the others."""
    twins = total = 0
    for case, rows in CURVES.items():
        model, image, min_size = case.split()
        if model != name:
            continue
        min_size = None if min_size == "None" else int(min_size)
        found = detector.detect(FOLDER / f"{image}.png", threshold=0, min_size=min_size)
        now = np.column_stack([np.log(found.scores / (1 - found.scores)), found.xyxy])
        for label, *numbers in rows:
            close = (abs(now - numbers) <= [0.02, 0.1, 0.1, 0.1, 0.1]).all(axis=1)
            twins += 2 * (close & (found.labels == label)).any()
        total += len(rows) + len(found)
    return twins / total


@pytest.mark.parametrize("name", NAMES)
def test_it_opens_and_finds_the_same_objects(name):
    expected = json.loads((FOLDER / "found.json").read_text())[name]
    with np.load(FOLDER / f"{name}.npz", allow_pickle=False) as file:
        assert file["format_version"] == 1
    found = fasthough.load(FOLDER / f"{name}.npz").detect(FOLDER / "scene.png")
    assert len(found) == len(expected) == 2
    overlaps = boxes.iou(np.array([one["xyxy"] for one in expected]), found.xyxy)
    assert overlaps.max(axis=1).min() > 0.9
    same = found[overlaps.argmax(axis=1)]
    assert same.labels.tolist() == [one["label"] for one in expected]
    assert same.scores == pytest.approx([one["score"] for one in expected], abs=0.02)


@pytest.mark.parametrize("name", NAMES)
def test_its_whole_curves_are_those_of_the_release(name):
    # Rounding differs between processors, and can tip one step of a search.
    assert share_unchanged(fasthough.load(FOLDER / f"{name}.npz"), name) >= 0.95
