"""The checks that stand between a model's arrays and kernels, which check nothing."""

from dataclasses import fields
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fasthough.data.arrays import aligned

ANY = range(1, 2**31)
MAX_MAGNITUDE = 1e9  # of any number in a model: sums of them stay finite in float32


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def require_number(name: str, value: object, low: float, high: float, whole: bool = False) -> None:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {kind} from {low:g} to {high:g}, not {value!r}")


class Checked:
    """A dataclass that is pickled as its fields, so that unpickling checks and lays them out."""

    def __reduce__(self: Any) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


def own_array(
    owner: object,
    name: str,
    dtype: DTypeLike,
    shape: tuple[int | range, ...],
    limit: float = MAX_MAGNITUDE,
) -> None:
    """Check a frozen dataclass's array, and replace it by a private copy laid out for kernels."""
    values = np.asarray(getattr(owner, name))
    what = f"{type(owner).__name__}.{name}"
    require(values.dtype.kind == np.dtype(dtype).kind, f"{what} has the wrong type, {values.dtype}")
    fits = values.ndim == len(shape) and all(
        length in allowed if isinstance(allowed, range) else length == allowed
        for length, allowed in zip(values.shape, shape, strict=True)
    )
    require(fits, f"{what} has the wrong shape, {values.shape}")
    in_range = -limit <= float(values.min()) and float(values.max()) <= limit
    require(in_range, f"{what} holds values that are not finite or out of range")
    object.__setattr__(owner, name, aligned(values, dtype))
