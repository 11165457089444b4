"""Footprints: which words lie where around a hypothesis, whatever its position and size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.features.codebook import Features
from fasthough.kernels.vote import trace_voters
from fasthough.training.tuning import Votes
from fasthough.voting.poses import Poses


class Labelled(NamedTuple):
    """Footprints, which of them are objects, and what each side weighs in an SVM."""

    footprints: sparse.csr_array
    positive: Mask
    cost: float


@dataclass(frozen=True, eq=False)
class Layout:
    """The shape of one component's vote table, and the invariants that its entries stand for.

    Attributes:
        words: the codebook's size.
    """

    words: int
    poses: Poses

    @cached_property
    def radius(self) -> tuple[int, int]:
        x, y = np.rint(self.poses.spans.max(axis=0) / 2 + 0.01).astype(int).tolist()
        return max(x, 1), max(y, 1)

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.words, len(self.poses), 2 * self.radius[1] + 1, 2 * self.radius[0] + 1

    def offsets(self, axis: int) -> Floats:
        """(poses, bins) offset over scale: each bin's offset as a share of the object's span."""
        return self._bins(axis) / self.poses.spans[:, axis, None]

    @cached_property
    def invariants(self) -> Floats:
        """(places, 3) each entry's x and y offset over scale, and its log aspect ratio."""
        aspects = np.log(self.poses.spans[:, 0] / self.poses.spans[:, 1])[:, None, None]
        grids = np.broadcast_arrays(self.offsets(0)[:, None], self.offsets(1)[..., None], aspects)
        return np.stack(grids, axis=-1).reshape(-1, 3)

    @cached_property
    def support(self) -> Mask:
        """(poses, dy, dx) the entries that may vote: where objects turn, those on the object."""
        if not self.poses.orientations.turns:
            return np.ones(self.shape[1:], bool)
        turns = np.exp(-1j * np.radians(self.poses.angles))[:, None, None]
        own = (self._bins(0) + 1j * self._bins(1)[:, None]) * turns
        across, down = (self.poses.sides / 2 + Votes.overhang).T[..., None, None]
        return (abs(own.real) <= across) & (abs(own.imag) <= down)

    def _bins(self, axis: int) -> Ints:
        return np.arange(-self.radius[axis], self.radius[axis] + 1)

    def footprints(self, placed: Sequence[tuple[Features, Ints]]) -> sparse.csr_array:
        """A row for each hypothesis, such that its score is the row times the flat table.

        Args:
            placed: tiles' features, each with (m, 3) hypotheses: bin x, bin y and pose.
        """
        lengths, found = [np.zeros(1, int)], []
        for features, places in placed:
            starts, voters = trace_voters(features.points, places, self.radius)
            lengths.append(np.diff(starts))
            found.append(
                (features.points[voters], features.words[voters], features.weights[voters])
            )
        if not found:
            return sparse.csr_array((0, np.prod(self.shape)), dtype=np.float32)
        points, words, weights = map(np.concatenate, zip(*found, strict=True))
        counts = np.concatenate(lengths)
        owners = np.repeat(np.concatenate([places for _, places in placed]), counts[1:], axis=0)
        dx, dy = (owners[:, :2] - points[:, 2:] + self.radius).T[:, :, None]
        entries = np.ravel_multi_index((words, owners[:, 2:], dy, dx), self.shape)
        rows = (weights.ravel(), entries.ravel(), counts.cumsum() * words.shape[1])
        matrix = sparse.csr_array(rows, shape=(len(counts) - 1, np.prod(self.shape)))
        matrix.data *= self.support.ravel()[matrix.indices % self.support.size]
        matrix.eliminate_zeros()
        return matrix
