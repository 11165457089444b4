"""An evaluation's curves, and its worst mistakes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fasthough.data import boxes
from fasthough.data.arrays import Floats
from fasthough.evaluation.report import Evaluation
from fasthough.evaluation.trial import Scored
from fasthough.io.images import read_image
from fasthough.plots import style
from fasthough.runtime.checks import require, require_number

_COLUMNS = 6
_LEAST_FPPI = 1.5  # of the axis, which also reaches every marked threshold
_BEYOND_ANY_FPPI = 1e6
_LEGEND_ROWS = 20


def plot_curves(evaluation: Evaluation, thresholds: Mapping[str, float] | None = None) -> Figure:
    """Precision against recall, and detection rate against false positives per image.

    Args:
        thresholds: by class name, a score to mark on the curves.
    """
    curves = {name: curve for name, curve in evaluation.curves.items() if curve.objects}
    columns = -(-len(curves) // _LEGEND_ROWS)
    figure = style.new_figure(10 + 2.5 * columns, 5)
    left, right = figure.subplots(1, 2)
    lines, reach = [], _LEAST_FPPI
    for number, (name, curve) in enumerate(curves.items()):
        colour, recall = style.class_colour(number), np.r_[0, curve.recall]
        precision = np.r_[curve.precision[:1].sum(), curve.precision]
        lines += left.plot(recall, precision, color=colour, drawstyle="steps-pre")
        fppi = np.r_[0, curve.fppi, _BEYOND_ANY_FPPI]
        right.plot(fppi, np.r_[recall, recall[-1]], color=colour, drawstyle="steps-post")
        if kept := np.count_nonzero(curve.thresholds >= (thresholds or {}).get(name, np.inf)):
            left.plot(recall[kept], precision[kept], "o", color=colour, mec="white", zorder=3)
            right.plot(fppi[kept], recall[kept], "o", color=colour, mec="white", zorder=3)
            reach = max(reach, 1.1 * fppi[kept])
    left.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02))
    left.set_title(f"Mean AP {evaluation.ap:.1%}")
    right.set(
        xlabel="false positives per image", ylabel="detection rate", xlim=(-reach / 75, reach)
    )
    right.set_title(f"Mean detection rate {evaluation.detection_rate(0.3):.1%} at 0.3 FPPI")
    for axes in (left, right):
        axes.set_ylim(0, 1.02)
        axes.grid(alpha=0.3)
    labels = [f"AP {100 * curve.ap:.1f}  {style.literal(name)}" for name, curve in curves.items()]
    title = "dots: the threshold" if thresholds else None
    figure.legend(lines, labels, loc="outside right upper", ncols=columns, title=title, fontsize=9)
    return figure


def plot_errors(
    evaluation: Evaluation,
    dataset: Sequence[Any],
    name: str,
    threshold: float = 0,
    count: int = 12,
) -> Figure:
    """A contact sheet of one class's most confident false alarms and its lowest-scored misses.

    Args:
        dataset: the samples that were evaluated, or their images, in the same order.
        count: how many of each to show, at most.
    """
    require(name in evaluation.curves, f"the evaluation has no class {name!r}")
    require(len(dataset) == evaluation.curves[name].images, "these are not the images evaluated")
    require_number("count", count, 1, 120, whole=True)
    misses = evaluation.misses(name, threshold)
    # Of the objects never found, one from each image comes before a second from any.
    repeats = np.arange(len(misses)) - misses.images.searchsorted(misses.images)
    sheets = {
        "False alarms": (evaluation.false_alarms(name, threshold), style.BAD),
        "Misses": (misses[np.lexsort((repeats, np.nan_to_num(misses.scores)))], style.ACCENT),
    }
    rows = [-(-min(len(errors), count) // _COLUMNS) for errors, _ in sheets.values()]
    heights = [2.4 * number + 0.4 for number in rows]
    figure = style.new_figure(2.1 * _COLUMNS, sum(heights) + 0.6)
    figure.suptitle(
        f"{style.literal(name)} at threshold {threshold:.2f}. "
        "Red: a false alarm. Yellow: a miss. Green: other labelled objects of the class."
    )
    parts = figure.subfigures(2, squeeze=False, height_ratios=heights).flat
    for part, number, (title, (errors, colour)) in zip(parts, rows, sheets.items(), strict=True):
        shown = f"the worst {count} of " if len(errors) > count else ""
        part.suptitle(f"{title}: {shown}{len(errors) or 'none'}", weight="bold")
        for index in range(min(len(errors), count)):
            axes = part.add_subplot(number, _COLUMNS, index + 1)
            _draw_error(axes, errors[[index]], dataset, evaluation.objects, name, colour)
    return figure


def _draw_error(
    axes: Axes,
    error: Scored,
    dataset: Sequence[Any],
    objects: Mapping[str, Scored],
    name: str,
    colour: str,
) -> None:
    number, score = error.images[0], error.scores[0]
    truth = {label: boxed[boxed.images == number] for label, boxed in objects.items()}
    image = dataset[number].path if hasattr(dataset[number], "xyxy") else dataset[number]
    pixels, view = read_image(image), _square_around(boxes.bounds(error.corners[0]))
    corner = np.maximum(view[:2], 0).astype(int)
    crop = pixels[corner[1] : int(view[3]) + 1, corner[0] : int(view[2]) + 1]
    if crop.size:
        style.show_image(axes, crop.copy())  # a view would keep the whole image alive
    style.show_region(axes, view - np.tile(corner, 2))
    style.draw_boxes(axes, truth.pop(name).corners - corner, style.GOOD, linewidths=1.2)
    style.draw_boxes(axes, error.corners - corner, colour, linewidths=2)
    source = style.literal(Path(image).name) if isinstance(image, str | Path) else f"image {number}"
    verdict = "never found" if np.isnan(score) else f"score {score:.2f}"
    if rivals := [label for label, others in truth.items() if _lies_on(error, others)]:
        verdict += f", on {style.literal(rivals[0])}"
    axes.set_title(f"{source}\n{verdict}", size=7.5)
    axes.set_facecolor("0.9")


def _lies_on(error: Scored, objects: Scored) -> bool:
    """Upright labels are compared with the upright box, and turned ones with the turned."""
    is_upright = np.array_equal(objects.corners, boxes.corners_of(objects.xyxy))
    return bool(
        (boxes.iou(error.xyxy if is_upright else error.corners, objects.corners) > 0.5).any()
    )


def _square_around(box: Floats) -> Floats:
    return boxes.around(boxes.centres(box), np.full(2, max(1.5 * boxes.sides(box).max(), 16)))
