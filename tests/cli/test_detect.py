import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import fasthough


def records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def photos(data, tmp_path):
    return shutil.copytree(data / "test", tmp_path / "photos")


def test_every_format_holds_what_the_library_finds(run, model, data):
    image = data / "test/0.jpg"
    found = fasthough.load(model).detect(image)
    assert len(found)

    (record,) = records(run("detect", model, image, "-f", "jsonl").out)
    assert record["image"] == str(image)
    assert [entry["score"] for entry in record["detections"]] == found.scores.tolist()
    assert np.allclose([entry["xyxy"] for entry in record["detections"]], found.xyxy, atol=0.01)

    _, *rows = csv.reader(run("detect", model, image, "-f", "csv").out.splitlines())
    assert np.allclose(
        np.array(rows)[:, 2:].astype(float), np.c_[found.scores, found.xyxy], 0, 0.01
    )

    _, *lines = run("detect", model, image).out.splitlines()
    assert [line.split()[:2] for line in lines] == [["teapot", f"{s:.3f}"] for s in found.scores]

    results = json.loads(run("detect", model, image, "-f", "coco").out)
    assert [(entry["image_id"], entry["category_id"]) for entry in results] == [(1, 1)] * len(found)


def test_an_image_without_objects_is_still_reported(run, model, tmp_path):
    Image.new("L", (200, 200)).save(blank := tmp_path / "blank.png")
    assert "(none)" in run("detect", model, blank).out
    assert records(run("detect", model, blank, "-f", "jsonl").out)[0]["detections"] == []


def test_pycocotools_scores_the_results_against_the_users_file(run, model, data, tmp_path):
    truth_file, output = data / "test/_annotations.coco.json", tmp_path / "results.json"
    run("detect", model, data / "test", "-t", 0, "--ground-truth", truth_file, "-o", output)
    truth = COCO(truth_file)
    coco = COCOeval(truth, truth.loadRes(str(output)), "bbox")
    coco.evaluate()
    coco.accumulate()
    coco.summarize()
    ours = json.loads(run("evaluate", model, data, "--json").out)["mean"]["ap"]
    assert ours > 0.7
    assert coco.stats[1] == pytest.approx(ours, abs=0.01)


def test_an_image_that_the_ground_truth_lacks_is_named(refused, model, data):
    truth_file = data / "test/_annotations.coco.json"
    assert "0.jpg" in refused("detect", model, data / "train/0.jpg", "--ground-truth", truth_file)


def test_bad_images_are_named_and_the_rest_processed(run, model, photos):
    (photos / "2.jpg").write_bytes((photos / "2.jpg").read_bytes()[:900])
    status, out, err = run("detect", model, photos, photos / "absent.jpg", "-f", "jsonl")
    assert (status, len(records(out))) == (1, 5)
    assert "2.jpg" in err and "absent.jpg" in err and "2 images failed" in err


def test_bad_settings_are_one_error_and_spare_the_old_output(refused, model, photos, tmp_path):
    (output := tmp_path / "old.csv").write_text("kept")
    options = ["--min-size", 90, "--max-size", 30, "-o", output, "--force"]
    assert "max_size" in refused("detect", model, photos, *options)
    assert output.read_text() == "kept"


def test_every_picture_that_is_passed_over_is_named(run, model, photos):
    for name in (names := [f"IMG_{number}.HEIC" for number in range(30)]):
        (photos / name).write_bytes(b"ftypheic")
    status, out, err = run("detect", model, photos, "-f", "jsonl")
    assert (status, len(records(out))) == (0, 6) and all(name in err for name in names)


def test_wildcards_are_expanded_and_brackets_are_not(run, model, photos, tmp_path):
    folder = photos.rename(tmp_path / "day [1]")
    out = run("detect", model, folder / "?.j*", "-f", "jsonl").out
    assert [entry["image"] for entry in records(out)] == [
        str(folder / f"{n}.jpg") for n in range(6)
    ]


def test_every_page_of_a_tiff_is_searched_and_identified(run, model, photos, tmp_path):
    first, *others = (Image.open(photos / f"{number}.jpg").convert("RGB") for number in range(3))
    first.save(scan := tmp_path / "scan.tif", save_all=True, append_images=others)
    singly = records(run("detect", model, photos, "-f", "jsonl").out)[:3]
    output, boxed = tmp_path / "found.jsonl", tmp_path / "boxed"
    assert run("detect", model, scan, "-o", output, "--annotate", boxed).status == 0
    text = output.read_text()
    assert records(text) == [
        entry | {"image": str(scan), "page": n} for n, entry in enumerate(singly)
    ]
    assert {path.name for path in boxed.iterdir()} == {f"scan.tif.{n}.png" for n in range(3)}

    output.write_text(text.splitlines(keepends=True)[0])
    run("detect", model, scan, "-o", output, "--resume")
    assert output.read_text() == text
    for form in ("table", "csv"):
        assert "scan.tif[2]" in run("detect", model, scan, "-f", form).out
    results = json.loads(run("detect", model, scan, "-f", "coco").out)
    assert {(entry["image_id"], entry["page"]) for entry in results} == {(1, 0), (2, 1), (3, 2)}


@pytest.mark.parametrize(
    ("image_id", "category_id"), [("007", 7), ("a1", 7), (7, 7), (7, "07"), ("7", "pot")]
)
def test_coco_ids_keep_their_type(run, model, photos, image_id, category_id):
    ids = {"image_id": image_id, "category_id": category_id}
    truth = {
        "images": [{"id": image_id, "file_name": "0.jpg"}],
        "annotations": [{"id": 1, **ids, "bbox": [1, 1, 50, 50]}],
        "categories": [{"id": category_id, "name": "teapot"}],
    }
    (truth_file := photos / "truth.json").write_text(json.dumps(truth))
    best, *_ = json.loads(run("detect", model, photos / "0.jpg", "--ground-truth", truth_file).out)
    assert {key: best[key] for key in ids} == ids


def test_a_folder_without_images_is_an_error(refused, model, tmp_path):
    assert "no images" in refused("detect", model, tmp_path)


def test_annotated_images_of_one_name_stay_apart(run, model, data, tmp_path):
    images = [data / "train/0.jpg", data / "test/0.jpg"]
    assert run("detect", model, *images, "--annotate", tmp_path).status == 0
    for image in images:
        with Image.open(image) as before, Image.open(tmp_path / image.relative_to(data)) as after:
            changed = (abs(np.asarray(before, int) - after) > 60).any(axis=2)
        assert 0.005 < changed.mean() < 0.3


def test_no_input_is_overwritten(refused, model, photos, tmp_path):
    truth_file = photos / "_annotations.coco.json"
    (link := tmp_path / "link.csv").symlink_to(model)
    before = {path: path.read_bytes() for path in [model, *photos.iterdir()]}
    for arguments in (
        [photos, "-o", model],
        [photos, "-o", link],
        [photos, "--annotate", photos / ".." / "photos"],
        [photos, "--ground-truth", truth_file, "-o", truth_file],
        ["-o", *sorted(photos.glob("*.jpg"))],
    ):
        assert "will not be overwritten" in refused("detect", model, *arguments)
    assert before == {path: path.read_bytes() for path in before}


def test_a_killed_run_resumes_with_nothing_lost_or_repeated(run, start, model, many_images):
    output = many_images / "out.jsonl"
    process = start("detect", model, many_images, "-o", output)
    process.stderr.readline()
    process.kill()
    process.wait()
    done = len(output.read_text().splitlines())
    assert 0 < done < 1000
    for image in sorted(many_images.glob("*.jpg"))[done + 20 :]:  # Only the kill needed so many.
        image.unlink()
    with output.open("a") as file:
        file.write('{"image": "torn')
    assert run("detect", model, many_images, "-o", output, "--resume").status == 0
    images = [record["image"] for record in records(output.read_text())]
    assert images == sorted(map(str, many_images.glob("*.jpg")))


def test_a_dask_cluster_gives_the_serial_results(run, model, photos):
    distributed = pytest.importorskip("distributed")
    serial = run("detect", model, photos, "-f", "jsonl", "-j", 1)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        spread = run("detect", model, photos, "-f", "jsonl", "--dask", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 6
    assert (spread.status, spread.out) == (0, serial.out)
