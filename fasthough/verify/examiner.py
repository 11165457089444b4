"""The verifier's second opinion, which also says how far a box is off its object."""

from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.examine import DAMPING, DISTANCE, PER_ASCENT
from fasthough.runtime.checks import Checked, own_array, require, require_number
from fasthough.verify.machine import KernelMachine
from fasthough.verify.scout import own_limits


@dataclass(frozen=True, eq=False)
class Examiner(Checked):
    """A kernel machine on the verifier's own window; see `kernels.examine`.

    The intersection kernel scores each cell alone. This one compares whole windows, so it errs
    elsewhere, and the two together are much better than either.

    Attributes:
        machine: takes the square roots of the finest cells.
        limits: (5,) the most that each part of a correction can be, either way.
        share: of the verifier's score, that its own takes.
        floor: the score below which a candidate is left where it is.
        steps, looks: the corrections within a patch, and the most patches after the first.
        settled: the share of a side that a box at rest moves at most.
        probing: (4,) how the verifier's own scores steer.
    """

    machine: KernelMachine
    limits: Floats
    share: float
    floor: float
    steps: int
    looks: int
    settled: float
    probing: Floats

    def __post_init__(self) -> None:
        own_array(self, "probing", np.float64, (PER_ASCENT + 1,), 2)
        own_limits(self)
        require(self.probing[[DISTANCE, DAMPING]].min() >= 1e-3, "an examiner must probe somewhere")
        require_number("an examiner's share", self.share, 0, 1)
        require_number("an examiner's steps", self.steps, 1, 16, whole=True)
        require_number("an examiner's looks", self.looks, 0, 16, whole=True)
