"""One class's votes: the table that every method ends as."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fasthough.data.arrays import Floats, aligned
from fasthough.features.codebook import Features
from fasthough.kernels.simd import FLOATS
from fasthough.kernels.vote import cast_votes, find_peaks
from fasthough.runtime.checks import ANY, MAX_MAGNITUDE, Checked, own_array, require
from fasthough.runtime.profiling import stage
from fasthough.voting.mixtures import Mixtures

MAX_POSES = 32
MAX_PLACES = 2**16  # poses times bins
MAX_BINS = 255  # a side of a voting pattern


def mean_size(poses: Floats) -> float:
    """The size that (poses, 2) sides stand for, which ties a class to its pyramid levels."""
    return float(np.sqrt(poses.prod(axis=1)).mean())


@dataclass(frozen=True, eq=False)
class VoteTable(Checked):
    """What each word says about the objects around it.

    Attributes:
        weights: (words, poses, dy, dx), both sides odd: the vote for an object whose centre
            lies so many bins from the word, with no offset in the middle.
        poses: (poses, 2) the object's width and height, in bins.
        floor: peaks no higher than this are not proposed.
    """

    weights: Floats
    poses: Floats
    floor: float = -MAX_MAGNITUDE

    def __post_init__(self) -> None:
        odd = range(3, MAX_BINS + 1, 2)
        own_array(self, "weights", np.float32, (ANY, range(1, MAX_POSES + 1), odd, odd))
        require(self.weights[0].size <= MAX_PLACES, "a word's voting pattern is too large")
        own_array(self, "poses", np.float64, (self.weights.shape[1], 2), MAX_BINS)
        require(self.poses.min() >= 0.1, "poses must be at least a tenth of a bin wide and high")

    @cached_property
    def size(self) -> float:
        """The size of the objects it votes for, in bins."""
        return mean_size(self.poses)

    @cached_property
    def radius(self) -> tuple[int, int]:
        """How many bins a vote reaches in x and in y."""
        return self.weights.shape[3] // 2, self.weights.shape[2] // 2

    def vote_map(self, features: Features) -> Floats:
        """(poses, height, width) votes for an object centred in each bin of the tile."""
        (x, y), tile, poses = self.radius, features.tile, len(self.poses)
        votes = self._votes(features)[y : y + tile.height, x * poses : (x + tile.width) * poses]
        return votes.reshape(tile.height, tile.width, poses).transpose(2, 0, 1)

    def peaks(
        self, features: Features, tile_number: int = 0, mixtures: Mixtures | None = None
    ) -> Floats:
        """(n, 9) local maxima in the tile's core: a box, then the columns of `kernels.vote`."""
        tile = features.tile
        votes = self._votes(features)
        with stage("peaks", tile.level):
            frame = (tile.x, tile.y, tile.step)
            peaks = find_peaks(
                votes, self.poses, self.radius, tile.core, frame, self.floor, tile_number
            )
        return mixtures.climb(features, peaks, self.radius) if mixtures else peaks

    def _votes(self, features: Features) -> Floats:
        tile, points, words, weights = features
        with stage("vote", tile.level) as timing:
            timing.count("votes", words.size * self.weights[0].size)
            size = (tile.width, tile.height, len(self.poses))
            return cast_votes(points, words, weights, self._patterns, *size)

    @cached_property
    def _patterns(self) -> Floats:
        rows = self.weights.transpose(0, 2, 3, 1).reshape(*self.weights.shape[::2], -1)
        return aligned(np.pad(rows, [(0, 0), (0, 0), (0, -rows.shape[2] % FLOATS)]), np.float32)
