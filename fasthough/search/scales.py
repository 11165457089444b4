"""Which scales of an image to search for which classes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fasthough.features.codebook import Codebook
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.kernels.parts import Sizes
from fasthough.model.class_model import LARGEST_SIZE, SMALLEST_SIZE
from fasthough.runtime.checks import require

MAX_SEARCH_PIXELS = 400_000_000  # of the finest level, after any enlarging
_SLACK = 0.15  # of a level, by which an anchored one may be coarser than is asked


class Target(NamedTuple):
    """A component as the pyramid sees it: its sizes in the image, its size and radius in bins."""

    sizes: Sizes
    bins: float
    radius: int

    def steps(self, pyramid: Pyramid) -> tuple[float, float]:
        """The range of image pixels per bin at which its objects have its size."""
        return self.sizes[0] / self.bins, min(self.sizes[1], _largest_object(pyramid)) / self.bins

    def band(self, pyramid: Pyramid, levels_per_octave: int) -> tuple[float, float]:
        """The steps of the levels that look for it: each finds objects within half a level."""
        (low, high), half_level = self.steps(pyramid), 2 ** (0.5 / levels_per_octave)
        return (low / half_level, high * half_level) if low <= high else (0.0, 0.0)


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
    pyramid: Pyramid,
    codebook: Codebook,
    targets: Sequence[Target],
    levels_per_octave: int,
    lift: float = 1.0,
    anchor: float | None = None,
) -> list[Tile]:
    """Every tile to search, finest first: half a level above the least size, times `lift`.

    Args:
        anchor: if set, the levels lie where they would for this least step, so that a `min_size`
            which leaves out no object hardly changes the result.
    """
    half_level = 2 ** (0.5 / levels_per_octave)
    ranges = [target.steps(pyramid) for target in targets]
    bands = {target.band(pyramid, levels_per_octave) for target in targets}
    least = min(low for low, _ in ranges)
    if anchor:
        least = anchor * half_level ** (
            2 * math.floor(math.log(least / anchor, half_level**2) + _SLACK)
        )
    centred = min(math.sqrt(low * max(low, high)) for low, high in ranges)  # for a narrow range
    step = min(least * half_level * lift, centred)
    check_enlargement(pyramid, step / codebook.bin_pixels)
    overlap = max(target.radius for target in targets) + codebook.halo + 1
    coarsest = max(last for _, last in bands)
    tiles, level = [], 0
    while step < coarsest:
        if any(first <= step < last for first, last in bands):
            tiles += pyramid.tiles(level, step / codebook.bin_pixels, codebook.bin_pixels, overlap)
        step, level = step * half_level**2, level + 1
    return tiles


def scan_sizes(pyramid: Pyramid, sizes: Sizes, stride: float) -> list[float]:
    """The sliding window's sizes: as finely spaced as its positions, and centred on the range."""
    low, high = sizes[0], min(sizes[1], _largest_object(pyramid))
    if low > high:
        return []
    count = max(math.ceil(math.log(high / low) / math.log(1 + 1.5 * stride)), 1)
    return [low * (high / low) ** ((index + 0.5) / count) for index in range(count)]
