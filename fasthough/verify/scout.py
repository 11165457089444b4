"""A quick look at a peak: whether it is worth verifying, and how far it is off its object."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.glance import CHANNELS, ROWS, SHARE
from fasthough.kernels.parts import Box
from fasthough.kernels.patches import OUTPUTS, SCORE, TURN
from fasthough.runtime.checks import Checked, own_array, require, require_number


def own_limits(owner: Any) -> None:
    """Check the `limits` of a part that corrects candidates."""
    own_array(owner, "limits", np.float64, (SCORE,), 90)
    in_range = owner.limits.min() >= 0 and owner.limits[:TURN].max() <= 0.5
    require(in_range, "the limits of a correction are out of range")


def glance_box(across: int, context: float) -> Box:
    """Where a candidate lies in a glance of so many cells, less `patch_frames`' margin."""
    width, height, margin = 2 * across + 1.0, 2.0 * ROWS, context / (1 + 2 * context)
    return (
        width * margin - 1,
        height * margin - 1,
        width * (1 - margin) - 1,
        height * (1 - margin) - 1,
    )


@dataclass(frozen=True, eq=False)
class Scout(Checked):
    """Linear functions of a tiny patch, at a thirtieth of the verifier's cost.

    Its score, on an SVM's scale, decides which peaks the verifier sees, and in what order.

    Attributes:
        context: the share of the box's side that the patch adds on each side.
        contrast_floor: is added to the contrast that gradients are divided by.
        weights, offsets: (6, across, 8, 8) and (6,), for `kernels.glance.glance_cells`. They give
            a correction, and then the score.
        per_vote: what a vote adds to that.
        limits: (5,) the most that each part of a correction can be, either way.
        looks: (looks, 2) the score that a peak needs after each, and the share that may go on.
        likely: a peak that scores more always goes on.
    """

    context: float
    contrast_floor: float
    weights: Floats
    offsets: Floats
    per_vote: float
    limits: Floats
    looks: Floats
    likely: float

    def __post_init__(self) -> None:
        require_number("a scout's context", self.context, 0, 1)
        require_number("contrast_floor", self.contrast_floor, 0.01, 1e4)
        own_array(self, "weights", np.float32, (OUTPUTS, range(1, 33), CHANNELS, ROWS))
        own_array(self, "offsets", np.float64, (OUTPUTS,))
        own_array(self, "looks", np.float64, (range(1, 9), SHARE + 1))
        own_limits(self)

    @property
    def box(self) -> Box:
        return glance_box(self.weights.shape[1], self.context)
