import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image

from fasthough.cli.pictures import sheet_paths


def is_drawn(path):
    with Image.open(path) as picture:
        return picture.convert("L").getextrema() == (0, 255)


def test_explain_draws_an_image_or_the_words(run, model, data, tmp_path):
    options = ["-t", 0, "--detection", 2, "-o", tmp_path / "why.svg"]
    assert run("explain", model, data / "test/0.jpg", *options).status == 0
    assert "voters of #2" in (tmp_path / "why.svg").read_text()
    assert run("explain", model, "-o", tmp_path / "new/words.png").status == 0
    assert is_drawn(tmp_path / "new/words.png")


def test_explain_refuses_what_makes_no_picture(run, refused, model, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no such detection" in refused("explain", model, data / "test/0.jpg", "-d", 999)
    assert "need an IMAGE" in refused("explain", model, "-d", 1)
    assert "no class 'mug'" in refused("explain", model, "--class", "mug")
    assert ".png" in refused("explain", model, "-o", "words.txt")
    run("train", data / "test", "--sliding-window", "--rotation", "no", "-o", "slide.npz")
    assert "casts no votes" in refused("explain", "slide.npz")
    assert not Path("explain.png").exists()


def test_evaluate_writes_a_report(run, model, data, tmp_path):
    assert run("evaluate", model, data, "--report", tmp_path / "report").status == 0
    drawn = {path.name for path in (tmp_path / "report").iterdir() if is_drawn(path)}
    assert drawn == {"curves.png", "errors-1-teapot.png"}


def test_sheets_stay_in_their_folder_and_apart():
    sheets = sheet_paths(["../a", "/a", "A", "a", "x" * 999], Path("report")).values()
    assert {path.parent for path in sheets} == {Path("report")}
    assert len({path.name.lower() for path in sheets if len(path.name) < 99}) == 5


def test_profile_plots(run, model, data, tmp_path):
    assert run("profile", model, data / "test", "--plot", tmp_path / "stages.png").status == 0
    assert is_drawn(tmp_path / "stages.png")


def test_no_picture_replaces_an_input(run, model, data, tmp_path):
    folder = shutil.copytree(data / "test", tmp_path / "test")
    (image := folder / "curves.png").hardlink_to(folder / "0.jpg")
    for command in (
        ["explain", model, image, "-o", image],
        ["profile", model, folder, "--plot", image],
        ["bench", folder, folder, "--plot", image],
        ["evaluate", model, folder, "--report", folder],
    ):
        status, out, err = run(*command)  # loading also names the unlabelled file
        assert status and not out and "is an input" in err.splitlines()[-1]
    assert image.read_bytes() == (data / "test/0.jpg").read_bytes()


@pytest.mark.parametrize("command", ["explain", "evaluate"])
def test_without_matplotlib_the_extra_is_named(
    refused, model, data, tmp_path, monkeypatch, command
):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "fasthough.plots", raising=False)
    rest = {"explain": ["-o", tmp_path / "a.png"], "evaluate": [data, "--report", tmp_path]}
    assert "fasthough[plot]" in refused(command, model, *rest[command])
