"""Kernels around the parts of kernels that Python cannot call."""

import numpy as np

from fasthough.kernels import glance, machine, ranking, warp
from fasthough.kernels.jit import kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.packing import unpack
from fasthough.kernels.parts import Examining, Machine, Proposer
from fasthough.kernels.patches import OUTPUTS
from fasthough.kernels.simd import FLOATS, load, store
from fasthough.verify.machine import KernelMachine


def record_of(part):
    """An examiner or a kernel machine, as kernels take it."""
    if isinstance(part, KernelMachine):
        return Machine(*(getattr(part, name) for name in Machine._fields))
    record = Examining(*(getattr(part, name) for name in Examining._fields))
    return record._replace(machine=record_of(part.machine))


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
def opinion(inputs, record):
    room, outputs = machine.machine_room(record), empty((OUTPUTS,), np.float64)
    for n in range(len(inputs)):
        room[0][n] = inputs[n]
    machine.opinion(record, room, outputs)
    return outputs


@kernel
def sift(canvas, rows, proposers, part, sizes, quota):
    return glance.sift(canvas, rows, unpack(proposers, part, Proposer).scout, sizes, quota)
