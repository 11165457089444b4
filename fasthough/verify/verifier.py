"""A component's second stage, which `kernels.score` runs on proposals; or a scan of an image."""

import math
from dataclasses import dataclass

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import BLOCK, CHANNELS
from fasthough.kernels.parts import Table
from fasthough.kernels.windows import scan
from fasthough.runtime.checks import Checked, own_array, require, require_number
from fasthough.runtime.profiling import stage
from fasthough.verify.examiner import Examiner
from fasthough.verify.hog import PyramidHog
from fasthough.verify.svm import ExactSvm, TableSvm

_SCAN_PIXELS = 512  # rendered at a time, along each axis


@dataclass(frozen=True, eq=False)
class Verifier(Checked):
    """One component's window classifier.

    Attributes:
        aspect: the median width over height of the training boxes, at which `scan` looks.
        moves: (m, 5) what local search tries; see `kernels.windows.local_search`.
        scan_floor: `scan` reports no window that scores less.
        exact: if kept, gives the final score of each candidate that is moved.
        examiner: if any, moves candidates in place of local search, and shares in their score.
    """

    hog: PyramidHog
    svm: TableSvm
    aspect: float
    moves: Floats
    scan_floor: float
    exact: ExactSvm | None = None
    examiner: Examiner | None = None

    def __post_init__(self) -> None:
        require_number("aspect", self.aspect, 1e-3, 1e3)
        own_array(self, "moves", np.float64, (range(1, 65), 5))
        require(abs(self.moves[:, :4]).max() <= 0.25, "a move of local search is too long")
        cells = len(self.hog.cells)
        require(len(self.svm.slopes) == cells, "the SVM's table does not fit the window's cells")
        require(not self.exact or len(self.exact.scales) == cells, "support vectors do not fit")
        inputs = self.hog.across * self.hog.down * CHANNELS
        require(
            not self.examiner or self.examiner.machine.takes(inputs), "the examiner does not fit"
        )

    @property
    def table(self) -> Table:
        return self.svm.table

    def scan(self, pyramid: Pyramid, size: float, stride: float) -> Candidates:
        """The upright boxes of one size, `stride` of their sides apart, that pass the floor."""
        sides = size * np.sqrt([self.aspect, 1 / self.aspect])
        pixel = sides / self.hog.box_pixels
        xs, ys = (
            _centres(length, side, stride, _SCAN_PIXELS * step)
            for length, side, step in zip(
                (pyramid.width, pyramid.height), sides, pixel, strict=True
            )
        )
        grids = (np.column_stack([x.repeat(len(y)), np.tile(y, len(x))]) for x in xs for y in ys)
        return candidates.join(self._score_all(pyramid, centres, sides) for centres in grids)

    def _score_all(self, pyramid: Pyramid, centres: Floats, sides: Floats) -> Candidates:
        """Score boxes that run from the top left to the bottom right, in one shared histogram."""
        hog = self.hog
        shifts = (centres - centres[0]) * (hog.box_pixels / sides)
        across, down = (np.ceil(shifts[-1] / BLOCK).astype(int) + hog.patch_blocks).tolist()
        frame = hog.frames(candidates.place(centres[:1], sides))
        integrals = hog.integrals(pyramid, frame, (across, down))
        with stage("scan") as timing:
            scores = scan(integrals, np.tile(shifts, 2) + hog.box, hog.grid, self.svm.table)
            timing.count("windows", len(scores))
            kept = scores > self.scan_floor
            rows = candidates.place(centres[kept], sides)
            rows["verifier"] = scores[kept]
            return rows


def _centres(length: int, side: float, stride: float, run: float) -> list[Floats]:
    """Window centres along one axis, in runs of about `run` pixels. A window may overhang."""
    room = length - 0.7 * side
    if room < 0:
        return []
    count = math.floor(room / (side * stride)) + 1
    centres = length / 2 + (np.arange(count) - (count - 1) / 2) * side * stride
    return np.array_split(centres, min(count, math.ceil(room / run + 1e-9)))
