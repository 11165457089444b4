"""From an image to its detections. Detecting, explaining, mining and calibrating all run this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats
from fasthough.data.detections import Detections
from fasthough.features.codebook import Features
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.io.images import ImageLike, read_image
from fasthough.model import Model
from fasthough.model.component import Component
from fasthough.runtime.interrupts import interruptible
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.narrowing import Region, overlapping, region_of, voters_for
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
        threshold: one for all classes, one for each, or None for their own.
        stride: if set, scan with the verifier in place of voting.
        effort: how many times the usual number of proposals to verify.
        classes: how many share those proposals, if the model is only a part of another.
        refine: after a scan, search around the best windows.
        wanted: the numbers of the classes to report, if not all.
        region: where to look, if not everywhere.
    """

    model: Model
    threshold: float | tuple[float, ...] | None = None
    min_size: float | None = None
    max_size: float | None = None
    stride: float | None = None
    workers: int = 1
    effort: float = 1.0
    classes: int | None = None
    refine: bool = False
    wanted: frozenset[int] | None = None
    region: Region | None = None

    @interruptible
    def __call__(self, image: ImageLike) -> Detections:
        with stage("read"):
            pixels = read_image(image)
        with stage("halve"):
            pyramid = Pyramid(pixels)
        return self.run(pyramid).found

    def run(self, pyramid: Pyramid, described: Sequence[Features] | None = None) -> Stages:
        """Every stage in turn. `described` are the features of the tiles, if they are known."""
        if self.wanted and described is None and self.model.codebook:  # the rivals need them too
            describe = partial(self.model.codebook.features, pyramid)
            described = map_threads(describe, self._tiles(pyramid), self.workers)
        proposals = self.vote(pyramid, described)
        stages = self._conclude(pyramid, proposals, self.verify(pyramid, proposals))
        if self.wanted and len(stages.reported):
            rivals = self._rivals(pyramid, described or [], stages.reported)
            scored = [candidates.join(both) for both in zip(stages.candidates, rivals, strict=True)]
            return self._conclude(pyramid, proposals, scored)
        return stages

    def _rivals(
        self, pyramid: Pyramid, described: Sequence[Features], claims: Candidates
    ) -> list[Candidates]:
        """What the classes that are not wanted make of the objects that the wanted ones claim."""
        others = frozenset(range(len(self.model.classes))).difference(self.wanted or ())
        search = replace(
            self, wanted=others, region=region_of(claims) if self.stride else self.region
        )
        nearby = (voters_for(claims, features, self._radius) for features in described)
        proposals = search.vote(pyramid, [features for features in nearby if len(features.points)])
        return search.verify(pyramid, [overlapping(rows, claims) for rows in proposals])

    def _conclude(
        self, pyramid: Pyramid, proposals: list[Candidates], scored: list[Candidates]
    ) -> Stages:
        image = (float(pyramid.width), float(pyramid.height))
        with stage("suppress"):
            survivors = [
                suppress(rows, "log_odds", kind.max_iou, kind.max_inside, image=image)
                for kind, rows in zip(self.model.classes, scored, strict=True)
            ]
        with stage("report"):
            ranked = rank_classes(survivors, self.model.rules.same_object, image)
            found, reported = report(self.model, ranked, image, self._thresholds, self.region)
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
                rows = work.slide(self.stride, self.region)
                if self.refine:
                    rows = work.refine_best(rows, self.budget(pyramid, owner))
                rows["owner"], rows["component"] = owner, number
            else:
                own, budget = proposals[owner], self.budget(pyramid, owner, bool(component.scout))
                own = own.compress(own["component"] == number)
                rows = work.run(own, budget)
            per_part.append(rows)
        return self._by_class(per_part, "log_odds")

    def budget(self, pyramid: Pyramid, owner: int = 0, scouted: bool = False) -> int:
        """How many proposals of each of a class's components are verified at least."""
        classes = self.classes or len(self.model.classes)
        area = self.region.worth(pyramid) if self.region else pyramid.width * pyramid.height
        return self.model.rules.budget(area, self.sizes[owner][0], classes, self.effort, scouted)

    @cached_property
    def _thresholds(self) -> Floats:
        """Each class's. No score reaches that of a class that is not wanted."""
        least = self.model.thresholds if self.threshold is None else self.threshold
        numbers = range(len(self.model.classes))
        return np.where([self._is_wanted(owner) for owner in numbers], least, np.inf)

    def _is_wanted(self, owner: int) -> bool:
        return not self.wanted or owner in self.wanted

    @cached_property
    def _parts(self) -> list[_Part]:
        return [part for part in self._all_parts if self._is_wanted(part.owner)]

    @cached_property
    def _all_parts(self) -> list[_Part]:
        return [
            _Part(owner, number, component)
            for owner, kind in enumerate(self.model.classes)
            for number, component in enumerate(kind.components)
        ]

    @cached_property
    def _targets(self) -> dict[_Part, Target]:
        return {
            part: Target(self.sizes[part.owner], votes.size, max(votes.radius))
            for part in self._all_parts  # so that the levels lie where the full search has them
            if (votes := part.component.votes)
        }

    @cached_property
    def _radius(self) -> int:
        return max(target.radius for target in self._targets.values())

    def _tiles(self, pyramid: Pyramid) -> list[Tile]:
        assert self.model.codebook
        targets, levels = list(self._targets.values()), self.model.rules.levels_per_octave
        tiles = plan_tiles(pyramid, self.model.codebook, targets, levels)
        if self.region:
            reach = (self._radius, self.model.codebook.halo)
            tiles = [cut for tile in tiles if (cut := self.region.part_of(tile, *reach))]
        return [tile for tile in tiles if self._served(pyramid, tile)] if self.wanted else tiles

    def _served(self, pyramid: Pyramid, tile: Tile) -> list[_Part]:
        levels = self.model.rules.levels_per_octave
        targets = ((part, self._targets[part]) for part in self._parts)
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
        if len(per_part) == len(self.model.classes) and not self.wanted:
            return list(per_part)
        remaining = iter(per_part)
        return [
            candidates.best_first(candidates.join(next(remaining) for _ in kind.components), score)
            if self._is_wanted(owner)
            else candidates.join([])
            for owner, kind in enumerate(self.model.classes)
        ]
