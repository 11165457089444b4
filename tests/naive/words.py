"""Oracles for descriptors, matching and voting."""

import numpy as np

from fasthough.features.codebook import Features
from fasthough.features.pyramid import Tile
from fasthough.kernels.ascend import AMPLITUDE, MEAN, PRECISION
from fasthough.kernels.edges import ORIENTATIONS


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def random_features(rng, width, height, words, matches=1, density=0.6):
    """A tile of one pixel to a bin, with points in about `density` of its bins."""
    bins = np.argwhere(rng.random((width, height)) < density)
    shape = (len(bins), matches)
    return Features(
        Tile(0, 0.0, 0.0, 1.0, width, height, (0, 0, width, height)),
        np.ascontiguousarray(np.hstack([2 * bins, bins]), np.int32),
        rng.integers(words, size=shape, dtype=np.int32),
        rng.random(shape, np.float32),
    )


def geometric_blur(maps, points, pattern, projection, offset):
    descriptors = np.tile(offset.astype(float), (len(points), 1))
    for (dx, dy, first), axes in zip(pattern.T, projection, strict=True):
        x = (points[:, 0] + dx).clip(0, maps.shape[1] - 1)
        y = (points[:, 1] + dy).clip(0, maps.shape[2] - 1)
        descriptors += maps[first : first + ORIENTATIONS, x, y].T @ axes
    return unit(descriptors)


def distances(descriptors, words):
    return np.linalg.norm(descriptors[:, None].astype(float) - words, axis=-1)


def equation_7(descriptors, words, gamma, reach, most):
    """(n, words) exp(-gamma * distance) / Z over the `most` nearest words within `reach`."""
    apart = distances(descriptors, words)
    near = (apart <= reach) & (apart.argsort(axis=1).argsort(axis=1) < most)
    shares = np.exp(-gamma * apart) * near
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)


def vote_map(features, table):
    """(poses, height + dy - 1, width + dx - 1): the tile's bins and all that votes reach."""
    _, poses, rows, columns = table.shape
    votes = np.zeros((poses, features.tile.height + rows - 1, features.tile.width + columns - 1))
    for (_, _, x, y), words, weights in zip(*features[1:], strict=True):
        votes[:, y : y + rows, x : x + columns] += np.tensordot(weights, table[words], 1)
    return votes


def peaks(votes, table, core):
    """The x, y and pose of each place in a whole vote map that no rival in its 3x3 bins beats.

    A rival at a like angle must not score more, and one at another angle not far more.
    """
    poses, turns, found = table.poses, table.poses.orientations, []
    mirrored = turns.mirrored[poses.orientation_of]
    apart = (poses.angles[:, None] - poses.angles) % turns.period
    alike = np.minimum(apart, turns.period - apart) < 1e-6 + turns.step * turns.between
    alike &= mirrored[:, None] == mirrored
    for y in range(core[1], core[3]):
        for x in range(core[0], core[2]):
            row, column = y + table.radius[1], x + table.radius[0]
            around = votes[:, row - 1 : row + 2, column - 1 : column + 2].transpose(1, 2, 0)
            for pose in np.flatnonzero(around[1, 1] * table.unit > table.floor):
                is_first = (
                    np.argmax(np.where(alike[pose], around, -np.inf)) == 4 * len(poses) + pose
                )
                if is_first and around.max() * table.least_share <= around[1, 1, pose]:
                    found.append([x, y, pose])
    return np.array(found, int).reshape(-1, 3)


def mixture_score(voters, components, place, sides):
    """The votes per unit of scale at an x, y and log scale."""
    positions, words, weights = voters
    scale = np.exp(place[2])
    offsets = (place[:2] - positions) / (np.asarray(sides) * scale)
    invariants = np.column_stack([offsets, np.full(len(offsets), np.log(sides[0] / sides[1]))])
    own = components[words]
    squares = (invariants[:, None, None] - own[..., MEAN:PRECISION]) ** 2
    heights = np.exp(-0.5 * (squares * own[..., PRECISION:AMPLITUDE]).sum(axis=-1))
    return (weights[..., None] * own[..., AMPLITUDE] * heights).sum() / scale
