"""Train one component's scout."""

from dataclasses import replace

import numpy as np

from fasthough.data.arrays import Candidates, Floats
from fasthough.kernels.glance import CHANNELS, EDGES, ROWS, SHADE, glance_cells
from fasthough.kernels.patches import OUTPUTS, SCORE
from fasthough.runtime.profiling import stage
from fasthough.training.examples.disturbances import disturb
from fasthough.training.examples.task import Task
from fasthough.training.examples.views import Views, deviations
from fasthough.training.tuning import Scouting
from fasthough.training.verifier.machine import MachineTrainer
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
        self._floor = Scouting.contrast_floor * plan.floor_share
        self._jitter = Scouting.jitter._replace(turn=Scouting.jitter.turn * plan.leans)
        views, self._corrections = objects.strays(
            Scouting.views, plan.symmetries, self._jitter, rng
        )
        cells, self._folds = self._cells(views), views.folds
        gains = np.repeat(Scouting.channel_weights, ROWS).reshape(CHANNELS, ROWS)
        weights = np.tile(gains.ravel(), self._across).astype(np.float32)
        self._spread = unit_spread(cells * weights)
        self._scales = weights * self._spread
        self._inputs = cells * self._scales
        self._coding = np.array([gains * Scouting.byte_units, np.zeros(gains.shape)])
        self._coding[1, SHADE] = 128  # the one signed channel
        self._machines: MachineTrainer | None = None

    def add_negatives(self, per_scene: list[Candidates]) -> None:
        views = self.task.negatives(
            per_scene, "scout", Scouting.negative_iou, Scouting.negatives, self.rng
        )
        self._inputs = np.vstack([self._inputs, self._cells(views) * self._scales])
        self._folds, self._machines = np.append(self._folds, views.folds), None

    def fit(self, voter: Voter, without_fold: int = -1) -> Scout:
        return self.with_machine(self.linear(voter, without_fold), voter, without_fold)

    def with_machine(self, scout: Scout, voter: Voter, without_fold: int = -1) -> Scout:
        """The linear scout, and a machine for its further looks where that pays."""
        # A machine would learn made scenes by heart, and turn real objects away.
        if not self.task.plan.either_way or any(scene.copies for scene in self.task.scenes):
            return scout
        with stage("learn scout"):
            self._machines = self._machines or self._machine_trainer()
            machine = self._machines.fit(without_fold, Scouting.machine_steering)
        offsets = machine.offsets - np.eye(OUTPUTS)[SCORE] * scout.per_vote * voter.clutter
        machine, looks = replace(machine, offsets=offsets), np.array(Scouting.machine_looks)
        return replace(scout, machine=machine, coding=self._coding, looks=looks)

    def linear(self, voter: Voter, without_fold: int = -1) -> Scout:
        """Without a machine, which would hide the negatives that it learned from the verifier."""
        plan = self.task.plan
        per_vote = Scouting.vote_share * plan.vote_trust / voter.gap
        with stage("learn scout"):
            weights, offsets = fit_outputs(
                self._inputs, self._folds, self._corrections, without_fold, Scouting.steering
            )
        offsets[SCORE] -= per_vote * voter.clutter
        return Scout(
            self._context,
            self._floor,
            (weights * self._scales).reshape(len(weights), self._across, CHANNELS, ROWS),
            offsets,
            per_vote,
            Scouting.limit * deviations(self._jitter),
            np.array(Scouting.looks if plan.either_way else Scouting.upright_looks),
            Scouting.likely,
            Scouting.quarter_depth if plan.by_quarters else 1.0,
        )

    def _machine_trainer(self) -> MachineTrainer:
        zeros = np.tile(self._coding[1].ravel(), self._across).astype(np.float32)
        coded = (self._inputs * (Scouting.byte_units / self._spread) + zeros).clip(0, 255)
        shape = (Scouting.axes, Scouting.landmarks)
        return MachineTrainer(coded, self._folds, self._corrections, shape, self.rng)

    def _cells(self, views: Views) -> Floats:
        across, box = self._across, glance_box(self._across, self._context)
        parts = [np.empty((0, across, CHANNELS, ROWS), np.float32)]
        for pyramid, rows in views.by_image():
            parts.append(
                glance_cells(pyramid.canvas, views.placements[rows], across, (box, self._floor))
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
