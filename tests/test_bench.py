from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bench import datasets, field, generated, report, templates
from fasthough import Detections, load_dataset
from fasthough.data import boxes
from fasthough.evaluation.timing import Timing


def perfect(benchmark):
    return [Detections(s.xyxy, np.ones(len(s.xyxy)), s.labels, s.corners) for s in benchmark.test]


@pytest.mark.parametrize(
    ("name", "train", "test", "objects"),
    [
        ("applelogos", 40, 215, 20),
        ("bottles", 48, 207, 28),
        ("giraffes", 87, 168, 48),
        ("mugs", 48, 207, 31),
        ("swans", 32, 223, 17),
        ("horses", 100, 240, 130),
        ("cars", 1050, 170, 200),
        ("cars_multiscale", 1050, 108, 139),
        ("bccd", 205, 72, 945),
        ("chess", 58, 29, 376),
        ("faces", 4, 5, 25),
    ],
)
def test_protocols_have_their_sizes_and_keep_test_apart(data_dir, name, train, test, objects):
    benchmark = datasets.load(name)
    assert (len(benchmark.train), len(benchmark.test)) == (train, test)
    assert sum(len(one.xyxy) for one in benchmark.test) == objects
    assert not {one.path for one in benchmark.train} & {one.path for one in benchmark.test}
    assert benchmark.score(perfect(benchmark)).ap == 1


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("screws", 119, 119),
        ("thermal_cars", 220, 556),
        ("courts", 102, 192),
        ("upright_screws", 119, 119),
        ("planes", 60, 497),
        ("cards", 79, 143),
        ("floor_plans", 104, 326),
        ("pills", 65, 307),
        ("raccoons", 107, 110),
        ("pedestrians", 160, 263),
    ],
)
def test_field_jobs_have_their_objects_and_their_rule(data_dir, name, train, test):
    job = datasets.load(name)
    assert [sum(len(one.xyxy) for one in part) for part in (job.train, job.test)] == [train, test]
    assert not {one.path for one in job.train} & {one.path for one in job.test}
    assert any(one.corners is not None for one in job.train) == (job.rule == "oriented")
    assert job.score(perfect(job)).ap == 1


def test_angle_errors_tell_head_from_tip(data_dir):
    screws = datasets.load("screws")
    right = perfect(screws)
    backwards = [replace(one, corners=np.roll(one.corners, 2, axis=1)) for one in right]
    assert field.angle_errors(screws, right).tolist() == [0] * 119
    np.testing.assert_allclose(field.angle_errors(screws, backwards), 180, atol=0.1)


def test_missing_data_ends_a_script_with_one_line(monkeypatch, tmp_path):
    def section(options):
        """Title"""
        yield str(datasets.folder("bccd"))

    monkeypatch.delenv("FASTHOUGH_DATA", raising=False)
    with pytest.raises(SystemExit, match="set FASTHOUGH_DATA"):
        report.main([section], [])
    monkeypatch.setenv("FASTHOUGH_DATA", str(tmp_path))
    with pytest.raises(SystemExit, match="holds no bccd"):
        report.main([section], [])


def test_only_the_chosen_sections_run(capsys):
    def chosen(options):
        """Chosen"""
        yield report.table(["set", "seeds"], [[*options.among(datasets.ETHZ), options.seeds]])

    def other(options):
        raise AssertionError

    report.main([other, chosen], ["chosen", "--sets", "mugs", "cars", "--seeds", "2"])
    assert "## Chosen\n\n| set | seeds |\n| --- | ---: |\n| mugs | 2 |\n" in capsys.readouterr().out


def test_figures_show_their_spread():
    assert report.percent(0.5) == "50.0"
    assert report.percent(0.9, 0.6, 0.6) == "70.0 (60.0 to 90.0)"
    assert report.milliseconds(Timing((0.009, 0.01, 0.011))) == "10.00 ±10%"


@pytest.mark.parametrize("write", generated.FORMATS)
def test_generated_annotations_load_as_written(tmp_path, write):
    samples = generated.random_samples(tmp_path, 3, 4)
    (tmp_path / "images").mkdir()
    for sample in samples:
        Image.new("L", (generated.WIDTH, generated.HEIGHT)).save(sample.path)
    generated.write_annotations(tmp_path, write(samples))
    loaded = sorted(load_dataset(tmp_path), key=lambda one: Path(one.path).name)
    np.testing.assert_allclose([s.xyxy for s in loaded], [s.xyxy for s in samples], atol=0.01)


@pytest.fixture
def peers():
    pytest.importorskip("dlib")
    pytest.importorskip("cv2")
    return pytest.importorskip("bench.peers")


def ring_scene(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(60, 140, 2)
    rows, columns = np.indices((200, 200))
    ring = abs(np.hypot(columns - x, rows - y) - 32) < 6
    image = (rng.integers(0, 60, ring.shape) + 150 * ring).astype(np.uint8)
    return image[..., None], np.array([[x - 40.0, y - 40, x + 40, y + 40]])


@pytest.mark.parametrize("library", ["dlib", "OpenCV"])
def test_peers_learn_despite_odd_boxes_and_report_in_the_image(peers, library):
    scenes = [ring_scene(seed) for seed in range(6)]
    if library == "dlib":
        tiny_and_outside = [[5, 5, 12, 12], [170, 170, 250, 250]]
        scenes[0] = scenes[0][0], np.vstack([scenes[0][1], tiny_and_outside])
        peer = peers.train_fhog(scenes, peers.Setting(64, 10))
    else:
        peer = peers.train_hog(scenes, 64)
    image, truth = ring_scene(99)
    (found,) = peers.run_peer(peer, [image], "ring", zoom=1.5)
    assert boxes.iou(found.xyxy[:1], truth) > 0.6


def test_mosaics_keep_each_box_on_its_crop(peers):
    whole = np.array([[0.0, 0, 10, 4]])
    crops = [(np.full((4, 10, 1), n % 2, np.uint8), whole[: n % 2]) for n in range(12)]
    for image, xyxy in peers.mosaics(crops, across=2, down=3):
        boxed = np.zeros_like(image)
        for x1, y1, x2, y2 in xyxy.astype(int):
            boxed[y1:y2, x1:x2] = 1
        np.testing.assert_array_equal(boxed, image)


def test_a_cached_peer_is_made_once(peers, monkeypatch, tmp_path):
    monkeypatch.setattr(peers, "CACHE", tmp_path / "cache")
    assert [peers.cached("key", lambda n=n: n) for n in (1, 2)] == [1, 1]


def test_a_screw_is_hit_once_and_only_from_near_its_centre_and_angle():
    screw = boxes.corners_of(np.array([[0.0, 0, 100, 20]]))
    far, near = np.add(screw, (16, 0)), np.add(screw, (14, 0))
    claims = np.vstack([far, np.roll(screw, 2, axis=1), near, screw])
    found = Detections(boxes.bounds(claims), [0.9, 0.8, 0.7, 0.6], ["screw"] * 4, claims)
    assert templates.screw_hits(found, screw).tolist() == [False, False, True, False]


def test_the_drawn_court_has_a_courts_lines():
    lines = templates.court() == 255
    assert np.flatnonzero(lines[45]).tolist() == [3, 4, 61, 62, 129, 130, 197, 198, 255, 256]
    assert np.flatnonzero(lines[:, 100]).tolist() == [6, 7, 21, 22, 64, 65, 107, 108, 122, 123]
