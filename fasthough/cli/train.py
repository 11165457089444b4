"""`fasthough train`"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from fasthough.cli.inputs import TRAINING_SPLITS, data_files, load_split
from fasthough.cli.options import ALL_CORES, Classes, Data, Force, Jobs, MaxSize, MinSize, Seed
from fasthough.cli.outputs import Outputs
from fasthough.cli.poses import Answer, pose_params
from fasthough.cli.terminal import MAX_WARNINGS, counted, print_table, progress_bar, say

if TYPE_CHECKING:
    from fasthough.api.estimator import Estimator
    from fasthough.data.dataset import Dataset
    from fasthough.data.summary import Choice, Grade


_GRADES = ("AP", "precision", "recall")


def train(
    data: Data,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ] = Path("model.npz"),
    split: Annotated[
        str | None, Option(help="The split to learn from; by default the training one.")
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
    """Learn a detector from annotated images."""
    poses = pose_params(rotation, mirror)
    import fasthough

    dataset = load_split(data, split, TRAINING_SPLITS, classes)
    outputs = Outputs(data_files(data, dataset), force)
    outputs.reserve_model(output)

    detector: Estimator = (
        fasthough.SlidingWindowDetector()
        if sliding_window
        else fasthough.Detector(verify=verify).set_params(voting=voting)
    )
    detector.set_params(min_size=min_size, max_size=max_size, n_jobs=jobs, random_state=seed)
    detector.set_params(**poses)
    with progress_bar() as progress:
        detector.fit(dataset, progress=progress)
    outputs.write_model(output, detector.save)
    _summarise(detector, dataset)
    say(f"Saved {output} ({output.stat().st_size / 1000:,.0f} kB).")


def _summarise(detector: "Estimator", dataset: "Dataset") -> None:
    summary = detector.summary_
    given = Counter(name for sample in dataset for name in sample.labels.tolist())
    boxes = counted(sum(summary.boxes.values()), "box", "boxes")
    say(f"Learned from {boxes} in {counted(summary.images, 'image')}, in {summary.seconds:.1f} s.")
    print_table(
        ["class", "boxes given", "learned from", "sizes sought (px)", "threshold", *_GRADES],
        (
            [
                one.name,
                given[one.name],
                summary.boxes[one.name],
                f"{one.min_size:.0f} to {one.max_size:.0f}",
                f"{one.threshold:.2f}",
                *_percentages(summary.held_out.get(one.name)),
            ]
            for one in detector.model_.classes
        ),
    )
    say("AP, precision and recall: percentages, on objects held out from training.")
    for name, choice in summary.choices.items():
        say(f"Searching for {name}: {_in_words(choice)}.")
    left_out = list(dict.fromkeys([*dataset.notes, *summary.left_out]))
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
