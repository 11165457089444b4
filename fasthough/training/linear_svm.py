"""A linear SVM on examples that it sees only through products with them."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from fasthough.data.arrays import Floats, Mask

_ITERATIONS = 25  # the ranking settles long before the objective does
_BIAS_RATE = 3.0


def balanced_costs(positive: Mask, total: float) -> Floats:
    """Each example's C, such that the objects together weigh `total`, and so do the negatives.

    If the negatives weighed more, the cheapest answer to hard ones would be no weights at all.
    """
    return total / np.where(positive, positive.sum(), (~positive).sum())


def squared_hinge(
    score: Callable[[Floats], Floats],
    combine: Callable[[Floats], Floats],
    positive: Mask,
    cost: float,
) -> tuple[Floats, float]:
    """The w and b that minimise w.w / 2 + sum(costs * hinge^2), with no constraint.

    Args:
        score: w to each example's product with it.
        combine: a number for each example to the sum of the examples, so weighted.
    """
    signs, costs = np.where(positive, 1.0, -1.0), balanced_costs(positive, cost)

    def objective(variables: Floats) -> tuple[float, Floats]:
        weights, bias = variables[:-1], variables[-1] * _BIAS_RATE
        hinge = np.maximum(1 - signs * (score(weights.astype(np.float32)) + bias), 0)
        pull = -2 * costs * signs * hinge
        slope = weights + combine(pull.astype(np.float32))
        return weights @ weights / 2 + costs @ hinge**2, np.append(slope, pull.sum() * _BIAS_RATE)

    start = np.zeros(len(combine(np.zeros(len(signs), np.float32))) + 1)
    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    solution = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    return solution[:-1].astype(np.float32), float(solution[-1] * _BIAS_RATE)
