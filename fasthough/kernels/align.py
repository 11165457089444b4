"""Align a template with the image by Gauss-Newton on its edges, and say how well they then agree.

Each edge point is read across its edge, at three places. Where the middle value lies between the
outer two tells how far the edge has moved, whatever the light. An edge that is covered has no
contrast, or lies far off, and so has no say.
"""

import numpy as np

from fasthough.data.arrays import Bytes, Candidates, Floats, Ints
from fasthough.kernels.jit import inner, kernel, routine
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.packing import unpack
from fasthough.kernels.parts import Octave
from fasthough.kernels.patches import move
from fasthough.kernels.resample import octave_for
from fasthough.kernels.simd import (
    FLOATS,
    cast,
    load,
    maximum,
    minimum,
    spread,
    sqrt,
    store,
    total,
    where,
)
from fasthough.kernels.warp import interpolate, locate

# The columns of an edge point. X and Y are from the template's centre, in its pixels. The normal
# points to the brighter side, or to either where the background is unknown (TWO_SIDED). BALANCE is
# the middle value less the mean of the outer two, over their difference, which is the CONTRAST.
# It rises by SLOPE for each pixel along the normal. EMPHASIS is its weight in the match; these sum
# to 1. INNER marks the points nearest the centre.
X, Y, NORMAL_X, NORMAL_Y, BALANCE, SLOPE, CONTRAST, TWO_SIDED, EMPHASIS, INNER = range(10)
# The columns of a level: template pixels to one of its own; its weight in the match; the steps to
# take at most; and the match that a candidate needs there to go on.
STEP, WEIGHT, ITERATIONS, FLOOR = range(4)
# The entries of `rules`: how far out the outer values are read, in a level's pixels; the distance
# at which an edge has half its say; the share of a point's contrast that is taken for noise;
# how much less an object matches that the image's border cuts; and what dissent costs.
SPAN, TOLERANCE, NOISE, OUTSIDE, DISSENT = range(5)
# Where the image is read around each point: steps along its normal, and along its edge.
_DARK, _BRIGHT, _MIDDLE, _AHEAD, _BEHIND = range(5)
_PLACES = ((-1, 0), (1, 0), (0, 0), (0, 1), (0, -1))
_CLEARLY_CUT = 0.015  # the share of the points outside the image
_SETTLED = (0.1, 0.02)  # of a level's pixel: on the way, and at the last level

# Template pixels to an octave's pixels, less a half: x and y of the centre, of x, and of y.
Mapping = tuple[float, float, float, float, float, float]


@inner
def _mapping(rows: Candidates, n: int, scale: float, shrink: float) -> Mapping:
    row = rows[n]
    cos, sin = np.cos(np.radians(row["angle"])), np.sin(np.radians(row["angle"]))
    along, hand = scale * shrink, -1.0 if row["mirrored"] else 1.0
    x, y = row["x"] * shrink - 0.5, row["y"] * shrink - 0.5
    return x, y, hand * along * cos, hand * along * sin, -along * sin, along * cos


@inner
def _column(points: Floats, group: int, column: int) -> Floats:
    return load(points, (group, column, 0), FLOATS)


@kernel
def _read(
    image: Bytes,
    mix: Floats,
    points: Floats,
    mapping: Mapping,
    span: float,
    reads: int,
    shades: Floats,
) -> int:
    """Fill (groups, 5, lanes) shades with the first `reads` of `_PLACES`, `span` apart.

    Returns:
        How many of the points lie outside the image.
    """
    centre_x, centre_y, xx, xy, yx, yy = mapping
    red, green, blue = (mix[0], mix[1], mix[2]) if image.shape[2] == 3 else (1.0, 0.0, 0.0)
    outside = spread(0, np.float32, FLOATS)
    for group in range(len(points)):
        own_x, own_y = _column(points, group, X), _column(points, group, Y)
        x, y = own_x * xx + own_y * yx + centre_x, own_x * xy + own_y * yy + centre_y
        room = minimum(minimum(x + 0.75, image.shape[1] - x), minimum(y + 0.75, len(image) - y))
        outside += 1 - where(room > 0, spread(1, np.float32, FLOATS), 0)
        own_x, own_y = _column(points, group, NORMAL_X), _column(points, group, NORMAL_Y)
        dx, dy = own_x * xx + own_y * yx, own_x * xy + own_y * yy
        for k in range(reads):
            across, along = _PLACES[k][0] * span, _PLACES[k][1] * span
            places = locate(image, x + dx * across - dy * along, y + dy * across + dx * along)
            r, g, b = interpolate(image, places)
            shade = cast(r, np.float32) * red + cast(g, np.float32) * green
            store(shades, (group, k, 0), shade + cast(b, np.float32) * blue)
    return int(total(outside))


@inner
def _solve(system: Floats) -> None:
    """Gauss-Jordan on a positive definite (4, 5) system. The last column becomes the solution."""
    for pivot in range(4):
        for row in range(4):
            factor = system[row, pivot] / system[pivot, pivot]
            for column in range(pivot, 5 if row != pivot else 0):
                system[row, column] -= factor * system[pivot, column]
    for row in range(4):
        system[row, 4] /= system[row, row]


@routine
def _gauss_newton(
    points: Floats, shades: Floats, radius: float, tolerance: float, system: Floats
) -> None:
    """Leave in `system[:, 4]` the shift in x and y, the growth and the turn that best align the
    points, each as the level's pixels that it moves a point at `radius`."""
    sums = zeros((4, 5, FLOATS), np.float32)
    for group in range(len(points)):
        dark, bright = _column(shades, group, _DARK), _column(shades, group, _BRIGHT)
        contrast = where(_column(points, group, TWO_SIDED) > 0, abs(bright - dark), bright - dark)
        balance = _column(shades, group, _MIDDLE) - (dark + bright) * 0.5
        balance = balance / where(contrast > 0.5, bright - dark, 1)
        slope = _column(points, group, SLOPE)
        off = (_column(points, group, BALANCE) - balance) / slope
        say = minimum(maximum(contrast, 0), _column(points, group, CONTRAST)) * slope
        weight = say * say / (off * off * (1 / tolerance**2) + 1)
        x, y = _column(points, group, X) * (1 / radius), _column(points, group, Y) * (1 / radius)
        across, down = _column(points, group, NORMAL_X), _column(points, group, NORMAL_Y)
        terms = (across, down, x * across + y * down, x * down - y * across, off)
        for row in range(4):
            for column in range(row, 5):
                at = (row, column, 0)
                store(sums, at, load(sums, at, FLOATS) + weight * terms[row] * terms[column])
    for row in range(4):
        for column in range(5):
            system[row, column] = total(load(sums, (min(row, column), max(row, column), 0), FLOATS))
    damping = 1e-3 * (system[0, 0] + system[1, 1]) + 1e-9  # a circle, say, has no angle
    for row in range(4):
        system[row, row] += damping
    _solve(system)


@inner
def _match(points: Floats, shades: Floats, noise: float) -> tuple[float, float]:
    """The mean cosine between the template's gradients and the image's, and the dissent.

    Something in front hides outline and inside alike, and mostly shows no edge of its own there.
    A look-alike differs only inside, and by edges that run another way. So the inner points count
    again if they agree less; and the dissent is how much of their gradient is off the normal.
    """
    seen = expected = everywhere = inside = contrary = inner_weight = spread(0, np.float32, FLOATS)
    for group in range(len(points)):
        seen += abs(_column(shades, group, _BRIGHT) - _column(shades, group, _DARK))
        expected += _column(points, group, CONTRAST)
    # A faint object is held to a lower floor of contrast, but not in proportion.
    floor = noise * np.sqrt(min(max(total(seen) / total(expected), 0.02), 1.0))
    for group in range(len(points)):
        across = _column(shades, group, _BRIGHT) - _column(shades, group, _DARK)
        along = _column(shades, group, _AHEAD) - _column(shades, group, _BEHIND)
        squared, least = across * across + along * along, _column(points, group, CONTRAST) * floor
        gain = np.hypot(1, noise) / sqrt(squared + least * least)  # the template itself scores 1
        cosine, is_two_sided = across * gain, _column(points, group, TWO_SIDED) > 0
        astray = where(is_two_sided, spread(0, np.float32, FLOATS), sqrt(squared) * gain - cosine)
        unsigned = maximum(cosine * cosine * 2 - 1, -0.25)  # so that chance still gives about 0
        cosine = where(is_two_sided, unsigned, cosine)
        emphasis = _column(points, group, EMPHASIS)
        inner_emphasis = emphasis * _column(points, group, INNER)
        everywhere += cosine * emphasis
        inside += cosine * inner_emphasis
        contrary += astray * inner_emphasis
        inner_weight += inner_emphasis
    overall, share = total(everywhere), max(total(inner_weight), 1e-6)
    return min(overall, (overall + total(inside) / share) / 2), total(contrary) / share


@kernel
def align(
    octaves: Ints,
    rows: Candidates,
    edges: tuple[Floats, Ints, Floats, Floats],
    sides: tuple[float, float],
    rules: Floats,
    sizes: tuple[float, float],
) -> None:
    """Move each candidate onto the template's edges, coarse to fine, and set its `match`.

    Args:
        edges: the (groups, 10, lanes) points; each level's first group, and the end;
            the (levels, 4)
            levels; and the (3,) weights that mix colours into one shade.
        sides: the template's width and height.
        sizes: no candidate grows or shrinks out of this range.
    """
    (all_points, starts, levels, mix), system = edges, empty((4, 5), np.float64)
    size, radius = np.sqrt(sides[0] * sides[1]), np.hypot(sides[0], sides[1]) / 2
    shades = empty((len(all_points), _BEHIND + 1, FLOATS), np.float32)
    for n in range(len(rows)):
        row = rows[n]
        scale = min(max(np.sqrt(row["width"] * row["height"]), sizes[0]), sizes[1]) / size
        row["width"], row["height"] = sides[0] * scale, sides[1] * scale
        matched = weights = cut = dissent = 0.0
        for level in range(len(levels)):
            step, points = levels[level, STEP], all_points[starts[level] : starts[level + 1]]
            # No level is used that is finer than the image.
            is_last = level + 1 == len(levels) or levels[level + 1, STEP] * scale < 0.7
            span = rules[SPAN] * step
            octave, shrink = octave_for(octaves, step * scale, 1.45)
            image = unpack(octaves, octave, Octave).pixels
            for _ in range(int(levels[level, ITERATIONS])):
                outside = _read(
                    image, mix, points, _mapping(rows, n, scale, shrink), span, _MIDDLE + 1, shades
                )
                cut = min(outside / (len(points) * FLOATS * _CLEARLY_CUT), 1.0)
                _gauss_newton(points, shades, radius, rules[TOLERANCE], system)
                longest = max(
                    abs(system[0, 4]), abs(system[1, 4]), abs(system[2, 4]), abs(system[3, 4])
                )
                pixels = step * min(1.0, rules[SPAN] / (longest + 1e-12))
                grown = scale * (1 + system[2, 4] * pixels / radius)
                grown = min(max(grown, sizes[0] / size), sizes[1] / size)
                across, down = system[0, 4] * pixels / sides[0], system[1, 4] * pixels / sides[1]
                turn = np.degrees(system[3, 4] * pixels / radius)
                move(rows, n, across, down, grown / scale, grown / scale, turn)
                scale = grown
                if longest < _SETTLED[int(is_last)]:
                    break
            if levels[level, WEIGHT]:
                _read(
                    image, mix, points, _mapping(rows, n, scale, shrink), span, _BEHIND + 1, shades
                )
                match, dissent = _match(points, shades, rules[NOISE])
                matched, weights = (
                    matched + match * levels[level, WEIGHT],
                    weights + levels[level, WEIGHT],
                )
                if match < levels[level, FLOOR]:
                    break
            if is_last:
                break
        row["match"] = matched / max(weights, 1e-9)
        row["match"] -= rules[OUTSIDE] * cut + rules[DISSENT] * dissent
