"""What is particular to each format."""

import pytest

from fasthough.io.annotations import list_splits, load_dataset
from tests.io.formats import CAT, HEADER, boxes_in, coco, imglab, labelme, voc, yolo

ONE_CAT = {"a.jpg": [CAT]}


def test_coco_release_layout(write):
    files = {"annotations/captions_val2017.json": {"images": [], "annotations": []}}
    for split in "train", "val":
        files[f"annotations/instances_{split}2017.json"] = coco()
        files[f"annotations/person_keypoints_{split}2017.json"] = coco()
        files[f"{split}2017/a.jpg"] = None
    folders = [sample.path.parent.name for sample in load_dataset(write(files))]
    assert folders == ["train2017", "val2017"]


def test_coco_ids_and_polygons(write):
    document = {
        "images": [{"id": 7.0, "file_name": "a.jpg"}],
        "categories": [{"id": 3, "name": "cat"}, {"id": 0, "name": "cat"}, {"id": 9, "name": "ox"}],
        "annotations": [
            {"image_id": "7", "category_id": 3.0, "segmentation": [[10, 5, 40, 9], [20, 25]]},
            {"image_id": 8, "category_id": 3, "bbox": [1, 1, 5, 5]},
            {"image_id": 7, "category_id": 3, "bbox": [1, 1, float("nan"), 5]},
        ],
    }
    dataset = load_dataset(root := write({"c.json": document, "a.jpg": None}))
    assert boxes_in(root) == ONE_CAT
    assert (dataset[0].image_id, dataset.category_ids) == (7, {"cat": 3, "ox": 9})
    assert isinstance(dataset[0].image_id, int)
    assert "image id 8" in dataset.notes[0] and "no finite corners" in dataset.notes[1]


def test_voc_image_sets(write):
    sets = {
        "train": "a\r\n\r\n",
        "val": "JPEGImages/b.1.jpg",
        "trainval": "a\nb.1",
        "cat_val": "a -1",
    }
    files = {f"VOC2007/ImageSets/Main/{name}.txt": lines for name, lines in sets.items()}
    for stem in "a", "b.1", "unlisted":
        files |= {f"VOC2007/Annotations/{stem}.xml": voc(), f"VOC2007/JPEGImages/{stem}.jpg": None}
    root = write(files)
    assert list_splits(root) == ["train", "val", "trainval"]
    assert list(boxes_in(root)) == ["a.jpg", "b.1.jpg", "unlisted.jpg"]
    assert list(boxes_in(root, split="val")) == ["b.1.jpg"]
    assert list(boxes_in(root / "VOC2007/Annotations", split="trainval")) == ["a.jpg", "b.1.jpg"]


def test_voc_parts_are_not_objects(write):
    part = "<part><name>paw</name><bndbox><xmin>1</xmin></bndbox></part>"
    assert boxes_in(write({"a.xml": voc(inside=part), "a.jpg": None})) == ONE_CAT


@pytest.mark.parametrize(
    "row",
    [
        "0 .25 .3 .3 .4",
        "\n0.0\t.25 .3 .3 .4 0.9 \r\n\n",
        "0 .1 .1 .4 .2 .2 .5",
        "0 .2 .1 .4 .2 .3 .5 .1 .4",
    ],
    ids=["box", "confidence", "polygon", "oriented"],
)
def test_yolo_rows(write, row):
    files = {"labels/a.txt": row, "images/a.jpg": None, "labels/classes.txt": "cat\n"}
    assert boxes_in(write(files)) == ONE_CAT


@pytest.mark.parametrize(
    "config",
    [
        "train: images/train\nval: images/val\ntest:\nnames: [cat]",
        "path: ../datasets/gone\ntrain: [images/train]\nval: images/val\nnames: {0: cat}",
        "train: D:\\old\\images\\train\nval: ../images/val\ntest: ../images/test\nnames: [cat]",
        "train: train.txt\nval: images/val\nnames: [cat]",
        "names: [cat]",
    ],
)
def test_yolo_configs(write, config):
    root = write(
        {"data.yaml": config, "train.txt": "/old/images/train/a.jpg\n./images/train/b.jpg"}
        | {"images/train/a.jpg": None, "labels/train/a.txt": yolo(), "images/train/b.jpg": None}
        | {"images/val/c.jpg": None, "labels/val/c.txt": ""}
    )
    for path in root, root / "data.yaml":
        assert list_splits(path) == ["train", "val"]
        assert boxes_in(path) == ONE_CAT | {"b.jpg": [], "c.jpg": []}
    for path in "images/train", "labels/train":
        assert boxes_in(root / path) == ONE_CAT | {"b.jpg": []}


def test_yolo_names_stay_text_and_poses_are_skipped(write):
    files = {"data.yaml": "train: images\nkpt_shape: [1, 2]\nnames: [no]", "images/a.jpg": None}
    root = write(files | {"labels/a.txt": "0 .25 .3 .3 .4 .9 .9"})
    assert boxes_in(root) == {"a.jpg": [("no", *CAT[1:])]}


def test_yolo_names_what_is_missing(write):
    root = write({"images/a.jpg": None, "labels/a.txt": yolo(), "labels/lost.txt": yolo()})
    with pytest.raises(FileNotFoundError, match=r"lost\.txt"):
        load_dataset(root)
    with pytest.raises(FileNotFoundError, match="cannot find the image 'images'"):
        load_dataset(write({"data.yaml": "train: l.txt\nnames: [cat]", "l.txt": "images"}))
    with pytest.raises(FileNotFoundError, match="train/images"):
        load_dataset(write({"data.yaml": "train: train/images\nnames: [cat]"}))


def test_yolo_leaves_out_a_damaged_image(write):
    root = write({"a.jpg": None, "a.txt": yolo(), "b.jpg": b"damaged", "b.txt": yolo()})
    dataset = load_dataset(root)
    assert len(dataset) == 1 and "b.jpg: left out" in dataset.notes[0]


def test_labelme_shapes(write):
    document = labelme()
    document["shapes"] += [
        {"label": "cat", "points": [[10, 9], [40, 5], [20, 25]]},
        {"label": "ball", "shape_type": "circle", "points": [[20, 20], [23, 24]]},
        {"label": "nose", "shape_type": "point", "points": [[20, 20]]},
    ]
    root = write({"a.json": document, "a.jpg": None})
    assert boxes_in(root) == {"a.jpg": [CAT, CAT, ("ball", 15, 15, 25, 25)]}
    assert "nose point" in load_dataset(root).notes[0]


def test_imglab_without_labels(write):
    root = write({"training.xml": imglab(boxes=[("", *CAT[1:])]), "a.jpg": None})
    assert boxes_in(root, split="train") == {"a.jpg": [("object", *CAT[1:])]}


def test_groundtruth_folders(write):
    files = {"pos/my_a.jpg": None, "pos/my_a_entires.groundtruth": "11 6 40 25 \n\n"}
    root = write(files | {"neg/b.jpg": None, "pos/my_a_edges.tif": None})
    assert boxes_in(root) == {"b.jpg": [], "my_a.jpg": [("horses", *CAT[1:])]}


@pytest.mark.parametrize(
    "content",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,100,50,cat,10,5,40,25",
        "filename,cell_type,xmin,xmax,ymin,ymax\na.jpg,cat,10,40,5,25",
        "Boxes\n\nImage Path;Label;X Min;Y Min;X Max;Y Max\n;;;;;\na.jpg;cat;10,0;5;40,00;25\r\n",
        "image\tclass_id\tclass_name\tx\ty\tw\th\na.jpg\t3\tcat\t10\t5\t30\t20",
        'file, label, cx, cy, width, height\n"a.jpg", "cat", 0.25, 0.3, 0.3, 0.4',
        "name,image,width,height,bbox_x,bbox_y,bbox_width,bbox_height\ncat,a.jpg,100,50,10,5,30,20",
        ",file,animal,left,top,right,bottom,score\r0,a.jpg,cat,10,5,40,25,0.9\r",
        HEADER + HEADER + "a.jpg,cat,10,5,40,25,,",
    ],
)
def test_csv_as_people_save_it(write, content):
    assert boxes_in(write({"BOXES.CSV": content, "a.jpg": None})) == ONE_CAT


def test_csv_split_column(write):
    rows = "file,label,x1,y1,x2,y2,split\na.jpg,cat,10,5,40,25,Train\nb.jpg,,,,,,valid"
    root = write({"t.csv": rows, "a.jpg": None, "b.jpg": None})
    assert list_splits(root / "t.csv") == ["train", "val"]
    assert boxes_in(root, split="val") == {"b.jpg": []}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "a.jpg,cat,1,2,3,4", "no header"),
        ("t.csv", HEADER + "a.jpg,cat,1,2,x,4", "line 2: expected a number, found 'x'"),
        ("t.csv", HEADER + "a.jpg,cat,1,5,2,3,4", "line 2: 7 cells"),
        ("t.csv", "file;x1;y1;x2;y2\na.jpg;5;5;1,234;9", "decimals or thousands"),
        ("t.csv", "file,x1,y1,x2,y2,by,animal\na.jpg,1,1,9,9,Ann,cat", "'by', 'animal'"),
        ("c.json", coco(bbox=[1, 2, 3]), "annotation 1: a box needs 4 numbers"),
        ("c.json", coco(category_id=4), "no category has the id 4"),
        ("a.xml", voc().replace("ymax", "y"), "object 1: 'ymax' is missing"),
        ("labels/a.txt", "0 25 15 30 20", "line 1: .* not pixels"),
        ("labels/a.txt", "1 .5 .5 .1 .1", "no class has the index 1"),
    ],
)
def test_faults_name_the_file_and_the_cause(write, name, content, cause):
    root = write({name: content, "images/a.jpg": None, "classes.txt": "cat"})
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        load_dataset(root / name)
