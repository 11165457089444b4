"""Images and their true boxes, from a dataset or from plain lists, ready to score against."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fasthough.data.arrays import Names
from fasthough.io.arguments import columns
from fasthough.io.images import ImageLike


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
    given, drawn, named = columns(images, boxes, labels)
    if drawn is None:
        return Labelled([sample.path for sample in given], given)
    if named is None:
        return Labelled(given, drawn)
    return Labelled(given, list(map(_Named, drawn, (np.asarray(each, np.str_) for each in named))))
