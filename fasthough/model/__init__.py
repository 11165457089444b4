"""Everything that detection depends on, and its file. Each part checks itself when it is made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Floats, Ints, Names
from fasthough.data.candidates import WAVES
from fasthough.features.codebook import Codebook
from fasthough.model.component import Component
from fasthough.model.rules import SearchRules
from fasthough.runtime.checks import require, require_number
from fasthough.verify.verifier import Verifier
from fasthough.voting.table import VoteTable

SMALLEST_SIZE, LARGEST_SIZE = 4, 1e6  # of an object, in pixels
MAX_CLASSES, MAX_COMPONENTS = 1000, 16


@dataclass(frozen=True, eq=False)
class ClassModel:
    """One class of object.

    Attributes:
        components: its views, the commonest first.
        min_size, max_size: the objects looked for, as sqrt(width * height) in pixels.
        max_iou, max_inside: a box that shares more than this of the union, or of the smaller,
            with a better box of any component is suppressed.
        threshold: the score that a box needs by default.
    """

    name: str
    components: tuple[Component, ...]
    min_size: float
    max_size: float
    max_iou: float
    max_inside: float
    threshold: float = 0.5

    def __post_init__(self) -> None:
        require_number("the number of components", len(self.components), 1, MAX_COMPONENTS)
        require_number("min_size", self.min_size, SMALLEST_SIZE, LARGEST_SIZE)
        require_number("max_size", self.max_size, self.min_size, LARGEST_SIZE)
        for name in ("max_iou", "max_inside", "threshold"):
            require_number(name, getattr(self, name), 0, 1)

    @property
    def votes(self) -> VoteTable | None:
        """Those of the commonest component."""
        return self.components[0].votes

    @property
    def verifier(self) -> Verifier | None:
        """That of the commonest component."""
        return self.components[0].verifier

    @property
    def turns(self) -> bool:
        """Whether it is searched for at other angles than upright."""
        return any(component.orientations.turns for component in self.components)


@dataclass(frozen=True, eq=False)
class Model:
    """The classes, and what they share.

    Attributes:
        codebook: None in a sliding-window model.
        fingerprints: those of the image files that it was given to learn from, if any; see
            `data.dataset.fingerprint`.
    """

    classes: tuple[ClassModel, ...]
    codebook: Codebook | None
    rules: SearchRules
    fingerprints: Ints | None = None

    def __post_init__(self) -> None:
        require_number("the number of classes", len(self.classes), 1, MAX_CLASSES)
        require(len(set(self.names)) == len(self.classes), "class names repeat")
        listed = self.fingerprints
        require(listed is None or (listed.ndim, listed.dtype) == (1, np.uint32), "odd fingerprints")
        words = len(self.codebook.words) if self.codebook else 0
        for kind in self.classes:
            fits = all(component.words == words for component in kind.components)
            require(fits, f"class {kind.name!r} does not fit the codebook")

    @cached_property
    def names(self) -> Names:
        return np.array([kind.name for kind in self.classes])

    @cached_property
    def thresholds(self) -> Floats:
        return np.array([kind.threshold for kind in self.classes])

    @cached_property
    def turns(self) -> bool:
        return any(kind.turns for kind in self.classes)

    @cached_property
    def traits(self) -> NDArray[Any]:
        """(classes, components) records of what a report needs to know of each."""
        fields: list[Any] = [
            ("roundness", float),
            ("mirror_turn", float),
            ("bulges", float, WAVES),
        ]
        traits = np.zeros((len(self.classes), MAX_COMPONENTS), fields)
        for owner, kind in enumerate(self.classes):
            for number, part in enumerate(kind.components):
                bulges = 0.0 if part.bulges is None else part.bulges
                traits[owner, number] = part.roundness, part.mirror_turn, bulges
        return traits
