import io
import json
from pathlib import Path

import pytest

import fasthough
from fasthough.cli.formats import write_jsonl
from fasthough.cli.resuming import finished_images

DETECT = ["detect", "MODEL", "photos", "-o", "found.jsonl"]
FOUND = Path("found.jsonl")

pytestmark = pytest.mark.usefixtures("workplace")


def test_the_whole_lines_are_kept_wherever_the_kill_fell():
    found = fasthough.Detections([[1, 2, 3, 4]], [0.5], ["cat"])
    write_jsonl([(Path("a.jpg"), found)], stream := io.StringIO(), settings := {"model": "1"})
    line = stream.getvalue()
    assert finished_images(FOUND, settings) == set()
    for cut in range(2 * len(line)):
        FOUND.write_text((line * 2)[:cut])
        whole = (cut + 1) // len(line)  # a missing line break is put back
        assert finished_images(FOUND, settings) == ({(Path.cwd() / "a.jpg", 0)} if whole else set())
        assert FOUND.read_text() == line * whole


@pytest.mark.parametrize(
    "text", ["my notes", '{"images": []}', "[1]\n", 'x\n{"image": ', '{"image": "a", "boxes": []}']
)
def test_any_other_file_is_left_alone(text):
    FOUND.write_text(text)
    with pytest.raises(ValueError, match="line 1"):
        finished_images(FOUND, {}, force=True)
    assert FOUND.read_text() == text


@pytest.mark.parametrize(
    ("before", "now", "cause"),
    [
        ("-t 0.3", "-t 0.4", "with --threshold 0.3"),
        ("--max-size 200", "", "with --max-size 200"),
        ("", "--min-size 40 --force", "without --min-size"),
    ],
)
def test_other_options_are_refused(refused, interrupted, before, now, cause):
    interrupted(*DETECT, *before.split())
    so_far = FOUND.read_text()
    assert cause in refused(*DETECT, "--resume", *now.split())
    assert FOUND.read_text() == so_far


def test_a_model_is_known_by_its_content_not_its_name(run, refused, interrupted):
    interrupted(*DETECT)
    Path("MODEL").rename("renamed")
    run("train", "photos", "--no-verify", "--voting", "uniform", "-j", 1, "-o", "MODEL")
    assert "another model" in refused(*DETECT, "--resume")
    assert run("detect", "renamed", *DETECT[2:], "--resume", "-j", 1).status == 0
    assert FOUND.read_text() == run("detect", "renamed", "photos", "-f", "jsonl").out


def test_results_that_name_no_model_need_force(run, refused):
    FOUND.write_text(json.dumps({"image": "photos/0.jpg", "detections": []}) + "\n")
    assert "--force" in refused(*DETECT, "--resume")
    assert "5 to go" in run(*DETECT, "--resume", "--force").err


def test_an_interrupted_replacement_goes_on(run, interrupted):
    run(*DETECT)
    interrupted(*DETECT, "-t", 0)
    assert "4 to go" in run(*DETECT, "-t", 0, "--resume").err
    assert FOUND.read_text() == run(*DETECT[:3], "-t", 0, "-f", "jsonl").out
    assert run(*DETECT).status == 0


def test_stopping_a_run_that_forgot_to_resume_loses_nothing(run, interrupted, data):
    run("detect", "MODEL", data / "train", "-o", FOUND)
    interrupted(*DETECT)
    assert run(*DETECT, "--resume").status == 0
    assert len(FOUND.read_text().splitlines()) == 14 + 6 and not list(Path().glob("*.part"))


def test_resuming_keeps_corrections_safe(run, refused, interrupted):
    interrupted(*DETECT)
    FOUND.write_text(FOUND.read_text().replace("teapot", "kettle"))
    assert run(*DETECT, "--resume").status == 0
    assert "changed since" in refused(*DETECT)
