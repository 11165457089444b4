import csv
import json
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import fasthough
from fasthough.io.images import read_image
from tests.cli.test_detect import records
from tests.io.test_video import film, read

DETECT = ["detect", "MODEL", "clip.mp4"]


@pytest.fixture(autouse=True)
def scenes(workplace):
    frames = [read_image(f"photos/{number}.jpg") for number in range(6)]
    film(Path("clip.mp4"), frames)
    return frames


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def test_every_format_gives_frames_and_times(run):
    detector = fasthough.load("MODEL")
    found = [detector.detect(pixels) for _, pixels in read(Path("clip.mp4"))]
    moments = [(number, number / 25) for number in range(6)]
    per_object = [moment for moment, own in zip(moments, found, strict=True) for _ in own.scores]
    assert per_object

    status, out, err = run(*DETECT, "-f", "jsonl")
    assert status == 0 and "in 6 frames" in err
    assert [(line["frame"], line["time"]) for line in records(out)] == moments
    scores = [[entry["score"] for entry in line["detections"]] for line in records(out)]
    assert scores == [own.scores.tolist() for own in found]

    table = rows(run(*DETECT, "-f", "csv").out)
    assert [(int(row["frame"]), float(row["time"])) for row in table] == per_object
    counts = rows(run(*DETECT, "-f", "counts").out)
    assert counts[5] == {"image": "clip.mp4", "frame": "5", "time": "0.200"} | {
        "teapot": str(len(found[5]))
    }
    coco = json.loads(run(*DETECT, "-f", "coco").out)
    assert [(entry["image_id"] - 1, entry["time"]) for entry in coco] == per_object
    assert run(*DETECT).out.split()[-3:] == ["5", "0.200", "clip.mp4"]


def test_videos_in_a_folder_are_searched_and_annotated_once(run, scenes):
    film(Path("photos/1.AVI"), scenes[:2], "mjpeg")
    Path("clip.mp4").rename("photos/clip.mp4")
    for _ in range(2):
        status, out, _ = run("detect", "MODEL", "photos", "-f", "counts", "--annotate", "photos/b")
        assert status == 0
        assert [row["frame"] for row in rows(out)] == ["", "0", "1", *[""] * 5, *"012345"]
    assert [len(read(Path("photos/b", name))) for name in ("1.AVI.mp4", "clip.mp4")] == [2, 6]


def test_a_phones_video_is_annotated_upright_and_in_time(run, scenes):
    stored = [np.rot90(pixels[:239, :319]) for pixels in scenes[:3]]
    film(Path("clip.mp4"), stored, ticks=[0, 1, 9], turn=(-90,))
    assert run(*DETECT, "--annotate", "boxed").status == 0
    frames = read(Path("boxed/clip.mp4"))
    assert [frame.time for frame, _ in frames] == [0, 0.04, 0.36]
    changed = (abs(frames[0][1].astype(int) - scenes[0]) > 60).any(axis=2)
    assert 0.005 < changed.mean() < 0.2


def test_no_other_video_is_overwritten(refused):
    Path("boxed").mkdir()
    mine = film(Path("boxed/clip.mp4")).read_bytes()
    assert "--force" in refused(*DETECT, "--annotate", "boxed")
    assert "is an input" in refused(*DETECT, "--annotate", ".", "--force")
    assert "a video" in refused(*DETECT, "-o", "boxed/clip.mp4", "--force")
    assert Path("boxed/clip.mp4").read_bytes() == mine


def test_a_damaged_video_gives_its_good_frames_and_the_run_goes_on(run, scenes):
    content = film(Path("cut.avi"), scenes, "mjpeg").read_bytes()
    Path("cut.avi").write_bytes(content[: len(content) * 7 // 10])
    Path("empty.mov").touch()
    inputs = ["cut.avi", "empty.mov", "absent.mp4", "photos/0.jpg"]
    status, out, err = run("detect", "MODEL", *inputs, "-f", "jsonl", "--annotate", "boxed")
    *frames, last = records(out)
    assert status == 1 and "3 videos failed" in err and all(name in err for name in inputs[:3])
    assert 2 <= len(frames) == len(read(Path("boxed/cut.avi.mp4"))) < 6
    assert last["image"] == str(Path("photos/0.jpg"))


@pytest.mark.parametrize("more", [[], ["--annotate", "boxed"]])
def test_a_video_resumes_where_it_stopped(run, interrupted, more):
    command = [*DETECT, "-o", "found.jsonl", *more]
    interrupted(*command)
    assert not list(Path().glob("boxed/*"))
    assert "in 4 frames" in run(*command, "--resume").err
    assert "Found 0 objects" in run(*command, "--resume").err
    assert Path("found.jsonl").read_text() == run(*DETECT, "-f", "jsonl").out
    assert not more or len(read(Path("boxed/clip.mp4"))) == 6


def test_memory_does_not_grow_with_the_length(run, scenes):
    def peak(length):
        film(Path("long.avi"), [scenes[0]] * length, "mjpeg")
        tracemalloc.start()
        run("detect", "MODEL", "long.avi", "-j", 2, "-o", "found.csv", "--annotate", "boxed")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(10) + 30 * scenes[0].nbytes > peak(100)


def test_without_pyav_the_extra_is_named(run, refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert "fasthough[video]" in refused(*DETECT)
    status, _, err = run("detect", "MODEL", ".")
    assert status == 0 and "fasthough[video]" in err and "in 6 images" in err


def test_a_video_has_no_label_file(run, refused):
    assert "not for videos" in refused(*DETECT, "-f", "voc", "-o", "out")
    assert "clip.mp4 is passed over" in run("detect", "MODEL", ".", "-f", "voc", "-o", "out").err
