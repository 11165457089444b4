"""Read from a window's features how far it is off its object."""

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.jit import brief_kernel
from fasthough.kernels.simd import empty, load, maximum, spread, sqrt, total


@brief_kernel
def predict_corrections(
    features: Floats, weights: Floats, offsets: Floats, limits: Floats
) -> Floats:
    """(n, k) linear functions of the square roots of (n, cells, CHANNELS) features.

    Args:
        weights: (k, cells, CHANNELS).
        offsets, limits: (k,) what is added to each, and the most that each can be either way.
    """
    corrections = empty((len(features), len(weights)), np.float64)
    for n in range(len(features)):
        for k in range(len(weights)):
            sums = spread(0, np.float32, CHANNELS)
            for cell in range(weights.shape[1]):
                roots = sqrt(maximum(load(features, (n, cell, 0), CHANNELS), 0))
                sums += roots * load(weights, (k, cell, 0), CHANNELS)
            corrections[n, k] = min(max(total(sums) + offsets[k], -limits[k]), limits[k])
    return corrections
