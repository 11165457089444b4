"""A linear SVM on mapped footprints, which it never has to form."""

from typing import Protocol

import numpy as np
from scipy import optimize, sparse

from fasthough.data.arrays import Floats
from fasthough.training.votes.footprints import Labelled

_ITERATIONS = 25  # the ranking settles long before the objective does
_BIAS_RATE = 3.0


class Mapping(Protocol):
    def apply(self, footprint: Floats) -> Floats: ...
    def fold(self, weights: Floats) -> Floats: ...


def signed_weights(examples: Labelled, mapping: Mapping) -> Floats:
    """Minimise W.W / 2 + sum(cost * hinge^2) over scores <B phi, W> + b, with no constraint.

    Scores come from <phi, B'W>, so B is applied to one vector a step, not to every example.
    """
    footprints, signs = examples.footprints, np.where(examples.positive, 1.0, -1.0)
    transposed = sparse.csr_array(footprints.T)
    some = np.flatnonzero(examples.positive)[:: max(examples.positive.sum() // 10, 1)]
    mapped = np.array([mapping.apply(footprints[[row]].toarray()) for row in some])
    shape = mapped.shape[1:]
    # With objects at unit length, C means the same on all data.
    scale = 1 / (float(np.linalg.norm(mapped.reshape(len(some), -1), axis=1).mean()) + 1e-9)

    def objective(variables: Floats) -> tuple[float, Floats]:
        weights, bias = variables[:-1], variables[-1] * _BIAS_RATE
        table = mapping.fold(weights.astype(np.float32).reshape(shape))
        hinge = np.maximum(1 - signs * (footprints @ table * scale + bias), 0)
        pull = -2 * examples.costs * signs * hinge
        slope = weights + scale * mapping.apply(transposed @ pull.astype(np.float32)).ravel()
        loss = weights @ weights / 2 + examples.costs @ hinge**2
        return loss, np.append(slope, pull.sum() * _BIAS_RATE)

    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    start = np.zeros(np.prod(shape) + 1)
    solution = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    return (solution[:-1] * scale).astype(np.float32).reshape(shape)
