"""`fasthough train`"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from fasthough.cli.inputs import expanded, load_training
from fasthough.cli.options import ALL_CORES, Classes, Force, Jobs, MaxSize, MinSize, Seed
from fasthough.cli.outputs import Outputs
from fasthough.cli.poses import Answer, pose_params
from fasthough.cli.terminal import MAX_WARNINGS, counted, print_table, progress_bar, say

if TYPE_CHECKING:
    from fasthough.api.estimator import Estimator
    from fasthough.data.dataset import Dataset
    from fasthough.data.summary import Choice, Grade, Summary
    from fasthough.model.class_model import ClassModel


_SEARCH = ("sizes sought (px)", "threshold")
_GRADES = ("AP", "precision", "recall")


def train(
    data: Annotated[
        list[Path],
        Argument(
            metavar="DATA...",
            help="Annotation files or data sets' folders. Or templates: pictures that are each "
            "one object, or a folder of them with a subfolder for each class.",
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ] = Path("model.npz"),
    split: Annotated[
        str | None, Option(help="The split to learn from; by default the training one.")
    ] = None,
    background: Annotated[
        Path | None, Option(metavar="DIR", help="With templates: photos without the objects.")
    ] = None,
    classes: Classes = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    rotation: Annotated[
        str,
        Option(
            metavar="auto|yes|no|DEGREES",
            help="Find objects at any angle, only upright, or up to so many degrees either way.",
        ),
    ] = Answer.auto.value,
    mirror: Annotated[Answer, Option(help="Find mirror images too.")] = Answer.auto,
    voting: Annotated[
        str, Option(help="Vote weights: m2ht, uniform, naive_bayes, prism or prism_gmm.")
    ] = "m2ht",
    verify: Annotated[bool, Option(help="Check the votes' proposals with the verifier.")] = True,
    sliding_window: Annotated[
        bool, Option("--sliding-window", help="Train the slow baseline, which does not vote.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = ALL_CORES,
    force: Force = False,
) -> None:
    """Learn a detector from annotated images, or from pictures of the objects alone."""
    poses = pose_params(rotation, mirror)
    if sliding_window and any(poses.values()):
        raise BadParameter("it neither turns nor mirrors", param_hint="--sliding-window")
    import fasthough
    from fasthough.cli import templates

    paths = expanded(data)
    detector: Estimator = (
        fasthough.SlidingWindowDetector()
        if sliding_window
        else fasthough.Detector(verify=verify).set_params(voting=voting, **poses)
    )
    detector.set_params(min_size=min_size, max_size=max_size, n_jobs=jobs, random_state=seed)
    fit: Callable[..., object]
    if templates.are_templates(paths):
        if split or not isinstance(detector, fasthough.Detector):
            option = "--split" if split else "--sliding-window"
            raise ValueError(f"{option} is for annotated images, and these pictures have no labels")
        photos = templates.find_backgrounds(background)
        labels = templates.find_templates(paths, classes, photos)
        inputs = [*paths, *labels, background, *photos]
        fit = partial(detector.fit_templates, [*labels], [*labels.values()], photos)
        summarise = partial(_summarise_templates, detector, [*labels], len(photos))
    else:
        if any(templates.are_templates([path]) for path in paths):
            raise ValueError("give only data sets, or else only pictures and folders of crops")
        if background:
            raise ValueError(f"--background is for templates, and {paths[0]} is not one")
        dataset = load_training(paths, split, classes)
        inputs = [*paths, *(sample.path for sample in dataset)]
        fit, summarise = partial(detector.fit, dataset), partial(_summarise, detector, dataset)

    outputs = Outputs(inputs, force)
    outputs.reserve_model(output)
    with progress_bar() as progress:
        fit(progress=progress)
    outputs.write_model(output, detector.save)
    summarise()
    say(f"Saved {output} ({output.stat().st_size / 1000:,.0f} kB).")


def _summarise_templates(detector: "Estimator", pictures: list[Path], backgrounds: int) -> None:
    from fasthough.cli.templates import doubt_about_templates

    summary = detector.summary_
    given = f"{counted(len(pictures), 'template')} and {counted(backgrounds, 'background')}"
    say(f"Learned from {given}, in {summary.seconds:.1f} s. Each template is one whole object.")
    print_table(
        ["class", "templates", *_SEARCH],
        ([kind.name, summary.boxes[kind.name], *_search(kind)] for kind in detector.model_.classes),
    )
    _remark(summary, notes=())
    if doubt := doubt_about_templates(pictures):
        say(f"Warning: {doubt}")


def _summarise(detector: "Estimator", dataset: "Dataset") -> None:
    summary = detector.summary_
    given = Counter(name for sample in dataset for name in sample.labels.tolist())
    boxes = counted(sum(summary.boxes.values()), "box", "boxes")
    say(f"Learned from {boxes} in {counted(summary.images, 'image')}, in {summary.seconds:.1f} s.")
    print_table(
        ["class", "boxes given", "learned from", *_SEARCH, *_GRADES],
        (
            [
                kind.name,
                given[kind.name],
                summary.boxes[kind.name],
                *_search(kind),
                *_percentages(summary.held_out.get(kind.name)),
            ]
            for kind in detector.model_.classes
        ),
    )
    say("AP, precision and recall: percentages, on objects held out from training.")
    _remark(summary, dataset.notes)


def _search(kind: "ClassModel") -> list[str]:
    return [f"{kind.min_size:.0f} to {kind.max_size:.0f}", f"{kind.threshold:.2f}"]


def _remark(summary: "Summary", notes: Sequence[str]) -> None:
    for name, choice in summary.choices.items():
        say(f"Searching for {name}: {_in_words(choice)}.")
    left_out = list(dict.fromkeys([*notes, *summary.left_out]))
    say("Left out or changed:" if left_out else "Nothing was left out.")
    for line in left_out[:MAX_WARNINGS]:
        say(f"  {line}")
    if len(left_out) > MAX_WARNINGS:
        say(f"  ... and {len(left_out) - MAX_WARNINGS:,} more")
    for line in summary.warnings:
        say(f"Warning: {line}")


def _percentages(grade: "Grade | None") -> list[str]:
    return [f"{100 * figure:.1f}" for figure in grade] if grade else ["-"] * len(_GRADES)


def _in_words(choice: "Choice") -> str:
    mirror = "mirrored too" if choice.mirror else "not mirrored"
    return f"{choice.rotation}, {mirror}, {counted(choice.components, 'component')}"
