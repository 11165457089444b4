"""Which image a label file means, at which size, and what is left over."""

import base64

import pytest
from PIL import Image

from fasthough.io.annotations import load_dataset
from tests.io.formats import CAT, boxes_in, coco, createml, labelme, table, voc, yolo

ONE_CAT = {"a.jpg": [CAT]}
DOG = ("dog", 50, 10, 70, 30)


def sized(document, width, height):
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return document.replace("<filename>", f"{size}<filename>")


def together(*documents):
    """One COCO file from several, of an image each."""
    for key, document in enumerate(documents):
        document["images"][0]["id"] = key
        for annotation in document["annotations"]:
            annotation["image_id"] = key
    lists = {name: [entry for own in documents for entry in own[name]] for name in documents[0]}
    return lists | {"categories": documents[0]["categories"]}


@pytest.fixture
def phone_photo(tmp_path):
    """Stored as 100 x 50, and shown as 50 x 100."""
    exif = Image.Exif()
    exif[274] = 6
    return lambda name: Image.new("L", (100, 50)).save(tmp_path / name, exif=exif)


@pytest.mark.parametrize(
    "files",
    [
        {"c.json": coco(boxes=[("cat", 40, 20, 160, 100)], size=(400, 200))},
        {"c.json": coco(boxes=[("cat", 2, 1, 8, 5)], size=(20, 10))},
        {"a.xml": sized(voc(boxes=[("cat", 40, 20, 160, 100)]), 400, 200)},
        {
            "a.json": labelme(boxes=[("cat", 20, 10, 80, 50)])
            | {"imageWidth": 200, "imageHeight": 100}
        },
    ],
)
def test_boxes_are_scaled_with_a_resized_image(write, files):
    root = write(files | {"a.jpg": None})
    assert boxes_in(root) == ONE_CAT
    assert "but the image is 100 x 50; scaled the boxes" in load_dataset(root).notes[0]


@pytest.mark.parametrize("size", [(1, 1), (20, 10), (100, 100), (50, 100)])
def test_boxes_stay_where_only_the_stored_size_may_be_wrong(write, size):
    root = write({"c.json": coco(size=size), "a.jpg": None})
    assert boxes_in(root) == ONE_CAT
    assert "stay as written" in load_dataset(root).notes[0]


def test_boxes_for_another_shape_of_image_are_not_used(write):
    document = coco(boxes=[("cat", 10, 30, 40, 90)], size=(100, 100))
    with pytest.raises(ValueError, match="cropped, stretched or turned"):
        load_dataset(write({"c.json": document, "a.jpg": None}))


def test_boxes_that_fit_a_phone_photo_only_upright_speak_for_the_others(write, phone_photo):
    low = ("cat", 10, 70, 40, 95)
    phone_photo("a.jpg"), phone_photo("b.jpg")
    root = write({"c.json": together(coco(), coco("b.jpg", [low]))})
    assert boxes_in(root) == ONE_CAT | {"b.jpg": [low]}


def test_label_studio_shows_phone_photos_upright(write, phone_photo):
    phone_photo("a.jpg")
    assert (
        boxes_in(write({"c.json": coco() | {"info": {"contributor": "Label Studio"}}})) == ONE_CAT
    )


def test_a_phone_photo_that_was_also_resized(write, phone_photo):
    phone_photo("a.jpg")
    root = write({"c.json": coco(boxes=[("cat", 120, 10, 180, 50)], size=(200, 100))})
    assert boxes_in(root) == {"a.jpg": [("cat", 25, 60, 45, 90)]}


@pytest.mark.parametrize(
    ("files", "photograph", "mask"),
    [
        ({"out/a.json": labelme("../photos/a.jpg")}, "photos/a.jpg", "out/a.png"),
        ({"out/a.json": labelme("../photos/a.png")}, "photos/a.png", "out/a.png"),
        ({"a_gt.json": labelme("a.jpg")}, "a.jpg", "a_gt.png"),
        ({"annotations/a.xml": voc("a.png")}, "images/a.png", "annotations/a.png"),
        ({"masks/a.xml": voc("a")}, "images/a.png", "masks/a.png"),
        ({"a.txt": yolo()}, "a.jpg", "a.png"),
        ({"a.txt": yolo()}, "a.png", "masks/a.png"),
        ({"annotations/a.txt": yolo()}, "images/a.png", "annotations/a.png"),
    ],
)
def test_a_mask_is_not_taken_for_its_photograph(write, files, photograph, mask):
    root = write(files | {photograph: None, mask: None})
    assert [sample.path for sample in load_dataset(root)] == [root / photograph]


def test_a_mask_does_not_stand_in_for_a_lost_photograph(write):
    with pytest.raises(FileNotFoundError, match=r"a\.jpg"):
        load_dataset(write({"masks/a.json": labelme("../gone/a.jpg"), "masks/a.png": None}))


def test_a_label_file_with_two_likely_images_is_refused(write):
    with pytest.raises(ValueError, match=r"a\.png or .*a\.tif"):
        load_dataset(write({"a.txt": yolo(), "a.png": None, "a.tif": None}))


def test_files_renamed_in_pairs(write):
    files = {"a.xml": voc("b.jpg"), "b.xml": voc("a.jpg", [DOG]), "a.jpg": None, "b.jpg": None}
    assert boxes_in(write(files)) == ONE_CAT | {"b.jpg": [DOG]}


def test_labelme_falls_back_on_its_copy_of_the_image(write):
    root = write({"a.jpg": None})
    data = (root / "a.jpg").read_bytes()
    (root / "a.jpg").unlink()
    write({"a.json": labelme("../../a.jpg") | {"imageData": base64.b64encode(data).decode()}})
    assert boxes_in(root) == ONE_CAT
    assert load_dataset(root)[0].path.read_bytes() == data
    assert [file.name for file in root.iterdir()] == ["a.json"]


def test_a_tool_switched_between_formats(write):
    files = {"a.xml": voc(), "b.txt": yolo(), "c.json": createml("c.jpg"), "classes.txt": "cat"}
    files |= {"d.json": labelme("d.jpg"), "e.txt": "", "a.txt": yolo()}
    root = write(files | {f"{stem}.jpg": None for stem in "abcdef"})
    assert boxes_in(root) == {f"{stem}.jpg": [CAT] for stem in "abcd"} | {"e.jpg": []}
    twice, unlabelled = load_dataset(root).notes
    assert "same boxes" in twice and unlabelled.endswith("f.jpg")
    with pytest.raises(ValueError, match=r"labelled twice: .*a\.(txt|xml).*a\.(txt|xml)"):
        load_dataset(write({"a.xml": voc(boxes=[CAT, DOG])}))


def test_a_data_set_exported_twice_is_not_mixed(write):
    files = {"images/a.jpg": None, "annotations/a.xml": voc(), "labels/a.txt": yolo()}
    with pytest.raises(ValueError, match="more than one set"):
        load_dataset(write(files))


def test_a_table_split_by_rows_loses_no_box(write):
    root = write({"train.csv": table(), "test.csv": table(boxes=[CAT, DOG]), "a.jpg": None})
    assert boxes_in(root) == {"a.jpg": [CAT, DOG]}


@pytest.mark.parametrize("labels", [{"a.xml": voc()}, {"a.txt": yolo()}, {"c.json": coco()}])
@pytest.mark.parametrize(
    "extra",
    [
        {"IMG_1.HEIC": b"x"},
        {"more/IMG_1.dng": b"x"},
        {"t.csv": table()},
        {"old/x.xml": "<dataset/>"},
        {"via.json": {"a.jpg": {"regions": []}}},
    ],
)
def test_whatever_is_passed_over_is_named(write, labels, extra):
    dataset = load_dataset(write(labels | extra | {"a.jpg": None, "README.txt": "Some boxes."}))
    (note,) = dataset.notes
    assert len(dataset) == 1 and note.endswith(next(iter(extra)).rpartition("/")[2])


@pytest.mark.parametrize("name", ["b.xml", "b.txt"])
def test_a_labelled_image_that_cannot_be_decoded(write, name):
    files = {
        "b.xml": {"a.xml": voc(), name: voc("b.HEIC")},
        "b.txt": {"a.txt": yolo(), name: yolo()},
    }
    dataset = load_dataset(root := write(files[name] | {"a.jpg": None, "b.HEIC": b"x"}))
    (note,) = dataset.notes
    assert len(dataset) == 1 and "b.HEIC: left out" in note
    write({"b.jpg": None})
    assert list(boxes_in(root)) == ["a.jpg", "b.jpg"]


def test_every_unlabelled_image_is_named_but_none_of_another_split(write, caplog):
    strays = {f"images/unlabelled_{number}.jpg": None for number in range(50)}
    files = {"train.json": coco(), "val.json": coco("b.jpg"), "images/a.jpg": None}
    (note,) = load_dataset(write(files | strays | {"images/b.jpg": None}), "train").notes
    assert note.count(".jpg") == 50 and "b.jpg" not in note
    assert len(caplog.messages[0]) < len(note)


def test_labels_outside_the_listed_splits_are_named(write):
    files = {"data.yaml": "train: images/train\nnames: [cat]"}
    for stem in "train/a", "spare/b":
        files |= {f"images/{stem}.jpg": None, f"labels/{stem}.txt": yolo()}
    assert [note[-5:] for note in load_dataset(write(files)).notes] == ["b.txt", "b.jpg"]


def test_an_unknown_format_names_the_files(write):
    with pytest.raises(ValueError, match=r"1 image\(s\) and a\.mat, via\.json"):
        load_dataset(write({"a.jpg": None, "a.mat": b"x", "via.json": {"regions": []}}))
