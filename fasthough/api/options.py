"""Check the options of one search, and put them as the pipeline takes them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fasthough.model import Model
from fasthough.model.class_model import LARGEST_SIZE, SMALLEST_SIZE
from fasthough.runtime.checks import require, require_number
from fasthough.search.narrowing import Region

Threshold: TypeAlias = float | Mapping[str, float] | None
Classes: TypeAlias = Iterable[str] | str | None


def check_sizes(min_size: float | None, max_size: float | None) -> None:
    if min_size is not None:
        require_number("min_size", min_size, SMALLEST_SIZE, LARGEST_SIZE)
    if max_size is not None:
        require_number("max_size", max_size, min_size or SMALLEST_SIZE, LARGEST_SIZE)


def least_scores(model: Model, threshold: Threshold) -> float | tuple[float, ...] | None:
    """One for all classes, one for each, or None for their own."""
    if isinstance(threshold, Mapping):
        each = model.thresholds.tolist()
        for number, name in zip(_numbers(model, threshold), threshold, strict=True):
            require_number(f"the threshold of {name!r}", threshold[name], 0, 1)
            each[number] = threshold[name]
        return tuple(each)
    if threshold is not None:
        require_number("threshold", threshold, 0, 1)
    return threshold


def wanted_classes(model: Model, classes: Classes) -> frozenset[int] | None:
    """Their numbers, or None for all."""
    if classes is None:
        return None
    is_one = isinstance(classes, str) or not isinstance(classes, Iterable)
    wanted = frozenset(_numbers(model, [classes] if is_one else classes))
    require(wanted, "classes is empty; name at least one, or pass None for all")
    return wanted if len(wanted) < len(model.classes) else None


def checked_region(region: ArrayLike | None) -> Region | None:
    if region is None:
        return None
    try:
        x1, y1, x2, y2 = map(float, np.asarray(region, float).tolist())
    except (TypeError, ValueError):
        raise ValueError(f"region must be four numbers x1, y1, x2, y2, not {region!r}") from None
    require(x1 < x2 and y1 < y2, f"region is x1, y1, x2, y2 with x1 < x2 and y1 < y2, not {region}")
    return Region(x1, y1, x2, y2)


def _numbers(model: Model, names: Iterable[Any]) -> list[int]:
    known = {kind.name: number for number, kind in enumerate(model.classes)}
    try:
        return [known[str(name)] for name in names]  # as `fit` makes text of any label
    except KeyError as error:
        raise ValueError(f"the model has no class {error}, only {list(known)}") from None
