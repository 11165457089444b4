"""`Sample.corners`, from every format that can turn a box."""

import math

import numpy as np
import pytest
from PIL import Image

from fasthough.data.boxes import angles, bounds, corners_of
from fasthough.io.annotations import list_splits, load_dataset
from tests.io.formats import CAT, coco, cvat, label_studio, labelme, voc, yolo

# A box of 30 x 10 about (50, 25), turned by the angle of a 3-4-5 triangle.
LEVEL = ("cat", 35, 20, 65, 30)
DEGREES = math.degrees(math.atan2(3, 4))
TURNED = np.array([[41, 12], [65, 30], [59, 38], [35, 20]])
HEADER = "image,label,x1,y1,x2,y2,x3,y3,x4,y4\n"


def joined(points, separator=" "):
    return separator.join(map(str, np.ravel(points)))


def csv(*corners):
    return HEADER + "".join(f"a.jpg,cat,{joined(points, ',')}\n" for points in corners)


def outlined(points, kind="polygon"):
    return labelme(shape_type=kind, points=np.asarray(points).tolist())


def load(write, files):
    return load_dataset(write({"a.jpg": None} | files))


def area(corners):
    return math.dist(*corners[:2]) * math.dist(*corners[1:3])


ROTATION = f"<attributes><attribute><name>rotation</name><value>{DEGREES}</value></attribute>"
FILES = {
    "CSV": {"t.csv": csv(TURNED)},
    "CSV without a header": {"t.csv": f"a.jpg,{joined(TURNED, ',')},cat"},
    "YOLO": {"a.txt": f"0 {joined(TURNED / [100, 50])}"},
    "YOLO tracked": {"a.txt": f"0 {joined(TURNED / [100, 50])} 0.9 1"},
    "DOTA": {"labelTxt/a.txt": f"imagesource:x\ngsd:null\n{joined(TURNED)} cat 0"},
    "DOTA with a yaml": {"labelTxt/a.txt": f"{joined(TURNED)} 3 0", "data.yaml": "names: [cat]"},
    "roLabelImg": {
        "a.xml": "<annotation><object><name>cat</name><robndbox><cx>50</cx><cy>25</cy><w>30</w>"
        f"<h>10</h><angle>{math.radians(DEGREES)}</angle></robndbox></object></annotation>"
    },
    "CVAT": {"v.xml": cvat(boxes=[LEVEL], attributes=f'rotation="{DEGREES}"')},
    "CVAT's COCO": {"c.json": coco(boxes=[LEVEL], attributes={"rotation": DEGREES})},
    "CVAT's VOC": {"a.xml": voc("a.jpg", [("cat", 34, 19, 65, 30)], f"{ROTATION}</attributes>")},
    "COCO outline": {"c.json": coco(segmentation=[TURNED.ravel().tolist()])},
    "Detectron2": {"c.json": coco(bbox=[50, 25, 30, 10, -DEGREES], bbox_mode=4)},
    "LabelMe": {"a.json": outlined(TURNED, "oriented_rectangle")},
    "LabelMe polygon": {"a.json": outlined(TURNED)},
    "X-AnyLabeling": {"a.json": outlined(TURNED, "rotation")},
    "Label Studio": {"s.json": label_studio(boxes=[("cat", 41, 12, 71, 22)], rotation=DEGREES)},
    "anticlockwise": {"t.csv": csv(TURNED[::-1])},
    "resized": {"c.json": coco(size=(200, 100), segmentation=[(2 * TURNED).ravel().tolist()])},
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_corners(write, name):
    (sample,) = load(write, FILES[name])
    np.testing.assert_allclose(sample.corners, [TURNED], atol=1e-9)
    np.testing.assert_allclose(sample.xyxy, [[35, 12, 65, 38]], atol=1e-9)


@pytest.mark.parametrize("first", range(4))
@pytest.mark.parametrize("way", [1, -1])
def test_the_first_side_keeps_its_direction(write, first, way):
    written = np.roll(TURNED, first, axis=0)[::way]
    (corners,) = load(write, {"t.csv": csv(written)})[0].corners
    assert angles(corners) == pytest.approx(angles(written))
    assert corners.tolist() == written[::way].tolist()


def test_corners_are_not_cut_to_the_image(write):
    (sample,) = load(write, {"t.csv": csv(TURNED + 20)})
    assert sample.corners.tolist() == [(TURNED + 20).tolist()]
    assert sample.xyxy.tolist() == [[55, 32, 85, 50]]


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": yolo()},
        {"v.xml": cvat(attributes='rotation="0.00"')},
        {"c.json": coco(attributes={"rotation": 0.0})},
        {"c.json": coco(segmentation=[[10, 5, 10, 25, 40, 25, 40, 5]])},
        {"c.json": coco(segmentation=[[10, 5, 40, 9, 30, 25, 20, 25]])},
        {"a.json": outlined([[10, 5], [40, 5], [40, 25], [10, 25]], "rectangle")},
    ],
)
def test_upright_labels_have_no_corners(write, files):
    (sample,) = load(write, files)
    assert sample.corners is None
    np.testing.assert_allclose(sample.xyxy, [CAT[1:]])


def test_upright_boxes_and_backgrounds_among_turned_ones(write):
    rows = csv(TURNED) + "b.jpg,dog,10,5,40,25,,,,\nc.jpg"
    root = write({"t.csv": rows, "a.jpg": None, "b.jpg": None, "c.jpg": None})
    turned, upright, background = load_dataset(root, classes="dog")
    assert upright.corners.tolist() == corners_of(upright.xyxy).tolist()
    assert turned.corners.shape == background.corners.shape == (0, 4, 2)


@pytest.mark.parametrize("kind", ["LabelMe", "YOLO", "CVAT", "COCO"])
def test_a_polygon_gives_its_smallest_rectangle_and_its_own_bounds(write, kind):
    blunt = np.array([[41, 12], [61, 27], [62, 34], [55, 35], [35, 20]])
    polygon = f'<polygon label="cat" points="{";".join(joined(at, ",") for at in blunt)}"/>'
    files = {
        "LabelMe": {"a.json": outlined(blunt)},
        "YOLO": {"a.txt": f"0 {joined(blunt / [100, 50])}"},
        "CVAT": {"v.xml": cvat(boxes=[], shapes=polygon)},
        "COCO": {"c.json": coco(bbox=[], segmentation=[blunt.ravel().tolist()])},
    }
    (sample,) = load(write, files[kind])
    np.testing.assert_allclose(sample.corners, [TURNED], atol=1e-9)
    np.testing.assert_allclose(sample.xyxy, [bounds(blunt)])


def test_no_rectangle_around_a_polygon_is_smaller(write):
    rng = np.random.default_rng(0)
    polygons = [rng.uniform(0, 50, (rng.integers(3, 12), 2)).round(i % 3) for i in range(100)]
    shapes = [{"label": "cat", "points": points.tolist()} for points in polygons]
    (sample,) = load(write, {"a.json": {"imagePath": "a.jpg", "shapes": shapes}})
    turns = np.exp(1j * np.linspace(0, np.pi / 2, 2000))[:, None]
    for points, corners in zip(polygons, sample.corners, strict=True):
        turned = turns * (points @ [1, 1j])
        assert area(corners) <= (np.ptp(turned.real, 1) * np.ptp(turned.imag, 1)).min() + 1e-6
        (dx, dy), (x, y) = (np.roll(corners, -1, 0) - corners).T, (points[:, None] - corners).T
        assert (dx[:, None] * y - dy[:, None] * x).min() > -1e-6  # inside, and clockwise


def test_four_corners_that_are_no_rectangle_become_one(write):
    (sample,) = load(write, {"t.csv": csv([[70, 30], [10, 30], [20, 20], [60, 20]])})
    np.testing.assert_allclose(sample.corners, [[[70, 30], [10, 30], [10, 20], [70, 20]]])


def test_a_turned_ellipse(write):
    ellipse = f'<ellipse label="cat" cx="50" cy="25" rx="15" ry="5" rotation="{DEGREES}"/>'
    (sample,) = load(write, {"v.xml": cvat(boxes=[], shapes=ellipse)})
    reach = np.array([math.hypot(12, 3), math.hypot(9, 4)])
    np.testing.assert_allclose(
        sample.xyxy, [np.add([50, 25, 50, 25], np.r_[-reach, reach])], atol=0.1
    )
    np.testing.assert_allclose(sample.corners, [TURNED], atol=0.3)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_corners_follow_exif_orientation(write, tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.new("L", (100, 50)).save(tmp_path / "a.jpg", exif=exif)
    (corners,) = load_dataset(write(FILES["CVAT's COCO"]))[0].corners
    side = {5: [18, 24], 6: [-18, 24], 7: [-18, -24], 8: [18, -24]}[orientation]
    np.testing.assert_allclose(corners[1] - corners[0], side)
    np.testing.assert_allclose(corners[2] - corners[1], np.array([-side[1], side[0]]) / 3)


@pytest.mark.parametrize(
    ("corners", "fault", "ignored"),
    [
        (TURNED[[0, 1, 3, 2]], "cross each other", [[35, 12, 65, 38]]),
        (TURNED[[0, 2, 1, 3]], "cross each other", [[35, 12, 65, 38]]),
        ([[1, 1], [5, 5], [9, 9], [3, 3]], "no area", []),
        (TURNED * [1, math.nan], "no finite corners", [[0, 0, 100, 50]]),
        (TURNED * [math.inf, 1], "no finite corners", [[0, 0, 100, 50]]),
    ],
)
def test_bad_corners_are_dropped_and_name_their_image(write, corners, fault, ignored):
    dataset = load(write, {"t.csv": csv(corners, TURNED + 1)})
    assert dataset[0].corners.tolist() == [(TURNED + 1).tolist()]
    assert dataset[0].ignore.tolist() == ignored
    assert "a.jpg" in dataset.notes[0] and fault in dataset.notes[0]


def test_crossed_objects_with_one_upright_box_are_no_duplicates(write):
    mirrored = TURNED * [-1, 1] + [100, 0]
    dataset = load(write, {"t.csv": csv(TURNED, mirrored, np.roll(TURNED, 2, axis=0))})
    assert len(dataset[0].corners) == 2


def test_an_angle_column_is_not_ignored(write):
    with pytest.raises(ValueError, match=r"line 2: .*'angle'"):
        load(write, {"t.csv": "file,cx,cy,w,h,angle\na.jpg,50,25,30,10,0.6"})


@pytest.mark.parametrize(
    ("job", "train", "test", "turned"),
    [
        ("screws", 119, 119, True),
        ("thermal_cars", 220, 556, True),
        ("courts", 102, 192, True),
        ("planes", 60, 497, False),
        ("cards", 79, 143, False),
        ("floor_plans", 104, 326, False),
        ("pills", 65, 307, False),
        ("raccoons", 107, 110, False),
        ("pedestrians", 160, 263, False),
    ],
)
def test_field_jobs(data_dir, job, train, test, turned):
    assert list_splits(data_dir / "field" / job)[:2] == ["train", "test"]
    for split, boxes in ("train", train), ("test", test):
        dataset = load_dataset(data_dir / "field" / job, split)
        assert (sum(len(sample.xyxy) for sample in dataset), dataset.notes) == (boxes, ())
        assert {sample.corners is not None for sample in dataset} == {turned}
