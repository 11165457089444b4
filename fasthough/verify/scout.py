"""A quick look at a proposal: whether it is worth verifying, and how far it is off its object."""

from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Candidates, Floats
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.patches import TURN
from fasthough.kernels.steer import steer
from fasthough.runtime.checks import Checked, own_array, require, require_number
from fasthough.runtime.profiling import stage
from fasthough.verify.hog import PyramidHog

OUTPUTS = TURN + 2  # the five of a correction, then a score


@dataclass(frozen=True, eq=False)
class Scout(Checked):
    """Linear functions of a coarse window, at a sixth of the verifier's cost.

    Its corrections are how a proposal's angle is refined. Its score, on an SVM's scale, decides
    which proposals the verifier sees, and in what order.

    Attributes:
        weights, offsets: (6, finest cells, 16) and (6,); see `kernels.steer`.
        limits: (5,) the most that each part of a correction can be, either way.
        floors: (rounds,) the score that a candidate needs to go on after each look.
        depth: how many proposals it sees for each that the verifier may.
    """

    hog: PyramidHog
    weights: Floats
    offsets: Floats
    limits: Floats
    floors: Floats
    depth: float

    def __post_init__(self) -> None:
        own_array(self, "weights", np.float32, (OUTPUTS, self.hog.across * self.hog.down, CHANNELS))
        own_array(self, "offsets", np.float64, (OUTPUTS,))
        own_array(self, "limits", np.float64, (TURN + 1,), 90)
        own_array(self, "floors", np.float64, (range(1, 9),))
        is_blocks = self.hog.patch_blocks == (self.hog.across, self.hog.down)
        require(is_blocks, "a scout's cells must be the blocks of its patch")
        in_range = self.limits.min() >= 0 and self.limits[:TURN].max() <= 0.5
        require(in_range, "the limits of a scout's corrections are out of range")
        require_number("a scout's depth", self.depth, 1, 100)

    def inspect(self, pyramid: Pyramid, rows: Candidates, sizes: tuple[float, float]) -> None:
        """Correct and score each candidate; minus infinity for those that drop out."""
        hog, hopeful, linear = self.hog, np.arange(len(rows)), (self.weights, self.offsets)
        for floor in self.floors:
            seen = rows.take(hopeful)
            integrals = hog.integrals(pyramid, hog.frames(seen), hog.patch_blocks)
            with stage("steer"):
                steer(integrals, seen, linear, self.limits, sizes, floor)
                rows.put(hopeful, seen)
                hopeful = hopeful[seen["scout"] >= floor]
