"""Find the peaks of a map of votes, in position, size and angle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Candidates, Ints, Mask
from fasthough.data.candidates import CANDIDATE
from fasthough.kernels.jit import inner, kernel, routine
from fasthough.kernels.memory import empty
from fasthough.kernels.parts import Lanes
from fasthough.kernels.ranking import cutoff
from fasthough.kernels.simd import at, cast, highest, lane_bits, load, lowest_bit, maximum, store
from fasthough.kernels.vote import RUN

PLANE, LANE = 0, 1
_BLOCKS_PER_PEAK = 1.5  # of two rows and one run, that a peak lifts above a level


@inner
def _vertex(before: float, middle: float, after: float) -> float:
    """Where the parabola through three values tops out, relative to the middle one."""
    return (after - before) / (2 * (2 * middle - before - after) + 1e-12)


@inner
def _is_peak(
    votes: NDArray[Any],
    best: NDArray[Any],
    summit: tuple[int, int, int],
    alike: Mask,
    least_share: float,
) -> bool:
    """Whether no like pose of the 3x3 bins around scores more, and no other far more.

    Of equals, the first wins.
    """
    (row, x, pose), each = summit, len(alike) // votes.shape[1]
    value = at(votes, (row, pose // each, x * each + pose % each))
    for plane in range(votes.shape[1]):
        for lane in range(each):
            other = plane * each + lane
            if not at(alike, (pose, other)):
                continue
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    rival = at(votes, (row + dy, plane, (x + dx) * each + lane))
                    if rival > value or (rival == value and (dy, dx, other) < (0, 0, pose)):
                        return False
    most = value
    for lane in range((x - 1) * each, (x + 2) * each):
        for dy in range(-1, 2):
            most = max(most, at(best, (row + dy, lane)))
    return most <= max(value, value / least_share)


@routine
def _best_of_planes(votes: NDArray[Any], top: int, bottom: int) -> NDArray[Any]:
    """(rows, lanes), filled from `top` to `bottom`."""
    best = empty((votes.shape[0], votes.shape[2]), votes.dtype)
    for row in range(top, bottom):
        for lane in range(0, votes.shape[2], RUN):
            most = load(votes, (row, 0, lane), RUN)
            for plane in range(1, votes.shape[1]):
                most = maximum(most, load(votes, (row, plane, lane), RUN))
            store(best, (row, lane), most)
    return best


@inner
def _around(values: NDArray[Any], row: int, rows_apart: int, lane: int, each: int) -> NDArray[Any]:
    """The most in the four bins beside each of a run of lanes, in a (rows, lanes) array."""
    above, below = (
        load(values, (row - rows_apart, lane), RUN),
        load(values, (row + rows_apart, lane), RUN),
    )
    left, right = load(values, (row, lane - each), RUN), load(values, (row, lane + each), RUN)
    return maximum(maximum(above, below), maximum(left, right))


@routine
def _level(best: NDArray[Any], span: tuple[int, int, int, int], floor: float, most: float) -> float:
    """The votes that about `most` peaks exceed, in these lanes and rows."""
    first, top, last, bottom = span
    tops, count = empty(((bottom - top + 1) // 2 * ((last - first) // RUN + 1),), np.float32), 0
    for row in range(top, bottom, 2):
        for lane in range(first, last, RUN):
            both = maximum(load(best, (row, lane), RUN), load(best, (row + 1, lane), RUN))
            tops[count], count = highest(cast(both, np.float32)), count + 1
    return cutoff(tops, count, most * _BLOCKS_PER_PEAK, floor)


@routine
def _summits(
    votes: NDArray[Any],
    best: NDArray[Any],
    poses: Lanes,
    region: tuple[int, int, int, int],
    floor: float,
    least_share: float,
) -> Ints:
    """(n, 3) the row, x and pose of each peak. Vectors rule out most places first."""
    _, alike, beside, _ = poses
    planes, (left, top, right, bottom) = votes.shape[1], region
    each, flat = len(alike) // planes, votes.reshape(-1, votes.shape[2])
    found = empty(((right - left + 1) * (bottom - top + 1) // 4 * len(alike), 3), np.int32)
    count = 0
    for row in range(top, bottom):
        for first in range(left * each, right * each, RUN):
            if not lane_bits(load(best, (row, first), RUN) > floor):
                continue
            nearby = _around(best, row, 1, first, each)
            for shift in range(1 - each, each):  # none of these lanes is more than a bin away
                nearby = maximum(nearby, load(best, (row, first + shift), RUN))
            needed = cast(cast(nearby, np.float32) * least_share, votes.dtype)
            for plane in range(planes):
                values = load(votes, (row, plane, first), RUN)
                rivals = maximum(needed, _around(flat, row * planes + plane, planes, first, each))
                hopeful = lane_bits(values > floor) & ~lane_bits(rivals > values)
                while hopeful:
                    lane, hopeful = first + lowest_bit(hopeful), hopeful & (hopeful - 1)
                    x = lane // each
                    pose, value = plane * each + lane - x * each, votes[row, plane, lane]
                    before = votes[row, beside[pose, 0, PLANE], x * each + beside[pose, 0, LANE]]
                    after = votes[row, beside[pose, 1, PLANE], x * each + beside[pose, 1, LANE]]
                    if x >= right or max(before, after) > value:
                        continue
                    if _is_peak(votes, best, (row, x, pose), alike, least_share):
                        found[count, 0], found[count, 1], found[count, 2] = row, x, pose
                        count += 1
    return found[:count]


@kernel
def find_peaks(
    votes: NDArray[Any],
    poses: Lanes,
    radius: tuple[int, int],
    core: tuple[int, int, int, int],
    frame: tuple[float, float, float],
    heights: tuple[float, float, float],
    most: float,
) -> tuple[Candidates, bool]:
    """The local maxima, as candidates in the image, and whether weaker ones were left out.

    Args:
        votes: from `cast_votes`, of patterns with this x and y `radius`, each at least 1.
        poses: see `Poses.lanes`.
        core: the bins to search: x1, y1, x2, y2.
        frame: the image position of the map's corner, and the image pixels per bin.
        heights: the votes that 1 in the map stands for; the value in the map that a peak must
            pass; and the share of the best pose around it that a peak at another angle needs.
        most: about how many are wanted, or 0 for all.
    """
    (shapes, _, beside, angle_step), (unit, floor, least_share) = poses, heights
    left, right, top, bottom = (
        core[0] + radius[0],
        core[2] + radius[0],
        core[1] + radius[1],
        core[3] + radius[1],
    )
    planes, each = votes.shape[1], len(shapes) // votes.shape[1]
    best = (
        votes.reshape(len(votes), -1)
        if planes == 1
        else _best_of_planes(votes, top - 1, bottom + 1)
    )
    level = _level(best, (left * each, top, right * each, bottom), floor, most) if most else floor
    summits = _summits(votes, best, poses, (left, top, right, bottom), level, least_share)
    peaks = np.zeros(len(summits), CANDIDATE)
    for n in range(len(summits)):
        (row, x, pose), peak = (summits[n, 0], summits[n, 1], summits[n, 2]), peaks[n]
        plane, lane = pose // each, x * each + pose % each
        value = float(votes[row, plane, lane])
        across = _vertex(votes[row, plane, lane - each], value, votes[row, plane, lane + each])
        down = _vertex(votes[row - 1, plane, lane], value, votes[row + 1, plane, lane])
        before = votes[row, beside[pose, 0, PLANE], x * each + beside[pose, 0, LANE]]
        after = votes[row, beside[pose, 1, PLANE], x * each + beside[pose, 1, LANE]]
        peak["bin_x"], peak["bin_y"], peak["pose"] = x - radius[0], row - radius[1], pose
        peak["x"] = frame[0] + (peak["bin_x"] + 0.5 + across) * frame[2]
        peak["y"] = frame[1] + (peak["bin_y"] + 0.5 + down) * frame[2]
        peak["width"], peak["height"] = shapes[pose, 0] * frame[2], shapes[pose, 1] * frame[2]
        peak["angle"] = shapes[pose, 2] + _vertex(before, value, after) * angle_step
        peak["mirrored"], peak["votes"] = shapes[pose, 3] > 0, value * unit
        peak["scout"] = peak["votes"]
    return peaks, level > floor
