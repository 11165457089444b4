"""Train one class's votes, on its objects and on the peaks that it gets wrong."""

import dataclasses
import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.data.settings import Recipe
from fasthough.features.codebook import Codebook, Features
from fasthough.features.pyramid import Tile
from fasthough.kernels.vote import PEAK_COLUMNS, SCORE, TILE
from fasthough.runtime.profiling import stage
from fasthough.search.candidates import best_first, propose
from fasthough.training.footprints import Labelled, Layout
from fasthough.training.progress import Tick
from fasthough.training.sampling import Crop
from fasthough.training.task import Task, choose_negatives
from fasthough.training.weightings import Learned, Weightings
from fasthough.voting.mixtures import Mixtures
from fasthough.voting.table import VoteTable

_VIEWS, _VIEWS_PER_OBJECT = 200, 8
_POSITIVE_COST = 300  # all the objects together weigh as much as this many negatives
VOTE_ROUNDS, _NEGATIVES_PER_ROUND = 2, 1000
_NEGATIVE_IOU = 0.3
_LEAST_GAP = 0.5  # of the typical object's votes
_DEPTH = 3  # budgets' worth of peaks that mining looks at
# How far the floor lies below each, in gaps: new objects get fewer votes than those learned from.
_BELOW_CLUTTER, _BELOW_WEAKEST = 0.45, 0.8


class _Place(NamedTuple):
    scene: int
    tile: int
    x: int
    y: int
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
        """One that proposes every binned peak, however weak, for mining."""
        return self._replace(table=dataclasses.replace(self.table, floor=0.0), mixtures=None)


class VoteTrainer:
    """Gathers examples as it trains, so that a fold's voter can be refitted from them cheaply."""

    def __init__(
        self,
        task: Task,
        codebook: Codebook,
        features: Sequence[Sequence[Features]],
        recipe: Recipe,
        rng: np.random.Generator,
    ) -> None:
        """`features` holds the tiles of each scene that serve this class."""
        assert recipe.method
        self.task, self.features, self.settings = task, features, recipe.voting
        self.rng = rng
        self.layout = Layout(len(codebook.words), task.outline.poses)
        seen = np.zeros(self.layout.words)
        for tile in (tile for scene in features for tile in scene):
            seen += np.bincount(tile.words[:, 0], minlength=len(seen))
        self.weightings = Weightings(
            self.layout, codebook.words, seen / max(seen.sum(), 1), self.settings
        )
        self.learn = self.weightings.method(recipe.method)

        views = min(max(_VIEWS // len(task.crops), 1), _VIEWS_PER_OBJECT)
        shifts = [(view + rng.random()) / views - 0.5 for _ in task.crops for view in range(views)]
        crops = [crop for crop in task.crops for _ in range(views)]
        placed = [self._view(codebook, *view, rng) for view in zip(crops, shifts, strict=True)]
        self.footprints, self.folds = self.layout.footprints(placed), task.crop_folds.repeat(views)
        self.positives = len(placed)
        self._mined: set[_Place] = set()

    def train(self, tick: Tick) -> Voter:
        voter = self.fit()  # uniform weights, as there are no negatives yet
        for _ in range(VOTE_ROUNDS):
            self._mine(voter.eager(), tick)
            voter = self.fit()
        return voter

    def fit(self, without_fold: int = -1) -> Voter:
        rows = np.flatnonzero(self.folds != without_fold)
        positive = rows < self.positives
        costs = self.settings.c * np.where(positive, _POSITIVE_COST / positive.sum(), 1.0)
        examples = Labelled(self.footprints[rows], positive, costs)
        with stage("learn votes"):
            learned = self.weightings.uniform(examples) if positive.all() else self.learn(examples)
            if not learned.table.any():  # no weighting tells these objects from their background
                learned = self.weightings.uniform(examples)
        return self._voter(learned, examples.footprints @ learned.table, positive)

    def proposals(self, voter: Voter, scene: int, most: int | None = None) -> Floats:
        """(n, 9) the scene's proposals, best first."""
        peaks: list[Floats] = [np.empty((0, PEAK_COLUMNS))]
        for number, features in enumerate(self.features[scene]):
            peaks.append(voter.table.peaks(features, number, voter.mixtures))
        return propose([best_first(np.concatenate(peaks))[: most and 4 * most]])[:most]

    def _voter(self, learned: Learned, scores: Floats, positive: Mask) -> Voter:
        weakest, typical = np.quantile(scores[positive], [0.05, 0.5]).tolist()
        loudest = np.sort(scores[~positive])[-len(self.features) :]
        clutter = float(loudest[0]) if len(loudest) else typical / 2
        # Where look-alikes get as many votes as the objects, small differences are only noise.
        gap = max(typical - clutter, 2 * float(scores[positive].std()), _LEAST_GAP * typical, 1e-6)
        floor = max(min(clutter - _BELOW_CLUTTER * gap, weakest - _BELOW_WEAKEST * gap), 0.0)
        table = VoteTable(learned.table.reshape(self.layout.shape), self.layout.poses, floor)
        reach = math.log(2) / self.settings.levels_per_octave / 2
        mixtures = None if learned.components is None else Mixtures(learned.components, reach)
        return Voter(table, mixtures, clutter, gap)

    def _view(
        self, codebook: Codebook, crop: Crop, shift: float, rng: np.random.Generator
    ) -> tuple[Features, Ints]:
        """The object as a pyramid level sees it that is `shift` levels off its scale."""
        scale = 2 ** (shift / self.settings.levels_per_octave)
        step = scale * float(boxes.sizes(crop.xyxy)) / self.task.outline.bins
        pose = self.layout.pose_distances(boxes.sides(crop.xyxy)[None] / step).argmin()
        centre = boxes.centres(crop.xyxy) / step
        place = centre.astype(int)
        x, y = (centre - place - 0.5 + rng.uniform(-0.3, 0.3, 2)) * step
        width = max(round((crop.pyramid.width - x) / step), 1)
        height = max(round((crop.pyramid.height - y) / step), 1)
        tile = Tile(0, x, y, step, width, height, (0, 0, width, height))
        return codebook.features(crop.pyramid, tile), np.array([[*place, pose]])

    def _mine(self, voter: Voter, tick: Tick) -> None:
        """Add false peaks that are not yet among the negatives."""
        scores: dict[_Place, float] = {}
        for scene in range(len(self.features)):
            scores |= self._false_peaks(voter, scene)
            tick()
        fresh = [place for place in scores if place not in self._mined]
        heights = np.array([scores[place] for place in fresh])
        chosen = sorted(fresh[i] for i in choose_negatives(heights, _NEGATIVES_PER_ROUND, self.rng))
        self._mined.update(chosen)
        placed = [
            (self.features[scene][tile], np.array([(p.x, p.y, p.pose) for p in places]))
            for (scene, tile), places in groupby(chosen, lambda place: (place.scene, place.tile))
        ]
        self.footprints = sparse.vstack([self.footprints, self.layout.footprints(placed)], "csr")
        self.folds = np.append(self.folds, [place.fold for place in chosen])

    def _false_peaks(self, voter: Voter, scene: int) -> dict[_Place, float]:
        expected = self.task.budget(scene, self.settings.proposals) + len(self.task.truth[scene])
        peaks = self.proposals(voter, scene, _DEPTH * expected)
        peaks = peaks[self.task.is_background(scene, peaks[:, :4], _NEGATIVE_IOU)]
        rows = np.column_stack([peaks[:, TILE:], self.task.folds(scene, peaks[:, :4])]).astype(int)
        places = (_Place(scene, *row) for row in rows.tolist())
        return dict(zip(places, peaks[:, SCORE].tolist(), strict=True))
