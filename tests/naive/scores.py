"""Oracles for the intersection kernel and for suppression."""

import numpy as np


def intersections(first, second, scales=1.0):
    """(n, m) the kernel of each pair."""
    return np.array(
        [(np.minimum(row, second) * scales).reshape(len(second), -1).sum(axis=1) for row in first]
    )


def table_scores(features, knots, slopes):
    return (np.minimum(features[:, :, None], knots) * slopes.astype(float)).sum(axis=(1, 2, 3))


def suppressors(xyxy, max_iou, max_inside):
    winners, areas = [], (xyxy[:, 2:] - xyxy[:, :2]).prod(axis=1)
    for i, box in enumerate(xyxy):
        sides = np.minimum(box[2:], xyxy[:i, 2:]) - np.maximum(box[:2], xyxy[:i, :2])
        shared = sides.clip(0).prod(axis=1)
        overlaps = shared / (areas[i] + areas[:i] - shared) > max_iou
        overlaps |= shared / np.minimum(areas[i], areas[:i]) > max_inside
        winners.append(next((j for j in np.flatnonzero(overlaps) if winners[j] < 0), -1))
    return winners
