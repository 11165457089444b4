"""Align a template with the image by Gauss-Newton on its edges, and say how well they then agree.

Each edge point is read across its edge, at three places. Where the middle value lies between the
outer two tells how far the edge has moved, whatever the light. An edge that is covered has no
contrast, or lies far off, and so has no say.
"""

import numpy as np

from fasthough.data.arrays import Bytes, Candidates, Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.patches import move
from fasthough.kernels.resample import octave_for
from fasthough.kernels.simd import at, empty

# The columns of an edge point. X and Y are from the template's centre, in its pixels. The normal
# points to the brighter side, or to either where the background is unknown (TWO_SIDED). BALANCE is
# the middle value less the mean of the outer two, over their difference, which is the CONTRAST.
# It rises by SLOPE for each pixel along the normal. INNER marks the points nearest the centre.
X, Y, NORMAL_X, NORMAL_Y, BALANCE, SLOPE, CONTRAST, TWO_SIDED, INNER = range(9)
# The columns of a level: template pixels to one of its own; its weight in the match; the steps to
# take at most; and the match that a candidate needs there to go on.
STEP, WEIGHT, ITERATIONS, FLOOR = range(4)
# The entries of `rules`: how far out the outer values are read, in a level's pixels; the distance
# at which an edge has half its say; the share of a point's contrast that is taken for noise; and
# what a point outside the image counts for in the match.
SPAN, TOLERANCE, NOISE, OUTSIDE = range(4)
_SETTLED = 0.01  # of a level's pixel

# Template pixels to an octave's pixels, less a half: x and y of the centre, of x, and of y.
Mapping = tuple[float, float, float, float, float, float]


@inner
def _mapping(rows: Candidates, n: int, scale: float, shrink: float) -> Mapping:
    row = rows[n]
    cos, sin = np.cos(np.radians(row["angle"])), np.sin(np.radians(row["angle"]))
    along, hand = scale * shrink, -1.0 if row["mirrored"] else 1.0
    x, y = row["x"] * shrink - 0.5, row["y"] * shrink - 0.5
    return x, y, hand * along * cos, hand * along * sin, -along * sin, along * cos


@kernel
def _shade(image: Bytes, mix: Floats, x: float, y: float) -> float:
    """The image between its pixels, with its colours mixed into one. Borders repeat."""
    rows, columns, colours = image.shape
    x, y = min(max(x, 0.0), columns - 1.001), min(max(y, 0.0), max(rows - 1.001, 0.0))
    left, top = int(x), int(y)
    bottom, across, down, shade = min(top + 1, rows - 1), x - left, y - top, 0.0
    for colour in range(colours):
        a, b = float(at(image, (top, left, colour))), float(at(image, (top, left + 1, colour)))
        c, d = (
            float(at(image, (bottom, left, colour))),
            float(at(image, (bottom, left + 1, colour))),
        )
        upper, lower = a + (b - a) * across, c + (d - c) * across
        shade += (upper + (lower - upper) * down) * (at(mix, (colour,)) if colours == 3 else 1.0)
    return shade


@inner
def _probe(
    points: Floats, i: int, mapping: Mapping, span: float
) -> tuple[float, float, float, float]:
    """Where point i lies in the octave, and the step from there to its brighter side."""
    x, y, xx, xy, yx, yy = mapping
    across, down = points[i, NORMAL_X] * span, points[i, NORMAL_Y] * span
    x += points[i, X] * xx + points[i, Y] * yx
    y += points[i, X] * xy + points[i, Y] * yy
    return x, y, across * xx + down * yx, across * xy + down * yy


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


@inner
def _gauss_newton(
    image: Bytes,
    mix: Floats,
    points: Floats,
    mapping: Mapping,
    step: float,
    radius: float,
    rules: Floats,
    system: Floats,
) -> None:
    """Leave in `system[:, 4]` the shift in x and y, the growth and the turn that best align the
    points, each as the level's pixels that it moves a point at `radius`."""
    system[:] = 0.0
    for i in range(len(points)):
        x, y, dx, dy = _probe(points, i, mapping, rules[SPAN] * step)
        dark, bright = _shade(image, mix, x - dx, y - dy), _shade(image, mix, x + dx, y + dy)
        contrast = abs(bright - dark) if points[i, TWO_SIDED] else bright - dark
        if contrast < 1e-3:
            continue
        balance = (_shade(image, mix, x, y) - (dark + bright) / 2) / (bright - dark)
        off = (points[i, BALANCE] - balance) / points[i, SLOPE]
        weight = (min(contrast, points[i, CONTRAST]) * points[i, SLOPE]) ** 2
        weight /= 1 + (off / rules[TOLERANCE]) ** 2
        across, down = np.float64(points[i, NORMAL_X]), np.float64(points[i, NORMAL_Y])
        outward = (points[i, X] * across + points[i, Y] * down) / radius
        around = (points[i, X] * down - points[i, Y] * across) / radius
        terms = (across, down, outward, around, off)
        for row in range(4):
            for column in range(5):
                system[row, column] += weight * terms[row] * terms[column]
    damping = 1e-3 * (system[0, 0] + system[1, 1]) + 1e-9  # a circle, say, has no angle
    for row in range(4):
        system[row, row] += damping
    _solve(system)


@inner
def _match(
    image: Bytes, mix: Floats, points: Floats, mapping: Mapping, step: float, rules: Floats
) -> float:
    """The mean cosine between the template's gradients and the image's.

    Something in front hides outline and inside alike, while a look-alike differs only inside. So
    the inner points count again if they agree less.
    """
    everywhere = inside = inner_points = 0.0
    for i in range(len(points)):
        x, y, dx, dy = _probe(points, i, mapping, rules[SPAN] * step)
        across = _shade(image, mix, x + dx, y + dy) - _shade(image, mix, x - dx, y - dy)
        along = _shade(image, mix, x - dy, y + dx) - _shade(image, mix, x + dy, y - dx)
        cosine = across / np.sqrt(across**2 + along**2 + (rules[NOISE] * points[i, CONTRAST]) ** 2)
        if points[i, TWO_SIDED]:  # chance alone gives 2 / pi
            cosine = max(2 * cosine**2 - 1, -0.25)
        if not (-1.5 <= x <= image.shape[1] + 0.5 and -1.5 <= y <= image.shape[0] + 0.5):
            cosine = rules[OUTSIDE]
        everywhere += cosine
        inside += cosine * points[i, INNER]
        inner_points += points[i, INNER]
    everywhere /= len(points)
    return min(everywhere, (everywhere + inside / max(inner_points, 1.0)) / 2)


@kernel
def align(
    octaves: tuple[Bytes, ...],
    rows: Candidates,
    edges: tuple[Floats, Ints, Floats, Floats],
    sides: tuple[float, float],
    rules: Floats,
    sizes: tuple[float, float],
) -> None:
    """Move each candidate onto the template's edges, coarse to fine, and set its `match`.

    Args:
        edges: the (n, 9) points; where each level's begin, and the last ends; the (levels, 4)
            levels; and the (3,) weights that mix colours into one shade.
        sides: the template's width and height.
        sizes: no candidate grows or shrinks out of this range.
    """
    (all_points, starts, levels, mix), system = edges, empty((4, 5), np.float64)
    size, radius = np.sqrt(sides[0] * sides[1]), np.hypot(sides[0], sides[1]) / 2
    for n in range(len(rows)):
        row = rows[n]
        scale = min(max(np.sqrt(row["width"] * row["height"]), sizes[0]), sizes[1]) / size
        row["width"], row["height"] = sides[0] * scale, sides[1] * scale
        matched = weights = 0.0
        for level in range(len(levels)):
            step, points = levels[level, STEP], all_points[starts[level] : starts[level + 1]]
            if level and step * scale < 0.7:  # finer than the image
                break
            image, shrink = octave_for(octaves, step * scale, 1.45)
            for _ in range(int(levels[level, ITERATIONS])):
                _gauss_newton(
                    image,
                    mix,
                    points,
                    _mapping(rows, n, scale, shrink),
                    step,
                    radius,
                    rules,
                    system,
                )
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
                if longest < _SETTLED:
                    break
            if levels[level, WEIGHT]:
                match = _match(image, mix, points, _mapping(rows, n, scale, shrink), step, rules)
                matched, weights = (
                    matched + match * levels[level, WEIGHT],
                    weights + levels[level, WEIGHT],
                )
                if match < levels[level, FLOOR]:
                    break
        row["match"] = matched / max(weights, 1e-9)
