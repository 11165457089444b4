"""What a detector finds in one image."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fasthough.data.arrays import Floats, Names


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays, best first. Index with a slice, a mask or positions to select some.

    Attributes:
        xyxy: (n, 4) corners `x1, y1, x2, y2` on pixel edges.
        scores: (n,) in [0, 1].
        labels: (n,) class names.
    """

    xyxy: Floats
    scores: Floats
    labels: Names

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Any) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[which])
        return type(self)(self.xyxy[rows], self.scores[rows], self.labels[rows])
