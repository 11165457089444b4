"""The sliding window: score every window of one component, at its median aspect ratio."""

import math

from fasthough.data import candidates
from fasthough.data.arrays import Candidates
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.parts import Sizes
from fasthough.kernels.score import weigh
from fasthough.model.parts import Parts
from fasthough.runtime.threads import map_threads
from fasthough.search.narrowing import Region
from fasthough.search.scales import check_enlargement, scan_sizes


def scan(
    parts: Parts,
    part: int,
    pyramid: Pyramid,
    sizes: Sizes,
    stride: float,
    region: Region | None,
    workers: int,
) -> Candidates:
    verifier = parts.components[part].verifier
    assert verifier
    check_enlargement(pyramid, sizes[0] / math.sqrt(verifier.hog.box_pixels.prod()))

    def at_size(size: float) -> Candidates:
        if not region:
            return verifier.scan(pyramid, size, stride)
        length = size * max(verifier.aspect, 1 / verifier.aspect) ** 0.5
        x1, y1, x2, y2 = region.pixels(pyramid, length)
        if x1 == x2 or y1 == y2:
            return candidates.join([])
        rows = verifier.scan(Pyramid(pyramid.octaves[0][y1:y2, x1:x2]), size, stride)
        rows["x"] += x1
        rows["y"] += y1
        return rows

    rows = candidates.join(map_threads(at_size, scan_sizes(pyramid, sizes, stride), workers))
    rows["owner"], rows["component"], rows["part"] = parts.owners[part], parts.numbers[part], part
    rows["scout"] = rows["verifier"]
    weigh(rows, parts.scorers.table)
    return rows
