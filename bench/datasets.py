"""The public data sets, each with its fixed split, size range and matching rule."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from fasthough import Dataset, Detections, Evaluation, Sample, evaluate, load_dataset
from fasthough.api.estimator import Estimator
from fasthough.data.arrays import Bytes, Floats
from fasthough.evaluation.matching import Rule
from fasthough.io.images import read_image

ETHZ = ("applelogos", "bottles", "giraffes", "mugs", "swans")
SHAPES = (*ETHZ, "horses")
CARS = ("cars", "cars_multiscale")
EVERYDAY = ("bccd", "chess", "faces")
NAMES = (*SHAPES, *CARS, *EVERYDAY)
ORIENTED = ("screws", "thermal_cars", "courts")
FIELD = (
    *ORIENTED,
    *("upright_screws", "planes", "cards", "floor_plans", "pills", "raccoons", "pedestrians"),
)

Fitted = TypeVar("Fitted", bound=Estimator)


class MissingDataError(FileNotFoundError):
    """The data sets are not where FASTHOUGH_DATA says."""


@dataclass(frozen=True, eq=False)
class Benchmark:
    """One protocol. Without a size range, a detector uses its own."""

    name: str
    train: Dataset
    test: Dataset
    min_size: float | None = None
    max_size: float | None = None
    rule: Rule = "iou"
    grey: bool = False

    @property
    def train_images(self) -> list[Bytes]:
        return [decoded(sample.path, self.grey) for sample in self.train]

    @property
    def test_images(self) -> list[Bytes]:
        return [decoded(sample.path, self.grey) for sample in self.test]

    def fit(self, detector: Fitted) -> Fitted:
        """Give the detector the protocol's size range, and train it on the training part."""
        detector.set_params(min_size=self.min_size, max_size=self.max_size)
        drawn = [outlines(sample) for sample in self.train]
        return detector.fit(self.train_images, drawn, [sample.labels for sample in self.train])

    def detect(self, detector: Estimator) -> list[Detections]:
        return [detector.detect(image, threshold=0) for image in self.test_images]

    def score(self, found: Iterable[Detections]) -> Evaluation:
        return evaluate(found, self.test, rule=self.rule, classes=self.train.classes)


@cache
def load(name: str) -> Benchmark:
    """The protocol of one of `NAMES` or `FIELD`."""
    if name in FIELD:
        return _field(name)
    if name not in NAMES:
        raise ValueError(f"the benchmarks are {', '.join(NAMES + FIELD)}, not {name!r}")
    if name in ETHZ:
        return _ethz(name)
    if name in CARS:
        return _cars(name)
    if name == "horses":
        return _horses()
    if name == "bccd":
        train, test = (load_dataset(folder("bccd"), split=split) for split in ("train", "test"))
    elif name == "chess":
        train, test = (load_dataset(folder("chess_coco") / part) for part in ("valid", "test"))
    else:
        faces = folder("dlib_faces")
        train, test = load_dataset(faces / "training.xml"), load_dataset(faces / "testing.xml")
    return Benchmark(name, train, test)


@cache
def decoded(path: Path, grey: bool) -> Bytes:
    """An image's (h, w, 1 or 3) pixels, read once."""
    if not grey:
        return read_image(path)
    with Image.open(path) as image:
        return read_image(image.convert("L"))


def outlines(sample: Sample) -> Floats:
    """Its objects as they were labelled: corners, or else upright boxes."""
    return sample.xyxy if sample.corners is None else sample.corners


def folder(name: str) -> Path:
    root = os.environ.get("FASTHOUGH_DATA")
    if not root:
        raise MissingDataError(f"set FASTHOUGH_DATA to the folder that holds {name}/")
    if not Path(root, name).is_dir():
        raise MissingDataError(f"FASTHOUGH_DATA is {root}, which holds no {name}/")
    return Path(root, name)


def reversed_ethz(name: str) -> Benchmark:
    return _ethz(name, step=-1)


def _ethz(name: str, step: int = 1) -> Benchmark:
    """Half of the class trains, with as many negatives drawn equally from the other four."""
    classes = {
        kind: _by_file_name(folder("ethz_shapes") / kind.capitalize())[::step] for kind in ETHZ
    }
    own = classes.pop(name)
    half = len(own) // 2
    train, test = own[:half], own[half:]
    for other in classes.values():
        backgrounds = [
            replace(sample, xyxy=sample.xyxy[:0], labels=sample.labels[:0]) for sample in other
        ]
        train += backgrounds[: math.ceil(half / 4)]
        test += backgrounds[math.ceil(half / 4) :]
    return Benchmark(name, Dataset(train), Dataset(test), min_size=64)


def _field(name: str) -> Benchmark:
    root = folder(f"field/{name.removeprefix('upright_')}")
    train, test = (load_dataset(root, split=split) for split in ("train", "test"))
    if name in ORIENTED:
        return Benchmark(name, train, test, 50 if name == "courts" else None, rule="oriented")
    train, test = (
        Dataset(replace(sample, corners=None) for sample in part) for part in (train, test)
    )
    return Benchmark(name, train, test)


def _horses() -> Benchmark:
    samples = _by_file_name(folder("inria_horses"))
    pos, neg = (
        [sample for sample in samples if sample.path.parent.name == part] for part in ("pos", "neg")
    )
    train, test = Dataset(pos[:50] + neg[:50]), Dataset(pos[50:] + neg[50:])
    return Benchmark("horses", train, test, min_size=64)


def _cars(name: str) -> Benchmark:
    root, suffix = folder("uiuc_cars"), "" if name == "cars" else "_Scale"
    crops = sorted((root / "TrainImages").glob("*.pgm"), key=lambda path: path.name)
    train = Dataset(_car_sample(path, "(0,0)" * path.name.startswith("pos")) for path in crops)
    truth = re.findall(r"(\d+):(.*)", (root / f"trueLocations{suffix}.txt").read_text())
    images = root / f"TestImages{suffix}"
    test = Dataset(_car_sample(images / f"test-{number}.pgm", cars) for number, cars in truth)
    if suffix:
        return Benchmark(name, train, test, 52, 140, "uiuc_scale")
    return Benchmark(name, train, test, 58, 69, "uiuc")


def _car_sample(path: Path, corners: str) -> Sample:
    """UIUC writes each car as (row,col) or (row,col,width)."""
    cars = [[*map(int, car.split(",")), 100][:3] for car in re.findall(r"\((.*?)\)", corners)]
    xyxy = np.array([(x, y, x + width, y + 0.4 * width) for y, x, width in cars]).reshape(-1, 4)
    return Sample(path, xyxy, np.full(len(xyxy), "car"))


def _by_file_name(path: Path) -> list[Sample]:
    return sorted(load_dataset(path), key=lambda sample: sample.path.name)
