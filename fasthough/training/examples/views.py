"""Views of the training objects: the only source of variety that training adds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Ints, Mask
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.patches import TURN, correct
from fasthough.training.tuning import Jitter, Sampling
from fasthough.verify.hog import PyramidHog


class Symmetry(NamedTuple):
    """A turn in degrees, after a flip from left to right if `mirrored`."""

    angle: float = 0.0
    mirrored: bool = False


def reoriented(
    rows: Candidates, angle: Floats | float, mirrored: Mask | bool = False
) -> Candidates:
    """The same rectangles, with their own frames turned (then flipped) as their patches see it.

    After about a quarter turn, width and height change places.
    """
    turned = rows.copy()
    turned["angle"] = boxes.wrapped(rows["angle"] + np.where(rows["mirrored"], -1, 1) * angle)
    turned["mirrored"] ^= np.asarray(mirrored, bool)
    across = np.rint(np.asarray(angle) / 90) % 2 == 1
    turned["width"] = np.where(across, rows["height"], rows["width"])
    turned["height"] = np.where(across, rows["width"], rows["height"])
    return turned


@dataclass(frozen=True, eq=False)
class Views:
    """Windows on images. Each keeps its source's fold, so that no copy leaks into a test.

    Attributes:
        pyramids: the images.
        sources, folds: (n,) the image that each view shows, and the fold that holds it out.
        placements: (n,) where it lies there.
    """

    pyramids: Sequence[Pyramid]
    sources: Ints
    folds: Ints
    placements: Candidates

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(
            self.pyramids, self.sources[rows], self.folds[rows], self.placements[rows]
        )

    @property
    def room(self) -> float:
        """How far their images usually reach beyond them, as a share of a side."""
        xyxy = candidates.upright_boxes(self.placements)
        extents = np.array(
            [(self.pyramids[n].width, self.pyramids[n].height) for n in self.sources]
        )
        beyond = np.hstack([xyxy[:, :2], extents - xyxy[:, 2:]])
        return float(np.median(beyond / np.tile(boxes.sides(xyxy), 2)))

    def moved_to(self, placements: Candidates) -> Self:
        return type(self)(self.pyramids, self.sources, self.folds, placements)

    def reshaped(self, aspect: float) -> Self:
        """Each with its centre and size, and this width over height."""
        placements, sizes = self.placements.copy(), candidates.sizes(self.placements)
        placements["width"], placements["height"] = sizes * aspect**0.5, sizes / aspect**0.5
        return self.moved_to(placements)

    def repeated(
        self, count: int, symmetries: Sequence[Symmetry], rng: np.random.Generator
    ) -> Self:
        """`count` views, of all these evenly, each in one of the forms that look the same."""
        turns = np.arange(count)
        sources = rng.permutation(len(self))[turns % len(self)]
        forms = np.array(symmetries)[(turns // len(self) + sources) % len(symmetries)]
        order = np.argsort(sources, kind="stable")
        views = self[sources[order]]
        return views.moved_to(reoriented(views.placements, *forms[order].T))

    def jittered(
        self, jitter: Jitter, rng: np.random.Generator, scale: Floats | float = 1.0
    ) -> Self:
        """Each a little off, as a search would meet it. `scale` may differ from view to view."""
        errors = rng.normal(0, deviations(jitter), (len(self), TURN + 1)) * np.reshape(
            scale, (-1, 1)
        )
        placements = self.placements.copy()
        correct(placements, errors)
        return self.moved_to(placements)

    def strays(
        self, count: int, symmetries: Sequence[Symmetry], jitter: Jitter, rng: np.random.Generator
    ) -> tuple[Self, Floats]:
        """`count` views that are off by anything up to the jitter, and the correction of each."""
        is_tight = self.room < Sampling.tight_room
        targets = (self._reflected() if is_tight else self).repeated(count, symmetries, rng)
        views = targets.jittered(jitter, rng, rng.uniform(0.2, 1.3, count))
        return views, views.corrections(targets.placements)

    def corrections(self, targets: Candidates) -> Floats:
        """(n, 5) what would take each view to its target; see `kernels.patches`."""
        own, hand = self.placements, np.where(self.placements["mirrored"], -1, 1)
        offsets = (candidates.centres(targets) - candidates.centres(own)) @ [1, 1j]
        offsets *= np.exp(-1j * np.radians(own["angle"]))
        shifts = np.column_stack([hand * offsets.real, offsets.imag]) / candidates.sides(own)
        stretches = np.log(candidates.sides(targets) / candidates.sides(own))
        turns = hand * boxes.wrapped(targets["angle"] - own["angle"])
        return np.column_stack([shifts, stretches, turns])

    def features(self, hog: PyramidHog, rng: np.random.Generator | None = None) -> Floats:
        """(n, cells, 16). With `rng` each lies off the grid of blocks, as after a local search."""
        phases = rng.uniform(-2, 2, (len(self), 2)) if rng else np.zeros((len(self), 2))
        parts = (
            hog.features(image, self.placements[own], phases[own]) for image, own in self.by_image()
        )
        return np.concatenate([np.empty((0, len(hog.cells), CHANNELS), np.float32), *parts])

    def _reflected(self) -> Self:
        """On images that go on as their mirror images. Otherwise a view's error could be read from
        where a tight crop ends, which no scene will show."""
        margins = candidates.sizes(self.placements) / 2
        pyramids, placements = [], self.placements.copy()
        for row, source, margin in zip(placements, self.sources, margins, strict=True):
            pyramid, (x, y) = self.pyramids[source].reflected(margin)
            pyramids.append(pyramid)
            row["x"], row["y"] = row["x"] + x, row["y"] + y
        return type(self)(pyramids, np.arange(len(self)), self.folds, placements)

    def by_image(self) -> Iterator[tuple[Pyramid, slice]]:
        """Each run of views that show one image."""
        start = 0
        for source, run in groupby(self.sources.tolist()):
            yield self.pyramids[source], slice(start, start := start + len(list(run)))


def deviations(jitter: Jitter) -> Floats:
    """(5,) of each column of a correction."""
    return np.repeat(jitter, [2, 2, 1])
