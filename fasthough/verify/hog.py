"""Pyramid HOG: what the verifier sees of a box."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fasthough.data.arrays import Floats, Ints, aligned
from fasthough.features.pyramid import Pyramid
from fasthough.kernels import histograms
from fasthough.kernels.histograms import BLOCK, CHANNELS, integral_histograms
from fasthough.kernels.windows import window_features
from fasthough.runtime.checks import Checked, require, require_number
from fasthough.runtime.profiling import stage

LEVELS = 4
UNSIGNED, SIGNED, LIGHTNESS, HUES = slice(0, 9), slice(9, 13), 13, slice(14, 16)


def _channel_bank() -> Floats:
    """Nine unsigned orientations, four signed ones, lightness and two opponent colours."""
    bank = np.zeros((8, CHANNELS))
    for lanes, turn, cut in [(UNSIGNED, np.pi, np.cos(np.pi / 9)), (SIGNED, 2 * np.pi, 0.05)]:
        count = lanes.stop - lanes.start
        angles = np.arange(count) * turn / count
        bank[[histograms.COS, histograms.SIN], lanes] = np.cos(angles) / cut, np.sin(angles) / cut
        bank[histograms.GAIN, lanes] = cut / (1 - cut) * count / 36
    bank[histograms.UNSIGNED, UNSIGNED] = 1
    opponents = np.array([[1 / 3, 1 / 2, -1 / 4], [1 / 3, -1 / 2, -1 / 4], [1 / 3, 0, 1 / 2]])
    bank[histograms.RED : histograms.OFFSET, LIGHTNESS:] = opponents / (255 * BLOCK**2)
    bank[histograms.OFFSET, HUES] = 0.5 / BLOCK**2
    return aligned(bank, np.float32)


BANK = _channel_bank()


@dataclass(frozen=True, eq=False)
class PyramidHog(Checked):
    """Four grids of histograms over a box and its surroundings, each twice as coarse as the last.

    Attributes:
        across, down: the cells of the finest grid.
        context: the share of the box's side that the window adds on each side.
        cell_pixels: the side of a finest cell once the window is rendered.
        leeway: pixels rendered around the window, within which local search can move.
    """

    across: int
    down: int
    context: float
    cell_pixels: float
    leeway: float

    def __post_init__(self) -> None:
        require_number("cells across", self.across, 1, 64, whole=True)
        require_number("cells down", self.down, 1, 64, whole=True)
        require(self.across * self.down <= 256, "a window has at most 256 cells")
        require_number("context", self.context, 0, 1)
        require_number("cell_pixels", self.cell_pixels, BLOCK, 16)
        require_number("leeway", self.leeway, BLOCK, 32)

    @cached_property
    def cells(self) -> Ints:
        """(cells, 4) rectangles of the finest grid: finest level first, the whole window last."""
        return np.array([cell for level in self._levels for cell in level], np.int32)

    @cached_property
    def level_weights(self) -> Floats:
        """(cells,) the paper's 2^(l - 1), with l = 1 the coarsest, for means in place of sums."""
        return np.array(
            [0.5**rank / len(level) for rank, level in enumerate(self._levels) for _ in level]
        )

    @cached_property
    def box_pixels(self) -> Floats:
        """The width and height that a box is rendered at."""
        return np.array([self.across, self.down]) * self.cell_pixels / (1 + 2 * self.context)

    @property
    def layout(self) -> tuple[Ints, float]:
        return self.cells, float(self.context)

    def features(self, pyramid: Pyramid, xyxy: Floats, around: Floats | None = None) -> Floats:
        """(n, cells, 16) features of (n, 4) boxes, in patches rendered `around` them or others."""
        frames = self.frames(xyxy if around is None else around)
        integrals = self.integrals(pyramid, frames, self.patch_blocks)
        return window_features(integrals, frames, np.ascontiguousarray(xyxy, float), self.layout)

    def frames(self, xyxy: Floats) -> Floats:
        """(n, 4) where to render the patch around each box."""
        return np.einsum("nb,bf->nf", xyxy, self._box_to_frame, order="C")

    @staticmethod
    def integrals(pyramid: Pyramid, frames: Floats, blocks: tuple[int, int]) -> Floats:
        with stage("patches"):
            planes = pyramid.render(frames, blocks[0] * BLOCK + 3, blocks[1] * BLOCK + 2)
        with stage("histograms"):
            return integral_histograms(
                planes, frames, blocks, (pyramid.width, pyramid.height), BANK
            )

    @cached_property
    def patch_blocks(self) -> tuple[int, int]:
        across, down = (round((n * self.cell_pixels + 2 * self.leeway) / BLOCK) for n in self._grid)
        return across, down

    @property
    def _grid(self) -> tuple[int, int]:
        return self.across, self.down

    @cached_property
    def _box_to_frame(self) -> Floats:
        steps = np.vstack([-np.eye(2), np.eye(2)]) / self.box_pixels
        centres = np.vstack([np.eye(2), np.eye(2)]) / 2
        return np.hstack([centres - steps * (np.array(self.patch_blocks) * BLOCK / 2 + 1), steps])

    @cached_property
    def _levels(self) -> list[list[tuple[int, int, int, int]]]:
        levels = []
        for rank in range(LEVELS):
            parts = [-(-n // 2**rank) if rank < LEVELS - 1 else 1 for n in self._grid]
            xs, ys = (
                np.linspace(0, n, count + 1).round().astype(int)
                for n, count in zip(self._grid, parts, strict=True)
            )
            levels.append([(x1, y1, x2, y2) for x1, x2 in pairwise(xs) for y1, y2 in pairwise(ys)])
        return levels
