"""A quick look at a peak: whether it is worth verifying, and how far it is off its object."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.glance import CHANNELS, ROWS, TRUST
from fasthough.kernels.parts import Box
from fasthough.kernels.patches import OUTPUTS, SCORE, TURN
from fasthough.runtime.checks import Checked, own_array, require, require_number
from fasthough.verify.machine import KernelMachine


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
    """Linear functions of a tiny patch, and then a kernel machine on it for the few that pass.

    Its score, on an SVM's scale, decides which peaks the verifier sees, and in what order.

    Attributes:
        context: the share of the box's side that the patch adds on each side.
        contrast_floor: is added to the contrast that gradients are divided by.
        weights, offsets: (6, across, 8, 8) and (6,), for `kernels.glance.glance_cells`. They give
            a correction, and then the score.
        per_vote: what a vote adds to that.
        limits: (5,) the most that each part of a correction can be, either way.
        looks: (looks, 3) the score that a peak needs after each; the share that may go on; and the
            machine's share of the score. Where it has any, the correction is the machine's too.
        likely: a peak that scores more always goes on.
        depth: how many peaks it sees, as a multiple of what the rules say.
        machine, coding: it takes the cells as bytes; (2, 8, 8) their factors, and what is added.
    """

    context: float
    contrast_floor: float
    weights: Floats
    offsets: Floats
    per_vote: float
    limits: Floats
    looks: Floats
    likely: float
    depth: float
    machine: KernelMachine | None = None
    coding: Floats | None = None

    def __post_init__(self) -> None:
        require_number("a scout's context", self.context, 0, 1)
        require_number("contrast_floor", self.contrast_floor, 0.01, 1e4)
        own_array(self, "weights", np.float32, (OUTPUTS, range(1, 33), CHANNELS, ROWS))
        own_array(self, "offsets", np.float64, (OUTPUTS,))
        own_array(self, "looks", np.float64, (range(1, 9), TRUST + 1))
        if self.machine:
            own_array(self, "coding", np.float32, (2, CHANNELS, ROWS), 1e6)
            fits = self.machine.takes(self.weights[0].size)
        else:
            fits = self.coding is None and not self.looks[:, TRUST].any()
        require(fits, "a scout's machine does not fit")
        require_number("a scout's depth", self.depth, 0.01, 100)
        own_limits(self)

    @property
    def box(self) -> Box:
        return glance_box(self.weights.shape[1], self.context)
