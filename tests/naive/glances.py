"""Oracles for the scout."""

import numpy as np

from fasthough.kernels.glance import ROWS
from fasthough.kernels.patches import SCORE
from tests.naive.machines import opinion
from tests.naive.outlines import in_image, steered
from tests.naive.pixels import block_sums, interpolate_roughly
from tests.naive.ranks import cutoff


def cells(octaves, row, across, context, contrast_floor):
    """(across, channels, ROWS) of one candidate."""
    shape = np.array([2 * across + 1, 2 * ROWS])
    box = shape / (1 + 2 * context)  # the candidate's sides in its patch
    step = max(row["width"] / box[0], row["height"] / box[1])
    octave = int(np.clip(np.ceil(np.log2(step / 1.9)), 0, len(octaves) - 1))
    x, y = (
        (np.arange(count) + 0.5 - count / 2) / side for count, side in zip(shape, box, strict=True)
    )
    places, image = in_image(row, x[:, None] + 1j * y) / 2**octave, octaves[octave]
    red, green, blue = interpolate_roughly(image, places.real - 0.5, places.imag - 0.5)
    light = (red + 2 * green + blue) / 4
    inside = (places.real > 0) & (places.real < image.shape[1])
    inside &= (places.imag > 0) & (places.imag < len(image))

    edges = _edges(4 * light, inside)
    edges = np.sqrt(edges / (edges.mean() + contrast_floor))
    colours = [light, (red - green + 255) / 2, (2 * blue - red - green + 510) / 4]
    colours = [block_sums(one[:-1] + one[1:], 2) / (8 * 255) for one in colours]
    shade = colours[0] - colours[0].mean()
    shade /= abs(shade).mean() + contrast_floor / 1020
    return np.stack([*edges, shade, *colours], axis=1)


def _edges(light, inside):
    """(4, across, ROWS) from Roberts' cross. The last row has none below it, and adds nothing."""
    one, other = light[1:, 1:] - light[:-1, :-1], light[1:, :-1] - light[:-1, 1:]
    straight, slanted = abs(one + other) - abs(one - other), (abs(one) - abs(other)) * 2**0.5
    parts = np.clip([straight, -straight, slanted, -slanted], 0, None) * inside[:-1, :-1]
    return np.array([block_sums(np.pad(part, [(0, 0), (0, 1)]), 2) for part in parts])


def sift(look_at, rows, scout, sizes, quota):
    """The rows that pass, how many were likely at first, and the glances taken.

    Args:
        look_at: from rows to their cells.
    """
    likely, glances = [], 0
    for floor, share, trust in scout.looks:
        seen = look_at(rows)
        outputs = np.tensordot(seen, scout.weights, [(1, 2, 3)] * 2) + scout.offsets
        for own, cells in zip(outputs, seen * scout.coding[0] + scout.coding[1], strict=True):
            if trust:
                own += (opinion(cells, scout.machine) - own) * [*[1] * SCORE, trust]
        scores, glances = outputs[:, SCORE] + scout.per_vote * rows["votes"], glances + len(rows)
        likely.append(np.count_nonzero(scores > scout.likely))
        rows = steered(rows, outputs[:, :SCORE], scout.limits, sizes)
        rows["scout"] = scores
        among_best = scores > cutoff(scores, quota * share, floor)
        rows = rows[(scores > floor) & (among_best | (scores > scout.likely))]
    return rows, likely[0], glances
