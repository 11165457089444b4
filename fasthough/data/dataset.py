"""Labelled images, held by path and read only when needed."""

import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, overload

import numpy as np

from fasthough.data.arrays import Floats, Ints, Mask, Names

DEFAULT_LABEL = "object"
_SAMPLES, _SAMPLE_BYTES = 8, 1 << 15


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and its boxes, in the pixels of the upright image.

    Attributes:
        path: the image file.
        xyxy: (n, 4) upright boxes on pixel edges; n is 0 for a background image.
        labels: (n,) class names.
        ignore: (m, 4) regions that count neither as object nor as background.
        ignore_labels: (m,) the class that each region is ignored for; "" means every class.
        image_id: the id that a COCO file gave the image.
        corners: (n, 4, 2) each object's turned rectangle, clockwise on the screen and not cut to
            the image; None where the labels are upright.

    Example:
        >>> sample = Sample(Path("shelf.jpg"), np.array([[10.0, 20, 50, 90]]), np.array(["jar"]))
        >>> sample.corners is None
        True
    """

    path: Path
    xyxy: Floats
    labels: Names
    ignore: Floats = field(default_factory=lambda: np.empty((0, 4)))
    ignore_labels: Names = field(default_factory=lambda: np.empty(0, np.str_))
    image_id: int | str | None = None
    corners: Floats | None = None


def fingerprint(path: str | os.PathLike[str]) -> int:
    """32 bits that tell an image file from others, whatever it is called and wherever it lies."""
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        checksum = zlib.crc32(str(size).encode())
        # Evenly spread samples, so that large data sets need not be read whole.
        for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
            file.seek(start)
            checksum = zlib.crc32(file.read(_SAMPLE_BYTES), checksum)
    return checksum


class Dataset(Sequence[Sample]):
    """A sequence of samples. Datasets add, and a slice, positions or a mask select a dataset.

    Attributes:
        notes: what was dropped or changed in reading, a line each, naming the file.
        category_ids: the id that a COCO file gave each class name.

    Example:
        >>> jars = Dataset([Sample(Path("a.jpg"), np.array([[1.0, 2, 50, 90]]), np.array(["jar"]))])
        >>> (jars + jars + jars)[[0, 2]]
        Dataset(2 images, 2 boxes, classes=['jar'])
    """

    def __init__(
        self,
        samples: Iterable[Sample],
        notes: Iterable[str] = (),
        category_ids: Mapping[str, int | str] | None = None,
    ) -> None:
        self._samples = tuple(samples)
        self.notes = tuple(notes)
        self.category_ids = dict(category_ids or {})

    @property
    def classes(self) -> list[str]:
        """The names of the classes that have a box, sorted."""
        return sorted({name for sample in self._samples for name in sample.labels.tolist()})

    def __len__(self) -> int:
        return len(self._samples)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | Ints | Mask) -> "Dataset": ...
    def __getitem__(self, index: Any) -> "Sample | Dataset":
        if isinstance(index, slice):
            return Dataset(self._samples[index], self.notes, self.category_ids)
        if np.ndim(index) == 0:
            return self._samples[index]
        positions = np.arange(len(self))[index,]  # the comma makes a tuple count as a list
        if positions.ndim != 1:
            raise IndexError(f"positions must lie in one row, not in the shape {positions.shape}")
        return Dataset((self._samples[n] for n in positions), self.notes, self.category_ids)

    def __add__(self, other: "Dataset") -> "Dataset":
        """The samples of both. Category ids are kept only if the two do not contradict."""
        if not isinstance(other, Dataset):
            return NotImplemented
        pairs = [*dict.fromkeys([*self.category_ids.items(), *other.category_ids.items()])]
        agree = len(pairs) == len(dict(pairs)) == len({number for _, number in pairs})
        notes = dict.fromkeys(self.notes + other.notes)
        return Dataset(self._samples + other._samples, notes, dict(pairs) if agree else None)

    def __radd__(self, other: int) -> "Dataset":
        """`sum` starts from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        boxes = sum(len(sample.xyxy) for sample in self._samples)
        return f"Dataset({len(self)} images, {boxes} boxes, classes={self.classes})"
