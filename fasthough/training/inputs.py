"""Check what `fit` was given, and put it in one form."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fasthough.data.arrays import Floats, Names
from fasthough.data.dataset import DEFAULT_LABEL, Sample
from fasthough.io.images import ImageLike
from fasthough.runtime.checks import require


class Example(NamedTuple):
    """An image, not yet read, and its labels as in a `Sample`. `name` stands for it in messages."""

    name: str
    image: ImageLike
    xyxy: Floats
    labels: Names
    ignore: Floats
    ignore_labels: Names


def gather_examples(
    images: Iterable[Any], boxes: Sequence[Any] | None, labels: Sequence[Any] | None
) -> list[Example]:
    several = isinstance(images, Iterable) and not isinstance(images, str | bytes)
    require(several, "fit takes a list of images, or a dataset from load_dataset")
    given = list(images)
    require(given, "there are no images to learn from")
    if all(isinstance(item, Sample) for item in given):
        require(boxes is None and labels is None, "a dataset brings its own boxes and labels")
        rows = [(s.path, s.xyxy, s.labels, s.ignore, s.ignore_labels) for s in given]
    else:
        require(boxes is not None, "fit needs boxes: one (n, 4) array for each image")
        columns = [
            _one_per_image(name, values, len(given))
            for name, values in [("boxes", boxes), ("labels", labels)]
        ]
        rows = [(*row, (), ()) for row in zip(given, *columns, strict=True)]
    examples = [_example(index, *row) for index, row in enumerate(rows)]
    require(any(len(example.xyxy) for example in examples), "there are no boxes to learn from")
    return examples


def _one_per_image(name: str, values: Any, images: int) -> list[Any]:
    if values is None:
        return [None] * images
    require(isinstance(values, Iterable), f"{name} must hold one array for each image")
    listed = list(values)
    require(len(listed) == images, f"got {images} images but {len(listed)} arrays of {name}")
    return listed


def _example(index: int, image: Any, xyxy: Any, labels: Any, ignore: Any, ignored: Any) -> Example:
    name = f"image {index}"
    if isinstance(image, str | os.PathLike):
        name = os.fspath(image)
        if not Path(name).exists():
            raise FileNotFoundError(f"no such image: {name}")
    corners, regions = _corners(xyxy, name), _corners(ignore, name)
    names = np.full(len(corners), DEFAULT_LABEL) if labels is None else np.asarray(labels, np.str_)
    require(
        names.shape == (len(corners),),
        f"{name} has {len(corners)} boxes, but its labels have the shape {names.shape}",
    )
    region_names = np.asarray(ignored if len(ignored) else [""] * len(regions), np.str_)
    return Example(name, image, corners, names, regions, region_names)


def _corners(xyxy: Any, name: str) -> Floats:
    try:
        corners = np.asarray(xyxy, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the boxes of {name} must be an (n, 4) array of numbers") from error
    if corners.size == 0:
        return np.empty((0, 4))
    shape = corners.shape
    require(
        len(shape) == 2 and shape[1] == 4, f"the boxes of {name} have the shape {shape}, not (n, 4)"
    )
    require(np.isfinite(corners).all(), f"the boxes of {name} hold NaN or infinity")
    return np.sort(corners.clip(-1e9, 1e9).reshape(-1, 2, 2), axis=1).reshape(-1, 4)
