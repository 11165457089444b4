"""Order by score. NumPy's sorts take Numba seconds to compile."""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.jit import kernel, routine
from fasthough.kernels.memory import empty, zeros

_BUCKETS = 256


@kernel
def ranking(scores: Floats, groups: Ints) -> Ints:
    """The positions by rising group, then by falling score. Equals keep their order."""
    count = len(scores)
    order, spare = empty((count,), np.int64), empty((count,), np.int64)
    for i in range(count):
        order[i] = i
    run = 1
    while run < count:  # merge runs of doubling length
        for start in range(0, count, 2 * run):
            middle, end = min(start + run, count), min(start + 2 * run, count)
            left, right = start, middle
            for place in range(start, end):
                a, b = order[min(left, middle - 1)], order[min(right, end - 1)]
                overtakes = (groups[b], scores[a]) < (groups[a], scores[b])
                if left == middle or (right < end and overtakes):
                    spare[place], right = b, right + 1
                else:
                    spare[place], left = a, left + 1
        order, spare, run = spare, order, 2 * run
    return order


@routine
def cutoff(values: Floats, count: int, most: float, floor: float) -> float:
    """A level, not below `floor`, that just over `most` of the first `count` values exceed."""
    highest = floor
    for i in range(count):
        highest = max(highest, values[i])
    step, filled = (highest - floor) / (_BUCKETS - 1), zeros((_BUCKETS,), np.int64)
    for i in range(count):
        if values[i] > floor:
            filled[int((values[i] - floor) / step)] += 1
    above = 0
    for bucket in range(_BUCKETS - 1, 0, -1):
        above += filled[bucket]
        if above >= most:
            return floor + (bucket - 0.001) * step
    return floor
