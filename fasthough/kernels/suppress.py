"""Non-maximum suppression."""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.jit import brief_kernel
from fasthough.kernels.simd import empty, zeros


@brief_kernel
def suppressors(boxes: Floats, max_iou: float, max_inside: float) -> Ints:
    """For each box, the earlier surviving box that suppresses it, or -1 if it survives.

    A box is suppressed when the two overlap by more than `max_iou` of their union, or by more
    than `max_inside` of the smaller. Survivors are filed in a grid, so the work is linear.

    Args:
        boxes: (n, 4 or more), best first.
    """
    count = len(boxes)
    winners = empty((count,), np.int64)
    left = top = np.inf
    right = bottom = -np.inf
    area = 0.0
    for i in range(count):
        left, top = min(left, boxes[i, 0]), min(top, boxes[i, 1])
        right, bottom = max(right, boxes[i, 2]), max(bottom, boxes[i, 3])
        area += (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1])
    if count == 0:
        return winners
    cell = np.sqrt(max(area, (right - left) * (bottom - top), 1.0) / count)
    spans, entries = empty((count, 4), np.int64), 1
    for i in range(count):
        spans[i, 0], spans[i, 2] = (boxes[i, 0] - left) / cell, (boxes[i, 2] - left) / cell + 1
        spans[i, 1], spans[i, 3] = (boxes[i, 1] - top) / cell, (boxes[i, 3] - top) / cell + 1
        entries += (spans[i, 2] - spans[i, 0]) * (spans[i, 3] - spans[i, 1])

    # Each cell heads a linked list of (box, next entry); entry 0 ends a list.
    heads = zeros((int((right - left) / cell) + 2, int((bottom - top) / cell) + 2), np.int64)
    links, used = empty((entries, 2), np.int64), 1
    for i in range(count):
        own_area = (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1])
        winner = count
        for x in range(spans[i, 0], spans[i, 2]):
            for y in range(spans[i, 1], spans[i, 3]):
                entry = heads[x, y]
                while entry:
                    j, entry = links[entry, 0], links[entry, 1]
                    across = min(boxes[i, 2], boxes[j, 2]) - max(boxes[i, 0], boxes[j, 0])
                    down = min(boxes[i, 3], boxes[j, 3]) - max(boxes[i, 1], boxes[j, 1])
                    shared = max(across, 0.0) * max(down, 0.0)
                    other_area = (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1])
                    union, smaller = own_area + other_area - shared, min(own_area, other_area)
                    if shared > min(max_iou * union, max_inside * smaller):
                        winner = min(winner, j)
        winners[i] = winner if winner < count else -1
        if winner == count:
            for x in range(spans[i, 0], spans[i, 2]):
                for y in range(spans[i, 1], spans[i, 3]):
                    links[used, 0], links[used, 1] = i, heads[x, y]
                    heads[x, y] = used
                    used += 1
    return winners
