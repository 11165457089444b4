"""What is particular to each format."""

import pytest

from fasthough.io.annotations import list_splits, load_dataset
from tests.io.formats import (
    CAT,
    HEADER,
    boxes_in,
    coco,
    createml,
    cvat,
    imglab,
    label_studio,
    labelme,
    voc,
)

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


def test_coco_ids_keep_their_type(write):
    document = coco(image_id="007", category_id="1")
    document["images"][0]["id"], document["categories"][0]["id"] = "007", "1"
    dataset = load_dataset(write({"c.json": document, "a.jpg": None}))
    assert (dataset[0].image_id, dataset.category_ids) == ("007", {"cat": "1"})


@pytest.mark.parametrize(
    "marks",
    [
        {"bbox": [10, 5, 40, 25], "bbox_mode": 0},
        {"bbox": [10, 5, 40, 25], "bbox_mode": "BoxMode.XYXY_ABS"},
        {"bbox": [10, 5, 40, 25], "area": 600},
        {"bbox": [10, 5, 40, 25], "segmentation": [[10, 5, 40, 9, 20, 25]]},
        {"bbox": [10, 5, 30, 20], "area": 600},
        {"bbox": [10, 5, 30, 20], "bbox_mode": 1},
        {"bbox": [0.1, 0.1, 0.3, 0.4]},
    ],
)
def test_coco_as_converters_write_it(write, marks):
    assert boxes_in(write({"c.json": coco(**marks), "a.jpg": None})) == ONE_CAT


def test_coco_subsets_of_cvat(write):
    files = {}
    for subset in "default", "Train", "night":
        files |= {f"annotations/instances_{subset}.json": coco(), f"images/{subset}/a.jpg": None}
    assert list_splits(root := write(files)) == ["train", "night"]
    assert [sample.path.parent.name for sample in load_dataset(root)] == [
        "Train",
        "night",
        "default",
    ]


def test_cvat_subsets_and_shapes(write):
    shapes = (
        '<polygon label="cat" points="10,5;20,5;20,9" group_id="2"/><tag label="indoors"/>'
        '<polygon label="cat" points="30,25;40,25;40,20" group_id="2"/>'
        '<polyline label="tail" points="1,1;9,9"/>'
        '<mask label="ox" left="1" top="2" width="3" height="4" rle="1"/>'
    )
    document = cvat(boxes=[], shapes=shapes).replace("<image ", '<image subset="Validation" ')
    root = write({"annotations.xml": document, "images/Validation/a.jpg": None})
    assert boxes_in(root, split="val") == {"a.jpg": [CAT, ("ox", 1, 2, 4, 6)]}
    assert "tail polyline" in load_dataset(root).notes[0]


def test_cvat_tracks(write):
    box = '<box frame="{}" outside="{}" xtl="10" ytl="5" xbr="40" ybr="25"/>'.format
    document = f'<annotations><track label="cat">{box(7, 0)}{box(8, 1)}</track></annotations>'
    root = write({"annotations.xml": document, "images/frame_000007.PNG": None})
    assert boxes_in(root) == {"frame_000007.PNG": [CAT]}


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0f3a9c1e-a%20b.jpg",
        "/data/local-files/?d=shots%5Ca%20b.jpg",
        "s3://bucket/a%20b.jpg?signature=1",
    ],
)
def test_label_studio_addresses(write, address):
    root = write({"s.json": label_studio(address), "images/a b.jpg": None})
    assert boxes_in(root) == {"a b.jpg": [CAT]}


def test_label_studio_tasks(write):
    (task,) = label_studio()
    region = task["annotations"][0]["result"][0]["value"]
    shape = {name: region[name] for name in ("x", "y", "width", "height")}
    results = [{"id": "r", "value": shape}, {"id": "r", "value": shape | {"labels": ["cat"]}}]
    results += [
        {"value": {"choices": ["indoors"]}},
        {"value": {"points": [[10, 10], [40, 10], [20, 50]], "polygonlabels": ["ox"]}},
    ]
    tasks = [
        {"data": {"photo": "a.jpg"}, "annotations": [{"result": []}, {"result": results}]},
        {"data": {"image": "b.jpg"}, "annotations": [{"result": [], "was_cancelled": True}]},
        {"data": {"image": "c.jpg"}, "annotations": [], "predictions": task["annotations"]},
    ]
    root = write({"s.json": tasks, "a.jpg": None})
    assert boxes_in(root) == {"a.jpg": [CAT, ("ox", *CAT[1:])]}
    assert "b.jpg: left out" in load_dataset(root).notes[1]
    assert boxes_in(write({"s.json": [{"image": "a.jpg", "label": [region]}]})) == ONE_CAT


def test_createml_splits(write):
    files = {"train.json": createml(), "test/_annotations.createml.json": createml("b.jpg")}
    files |= {"a.jpg": None, "test/b.jpg": None, "val_1.json": createml("x"), "val_1.jpg": None}
    assert list_splits(root := write(files)) == ["train", "test"]
    assert list(boxes_in(root)) == ["a.jpg", "b.jpg", "val_1.jpg"]


def test_dota_difficulty_and_backgrounds(write):
    rows = "10 5 40 5 40 25 10 25 big cat 0\n1 1 9 1 9 9 1 9 ox 1"
    files = {"val/labelTxt/a.txt": rows, "val/labelTxt/b.txt": ""}
    root = write(files | {"val/images/a.jpg": None, "val/images/b.jpg": None})
    assert boxes_in(root, split="val") == {"a.jpg": [("big cat", *CAT[1:])], "b.jpg": []}
    assert load_dataset(root)[0].ignore.tolist() == [[1, 1, 9, 9]]


@pytest.mark.parametrize("name", ["info.dat", "pos.txt"])
def test_opencv_info(write, name):
    files = {name: "pos\\a 1.jpg  2  10 5 30 20\t1 1 8 8\npos/b.jpg 0", "bg.txt": "neg/c.jpg"}
    root = write(files | {"pos/a 1.jpg": None, "pos/b.jpg": None, "neg/c.jpg": None})
    boxes = [("object", *CAT[1:]), ("object", 1, 1, 9, 9)]
    assert boxes_in(root) == {"a 1.jpg": boxes, "b.jpg": [], "c.jpg": []}


def test_voc_deleted_objects(write):
    assert boxes_in(write({"a.xml": voc(inside="<deleted>1</deleted>"), "a.jpg": None})) == {
        "a.jpg": []
    }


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


def test_labelme_groups(write):
    pieces = [("cat", 10, 5, 20, 9), ("ox", 1, 1, 9, 9), ("cat", 30, 20, 40, 25)]
    document = labelme(boxes=pieces, group_id=0)
    document["shapes"] += labelme(boxes=[("ox", 2, 2, 5, 5)], group_id=1)["shapes"]
    root = write({"a.json": document, "a.jpg": None})
    assert boxes_in(root) == {"a.jpg": [CAT, pieces[1], ("ox", 2, 2, 5, 5)]}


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
        "a.jpg,10,5,40,25,cat",
        "a.jpg;1e1;5;40,0;25;cat;;",
        "Cats of 2023,,,,,\n,,,,,\na.jpg,10,5,40,25,cat",
        "sep=;\n# exported on Monday, 3 April\na.jpg;10;5;40;25;cat",
        "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\na,cat,.1,.4,.1,.5,-1",
    ],
)
def test_csv_as_people_save_it(write, content):
    assert boxes_in(write({"BOXES.CSV": content, "a.jpg": None})) == ONE_CAT


def test_a_word_typed_in_two_cases_is_one_class_in_every_split(write):
    typed = {"train": ["Nut", "Nut", "Nut", "nut", "k", "K"], "test": ["nut", "nut", "NUT"]}
    rows = [
        f"{split}.jpg,{name},{n},5,40,25,{split}"
        for split, names in typed.items()
        for n, name in enumerate(names)
    ]
    table = "\n".join(["file,label,x1,y1,x2,y2,split", *rows, "train.jpg,Nut,9,5,40,25,train"])
    root = write({"t.csv": table, "train.jpg": None, "test.jpg": None})
    train, test = (load_dataset(root, split) for split in typed)
    assert train.classes == ["K", "Nut", "k"] and test[0].labels.tolist() == ["Nut"] * 3
    assert "'nut' as 'Nut'" in train.notes[0] and "'K' and 'k' differ" in train.notes[1]
    assert load_dataset(root, classes="NUT")[0].labels.tolist() == ["Nut"] * 5


def test_a_list_of_classes_keeps_its_cases_apart(write):
    root = write({"c.json": coco(boxes=[CAT, ("Cat", 1, 1, 9, 9)]), "a.jpg": None})
    assert load_dataset(root).classes == ["Cat", "cat"]


def test_csv_split_column(write):
    rows = "file,label,x1,y1,x2,y2,split\na.jpg,cat,10,5,40,25,Train.\nb.jpg,,,,,,valid"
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
        ("t.csv", "a.jpg,30,30,10,10,cat", "line 1: these are not x1,y1,x2,y2"),
        ("c.json", coco(bbox=[70, 30, 95, 45]), "look like x1, y1, x2, y2"),
        ("c.json", coco(bbox=[0.8, 0.8, 0.4, 0.4]), "look like YOLO's centres"),
        ("i.txt", "a.jpg 1 1 1 9 9\na.jpg 2 1 1 9 9", "line 2: .*4 numbers for each box"),
        ("d.xml", imglab("é.jpg").encode("latin-1"), "not UTF-8"),
        ("t.csv", "pic,a,b,c,d,kind\na.jpg,1,2,3,4,cat", "no header"),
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
