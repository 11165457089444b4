"""Geometric blur descriptors."""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty
from fasthough.kernels.simd import at, load, maximum, minimum, store, total

SAMPLES = 16
DIMENSIONS = 16
_GROUP = 4  # points that share each load of the projection


@inner
def _unit(vector: Floats) -> Floats:
    return vector * (np.float32(1) / np.sqrt(total(vector * vector) + np.float32(1e-12)))


@kernel
def geometric_blur(
    maps: Floats, height: int, points: Ints, pattern: Ints, projection: Floats, offset: Floats
) -> Floats:
    """Sample the blurred edge maps around each point, project the samples, scale to unit length.

    Args:
        maps: (maps, width, padded height). Samples beyond the border take the border's value.
        points: (n, 2 or more), starting with x and y in cells.
        pattern: (3, SAMPLES) int32: each sample's x and y offset and its first map.
        projection: (SAMPLES, ORIENTATIONS, DIMENSIONS).
        offset: (DIMENSIONS,) added before scaling.

    Returns:
        (n, DIMENSIONS).
    """
    count, width, padded = len(points), maps.shape[1], maps.shape[2]
    descriptors = empty((count + _GROUP, DIMENSIONS), np.float32)
    places = empty((count + _GROUP, SAMPLES), np.uint32)
    for i in range(count + _GROUP if count else 0):
        point = min(i, count - 1)
        x = minimum(maximum(load(pattern, (0, 0), SAMPLES) + points[point, 0], 0), width - 1)
        y = minimum(maximum(load(pattern, (1, 0), SAMPLES) + points[point, 1], 0), height - 1)
        store(places, (i, 0), (load(pattern, (2, 0), SAMPLES) * width + x) * padded + y)

    values = maps.reshape(maps.size)
    for i in range(0, count, _GROUP):
        a = b = c = d = load(offset, (0,), DIMENSIONS)
        for orientation in range(projection.shape[1]):
            first = orientation * width * padded
            for sample in range(len(projection)):
                axis = load(projection, (sample, orientation, 0), DIMENSIONS)
                a += axis * at(values, (first + at(places, (i, sample)),))
                b += axis * at(values, (first + at(places, (i + 1, sample)),))
                c += axis * at(values, (first + at(places, (i + 2, sample)),))
                d += axis * at(values, (first + at(places, (i + 3, sample)),))
        store(descriptors, (i, 0), _unit(a))
        store(descriptors, (i + 1, 0), _unit(b))
        store(descriptors, (i + 2, 0), _unit(c))
        store(descriptors, (i + 3, 0), _unit(d))
    return descriptors[:count]
