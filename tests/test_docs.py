"""Run the Python examples of each page, in order, among the files and names that they assume."""

import logging
import re
import shutil
from pathlib import Path

import cv2
import pytest
from PIL import Image

import fasthough
from fasthough.cli.scenes import make_scenes
from tests.cli.conftest import write_coco

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def scenes():
    return make_scenes(8, seed=2, size=(320, 240))


@pytest.fixture(scope="module")
def prepared(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("dataset", "cells", "photos"):
        (folder / name).mkdir()
    write_coco(folder / "dataset/train", 10, seed=0)
    write_coco(folder / "dataset/test", 6, seed=1)
    write_coco(folder / "cells/train", 3, seed=0, label="WBC")
    train = fasthough.load_dataset(folder / "dataset", split="train")
    fasthough.Detector().fit(train).save(folder / "model.npz")

    video = cv2.VideoWriter(
        str(folder / "video.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (320, 240)
    )
    for index, pixels in enumerate(scenes[0]):
        Image.fromarray(pixels).save(folder / f"photos/{index}.jpg")
        video.write(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    video.release()
    shutil.copy(max(train, key=lambda sample: len(sample.xyxy)).path, folder / "photo.jpg")
    return folder


@pytest.fixture
def workplace(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "page"))
    logger = logging.getLogger("fasthough")
    level = logger.level
    yield
    logger.setLevel(level)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```python" in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, scenes, workplace):
    text = page.read_text("utf-8")
    examples = list(EXAMPLE.finditer(text))
    assert len(examples) == text.count("```python"), "an example is indented or not closed"
    names = {"fasthough": fasthough, "images": list(scenes[0]), "boxes": list(scenes[1])}
    for example in examples:
        # Padded, so that a traceback gives the line of the page.
        source = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        exec(compile(source, str(page), "exec"), names)
