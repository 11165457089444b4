"""The unit of search: one view of a class."""

from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.data.candidates import WAVES
from fasthough.runtime.checks import own_array, require, require_number
from fasthough.verify.scout import Scout
from fasthough.verify.template import Template
from fasthough.verify.verifier import Verifier
from fasthough.voting.mixtures import Mixtures
from fasthough.voting.orientations import UPRIGHT, Orientations
from fasthough.voting.table import VoteTable


@dataclass(frozen=True)
class Scoring:
    """From the stages' scores to the log odds that a box is right: a weighted sum.

    Attributes:
        per_size, usual_size: small windows are many, so a box below the usual size needs more
            evidence: so much for each unit of log size.
    """

    per_verifier: float
    per_vote: float
    offset: float
    per_match: float = 0.0
    per_size: float = 0.0
    usual_size: float = 1.0

    def __post_init__(self) -> None:
        require_number("usual_size", self.usual_size, 1, 1e9)

    def scaled(self, gain: float, added: float) -> "Scoring":
        """One whose log odds are `gain` times these, and so much more."""
        weights = np.multiply(
            (self.per_verifier, self.per_vote, self.per_match, self.per_size), gain
        )
        per_verifier, per_vote, per_match, per_size = weights.tolist()
        offset = self.offset * gain + added
        return Scoring(per_verifier, per_vote, offset, per_match, per_size, self.usual_size)


@dataclass(frozen=True, eq=False)
class Component:
    """One view of a class. Its angles and mirror images are poses of it, not copies.

    Attributes:
        votes: None in a sliding-window model.
        mixtures: the continuous form of `votes`, for "prism_gmm".
        verifier: None if the votes alone decide.
        scout: if any, corrects and sifts the peaks before the verifier.
        template: if any, aligns each verified candidate exactly, and scores the match.
        roundness, bulges: how its upright box follows from its turned rectangle; see
            `candidates.upright_boxes`.
        mirror_turn: the degrees added to a mirror image's angle, so that it follows the labels.
    """

    scoring: Scoring
    votes: VoteTable | None = None
    mixtures: Mixtures | None = None
    verifier: Verifier | None = None
    scout: Scout | None = None
    roundness: float = 0.0
    mirror_turn: float = 0.0
    bulges: Floats | None = None
    template: Template | None = None

    def __post_init__(self) -> None:
        require(self.votes or self.verifier, "a component has neither stage")
        require_number("roundness", self.roundness, 0, 1)
        require(self.mirror_turn in (0, 180), "mirror_turn must be 0 or 180")
        if self.bulges is not None:
            own_array(self, "bulges", np.float64, (WAVES,), 1)
        if self.mixtures:
            fits = self.mixtures.gaussians.shape[:2] == (len(self.orientations), self.words)
            require(fits, "the mixtures do not fit the votes")

    @property
    def words(self) -> int:
        return len(self.votes.weights) if self.votes else 0

    @property
    def orientations(self) -> Orientations:
        return self.votes.poses.orientations if self.votes else UPRIGHT
