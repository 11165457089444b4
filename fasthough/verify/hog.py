"""Pyramid HOG: what the verifier sees of a box."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import BLOCK, CHANNELS, OFFSET, integral_histograms
from fasthough.kernels.parts import Box, Grid
from fasthough.kernels.patches import patch_frames
from fasthough.kernels.warp import ACROSS, DOWN
from fasthough.kernels.windows import window_features
from fasthough.runtime.checks import Checked, own_array, require, require_number
from fasthough.runtime.profiling import stage


@dataclass(frozen=True, eq=False)
class PyramidHog(Checked):
    """Grids of histograms over a box and its surroundings, each twice as coarse as the last.

    Attributes:
        across, down: the cells of the finest grid.
        levels: how many grids. The last is one cell.
        context: the share of the box's side that the window adds on each side.
        cell_pixels: the side of a finest cell once the window is rendered.
        leeway: pixels rendered around the window, within which local search can move.
        bank: (8, 16) what each channel measures; see `kernels.histograms`.
        contrast_floor: is added to the contrast that gradients are divided by.
    """

    across: int
    down: int
    levels: int
    context: float
    cell_pixels: float
    leeway: float
    bank: Floats
    contrast_floor: float

    def __post_init__(self) -> None:
        require_number("cells across", self.across, 1, 64, whole=True)
        require_number("cells down", self.down, 1, 64, whole=True)
        require(self.across * self.down <= 256, "a window has at most 256 cells")
        require_number("context", self.context, 0, 1)
        require_number("cell_pixels", self.cell_pixels, BLOCK, 16)
        require_number("leeway", self.leeway, 0, 32)
        require_number("levels", self.levels, 2, 8, whole=True)
        require_number("contrast_floor", self.contrast_floor, 0.01, 1e4)
        own_array(self, "bank", np.float32, (OFFSET + 1, CHANNELS), 1e3)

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

    @cached_property
    def patch_blocks(self) -> tuple[int, int]:
        across, down = (
            round((n * self.cell_pixels + 2 * self.leeway) / BLOCK) for n in self._counts
        )
        return across, down

    @cached_property
    def box(self) -> Box:
        """Where a candidate lies in its patch."""
        (x, y), (width, height) = np.multiply(self.patch_blocks, BLOCK / 2), self.box_pixels / 2
        return float(x - width), float(y - height), float(x + width), float(y + height)

    @property
    def grid(self) -> Grid:
        return self.cells, float(self.context)

    def features(
        self, pyramid: Pyramid, rows: Candidates | Floats, phases: Floats | None = None
    ) -> Floats:
        """(n, cells, 16) features of candidates, or of (n, 4) upright boxes.

        Args:
            phases: (n, 2) pixels by which each lies off the middle of its patch.
        """
        frames = self.frames(rows if rows.dtype.names else candidates.from_boxes(rows))
        windows = np.full((len(frames), 4), self.box)
        if phases is not None:
            frames[:, :ACROSS] -= (
                phases[:, :1] * frames[:, ACROSS:DOWN] + phases[:, 1:] * frames[:, DOWN:]
            )
            windows += np.tile(phases, 2)
        return window_features(
            self.integrals(pyramid, frames, self.patch_blocks), windows, self.grid
        )

    def frames(self, rows: Candidates) -> Floats:
        """(n, 6) where to render the patch around each candidate."""
        require(rows.dtype == candidates.CANDIDATE and rows.ndim == 1, "these are not candidates")
        return patch_frames(np.ascontiguousarray(rows), self.box)

    def integrals(self, pyramid: Pyramid, frames: Floats, blocks: tuple[int, int]) -> Floats:
        with stage("patches"):
            planes = pyramid.render(frames, blocks[0] * BLOCK + 3, blocks[1] * BLOCK + 2)
        with stage("histograms"):
            image, floor = (pyramid.width, pyramid.height), float(self.contrast_floor)
            return integral_histograms(planes, frames, blocks, image, self.bank, floor)

    @property
    def _counts(self) -> tuple[int, int]:
        return self.across, self.down

    @cached_property
    def _levels(self) -> list[list[tuple[int, int, int, int]]]:
        levels = []
        for rank in range(self.levels):
            parts = [-(-n // 2**rank) if rank < self.levels - 1 else 1 for n in self._counts]
            xs, ys = (
                np.linspace(0, n, count + 1).round().astype(int)
                for n, count in zip(self._counts, parts, strict=True)
            )
            levels.append([(x1, y1, x2, y2) for x1, x2 in pairwise(xs) for y1, y2 in pairwise(ys)])
        return levels
