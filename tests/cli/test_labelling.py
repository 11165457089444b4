"""Label a few, let the model label the rest, correct, train again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import supervision as sv
from PIL import Image

import fasthough
from fasthough import load_dataset
from fasthough.cli.searching import Searching

SUFFIXES = {"labelme": ".json", "voc": ".xml", "yolo": ".txt"}
MINE = [[32, 24, 96, 72]]
BY_HAND = {
    "labelme": json.dumps({"shapes": [{"label": "teapot", "points": [[32, 24], [96, 72]]}]}),
    "voc": "<annotation><object><name>teapot</name><bndbox><xmin>33</xmin><ymin>25</ymin>"
    "<xmax>96</xmax><ymax>72</ymax></bndbox></object></annotation>",
    "yolo": "1 0.2 0.2 0.2 0.2\n",
}
every_format = pytest.mark.parametrize("form", SUFFIXES)


@pytest.fixture(autouse=True)
def unlabelled(workplace):
    Path("photos/_annotations.coco.json").rename("truth.kept")


@pytest.fixture
def draft(run):
    def draft(form, folder, *args, images="photos"):
        return run("detect", "MODEL", images, "-f", form, "-o", folder, "-j", 1, *args)

    return draft


def label_by_hand(form, stem):
    (path := Path(stem + SUFFIXES[form])).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(BY_HAND[form])
    if form == "yolo":
        path.with_name("classes.txt").write_text("mug\nteapot\n")


def move(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    Path(source).rename(target)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_loads(folder, images, by_hand=(), **options):
    """Each image once, with the person's box or else with what the model finds in it."""
    detector, dataset = fasthough.load("MODEL"), load_dataset(folder, **options)
    paths = [sample.path.relative_to(Path.cwd()).as_posix() for sample in dataset]
    assert sorted(paths) == sorted(path.as_posix() for path in Path(images).rglob("*.jpg"))
    assert dataset.classes == ["teapot"]
    for path, sample in zip(paths, dataset, strict=True):
        expected = MINE if path in by_hand else detector.detect(path).xyxy
        assert sample.xyxy == pytest.approx(np.array(expected), abs=0.51)
        assert sample.corners is None
    return dataset


@every_format
@pytest.mark.parametrize("folder", ["out", "labels", "far/away/out", "photos", "photos/auto", "."])
def test_train_opens_the_drafts_wherever_they_are(draft, form, folder):
    move("photos/1.jpg", "photos/day 2/0.jpg")
    move("photos/2.jpg", "photos/day 2/deep/er/0.jpg")
    Image.new("L", (200, 200)).save("photos/blank.jpg")
    assert draft(form, folder).status == 0
    (note,) = assert_loads(folder, "photos").notes
    assert "7 image(s) are a model's drafts" in note
    assert_loads(".", "photos")


@every_format
def test_drafts_are_not_taken_for_other_images_of_their_names(draft, data, form):
    shutil.copytree(data / "train", "images", ignore=shutil.ignore_patterns("*.json"))
    assert draft(form, "labels").status == 0
    assert_loads("labels", "photos")


@every_format
def test_a_photo_is_labelled_as_it_is_shown(draft, form):
    (exif := Image.Exif())[0x0112] = 6
    Image.open("photos/0.jpg").rotate(90, expand=True).save("photos/0.jpg", exif=exif, quality=95)
    draft(form, "photos")
    dataset = assert_loads("photos", "photos")
    assert len(dataset[0].xyxy) and len(dataset.notes) == 1


def test_another_library_opens_voc_and_yolo(draft):
    draft("voc", "voc")
    draft("yolo", "yolo")
    Path("names.yaml").write_text(f"names: {Path('yolo/classes.txt').read_text().split()}")
    expected = fasthough.load("MODEL").detect("photos/0.jpg").xyxy
    for theirs in (
        sv.DetectionDataset.from_pascal_voc("photos", "voc"),
        sv.DetectionDataset.from_yolo("photos", "yolo", "names.yaml"),
    ):
        assert theirs.classes == ["teapot"]
        assert theirs.annotations[str(Path("photos/0.jpg"))].xyxy == pytest.approx(expected, abs=2)


@every_format
@pytest.mark.parametrize("theirs", SUFFIXES)
@pytest.mark.parametrize("folder", ["photos", "saved"])
def test_a_persons_labels_stay_and_get_no_rival(draft, form, theirs, folder):
    label_by_hand(theirs, f"{folder}/3")
    before = snapshot()
    status, _, err = draft(form, folder, "--force")
    assert status == 0 and "Leaving 1 image" in err
    assert before.items() <= snapshot().items()
    assert [*Path(folder).glob("3.[!j]*"), *Path(folder).glob("3.json")] == [
        Path(folder, "3" + SUFFIXES[theirs])
    ]
    assert_loads(folder, "photos", ["photos/3.jpg"])


@every_format
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("boxes.csv", "image,label,x1,y1,x2,y2\n3.jpg,teapot,32,24,96,72"),
        (
            "annotations.xml",
            '<annotations><image name="3.jpg"><box label="teapot" xtl="32" ytl="24" xbr="96" '
            'ybr="72"/></image></annotations>',
        ),
    ],
)
def test_drafts_add_to_a_file_that_labels_some_images(run, draft, form, name, text):
    Path("photos", name).write_text(text)
    for results in ("found.csv", "found.jsonl"):  # which are nobody's labels
        run("detect", "MODEL", "photos", "-o", f"photos/{results}", "-t", 0)
    assert "in 5 images" in draft(form, "photos").err
    assert_loads("photos", "photos", ["photos/3.jpg"])


@every_format
def test_the_second_round_renews_only_what_nobody_corrected(run, draft, form):
    draft(form, "out", "-t", 0)
    corrected = Path("out/3" + SUFFIXES[form])
    corrected.write_text(BY_HAND[form].replace("1 0.2", "0 0.2"))
    assert "in 5 images" in draft(form, "out").err
    assert_loads("out", "photos", ["photos/3.jpg"])
    assert "in 6 images" in run("train", "out", "--no-verify", "--rotation", "no", "-j", 1).out


def test_a_draft_that_a_person_emptied_stays_empty(draft):
    draft("yolo", "out", "-t", 1)
    draft("yolo", "out")
    Path("out/0.txt").write_text("")
    draft("yolo", "out")
    assert Path("out/0.txt").read_text() == "" and not len(load_dataset("out")[0].xyxy)


def test_a_correction_in_another_format_wins_over_the_draft(draft):
    draft("voc", "out")
    label_by_hand("labelme", "out/3")
    assert_loads("out", "photos", ["photos/3.jpg"])


def test_drafts_in_a_new_format_take_the_place_of_the_old(draft):
    draft("voc", "photos", "-t", 0)
    draft("labelme", "photos")
    assert not list(Path("photos").glob("*.xml"))
    assert_loads("photos", "photos")


def test_a_file_that_is_saved_during_the_run_stays(draft, monkeypatch):
    def saving_meanwhile(*args, original=Searching.results):
        label_by_hand("voc", "photos/3")
        yield from original(*args)

    monkeypatch.setattr(Searching, "results", saving_meanwhile)
    draft("voc", "photos")
    assert Path("photos/3.xml").read_text() == BY_HAND["voc"]


@pytest.mark.parametrize("folder", ["set", "set/labels", "set/labels/train", "set/images"])
def test_yolo_follows_the_layout_and_the_order_of_data_yaml(draft, folder):
    move("photos", "set/images/train")
    label_by_hand("yolo", "set/labels/train/3")
    Path("set/labels/train/classes.txt").unlink()
    Path("set/data.yaml").write_text("train: images/train\nnames: [mug, teapot]")
    assert "in 5 images" in draft("yolo", folder, images="set/images/train").err
    home = "images" if folder == "set/images" else "labels"
    assert Path(f"set/{home}/train/0.txt").read_text().startswith("1 ")
    assert not list(Path().rglob("classes.txt"))
    assert_loads("set", "set", ["set/images/train/3.jpg"], split="train")


def test_voc_follows_the_layout(draft):
    move("photos", "set/JPEGImages")
    label_by_hand("voc", "set/Annotations/3")
    draft("voc", "set", images="set")
    assert len(list(Path("set/Annotations").glob("*.xml"))) == 6
    assert_loads("set", "set", ["set/JPEGImages/3.jpg"])


def test_a_new_folder_takes_the_order_of_the_list_beside_the_images(draft):
    Path("photos/classes.txt").write_text("mug\njug\n")
    draft("yolo", "out")
    assert Path("out/classes.txt").read_text() == "mug\njug\nteapot\n"
    assert Path("out/0.txt").read_text().startswith("2 ")


@pytest.mark.parametrize(("names", "cause"), [("a\nb", "lacks the model's"), (None, "no names")])
def test_indices_are_never_guessed(draft, names, cause):
    Path("photos/3.txt").write_text(BY_HAND["yolo"])
    if names:
        Path("photos/classes.txt").write_text(names)
    before = snapshot()
    status, _, err = draft("yolo", "photos", "--force")
    assert status == 1 and cause in err and snapshot() == before


@every_format
def test_images_that_would_share_a_file_are_named(draft, form):
    Image.open("photos/1.jpg").save("photos/0.png")
    status, _, err = draft(form, "photos")
    assert status == 1 and "0.png: it would share" in err and "1 image failed" in err
    assert_loads("photos", "photos")


@every_format
def test_labels_of_other_images_with_the_same_names_stay(draft, data, form):
    draft(form, "out")
    before = snapshot()
    status, _, err = draft(form, "out", images=data / "train/0.jpg")
    assert status == 1 and "name another folder" in err and snapshot() == before


def test_a_persons_file_for_another_image_is_not_paired_anew(draft, data):
    Path("out").mkdir()
    document = json.loads(BY_HAND["labelme"]) | {"imagePath": "../photos/0.jpg"}
    Path("out/0.json").write_text(json.dumps(document))
    assert draft("voc", "out", images=data / "train/0.jpg").status == 1
    assert [sample.path for sample in load_dataset("out")] == [Path.cwd() / "photos/0.jpg"]


def test_annotated_copies_and_unreadable_images_get_no_labels(run, draft):
    run("detect", "MODEL", "photos", "--annotate", "photos/boxed")
    Path("photos/bad.jpg").write_text("no image")
    assert draft("voc", "out").status == 1
    assert sorted(Path("out").rglob("*.xml")) == [Path(f"out/{n}.xml") for n in range(6)]


def test_labels_need_a_folder(refused):
    assert "-o FOLDER" in refused("detect", "MODEL", "photos", "-f", "voc")
    assert "needs a folder" in refused("detect", "MODEL", "photos", "-f", "voc", "-o", "MODEL")
    assert "--boxes" in refused("detect", "MODEL", "photos", "--boxes", "turned")


@pytest.mark.parametrize("results", ["found.jsonl", "far/away/found.jsonl", "photos/found.txt"])
def test_json_lines_are_labels(run, results):
    Image.new("L", (200, 200)).save("photos/blank.jpg")
    run("detect", "MODEL", "photos", "-f", "jsonl", "-o", results)
    assert_loads(results, "photos")


def test_an_annotated_copy_is_not_taken_for_the_image_of_a_result(run, monkeypatch):
    shutil.copy("MODEL", "photos")
    monkeypatch.chdir("photos")
    run("detect", "MODEL", ".", "-o", "../out/found.jsonl", "--annotate", "../out")
    assert_loads("../out/found.jsonl", ".")


def test_train_takes_a_persons_labels_before_results(run):
    label_by_hand("voc", "photos/3")
    run("detect", "MODEL", "photos", "-o", "found.jsonl")
    _, out, err = run("train", "photos", "found.jsonl", "--no-verify", "--rotation", "no", "-j", 1)
    boxes = 1 + sum(len(s.xyxy) for s in load_dataset("found.jsonl") if s.path.stem != "3")
    assert "Passing over 1 image" in err and "in 6 images" in out
    assert next(row for row in out.splitlines() if "teapot" in row).split()[1] == str(boxes)
