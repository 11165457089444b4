import copy
import pickle
import weakref
from types import SimpleNamespace
from typing import Annotated, Any, NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fasthough.kernels.jit import kernel
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.packing import Packed, retyped, unpack


class Inner(NamedTuple):
    pair: tuple[int, Annotated[Any, np.int16, 1]]
    ratio: float


class Outer(NamedTuple):
    count: int
    grid: Annotated[Any, np.float32, 3]
    inner: Inner
    any_type: Annotated[Any, None, 2]


@kernel
def unpacked(table, row, like):
    """Its arrays are borrowed from the `Packed`."""
    record = unpack(table, row, Outer)
    return (
        record.count,
        record.grid,
        *record.inner.pair,
        record.inner.ratio,
        retyped(record.any_type, like),
    )


@kernel
def allocated(rows, columns):
    return empty((rows, columns), np.int16), zeros((rows, 3, columns), np.float64)


def source(rng, dtype=np.int16):
    inner = SimpleNamespace(pair=(-(2**62), [3, -4, 5]), ratio=rng.normal())
    grid = rng.normal(size=rng.integers(1, 5, 3)).T  # neither the layout nor the type declared
    any_type = rng.integers(-99, 99, (2, 5)).astype(dtype)
    return SimpleNamespace(count=np.int32(7), grid=grid, inner=inner, any_type=any_type, other="")


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_each_row_unpacks_to_its_source(rng, dtype):
    sources = [source(rng, dtype) for _ in range(3)]
    packed = Packed(Outer, sources)
    for row, one in enumerate(sources):
        expected = one.count, np.float32(one.grid), *one.inner.pair, one.inner.ratio, one.any_type
        for found, value in zip(unpacked(packed.table, row, one.any_type), expected, strict=True):
            assert_array_equal(found, value)


def test_what_is_missing_unpacks_to_zeros_and_empty_arrays(rng):
    partial, like = source(rng), np.empty((0, 0), np.int16)
    partial.inner = partial.grid = None
    packed = Packed(Outer, [partial, None])
    for row, count in enumerate([7, 0]):
        found, grid, first, second, ratio, _ = unpacked(packed.table, row, like)
        assert (found, grid.shape, first, second.shape, ratio) == (count, (0, 0, 0), 0, (0,), 0)


@pytest.mark.parametrize("row", [-1, 2])
def test_a_row_that_is_not_there_is_an_error(rng, row):
    packed = Packed(Outer, [source(rng), None])
    with pytest.raises(IndexError):
        unpacked(packed.table, row, np.empty((0, 0), np.int16))


def test_the_arrays_live_as_long_as_what_packed_them(rng):
    one = source(rng)
    packed, array = Packed(Outer, [one]), weakref.ref(one.any_type)
    del one
    assert array() is not None
    del packed
    assert array() is None


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
def test_addresses_are_never_copied(rng, duplicate):
    with pytest.raises(TypeError, match="addresses"):
        duplicate(Packed(Outer, [source(rng)]))


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (300, 33)])
def test_a_kernels_arrays_start_on_a_cache_line(shape):
    for _ in range(3):  # memory that was filled is handed out again
        blank, cleared = allocated(*shape)
        assert (blank.shape, cleared.shape) == (shape, (shape[0], 3, shape[1]))
        assert blank.ctypes.data % 64 == cleared.ctypes.data % 64 == 0
        assert cleared.flags.c_contiguous and not cleared.any()
        cleared[:] = 1
