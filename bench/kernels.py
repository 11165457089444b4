"""Each stage of detection beside this core's limit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from bench.limits import Limit, Limits, measure_limits
from bench.report import Options, main, table
from bench.subjects import frames, run_all, typical
from fasthough import profile
from fasthough.data.arrays import Bytes
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.edges import CELL
from fasthough.kernels.glance import ROWS
from fasthough.kernels.histograms import BLOCK, CHANNELS
from fasthough.search.pipeline import Search

FRAMES = 30
FLOAT = 4  # bytes


def stages(options: Options) -> Iterator[str]:
    """Each stage beside this core's limit

    Colour frames of 640x480, objects from 64 px. Times are the profiler's, which reads the clock
    inside the kernels. Work is a lower bound: the multiply-adds that a stage cannot avoid, or its
    input read once and its output written once.
    """
    limits, search, images = measure_limits(), typical().search(), frames(FRAMES)
    yield table(
        ["limit", "rate"], ([limit.name, _giga(limit.per_second, limit)] for limit in limits)
    )
    passes = []
    for _ in range(5 * options.repeats):
        with profile() as recorded:
            run_all(typical().detect, images)
        passes.append(recorded.stages)
    seconds = {name: median(stages[name].seconds for stages in passes) for name in passes[0]}
    work, rows = _work(search, images, recorded.counts, limits), []
    for name, taken in seconds.items():
        row = [name, f"{taken / FRAMES * 1e6:.0f}", f"{taken / sum(seconds.values()):.0%}"]
        if name in work:
            rate, limit = work[name][0] / taken, work[name][1]
            row += (
                _giga(rate, limit),
                _giga(limit.per_second, limit),
                f"{rate / limit.per_second:.0%}",
            )
        rows.append([*row, "", "", ""][:6])
    rows.append(["total", f"{sum(seconds.values()) / FRAMES * 1e6:.0f}", *[""] * 4])
    yield table(["stage", "µs a frame", "share", "achieved", "limit", "of the limit"], rows)


def _work(
    search: Search, images: Sequence[Bytes], counts: Counter[str], limits: Limits
) -> dict[str, tuple[float, Limit]]:
    """By stage, its work on all the images, which are of one size, and what limits it."""
    codebook, (kind,) = search.model.codebook, search.model.classes
    scout = kind.components[0].scout
    assert codebook and kind.votes and kind.verifier and scout
    pyramid, frame_count, colours = Pyramid(images[0]), len(images), images[0].shape[2]
    tiles = [tile for tile, _ in search.plan(pyramid)]
    bins = frame_count * sum(tile.width * tile.height for tile in tiles)
    pixels = bins * codebook.bin_pixels**2
    maps = len(codebook.edges(pyramid, tiles[0]).maps)
    across, down = kind.verifier.hog.patch_blocks
    blocks = counts["proposals"] * across * down  # an examiner's further looks add to them
    patch_bytes = blocks * BLOCK**2 * colours
    glance_bytes = scout.weights.shape[1] * ROWS * 2**2 * colours + scout.weights[0].nbytes
    points = counts["edge points"]
    return {
        "halve": (frame_count * images[0].nbytes * 5 / 3, limits.cache),
        "resize": (2 * pixels * colours, limits.cache),
        "edges": (pixels * (colours + maps * FLOAT / CELL**2), limits.cache),
        "describe": (2 * points * codebook.projection.size, limits.arithmetic),
        "match": (2 * points * codebook.words.size, limits.arithmetic),
        "vote": (counts["votes"], limits.accumulate),
        "peaks": (bins * len(kind.votes.poses) * kind.votes.weights.itemsize, limits.cache),
        "scout": (counts["glances"] * glance_bytes, limits.cache),
        "patches": (2 * patch_bytes, limits.cache),
        "histograms": (patch_bytes + blocks * CHANNELS * FLOAT, limits.cache),
        "search": (2 * counts["windows"] * kind.verifier.svm.slopes.size, limits.arithmetic),
    }


def _giga(per_second: float, limit: Limit) -> str:
    return f"{per_second / 1e9:.1f} G{' ' * limit.unit.islower()}{limit.unit}/s"


SECTIONS = (stages,)

if __name__ == "__main__":
    main(SECTIONS)
