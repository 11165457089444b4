"""A model's components in one row, packed for the kernels. Derived on first use, never saved."""

from collections.abc import Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Floats, Ints
from fasthough.data.candidates import WAVES
from fasthough.features.codebook import Codebook
from fasthough.kernels.packing import Packed
from fasthough.kernels.parts import Proposer, Scorer, Words
from fasthough.kernels.suppress import ANY_TURN
from fasthough.model.class_model import ClassModel
from fasthough.model.rules import SearchRules
from fasthough.runtime.keeping import kept_property


class Limits(NamedTuple):
    """Each is (classes, 3), for `contest`: beyond which a box is dropped, is doubted, and is not
    worth another look."""

    loose: Floats
    strict: Floats
    leading: Floats


class Parts:
    """A candidate's `part` is a position here.

    Attributes:
        owners, numbers: each one's class, and its number among that class's components.
        stands: whether it is searched for only upright, though an object may lean.
        ranged: the parts that turn within a range of angles.
        templates, mixed: the parts with a template, and those with mixtures.
        radius: the most bins that a vote reaches.
        settles: whether any examiner takes further looks.
        unusual: see `kernels.score`.
    """

    def __init__(
        self, classes: Sequence[ClassModel], codebook: Codebook | None, rules: SearchRules
    ) -> None:
        self._classes, self._codebook, self._rules = classes, codebook, rules
        self.components = [component for kind in classes for component in kind.components]
        self.owners = [owner for owner, kind in enumerate(classes) for _ in kind.components]
        self.numbers = [number for kind in classes for number in range(len(kind.components))]
        self.stands = np.array(
            [not (part.orientations.turns or part.template) for part in self.components]
        )
        self.ranged = [n for n, part in enumerate(self.components) if part.orientations.is_ranged]
        self.templates = [n for n, part in enumerate(self.components) if part.template]
        self.mixed = [n for n, part in enumerate(self.components) if part.mixtures]
        self.radius = max(max(part.votes.radius) if part.votes else 0 for part in self.components)
        verifiers = [part.verifier for part in self.components if part.verifier]
        self.settles = any(own.examiner and own.examiner.looks for own in verifiers)
        self.unusual = any(own.exact or not own.examiner for own in verifiers) or None

    def __len__(self) -> int:
        return len(self.components)

    @property
    def first_stage(self) -> tuple[Ints, Ints, NDArray[Any]]:
        """See `kernels.propose`."""
        words, proposers, like = self._first_stage
        return words.table, proposers.table, like

    @kept_property
    def scouts(self) -> Packed:
        """Those of parts with mixtures too, which must wait until their peaks have climbed."""
        return Packed(
            Proposer,
            (self._proposer(n, None, part.scout) for n, part in enumerate(self.components)),
        )

    @kept_property
    def scorers(self) -> Packed:
        return Packed(Scorer, self.components)

    @cached_property
    def least_step(self) -> float:
        """The image pixels to a bin at which the smallest objects of the default ranges vote."""
        return min(
            kind.min_size / part.votes.size
            for kind in self._classes
            for part in kind.components
            if part.votes
        )

    @cached_property
    def limits(self) -> Limits:
        rules = self._rules
        strict = np.array([(kind.max_iou, kind.max_inside, ANY_TURN) for kind in self._classes])
        loose = np.maximum(strict, (rules.doubtful_iou, 1, 0)) if rules.doubtful_iou else strict
        return Limits(loose, strict, np.minimum(strict, (1, 1, rules.same_angle)))

    @cached_property
    def traits(self) -> NDArray[Any]:
        """A record for each, of what a report needs to know."""
        fields: list[Any] = [("roundness", float), ("mirror_turn", float), ("bulges", float, WAVES)]
        traits = [
            (part.roundness, part.mirror_turn, 0.0 if part.bulges is None else part.bulges)
            for part in self.components
        ]
        return np.array(traits, fields)

    @kept_property
    def _first_stage(self) -> tuple[Packed, Packed, NDArray[Any]]:
        codebook, tables = self._codebook, [part.votes for part in self.components if part.votes]
        assert codebook
        is_whole = not (codebook.falloff or codebook.reach) and all(
            table.is_whole for table in tables
        )
        patterns = [table.whole_patterns if is_whole else table.float_patterns for table in tables]
        proposers = (
            self._proposer(n, patterns[n], None if part.mixtures else part.scout)
            for n, part in enumerate(self.components)
        )
        return (
            Packed(Words, [codebook]),
            Packed(Proposer, proposers),
            patterns[0].values[:0].ravel(),
        )

    def _proposer(self, part: int, patterns: Any, scout: Any) -> SimpleNamespace:
        owner, number, votes = self.owners[part], self.numbers[part], self.components[part].votes
        return SimpleNamespace(
            owner=owner, number=number, patterns=patterns, votes=votes, scout=scout
        )
