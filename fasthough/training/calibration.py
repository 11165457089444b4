"""Turn raw scores into probabilities, from detections in held-out images."""

import numpy as np
from scipy.special import expit

from fasthough.arrays import Floats, Mask

# Raw scores are on an SVM's scale. This is what they are taken to mean until the data says more.
PRIOR = np.array([5.0, 1.0])  # slope and offset of the log odds
_PRIOR_PRECISION = np.array([0.1, 0.1])
_NEWTON_STEPS = 25


def fit_log_odds(scores: Floats, right: Mask) -> tuple[float, float]:
    """The slope and offset of a logistic regression, pulled toward `PRIOR` when examples are few."""
    inputs, line = np.column_stack([scores, np.ones(len(scores))]), PRIOR.copy()
    for _ in range(_NEWTON_STEPS):
        predicted = expit(inputs @ line)
        gradient = inputs.T @ (predicted - right) + _PRIOR_PRECISION * (line - PRIOR)
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + np.diag(_PRIOR_PRECISION)
        step = np.linalg.solve(curvature, gradient)
        line -= step / max(abs(step).max(), 1)
    return max(float(line[0]), 0.5), float(line[1])
