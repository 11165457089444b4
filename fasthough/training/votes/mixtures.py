"""Fit PRISM's Gaussian mixtures: their shapes by EM, their signed heights by an SVM."""

from typing import NamedTuple

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.ascend import AMPLITUDE, MEAN, PRECISION
from fasthough.training.tuning import Gaussians
from fasthough.training.votes.footprints import Labelled, Layout
from fasthough.training.votes.linear_maps import signed_weights


class _Basis(NamedTuple):
    """The map B from a footprint to each Gaussian's response.

    Attributes:
        values: (orientations, words, k, places in one orientation).
    """

    values: Floats

    def apply(self, footprint: Floats) -> Floats:
        orientations, words = self.values.shape[:2]
        by_orientation = footprint.reshape(words, orientations, -1, 1).swapaxes(0, 1)
        return (self.values @ by_orientation)[..., 0]

    def fold(self, weights: Floats) -> Floats:
        return (weights[:, :, None] @ self.values).swapaxes(0, 1).ravel()


def learn_mixtures(
    layout: Layout, examples: Labelled, counts: Floats, size: int, dropping: float
) -> tuple[Floats, Floats]:
    """The (orientations, words, size + 1, 7) Gaussians, and the flat table that they sum to.

    Args:
        counts: (words, places) how often each word lies at each place on the objects.
        dropping: the share of the Gaussians to drop, weakest first.
    """
    turns = len(layout.poses.orientations)
    places, spans = (
        layout.invariants.reshape(turns, -1, 3),
        layout.poses.spans.reshape(turns, -1, 2),
    )
    shapes = map(_fit_shapes, places, spans, np.split(counts, turns, axis=1), [size] * turns)
    gaussians, shares = map(np.array, zip(*shapes, strict=True))
    values = np.array([*map(heights_at, gaussians, places)], np.float32)
    # Scaled so, a well-filled and sharp Gaussian is cheap for the SVM to use.
    prior = np.sqrt(shares / values.sum(axis=-1)).astype(np.float32)
    heights = signed_weights(examples, _Basis(values * prior[..., None])) * prior
    mass = abs(heights) * values.sum(axis=-1) ** 0.5
    heights[mass < np.quantile(mass, dropping)] = 0
    gaussians[..., AMPLITUDE] = heights
    order = np.argsort(-abs(heights), axis=-1)[..., None]
    return np.take_along_axis(gaussians, order, axis=2), _Basis(values).fold(heights)


def heights_at(gaussians: Floats, invariants: Floats) -> Floats:
    """(words, k, n) each Gaussian's unit-height value at (n, 3) offsets and log aspects."""
    exponent = sum(
        (invariants[:, axis] - gaussians[..., MEAN + axis, None]) ** 2
        * gaussians[..., PRECISION + axis, None]
        for axis in range(3)
    )
    return np.exp(-0.5 * np.minimum(exponent, 100))


def _fit_shapes(places: Floats, spans: Floats, counts: Floats, size: int) -> tuple[Floats, Floats]:
    """EM for all words in one orientation: their Gaussians, and each one's share of its word.

    One broad Gaussian is added to each word's.
    """
    counts = counts + 1e-6
    least = (
        np.append(Gaussians.least_spread / spans.mean(axis=0), Gaussians.least_aspect_spread) ** 2
    )
    gaussians = np.zeros((len(counts), size, AMPLITUDE + 1))
    gaussians[..., PRECISION:AMPLITUDE] = 1 / (3 * least)
    unexplained = counts.copy()
    for k in range(size):  # start each on the highest count that the others leave
        gaussians[:, k, MEAN:PRECISION] = places[unexplained.argmax(axis=1)]
        unexplained *= 1 - heights_at(gaussians[:, k : k + 1], places)[:, 0]
    shares = np.full((len(counts), size), 1 / size)
    for _ in range(Gaussians.em_steps):
        heights = shares * np.sqrt(gaussians[..., PRECISION:AMPLITUDE].prod(axis=2))
        claims = heights_at(gaussians, places) * heights[..., None]
        claims *= (counts / (claims.sum(axis=1) + 1.0))[:, None]  # a flat rest takes strays
        mass = claims.sum(axis=2, keepdims=True) + 1e-30
        means = gaussians[..., MEAN:PRECISION] = claims @ places / mass
        gaussians[..., PRECISION:AMPLITUDE] = 1 / (
            abs(claims @ places**2 / mass - means**2) + least
        )
        shares = mass[..., 0] / counts.sum(axis=1, keepdims=True)
    broad = np.zeros((len(counts), 1, AMPLITUDE + 1))
    broad[..., PRECISION : PRECISION + 2] = Gaussians.broad**-2
    shares = np.pad(shares, [(0, 0), (0, 1)], constant_values=Gaussians.broad_share)
    return np.concatenate([gaussians, broad], axis=1), shares
