"""Cast votes, find their peaks, and trace a place back to its voters."""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.jit import brief_kernel, inner, kernel
from fasthough.kernels.simd import FLOATS, any_lane, empty, load, spread, store, zeros

# The columns of a peak, after its box.
SCORE, TILE, BIN_X, BIN_Y, POSE = 4, 5, 6, 7, 8
PEAK_COLUMNS = 9


@kernel
def cast_votes(
    points: Ints,
    words: Ints,
    weights: Floats,
    patterns: Floats,
    width: int,
    height: int,
    poses: int,
) -> Floats:
    """Add each point's weighted voting pattern to a map of `width` x `height` bins.

    Args:
        points: (n, 4), ending in the bin's x and y, in order of x.
        words, weights: (n, k).
        patterns: (words, rows, lanes). A row's lanes are x offsets times poses, padded to vectors.

    Returns:
        (height + rows, padded) votes. The pattern of a point in bin x, y starts at
        `[y, x * poses]`, so the map is offset by the pattern's radius.
    """
    rows, lanes = patterns.shape[1], patterns.shape[2]
    votes = zeros(
        (height + rows, (width * poses + lanes + 2 * FLOATS) // FLOATS * FLOATS), np.float32
    )
    # One column of points shares an aligned strip, where a pattern is one contiguous run.
    strip = zeros((height + rows, lanes), np.float32)
    for i in range(len(points)):
        x, y = points[i, 2], points[i, 3]
        for match in range(words.shape[1]):
            word, weight = words[i, match], weights[i, match]
            if not 0 <= word < len(patterns):
                raise ValueError("the features come from another codebook than the table")
            for lane in range(0, rows * lanes, FLOATS):
                pattern = load(patterns, (word, 0, lane), FLOATS)
                store(strip, (y, lane), load(strip, (y, lane), FLOATS) + pattern * weight)
        if i + 1 == len(points) or points[i + 1, 2] != x:
            for lane in range(0, lanes, FLOATS):
                for row in range(height + rows):
                    at = (row, x * poses + lane)
                    store(votes, at, load(votes, at, FLOATS) + load(strip, (row, lane), FLOATS))
                    store(strip, (row, lane), spread(0, np.float32, FLOATS))
    return votes


@inner
def _is_peak(votes: Floats, row: int, lane: int, poses: int) -> bool:
    """Whether no pose of the 3x3 bins around scores more. Of equals, the first wins."""
    value, first = votes[row, lane], (lane // poses - 1) * poses
    for other_row in range(row - 1, row + 2):
        for other in range(first, first + 3 * poses):
            rival = votes[other_row, other]
            if rival > value or (rival == value and (other_row, other) < (row, lane)):
                return False
    return True


@inner
def _vertex(before: float, at: float, after: float) -> float:
    """Where the parabola through three values tops out, relative to the middle one."""
    return (after - before) / (2 * (2 * at - before - after) + 1e-12)


@brief_kernel
def find_peaks(
    votes: Floats,
    poses: Floats,
    radius: tuple[int, int],
    core: tuple[int, int, int, int],
    frame: tuple[float, float, float],
    floor: float,
    tile: int,
) -> Floats:
    """The local maxima above `floor`, as boxes in the image.

    Args:
        votes: from `cast_votes`, of patterns with this x and y `radius`, each at least 1.
        poses: (p, 2) widths and heights, in bins.
        core: the bins to search: x1, y1, x2, y2.
        frame: the image position of the map's corner, and the image pixels per bin.

    Returns:
        (n, PEAK_COLUMNS).
    """
    count = len(poses)
    peaks = empty(
        ((core[2] - core[0] + 1) * (core[3] - core[1] + 1) // 4, PEAK_COLUMNS), np.float64
    )
    start, stop = (core[0] + radius[0]) * count, (core[2] + radius[0]) * count
    found = 0
    for row in range(core[1] + radius[1], core[3] + radius[1]):
        for first in range(start, stop, FLOATS):
            value = load(votes, (row, first), FLOATS)
            if not any_lane(value > floor):
                continue
            for lane in range(first, min(first + FLOATS, stop)):
                score = votes[row, lane]
                above, below = votes[row - 1, lane], votes[row + 1, lane]
                left, right = votes[row, lane - count], votes[row, lane + count]
                if score < max(above, below, left, right) or not score > floor:
                    continue
                if not _is_peak(votes, row, lane, count):
                    continue
                x, y, pose = lane // count - radius[0], row - radius[1], lane % count
                centre_x = frame[0] + (x + 0.5 + _vertex(left, score, right)) * frame[2]
                centre_y = frame[1] + (y + 0.5 + _vertex(above, score, below)) * frame[2]
                half_x, half_y = poses[pose, 0] * frame[2] / 2, poses[pose, 1] * frame[2] / 2
                peaks[found, 0], peaks[found, 1] = centre_x - half_x, centre_y - half_y
                peaks[found, 2], peaks[found, 3] = centre_x + half_x, centre_y + half_y
                peaks[found, SCORE], peaks[found, TILE], peaks[found, POSE] = score, tile, pose
                peaks[found, BIN_X], peaks[found, BIN_Y] = x, y
                found += 1
    return peaks[:found]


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
