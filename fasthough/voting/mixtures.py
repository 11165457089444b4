"""PRISM's voting patterns as Gaussian mixtures, searched by gradient ascent."""

from dataclasses import dataclass

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats
from fasthough.features.codebook import Features
from fasthough.kernels.ascend import AMPLITUDE, MEAN, PRECISION, ascend
from fasthough.kernels.vote import BIN_X, POSE, SCORE, trace_voters
from fasthough.runtime.checks import ANY, Checked, own_array, require
from fasthough.runtime.profiling import stage


def gaussians(components: Floats, invariants: Floats) -> Floats:
    """(words, k, n) each component's unit-height value at (n, 3) offsets and log aspects."""
    exponent = sum(
        (invariants[:, axis] - components[..., MEAN + axis, None]) ** 2
        * components[..., PRECISION + axis, None]
        for axis in range(3)
    )
    return np.exp(-0.5 * np.minimum(exponent, 100))


@dataclass(frozen=True, eq=False)
class Mixtures(Checked):
    """A few signed Gaussians for each word, however many examples there were.

    Attributes:
        components: (words, k, 7); see `kernels.ascend`. A word's dropped components come last.
        reach: how far ascent may change the log scale.
    """

    components: Floats
    reach: float

    def __post_init__(self) -> None:
        own_array(self, "components", np.float64, (ANY, range(1, 65), AMPLITUDE + 1))
        require(self.components[..., PRECISION:AMPLITUDE].min() >= 0, "a precision is negative")
        require(0 <= self.reach <= 1, "a mixture's reach must be 0 to 1")

    def climb(self, features: Features, peaks: Floats, radius: tuple[int, int]) -> Floats:
        """Move the peaks of the binned patterns to the maxima of the continuous ones."""
        tile, corner = features.tile, np.array([features.tile.x, features.tile.y])
        with stage("ascend", tile.level):
            sides = boxes.sides(peaks[:, :4])
            seeds = np.hstack([boxes.centres(peaks[:, :4]) - corner, sides]) / tile.step
            bins = np.ascontiguousarray(peaks[:, BIN_X:POSE], np.int64)
            starts, indices = trace_voters(features.points, bins, (radius[0] + 1, radius[1] + 1))
            voters = (features.points[:, 2:] + 0.5, features.words, features.weights)
            found = ascend(voters, starts, indices, self.components, seeds, self.reach)
            moved = boxes.around(found[:, :2] * tile.step + corner, sides * np.exp(found[:, 2:3]))
            return np.hstack([moved, found[:, 3:], peaks[:, SCORE + 1 :]])
