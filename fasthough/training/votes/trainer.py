"""Train one component's votes, on its objects and on the peaks that it gets wrong."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse

from fasthough.data.arrays import Candidates, Floats, Mask
from fasthough.features.codebook import Codebook, Features
from fasthough.runtime.profiling import stage
from fasthough.training.examples.task import Task, choose_negatives
from fasthough.training.examples.views import Views
from fasthough.training.tuning import Gaussians, Jitter, Votes
from fasthough.training.votes.footprints import Labelled, Layout
from fasthough.training.votes.glimpses import glimpses
from fasthough.training.votes.weightings import Learned, Weightings
from fasthough.voting.mixtures import Mixtures
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable


class _Peak(NamedTuple):
    scene: int
    tile: int
    bin_x: int
    bin_y: int
    pose: int
    fold: int


class Voter(NamedTuple):
    """A trained first stage.

    Attributes:
        clutter: the vote score that about one false peak in an image reaches.
        gap: how far above that the typical training object lies.
    """

    table: VoteTable
    mixtures: Mixtures | None
    clutter: float
    gap: float

    def eager(self) -> "Voter":
        """One that proposes far weaker peaks, and only binned ones, for mining."""
        floor = Votes.mining_floor * self.table.floor
        return self._replace(table=replace(self.table, floor=floor), mixtures=None)


class VoteTrainer:
    """Gathers examples as it trains, so that a fold's voter can be refitted from them cheaply."""

    def __init__(
        self,
        task: Task,
        objects: Views,
        poses: Poses,
        codebook: Codebook,
        described: Sequence[Sequence[Features]],
        rng: np.random.Generator,
    ) -> None:
        """`described` holds the tiles of each scene."""
        recipe = task.plan.recipe
        assert recipe.method
        self.task, self.described, self.settings, self.rng = task, described, recipe.voting, rng
        self.layout = Layout(len(codebook.words), poses)
        seen = np.zeros(self.layout.words)
        for tile in (tile for scene in described for tile in scene):
            seen += np.bincount(tile.words[:, 0], minlength=len(seen))
        self.weightings = Weightings(
            self.layout, codebook.words, seen / max(seen.sum(), 1), self.settings
        )
        self.learn = self.weightings.method(recipe.method)

        count = len(objects) * min(max(Votes.views // len(objects), 1), Votes.views_per_object)
        if len(poses.orientations) > 1:
            count = max(count, Votes.views, Votes.views_per_orientation * len(poses.orientations))
        views = objects.repeated(count, task.plan.symmetries, rng)
        if task.plan.leans and not task.plan.turns_freely:
            views = views.jittered(Jitter(turn=Votes.lean), rng)
        shown = glimpses(
            views, self.layout, codebook.bin_pixels, self.settings.levels_per_octave, rng
        )
        placed = [(glimpse.features(codebook), glimpse.place) for glimpse in shown]
        self.footprints, self.folds, self.positives = (
            self.layout.footprints(placed),
            views.folds,
            count,
        )
        self._mined: set[_Peak] = set()

    def train(self, propose: Callable[[Voter], list[Candidates]]) -> Voter:
        """`propose` gives each scene's best peaks."""
        voter = self.fit()  # uniform weights, as there are no negatives yet
        for _ in range(Votes.rounds):
            self._mine(propose(voter.eager()))
            voter = self.fit()
        return voter

    def fit(self, without_fold: int = -1) -> Voter:
        rows = np.flatnonzero(self.folds != without_fold)
        positive = rows < self.positives
        examples = Labelled(self.footprints[rows], positive, self.settings.c * Votes.cost)
        with stage("learn votes"):
            learned = self.weightings.uniform(examples) if positive.all() else self.learn(examples)
            if not learned.table.any():  # no weighting tells these objects from their background
                learned = self.weightings.uniform(examples)
            if len(self.layout.poses.orientations) > 1 and learned.gaussians is None:
                learned = Learned(_strongest(learned.table, self.layout))
            return self._voter(learned, examples.footprints @ learned.table, positive)

    def _voter(self, learned: Learned, scores: Floats, positive: Mask) -> Voter:
        weakest, typical = np.quantile(scores[positive], [0.05, 0.5]).tolist()
        loudest = np.sort(scores[~positive])[-len(self.described) :]
        clutter = float(loudest[0]) if len(loudest) else typical / 2
        # Where look-alikes get as many votes as the objects, small differences are only noise.
        gap = max(
            typical - clutter, 2 * float(scores[positive].std()), Votes.least_gap * typical, 1e-6
        )
        floor = max(
            min(clutter - Votes.below_clutter * gap, weakest - Votes.below_weakest * gap), 0.0
        )
        votes, poses = learned.table.reshape(self.layout.shape), self.layout.poses
        share = Votes.least_share if len(poses.orientations) > 1 else 1.0
        table = (
            VoteTable.rounded(votes, poses, floor, share)
            if self.task.plan.recipe.verifier
            else VoteTable(votes, poses, 1.0, floor, share)  # whole votes would make scores tie
        )
        if learned.gaussians is None:
            return Voter(table, None, clutter, gap)
        half_level = math.log(2) / self.settings.levels_per_octave / 2
        ascent = (Gaussians.ascent_steps, Gaussians.first_step, half_level)
        return Voter(table, Mixtures(learned.gaussians, *ascent), clutter, gap)

    def _mine(self, per_scene: list[Candidates]) -> None:
        """Add false peaks that are not yet among the negatives."""
        scores: dict[_Peak, float] = {}
        for scene, rows in enumerate(per_scene):
            rows = rows.compress(self.task.is_background(scene, rows, Votes.negative_iou))
            columns = [rows[name] for name in ("tile", "bin_x", "bin_y", "pose")]
            found = np.column_stack([*columns, self.task.folds(scene, rows)]).tolist()
            scores |= zip(
                (_Peak(scene, *row) for row in found), rows["votes"].tolist(), strict=True
            )
        fresh = [peak for peak in scores if peak not in self._mined]
        heights = np.array([scores[peak] for peak in fresh])
        chosen = sorted(
            fresh[i] for i in choose_negatives(heights, Votes.negatives_per_round, self.rng)
        )
        self._mined.update(chosen)
        placed = [
            (self.described[scene][tile], np.array([(p.bin_x, p.bin_y, p.pose) for p in peaks]))
            for (scene, tile), peaks in groupby(chosen, lambda peak: (peak.scene, peak.tile))
        ]
        self.footprints = sparse.vstack([self.footprints, self.layout.footprints(placed)], "csr")
        self.folds = np.append(self.folds, [peak.fold for peak in chosen])


def _strongest(table: Floats, layout: Layout) -> Floats:
    """Without the many faint votes that cost most of the time and say little.

    They are cast in runs along a row of a plane, so neighbours there stay or go together.
    """
    words, _, down, across = layout.shape
    by_plane = table.reshape(words, layout.poses.planes, -1, down, across)
    masses = abs(by_plane).sum(axis=2, keepdims=True)
    worths = ndimage.convolve1d(masses, Votes.run_blur, mode="constant")
    every = masses.size // 50_000 * 2 + 1
    sampled = worths.ravel()[::every]
    order = sampled.argsort()
    mass = masses.ravel()[::every][order].cumsum(dtype=float)
    least = sampled[order[mass.searchsorted((1 - Votes.kept_mass) * mass[-1])]]
    return (by_plane * (worths >= least)).ravel()
