"""Everything that detection depends on. Each part checks itself when it is made."""

from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.features.codebook import Codebook
from fasthough.runtime.checks import require, require_number
from fasthough.verify.verifier import Verifier
from fasthough.voting.mixtures import Mixtures
from fasthough.voting.table import VoteTable

SMALLEST_SIZE, LARGEST_SIZE = 4, 1e6  # of an object, in pixels
MAX_CLASSES = 1000


@dataclass(frozen=True)
class Scoring:
    """From the two stages' scores to the log odds that a box is right: a weighted sum."""

    per_verifier: float
    per_vote: float
    offset: float

    def log_odds(self, verifier: Floats | float, votes: Floats | float) -> Floats:
        return np.asarray(self.per_verifier * verifier + self.per_vote * votes + self.offset)


@dataclass(frozen=True, eq=False)
class ClassModel:
    """One class of object.

    Attributes:
        min_size, max_size: the objects looked for, as sqrt(width * height) in pixels.
        max_iou, max_inside: a box that shares more than this of the union, or of the smaller,
            with a better box is suppressed.
        threshold: the score that a box needs by default.
        votes: None in a sliding-window model.
        mixtures: the continuous form of `votes`, for "prism_gmm".
        verifier: None if the votes alone decide.
    """

    name: str
    min_size: float
    max_size: float
    max_iou: float
    max_inside: float
    scoring: Scoring
    threshold: float = 0.5
    votes: VoteTable | None = None
    mixtures: Mixtures | None = None
    verifier: Verifier | None = None

    def __post_init__(self) -> None:
        require_number("min_size", self.min_size, SMALLEST_SIZE, LARGEST_SIZE)
        require_number("max_size", self.max_size, self.min_size, LARGEST_SIZE)
        for name in ("max_iou", "max_inside", "threshold"):
            require_number(name, getattr(self, name), 0, 1)


@dataclass(frozen=True, eq=False)
class Model:
    """The classes, and what they share.

    Attributes:
        codebook: None in a sliding-window model.
        proposals: see `VotingSettings`.
    """

    classes: tuple[ClassModel, ...]
    codebook: Codebook | None
    levels_per_octave: int
    proposals: int

    def __post_init__(self) -> None:
        require_number("the number of classes", len(self.classes), 1, MAX_CLASSES)
        require(len({one.name for one in self.classes}) == len(self.classes), "class names repeat")
        require_number("levels_per_octave", self.levels_per_octave, 1, 16, whole=True)
        require_number("proposals", self.proposals, 1, 10_000, whole=True)
        words = len(self.codebook.words) if self.codebook else 0
        for one in self.classes:
            require(one.votes or one.verifier, f"class {one.name!r} has neither stage")
            voted = len(one.votes.weights) if one.votes else 0
            mixed = len(one.mixtures.components) if one.mixtures else words
            require(voted == mixed == words, f"class {one.name!r} does not fit the codebook")
