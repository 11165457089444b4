"""The intersection-kernel SVM, whose decision is a sum of one-dimensional functions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.intersection import KNOTS, exact_scores, table_scores
from fasthough.runtime.checks import ANY, Checked, own_array, require


def _checked(features: Floats, cells: int) -> Floats:
    shape = np.shape(features)
    require(shape[1:] == (cells, CHANNELS), f"features must be (n, {cells}, 16), not {shape}")
    return np.ascontiguousarray(features, np.float32)


@dataclass(frozen=True, eq=False)
class TableSvm(Checked):
    """Each function as a table of linear pieces: the cost is free of the support vectors' number.

    Attributes:
        knots: (8, 16) where each channel's pieces end.
        slopes: (cells, 8, 16) how much the slope falls at each knot.
    """

    knots: Floats
    slopes: Floats
    bias: float

    def __post_init__(self) -> None:
        own_array(self, "knots", np.float32, (KNOTS, CHANNELS))
        own_array(self, "slopes", np.float32, (ANY, KNOTS, CHANNELS))

    @property
    def table(self) -> tuple[Floats, Floats, float]:
        return self.knots, self.slopes, float(self.bias)

    def decision_function(self, features: Floats) -> Floats:
        """(n,) scores of (n, cells, 16) features."""
        return (
            table_scores(_checked(features, len(self.slopes)), self.knots, self.slopes) + self.bias
        )


@dataclass(frozen=True, eq=False)
class ExactSvm(Checked):
    """Each function in full, at a cost logarithmic in the support vectors' number.

    Attributes:
        support: (m, cells, 16) the support vectors.
        coefficients: (m,) their signed dual weights.
        scales: (cells, 16) the weight of each dimension in the kernel.
    """

    support: Floats
    coefficients: Floats
    scales: Floats
    bias: float

    def __post_init__(self) -> None:
        own_array(self, "support", np.float32, (ANY, ANY, CHANNELS))
        own_array(self, "coefficients", np.float64, self.support.shape[:1])
        own_array(self, "scales", np.float64, self.support.shape[1:])

    def decision_function(self, features: Floats) -> Floats:
        """(n,) scores of (n, cells, 16) features."""
        flat = _checked(features, len(self.scales)).reshape(-1, self.scales.size)
        return exact_scores(flat, *self.ranked) + self.bias

    def tabulate(self, knots: Floats) -> TableSvm:
        """The table with these (8, 16) rising knots that is closest by least squares.

        Each function is probed at the knots and midway between them: chords alone would cut
        every bend short, and so pull all scores the same way.
        """
        probes = np.vstack([knots, knots - np.diff(knots, axis=0, prepend=0) / 2])
        weights = self.coefficients.astype(np.float32)
        heights = [
            np.tensordot(weights, np.minimum(self.support, x), 1) for x in probes.astype("f")
        ]
        pieces = np.minimum(probes.T[:, :, None], knots.T[:, None])
        solvers = np.linalg.pinv(pieces, rtol=1e-6)
        return TableSvm(knots, np.einsum("lkp,pcl->ckl", solvers, heights * self.scales), self.bias)

    @cached_property
    def ranked(self) -> tuple[Floats, Floats, Floats]:
        """See `kernels.intersection.exact_scores`."""
        values = self.support.reshape(len(self.support), -1).T.copy()
        weights = self.coefficients[values.argsort(axis=1)] * self.scales.reshape(-1, 1)
        values.sort(axis=1)
        below, taken = (
            np.pad(w.cumsum(axis=1), [(0, 0), (1, 0)]) for w in (weights * values, weights)
        )
        return values, below, taken[:, -1:] - taken
