"""Read a capped sample of the training images: crops of the objects, and scenes to mine."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats
from fasthough.features.pyramid import Pyramid
from fasthough.io.images import read_image
from fasthough.runtime.checks import require
from fasthough.training.inputs import Example
from fasthough.training.outline import Outline
from fasthough.training.progress import Progress

MAX_BOXES_PER_CLASS = 600
_MAX_BOXES = 5000  # of all classes, unless that leaves a class fewer than the next
_MIN_BOXES_PER_CLASS = 40
MAX_SCENES = 600
_MIN_SCENES = 3
_MAX_SCENE_BYTES = 500e6
_MAX_SCENE_AREA = 150_000  # in squares of the smallest object, which the work of a search follows
_ODD = "is too small, oddly shaped or outside the image"
_CROP_SIZE = 1.5  # the least that a crop's object keeps, as a multiple of its size for voting


class Crop(NamedTuple):
    """An object and its surroundings.

    Attributes:
        xyxy: (4,) its box in the crop.
        image, row: the example it came from, and its row among that example's boxes.
    """

    pyramid: Pyramid
    xyxy: Floats
    image: int
    row: int


class Scene(NamedTuple):
    """A whole image to search for negatives, with its boxes cut to the image."""

    image: int
    pyramid: Pyramid
    example: Example


@dataclass
class TrainingSample:
    crops: dict[str, list[Crop]]
    scenes: list[Scene] = field(default_factory=list)
    images: int = 0
    left_out: list[str] = field(default_factory=list)


def draw_sample(
    examples: Sequence[Example],
    outlines: Sequence[Outline],
    object_size: float,
    rng: np.random.Generator,
    report: Progress,
) -> TrainingSample:
    """Read images, one at a time, until each class has its crops and there are enough scenes."""
    sample = TrainingSample({outline.name: [] for outline in outlines})
    quota = int(np.clip(_MAX_BOXES / len(outlines), _MIN_BOXES_PER_CLASS, MAX_BOXES_PER_CLASS))
    smallest = min(outline.sizes[0] for outline in outlines)
    held_bytes, held_area, skipped = 0.0, 0.0, 0
    for done, image in enumerate(_fair_order(examples, rng)):
        report("reading images", done, len(examples))
        example = examples[image]
        wanted = [
            o for o in outlines if len(sample.crops[o.name]) < quota and o.name in example.labels
        ]
        full = len(sample.scenes) >= MAX_SCENES or held_bytes > _MAX_SCENE_BYTES
        is_scene = len(sample.scenes) < _MIN_SCENES or not (full or held_area > _MAX_SCENE_AREA)
        skipped += not (wanted or is_scene)
        if not (wanted or is_scene) or not (pyramid := _read(example, sample.left_out)):
            continue
        sample.images += 1
        example = example._replace(xyxy=example.xyxy.clip(0, (pyramid.width, pyramid.height) * 2))
        for outline in wanted:
            own, learnable = example.labels == outline.name, outline.learnable(example.xyxy)
            for index in np.flatnonzero(own & ~learnable):
                corners = ", ".join(f"{value:g}" for value in examples[image].xyxy[index])
                sample.left_out.append(f"{example.name}: the {outline.name} box {corners} {_ODD}")
            crops = sample.crops[outline.name]
            for index in rng.permutation(np.flatnonzero(own & learnable))[: quota - len(crops)]:
                cut = _cut_out(pyramid, example.xyxy[index], _CROP_SIZE * object_size)
                crops.append(Crop(*cut, image, index))
        if is_scene:
            pyramid = pyramid.coarsened(smallest / (1.25 * object_size))
            sample.scenes.append(Scene(image, pyramid, example))
            held_bytes += pyramid.octaves[0].nbytes * 4 / 3
            held_area += pyramid.width * pyramid.height / smallest**2
    report("reading images", len(examples), len(examples))
    sample.crops = {name: crops for name, crops in sample.crops.items() if crops}
    require(sample.crops, "; ".join(["no box can be learned from", *sample.left_out[:3]]))
    if skipped:
        sample.left_out.append(f"{skipped} images, as a sample of {sample.images} is enough")
    for name in sorted({name for example in examples for name in example.labels.tolist()}):
        if name not in sample.crops:
            sample.left_out.append(f"the class {name}: none of its boxes is usable")
    return sample


def _fair_order(examples: Sequence[Example], rng: np.random.Generator) -> list[int]:
    """Shuffled, with the classes and the background taking turns, so that caps starve none."""
    queues: dict[str | None, list[int]] = {}
    for image in rng.permutation(len(examples)).tolist():
        for name in sorted(set(examples[image].labels.tolist())) or [None]:
            queues.setdefault(name, []).append(image)
    turns = (image for turn in zip_longest(*queues.values()) for image in turn)
    return [image for image in dict.fromkeys(turns) if image is not None]


def _read(example: Example, left_out: list[str]) -> Pyramid | None:
    """One damaged file among many should not cost the whole training; a bad array is a bug."""
    try:
        return Pyramid(read_image(example.image))
    except ValueError as error:
        if not isinstance(example.image, str | os.PathLike):
            raise ValueError(f"{example.name}: {error}") from error
        left_out.append(str(error))
        return None


def _cut_out(pyramid: Pyramid, xyxy: Floats, least_size: float) -> tuple[Pyramid, Floats]:
    size = float(boxes.sizes(xyxy))
    coarse = pyramid.coarsened(size / least_size)
    box, margin = xyxy / coarse.shrink, 0.3 * (boxes.sides(xyxy) + size) / coarse.shrink
    height, width = coarse.octaves[0].shape[0], math.ceil(pyramid.width / coarse.shrink)
    x1, y1 = np.maximum(box[:2] - margin, 0).astype(int)
    x2, y2 = np.minimum(np.ceil(box[2:] + margin), (width, height)).astype(int)
    return Pyramid(coarse.octaves[0][y1:y2, x1:x2].copy()), box - (x1, y1, x1, y1)
