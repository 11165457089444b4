"""What a detector finds in one image."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Mask, Names


@dataclass(frozen=True, eq=False, init=False)
class Detections:
    """Parallel arrays, best first. Index with a slice, a mask or positions to select some.

    Attributes:
        xyxy: (n, 4) upright boxes `x1, y1, x2, y2` on pixel edges, cut to the image.
        scores: (n,) in [0, 1].
        labels: (n,) class names.
        corners: (n, 4, 2) turned rectangles, clockwise on the screen from the object's own top
            left, and not cut to the image. By default those of `xyxy`.
        mirrored: (n,) which objects are mirror images of their class. By default none.

    Example:
        >>> found = Detections([[0, 0, 40, 20], [50, 0, 70, 20]], [0.9, 0.4], ["cup", "lid"])
        >>> found[found.scores > 0.5].centres
        array([[20., 10.]])
    """

    xyxy: Floats
    scores: Floats
    labels: Names
    corners: Floats
    mirrored: Mask

    def __init__(
        self, xyxy: Any, scores: Any, labels: Any, corners: Any = None, mirrored: Any = None
    ) -> None:
        count = np.size(scores)
        self._hold("scores", scores, (count,))
        self._hold("xyxy", xyxy, (count, 4))
        self._hold("labels", labels, (count,))
        self._hold(
            "corners", boxes.corners_of(self.xyxy) if corners is None else corners, (count, 4, 2)
        )
        self._hold("mirrored", np.zeros(count, bool) if mirrored is None else mirrored, (count,))

    @property
    def centres(self) -> Floats:
        """(n, 2) x and y of the middle of `corners`."""
        return self.corners.mean(axis=1)

    @property
    def angles(self) -> Floats:
        """(n,) degrees clockwise from the x axis, in (-180, 180]."""
        return boxes.angles(self.corners)

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dictionary of plain Python values for each object, for `json` and pandas."""
        columns = {
            "label": self.labels,
            "score": self.scores,
            "xyxy": self.xyxy,
            "corners": self.corners,
            "centre": self.centres,
            "angle": self.angles,
            "mirrored": self.mirrored,
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Any) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[which])
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def _hold(self, name: str, values: Any, shape: tuple[int, ...]) -> None:
        array = np.asarray(values)
        if array.shape != shape and (array.size or shape[0]):
            raise ValueError(f"with {shape[0]} scores, {name} must be {shape}, not {array.shape}")
        object.__setattr__(self, name, array.reshape(shape))
