"""Judge boxes: search around proposals, or scan a whole image."""

import math
from dataclasses import dataclass

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import BLOCK
from fasthough.kernels.windows import local_search, scan
from fasthough.runtime.checks import require, require_number
from fasthough.runtime.profiling import stage
from fasthough.verify.hog import PyramidHog
from fasthough.verify.svm import ExactSvm, TableSvm

# Shifts of x1, y1, x2, y2 that change x, y, scale and aspect.
_DIRECTIONS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.7, -0.7, 0.7, 0.7], [-0.7, 0.7, 0.7, -0.7]])
# Each round's step, as a share of the box's side, and the score below which a box drops out.
_ROUNDS = [(0.06, -1.4), (0.04, -0.9), (0.025, -0.6)]
MOVES = np.array([[*(way * step), least] for step, least in _ROUNDS for way in _DIRECTIONS])
_SCAN_FLOOR = -1.2  # windows further beyond the margin than this are not reported
_SCAN_PIXELS = 512  # rendered at a time, along each axis


@dataclass(frozen=True, eq=False)
class Verifier:
    """One class's window classifier.

    Attributes:
        aspect: the median width over height of the training boxes, at which `scan` looks.
        exact: if kept, gives the final score of each box that `refine` returns.
    """

    hog: PyramidHog
    svm: TableSvm
    aspect: float
    exact: ExactSvm | None = None

    def __post_init__(self) -> None:
        require_number("aspect", self.aspect, 1e-3, 1e3)
        cells = len(self.hog.cells)
        require(len(self.svm.slopes) == cells, "the SVM's table does not fit the window's cells")
        require(not self.exact or len(self.exact.scales) == cells, "support vectors do not fit")

    def refine(self, pyramid: Pyramid, xyxy: Floats, sizes: tuple[float, float]) -> Floats:
        """(n, 5) the best box near each of (n, 4) proposals, and its score."""
        xyxy = np.ascontiguousarray(xyxy, float)
        frames = self.hog.frames(xyxy)
        integrals = self.hog.integrals(pyramid, frames, self.hog.patch_blocks)
        with stage("search") as timing:
            found, scored = local_search(
                integrals, frames, xyxy, self.hog.layout, self.svm.table, MOVES, sizes
            )
            timing.count("windows", scored)
        if self.exact:
            found[:, 4] = self.exact.decision_function(
                self.hog.features(pyramid, found[:, :4], xyxy)
            )
        return found

    def scan(self, pyramid: Pyramid, size: float, stride: float) -> Floats:
        """(n, 5) boxes of one size, `stride` of their sides apart, that score above a floor."""
        sides = size * np.sqrt([self.aspect, 1 / self.aspect])
        pixel = sides / self.hog.box_pixels
        xs, ys = (
            _centres(length, side, stride, _SCAN_PIXELS * step)
            for length, side, step in zip(
                (pyramid.width, pyramid.height), sides, pixel, strict=True
            )
        )
        found: list[Floats] = [np.empty((0, 5))]
        for x in xs:
            for y in ys:
                centres = np.column_stack([x.repeat(len(y)), np.tile(y, len(x))])
                found.append(self._score_all(pyramid, boxes.around(centres, sides), pixel))
        return np.concatenate(found)

    def _score_all(self, pyramid: Pyramid, xyxy: Floats, pixel: Floats) -> Floats:
        """Score boxes that run from the top left to the bottom right, in one shared histogram."""
        frame = self.hog.frames(xyxy[:1])
        extra = np.ceil((xyxy[-1, :2] - xyxy[0, :2]) / pixel / BLOCK).astype(int)
        across, down = (extra + self.hog.patch_blocks).tolist()
        integrals = self.hog.integrals(pyramid, frame, (across, down))
        with stage("scan") as timing:
            scores = scan(integrals, frame, xyxy, self.hog.layout, self.svm.table)
            timing.count("windows", len(scores))
            kept = scores > _SCAN_FLOOR
            return np.column_stack([xyxy[kept], scores[kept]])


def _centres(length: int, side: float, stride: float, run: float) -> list[Floats]:
    """Window centres along one axis, in runs of about `run` pixels. A window may overhang."""
    room = length - 0.7 * side
    if room < 0:
        return []
    count = math.floor(room / (side * stride)) + 1
    centres = length / 2 + (np.arange(count) - (count - 1) / 2) * side * stride
    return np.array_split(centres, min(count, math.ceil(room / run + 1e-9)))
