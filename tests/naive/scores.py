"""Oracles for the intersection kernel."""

import numpy as np


def intersections(first, second, scales=1.0):
    """(n, m) the kernel of each pair."""
    return np.array(
        [(np.minimum(row, second) * scales).reshape(len(second), -1).sum(axis=1) for row in first]
    )


def table_scores(features, knots, slopes):
    return (np.minimum(features[:, :, None], knots) * slopes.astype(float)).sum(axis=(1, 2, 3))
