"""PRISM's voting patterns as Gaussian mixtures, searched by gradient ascent."""

from dataclasses import dataclass

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.features.codebook import Features
from fasthough.kernels.ascend import AMPLITUDE, PRECISION, Voters, ascend, mixture_votes
from fasthough.kernels.vote import trace_voters
from fasthough.runtime.checks import ANY, Checked, own_array, require, require_number
from fasthough.runtime.profiling import stage
from fasthough.voting.poses import Poses


@dataclass(frozen=True, eq=False)
class Mixtures(Checked):
    """A few signed Gaussians for each word and orientation, however many examples there were.

    Attributes:
        gaussians: (orientations, words, k, 7); see `kernels.ascend`. Dropped ones come last.
        steps, first_step: of the ascent; the second as a share of the object's size.
        max_growth: how far ascent may change the log scale.
    """

    gaussians: Floats
    steps: int
    first_step: float
    max_growth: float

    def __post_init__(self) -> None:
        own_array(self, "gaussians", np.float64, (ANY, ANY, range(1, 65), AMPLITUDE + 1))
        require(self.gaussians[..., PRECISION:AMPLITUDE].min() >= 0, "a precision is negative")
        require_number("the steps of ascent", self.steps, 0, 100, whole=True)
        require_number("first_step", self.first_step, 0, 1)
        require_number("max_growth", self.max_growth, 0, 1)

    def climb(
        self, features: Features, peaks: Candidates, poses: Poses, radius: tuple[int, int]
    ) -> Candidates:
        """Move the peaks of the binned patterns to the maxima of the continuous ones."""
        tile, moved = features.tile, peaks.copy()
        with stage("ascend", tile.level):
            seeds = np.hstack([_centres_in_bins(features, peaks), poses.spans[peaks["pose"]]])
            schedule = (self.steps, float(self.first_step), float(self.max_growth))
            traced, own = _trace(features, peaks, radius), poses.orientation_of[peaks["pose"]]
            x, y, growth, moved["votes"] = ascend(
                _voters(features), traced, self.gaussians, own, seeds, schedule
            ).T
            moved["x"], moved["y"] = tile.x + x * tile.step, tile.y + y * tile.step
            moved["width"] *= np.exp(growth)
            moved["height"] *= np.exp(growth)
            return moved

    def contributions(
        self, features: Features, peak: Candidates, poses: Poses, radius: tuple[int, int]
    ) -> tuple[Ints, Floats]:
        """The points that vote for one (1,) result of `climb`, and what each adds to it."""
        pose, (_, chosen) = peak["pose"][0], _trace(features, peak, radius)
        growth = np.log(peak["width"][0] / features.tile.step / poses.sides[pose, 0])
        place, own = (*_centres_in_bins(features, peak)[0], growth), poses.orientation_of[pose]
        votes = mixture_votes(
            _voters(features), chosen, self.gaussians[own], place, tuple(poses.spans[pose])
        )
        return chosen, votes


def _centres_in_bins(features: Features, peaks: Candidates) -> Floats:
    return (candidates.centres(peaks) - (features.tile.x, features.tile.y)) / features.tile.step


def _voters(features: Features) -> Voters:
    return features.points[:, 2:] + 0.5, features.words, features.weights


def _trace(features: Features, peaks: Candidates, radius: tuple[int, int]) -> tuple[Ints, Ints]:
    """One bin further than the binned patterns reach, as ascent can leave the peak's bin."""
    return trace_voters(features.points, candidates.bins(peaks), (radius[0] + 1, radius[1] + 1))
