"""The histogram intersection kernel: as a Gram matrix, by table, and exactly."""

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.simd import FLOATS, load, minimum, spread, total

KNOTS = 8
_ROWS_IN_CACHE = 64


@inner
def table_score(features: Floats, n: int, knots: Floats, slopes: Floats) -> float:
    """The sum over dimensions of h(x), where h(x) = sum over k of slope[k] * min(x, knot[k]).

    Running through all the pieces of sixteen tables at once needs no gather instruction.
    """
    score = spread(0, np.float32, CHANNELS)
    for cell in range(len(slopes)):
        values = load(features, (n, cell, 0), CHANNELS)
        part = minimum(values, load(knots, (0, 0), CHANNELS)) * load(slopes, (cell, 0, 0), CHANNELS)
        for knot in range(1, KNOTS):
            clipped = minimum(values, load(knots, (knot, 0), CHANNELS))
            part += clipped * load(slopes, (cell, knot, 0), CHANNELS)
        score += part
    return total(score)


@kernel
def table_scores(features: Floats, knots: Floats, slopes: Floats) -> Floats:
    """(n,) scores of (n, cells, CHANNELS) features.

    Args:
        knots: (KNOTS, CHANNELS).
        slopes: (cells, KNOTS, CHANNELS).
    """
    scores = empty((len(features),), np.float64)
    for n in range(len(features)):
        scores[n] = table_score(features, n, knots, slopes)
    return scores


@kernel
def exact_scores(features: Floats, values: Floats, below: Floats, above: Floats) -> Floats:
    """(n,) scores of (n, d) features, by binary search among the support vectors' values.

    Args:
        values: (d, m) each dimension's support values, sorted.
        below: (d, m + 1) the sum of coefficient * value over the first r of them.
        above: (d, m + 1) the sum of the coefficients of the rest.
    """
    scores = empty((len(features),), np.float64)
    for n in range(len(features)):
        score = 0.0
        for d in range(len(values)):
            low, high = 0, values.shape[1]
            while low < high:
                middle = (low + high) // 2
                low, high = (
                    (middle + 1, high) if values[d, middle] <= features[n, d] else (low, middle)
                )
            score += below[d, low] + features[n, d] * above[d, low]
        scores[n] = score
    return scores


@kernel
def gram_matrix(rows: Floats) -> Floats:
    """(n, n) sums of min(a, b) over each pair of (n, d) rows; d is a multiple of 16."""
    count = len(rows)
    gram = empty((count, count), np.float64)
    for start in range(0, count, _ROWS_IN_CACHE):
        for i in range(start, count, 4):
            four = (i, min(i + 1, count - 1), min(i + 2, count - 1), min(i + 3, count - 1))
            for j in range(start, min(start + _ROWS_IN_CACHE, count)):
                a = b = c = d = spread(0, np.float32, FLOATS)
                for k in range(0, rows.shape[1], FLOATS):
                    other = load(rows, (j, k), FLOATS)
                    a += minimum(load(rows, (four[0], k), FLOATS), other)
                    b += minimum(load(rows, (four[1], k), FLOATS), other)
                    c += minimum(load(rows, (four[2], k), FLOATS), other)
                    d += minimum(load(rows, (four[3], k), FLOATS), other)
                sums = (total(a), total(b), total(c), total(d))
                for row in range(4):
                    gram[four[row], j] = gram[j, four[row]] = sums[row]
    return gram
