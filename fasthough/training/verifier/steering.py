"""Learn to steer: ridge regression from views that are a known way off their objects."""

import numpy as np
from scipy import linalg

from fasthough.data.arrays import Floats
from fasthough.training import tuning
from fasthough.training.examples.views import Views, deviations
from fasthough.training.plans.plan import Plan
from fasthough.verify.hog import PyramidHog
from fasthough.verify.steering import Steering


class SteeringTrainer:
    """Keeps its views' Gram matrix, so that a fold's steering is cheap to refit."""

    def __init__(
        self, plan: Plan, objects: Views, hog: PyramidHog, scales: Floats, rng: np.random.Generator
    ) -> None:
        """`scales` is the weight of each feature in the verifier's kernel."""
        targets = objects.repeated(tuning.Steering.views, plan.symmetries, rng)
        views = targets.jittered(tuning.Steering.jitter, rng, rng.uniform(0.3, 1.3, len(targets)))
        self._corrections, self._folds = views.corrections(targets.placements), views.folds
        self._weights = np.sqrt(scales).astype(np.float32)
        roots = np.sqrt(np.maximum(views.features(hog), 0)) * self._weights
        self._mean = roots.mean(axis=0)
        self._inputs = (roots - self._mean).reshape(len(views), -1)
        self._gram = (self._inputs @ self._inputs.T).astype(float)

    def fit(self, without_fold: int = -1) -> Steering:
        rows = np.flatnonzero(self._folds != without_fold)
        gram = self._gram[np.ix_(rows, rows)]
        gram[np.diag_indices(len(rows))] += tuning.Steering.ridge * gram.diagonal().mean() + 1e-9
        duals = linalg.solve(gram, self._corrections[rows], assume_a="pos", check_finite=False)
        weights = (duals.T.astype(np.float32) @ self._inputs[rows]).reshape(-1, *self._mean.shape)
        offsets = -(weights * self._mean).sum(axis=(1, 2))
        limits = tuning.Steering.limit * deviations(tuning.Steering.jitter)
        return Steering(weights * self._weights, offsets, limits, np.array(tuning.Steering.floors))
