"""What this core can do at best, measured with loops that do nothing else."""

from collections.abc import Callable
from timeit import repeat
from typing import Any, NamedTuple

import numba
import numpy as np

from fasthough.data.arrays import Floats, Ints, aligned
from fasthough.kernels import simd
from fasthough.kernels.simd import FLOATS, SHORTS

# Three sums of this many lanes fill twelve registers, of 512 and of 256 bits. That many hide a
# multiply-add's latency.
_LANES = (4 * FLOATS, 2 * FLOATS)

load: Any = simd.load  # their annotations describe the compiler's view, not a caller's
store: Any = simd.store
total: Any = simd.total


class Limit(NamedTuple):
    name: str
    unit: str
    per_second: float


class Limits(NamedTuple):
    arithmetic: Limit
    accumulate: Limit
    cache: Limit
    memory: Limit


def measure_limits() -> Limits:
    steps = 200_000
    flops = max(
        _rate(2 * 3 * lanes * steps, _multiply_add(lanes), np.float32(0.5), steps)
        for lanes in _LANES
    )
    medium, large = (_floats(size) for size in (128 << 10, 256 << 20))
    pattern, sums = (aligned(np.ones(4 << 10), np.int16) for _ in range(2))
    votes = _rate(pattern.size * 20_000, _accumulate, pattern, sums, 20_000)
    cache, memory = (
        _rate(2 * source.nbytes * passes, _copy, source, aligned(source, np.float32), passes)
        for source, passes in ((medium, 1000), (large, 1))
    )
    return Limits(
        Limit("multiply-adds in registers", "FLOP", flops),
        Limit("16-bit weighted sums into the first-level cache", "votes", votes),
        Limit("copying 128 kB, in cache", "B", cache),
        Limit("copying 256 MB, in memory", "B", memory),
    )


def _floats(size: int) -> Floats:
    return aligned(np.ones(size // 4, np.float32), np.float32)


def _rate(work: float, loop: Callable[..., object], *arguments: object) -> float:
    """The best of several runs; the first also compiles."""
    return work / min(repeat(lambda: loop(*arguments), number=1, repeat=8))


def _multiply_add(lanes: int) -> Callable[..., object]:
    @numba.njit
    def loop(factor: float, steps: int) -> float:
        # Sums that were known to be equal would be merged.
        starts = np.arange(3 * lanes).astype(np.float32) * factor
        a, b = load(starts, (0,), lanes), load(starts, (lanes,), lanes)
        c = load(starts, (2 * lanes,), lanes)
        for _ in range(steps):
            a, b, c = a * factor + 1, b * factor + 1, c * factor + 1
        return total(a + b + c)

    return loop


@numba.njit
def _accumulate(pattern: Ints, votes: Ints, passes: int) -> None:
    for weight in range(passes):
        for i in range(0, len(votes), SHORTS):
            store(votes, (i,), load(votes, (i,), SHORTS) + load(pattern, (i,), SHORTS) * weight)


@numba.njit
def _copy(source: Floats, target: Floats, passes: int) -> None:
    for offset in range(passes):  # adding it keeps the compiler from dropping passes
        for i in range(0, len(source), FLOATS):
            store(target, (i,), load(source, (i,), FLOATS) + offset)
