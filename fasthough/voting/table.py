"""One component's votes: the table that every method ends as."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Candidates, Floats, aligned
from fasthough.features.codebook import Features
from fasthough.kernels.parts import Lanes, Patterns
from fasthough.kernels.peaks import find_peaks
from fasthough.kernels.vote import RUN, cast_votes, find_runs
from fasthough.runtime.checks import ANY, Checked, own_array, require, require_number
from fasthough.runtime.profiling import stage
from fasthough.voting.poses import MAX_BINS, Poses

MAX_PLACES = 2**19  # poses times bins
_MOST_UNITS = np.iinfo(np.int16).max


@dataclass(frozen=True, eq=False)
class VoteTable(Checked):
    """What each word says about the objects around it.

    Attributes:
        weights: (words, poses, dy, dx), both sides odd: the vote, in `unit`s, for an object whose
            centre lies so many bins from the word, with no offset in the middle. Whole units, as
            int16, add up twice as fast as float32.
        floor: peaks with no more votes than this are not proposed.
        least_share: of the best pose's votes at a place, what a peak at another angle needs.
    """

    weights: NDArray[Any]
    poses: Poses
    unit: float = 1.0
    floor: float = 0.0
    least_share: float = 1.0

    def __post_init__(self) -> None:
        odd, whole = range(3, MAX_BINS + 1, 2), np.asarray(self.weights).dtype == np.int16
        own_array(
            self, "weights", np.int16 if whole else np.float32, (ANY, len(self.poses), odd, odd)
        )
        require(self.weights[0].size <= MAX_PLACES, "a word's voting pattern is too large")
        require(self.unit > 0, "a table's unit must be above 0")
        require_number("least_share", self.least_share, 0.01, 1)

    @classmethod
    def rounded(cls, votes: Floats, poses: Poses, floor: float, least_share: float) -> Self:
        """(words, poses, dy, dx) votes in the finest whole units whose sums fit 16 bits."""
        spare = _MOST_UNITS - math.prod(votes.shape[2:]) / 2  # rounding adds up to half to each
        unit = _greatest_sum(votes) / spare or 1.0
        return cls(np.rint(votes * (1 / unit)).astype(np.int16), poses, unit, floor, least_share)

    @property
    def size(self) -> float:
        """The size of the objects it votes for, in bins."""
        return self.poses.size

    @cached_property
    def radius(self) -> tuple[int, int]:
        """How many bins a vote reaches in x and in y."""
        return self.weights.shape[3] // 2, self.weights.shape[2] // 2

    def vote_map(self, features: Features) -> Floats:
        """(poses, height, width) votes for an object centred in each bin of the tile."""
        (x, y), tile, each = self.radius, features.tile, self.planes[1]
        votes = self._cast(features)[y : y + tile.height, :, x * each : (x + tile.width) * each]
        by_pose = votes.reshape(tile.height, -1, tile.width, each).transpose(1, 3, 0, 2)
        return by_pose.reshape(-1, tile.height, tile.width) * np.float32(self.unit)

    def peaks(self, features: Features) -> Candidates:
        """The local maxima in the tile's core."""
        tile, votes = features.tile, self._cast(features)
        with stage("peaks", tile.level):
            frame = (tile.x, tile.y, tile.step)
            return find_peaks(votes, self.lanes, self.radius, tile.core, frame, self.heights, 0.0)[
                0
            ]

    @property
    def lanes(self) -> Lanes:
        return self.poses.lanes

    @cached_property
    def planes(self) -> tuple[int, int]:
        """How many planes the votes add up in, and the poses in each."""
        return self.poses.planes, len(self.poses) // self.poses.planes

    @cached_property
    def heights(self) -> tuple[float, float, float]:
        """See `kernels.peaks.find_peaks`."""
        floor = self.floor / self.unit
        if self.is_whole:
            floor = min(max(floor, -_MOST_UNITS), _MOST_UNITS)
        return float(self.unit), float(floor), float(self.least_share)

    @cached_property
    def mean_votes(self) -> int:
        return int(np.count_nonzero(self.weights)) // len(self.weights)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the votes of features that each weigh 1 add up in 16 bits."""
        return self.weights.dtype == np.int16 and _greatest_sum(self.weights) <= _MOST_UNITS

    @cached_property
    def whole_patterns(self) -> Patterns:
        return self._packed(np.int16)

    @cached_property
    def float_patterns(self) -> Patterns:
        return self._packed(np.float32)

    def _cast(self, features: Features) -> NDArray[Any]:
        tile, points, words, weights = features
        with stage("vote", tile.level) as timing:
            is_whole = self.is_whole and weights.shape[1] == 1 and weights.min(initial=1) == 1
            starts, places, values = self.whole_patterns if is_whole else self.float_patterns
            timing.count("votes", words.size * self.mean_votes)
            bins, patterns = (tile.width, tile.height), (starts, places, values)
            return cast_votes(points, words, weights, patterns, bins, self.radius, self.planes)

    def _packed(self, dtype: type) -> Patterns:
        words, _, down, across = self.weights.shape
        by_plane = self.weights.reshape(words, self.poses.planes, -1, down, across)
        rows = by_plane.transpose(0, 3, 1, 4, 2).reshape(words, down * self.poses.planes, -1)
        runs = find_runs(np.ascontiguousarray(rows != 0))
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(rows, [(0, 0), (0, 0), (0, RUN)]), RUN, axis=2
        )
        starts = runs[:, 0].searchsorted(np.arange(words + 1))
        return Patterns(starts, runs[:, 1:].astype(np.uint32), aligned(windows[*runs.T], dtype))


def _greatest_sum(weights: NDArray[Any]) -> float:
    """The most, either way, that one place can get: a bin holds at most one point."""
    extremes = np.maximum(weights.max(axis=0).astype(float), -weights.min(axis=0).astype(float))
    return float(extremes.sum(axis=(1, 2)).max())
