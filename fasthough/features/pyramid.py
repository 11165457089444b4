"""An image at any scale, cut into tiles small enough to stay in cache."""

import copy
import math
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fasthough.data.arrays import Bytes, Floats
from fasthough.io.images import MAX_PIXELS
from fasthough.kernels.parts import Canvas
from fasthough.kernels.resample import MIN_WIDTH, halve, resample
from fasthough.runtime.checks import require
from fasthough.runtime.threads import map_threads

TILE_PIXELS = 768  # the longest side of a tile's core
_OCTAVES = 12
_BYTES_FOR_A_THREAD = 1_500_000  # fewer are halved sooner than a thread starts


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

    def __init__(self, pixels: Bytes, workers: int = 1) -> None:
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (1, 3):
            raise ValueError("a pyramid takes an (h, w, 1 or 3) uint8 array, as from read_image")
        self.height, self.width = pixels.shape[:2]
        if self.width < MIN_WIDTH:
            require(self.height * MIN_WIDTH <= MAX_PIXELS, "the image is over the limit in height")
            pixels = np.pad(pixels, [(0, 0), (0, MIN_WIDTH - self.width), (0, 0)], "edge")
        self.octaves = [np.ascontiguousarray(pixels)]
        while (
            len(last := self.octaves[-1]) >= 2
            and last.shape[1] >= 2 * MIN_WIDTH
            and len(self.octaves) < _OCTAVES
        ):
            self.octaves.append(_halved(last, workers))
        self.shrink = 1.0  # image pixels to a pixel of the first octave
        self._corner = (0.0, 0.0)  # of that octave, if it shows only a part

    @cached_property
    def canvas(self) -> Canvas:
        """What kernels take. It is valid while this pyramid lives."""
        table = np.array(
            [(octave.__array_interface__["data"][0], *octave.shape) for octave in self.octaves],
            np.int64,
        )
        return table, (*self._corner, self.shrink), (self.width, self.height)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "canvas"}

    def coarsened(self, shrink: float) -> Self:
        """Without the octaves that rendering at `shrink` or coarser does not read."""
        coarse = copy.copy(self)
        while 2 * coarse.shrink <= shrink and len(coarse.octaves) > 1:
            coarse.octaves, coarse.shrink = coarse.octaves[1:], 2 * coarse.shrink
        return coarse

    def cropped(self, xyxy: Floats) -> "Pyramid":
        """A copy that holds only this region, and still takes the whole image's coordinates."""
        x1, y1, x2, y2 = np.maximum(xyxy / self.shrink + (0, 0, 1, 1), 0).astype(int)
        pixels = self.octaves[0]
        x1, y1 = min(x1, pixels.shape[1] - 1), min(y1, len(pixels) - 1)
        part = Pyramid(pixels[y1:y2, x1:x2].copy())
        part.width, part.height, part.shrink = self.width, self.height, self.shrink
        part._corner = (float(x1 * self.shrink), float(y1 * self.shrink))
        return part

    def reflected(self, margin: float) -> tuple["Pyramid", tuple[float, float]]:
        """Its pixels within their mirror images, and by how much that moves each x and y."""
        pad = math.ceil(margin / self.shrink)
        pixels = np.pad(self.octaves[0], [(pad, pad), (pad, pad), (0, 0)], "symmetric")
        x, y = (pad * self.shrink - corner for corner in self._corner)
        return Pyramid(pixels).standing_for(self.shrink), (x, y)

    def standing_for(self, shrink: float) -> Self:
        """As if these pixels were those of an image `shrink` times as large."""
        large = copy.copy(self)
        large.width, large.height = round(self.width * shrink), round(self.height * shrink)
        large.shrink = float(shrink)
        return large

    def render(self, frames: Floats, width: int, height: int) -> Bytes:
        """(n, c, width, padded height) planes for (n, 6) frames; see `kernels.warp`."""
        return resample(self.canvas, np.ascontiguousarray(frames, float), width, height)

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


def _halved(image: Bytes, workers: int) -> Bytes:
    image = image.view()
    image.setflags(write=False)  # one array type, so that the kernel compiles once
    half = np.empty((len(image) // 2, image.shape[1] // 2, image.shape[2]), np.uint8)
    if (bands := min(workers, image.size // _BYTES_FOR_A_THREAD)) < 2:
        halve(image, half)
    else:
        rows = [(len(half) * n // bands, len(half) * (n + 1) // bands) for n in range(bands)]
        map_threads(lambda y: halve(image[2 * y[0] :], half[y[0] : y[1]]), rows, bands)
    return half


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
