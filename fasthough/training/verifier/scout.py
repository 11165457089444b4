"""Train one component's scout."""

import numpy as np

from fasthough.data.arrays import Candidates, Floats
from fasthough.kernels.glance import CHANNELS, EDGES, ROWS, glance_cells
from fasthough.runtime.profiling import stage
from fasthough.training.examples.disturbances import disturb
from fasthough.training.examples.task import Task
from fasthough.training.examples.views import Views, deviations
from fasthough.training.tuning import Scouting
from fasthough.training.verifier.steering import fit_outputs, unit_spread
from fasthough.training.votes.trainer import Voter
from fasthough.verify.scout import Scout, glance_box


class ScoutTrainer:
    """Learns from views that are a known way off their objects, and from false peaks."""

    def __init__(
        self, task: Task, objects: Views, aspect: float, context: float, rng: np.random.Generator
    ) -> None:
        self.task, self.rng, plan = task, rng, task.plan
        self._across = int(np.clip(round(Scouting.cells * aspect**0.5), *Scouting.across))
        self._context = context * Scouting.context
        self._jitter = Scouting.jitter._replace(turn=Scouting.jitter.turn * plan.leans)
        views, self._corrections = objects.strays(
            Scouting.views, plan.symmetries, self._jitter, rng
        )
        cells, self._folds = self._cells(views), views.folds
        weights = np.tile(np.repeat(Scouting.channel_weights, ROWS), self._across).astype(
            np.float32
        )
        self._scales = weights * unit_spread(cells * weights)
        self._inputs = cells * self._scales

    def add_negatives(self, per_scene: list[Candidates]) -> None:
        views = self.task.negatives(
            per_scene, "scout", Scouting.negative_iou, Scouting.negatives, self.rng
        )
        self._inputs = np.vstack([self._inputs, self._cells(views) * self._scales])
        self._folds = np.append(self._folds, views.folds)

    def fit(self, voter: Voter, without_fold: int = -1) -> Scout:
        with stage("learn scout"):
            weights, offsets = fit_outputs(
                self._inputs, self._folds, self._corrections, without_fold, Scouting.steering
            )
        per_vote = Scouting.vote_share * self.task.plan.vote_trust / voter.gap
        offsets[-1] -= per_vote * voter.clutter
        return Scout(
            self._context,
            Scouting.contrast_floor,
            (weights * self._scales).reshape(len(weights), self._across, CHANNELS, ROWS),
            offsets,
            per_vote,
            Scouting.limit * deviations(self._jitter),
            np.array(Scouting.looks if self.task.plan.either_way else Scouting.upright_looks),
            Scouting.likely,
        )

    def _cells(self, views: Views) -> Floats:
        across, box = self._across, glance_box(self._across, self._context)
        parts = [np.empty((0, across, CHANNELS, ROWS), np.float32)]
        for pyramid, rows in views.by_image():
            parts.append(
                glance_cells(
                    pyramid.canvas, views.placements[rows], across, (box, Scouting.contrast_floor)
                )
            )
        cells = np.concatenate(parts).swapaxes(2, 3).reshape(len(views), across * ROWS, CHANNELS)
        corners = np.indices((across, ROWS)).reshape(2, -1).T
        places = (np.hstack([corners, corners + 1]) / ((across, ROWS) * 2) - 0.5) * (
            1 + 2 * self._context
        )
        disturb(cells, places, EDGES, self.task.plan.turns_freely, self.rng, power=0.5)
        return (
            cells.reshape(-1, across, ROWS, CHANNELS)
            .swapaxes(2, 3)
            .reshape(-1, across * ROWS * CHANNELS)
        )
