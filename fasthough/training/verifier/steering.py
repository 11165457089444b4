"""What scouts and examiners both learn: a correction by ridge regression, and a score by an SVM."""

import numpy as np
from scipy import linalg

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.patches import TURN
from fasthough.training.linear_svm import squared_hinge
from fasthough.training.tuning import Steering


def fit_outputs(
    inputs: Floats, folds: Ints, corrections: Floats, without_fold: int, rules: Steering
) -> tuple[Floats, Floats]:
    """(6, d) weights and (6,) offsets.

    Args:
        inputs: (n, d) views of objects, one for each of `corrections`; then negatives.
    """
    count, used = len(corrections), folds != without_fold
    views, off = inputs[:count][used[:count]], corrections[used[:count]]
    negatives = inputs[count:][used[count:]] if used[count:].any() else inputs[count:]
    mean = views.mean(axis=0)
    views, negatives = views - mean, negatives - mean
    normal = _covariance(views) + rules.ridge * np.eye(len(mean), dtype=np.float32)
    if rules.clutter and len(negatives):
        some = negatives[:: len(negatives) // len(views) + 1]
        normal += rules.clutter * _covariance(some - some.mean(axis=0))
    factors = linalg.cho_factor(normal, check_finite=False)
    regression = linalg.cho_solve(factors, views.T @ off.astype(np.float32), check_finite=False)
    distances = abs(off[:, :TURN]).sum(axis=1)
    objects = views[distances <= max(rules.near, distances.min())]
    both = np.vstack([objects, negatives])
    positive = np.arange(len(both)) < len(objects)
    direction, bias = squared_hinge(both.__matmul__, both.__rmatmul__, positive, rules.cost)
    undone = (views @ regression * off).sum(axis=0) / ((off**2).sum(axis=0) + 1e-12)
    gains = np.minimum(rules.undone / (undone + 1e-12), rules.most_gain / len(views))
    weights = np.vstack([(regression * gains).T, direction])
    return weights, np.append(np.zeros(TURN + 1), bias) - weights @ mean


def _covariance(centred: Floats) -> Floats:
    return centred.T @ centred / len(centred)


def unit_spread(views: Floats) -> np.float32:
    """The factor that puts views at unit distance from their mean, so that C and the ridge mean
    the same on all data."""
    return np.float32(1 / (np.sqrt(views.var(axis=0).sum()) + 1e-6))
