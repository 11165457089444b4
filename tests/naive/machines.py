"""A kernel machine of random numbers, and the oracle for its opinion."""

import numpy as np

from fasthough.kernels.machine import CHUNK, MOST_UNITS, MOST_WEIGHT, UNITS
from fasthough.kernels.patches import OUTPUTS
from fasthough.verify.machine import KernelMachine

SPANS = np.array([1, 1, 1, 1, 60, 20])  # of the outputs, as multiples of a shift's


def random_machine(rng, inputs, groups=2, axes=64, usual=90):
    """One whose landmarks lie around the windows whose inputs are about `usual`."""
    projection = rng.integers(-MOST_WEIGHT, MOST_WEIGHT + 1, (axes, inputs))
    scales = rng.uniform(0.5, 1.5, axes) * 6e-5 / np.sqrt(inputs)
    return KernelMachine(
        np.pad(projection, [(0, 0), (0, -inputs % CHUNK)]),
        scales,
        -scales * (projection * usual).sum(axis=1),
        rng.normal(0, 0.04 * UNITS, (groups, axes // 2, CHUNK, 2)).astype(int),
        rng.normal(0, 0.015, (OUTPUTS, groups * CHUNK)) * SPANS[:, None],
        rng.normal(0, 0.02, OUTPUTS) * SPANS,
    )


def opinion(inputs, machine):
    """(OUTPUTS,) for inputs that are rounded to bytes first."""
    whole = np.floor(np.ravel(inputs) + 0.5).clip(0, 255)
    place = machine.projection[:, : len(whole)] @ whole * machine.scales + machine.origin
    place = np.trunc(place * UNITS).clip(-MOST_UNITS, MOST_UNITS)
    landmarks = machine.landmarks.swapaxes(1, 2).reshape(-1, len(place))
    squares = (((landmarks - place) / UNITS) ** 2).sum(axis=1)
    return machine.weights @ (1 + squares) ** -8.0 + machine.offsets
