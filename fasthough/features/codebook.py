"""Oriented edges, their geometric blur descriptors, and the visual words they match."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.kernels.describe import DIMENSIONS, SAMPLES, geometric_blur
from fasthough.kernels.edges import BLURS, CELL, ORIENTATIONS, oriented_edges
from fasthough.kernels.match import MAX_WORDS, WORD_GROUP, nearest_words, soft_words
from fasthough.kernels.patches import tile_frame
from fasthough.runtime.checks import Checked, own_array, require, require_number
from fasthough.runtime.profiling import stage

SOFT_MATCHES = 5  # words that a descriptor can activate


class Edges(NamedTuple):
    """The edge maps of a tile, in cells of 2x2 pixels, and its edge points.

    Attributes:
        maps: (maps, width, padded height); see `kernels.edges`.
        height: the rows of `maps` that hold cells.
        points: (n, 4): each point's cell x, y and bin x, y. At most one to a bin.
    """

    maps: Floats
    height: int
    points: Ints


class Features(NamedTuple):
    """The edge points of a tile, each matched to k words.

    Attributes:
        points: (n, 4) cell x, y and bin x, y.
        words: (n, k), nearest first.
        weights: (n, k) the weight of each match's vote.
    """

    tile: Tile
    points: Ints
    words: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Codebook(Checked):
    """Everything from pixels up to the nearest word, which all classes share.

    Attributes:
        bin_pixels: the side of a voting bin, which is also the spacing of edge points.
        contrast_floor: is added to the contrast that edges are divided by, so that noise in flat
            regions is not raised to an edge.
        min_strength: of an edge point, relative to the contrast around it.
        radius: how far out a descriptor samples the edges, in pixels.
        blur_step: the spacing of each blur's taps, in cells.
        pattern: (3, 16) each sample's x and y offset in cells, and its first map.
        projection: (16, 4, 16) from those samples to the descriptor.
        offset: (16,) added to it before it is scaled to unit length.
        words: (words, 16) of unit length.
        falloff: a nearest match weighs 1 / (1 + falloff * distance^2).
        gamma, reach: equation 7's gamma and t. With `reach` 0 only the nearest word matches.
    """

    bin_pixels: int
    contrast_floor: float
    min_strength: float
    radius: float
    blur_step: int
    pattern: Ints
    projection: Floats
    offset: Floats
    words: Floats
    falloff: float
    gamma: float
    reach: float

    def __post_init__(self) -> None:
        require(self.bin_pixels in range(CELL, 65, CELL), "bins must be an even 2 to 64 pixels")
        require(1 <= self.radius <= 64, "the blur radius must be 1 to 64 pixels")
        require(
            min(self.falloff, self.gamma, self.reach) >= 0, "matching rates must not be negative"
        )
        require_number("contrast_floor", self.contrast_floor, 0.01, 1e4)
        require_number("blur_step", self.blur_step, 1, 8, whole=True)
        own_array(self, "pattern", np.int32, (3, SAMPLES), 64)
        maps = self.pattern[2]
        require(0 <= maps.min() <= maps.max() <= BLURS * ORIENTATIONS, "a sample names no map")
        own_array(self, "projection", np.float32, (SAMPLES, ORIENTATIONS, DIMENSIONS))
        own_array(self, "offset", np.float32, (DIMENSIONS,))
        own_array(
            self, "words", np.float32, (range(8, MAX_WORDS + 1, WORD_GROUP), DIMENSIONS), 1.001
        )

    @cached_property
    def halo(self) -> int:
        """How many bins away a pixel can still affect a word."""
        return math.ceil((self.radius + CELL * (5 * self.blur_step + 1)) / self.bin_pixels)

    def edges(self, pyramid: Pyramid, tile: Tile, frame: Floats | None = None) -> Edges:
        """Of a tile; or of a region of its size that a (1, 6) frame places, turned as it may be."""
        width, height = tile.width * self.sampling[0], tile.height * self.sampling[0]
        if frame is None:
            frame = tile_frame(float(tile.x), float(tile.y), tile.step / self.bin_pixels)
        with stage("resize", tile.level):
            planes = pyramid.render(frame, CELL * width + 3, CELL * height + 2)
        with stage("edges", tile.level) as timing:
            maps, points = oriented_edges(planes, (width, height), self.sampling)
            timing.count("edge points", len(points))
        return Edges(maps, height, points)

    def describe(self, edges: Edges) -> Floats:
        """(n, 16) descriptors of the edge points."""
        return geometric_blur(
            edges.maps, edges.height, edges.points, self.pattern, self.projection, self.offset
        )

    def match(self, descriptors: Floats) -> tuple[Ints, Floats]:
        """(n, k) words and their weights."""
        if descriptors.shape[1:] != self.words.shape[1:]:
            raise ValueError(f"descriptors must be (n, 16), not {descriptors.shape}")
        descriptors = np.ascontiguousarray(descriptors, np.float32)
        if self.reach:
            return soft_words(descriptors, self.words, self.gamma, self.reach, SOFT_MATCHES)
        return nearest_words(descriptors, self.words, self.falloff)

    def features(self, pyramid: Pyramid, tile: Tile, frame: Floats | None = None) -> Features:
        """`edges`, `describe` and `match` in turn."""
        edges = self.edges(pyramid, tile, frame)
        with stage("describe", tile.level):
            descriptors = self.describe(edges)
        with stage("match", tile.level):
            return Features(tile, edges.points, *self.match(descriptors))

    @cached_property
    def sampling(self) -> tuple[int, int, float, float]:
        """See `kernels.edges.oriented_edges`."""
        spacing, floor = int(self.bin_pixels) // CELL, float(self.contrast_floor)
        return spacing, int(self.blur_step), float(self.min_strength), floor
