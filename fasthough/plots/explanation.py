"""One image on its way through the detector: Figures 1 and 4 of Maji and Malik."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, hsv_to_rgb
from matplotlib.figure import Figure

from fasthough.api.estimator import Estimator
from fasthough.data import boxes
from fasthough.data.arrays import Floats, Mask
from fasthough.data.detections import Detections
from fasthough.features.codebook import Features
from fasthough.features.pyramid import Tile
from fasthough.io.images import ImageLike
from fasthough.kernels.overlap import outlines
from fasthough.plots import style
from fasthough.search.explain import Explanation, Trace, word_weights
from fasthough.voting.table import VoteTable

_PANEL_INCHES = 5.0
_MOST_PROPOSALS = 30
_MOST_CAPTIONS = 12


def plot_explanation(
    detector: Estimator,
    image: ImageLike,
    detection: int | None = None,
    *,
    threshold: float | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
) -> Figure:
    """Edges, weighted points, votes, proposals, detections, and the voters of one detection.

    The first four panels show that detection's class, and the first three its component and
    pyramid level.

    Args:
        detection: its position in what `detect` returns with the same options. By default the
            best; if nothing reaches the threshold, the best that falls short.

    Raises:
        ValueError: the model does not vote, the image offers nothing to vote on, or it has no
            such detection.
    """
    seen = Explanation(detector.search(threshold, min_size, max_size), image)
    found = seen.found
    if detection is None and not len(found):
        seen = Explanation(detector.search(0, min_size, max_size), seen.pixels)
    chosen = detection or 0
    trace = seen.trace(chosen) if len(seen.found) or detection is not None else None
    if not seen.plan:
        raise ValueError("the image is too small for any object sought; lower min_size")
    owner, component = (trace.owner, trace.component) if trace else (0, 0)
    table = seen.tables[owner][component]
    level = (trace.tile if trace else seen.plan[0][0]).level
    tiles = [seen.features(tile) for tile, _ in seen.plan if tile.level == level]

    height, width = seen.pixels.shape[:2]
    shape = float(np.clip(height / width, 0.4, 1.4))
    figure = style.new_figure(3 * _PANEL_INCHES, 2 * (_PANEL_INCHES * shape + 0.8))
    edges, points, votes, proposals, detections, voters = figure.subplots(2, 3).flat
    _draw_edges(edges, seen, tiles)
    _draw_points(points, seen, tiles, table)
    _draw_votes(votes, tiles, table)
    _draw_proposals(proposals, seen, owner, level)
    _draw_detections(detections, seen, found, chosen)
    for axes in (edges, votes):
        style.show_region(axes, (0, 0, width, height))
    if trace:
        votes.plot(*boxes.centres(trace.proposal), "o", ms=14, mfc="none", mec="cyan")
        _draw_voters(
            voters, seen, trace, chosen, f"#{chosen + 1}" if len(found) else "the best reject"
        )
    else:
        voters.set_axis_off()
        voters.text(0.5, 0.5, "No peak is high enough to trace.", ha="center")
    size = table.size * tiles[0].tile.step
    name = style.component_name(seen.model.classes[owner].name, component, len(seen.tables[owner]))
    figure.suptitle(f"{name}, at the pyramid level for objects of about {size:.0f} px", size=14)
    return figure


def _draw_edges(axes: Axes, seen: Explanation, tiles: list[Features]) -> None:
    axes.set(title="1. Edges, coloured by orientation", facecolor="black")
    maps = [seen.edges(features.tile) for features in tiles]
    brightest = max(np.quantile(strengths.sum(axis=0), 0.99) for strengths in maps) + 1e-6
    for features, strengths in zip(tiles, maps, strict=True):
        turns = np.exp(2j * np.pi * np.arange(len(strengths)) / len(strengths))
        hue = np.angle(np.tensordot(turns, strengths, 1)) / (2 * np.pi) % 1
        value = np.clip(strengths.sum(axis=0) / brightest, 0, 1) ** 1.5
        colours = hsv_to_rgb(np.dstack([hue, np.full_like(hue, 0.65), value]))
        _draw_core(axes, features.tile, colours)


def _draw_points(axes: Axes, seen: Explanation, tiles: list[Features], table: VoteTable) -> None:
    weights = word_weights(table)
    xy = np.concatenate([seen.positions(features)[_in_core(features)] for features in tiles])
    words = np.concatenate([features.words[_in_core(features), 0] for features in tiles])
    style.show_image(axes, seen.pixels, faded=True)
    spacing = tiles[0].tile.step / max(seen.pixels.shape[:2])
    _draw_dots(axes, xy, weights[words], spacing, style.about_zero(weights))
    axes.set_title(f"2. Edge points, by their word's weight: {len(xy):,}")


def _draw_votes(axes: Axes, tiles: list[Features], table: VoteTable) -> None:
    maps = [table.vote_map(features).max(axis=0) for features in tiles]
    low, high = min(map(np.min, maps)), max(map(np.max, maps))
    norm = Normalize(low, max(high, low + 1e-6))
    for features, votes in zip(tiles, maps, strict=True):
        _draw_core(axes, features.tile, votes, norm)
    style.add_scale(axes, ScalarMappable(norm, "inferno"))
    pose = "angle" if table.poses.orientations.turns else "aspect ratio"
    axes.set(title=f"3. Votes for the centre, at the best {pose}", facecolor="black")


def _draw_proposals(axes: Axes, seen: Explanation, owner: int, level: int) -> None:
    judged = len(seen.candidates[owner])
    peaks = seen.proposals[owner][: min(judged, _MOST_PROPOSALS)]
    here = np.array([seen.plan[tile][0].level == level for tile in peaks["tile"]], bool)
    widths = 0.5 + 2.5 * 0.8 ** np.arange(len(peaks))
    style.show_image(axes, seen.pixels, faded=True)
    style.draw_boxes(axes, outlines(peaks[~here]), "0.35", linewidths=widths[~here])
    style.draw_boxes(axes, outlines(peaks[here]), "C3", linewidths=widths[here])
    count = f"the best {len(peaks)} of {judged}" if len(peaks) < judged else judged
    axes.set(title=f"4. Proposals: {count}", xlabel="thicker: more votes; red: from this level")


def _draw_detections(axes: Axes, seen: Explanation, found: Detections, chosen: int) -> None:
    names = [kind.name for kind in seen.model.classes]
    colours = [style.class_colour(names.index(label) + 1) for label in found.labels]
    style.show_image(axes, seen.pixels)
    style.draw_boxes(axes, found.corners, colours, linewidths=1.8)
    turning = np.isin(found.labels, [kind.name for kind in seen.model.classes if kind.turns])
    style.draw_headings(axes, found.corners[turning], np.array(colours)[turning], linewidths=1.2)
    crowded = len(found) > _MOST_CAPTIONS
    for rank in reversed(range(len(found))):
        if rank < 3 * _MOST_CAPTIONS or rank == chosen:
            caption = f"#{rank + 1}" if crowded else f"#{rank + 1} {found.scores[rank]:.2f}"
            ground = {"fc": style.ACCENT if rank == chosen else "white", "ec": "none", "pad": 1}
            left, top = _highest(found.corners[rank].clip(0))
            side = "bottom" if top > 0.05 * len(seen.pixels) else "top"
            axes.text(left, top, caption, size=7, va=side, bbox=ground, clip_on=True)
    keys = dict(zip(found.labels.tolist(), colours, strict=True))
    if keys and len(names) > 1:
        handles = [axes.plot([], [], color=colour)[0] for colour in keys.values()]
        labels = [f" {style.literal(name)}" for name in keys]  # a leading "_" would hide one
        place = {"bbox_to_anchor": (0.5, 0), "frameon": False}
        axes.legend(handles[:12], labels[:12], ncols=4, fontsize=7, loc="upper center", **place)
    verified = any(kind.verifier for kind in seen.model.classes)
    axes.set_title(f"5. Detections{'' if verified else ', by votes alone'}: {len(found)}")


def _highest(corners: Floats) -> Floats:
    """Of a level side, its left end."""
    return corners[np.lexsort(corners.T.round(3))[0]]


def _draw_voters(axes: Axes, seen: Explanation, trace: Trace, chosen: int, called: str) -> None:
    centre, votes = boxes.centres(trace.proposal), trace.contributions
    view = 1.7 * boxes.sides(boxes.bounds(trace.corners))
    height, width = seen.pixels.shape[:2]
    view = np.maximum(view, view[::-1] * (width / height, height / width))
    style.show_image(axes, seen.pixels, faded=True)
    style.show_region(axes, boxes.around(centre, view))
    for voter in np.argsort(-votes)[:15]:
        if votes[voter] > 0:
            axes.plot(*np.transpose([trace.xy[voter], centre]), color="C3", lw=0.6, zorder=1)
    _draw_dots(axes, trace.xy, votes, 0.6 * trace.tile.step / view.max(), style.about_zero(votes))
    style.draw_boxes(axes, trace.corners[None], "black", linestyles="--")
    style.draw_boxes(axes, seen.found.corners[[chosen]], style.GOOD, linewidths=2)
    tally = f"{np.count_nonzero(votes)} votes sum to {trace.score:.3g}"
    if (votes < 0).any():
        tally += f": {votes[votes > 0].sum():.3g} for, {-votes[votes < 0].sum():.3g} against"
    axes.set_title(f"6. The voters of {called}, scored {seen.found.scores[chosen]:.2f}")
    axes.set_xlabel(f"{tally}\ndashed: the proposal; green: the final box")


def _draw_dots(axes: Axes, xy: Floats, values: Floats, spacing: float, norm: Normalize) -> None:
    """The strongest are the largest, and on top. `spacing` is a share of the panel's side."""
    order = np.argsort(np.abs(values))
    strength = np.minimum(np.abs(2 * np.asarray(norm(values[order])) - 1), 1)
    diameter = np.clip(72 * _PANEL_INCHES * spacing, 1.5, 11) * (0.45 + 0.55 * strength)
    x, y = xy[order].T
    dots = axes.scatter(x, y, diameter**2, values[order], cmap=style.SIGNED, norm=norm, zorder=2)
    dots.set(edgecolor="0.4", linewidth=0.15)
    style.add_scale(axes, dots, signed=values.min(initial=0) < 0)


def _in_core(features: Features) -> Mask:
    bins, core = features.points[:, 2:], features.tile.core
    return np.logical_and.reduce((bins >= core[:2]) & (bins < core[2:]), axis=1)


def _draw_core(axes: Axes, tile: Tile, values: Floats, norm: Normalize | None = None) -> None:
    """Draw a map of the whole tile, less the margins that its neighbours answer for."""
    x1, y1, x2, y2 = np.multiply(tile.core, len(values) // tile.height)
    left, top, right, bottom = np.multiply(tile.core, tile.step) + (tile.x, tile.y) * 2
    axes.imshow(values[y1:y2, x1:x2], "inferno", norm, extent=(left, right, bottom, top))
