"""`fasthough bench`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fasthough.cli.inputs import TEST_SPLITS, TRAINING_SPLITS, data_files, load_split
from fasthough.cli.leaks import caveat, count_shared, set_apart
from fasthough.cli.options import AsJson, Classes, Force, MaxSize, MinSize, Plot
from fasthough.cli.outputs import Outputs
from fasthough.cli.pictures import reserve_figure, save_figure
from fasthough.cli.terminal import counted, print_table, progress_bar, say

if TYPE_CHECKING:
    from fasthough.api.comparison import Comparison


def bench(
    train: Annotated[Path, Argument(metavar="TRAIN", help="Annotated images to learn from.")],
    test: Annotated[
        Path | None,
        Argument(metavar="[TEST]", help="Annotated images to score and time; by default TRAIN's."),
    ] = None,
    strides: Annotated[
        list[float] | None,
        Option(
            "--stride",
            help="The sliding window's step, as a fraction of its size. Can be repeated.",
            show_default="0.25, 0.125, 0.0625",
        ),
    ] = None,
    repeats: Annotated[int, Option(min=1, help="Timed passes over the test images.")] = 5,
    max_images: Annotated[
        int | None, Option(min=1, help="Test on only the first so many; all are held in memory.")
    ] = None,
    classes: Classes = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    as_json: AsJson = False,
    plot: Plot = None,
    force: Force = False,
) -> None:
    """Race the two-stage detector against the sliding window, on your data."""
    from fasthough.api.comparison import STRIDES, compare

    test = test or train
    training_set = load_split(train, None, TRAINING_SPLITS, classes)
    test_set = load_split(test, None, TEST_SPLITS, classes)
    outputs = Outputs([*data_files(train, training_set), *data_files(test, test_set)], force)
    if plot:
        reserve_figure(outputs, plot)
    training_set, test_set = set_apart(training_set, test_set)
    test_set = test_set[:max_images]
    trained_on = count_shared(training_set, test_set)
    warning = caveat(trained_on, len(test_set))
    with progress_bar() as progress:
        comparison = compare(
            training_set,
            test_set,
            strides=strides or STRIDES,
            repeats=repeats,
            min_size=min_size,
            max_size=max_size,
            progress=progress,
        )
    if as_json:
        verdict = {"opponent_stride": comparison.opponent.stride, "speedup": comparison.speedup}
        basis = {"images": len(test_set), "training_images": trained_on, "warning": warning}
        print(json.dumps(asdict(comparison) | verdict | basis, indent=2))
    else:
        _print_comparison(comparison)
        if warning:
            say(warning)
        say(
            f"One thread, {counted(len(test_set), 'decoded image')}; the median of "
            f"{counted(repeats, 'interleaved pass', 'interleaved passes')} after a warm-up."
        )
        say(comparison.machine)
    if plot:
        from fasthough.plots import plot_comparison

        save_figure(outputs, plot_comparison(comparison), plot, warning)


def _print_comparison(comparison: "Comparison") -> None:
    print_table(
        ["detector", "AP", "ms/image", "spread", "ratio", "windows/image", "ratio", "fit (s)"],
        (
            [
                one.name,
                f"{100 * one.ap:.1f}",
                f"{1000 * one.time.median:.2f}",
                f"{one.time.spread:.0%}",
                f"{comparison.time_ratio(one):.1f}x",
                f"{one.windows:,.0f}",
                f"{comparison.window_ratio(one):.1f}x",
                f"{one.fit_seconds:.1f}",
            ]
            for one in (comparison.two_stage, *comparison.sliding)
        ),
    )
    ours, theirs = comparison.two_stage, comparison.opponent
    say()
    say(f"Stride {theirs.stride:g} is the coarsest within a point of the sliding window's best AP.")
    say(
        f"Against it the two-stage detector is {comparison.speedup:.1f}x as fast, "
        f"at AP {100 * ours.ap:.1f} to {100 * theirs.ap:.1f}."
    )
