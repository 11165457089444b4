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
from fasthough.kernels.parts import Sizes
from fasthough.model import Model
from fasthough.runtime.checks import Checked
from fasthough.runtime.interrupts import interruptible
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.narrowing import Region, overlapping, region_of, voters_for
from fasthough.search.proposing import Proposing
from fasthough.search.report import report
from fasthough.search.scales import override
from fasthough.search.scanning import scan
from fasthough.search.suppression import decide, distinct, uncrowded
from fasthough.search.verification import Verification


class Stages(NamedTuple):
    """What a search made of one image.

    Attributes:
        proposals: by part, best first.
        candidates: the scored boxes, before suppression.
        reported: the candidate behind each of `found`.
    """

    proposals: Candidates
    candidates: Candidates
    reported: Candidates
    found: Detections


@dataclass(frozen=True)
class Search(Checked):
    """A model and the options of one search. Call it on an image.

    Each stage serves all classes in a few compiled calls.

    Attributes:
        threshold: one for all classes, one for each, or None for their own.
        stride: if set, scan with the verifier in place of voting.
        effort: how many times the usual number of proposals to verify.
        classes: how many share those proposals, if the model is only a part of another.
        refine: after a scan, verify the best windows as if they were proposals.
        wanted: the numbers of the classes to report, if not all.
        region: where to look, if not everywhere.
        mining: take only as many peaks as a scout would see, even where there is none.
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
    mining: bool = False

    @interruptible
    def __call__(self, image: ImageLike) -> Detections:
        with stage("read"):
            pixels = read_image(image)
        with stage("halve"):
            pyramid = Pyramid(pixels, self.workers)
        return self.run(pyramid).found

    def run(self, pyramid: Pyramid, described: Sequence[Features] | None = None) -> Stages:
        """Every stage in turn. `described` are the features of the tiles, if they are known."""
        if self.wanted and described is None and self.model.codebook:  # the rivals need them too
            describe = partial(self.model.codebook.features, pyramid)
            described = map_threads(describe, self._proposing(pyramid).tiles, self.workers)
        proposals = self.propose(pyramid, described)
        scored = self.verify(pyramid, proposals)
        found, reported = self.conclude(pyramid, scored)
        if self.wanted and len(reported):
            scored = candidates.join([scored, self._rivals(pyramid, described or [], reported)])
            found, reported = self.conclude(pyramid, scored)
        return Stages(proposals, scored, reported, found)

    def plan(self, pyramid: Pyramid) -> list[tuple[Tile, list[int]]]:
        """The tiles to search, each with the numbers of the classes that it serves."""
        work, owners = self._proposing(pyramid), self.model.parts.owners
        return [(tile, sorted({owners[part] for part in work.served(tile)})) for tile in work.tiles]

    def peaks(self, pyramid: Pyramid, described: Sequence[Features] | None = None) -> Candidates:
        """The peaks that each component's scout passes; or a sliding window's windows."""
        if not self.stride:
            return self._proposing(pyramid).peaks(described)
        options = (self.stride, self.region, self.workers)
        return candidates.join(
            scan(self.model.parts, part, pyramid, self.sizes[owner], *options)
            for part, owner in enumerate(self.model.parts.owners)
            if self._is_wanted(owner)
        )

    def propose(self, pyramid: Pyramid, described: Sequence[Features] | None = None) -> Candidates:
        """`peaks` by part and best first, without near repeats."""
        peaks = self.peaks(pyramid, described)
        if self.stride and not self.refine:
            return peaks
        with stage("propose"):
            rules = self.model.rules
            rows = distinct(peaks, "scout", rules)
            if len(self.model.classes) > rules.most_rivals:
                rows = uncrowded(rows, rules)
            rows["proposal"] = np.arange(len(rows))
            return rows

    def vote(self, pyramid: Pyramid) -> list[Candidates]:
        """Each class's proposals, best first."""
        return self.by_class(self.propose(pyramid), "scout")

    def verify(self, pyramid: Pyramid, proposals: Candidates) -> Candidates:
        """The candidates that come of the proposals that are worth scoring."""
        if self.stride and not self.refine:
            return proposals
        return self.verification(pyramid).run(proposals, self._budgets(pyramid))

    def verification(self, pyramid: Pyramid) -> Verification:
        """The second stage, whose steps can be called one by one."""
        parts, rules = self.model.parts, self.model.rules
        return Verification(parts, rules, pyramid, self._part_sizes, self.workers)

    def conclude(self, pyramid: Pyramid, scored: Candidates) -> tuple[Detections, Candidates]:
        """The detections that candidates with `log_odds` come to, and the candidate behind each."""
        image = (float(pyramid.width), float(pyramid.height))
        with stage("suppress"):
            survivors = decide(self.model, scored, image)
        with stage("report"):
            return report(self.model, survivors, image, self._thresholds, self.region)

    def by_class(self, rows: Candidates, score: str) -> list[Candidates]:
        rows = candidates.best_first(rows, score)
        return [rows.compress(rows["owner"] == owner) for owner in range(len(self.model.classes))]

    def budget(self, pyramid: Pyramid, owner: int = 0) -> int:
        """How many proposals of each of a class's components are verified at least."""
        area = self.region.worth(pyramid) if self.region else pyramid.width * pyramid.height
        effort = self.effort / len(self.model.classes[owner].components) ** 0.5
        return self.model.rules.budget(area, self.sizes[owner][0], self._classes, effort)

    @cached_property
    def sizes(self) -> list[Sizes]:
        """The range that is searched for each class."""
        return [
            override((kind.min_size, kind.max_size), self.min_size, self.max_size)
            for kind in self.model.classes
        ]

    @cached_property
    def _part_sizes(self) -> Floats:
        return np.array([self.sizes[owner] for owner in self.model.parts.owners])

    @property
    def _classes(self) -> int:
        return self.classes or len(self.model.classes)

    @property
    def _thresholds(self) -> Floats:
        """Each class's. No score reaches that of a class that is not wanted."""
        least, count = self.model.thresholds, len(self.model.classes)
        least = least if self.threshold is None else np.full(count, self.threshold, float)
        return (
            np.where([*map(self._is_wanted, range(count))], least, np.inf) if self.wanted else least
        )

    def _is_wanted(self, owner: int) -> bool:
        return not self.wanted or owner in self.wanted

    def _budgets(self, pyramid: Pyramid) -> list[int]:
        return [self.budget(pyramid, owner) for owner in self.model.parts.owners]

    def _proposing(self, pyramid: Pyramid) -> Proposing:
        parts, rules = self.model.parts, self.model.rules
        depth = rules.depth * self.effort / max(self._classes, len(parts)) ** rules.sharing
        wishes = [
            (
                self.sizes[owner],
                depth * (part.scout.depth if part.scout else self.mining),
                self._is_wanted(owner),
            )
            for owner, part in zip(parts.owners, parts.components, strict=True)
        ]
        lift = rules.lifted(bool(self.min_size), self.model.turns)
        return Proposing(self.model, pyramid, wishes, lift, self.region, self.workers)

    def _rivals(
        self, pyramid: Pyramid, described: Sequence[Features], claims: Candidates
    ) -> Candidates:
        """What the classes that are not wanted make of the objects that the wanted ones claim."""
        others = frozenset(range(len(self.model.classes))).difference(self.wanted or ())
        search = replace(
            self, wanted=others, region=region_of(claims) if self.stride else self.region
        )
        nearby = (voters_for(claims, features, self.model.parts.radius) for features in described)
        proposals = search.propose(
            pyramid, [features for features in nearby if len(features.points)]
        )
        return search.verify(pyramid, overlapping(proposals, claims))
