"""Steer a candidate onto its object, which is how its angle is refined."""

from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.patches import TURN
from fasthough.kernels.steer import predict_corrections
from fasthough.runtime.checks import ANY, Checked, own_array, require


@dataclass(frozen=True, eq=False)
class Steering(Checked):
    """A linear map from a window's features to the correction that its candidate needs.

    Attributes:
        weights: (5, cells, 16); see `kernels.patches` for the five.
        offsets, limits: (5,) what is added to each, and the most that each can be either way.
        floors: (rounds,) the verifier's score that a candidate needs to be steered again.
    """

    weights: Floats
    offsets: Floats
    limits: Floats
    floors: Floats

    def __post_init__(self) -> None:
        own_array(self, "weights", np.float32, (TURN + 1, ANY, CHANNELS))
        own_array(self, "offsets", np.float64, (TURN + 1,))
        own_array(self, "limits", np.float64, (TURN + 1,), 90)
        own_array(self, "floors", np.float64, (range(1, 9),))
        in_range = self.limits.min() >= 0 and self.limits[:TURN].max() <= 0.5
        require(in_range, "the limits of steering are out of range")

    def corrections(self, features: Floats) -> Floats:
        """(n, 5) for (n, cells, 16) features."""
        return predict_corrections(features, self.weights, self.offsets, self.limits)
