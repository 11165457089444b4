import json
import shutil
import subprocess
import sys
from collections import namedtuple
from itertools import islice

import pytest
from PIL import Image

from fasthough.cli import main
from fasthough.cli.scenes import make_scenes
from fasthough.cli.searching import Searching

Run = namedtuple("Run", "status out err")


def write_coco(folder, count, seed, label="teapot"):
    """Generated scenes, with ids that nothing could guess."""
    folder.mkdir()
    images, annotations = [], []
    scenes = zip(*make_scenes(count, seed=seed, size=(320, 240)), strict=True)
    for index, (pixels, boxes) in enumerate(scenes):
        Image.fromarray(pixels).save(folder / f"{index}.jpg", quality=95)
        images.append({"id": 90 - index, "file_name": f"{index}.jpg", "width": 320, "height": 240})
        for x, y, right, bottom in boxes.tolist():
            width, height = right - x, bottom - y
            annotations.append(
                {"id": len(annotations) + 1, "image_id": 90 - index, "category_id": 7}
                | {"bbox": [x, y, width, height], "area": width * height, "iscrowd": 0}
            )
    categories = [{"id": 7, "name": label}]
    coco = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "_annotations.coco.json").write_text(json.dumps(coco))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teapots")
    write_coco(folder / "train", 14, seed=0)
    write_coco(folder / "test", 6, seed=1)
    return folder


@pytest.fixture(scope="session")
def model(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "teapot.npz"
    assert main(["train", str(data), "-o", str(path), "--jobs", "1"]) == 0
    return path


@pytest.fixture
def run(capsys):
    """Run the command in this process."""

    def run(*args):
        capsys.readouterr()
        return Run(main(list(map(str, args))), *capsys.readouterr())

    return run


@pytest.fixture
def refused(run):
    """Run a command that must fail in one line, and return the line."""

    def refused(*args):
        status, out, err = run(*args)
        (line,) = [line for line in err.splitlines() if not line.startswith("Using ")]
        assert status != 0 and out == "" and line.startswith("error: ")
        return line

    return refused


@pytest.fixture
def workplace(model, data, tmp_path, monkeypatch):
    """The current folder, holding MODEL and six labelled photos."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(model, "MODEL")
    shutil.copytree(data / "test", "photos")


@pytest.fixture
def interrupted(run, monkeypatch):
    """Run `detect`, with Ctrl-C after two images."""

    def two_images(*args, original=Searching.results):
        yield from islice(original(*args), 2)
        raise KeyboardInterrupt

    def interrupted(*args):
        with monkeypatch.context() as patch:
            patch.setattr(Searching, "results", two_images)
            assert run(*args).status == 130

    return interrupted


@pytest.fixture
def start():
    """Start the command in a process of its own."""
    started = []

    def start(*args, python_options=()):
        command = [sys.executable, *python_options, "-m", "fasthough", *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def many_images(data, tmp_path):
    """Enough that a run is still going when its first result appears."""
    (folder := tmp_path / "many").mkdir()
    for index in range(1000):
        (folder / f"{index:03}.jpg").hardlink_to(data / "test" / f"{index % 6}.jpg")
    return folder
