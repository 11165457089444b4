import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from fasthough import Detections
from fasthough.cli.formats import Format, writer

UPRIGHT = Detections(np.array([[-1.5, 2, 3, 4]]), np.array([0.5]), np.array(["cat"]))
CORNERS = [[30, 10], [30, 50], [10, 50], [10, 10]]
TURNED = Detections([[10, 10, 30, 50]], [0.5], ["key"], [CORNERS], [True])


def written(form, found, name="a.jpg", turned=False):
    write = writer(Format(form), [Path(name)], found.labels.tolist(), turned, {}, None)
    write([(Path(name), found)], stream := io.StringIO())
    return stream.getvalue()


def labelled(label):
    return Detections(UPRIGHT.xyxy, UPRIGHT.scores, [label])


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1"])
def test_csv_cells_are_never_formulas(name):
    _, row = csv.reader(io.StringIO(written("csv", labelled(name), name)))
    assert row == [f"'{name}", f"'{name}", "0.5", "-1.5", "2.0", "3.0", "4.0"]


@pytest.mark.parametrize("form", [form for form in Format if not form.is_labels])
def test_no_format_passes_control_characters_on(form):
    text = written(form, labelled("{b}\x9b\t"), "a\x1b[2J\r\udcff.jpg")
    assert text.replace("\n", "").isprintable()


def test_an_upright_model_has_no_columns_of_pose():
    assert written("csv", UPRIGHT).splitlines()[0] == "image,label,score,x1,y1,x2,y2"
    assert written("table", UPRIGHT).splitlines() == [
        "label   score     x1     y1     x2     y2  image",
        "cat     0.500     -2      2      3      4  a.jpg",
    ]


def test_the_table_and_csv_show_the_pose():
    assert written("table", TURNED, turned=True).splitlines() == [
        "label   score     x1     y1     x2     y2  image   angle  mirrored",
        "key     0.500     10     10     30     50  a.jpg    90.0  yes",
    ]
    header, row = csv.reader(written("csv", TURNED, turned=True).splitlines())
    assert header[7:11] == ["angle", "mirrored", "corner1_x", "corner1_y"]
    assert list(map(float, row[7:])) == [90, 1, *np.ravel(CORNERS)]


def test_json_shows_the_pose():
    pose = {"corners": CORNERS, "centre": [20, 30], "angle": 90, "mirrored": True}
    (line,) = json.loads(written("jsonl", TURNED))["detections"]
    assert line == {"label": "key", "score": 0.5, "xyxy": [10, 10, 30, 50], **pose}
    (coco,) = json.loads(written("coco", TURNED))
    assert coco["bbox"] == [10, 10, 20, 40] and {key: coco[key] for key in pose} == pose


def test_counts_have_a_row_for_each_image_and_a_column_for_each_class():
    images, cats = [Path("a.jpg"), Path("b.jpg")], UPRIGHT[[0, 0]]
    write = writer(Format.counts, images, ["=dog", "cat"], False, {}, None)
    write(zip(images, [cats, cats[:0]], strict=True), stream := io.StringIO())
    assert stream.getvalue() == "image,'=dog,cat\na.jpg,0,2\nb.jpg,0,0\n"
