"""The verifier's second opinion, which also says how far a box is off its object."""

from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.examine import AXES, DAMPING, DISTANCE, MOST_UNITS, PER_ASCENT
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.patches import OUTPUTS
from fasthough.runtime.checks import ANY, Checked, own_array, require, require_number
from fasthough.verify.scout import own_limits


@dataclass(frozen=True, eq=False)
class Examiner(Checked):
    """A kernel machine on the verifier's own window; see `kernels.examine`.

    The intersection kernel scores each cell alone. This one compares whole windows, so it errs
    elsewhere, and the two together are much better than either.

    Attributes:
        projection, unit, origin: from square roots to a point: (finest cells, 8, 64, 2) whole
            weights of pairs of channels, what a product of 1 stands for, and (64,) to add.
        landmarks: (groups, 64, 64) the points of some examples, one to a lane.
        weights, offsets: (groups, 6, 64) and (6,). They give a correction, and then a score.
        limits: (5,) the most that each part of a correction can be, either way.
        share: of the verifier's score, that its own takes.
        floor: the score below which a candidate is left where it is.
        steps, looks: the corrections within a patch, and the most patches after the first.
        settled: the share of a side that a box at rest moves at most.
        probing: (4,) how the verifier's own scores steer.
    """

    projection: Ints
    unit: float
    origin: Floats
    landmarks: Floats
    weights: Floats
    offsets: Floats
    limits: Floats
    share: float
    floor: float
    steps: int
    looks: int
    settled: float
    probing: Floats

    def __post_init__(self) -> None:
        own_array(self, "projection", np.int16, (ANY, CHANNELS // 2, AXES, 2), MOST_UNITS)
        own_array(self, "origin", np.float32, (AXES,), 1e6)
        own_array(self, "landmarks", np.float32, (ANY, AXES, AXES), 1e6)
        own_array(self, "weights", np.float32, (len(self.landmarks), OUTPUTS, AXES))
        own_array(self, "offsets", np.float64, (OUTPUTS,))
        own_array(self, "probing", np.float64, (PER_ASCENT + 1,), 2)
        own_limits(self)
        require(self.probing[[DISTANCE, DAMPING]].min() >= 1e-3, "an examiner must probe somewhere")
        require_number("an examiner's share", self.share, 0, 1)
        require_number("an examiner's steps", self.steps, 1, 16, whole=True)
        require_number("an examiner's looks", self.looks, 0, 16, whole=True)
