"""Train one component's scout: its corrections by ridge regression, its score by a linear SVM."""

import numpy as np
from scipy import linalg

from fasthough.data.arrays import Candidates, Floats, Mask
from fasthough.kernels.histograms import BLOCK, CHANNELS
from fasthough.kernels.steer import block_roots
from fasthough.runtime.profiling import stage
from fasthough.training.examples.task import Task
from fasthough.training.examples.views import Views, deviations, relit
from fasthough.training.linear_svm import squared_hinge
from fasthough.training.tuning import Scouting, Verifying
from fasthough.verify.channels import channel_bank
from fasthough.verify.hog import PyramidHog
from fasthough.verify.scout import Scout


class ScoutTrainer:
    """Learns from views that are a known way off their objects, and from false proposals."""

    def __init__(
        self, task: Task, objects: Views, aspect: float, context: float, rng: np.random.Generator
    ) -> None:
        self.task, self.rng, plan = task, rng, task.plan
        across, down = (max(round(Scouting.cells * aspect**power), 3) for power in (0.25, -0.25))
        self.hog = PyramidHog(
            across, down, 2, context, BLOCK, 0.0, channel_bank(), Verifying.contrast_floor
        )
        self._jitter = Scouting.jitter._replace(turn=Scouting.jitter.turn * plan.turns_freely)
        targets = objects.repeated(Scouting.views, plan.symmetries, rng)
        views = targets.jittered(self._jitter, rng, rng.uniform(0.2, 1.3, len(targets)))
        self._corrections, self._folds = views.corrections(targets.placements), views.folds
        roots = self._roots(views)
        self._mean = roots.mean(axis=0)
        # With views at unit distance from their mean, C and the ridge mean the same on all data.
        self._scale = np.float32(1 / (np.sqrt(roots.var(axis=0).sum()) + 1e-9))
        self._inputs, self._positives = (roots - self._mean) * self._scale, len(views)
        self._gram = (self._inputs @ self._inputs.T).astype(float)

    def add_negatives(self, per_scene: list[Candidates], score: str) -> None:
        views = self.task.negatives(
            per_scene, score, Scouting.negative_iou, Scouting.negatives, self.rng
        )
        self._inputs = np.vstack([self._inputs, (self._roots(views) - self._mean) * self._scale])
        self._folds = np.append(self._folds, views.folds)

    def fit(self, without_fold: int = -1) -> Scout:
        with stage("learn scout"):
            used = self._folds != without_fold
            direction, bias = self._separate(used)
            weights = np.vstack([self._regress(used), direction]) * self._scale
        offsets = np.append(np.zeros(len(weights) - 1), bias) - weights @ self._mean
        limits, floors = Scouting.limit * deviations(self._jitter), np.array(Scouting.floors)
        shape = (len(weights), self.hog.across * self.hog.down, -1)
        return Scout(self.hog, weights.reshape(shape), offsets, limits, floors, Scouting.depth)

    def _regress(self, used: Mask) -> Floats:
        rows = np.flatnonzero(used[: self._positives])
        gram = self._gram[np.ix_(rows, rows)] + Scouting.ridge * np.eye(len(rows))
        duals = linalg.cho_solve(
            linalg.cho_factor(gram, check_finite=False), self._corrections[rows]
        )
        return duals.T.astype(np.float32) @ self._inputs[rows]

    def _separate(self, used: Mask) -> tuple[Floats, float]:
        inputs, positive = self._inputs[used], np.flatnonzero(used) < self._positives
        return squared_hinge(inputs.__matmul__, inputs.__rmatmul__, positive, Scouting.cost)

    def _roots(self, views: Views) -> Floats:
        hog, parts = (
            self.hog,
            [np.empty((0, self.hog.across * self.hog.down, CHANNELS), np.float32)],
        )
        for pyramid, rows in views.by_image():
            frames = hog.frames(views.placements[rows])
            parts.append(block_roots(hog.integrals(pyramid, frames, hog.patch_blocks)))
        roots = np.sqrt(np.maximum(relit(np.concatenate(parts) ** 2, self.rng), 0))
        return roots.reshape(len(views), parts[0].shape[1] * CHANNELS)
