import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough import Detections

FIELDS = {
    "xyxy": [[0, 0, 40, 20], [50, 0, 70, 40]],
    "scores": [0.9, 0.4],
    "labels": ["cup", "lid"],
    "corners": [[[40, 20], [0, 20], [0, 0], [40, 0]], [[50, 40], [50, 0], [70, 0], [70, 40]]],
    "mirrored": [False, True],
}


@pytest.mark.parametrize("name", FIELDS)
@pytest.mark.parametrize("length", [0, 1, 3])
def test_every_field_must_be_as_long_as_the_others(name, length):
    with pytest.raises(ValueError, match=name):
        Detections(**FIELDS | {name: (FIELDS[name] * 2)[:length]})


def test_centres_and_angles_follow_the_corners():
    found = Detections(**FIELDS)
    assert_allclose(found.centres, [[20, 10], [60, 20]])
    assert found.angles.tolist() == [180, -90]


def test_upright_boxes_fill_the_turned_fields():
    found = Detections(*list(FIELDS.values())[:3])
    assert found.corners[0].tolist() == [[0, 0], [40, 0], [40, 20], [0, 20]]
    assert (found.angles.tolist(), found.mirrored.tolist()) == ([0, 0], [False, False])


@pytest.mark.parametrize("which", [1, -1, [1], slice(1, None), np.array([False, True])], ids=str)
def test_selecting_keeps_the_fields_together(which):
    (lid,) = json.loads(json.dumps(Detections(**FIELDS)[which].to_dicts()))
    assert (lid["label"], lid["score"], lid["angle"], lid["mirrored"]) == ("lid", 0.4, -90, True)
    assert (lid["xyxy"], lid["corners"]) == (FIELDS["xyxy"][1], FIELDS["corners"][1])


def test_no_detections_have_fields_of_the_right_shapes():
    none = Detections([], [], [])
    shapes = [field.shape for field in (none.xyxy, none.corners, none.centres, none.angles)]
    assert shapes == [(0, 4), (0, 4, 2), (0, 2), (0,)] and none.to_dicts() == []
