"""The ways that an object may lie: its angles, and whether it may be mirrored."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.runtime.checks import require, require_number

MAX_ANGLES = 72


@dataclass(frozen=True)
class Orientations:
    """Evenly spaced angles around `middle`, each also mirrored if `mirror`.

    Attributes:
        count: how many angles.
        step: the degrees between them.
        period: the turn after which the object looks the same again.
        between: whether objects also lie between these angles.
        middle: in degrees. That of mirror images is its mirror image.
    """

    count: int = 1
    step: float = 360.0
    period: float = 360.0
    between: bool = False
    mirror: bool = False
    middle: float = 0.0

    def __post_init__(self) -> None:
        require_number("the number of angles", self.count, 1, MAX_ANGLES, whole=True)
        require_number("the step of the angles", self.step, 0.01, 360)
        require_number("the middle angle", self.middle, -180, 180)
        require(self.period in (90, 180, 360), "an object's period must be 90, 180 or 360 degrees")

    @classmethod
    def spanning(
        cls, either_way: float, step: float, period: float, mirror: bool, middle: float = 0.0
    ) -> Self:
        """Every angle up to `either_way` degrees from `middle`, voted for at most `step` apart."""
        if 2 * either_way + step < period:
            count = 2 * round(either_way / step) + 1
            return cls(count, max(2 * either_way / count, 0.01), period, True, mirror, middle)
        each_quarter = math.ceil(90 / step)
        return cls(each_quarter * round(period / 90), 90 / each_quarter, period, True, mirror)

    def __len__(self) -> int:
        return self.count * (1 + self.mirror)

    @property
    def turns(self) -> bool:
        return self.count > 1 or self.between

    @property
    def is_ranged(self) -> bool:
        return self.between and self.count * self.step < self.period - 1e-3

    @cached_property
    def angles(self) -> Floats:
        """(orientations,) in degrees. Those along one axis are neighbours, as they vote alike."""
        angles = boxes.wrapped((np.arange(self.count) - (self.count - 1) // 2) * self.step)
        angles = angles[np.argsort(angles.round(6) % 180, kind="stable")].repeat(1 + self.mirror)
        return angles + np.where(self.mirrored, -self.middle, self.middle)

    @cached_property
    def mirrored(self) -> Mask:
        """(orientations,)."""
        return np.tile([False, True][: 1 + self.mirror], self.count)

    def apart(self, angles: Floats, mirrored: Mask) -> Floats:
        """(n, orientations) the degrees from each of these; infinite across the mirror."""
        turns = abs(boxes.wrapped(angles[:, None] - self.angles, self.period))
        return np.where(mirrored[:, None] == self.mirrored, turns, np.inf)

    def neighbours(self, steps: int) -> Ints:
        """(orientations,) the one so many steps on from each, or itself where there is none."""
        apart = self.apart(self.angles + steps * self.step * self.between, self.mirrored)
        return np.where(apart.min(axis=1) < 1e-3, apart.argmin(axis=1), np.arange(len(self)))

    def __str__(self) -> str:
        if not self.between:
            return "quarter turns" if self.turns else "upright"
        return f"within {self.count * self.step / 2:.0f} degrees" if self.is_ranged else "any angle"


UPRIGHT = Orientations()
