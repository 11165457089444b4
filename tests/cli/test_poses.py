import json

import numpy as np
import pytest
from PIL import Image

from fasthough import Detections, Sample, load, load_dataset
from fasthough.cli.drawing import draw_detections
from fasthough.cli.poses import Answer, are_turned_rectangles, pose_params
from fasthough.cli.scenes import make_turned_scenes

DIAMOND = np.array([[[100.0, 40], [160, 100], [100, 160], [40, 100]]])


def drawn(found, turned=False):
    return np.asarray(draw_detections(np.zeros((200, 200)), found, ["key"], turned)).any(axis=2)


@pytest.mark.parametrize(
    ("rotation", "mirror", "expected"),
    [
        ("auto", "auto", "{}"),
        ("yes", "no", "{'rotation': True, 'mirror': False}"),
        ("no", "yes", "{'rotation': False, 'mirror': True}"),
        ("1", "auto", "{'rotation': 1.0}"),
    ],
)
def test_the_options_become_parameters(rotation, mirror, expected):
    assert repr(pose_params(rotation, Answer(mirror))) == expected


def test_rectangles_are_told_from_polygons(data):
    def samples(xyxy, corners):
        return [Sample(data / "test/0.jpg", np.array([xyxy]), np.array(["key"]), corners=corners)]

    assert are_turned_rectangles(samples([40, 40, 160, 160], DIAMOND))
    assert are_turned_rectangles(samples([0, 0, 100, 100], DIAMOND - 60))  # cut to the image
    assert not are_turned_rectangles(samples([55, 55, 145, 145], DIAMOND))
    assert not are_turned_rectangles(samples([40, 40, 160, 160], None))


def test_upright_labels_are_scored_as_upright(run, refused, model, data):
    assert json.loads(run("evaluate", model, data, "--json").out)["rule"] == "iou"
    assert "--rule iou" in run("evaluate", model, data).out
    assert "upright" in refused("evaluate", model, data, "--rule", "oriented")


def test_turned_labels_give_turned_results_and_scores(run, tmp_path):
    rows = ["image,label,x1,y1,x2,y2,x3,y3,x4,y4"]
    for n, scene in enumerate(zip(*make_turned_scenes(5, seed=0), strict=True)):
        Image.fromarray(scene[0]).save(tmp_path / f"{n}.jpg")
        rows += [f"{n}.jpg,key,{','.join(map(str, key.ravel()))}" for key in scene[1]]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    model = tmp_path / "keys.npz"
    assert run("train", tmp_path, "-o", model, "--rotation", "yes", "--mirror", "no").status == 0
    scores = json.loads(run("evaluate", model, tmp_path, "--json").out)
    assert scores["rule"] == "oriented" and scores["mean"]["ap"] > 0.7
    assert ",y2,angle,mirrored," in run("detect", model, tmp_path / "0.jpg", "-f", "csv").out

    found = load(model).detect(tmp_path / "0.jpg")
    drafting = ["detect", model, tmp_path / "0.jpg", "-f", "yolo", "-o", tmp_path / "drafts"]
    run(*drafting)
    assert load_dataset(tmp_path / "drafts")[0].corners == pytest.approx(found.corners, abs=0.01)
    run(*drafting, "--boxes", "upright")
    assert load_dataset(tmp_path / "drafts")[0].corners is None
    (tmp_path / "drafts/mine.csv").write_text("image,label,x1,y1,x2,y2\n../1.jpg,key,1,1,50,50")
    run(*drafting)  # as the person's boxes there
    assert load_dataset(tmp_path / "drafts")[1].corners is None


def test_a_turning_model_that_learned_from_upright_boxes_drafts_those(run, data, tmp_path):
    model, image = tmp_path / "turning.npz", data / "test/0.jpg"
    run("train", data / "test", "-o", model, "--rotation", "yes", "--mirror", "no", "-j", 1)
    run("detect", model, image, "-f", "labelme", "-o", tmp_path, "-t", 0)
    (sample,) = load_dataset(tmp_path)
    assert sample.corners is None
    assert sample.xyxy == pytest.approx(load(model).detect(image, threshold=0).xyxy, abs=0.01)


def test_a_turned_box_is_drawn_turned_with_a_tick_on_its_front():
    ink = drawn(Detections([[40, 40, 160, 160]], [0.9], ["key"], DIAMOND), turned=True)
    assert ink[70, 130] and ink[125, 125]
    assert not ink[158:162, 38:42].any() and not ink[75, 75]


def test_an_object_that_fills_the_picture_has_its_caption():
    assert drawn(Detections([[0, 0, 200, 200]], [0.9], ["key"]))[4:16, 4:50].any()


def test_captions_hide_no_object_in_a_crowd():
    xyxy = [[x, y, x + 30, y + 30] for x in range(30, 160, 34) for y in range(30, 160, 34)]
    ink = drawn(Detections(xyxy, np.full(len(xyxy), 0.9), ["key"] * len(xyxy)))
    assert not any(ink[y1 + 3 : y2 - 3, x1 + 3 : x2 - 3].any() for x1, y1, x2, y2 in xyxy)
    assert ink[12:28, 30:80].all(axis=0).any()  # the best has its caption
