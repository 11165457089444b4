"""Models of format version 1, trained on generated shapes. Never regenerate these files."""

import json
from pathlib import Path

import numpy as np
import pytest

import fasthough
from fasthough.data import boxes

FOLDER = Path(__file__).with_name("version_1")


@pytest.mark.parametrize("name", ["two_stage", "mixtures", "sliding"])
def test_it_opens_and_finds_the_same_objects(name):
    expected = json.loads((FOLDER / "found.json").read_text())[name]
    with np.load(FOLDER / f"{name}.npz", allow_pickle=False) as file:
        assert file["format_version"] == 1
    found = fasthough.load(FOLDER / f"{name}.npz").detect(FOLDER / "scene.png")
    assert len(found) == len(expected) == 2
    # Rounding differs between processors, and can tip one step of a search.
    overlaps = boxes.iou(np.array([one["xyxy"] for one in expected]), found.xyxy)
    assert overlaps.max(axis=1).min() > 0.9
    same = found[overlaps.argmax(axis=1)]
    assert same.labels.tolist() == [one["label"] for one in expected]
    assert same.scores == pytest.approx([one["score"] for one in expected], abs=0.02)
