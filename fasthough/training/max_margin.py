"""Maji and Malik's max-margin word weights (equations 14 to 16), solved by OSQP."""

import threading

import numpy as np
import osqp
from scipy import sparse

from fasthough.arrays import Floats, Mask

_FIRST_SET = 150  # examples of each sign to start from, and the most added in a round
_SLACK = 0.02  # a smaller violation of the margin does not earn another round
_ROUNDS = 12
# OSQP swaps the process's Ctrl-C handler while it solves; overlapping solves would lose it.
_one_solve = threading.Lock()


class SolverError(RuntimeError):
    """A solver ended without a solution."""


def max_margin_weights(
    activations: Floats, positive: Mask, costs: Floats, tolerance: float = 1e-3
) -> tuple[Floats, float]:
    """Minimise w.w / 2 + sum(costs * slack), subject to y (w.A + b) >= 1 - slack and w >= 0.

    OSQP's time grows steeply with the examples, so it sees only those near the margin.

    Args:
        activations: (n, words) A of equation 13.
        positive: (n,) which examples are objects.
        costs: (n,) each example's C.

    Returns:
        w and b.
    """
    signs = np.where(positive, 1.0, -1.0)
    guess = activations[positive].mean(axis=0) - activations[~positive].mean(axis=0)
    margins = signs * (activations @ np.maximum(guess, 0))
    working = np.zeros(len(signs), bool)
    for side in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        working[side[np.argsort(margins[side])[:_FIRST_SET]]] = True
    for _ in range(_ROUNDS):
        weights, bias = _solve(activations[working], signs[working], costs[working], tolerance)
        margins = signs * (activations @ weights + bias)
        violated = np.flatnonzero(~working & (margins < 1 - _SLACK))
        if not len(violated):
            break
        working &= margins < 1.3
        working[violated[np.argsort(margins[violated])[: 2 * _FIRST_SET]]] = True
    return weights, bias


def _solve(
    activations: Floats, signs: Floats, costs: Floats, tolerance: float
) -> tuple[Floats, float]:
    count, words = activations.shape
    # Centring moves only the bias, and speeds convergence several times over.
    mean = activations.mean(axis=0)
    signed = signs[:, None] * np.column_stack([activations - mean, np.ones(count)])
    bounded = np.delete(np.arange(words + 1 + count), words)  # every variable but the bias
    constraints = sparse.vstack(
        [
            sparse.hstack([signed, sparse.eye(count)]),
            sparse.eye(words + 1 + count, format="csr")[bounded],
        ]
    )
    solver = osqp.OSQP()
    solver.setup(
        P=sparse.diags(np.r_[np.ones(words), np.zeros(1 + count)], format="csc"),
        q=np.r_[np.zeros(words + 1), costs],
        A=sparse.csc_matrix(constraints),
        l=np.r_[np.ones(count), np.zeros(words + count)],
        u=np.full(words + 2 * count, np.inf),
        eps_abs=tolerance,
        eps_rel=tolerance,
        max_iter=100_000,
        adaptive_rho_interval=25,  # by default it depends on the clock, and so would the model
        verbose=False,
    )
    with _one_solve:
        result = solver.solve(raise_error=False)
    if result.info.status_val == osqp.SolverStatus.OSQP_SIGINT:
        raise KeyboardInterrupt
    if result.info.status_val != osqp.SolverStatus.OSQP_SOLVED:
        raise SolverError(f"OSQP could not find the max-margin weights: {result.info.status}")
    weights = np.maximum(result.x[:words], 0)
    return weights, float(result.x[words] - mean @ weights)
