"""A kernel machine on a window's bytes: how far the window is off its object, and its score.

It is all in small whole numbers, since fetching its tables is what takes the time.
"""

import numpy as np

from fasthough.data.arrays import Bytes, Floats, Ints
from fasthough.kernels.jit import inner, routine
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.parts import Machine
from fasthough.kernels.patches import OUTPUTS
from fasthough.kernels.shuffles import pair_products
from fasthough.kernels.simd import (
    FLOATS,
    SHORTS,
    at,
    cast,
    load,
    maximum,
    minimum,
    spread,
    store,
    total,
    view,
)

CHUNK = 64  # the inputs and the landmarks come in multiples of this; the axes in those of `FLOATS`
MOST_WEIGHT = 63  # of the projection, so that two of its products with bytes fit 16 bits
UNITS, MOST_UNITS = 1024, 2047  # of a place on an axis: so many to 1, and at most so many
_PAIRED = 2 * CHUNK

# The inputs; their projection; that as pairs of whole places; and each landmark's nearness.
Room = tuple[Bytes, Floats, Ints, Floats]


@routine
def machine_room(machine: Machine) -> Room:
    axes, inputs = machine.projection.shape
    return (
        zeros((inputs,), np.uint8),
        empty((axes,), np.float32),
        empty((axes // 2,), np.int32),
        empty(machine.lengths.shape, np.float32),
    )


@inner
def _products(inputs: Bytes, weights: Ints, axis: int, first: int) -> Ints:
    pairs = pair_products(inputs, load(weights, (axis, first), CHUNK))
    return pair_products(pairs, spread(1, np.int16, SHORTS))


@inner
def _project(machine: Machine, room: Room) -> float:
    """Fill in the place, and return its squared length."""
    (inputs, products, place, _), weights = room, machine.projection
    for axis in range(0, len(products), 4):
        a = b = c = d = spread(0, np.int32, FLOATS)
        for i in range(0, len(inputs), CHUNK):
            some = load(inputs, (i,), CHUNK)
            a += _products(some, weights, axis, i)
            b += _products(some, weights, axis + 1, i)
            c += _products(some, weights, axis + 2, i)
            d += _products(some, weights, axis + 3, i)
        for k, sums in enumerate((a, b, c, d)):
            products[axis + k] = total(cast(sums, np.float32))
    squares = spread(0, np.float32, FLOATS)
    for axis in range(0, len(products), FLOATS):
        along = load(products, (axis,), FLOATS) * load(machine.scales, (axis,), FLOATS)
        along = (along + load(machine.origin, (axis,), FLOATS)) * UNITS
        whole = cast(minimum(maximum(along, -MOST_UNITS), MOST_UNITS), np.int32)
        store(place, (axis // 2,), view(cast(whole, np.int16), np.int32))
        squares += cast(whole * whole, np.float32)
    return total(squares)


@routine
def opinion(machine: Machine, room: Room, outputs: Floats) -> None:
    """Fill `outputs` for the inputs in `room[0]`: sums over the landmarks of a weight times
    (1 + squared distance)^-8, in a projection of the inputs."""
    (_, _, place, nearness), length = room, _project(machine, room) + UNITS**2
    for group in range(len(machine.landmarks)):
        products = spread(0, np.int32, CHUNK)
        for pair in range(len(place)):
            both = view(spread(at(place, (pair,)), np.int32, CHUNK), np.int16)
            others = load(machine.landmarks, (group, pair, 0, 0), _PAIRED)
            products += pair_products(others, both)
        lengths = load(machine.lengths, (group * CHUNK,), CHUNK) + length
        near = UNITS**2 / (lengths - cast(products, np.float32) * 2)
        near = near * near * (near * near)
        store(nearness, (group * CHUNK,), near * near)
    for k in range(OUTPUTS):
        sums = spread(0, np.float32, CHUNK)
        for i in range(0, len(nearness), CHUNK):
            sums += load(nearness, (i,), CHUNK) * load(machine.weights, (k, i), CHUNK)
        outputs[k] = total(sums) + machine.offsets[k]
