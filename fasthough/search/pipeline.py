"""From an image to its detections. Detecting, explaining, mining and calibrating all run this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates
from fasthough.data.detections import Detections
from fasthough.features.codebook import Features
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.io.images import ImageLike, read_image
from fasthough.model import Model
from fasthough.model.component import Component
from fasthough.runtime.interrupts import interruptible
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.report import report
from fasthough.search.scales import Sizes, Target, override, plan_tiles
from fasthough.search.suppression import rank_classes, suppress
from fasthough.search.verification import Verification


class Stages(NamedTuple):
    """What a search made of one image.

    Attributes:
        proposals: each class's peaks, best first; none from a sliding window.
        candidates: each class's scored boxes, before suppression.
        reported: the candidate behind each of `found`.
    """

    proposals: list[Candidates]
    candidates: list[Candidates]
    reported: Candidates
    found: Detections


class _Part(NamedTuple):
    """A component, with the number of its class and its number within that."""

    owner: int
    number: int
    component: Component


@dataclass(frozen=True)
class Search:
    """A model and the options of one search. Call it on an image.

    Attributes:
        stride: if set, scan with the verifier in place of voting.
        effort: how many times the usual number of proposals to verify.
        classes: how many share those proposals, if the model is only a part of another.
    """

    model: Model
    threshold: float | None = None
    min_size: float | None = None
    max_size: float | None = None
    stride: float | None = None
    workers: int = 1
    effort: float = 1.0
    classes: int | None = None

    @interruptible
    def __call__(self, image: ImageLike) -> Detections:
        with stage("read"):
            pixels = read_image(image)
        with stage("halve"):
            pyramid = Pyramid(pixels)
        return self.run(pyramid).found

    def run(self, pyramid: Pyramid, described: Sequence[Features] | None = None) -> Stages:
        """Every stage in turn. `described` are the features of the tiles, if they are known."""
        proposals = self.vote(pyramid, described)
        scored, image = (
            self.verify(pyramid, proposals),
            (float(pyramid.width), float(pyramid.height)),
        )
        with stage("suppress"):
            survivors = [
                suppress(rows, "log_odds", kind.max_iou, kind.max_inside, image=image)
                for kind, rows in zip(self.model.classes, scored, strict=True)
            ]
        with stage("report"):
            ranked = rank_classes(survivors, self.model.rules.same_object, image)
            found, reported = report(self.model, ranked, image, self.threshold)
        return Stages(proposals, scored, reported, found)

    @cached_property
    def sizes(self) -> list[Sizes]:
        """The range that is searched for each class."""
        return [
            override((kind.min_size, kind.max_size), self.min_size, self.max_size)
            for kind in self.model.classes
        ]

    def plan(self, pyramid: Pyramid) -> list[tuple[Tile, list[int]]]:
        """The tiles to search, each with the numbers of the classes that it serves."""
        return [
            (tile, sorted({part.owner for part in self._served(pyramid, tile)}))
            for tile in self._tiles(pyramid)
        ]

    def vote(
        self, pyramid: Pyramid, described: Sequence[Features] | None = None, most: int | None = None
    ) -> list[Candidates]:
        """Each class's proposals: the peaks of all tiles, best first, without near repeats.

        Args:
            most: how many of each component's are wanted, if not all.
        """
        codebook = self.model.codebook
        if not codebook:
            return [candidates.join([]) for _ in self.model.classes]
        tiles = (
            self._tiles(pyramid) if described is None else [features.tile for features in described]
        )
        peaks: dict[_Part, dict[int, Candidates]] = {part: {} for part in self._parts}

        def find_peaks(number: int) -> None:
            tile = tiles[number]
            features = described[number] if described else codebook.features(pyramid, tile)
            for part in self._served(pyramid, tile):
                assert part.component.votes
                rows = part.component.votes.peaks(features, part.component.mixtures)
                rows["tile"] = number
                peaks[part][number] = rows

        map_threads(find_peaks, range(len(tiles)), self.workers)
        with stage("propose"):
            per_part = [self._propose(part, peaks[part], most) for part in self._parts]
            proposals = self._by_class(per_part, "votes")
            for rows in proposals:
                rows["proposal"] = np.arange(len(rows))
            return proposals

    def verify(self, pyramid: Pyramid, proposals: Sequence[Candidates]) -> list[Candidates]:
        """Each class's candidates: the proposals that were worth scoring, or else all windows."""
        per_part = []
        for owner, number, component in self._parts:
            work = Verification(
                component, pyramid, self.sizes[owner], self.model.rules, self.workers
            )
            if self.stride:
                rows = work.slide(self.stride)
                rows["owner"], rows["component"] = owner, number
            else:
                own, budget = proposals[owner], self.budget(pyramid, owner, bool(component.scout))
                own = own.compress(own["component"] == number)
                rows = work.run(own, budget)
            per_part.append(rows)
        return self._by_class(per_part, "log_odds")

    def budget(self, pyramid: Pyramid, owner: int = 0, scouted: bool = False) -> int:
        """How many proposals of each of a class's components are verified at least."""
        classes, area = self.classes or len(self.model.classes), pyramid.width * pyramid.height
        return self.model.rules.budget(area, self.sizes[owner][0], classes, self.effort, scouted)

    @cached_property
    def _parts(self) -> list[_Part]:
        return [
            _Part(owner, number, component)
            for owner, kind in enumerate(self.model.classes)
            for number, component in enumerate(kind.components)
        ]

    @cached_property
    def _targets(self) -> dict[_Part, Target]:
        return {
            part: Target(self.sizes[part.owner], votes.size, max(votes.radius))
            for part in self._parts
            if (votes := part.component.votes)
        }

    def _tiles(self, pyramid: Pyramid) -> list[Tile]:
        assert self.model.codebook
        targets, levels = list(self._targets.values()), self.model.rules.levels_per_octave
        return plan_tiles(pyramid, self.model.codebook, targets, levels)

    def _served(self, pyramid: Pyramid, tile: Tile) -> list[_Part]:
        levels = self.model.rules.levels_per_octave
        targets = self._targets.items()
        return [part for part, target in targets if target.is_seen(pyramid, tile.step, levels)]

    def _propose(self, part: _Part, by_tile: dict[int, Candidates], most: int | None) -> Candidates:
        peaks, rules = candidates.join(by_tile[tile] for tile in sorted(by_tile)), self.model.rules
        # A scout costs less than finding the repeats among so many angles.
        if part.component.scout or (most and part.component.orientations.turns):
            rows = candidates.best_first(peaks, "votes", most)
        else:  # repeats are seldom more than three in four
            peaks = candidates.best_first(peaks, "votes", 4 * most) if most else peaks
            rows = suppress(peaks, "votes", rules.same_proposal, max_turn=rules.same_angle)[:most]
        rows["owner"], rows["component"] = part.owner, part.number
        return rows

    def _by_class(self, per_part: Sequence[Candidates], score: str) -> list[Candidates]:
        if len(per_part) == len(self.model.classes):
            return list(per_part)
        remaining = iter(per_part)
        return [
            candidates.best_first(candidates.join(next(remaining) for _ in kind.components), score)
            for kind in self.model.classes
        ]
