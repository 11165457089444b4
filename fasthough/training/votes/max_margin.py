"""Maji and Malik's max-margin word weights (equations 14 to 16), solved by OSQP."""

import numpy as np
import osqp
from scipy import optimize, sparse

from fasthough.data.arrays import Floats, Mask
from fasthough.training.votes.quiet_osqp import solve_quietly

_ROUNDING = 0.1  # width of the corner of the hinge in the first guess
_NEAREST = 20  # examples of each sign that join the working set however far from the margin


class SolverError(RuntimeError):
    """A solver ended without a solution."""


def max_margin_weights(
    activations: Floats, positive: Mask, costs: Floats, tolerance: float = 1e-4
) -> tuple[Floats, float]:
    """Minimise w.w / 2 + sum(costs * slack), subject to y (w.A + b) >= 1 - slack and w >= 0.

    OSQP's time grows steeply with the examples, so only those near the margin are constraints.
    The rest add nothing (beyond it) or a linear term (within it). Any that turns out to be on
    the wrong side joins the working set, until none does.

    Args:
        activations: (n, words) A of equation 13.
        positive: (n,) which examples are objects.
        costs: (n,) each example's C.

    Returns:
        w and b.
    """
    # Centring moves only the bias, and speeds convergence several times over.
    mean, signs = activations.mean(axis=0), np.where(positive, 1.0, -1.0)
    rows = signs[:, None] * np.column_stack([activations - mean, np.ones(len(signs))])
    shortfall = 1 - rows @ _first_guess(rows, costs)
    inside, distance = shortfall > 0, abs(shortfall - _ROUNDING / 2)
    working = distance < _ROUNDING * 0.6
    for side in (positive & inside, positive & ~inside, ~positive & inside, ~positive & ~inside):
        working[np.flatnonzero(side)[np.argsort(distance[side])[:_NEAREST]]] = True
    while True:
        fixed = inside & ~working
        solution = _solve(rows[working], costs[working], costs[fixed] @ rows[fixed], tolerance)
        shortfall = 1 - rows @ solution
        misplaced = ~working & (np.where(inside, -shortfall, shortfall) > 5 * tolerance)
        if not misplaced.any():
            weights = np.maximum(solution[:-1], 0)
            return weights, float(solution[-1] - mean @ weights)
        working |= misplaced


def _first_guess(rows: Floats, costs: Floats) -> Floats:
    """w and b for a hinge with a rounded corner, which tells where each example will lie."""

    def objective(variables: Floats) -> tuple[float, Floats]:
        weights, shortfall = np.append(variables[:-1], 0), 1 - rows @ variables
        slope = (shortfall / _ROUNDING).clip(0, 1)
        loss = costs @ (slope * (shortfall - slope * _ROUNDING / 2))
        return weights @ weights / 2 + loss, weights - (costs * slope) @ rows

    bounds = [(0, None)] * (rows.shape[1] - 1) + [(None, None)]
    start, options = np.zeros(rows.shape[1]), {"ftol": 1e-7}
    return optimize.minimize(objective, start, jac=True, bounds=bounds, options=options).x


def _solve(rows: Floats, costs: Floats, reward: Floats, tolerance: float) -> Floats:
    """w and b. The variables are w, b and a slack for each row; `reward` is the linear term."""
    count, words = len(rows), rows.shape[1] - 1
    identity = sparse.eye(words + 1 + count, format="csr")
    bounded = identity[np.arange(words + 1 + count) != words]
    result = solve_quietly(
        P=sparse.csc_matrix(identity[:words].T @ identity[:words]),
        q=np.concatenate([-reward, costs]),
        A=sparse.csc_matrix(sparse.vstack([sparse.hstack([rows, sparse.eye(count)]), bounded])),
        l=np.concatenate([np.ones(count), np.zeros(words + count)]),
        u=np.full(words + 2 * count, np.inf),
        eps_abs=tolerance,
        eps_rel=tolerance,
        max_iter=100_000,
        adaptive_rho_interval=25,  # left to the clock, it would make the model vary
    )
    if result.info.status_val != osqp.SolverStatus.OSQP_SOLVED:
        raise SolverError(f"OSQP could not find the max-margin weights: {result.info.status}")
    return result.x[: words + 1]
