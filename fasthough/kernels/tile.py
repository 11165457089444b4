"""From pixels to nearest words in one call."""

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.describe import geometric_blur
from fasthough.kernels.edges import CELL, oriented_edges
from fasthough.kernels.jit import kernel
from fasthough.kernels.match import nearest_words
from fasthough.kernels.resample import resample


@kernel
def tile_words(
    octaves: tuple[Bytes, ...],
    frame: Floats,
    cells: tuple[int, int],
    sampling: tuple[int, int, float, float],
    descriptor: tuple[Ints, Floats, Floats],
    words: Floats,
    falloff: float,
) -> tuple[Ints, Ints, Floats]:
    """The edge points of a region, their words and their weights.

    Threads wait for the GIL after every call, which on a small tile takes longer than the work.
    """
    planes = resample(octaves, frame, CELL * cells[0] + 3, CELL * cells[1] + 2)
    maps, points = oriented_edges(planes, cells, sampling)
    pattern, projection, offset = descriptor
    descriptors = geometric_blur(maps, cells[1], points, pattern, projection, offset)
    nearest, weights = nearest_words(descriptors, words, falloff)
    return points, nearest, weights
