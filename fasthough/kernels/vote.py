"""Cast votes, and trace a place back to its voters.

Votes add up in planes, one for each direction that the object's axis can take. Along a row of a
plane, each bin holds that plane's poses side by side. A word has little to say about most
directions, so its pattern is kept as short runs of lanes, and only where it is not zero.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.jit import kernel
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.simd import at, load, store

RUN = 16  # lanes


@kernel
def find_runs(filled: NDArray[np.bool_]) -> Ints:
    """(runs, 3) word, row and lane of the fewest runs that cover a (words, rows, lanes) mask."""
    words, rows, lanes = filled.shape
    runs, count = empty((words * rows * (lanes // RUN + 1), 3), np.int32), 0
    for word in range(words):
        for row in range(rows):
            lane = 0
            while lane < lanes:
                if filled[word, row, lane]:
                    runs[count, 0], runs[count, 1], runs[count, 2] = word, row, lane
                    count, lane = count + 1, lane + RUN - 1
                lane += 1
    return runs[:count]


@kernel
def cast_votes(
    points: Ints,
    words: Ints,
    weights: Floats,
    patterns: tuple[Ints, Ints, NDArray[Any]],
    bins: tuple[int, int],
    radius: tuple[int, int],
    planes: tuple[int, int],
) -> NDArray[Any]:
    """Add each point's weighted voting pattern to a map.

    Args:
        points: (n, 4), ending in the bin's x and y.
        words, weights: (n, k). With int16 patterns, the weights must be whole.
        patterns: see `parts.Patterns`.
        bins, radius: the tile's width and height, and how far a pattern reaches in each.
        planes: how many there are, and how many poses in each.

    Returns:
        (rows, planes, lanes). The pattern of a point in bin x, y starts at `[y, 0, x * poses]`, so
        the map is offset by the pattern's radius.
    """
    (starts, places, values), poses = patterns, planes[1]
    lanes = ((bins[0] + 2 * radius[0] + 1) * poses // RUN + 2) * RUN  # a run may overhang
    shape = (bins[1] + 2 * radius[1], planes[0], lanes)
    votes = zeros((shape[0] * shape[1] * lanes,), values.dtype)
    offsets = empty((len(places),), np.uint32)
    for run in range(len(places)):
        offsets[run] = at(places, (run, 0)) * lanes + at(places, (run, 1))
    runs = values.reshape(values.size)
    for i in range(len(points)):
        corner = points[i, 3] * shape[1] * lanes + points[i, 2] * poses
        for match in range(words.shape[1]):
            word, weight = words[i, match], weights[i, match]
            if not 0 <= word < len(starts) - 1:
                raise ValueError("the features come from another codebook than the table")
            for run in range(at(starts, (word,)), at(starts, (word + 1,))):
                place, cast = (corner + at(offsets, (run,)),), load(runs, (run * RUN,), RUN)
                store(votes, place, load(votes, place, RUN) + cast * weight)
    return votes.reshape(shape)


@kernel
def trace_voters(points: Ints, places: Ints, radius: tuple[int, int]) -> tuple[Ints, Ints]:
    """The points within `radius` bins of each of the (m, 2) places.

    Returns:
        (m + 1,) starts into a list of point indices, and that list.
    """
    starts = zeros((len(places) + 1,), np.int64)
    voters = empty((len(places) * (2 * radius[0] + 1) * (2 * radius[1] + 1),), np.int64)
    count = 0
    for m in range(len(places)):
        for x in range(places[m, 0] - radius[0], places[m, 0] + radius[0] + 1):
            low, high = 0, len(points)
            while low < high:
                middle = (low + high) // 2
                if (points[middle, 2], points[middle, 3]) < (x, places[m, 1] - radius[1]):
                    low = middle + 1
                else:
                    high = middle
            for i in range(low, len(points)):
                if points[i, 2] != x or points[i, 3] > places[m, 1] + radius[1]:
                    break
                voters[count] = i
                count += 1
        starts[m + 1] = count
    return starts, voters[:count]
