"""The poses that one component votes for: each of its shapes in each of its orientations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.parts import Lanes
from fasthough.runtime.checks import Checked, own_array, require
from fasthough.voting.orientations import UPRIGHT, Orientations

MAX_SHAPES = 32
MAX_BINS = 255  # a side of a voting pattern
_LEAST_PER_PLANE = 4  # poses; fewer would leave most lanes of a run empty


@dataclass(frozen=True, eq=False)
class Poses(Checked):
    """Pose p is shape `p % len(shapes)` in orientation `p // len(shapes)`.

    Attributes:
        shapes: (shapes, 2) the object's own width and height, in bins.
    """

    shapes: Floats
    orientations: Orientations = UPRIGHT

    def __post_init__(self) -> None:
        own_array(self, "shapes", np.float64, (range(1, MAX_SHAPES + 1), 2), MAX_BINS)
        require(self.shapes.min() >= 0.1, "poses must be at least a tenth of a bin wide and high")

    def __len__(self) -> int:
        return len(self.shapes) * len(self.orientations)

    @cached_property
    def size(self) -> float:
        """The size that the shapes stand for, in bins, which ties them to a pyramid level."""
        return float(np.sqrt(self.shapes.prod(axis=1)).mean())

    @cached_property
    def orientation_of(self) -> Ints:
        """(poses,)."""
        return np.arange(len(self)) // len(self.shapes)

    @cached_property
    def sides(self) -> Floats:
        """(poses, 2) the object's own width and height."""
        return np.tile(self.shapes, (len(self.orientations), 1))

    @cached_property
    def angles(self) -> Floats:
        """(poses,) in degrees."""
        return self.orientations.angles[self.orientation_of]

    @cached_property
    def spans(self) -> Floats:
        """(poses, 2) the bins that the turned object covers across and down."""
        return boxes.upright_sides(self.sides, self.angles)

    @cached_property
    def planes(self) -> int:
        """How many planes the votes add up in; see `kernels.vote`."""
        most = max(len(self) // _LEAST_PER_PLANE, 1)
        return max(n for n in range(1, most + 1) if len(self.orientations) % n == 0)

    @cached_property
    def lanes(self) -> Lanes:
        """What the lanes of a vote map stand for.

        Returns:
            (poses, 4) width and height in bins, angle, and 1 if mirrored; (poses, poses) which are
            so close in angle that only the better can be a peak; (poses, 2, 2) the plane and lane
            of the pose one step of angle before each and of the one after, or else its own; and
            that step, in degrees.
        """
        turns, own, shapes = self.orientations, self.orientation_of, len(self.shapes)
        apart = turns.apart(turns.angles, turns.mirrored)
        beside = np.column_stack([turns.neighbours(-1), turns.neighbours(1)])[own]
        beside = beside * shapes + np.arange(len(self))[:, None] % shapes
        return (
            np.column_stack([self.sides, self.angles, turns.mirrored[own]]),
            np.ascontiguousarray(apart[np.ix_(own, own)] <= 1.5 * turns.step * turns.between),
            np.stack(np.divmod(beside, len(self) // self.planes), axis=-1),
            float(turns.step),
        )
