"""Check what `fit` was given, and put it in one form."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Bytes, Floats, Names
from fasthough.data.dataset import DEFAULT_LABEL
from fasthough.io.arguments import columns
from fasthough.io.images import ImageLike, Page
from fasthough.runtime.checks import require


class Example(NamedTuple):
    """An image, not yet read, and its labels as in a `Sample`. `name` stands for it in messages."""

    name: str
    image: ImageLike
    xyxy: Floats
    labels: Names
    ignore: Floats
    ignore_labels: Names
    corners: Floats | None
    mask: Bytes | None = None  # of a template

    @property
    def sides(self) -> Floats:
        """(n, 2) of each object's own rectangle."""
        if self.corners is None:
            return boxes.sides(self.xyxy)
        return candidates.sides(candidates.from_corners(self.corners))


def gather_examples(
    images: Iterable[Any], drawn: Sequence[Any] | None, labels: Sequence[Any] | None
) -> list[Example]:
    given, outlines, names = columns(images, drawn, labels)
    if outlines is None:
        rows = [(s.path, s.xyxy, s.labels, s.ignore, s.ignore_labels, s.corners) for s in given]
    else:
        listed = zip(given, outlines, names or [None] * len(given), strict=True)
        rows = [(*row, (), (), None) for row in listed]
    examples = [_example(index, *row) for index, row in enumerate(rows)]
    require(any(len(example.xyxy) for example in examples), "there are no boxes to learn from")
    return examples


def background(index: int, image: Any) -> Example:
    return _example(index, image, (), None, (), (), None)


def _example(
    index: int, image: Any, drawn: Any, labels: Any, ignore: Any, ignored: Any, turned: Any
) -> Example:
    name = str(image) if isinstance(image, Page) else f"image {index}"
    if isinstance(image, str | os.PathLike):
        name = os.fspath(image)
        if not Path(name).exists():
            raise FileNotFoundError(f"no such image: {name}")
    xyxy, corners = _boxes(drawn, name)
    if turned is not None and len(xyxy):
        corners = _boxes(turned, name)[1]
        require(
            corners is not None and len(corners) == len(xyxy),
            f"the corners of {name} do not fit its boxes",
        )
    names = np.full(len(xyxy), DEFAULT_LABEL) if labels is None else np.asarray(labels, np.str_)
    require(
        names.shape == (len(xyxy),),
        f"{name} has {len(xyxy)} boxes, but its labels have the shape {names.shape}",
    )
    regions = _boxes(ignore, name)[0]
    region_names = np.asarray(ignored if len(ignored) else [""] * len(regions), np.str_)
    return Example(name, image, xyxy, names, regions, region_names, corners)


def _boxes(drawn: Any, name: str) -> tuple[Floats, Floats | None]:
    """The upright boxes, and their corners if those were given."""
    try:
        numbers = np.asarray(drawn, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the boxes of {name} must be an (n, 4) array of numbers") from error
    if numbers.size == 0:
        return np.empty((0, 4)), None
    require(
        numbers.shape[1:] in ((4,), (4, 2)),
        f"the boxes of {name} have the shape {numbers.shape}, not (n, 4) or (n, 4, 2)",
    )
    require(np.isfinite(numbers).all(), f"the boxes of {name} hold NaN or infinity")
    points = numbers.clip(-1e9, 1e9).reshape(len(numbers), -1, 2)
    return boxes.bounds(points), _clockwise(points, name) if numbers.ndim == 3 else None


def _clockwise(corners: Floats, name: str) -> Floats:
    """The same outlines, with the direction of the first side kept."""
    sides = (np.roll(corners, -1, axis=1) - corners) @ [1, 1j]
    bends = (sides.conj() * np.roll(sides, -1, axis=1)).imag
    right, left = (bends > 0).sum(axis=1), (bends < 0).sum(axis=1)
    require((right + left >= 3).all(), f"a box of {name} has corners that enclose no area")
    require((np.minimum(right, left) < 2).all(), f"a box of {name} has sides that cross each other")
    return np.where((left > right)[:, None, None], corners[:, ::-1], corners)
