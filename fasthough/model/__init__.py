"""Everything that detection depends on, and its file. Each part checks itself when it is made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fasthough.data.arrays import Floats, Ints, Names
from fasthough.data.detections import Detections
from fasthough.features.codebook import Codebook
from fasthough.model.class_model import ClassModel
from fasthough.model.parts import Parts
from fasthough.model.rules import SearchRules
from fasthough.runtime.checks import Checked, require, require_number
from fasthough.runtime.keeping import kept_property

MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Model(Checked):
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
    def nothing_found(self) -> Detections:
        return Detections(np.empty((0, 4)), np.empty(0), self.names[:0])

    @cached_property
    def turns(self) -> bool:
        return any(kind.turns for kind in self.classes)

    @kept_property
    def parts(self) -> Parts:
        return Parts(self.classes, self.codebook, self.rules)
