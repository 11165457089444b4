"""Fit PRISM's Gaussian mixtures: their shapes by EM, their signed heights by an SVM."""

from typing import NamedTuple

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.ascend import AMPLITUDE, MEAN, PRECISION
from fasthough.training.footprints import Labelled, Layout
from fasthough.training.linear_svm import signed_weights
from fasthough.voting.mixtures import gaussians

_EM_STEPS = 10
_LEAST_SPREAD = 0.5  # bins
_LEAST_ASPECT_SPREAD = 0.5
_BROAD = 0.35  # spread, over the object's side, of the one component that can vote against


class _Basis(NamedTuple):
    """The map B from a footprint to each component's response. `values`: (words, k, places)."""

    values: Floats

    def apply(self, footprint: Floats) -> Floats:
        return np.einsum("wkp,wp->wk", self.values, footprint.reshape(len(self.values), -1))

    def fold(self, weights: Floats) -> Floats:
        return np.einsum("wkp,wk->wp", self.values, weights).ravel()


def learn_mixtures(
    layout: Layout, examples: Labelled, counts: Floats, size: int, dropping: float
) -> tuple[Floats, Floats]:
    """The (words, size + 1, 7) components, and the flat table that they sum to.

    Args:
        counts: (words, places) how often each word lies at each place on the objects.
        dropping: the share of the components to drop, weakest first.
    """
    components, shares = _fit_shapes(layout, counts, size)
    broad = np.zeros((layout.words, 1, AMPLITUDE + 1))
    broad[..., PRECISION : PRECISION + 2] = _BROAD**-2
    components = np.concatenate([components, broad], axis=1)
    # Scaled so, a well-filled and sharp component is cheap for the SVM to use.
    values = gaussians(components, layout.invariants)
    prior = np.sqrt(np.pad(shares, [(0, 0), (0, 1)], constant_values=0.2) / values.sum(axis=2))
    heights = (
        signed_weights(examples, _Basis((values * prior[..., None]).astype(np.float32))) * prior
    )
    mass = abs(heights) * values.sum(axis=2) ** 0.5
    heights[mass < np.quantile(mass, dropping)] = 0
    components[..., AMPLITUDE] = heights
    order = np.argsort(-abs(heights), axis=1)[..., None]
    return np.take_along_axis(components, order, axis=1), _Basis(values).fold(heights)


def _fit_shapes(layout: Layout, counts: Floats, size: int) -> tuple[Floats, Floats]:
    """EM for all words at once: the components, and each one's share of its word."""
    places, counts = layout.invariants, counts + 1e-6
    least = np.append(_LEAST_SPREAD / layout.poses.mean(axis=0), _LEAST_ASPECT_SPREAD) ** 2
    components = np.zeros((layout.words, size, AMPLITUDE + 1))
    components[..., PRECISION:AMPLITUDE] = 1 / (3 * least)
    unexplained = counts.copy()
    for k in range(size):  # start each component on the highest count that the others leave
        components[:, k, MEAN:PRECISION] = places[unexplained.argmax(axis=1)]
        unexplained *= 1 - gaussians(components[:, k : k + 1], places)[:, 0]
    shares = np.full((layout.words, size), 1 / size)
    for _ in range(_EM_STEPS):
        heights = shares * np.sqrt(components[..., PRECISION:AMPLITUDE].prod(axis=2))
        claims = gaussians(components, places) * heights[..., None]
        claims *= (counts / (claims.sum(axis=1) + 1.0))[:, None]  # a flat rest takes strays
        mass = claims.sum(axis=2, keepdims=True) + 1e-30
        means = claims @ places / mass
        components[..., MEAN:PRECISION] = means
        components[..., PRECISION:AMPLITUDE] = 1 / (
            abs(claims @ places**2 / mass - means**2) + least
        )
        shares = mass[..., 0] / counts.sum(axis=1, keepdims=True)
    return components, shares
