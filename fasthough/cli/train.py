"""`fasthough train`"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from fasthough.cli.inputs import TRAINING_SPLITS, load_split
from fasthough.cli.options import ALL_CORES, Classes, Data, Jobs, MaxSize, MinSize, Seed
from fasthough.cli.outputs import prepare, protect
from fasthough.cli.terminal import MAX_WARNINGS, counted, print_table, progress_bar, say

if TYPE_CHECKING:
    from fasthough.api.estimator import Estimator
    from fasthough.data.dataset import Dataset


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
    voting: Annotated[
        str, Option(help="Vote weights: m2ht, uniform, naive_bayes, prism or prism_gmm.")
    ] = "m2ht",
    verify: Annotated[bool, Option(help="Check the votes' proposals with the verifier.")] = True,
    sliding_window: Annotated[
        bool, Option("--sliding-window", help="Train the slow baseline, which does not vote.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = ALL_CORES,
) -> None:
    """Learn a detector from annotated images."""
    import fasthough

    dataset = load_split(data, split, TRAINING_SPLITS, classes)
    protect([data, *(sample.path for sample in dataset)], [output])
    # A folder's annotation files are inputs too, so only a model may be replaced.
    if output.is_file() and output.stat().st_size and output.suffix != ".npz":
        raise ValueError(f"{output} is not a model (.npz), and will not be overwritten")
    prepare(output)

    detector: Estimator = (
        fasthough.SlidingWindowDetector()
        if sliding_window
        else fasthough.Detector(verify=verify).set_params(voting=voting)
    )
    detector.set_params(min_size=min_size, max_size=max_size, n_jobs=jobs, random_state=seed)
    with progress_bar() as progress:
        detector.fit(dataset, progress=progress)
    detector.save(output)
    _summarise(detector, dataset)
    say(f"Saved {output} ({output.stat().st_size / 1000:,.0f} kB).")


def _summarise(detector: "Estimator", dataset: "Dataset") -> None:
    summary = detector.summary_
    given = Counter(name for sample in dataset for name in sample.labels.tolist())
    boxes = counted(sum(summary.boxes.values()), "box", "boxes")
    say(f"Learned from {boxes} in {counted(summary.images, 'image')}, in {summary.seconds:.1f} s.")
    print_table(
        ["class", "boxes given", "learned from", "sizes sought (px)", "threshold"],
        (
            [
                one.name,
                given[one.name],
                summary.boxes[one.name],
                f"{one.min_size:.0f} to {one.max_size:.0f}",
                f"{one.threshold:.2f}",
            ]
            for one in detector.model_.classes
        ),
    )
    left_out = list(dict.fromkeys([*dataset.notes, *summary.left_out]))
    say("Left out or changed:" if left_out else "Nothing was left out.")
    for line in left_out[:MAX_WARNINGS]:
        say(f"  {line}")
    if len(left_out) > MAX_WARNINGS:
        say(f"  ... and {len(left_out) - MAX_WARNINGS:,} more")
