"""What scouts and examiners both consult."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.machine import CHUNK, MOST_UNITS, MOST_WEIGHT
from fasthough.kernels.patches import OUTPUTS
from fasthough.kernels.simd import FLOATS
from fasthough.runtime.checks import ANY, Checked, own_array


@dataclass(frozen=True, eq=False)
class KernelMachine(Checked):
    """A correction and a score, from a window's nearness to examples; see `kernels.machine`.

    Attributes:
        projection: (axes, inputs) whole weights.
        scales, origin: (axes,) what a product of 1 stands for, and what is then added.
        landmarks: (groups, axes / 2, 64, 2) the places of some examples, one to a pair of lanes.
        weights, offsets: (6, landmarks) and (6,). They give a correction, and then a score.
    """

    projection: Ints
    scales: Floats
    origin: Floats
    landmarks: Ints
    weights: Floats
    offsets: Floats

    def __post_init__(self) -> None:
        shape = (range(FLOATS, 129, FLOATS), range(CHUNK, 4097, CHUNK))
        own_array(self, "projection", np.int8, shape, MOST_WEIGHT)
        axes = len(self.projection)
        own_array(self, "scales", np.float32, (axes,), 1e6)
        own_array(self, "origin", np.float32, (axes,), 1e6)
        own_array(self, "landmarks", np.int16, (ANY, axes // 2, CHUNK, 2), MOST_UNITS)
        own_array(self, "weights", np.float32, (OUTPUTS, len(self.landmarks) * CHUNK))
        own_array(self, "offsets", np.float64, (OUTPUTS,))

    @cached_property
    def lengths(self) -> Floats:
        """(landmarks,) squared."""
        return np.square(self.landmarks, dtype=np.float32).sum(axis=(1, 3)).ravel()

    def takes(self, inputs: int) -> bool:
        return self.projection.shape[1] == inputs + -inputs % CHUNK
