"""Which scales of an image to search for which classes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fasthough.features.codebook import Codebook
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.model import LARGEST_SIZE, SMALLEST_SIZE
from fasthough.runtime.checks import require

MAX_SEARCH_PIXELS = 400_000_000  # of the finest level, after any enlarging
Sizes = tuple[float, float]


class Target(NamedTuple):
    """A class as the pyramid sees it: its sizes in the image, and its size and reach in bins."""

    sizes: Sizes
    bins: float
    radius: int


def override(sizes: Sizes, min_size: float | None, max_size: float | None) -> Sizes:
    """The range with either end replaced. The other end gives way if it must."""
    low, high = float(min_size or sizes[0]), float(max_size or sizes[1])
    if low <= high:
        return low, high
    return (low, LARGEST_SIZE) if min_size else (max(high / 2, SMALLEST_SIZE), high)


def check_enlargement(pyramid: Pyramid, shrink: float) -> None:
    pixels = pyramid.width * pyramid.height / shrink**2
    require(
        pixels <= MAX_SEARCH_PIXELS,
        f"objects this small need the image enlarged to {pixels / 1e6:,.0f} megapixels, over the "
        f"limit of {MAX_SEARCH_PIXELS // 10**6}; raise min_size or pass the image in parts",
    )


def _largest_object(pyramid: Pyramid) -> float:
    """An object may be somewhat larger than the image that shows it."""
    return 1.25 * math.sqrt(pyramid.width * pyramid.height)


def plan_tiles(
    pyramid: Pyramid, codebook: Codebook, targets: Sequence[Target], levels_per_octave: int
) -> list[tuple[Tile, list[int]]]:
    """Every tile to search, finest first, with the targets that it serves.

    A level finds objects within half a level of its own scale, so the first lies half a level
    above the smallest size.
    """
    half_level = 2 ** (0.5 / levels_per_octave)
    largest = _largest_object(pyramid)
    bands = []  # each target's range of image pixels per bin
    for (low, high), bins, _ in targets:
        bands.append((low / bins, min(high, largest) / bins))
    step = min(min(low * half_level, math.sqrt(low * max(low, high))) for low, high in bands)
    check_enlargement(pyramid, step / codebook.bin_pixels)
    overlap = max(target.radius for target in targets) + codebook.halo + 1
    coarsest = max(high for _, high in bands) * half_level
    plan, level = [], 0
    while step < coarsest:
        served = [
            index
            for index, (low, high) in enumerate(bands)
            if low <= high and low / half_level <= step < high * half_level
        ]
        if served:
            tiles = pyramid.tiles(level, step / codebook.bin_pixels, codebook.bin_pixels, overlap)
            plan += [(tile, served) for tile in tiles]
        step, level = step * half_level**2, level + 1
    return plan


def scan_sizes(pyramid: Pyramid, sizes: Sizes, stride: float) -> list[float]:
    """The sliding window's sizes: as finely spaced as its positions, and centred on the range."""
    low, high = sizes[0], min(sizes[1], _largest_object(pyramid))
    if low > high:
        return []
    count = max(math.ceil(math.log(high / low) / math.log(1 + 1.5 * stride)), 1)
    return [low * (high / low) ** ((index + 0.5) / count) for index in range(count)]
