"""An image at any scale, cut into tiles small enough to stay in cache."""

import copy
import math
from typing import NamedTuple, Self

import numpy as np

from fasthough.data.arrays import Bytes, Floats
from fasthough.io.images import MAX_PIXELS
from fasthough.kernels.resample import MIN_WIDTH, OCTAVES, halve, resample
from fasthough.runtime.checks import require

TILE_PIXELS = 768  # the longest side of a tile's core


class Tile(NamedTuple):
    """A rectangle of one pyramid level, measured in bins.

    Attributes:
        level: the level's number; higher is coarser.
        x, y: the tile's corner in the image, in image pixels.
        step: image pixels per bin.
        width, height: in bins.
        core: the bins x1, y1, x2, y2 that this tile answers for. The rest overlaps its neighbours.
    """

    level: int
    x: float
    y: float
    step: float
    width: int
    height: int
    core: tuple[int, int, int, int]


class Pyramid:
    """An (h, w, 1 or 3) uint8 image and its halves, from which any region can be rendered."""

    def __init__(self, pixels: Bytes) -> None:
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (1, 3):
            raise ValueError("a pyramid takes an (h, w, 1 or 3) uint8 array, as from read_image")
        self.height, self.width = pixels.shape[:2]
        if self.width < MIN_WIDTH:
            require(self.height * MIN_WIDTH <= MAX_PIXELS, "the image is over the limit in height")
            pixels = np.pad(pixels, [(0, 0), (0, MIN_WIDTH - self.width), (0, 0)], "edge")
        octave = np.ascontiguousarray(pixels).view()
        octaves = []
        while True:
            octave.setflags(write=False)  # one array type, so that kernels compile once
            octaves.append(octave)
            if len(octaves) == OCTAVES or len(octave) < 2 or octave.shape[1] < 2 * MIN_WIDTH:
                break
            octave = halve(octave)
        self.octaves = (*octaves, *[octave] * (OCTAVES - len(octaves)))
        self.shrink: float = 1  # image pixels to a pixel of the first octave
        self._corner: Floats | None = None  # of that octave, as a frame, if it shows only a part

    def coarsened(self, shrink: float) -> Self:
        """Without the octaves that rendering at `shrink` or coarser does not read."""
        coarse = copy.copy(self)
        while 2 * coarse.shrink <= shrink and coarse.octaves[1] is not coarse.octaves[0]:
            coarse.octaves = (*coarse.octaves[1:], coarse.octaves[-1])
            coarse.shrink *= 2
        return coarse

    def cropped(self, xyxy: Floats) -> "Pyramid":
        """A copy that holds only this region, and still takes the whole image's coordinates."""
        x1, y1, x2, y2 = np.maximum(xyxy / self.shrink + (0, 0, 1, 1), 0).astype(int)
        pixels = self.octaves[0]
        x1, y1 = min(x1, pixels.shape[1] - 1), min(y1, len(pixels) - 1)
        part = Pyramid(pixels[y1:y2, x1:x2].copy())
        part.width, part.height, part.shrink = self.width, self.height, self.shrink
        part._corner = np.array([x1, y1, 0, 0, 0, 0], float) * self.shrink
        return part

    def standing_for(self, shrink: float) -> Self:
        """As if these pixels were those of an image `shrink` times as large."""
        large = copy.copy(self)
        large.width, large.height = round(self.width * shrink), round(self.height * shrink)
        large.shrink = shrink
        return large

    def in_octave(self, frames: Floats) -> Floats:
        """(n, 6) frames on the image, as frames on the first of `octaves`."""
        return (frames if self._corner is None else frames - self._corner) / self.shrink

    def render(self, frames: Floats, width: int, height: int) -> Bytes:
        """(n, c, width, padded height) planes for (n, 6) frames; see `kernels.warp`."""
        return resample(self.octaves, self.in_octave(frames), width, height)

    def tiles(self, level: int, shrink: float, bin_pixels: int, overlap: int) -> list[Tile]:
        """Cover the image, made `shrink` times smaller, with tiles sharing `overlap` bins."""
        step = shrink * bin_pixels
        longest = max(TILE_PIXELS // bin_pixels, 4 * overlap)
        across, down = round(self.width / step), round(self.height / step)
        return [
            Tile(level, left * step, top * step, step, width, height, (x1, y1, x2, y2))
            for left, width, x1, x2 in _spans(across, longest, overlap)
            for top, height, y1, y2 in _spans(down, longest, overlap)
        ]


def _spans(length: int, longest: int, overlap: int) -> list[tuple[int, int, int, int]]:
    """Equal parts of one axis: each one's start and length, and its core within it."""
    if length <= longest:
        return [(0, length, 0, length)] if length else []
    parts = math.ceil(length / longest)
    spans = []
    for part in range(parts):
        first, last = length * part // parts, length * (part + 1) // parts
        start, stop = max(first - overlap, 0), min(last + overlap, length)
        spans.append((start, stop - start, first - start, last - start))
    return spans
