import platform
import re

import numba
import pytest
from numba import float32, float64, int16, int32, int64, uint8, uint32
from numba.types import Tuple, UniTuple

from fasthough.data.candidates import CANDIDATE
from fasthough.kernels import describe, glance, intersection, jit, match, packing, vote
from fasthough.kernels.parts import Machine
from tests.kernels.inner_parts import opinion

F1, F2, F3, I2 = float32[::1], float32[:, ::1], float32[:, :, ::1], int32[:, ::1]
PAIR, ROWS = UniTuple(int64, 2), numba.from_dtype(CANDIDATE)[::1]
CANVAS = Tuple((int64[:, ::1], UniTuple(float64, 3), PAIR))
GLANCING = (CANVAS, ROWS, int64, Tuple((UniTuple(float64, 4), float64)))
# Packed single-precision instructions, on x86-64 and on NEON.
MULTIPLY = r"\bv?(?:mul|fmadd\d+)ps\b|\b(?:fmul|fmla)(?:\.4s|\s+v\d+\.4s)"
MINIMUM = r"\bv?minps\b|\b(?:fmin|fminnm|fcmgt)(?:\.4s|\s+v\d+\.4s)"
ADD_SHORTS = r"\bv?paddw\b|\b(?:add|mla)(?:\.8h|\s+v\d+\.8h)"
MULTIPLY_PAIRS = r"\bv?pmaddwd\b|\bvpdpwssd\b|\bsm(?:ull|lal)2?\b"


def voting(values):
    return I2, I2, F2, Tuple((int64[::1], uint32[:, ::1], values[:, ::1])), *[PAIR] * 3


@pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64", "arm64", "aarch64"),
    reason="the instructions of this processor are not listed",
)
@pytest.mark.parametrize(
    ("kernel", "arguments", "instructions"),
    [
        (describe.geometric_blur, (F3, int64, I2, I2, F3, F1), [MULTIPLY]),
        (match.nearest_words, (F2, F2, float64), [MULTIPLY_PAIRS]),
        (vote.cast_votes, voting(float32), [MULTIPLY]),
        (vote.cast_votes, voting(int16), [ADD_SHORTS]),
        (glance.glance_cells, GLANCING, [MULTIPLY, MINIMUM]),
        (opinion, (uint8[::1], packing._type(Machine)), [MULTIPLY, MULTIPLY_PAIRS]),
        (intersection.table_scores, (F3, F2, F3), [MULTIPLY, MINIMUM]),
    ],
    ids=["describe", "match", "vote", "whole votes", "glance", "opinion", "table"],
)
def test_hot_kernels_compute_on_vectors(kernel, arguments, instructions):
    fresh = numba.jit(arguments, **jit._OPTIONS)(kernel.py_func)  # cached code keeps no assembly
    assembly = fresh.inspect_asm(arguments)
    for instruction in instructions:
        assert re.search(instruction, assembly)
