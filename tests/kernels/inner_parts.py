"""Kernels around the parts of kernels that Python cannot call."""

import numpy as np

from fasthough.kernels import examine, glance, ranking, warp
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.jit import kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.packing import unpack
from fasthough.kernels.parts import Examining, Proposer
from fasthough.kernels.patches import OUTPUTS
from fasthough.kernels.simd import FLOATS, load, store


def record_of(examiner):
    return Examining(*(getattr(examiner, name) for name in Examining._fields))


@kernel
def cutoff(values, count, most, floor):
    return ranking.cutoff(values, count, most, floor)


@kernel
def interpolate_roughly(image, x, y):
    """(3, n) for float32 positions; n is a multiple of `FLOATS`."""
    colours = empty((3, len(x)), np.int32)
    for n in range(0, len(x), FLOATS):
        places = warp.locate(image, load(x, (n,), FLOATS), load(y, (n,), FLOATS))
        red, green, blue = warp.interpolate_roughly(image, places)
        store(colours, (0, n), red)
        store(colours, (1, n), green)
        store(colours, (2, n), blue)
    return colours


@kernel
def opinion(features, examiner):
    roots = empty((len(examiner.projection), CHANNELS // 2), np.int32)
    outputs = empty((OUTPUTS,), np.float64)
    examine.opinion(features, examiner, (roots, empty((examine.AXES,), np.float32)), outputs)
    return outputs


@kernel
def sift(canvas, rows, proposers, part, sizes, quota):
    return glance.sift(canvas, rows, unpack(proposers, part, Proposer).scout, sizes, quota)
