"""The array types that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Candidates: TypeAlias = NDArray[Any]  # of `candidates.CANDIDATE`
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Names: TypeAlias = NDArray[np.str_]


def aligned(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """A C-contiguous copy that starts on a cache line, so that no vector load straddles two."""
    length = values.size * np.dtype(dtype).itemsize
    memory = np.empty(length + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + length].view(dtype).reshape(values.shape)
    copy[...] = values
    return copy
