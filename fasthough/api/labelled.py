"""Images and their true boxes, from a dataset or from plain lists, ready to score against."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fasthough.data.arrays import Names
from fasthough.data.dataset import Sample
from fasthough.io.images import ImageLike
from fasthough.runtime.checks import require


class _Named(NamedTuple):
    xyxy: Any  # or corners
    labels: Names


class Labelled(NamedTuple):
    """The images, and for each what `evaluate` takes as its truth."""

    images: list[ImageLike]
    truth: list[Any]

    @property
    def classes(self) -> list[str]:
        """Sorted; none if the boxes have no labels."""
        return sorted({str(name) for truth in self.truth for name in getattr(truth, "labels", ())})


def labelled(
    images: Iterable[Any], boxes: Sequence[Any] | None = None, labels: Sequence[Any] | None = None
) -> Labelled:
    """From the arguments that `fit` takes."""
    several = isinstance(images, Iterable) and not isinstance(images, str | bytes)
    require(several, "pass a dataset from load_dataset, or lists of images and of their boxes")
    given = list(images)
    require(given, "there are no images")
    if all(isinstance(item, Sample) for item in given):
        require(boxes is None and labels is None, "a dataset brings its own boxes and labels")
        return Labelled([sample.path for sample in given], given)
    if boxes is None:
        raise ValueError("images need boxes: one (n, 4) or (n, 4, 2) array for each")
    for name, column in (("boxes", boxes), ("labels", boxes if labels is None else labels)):
        require(
            len(column) == len(given), f"got {len(given)} images but {len(column)} arrays of {name}"
        )
    if labels is None:
        return Labelled(given, list(boxes))
    names = (np.asarray(each, np.str_) for each in labels)
    return Labelled(given, list(map(_Named, boxes, names)))
