"""The five ways to turn labelled footprints into one vote table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fasthough.data.arrays import Floats
from fasthough.data.settings import VotingSettings
from fasthough.training.linear_svm import balanced_costs
from fasthough.training.tuning import Votes
from fasthough.training.votes.footprints import Labelled, Layout
from fasthough.training.votes.linear_maps import (
    LinearMap,
    signed_weights,
    soft_matching,
    spatial_pyramid,
)
from fasthough.training.votes.max_margin import max_margin_weights
from fasthough.training.votes.mixtures import learn_mixtures
from fasthough.training.votes.naive_bayes import naive_bayes_weights


class Learned(NamedTuple):
    """A flat vote table, and the Gaussians that it samples, if any."""

    table: Floats
    gaussians: Floats | None = None


@dataclass(frozen=True, eq=False)
class Weightings:
    """Each method maps labelled footprints to a table.

    Attributes:
        words: (words, 16) the codebook's.
        background: (words,) how often each occurs in the training scenes, summing to 1.
    """

    layout: Layout
    words: Floats
    background: Floats
    settings: VotingSettings

    def method(self, name: str) -> Callable[[Labelled], Learned]:
        return {
            "uniform": self.uniform,
            "naive_bayes": self.naive_bayes,
            "m2ht": self.max_margin,
            "prism": self.prism,
            "prism_gmm": self.prism_gmm,
        }[name]

    def uniform(self, examples: Labelled) -> Learned:
        return Learned(self.offset_distributions(examples).ravel())

    def naive_bayes(self, examples: Labelled) -> Learned:
        counts = self._counts(examples).sum(axis=1)
        weights = naive_bayes_weights(counts / max(counts.sum(), 1e-9), self.background)
        return Learned((self.offset_distributions(examples) * weights[:, None]).ravel())

    def max_margin(self, examples: Labelled) -> Learned:
        offsets = self.offset_distributions(examples)
        rows = np.flatnonzero(examples.positive)
        rows = np.r_[
            rows[:: len(rows) // Votes.most_fitted + 1], np.flatnonzero(~examples.positive)
        ]
        examples = Labelled(examples.footprints[rows], examples.positive[rows], examples.cost)
        found = activations(examples.footprints, offsets)
        # With objects at unit length, C means the same on all data.
        scale = 1 / (np.linalg.norm(found[examples.positive], axis=1).mean() + 1e-9)
        weights, _ = max_margin_weights(
            found * scale,
            examples.positive,
            balanced_costs(examples.positive, examples.cost),
            Votes.qp_tolerance,
        )
        on_objects = found[examples.positive].mean(axis=0)
        weights += Votes.even_share * (on_objects @ weights / (on_objects.sum() + 1e-9) - weights)
        return Learned((offsets * (weights * scale).astype(np.float32)[:, None]).ravel())

    def prism(self, examples: Labelled) -> Learned:
        return Learned(self._pyramid.fold(signed_weights(examples, self._pyramid)))

    def prism_gmm(self, examples: Labelled) -> Learned:
        size, dropping = self.settings.mixture_components, self.settings.mixture_dropping
        counts = self._soft_matching @ self._counts(examples)
        gaussians, table = learn_mixtures(self.layout, examples, counts, size, dropping)
        return Learned(table, gaussians)

    def offset_distributions(self, examples: Labelled) -> Floats:
        """(words, places) p(x | object, word) of equation 6: binned, smoothed, summing to 1."""
        smooth = self._smoothing.fold(self._smoothing.apply(self._counts(examples)))
        density = np.maximum(smooth.reshape(self.layout.words, -1), 0)
        return density / (density.sum(axis=1, keepdims=True) + 1e-9)

    def _counts(self, examples: Labelled) -> Floats:
        counts = examples.footprints[np.flatnonzero(examples.positive)].sum(axis=0)
        return counts.reshape(self.layout.words, -1)

    @cached_property
    def _soft_matching(self) -> Floats:
        if self.settings.soft_training:
            return soft_matching(self.words, self.settings.gamma)
        return np.eye(self.layout.words, dtype=np.float32)

    @cached_property
    def _smoothing(self) -> LinearMap:
        return LinearMap(self._soft_matching, spatial_pyramid(self.layout, (Votes.offset_blur,)))

    @cached_property
    def _pyramid(self) -> LinearMap:
        return LinearMap(self._soft_matching, spatial_pyramid(self.layout, Votes.pyramid_blurs))


def activations(footprints: sparse.csr_array, offsets: Floats) -> Floats:
    """(n, words) A of equation 13: what each word's votes add up to at each hypothesis."""
    count, (words, places) = footprints.shape[0], offsets.shape
    cells = (
        np.repeat(np.arange(count) * words, np.diff(footprints.indptr))
        + footprints.indices // places
    )
    votes = footprints.data * offsets.ravel()[footprints.indices]
    return np.bincount(cells, votes, count * words).astype(float).reshape(count, words)
