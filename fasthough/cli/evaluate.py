"""`fasthough evaluate`"""

import json
from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from fasthough.cli.inputs import TEST_SPLITS, data_files, load_split, skip_failures
from fasthough.cli.leaks import caveat, count_trained_on, doubt_about_split
from fasthough.cli.options import ALL_CORES, AsJson, Data, Force, Jobs, MaxSize, MinSize, Model
from fasthough.cli.outputs import Outputs
from fasthough.cli.pictures import reserve_figure, save_figure, sheet_paths
from fasthough.cli.poses import are_turned_rectangles, turns
from fasthough.cli.terminal import counted, note, print_table, progress_bar, say

if TYPE_CHECKING:
    from fasthough.evaluation import matching
    from fasthough.evaluation.report import Evaluation

_HEADINGS = {
    "ap": "AP",
    "detection_rate_at_0.3_fppi": "0.3 FPPI",
    "detection_rate_at_1.0_fppi": "1.0 FPPI",
    "equal_error_rate": "EER",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "ap_50_95": "AP 50-95",
    "count_error": "count error",
}
_CONFUSIONS_SHOWN = 10


class Rule(StrEnum):
    iou = "iou"
    oriented = "oriented"


def evaluate(
    model: Model,
    data: Data,
    split: Annotated[
        str | None, Option(help="The split to score; by default the test one, else validation.")
    ] = None,
    iou: Annotated[float, Option(min=0.01, max=1, help="The overlap that counts as found.")] = 0.5,
    rule: Annotated[
        Rule | None,
        Option(
            help="Compare upright boxes, or turned rectangles.",
            show_default="oriented, if the labels and the model are",
        ),
    ] = None,
    report: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also draw the curves, and each class's worst mistakes."),
    ] = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    as_json: AsJson = False,
    jobs: Jobs = ALL_CORES,
    force: Force = False,
) -> int:
    """Score a model on annotated images, class by class."""
    import fasthough

    detector = fasthough.load(model).set_params(n_jobs=jobs)
    dataset = load_split(data, split, TEST_SPLITS)
    classes = detector.classes_.tolist()
    unknown = [name for name in dataset.classes if name not in classes]
    if unknown == dataset.classes:
        raise ValueError(
            f"{data} has no boxes of the model's classes ({', '.join(classes)}); "
            f"it has {', '.join(unknown) or 'none at all'}"
        )
    if rule is Rule.oriented and all(sample.corners is None for sample in dataset):
        raise ValueError(f"--rule oriented needs turned labels, and those of {data} are upright")
    if unknown:
        note(f"Not scored, because the model does not know them: {', '.join(unknown)}.")

    paths = [sample.path for sample in dataset]
    outputs = Outputs([model, *data_files(data, dataset)], force)
    if report:
        chart, sheets = report / "curves.png", sheet_paths(classes, report)
        for picture in (chart, *sheets.values()):
            reserve_figure(outputs, picture)
    outcomes = detector.detect_many(
        paths, threshold=0, min_size=min_size, max_size=max_size, return_errors=True
    )
    with progress_bar() as progress:
        found = dict(skip_failures(paths, outcomes, progress))
    if failed := len(paths) - len(found):
        note(f"{counted(failed, 'image')} failed, and the figures leave that out.")
    scored = [dataset[index] for index in found]
    if not rule:
        rule = Rule.oriented if turns(detector) and are_turned_rectangles(scored) else Rule.iou
    evaluation = fasthough.evaluate(
        found.values(), scored, rule=cast("matching.Rule", rule.value), min_iou=iou, classes=classes
    )
    trained_on = count_trained_on(detector, scored)
    warning = (
        doubt_about_split(data, split) if trained_on is None else caveat(trained_on, len(scored))
    )
    curves = evaluation.curves
    thresholds = {kind.name: kind.threshold for kind in detector.model_.classes}

    objects = {name: curve.objects for name, curve in curves.items()}
    figures = {
        name: _figures(evaluation, name, thresholds[name]) for name in classes if objects[name]
    }
    mean = {key: fmean(row[key] for row in figures.values()) for key in _HEADINGS}
    confusions = [(*pair, count) for pair, count in evaluation.confusions(thresholds).items()]
    if as_json:
        by_class = {name: {"objects": objects[name], **figures.get(name, {})} for name in classes}
        scores = {"images": len(found), "mean": mean, "classes": by_class}
        basis = {"rule": rule, "training_images": trained_on, "warning": warning}
        mistaken = [dict(zip(("true", "found", "objects"), row, strict=True)) for row in confusions]
        print(json.dumps(scores | {"confusions": mistaken} | basis, indent=2))
    else:
        rows = [[name, objects[name], *_cells(figures.get(name))] for name in classes]
        if len(rows) > 1:
            rows.append(["mean", "", *_cells(mean)])
        print_table(["class", "objects", *_HEADINGS.values()], rows)
        if warning:
            say(warning)
        shapes = "turned rectangles" if rule is Rule.oriented else "upright boxes"
        say(f"Percentages, at IoU {iou:g} of {shapes} (--rule {rule}).")
        say("FPPI: recall at that many false positives per image.")
        say("EER: recall at equal error. AP 50-95: the mean AP at IoU 0.5 to 0.95.")
        say("Count error: by how many objects an image's count is off, on average.")
        say("Precision, recall, F1 and count error: at the model's threshold.")
        _say_confusions(confusions)
    if report:
        from fasthough.plots import plot_curves, plot_errors

        save_figure(outputs, plot_curves(evaluation, thresholds), chart, warning)
        for name, sheet in sheets.items():
            save_figure(outputs, plot_errors(evaluation, scored, name, thresholds[name]), sheet)
    return 1 if failed else 0


def _figures(evaluation: "Evaluation", name: str, threshold: float) -> dict[str, float]:
    curve = evaluation.curves[name]
    values = (
        curve.ap,
        curve.detection_rate(0.3),
        curve.detection_rate(1.0),
        curve.equal_error_rate,
        curve.precision_at(threshold),
        curve.recall_at(threshold),
        curve.f1_at(threshold),
        evaluation.class_ap_50_95[name],
        float(abs(evaluation.miscounts(name, threshold)).mean()),
    )
    return dict(zip(_HEADINGS, values, strict=True))


def _cells(figures: dict[str, float] | None) -> list[str]:
    if not figures:
        return ["-"] * len(_HEADINGS)
    *shares, count_error = figures.values()
    return [*(f"{100 * share:.1f}" for share in shares), f"{count_error:.2f}"]


def _say_confusions(confusions: list[tuple[str, str, int]]) -> None:
    if confusions:
        say("Taken for another class:")
    for true, found, count in confusions[:_CONFUSIONS_SHOWN]:
        say(f"  {true} for {found}: {counted(count, 'object')}")
    if rest := confusions[_CONFUSIONS_SHOWN:]:
        say(f"  ... and {counted(len(rest), 'more pair')}, which --json lists")
