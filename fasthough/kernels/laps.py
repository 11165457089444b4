"""Time the stages inside a kernel, so that a profile sees the very code that detection runs."""

import ctypes
import sys
from enum import IntEnum
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fasthough.data.arrays import Ints
from fasthough.kernels.jit import inner
from fasthough.kernels.vector import intrinsic
from fasthough.runtime.profiling import is_profiling, record

# `time.perf_counter_ns`, without the GIL.
_CLOCK = "PyTime_PerfCounterRaw" if sys.version_info >= (3, 13) else "_PyTime_GetPerfCounter"
_NOT_PROFILING = np.zeros((1, 4), np.int64)
NO_LEVEL = -1


class Stage(IntEnum):
    START = 0
    RESIZE = 1
    EDGES = 2
    DESCRIBE = 3
    MATCH = 4
    VOTE = 5
    PEAKS = 6
    SCOUT = 7
    PATCHES = 8
    HISTOGRAMS = 9
    SEARCH = 10


_COUNTED = {
    Stage.EDGES: "edge points",
    Stage.VOTE: "votes",
    Stage.SCOUT: "glances",
    Stage.SEARCH: "windows",
}


class Laps:
    """Gives a kernel room for `most` laps, and hands them to any open profile afterwards."""

    def __init__(self, most: int) -> None:
        self._log = _NOT_PROFILING
        if is_profiling():  # the first row holds the clock's address, and the last row used
            self._log = np.zeros((most + 2, 4), np.int64)
            self._log[0, 0] = ctypes.cast(ctypes.pythonapi[_CLOCK], ctypes.c_void_p).value or 0

    def __enter__(self) -> Ints:
        return self._log

    def __exit__(self, *_: object) -> None:
        for row in range(2, self._log[0, 1] + 1):
            (end, number, level, count), start = self._log[row].tolist(), int(self._log[row - 1, 0])
            stage = Stage(number)
            counts = {_COUNTED[stage]: count} if stage in _COUNTED else {}
            record(stage.name.lower(), None if level < 0 else level, counts, start / 1e9, end / 1e9)


@intrinsic
def _nanoseconds(_: Any, clock: Any) -> Any:
    """One clock returns the time. The other returns 0, and writes it to its argument."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> ir.Value:
        written = cgutils.alloca_once_value(builder, args[0].type(0))
        result = ir.IntType(32) if sys.version_info >= (3, 13) else args[0].type
        function = builder.inttoptr(args[0], ir.FunctionType(result, [written.type]).as_pointer())
        returned = builder.call(function, [written])
        return returned if result == args[0].type else builder.load(written)

    return types.int64(clock), emit


@inner
def lap(log: Ints, stage: Stage, level: int, count: int) -> None:
    """Charge the time since the last lap to this stage."""
    if log[0, 0]:
        row = log[0, 1] = min(log[0, 1] + 1, len(log) - 1)
        log[row, 0], log[row, 1] = _nanoseconds(log[0, 0]), stage.value
        log[row, 2], log[row, 3] = level, count
