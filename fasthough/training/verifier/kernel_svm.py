"""Train the intersection-kernel SVM, and tabulate it."""

import numpy as np
from sklearn.svm import SVC

from fasthough.data.arrays import Floats, Ints, Mask, aligned
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.intersection import KNOTS, gram_matrix
from fasthough.verify.svm import ExactSvm

_KNOT_QUANTILES = np.append(np.linspace(0, 1, KNOTS)[1:-1] ** 0.9, [0.95, 0.995])


def intersection_gram(features: Floats, scales: Floats) -> Floats:
    """(n, n) sums of scale * min(a, b) over (n, cells, 16) features."""
    weighted = features * scales.astype(np.float32)
    return gram_matrix(aligned(weighted.reshape(len(features), -1), np.float32))


def train_svm(
    features: Floats,
    positive: Mask,
    scales: Floats,
    gram: Floats,
    c: float,
    used: Ints | None = None,
) -> tuple[ExactSvm, Floats]:
    """The SVM of the examples that are `used`, by default all; and its scores of all."""
    used = np.arange(len(features)) if used is None else used
    solver = SVC(kernel="precomputed", C=c, tol=1e-2, random_state=0)
    solved = solver.fit(gram[np.ix_(used, used)], positive[used])
    coefficients, bias, support = (
        solved.dual_coef_[0],
        float(solved.intercept_[0]),
        used[solved.support_],
    )
    return ExactSvm(features[support], coefficients, scales, bias), coefficients @ gram[
        support
    ] + bias


def choose_knots(features: Floats) -> Floats:
    """(8, 16) rising knots, halfway between an even spacing and each channel's quantiles."""
    values = features[:: max(len(features) // 64, 1)].reshape(-1, CHANNELS)
    quantiles = np.quantile(values, _KNOT_QUANTILES, axis=0)
    shares = np.arange(1, KNOTS + 1)[:, None] / KNOTS
    low = np.quantile(values, 0.03, axis=0)
    return (quantiles + low + (quantiles[-1] - low) * shares**1.3) / 2 + 1e-3 * shares
