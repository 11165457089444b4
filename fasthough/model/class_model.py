"""One class of object: its components, and what they share."""

from dataclasses import dataclass

from fasthough.model.component import Component
from fasthough.runtime.checks import require_number
from fasthough.verify.verifier import Verifier
from fasthough.voting.table import VoteTable

SMALLEST_SIZE, LARGEST_SIZE = 4, 1e6  # of an object, in pixels
MAX_COMPONENTS = 16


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
