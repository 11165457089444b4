"""Oriented edges of a tile, and the points on them."""

from typing import NamedTuple

import numpy as np

from fasthough.arrays import Floats, Ints
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.kernels import edges
from fasthough.kernels.edges import BLURS, CELL, CONTRAST, ORIENTATIONS, SPARE, STRENGTH
from fasthough.kernels.filters import smooth
from fasthough.profiling import stage

CONTRAST_FLOOR = 15.0  # keeps noise in flat regions from being raised to an edge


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


def find_edges(
    pyramid: Pyramid, tile: Tile, bin_pixels: int, blur_step: int, min_strength: float
) -> Edges:
    """Each blur spreads the one before by `blur_step` cells. Strength is relative to contrast."""
    spacing = bin_pixels // CELL
    width, height, pixel = tile.width * spacing, tile.height * spacing, tile.step / bin_pixels
    with stage("resize", tile.level):
        frame = np.array([[tile.x - pixel, tile.y - pixel, pixel, pixel]])
        planes = pyramid.render(frame, CELL * width + 3, CELL * height + 2)
    with stage("edges", tile.level) as timing:
        maps = edges.orient(planes, width, height)
        smooth(maps, STRENGTH, SPARE, 1, height, blur_step)
        smooth(maps, SPARE, CONTRAST, 1, height, 2 * blur_step)
        edges.normalise(maps, CONTRAST_FLOOR)
        for blur in range(BLURS):
            smooth(
                maps,
                blur * ORIENTATIONS,
                (blur + 1) * ORIENTATIONS,
                ORIENTATIONS,
                height,
                blur_step,
            )
        points = edges.edge_points(maps, height, spacing, min_strength)
        timing.count("edge points", len(points))
    return Edges(maps, height, points)
