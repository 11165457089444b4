"""Keep a search to the part of an image that matters: a region, or around what has been found."""

import math
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Mask
from fasthough.features.codebook import Features
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.kernels.overlap import IOU, greatest_overlaps, outlines

_STRAY = 0.5  # of a vote's reach: how far a peak may lie from the centre that it is moved to
_NEAR_IOU = 0.4  # a proposal that shares less with an object is not moved onto it


class Region(NamedTuple):
    """Where the centres of the objects lie, in image pixels."""

    x1: float
    y1: float
    x2: float
    y2: float

    def holds(self, xyxy: Floats) -> Mask:
        """Regions that meet at an edge share no object."""
        centres = boxes.centres(xyxy)
        return np.all((centres >= self[:2]) & (centres < self[2:]), axis=1)

    def pixels(self, pyramid: Pyramid, margin: float = 0) -> tuple[int, int, int, int]:
        """The whole pixels of the image within this margin of it."""
        x1, x2 = _cut(self.x1 - margin, self.x2 + margin, 0, pyramid.width)
        y1, y2 = _cut(self.y1 - margin, self.y2 + margin, 0, pyramid.height)
        return x1, y1, x2, y2

    def worth(self, pyramid: Pyramid) -> float:
        """The area whose budget it gets: above its own, as it is often an image's busy part."""
        x1, y1, x2, y2 = self.pixels(pyramid)
        return math.sqrt((x2 - x1) * (y2 - y1) * pyramid.width * pyramid.height)

    def part_of(self, tile: Tile, radius: int, halo: int) -> Tile | None:
        """As much of the tile as gives the same peaks here, for votes that reach so many bins."""
        stray, overlap = _STRAY * radius, radius + halo + 1
        x1, y1, x2, y2 = (np.array(self) - (tile.x, tile.y) * 2) / tile.step
        x1, x2 = _cut(x1 - stray, x2 + stray, *tile.core[0::2])
        y1, y2 = _cut(y1 - stray, y2 + stray, *tile.core[1::2])
        if x1 == x2 or y1 == y2:
            return None
        left, right = _cut(x1 - overlap, x2 + overlap, 0, tile.width)
        top, bottom = _cut(y1 - overlap, y2 + overlap, 0, tile.height)
        x, y = tile.x + left * tile.step, tile.y + top * tile.step
        core = (x1 - left, y1 - top, x2 - left, y2 - top)
        return Tile(tile.level, x, y, tile.step, right - left, bottom - top, core)


def region_of(rows: Candidates) -> Region:
    return Region(*boxes.bounds(outlines(rows).reshape(-1, 2)).tolist())


def voters_for(rows: Candidates, features: Features, radius: int) -> Features:
    """The points that can vote for an object where one of the rows lies."""
    tile, points, words, weights = features
    in_reach, reach = np.zeros((tile.width, tile.height), bool), (1 + _STRAY) * radius
    places = (candidates.centres(rows) - (tile.x, tile.y)) / tile.step
    for x1, y1, x2, y2 in np.rint(np.hstack([places - reach, places + reach]).clip(0)).astype(int):
        in_reach[x1:x2, y1:y2] = True
    kept = np.flatnonzero(in_reach[points[:, 2], points[:, 3]])
    return Features(tile, points[kept], words[kept], weights[kept])


def overlapping(proposals: Candidates, rows: Candidates) -> Candidates:
    """The proposals that may turn out to be the same objects as the rows."""
    shares = greatest_overlaps(outlines(proposals), outlines(rows))
    return proposals.compress(shares[:, IOU] > _NEAR_IOU)


def _cut(start: float, stop: float, low: int, high: int) -> tuple[int, int]:
    return math.floor(min(max(start, low), high)), math.ceil(min(max(stop, low), high))
