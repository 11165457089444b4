"""What the commands need to know about turned objects."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from typer import BadParameter

if TYPE_CHECKING:
    from fasthough.api.estimator import Estimator
    from fasthough.data.dataset import Sample

_ROUNDING = 2  # pixels
_STRAY_SHARE = 0.1


class Boxes(StrEnum):
    upright = "upright"
    turned = "turned"


class Answer(StrEnum):
    auto = "auto"
    yes = "yes"
    no = "no"


def pose_params(rotation: str, mirror: Answer) -> dict[str, bool | float]:
    """The detector's parameters for `--rotation` and `--mirror`, where they are not the default."""
    params: dict[str, bool | float] = {}
    for name, word in {"rotation": rotation.lower(), "mirror": mirror}.items():
        if word in (Answer.yes, Answer.no):
            params[name] = word == Answer.yes
        elif word != Answer.auto:
            params[name] = _degrees(word)
    return params


def _degrees(word: str) -> float:
    try:
        if 0 <= float(word) <= 180:
            return float(word)
    except ValueError:
        pass
    raise BadParameter(f"{word!r} is not auto, yes, no or 0 to 180", param_hint="--rotation")


def turns(detector: "Estimator") -> bool:
    """Whether the model finds any class turned."""
    return any(kind.turns for kind in detector.model_.classes)


def has_turned_labels(detector: "Estimator") -> bool:
    """Whether a class turns, and was not learned from upright boxes, as those with bulges are."""
    classes = detector.model_.classes
    return any(kind.turns and kind.components[0].bulges is None for kind in classes)


def has_poses(detector: "Estimator") -> bool:
    """Whether its results say more than their upright boxes: it turns, or mirrors."""
    components = (component for kind in detector.model_.classes for component in kind.components)
    return turns(detector) or any(component.orientations.mirror for component in components)


def are_turned_rectangles(samples: Sequence["Sample"]) -> bool:
    """Whether the labels were drawn as turned rectangles, whose bounds are the boxes.

    Polygons have corners too, but an outline's box is smaller than that of its rectangle.
    """
    import numpy as np

    from fasthough.data.boxes import bounds
    from fasthough.io.images import image_size

    strays: list[bool] = []
    for sample in samples:
        if sample.corners is not None:
            visible = bounds(sample.corners).clip(0, np.tile(image_size(sample.path), 2))
            strays += (abs(visible - sample.xyxy).max(axis=1) > _ROUNDING).tolist()
    return sum(strays) < _STRAY_SHARE * len(strays)
