"""Trace a picture's edges, by which it is aligned."""

import numpy as np
from PIL import Image
from scipy import ndimage

from fasthough.data.arrays import Bytes, Floats, Mask
from fasthough.kernels import align
from fasthough.kernels.simd import FLOATS
from fasthough.training.tuning import Tracing
from fasthough.verify.template import Template

_LUMA = np.array([0.299, 0.587, 0.114])


def trace_template(pixels: Bytes, mask: Bytes | None) -> Template | None:
    """From (h, w, c) pixels and their (h, w) alpha; None if they have too few edges."""
    height, width = pixels.shape[:2]
    mix = _clearest_mix(pixels)
    shades = (pixels @ (mix if pixels.shape[2] == 3 else np.ones(1))).astype(np.float32)
    size = np.sqrt(width * height)
    coarsest = max(min(size / Tracing.coarsest_size, min(width, height) / Tracing.coarsest_side), 1)
    is_graphic = np.median(abs(ndimage.laplace(shades))) < Tracing.graphic_noise
    matched_size, dissent = Tracing.graphic if is_graphic else Tracing.photograph
    traced: list[Floats] = []
    levels: list[tuple[float, ...]] = []
    for step in 2.0 ** np.arange(round(np.log2(coarsest)), -1, -1):
        is_finest = step == 1
        points = _trace_level(
            shades, mask, step, Tracing.finest_points if is_finest else Tracing.points
        )
        if len(points):
            counts = not levels or size / step <= matched_size
            iterations = Tracing.iterations[bool(levels)]
            traced.append(points.reshape(-1, FLOATS, align.INNER + 1).swapaxes(1, 2))
            levels.append((step, counts, iterations, Tracing.least_match))
    if not levels:
        return None
    starts = np.cumsum([0, *map(len, traced)])
    rules = np.array([Tracing.span, Tracing.tolerance, Tracing.noise, Tracing.outside, dissent])
    return Template(width, height, np.vstack(traced), starts, np.array(levels), rules, mix)


def _clearest_mix(pixels: Bytes) -> Floats:
    """Lightness, unless the edges are mostly between colours of one lightness."""
    if pixels.shape[2] == 1:
        return _LUMA
    sample = pixels[:: len(pixels) // 200 + 1, :: pixels.shape[1] // 200 + 1].astype(float)
    changes = np.vstack([np.diff(sample, axis=axis).reshape(-1, 3) for axis in (0, 1)])
    best = np.linalg.eigh(changes.T @ changes)[1][:, -1]
    best *= np.copysign(1 / abs(best).sum(), best @ _LUMA)
    return (
        _LUMA if np.linalg.norm(changes @ _LUMA) >= 0.5 * np.linalg.norm(changes @ best) else best
    )


def _trace_level(shades: Floats, mask: Bytes | None, step: float, most: int) -> Floats:
    """(n, 10) the crests of the clearer edges, in the picture made `step` times smaller."""
    level = _shrunk(shades, step)
    down, across = (
        ndimage.gaussian_filter(level, 0.7, order, mode="nearest") for order in ((1, 0), (0, 1))
    )
    strength = np.hypot(across, down)
    edges = strength > 0.5
    normal_x, normal_y = across[edges] / strength[edges], down[edges] / strength[edges]
    y, x = np.array(np.nonzero(edges), float)

    def read(values: Floats, distance: float) -> Floats:
        places = [y + normal_y * distance, x + normal_x * distance]
        return ndimage.map_coordinates(values, places, order=1, mode="nearest")

    def balance(shift: float) -> tuple[Floats, Floats]:
        dark, middle, bright = (read(level, shift + side * Tracing.span) for side in (-1, 0, 1))
        contrast = np.maximum(bright - dark, 1e-3)
        return (middle - (dark + bright) / 2) / contrast, contrast

    is_crest = read(strength, 0) >= np.maximum(read(strength, -1), read(strength, 1))
    for _ in range(3):  # to where the balance is 0, which is the one value that no blur changes
        slope = np.maximum(balance(0.5)[0] - balance(-0.5)[0], Tracing.least_slope)
        shift = np.clip(-balance(0.0)[0] / slope, -0.35, 0.35)
        x, y = x + normal_x * shift, y + normal_y * shift
    (at_rest, contrast), slope = balance(0.0), balance(0.5)[0] - balance(-0.5)[0]
    # A picture says nothing of what lies beyond it.
    room = np.minimum(
        np.minimum(x, level.shape[1] - 1 - x) + 0.5 - abs(normal_x) * Tracing.span,
        np.minimum(y, len(level) - 1 - y) + 0.5 - abs(normal_y) * Tracing.span,
    )
    usable = is_crest & (room >= -0.5)
    usable &= (slope > Tracing.least_slope) & (slope < 1.5) & (abs(at_rest) < 0.5) & (contrast > 2)
    if usable.sum() < FLOATS:
        return np.empty((0, align.INNER + 1))
    centred = (np.column_stack([x, y]) + 0.5) * step - np.divide(shades.shape[::-1], 2)
    is_central = abs(centred / shades.shape[::-1]).max(axis=1) < 0.25
    usable = _clearest(contrast, usable, is_central)
    cover = None if mask is None else _shrunk(mask.astype(np.float32), step)
    two_sided = (
        np.zeros(len(x))
        if cover is None
        else np.minimum(*(read(cover, side * Tracing.span) for side in (-1, 1))) < 200
    )
    columns = [
        centred,
        normal_x,
        normal_y,
        at_rest,
        slope,
        contrast,
        two_sided,
        np.zeros((len(x), 2)),
    ]
    points = np.column_stack(columns)[usable]
    points = points[
        np.linspace(0, len(points) - 1, max(min(most, len(points)) // FLOATS, 1) * FLOATS).astype(
            int
        )
    ]
    depth = abs(points[:, : align.NORMAL_X] / shades.shape[::-1]).max(axis=1)
    points[:, align.INNER] = depth <= np.quantile(depth, Tracing.inner_share)
    # Edges that run a rare way, such as the ends of a rod, tell the object from a part of another.
    normals = points[:, align.NORMAL_X : align.BALANCE]
    rarity = (
        np.exp(Tracing.direction_sharpness * (normals @ normals.T - 1)).sum(axis=1)
        ** -Tracing.rarity
    )
    points[:, align.EMPHASIS] = rarity / rarity.sum()
    return points


def _clearest(contrast: Floats, usable: Mask, is_central: Mask) -> Mask:
    """Faint print in the middle counts too, however bold the outline around it."""
    overall = np.quantile(contrast[usable], 0.95)
    central = (
        np.quantile(contrast[usable & is_central], 0.95) if (usable & is_central).any() else overall
    )
    clear = np.where(is_central, np.clip(central, Tracing.faintest * overall, overall), overall)
    return usable & (contrast >= Tracing.least_contrast * clear)


def _shrunk(values: Floats, step: float) -> Floats:
    return np.asarray(Image.fromarray(values).reduce(int(step)))
