"""What holds for every format."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from fasthough.io.annotations import documents, list_splits, load_dataset
from fasthough.io.images import read_image
from tests.io.formats import (
    CAT,
    boxes_in,
    coco,
    createml,
    cvat,
    imglab,
    label_studio,
    labelme,
    table,
    voc,
    yolo,
)

WRITERS = {"c.json": coco, "a.xml": voc, "a.json": labelme, "d.xml": imglab, "t.csv": table}
WRITERS |= {"v.xml": cvat, "m.json": createml, "s.json": label_studio}
DOG = ("dog", 50, 10, 70, 30)


@pytest.fixture(params=[*WRITERS, "a.txt"])
def labelled(request, write):
    """Write one image's boxes, all of one class, in each format in turn."""

    def write_boxes(*boxes, before="", image="a.jpg"):
        name = request.param
        content = yolo(boxes) if name == "a.txt" else WRITERS[name]("a.jpg", boxes)
        if isinstance(content, dict | list):
            content = json.dumps(content, ensure_ascii=False)
        return write({name: before + content, image: None, "classes.txt": boxes[0][0]})

    return write_boxes


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (CAT, CAT),
        (("cat", 10.5, 5.25, 40.5, 25.75), ("cat", 10.5, 5.25, 40.5, 25.75)),
        (("cat", 40, 25, 10, 5), CAT),
        (("cat", -8, 30, 120, 60), ("cat", 0, 30, 100, 50)),
        (("größe 猫", 10, 5, 40, 25), ("größe 猫", 10, 5, 40, 25)),
        (("gro\u0308ße\xa0 cat", 10, 5, 40, 25), ("größe cat", 10, 5, 40, 25)),
    ],
    ids=["plain", "fractional", "swapped", "over the border", "non-ASCII", "look-alike"],
)
def test_boxes(labelled, written, expected):
    assert boxes_in(labelled(written)) == {"a.jpg": [expected]}


def test_byte_order_mark_and_upper_case_suffix(labelled):
    assert boxes_in(labelled(CAT, before="\ufeff", image="a.JPG")) == {"a.JPG": [CAT]}


@pytest.mark.parametrize(
    ("corners", "fault"),
    [((7, 7, 7, 7), "no area"), ((7, 7, 7, 20), "no area"), ((110, 5, 120, 9), "outside")],
)
def test_odd_boxes_are_dropped_and_reported(labelled, caplog, corners, fault):
    folder = labelled(CAT, ("cat", *corners))
    dataset = load_dataset(folder)
    assert len(dataset[0].xyxy) == 1
    (note,) = dataset.notes
    assert fault in note and str(folder) in note and "a.jpg" in note
    assert caplog.messages == [note]


def test_an_image_that_lost_its_only_box_is_no_background(labelled):
    (sample,) = load_dataset(labelled(("cat", 7, 7, 7, 7)))
    assert sample.xyxy.shape == (0, 4)
    assert (sample.ignore.tolist(), sample.ignore_labels.tolist()) == ([[0, 0, 100, 50]], ["cat"])


@pytest.mark.parametrize("name", WRITERS)
def test_background_images(write, name):
    assert boxes_in(write({name: WRITERS[name](boxes=[]), "a.jpg": None})) == {"a.jpg": []}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.json", coco(iscrowd=1)),
        ("c.json", coco(ignore=True)),
        ("a.xml", voc(inside="<difficult>1</difficult>")),
        ("a.json", labelme(flags={"difficult": True})),
        ("d.xml", imglab(attributes="ignore='1'")),
        ("t.csv", "file,class,x1,y1,x2,y2,difficult\na.jpg,cat,10,5,40,25,TRUE"),
    ],
)
def test_ignored_regions(write, name, content):
    (sample,) = load_dataset(write({name: content, "a.jpg": None}))
    assert len(sample.xyxy) == 0
    assert (sample.ignore.tolist(), sample.ignore_labels.tolist()) == ([[10, 5, 40, 25]], ["cat"])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("stored", ["a.jpg", "/old/a.jpg", r"C:\Old\A.JPG", "../x/a.png", "a"])
@pytest.mark.parametrize("place", ["notes", "notes/images", "images", "JPEGImages"])
def test_images_are_found(write, name, stored, place):
    root = write({f"notes/{name}": WRITERS[name](stored), f"{place}/a.jpg": None})
    assert load_dataset(root / "notes" / name)[0].path == root / place / "a.jpg"


@pytest.mark.parametrize("name", WRITERS)
def test_a_missing_image_is_named(write, name):
    with pytest.raises(FileNotFoundError, match=r"lost\.jpg"):
        load_dataset(write({name: WRITERS[name]("lost.jpg")}))


def test_names_match_in_either_unicode_form(write):
    assert len(load_dataset(write({"c.json": coco("caf\u00e9.jpg"), "cafe\u0301.jpg": None}))) == 1


def test_two_images_of_one_name_are_not_confused(write):
    rows = table("x/a.jpg") + "\ny/a.jpg,dog,1,1,9,9"
    with pytest.raises(ValueError, match="labelled twice"):
        load_dataset(root := write({"t.csv": rows, "a.jpg": None}))
    write({"x/a.jpg": None, "y/a.jpg": None})
    assert [sample.path.parent.name for sample in load_dataset(root)] == ["x", "y"]


def test_a_damaged_image_is_left_for_its_user_to_report(write):
    assert boxes_in(write({"c.json": coco(), "a.jpg": b"damaged"})) == {"a.jpg": [CAT]}


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("made_on", ["stored pixels", "upright pixels", "fractions"])
def test_boxes_follow_exif_orientation(write, tmp_path, orientation, made_on):
    pixels, exif = np.zeros((50, 100), np.uint8), Image.Exif()
    pixels[5:25, 10:40], exif[274] = 255, orientation
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    rows, columns, _ = read_image(tmp_path / "a.png").nonzero()
    x1, y1, x2, y2 = map(int, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    files = {
        "stored pixels": {"c.json": coco("a.png", [("0", *CAT[1:])])},
        "upright pixels": {"c.json": coco("a.png", [("0", x1, y1, x2, y2)], size=(50, 100))},
        "fractions": {"a.txt": yolo([("0", 2 * x1, y1 / 2, 2 * x2, y2 / 2)])},
    }
    assert boxes_in(write(files[made_on])) == {"a.png": [("0", x1, y1, x2, y2)]}


def test_duplicate_boxes_count_once(labelled):
    folder = labelled(CAT, CAT, ("cat", 11, 5, 40, 25))
    assert boxes_in(folder) == {"a.jpg": [CAT, ("cat", 11, 5, 40, 25)]}
    assert "1 duplicate" in load_dataset(folder).notes[0]


def test_a_box_that_could_be_anywhere_leaves_no_background_for_its_class(write):
    (sample,) = load_dataset(write({"t.csv": table() + "\na.jpg,dog,,,,", "a.jpg": None}))
    assert sample.labels.tolist() == ["cat"]
    assert (sample.ignore.tolist(), sample.ignore_labels.tolist()) == ([[0, 0, 100, 50]], ["dog"])


def test_doubtful_labels_are_reported(write):
    rows = table(boxes=[(label, *CAT[1:]) for label in ("ox", "Ox", "")])
    unlabelled, spelling = load_dataset(write({"t.csv": rows, "a.jpg": None})).notes
    assert "no label" in unlabelled and "'Ox' and 'ox'" in spelling


def test_splits_and_classes(write):
    root = write(
        {"valid/c.json": coco("b.jpg", [CAT, DOG]), "valid/b.jpg": None}
        | {"Training/c.json": coco(), "Training/a.jpg": None}
    )
    assert list_splits(root) == ["train", "val"]
    assert list_splits(root / "valid") == []
    assert list(boxes_in(root)) == ["a.jpg", "b.jpg"]
    assert boxes_in(root, split="Validation") == {"b.jpg": [CAT, DOG]}
    assert boxes_in(root, classes="dog") == {"a.jpg": [], "b.jpg": [DOG]}
    assert boxes_in(root, split="train", classes=["dog"]) == {"a.jpg": []}
    with pytest.raises(ValueError, match="its splits are train, val"):
        load_dataset(root, "test")
    with pytest.raises(ValueError, match="no class 'dgo': its classes are cat, dog"):
        load_dataset(root, classes=["dgo"])


def test_a_layout_wins_over_stray_files(write):
    strays = {"t.csv": table(boxes=[DOG]), "log.txt": "1 2 3 4 5", "package.json": {"name": "x"}}
    strays |= {"old/c.json": coco(boxes=[DOG]), "README.txt": b"caf\xe9", "._a.xml": b"\0"}
    strays |= {"run.txt": "1 2 3 4 5 6 7 8 ok", "meta.json": {"original_width": 9}}
    strays |= {"x.xml": "<annotations/>"}
    root = write({"Annotations/a.xml": voc(), "JPEGImages/a.jpg": None} | strays)
    assert boxes_in(root) == {"a.jpg": [CAT]}


@pytest.mark.parametrize(
    ("files", "choices"),
    [
        ({"one.json": coco(), "two.json": coco()}, r"one.json \(COCO\), two.json \(COCO\)"),
        ({"c.json": coco(), "d.xml": imglab()}, r"c.json \(COCO\), d.xml \(imglab\)"),
        ({"one.csv": table(), "two.csv": table()}, r"one.csv \(CSV\), two.csv \(CSV\)"),
    ],
)
def test_an_ambiguous_folder_lists_the_choices(write, files, choices):
    with pytest.raises(ValueError, match=choices):
        load_dataset(write(files))


def test_no_data(tmp_path):
    with pytest.raises(ValueError, match="found no annotations"):
        load_dataset(tmp_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        load_dataset(tmp_path / "absent")


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": voc(), "b.xml": ""},
        {"a.json": labelme(), "b.json": '{"version": '},
        {"train.json": coco(), "b_test.json": '{"images": ['},
        {"train.csv": table(), "b_test.csv": table("é.jpg").encode("latin-1")},
    ],
)
def test_a_damaged_file_is_not_passed_over(write, files):
    with pytest.raises(ValueError, match=list(files)[1]):
        load_dataset(write(files | {"a.jpg": None}))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY x "xx">]><annotation>&x;</annotation>', "entities"),
        ("a.xml", f"<annotation>{'<a>' * 5000}{'</a>' * 5000}</annotation>", "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("data.yaml", "names: " + "[" * 5000, "limit"),
        ("data.yaml", "a: &a [x]\nnames: [" + "*a, " * 99 + "]", "aliases"),
        ("t.csv", table(boxes=[("x" * 2000, 1, 1, 9, 9)]), "limit"),
    ],
    ids=["entities", "deep XML", "deep JSON", "deep YAML", "aliases", "long name"],
)
def test_limits(write, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        load_dataset(write({name: content}) / name)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "c.json").open("wb") as file:
        file.truncate(documents.MAX_BYTES[".json"] + 1)
    with pytest.raises(ValueError, match="limit of 1024 MiB"):
        load_dataset(tmp_path)


def test_reading_imports_nothing_heavy(write):
    script = (
        "import sys, fasthough; fasthough.load_dataset(sys.argv[1]);"
        "assert not {'yaml', 'numba', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    root = write({"c.json": coco(), "a.jpg": None})
    subprocess.run([sys.executable, "-c", script, root], check=True)


@pytest.mark.parametrize(
    ("name", "splits", "images", "boxes", "notes"),
    [
        ("bccd", ["train", "val", "test", "trainval"], 364, 4886, 3),
        ("bccd/test.csv", [], 364, 4886, 2),
        ("chess_coco", ["val", "test"], 87, 762, 0),
        ("chess_yolo", ["train", "val", "test"], 9, 66, 0),
        ("boards_labelme", [], 7, 7, 0),
        ("dlib_faces", ["train", "test"], 9, 43, 0),
        ("ethz_shapes", [], 255, 289, 0),
        ("inria_horses", [], 340, 182, 0),
    ],
)
def test_real_data(data_dir, name, splits, images, boxes, notes):
    dataset = load_dataset(data_dir / name)
    assert list_splits(data_dir / name) == splits
    assert (len(dataset), len(dataset.notes)) == (images, notes)
    assert sum(len(sample.xyxy) for sample in dataset) == boxes
