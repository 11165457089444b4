"""From an image to its detections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.data.detections import Detections
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.io.images import ImageLike, read_image
from fasthough.model import Model
from fasthough.runtime.interrupts import interruptible
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.candidates import LOG_ODDS, budget, judge, propose, rivals, slide, survivors
from fasthough.search.scales import Sizes, Target, override, plan_tiles

_LINEAR_ODDS = 20.0  # log odds beyond this are compressed, so that scores never round into ties


@dataclass(frozen=True)
class Search:
    """A model and the options of one search. Call it on an image.

    Attributes:
        stride: if set, scan with the verifier in place of voting.
    """

    model: Model
    threshold: float | None = None
    min_size: float | None = None
    max_size: float | None = None
    stride: float | None = None
    workers: int = 1

    @interruptible
    def __call__(self, image: ImageLike) -> Detections:
        with stage("read"):
            pixels = read_image(image)
        with stage("halve"):
            pyramid = Pyramid(pixels)
        found = self.slide(pyramid) if self.stride else self.verify(pyramid, self.vote(pyramid))
        classes = zip(self.model.classes, found, strict=True)
        return self.report([survivors(one, pyramid, rows) for one, rows in classes])

    @property
    def sizes(self) -> list[Sizes]:
        return [
            override((one.min_size, one.max_size), self.min_size, self.max_size)
            for one in self.model.classes
        ]

    def plan(self, pyramid: Pyramid) -> list[tuple[Tile, list[int]]]:
        """The tiles to search, each with the numbers of the classes that it serves."""
        assert self.model.codebook
        targets = [
            Target(sizes, one.votes.size, max(one.votes.radius))
            for one, sizes in zip(self.model.classes, self.sizes, strict=True)
            if one.votes
        ]
        return plan_tiles(pyramid, self.model.codebook, targets, self.model.levels_per_octave)

    def vote(self, pyramid: Pyramid) -> list[Floats]:
        """Each class's (n, 9) proposals, best first."""
        classes, codebook, plan = self.model.classes, self.model.codebook, self.plan(pyramid)
        assert codebook

        def find_peaks(number: int) -> dict[int, Floats]:
            tile, served = plan[number]
            features = codebook.features(pyramid, tile)
            return {
                index: votes.peaks(features, number, classes[index].mixtures)
                for index in served
                if (votes := classes[index].votes)
            }

        tiles = map_threads(find_peaks, range(len(plan)), self.workers)
        return [propose([peaks[i] for peaks in tiles if i in peaks]) for i in range(len(classes))]

    def verify(self, pyramid: Pyramid, proposals: Sequence[Floats]) -> list[Floats]:
        """Each class's (n, 7) candidates."""
        candidates, extent = [], (pyramid.width, pyramid.height)
        for one, sizes, peaks in zip(self.model.classes, self.sizes, proposals, strict=True):
            first = budget(self.model.proposals, *extent, sizes[0], len(proposals))
            candidates.append(judge(one, pyramid, peaks, sizes, first, self.workers))
        return candidates

    def slide(self, pyramid: Pyramid) -> list[Floats]:
        assert self.stride
        classes = zip(self.model.classes, self.sizes, strict=True)
        return [slide(one, pyramid, sizes, self.stride, self.workers) for one, sizes in classes]

    def report(self, per_class: Sequence[Floats]) -> Detections:
        """Merge the classes' boxes, turn log odds into scores, and apply the threshold."""
        with stage("report"):
            rows, owners = rank_classes(per_class)
            scores = probability(rows[:, LOG_ODDS])
            thresholds = np.array([one.threshold for one in self.model.classes])
            kept = scores >= (thresholds[owners] if self.threshold is None else self.threshold)
            names = np.array([one.name for one in self.model.classes])
            return Detections(rows[kept, :4], scores[kept], names[owners[kept]])


def rank_classes(per_class: Sequence[Floats]) -> tuple[Floats, Ints]:
    """All rows, best first, and their classes' numbers. A rival reading of an object is demoted."""
    if len(per_class) == 1:
        return per_class[0], np.zeros(len(per_class[0]), int)
    rows = np.concatenate(per_class)
    owners = np.repeat(np.arange(len(per_class)), [len(part) for part in per_class])
    order = np.argsort(-rows[:, LOG_ODDS], kind="stable")
    rows, owners = rows[order], owners[order]
    winners = rivals(rows, owners)
    beaten = winners >= 0
    rows[beaten, LOG_ODDS] -= np.logaddexp(0, rows[winners[beaten], LOG_ODDS])
    order = np.argsort(-rows[:, LOG_ODDS], kind="stable")
    return rows[order], owners[order]


def probability(log_odds: Floats) -> Floats:
    excess = np.maximum(np.abs(log_odds) - _LINEAR_ODDS, 0)
    return 1 / (1 + np.exp(np.sign(log_odds) * (excess - np.log1p(excess)) - log_odds))
