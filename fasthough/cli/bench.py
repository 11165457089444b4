"""`fasthough bench`"""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from fasthough.cli.inputs import TEST_SPLITS, TRAINING_SPLITS, data_files, load_split
from fasthough.cli.leaks import caveat, count_shared, count_trained_on, set_apart
from fasthough.cli.options import AsJson, Classes, Force, MaxSize, MinSize, Plot
from fasthough.cli.outputs import Outputs
from fasthough.cli.pictures import reserve_figure, save_figure
from fasthough.cli.terminal import counted, print_table, progress_bar, say

if TYPE_CHECKING:
    from fasthough.api.standings import Comparison


def bench(
    train: Annotated[Path, Argument(metavar="TRAIN", help="Annotated images to learn from.")],
    test: Annotated[
        Path | None,
        Argument(metavar="[TEST]", help="Annotated images to score and time; by default TRAIN's."),
    ] = None,
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="Race this two-stage model, in place of training one."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="NAME=VALUE",
            help="A parameter of the detector to train, such as voting=prism, rotation=false or "
            "voting_settings__words=256. Can be repeated.",
        ),
    ] = None,
    rivals: Annotated[
        list[Path] | None,
        Option("--rival", metavar="FILE", help="Also race this model. Can be repeated."),
    ] = None,
    strides: Annotated[
        list[float] | None,
        Option(
            "--stride",
            help="The sliding window's step, as a fraction of its size. Can be repeated.",
            show_default="0.4, 0.3, 0.25, 0.2, 0.125, 0.0625",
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
    if model and settings:
        raise BadParameter("a saved model has its own settings", param_hint="--set")
    import fasthough
    from fasthough.api.comparison import STRIDES, compare

    ours = fasthough.load(model) if model else fasthough.Detector()
    if not isinstance(ours, fasthough.Detector):
        raise ValueError(f"{model} is a sliding window: race it with --rival")
    ours.set_params(**_parameters(settings or [])).check_params()
    others = {str(path): fasthough.load(path) for path in rivals or []}
    test = test or train
    training_set = load_split(train, None, TRAINING_SPLITS, classes)
    test_set = load_split(test, None, TEST_SPLITS, classes)
    data = [*data_files(train, training_set), *data_files(test, test_set)]
    outputs = Outputs([*data, model, *(rivals or [])], force)
    if plot:
        reserve_figure(outputs, plot)
    training_set, test_set = set_apart(training_set, test_set)
    test_set = test_set[:max_images]
    saved = [*others.values(), ours] if model else others.values()
    seen = (count_trained_on(detector, test_set) or 0 for detector in saved)
    trained_on = max([count_shared(training_set, test_set), *seen])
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
            detector=ours,
            others=others,
        )
    if as_json:
        verdict = {
            "opponent_stride": comparison.opponent.stride,
            "opponent_refine": comparison.opponent.refine,
            "is_matched": comparison.is_matched,
            "speedup": comparison.speedup,
        }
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


def _parameters(settings: list[str]) -> dict[str, Any]:
    """Each value as a number, true, false or null if it is one, else as text."""
    parameters = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise BadParameter(f"{setting!r} is not NAME=VALUE", param_hint="--set")
        try:
            parameters[name] = json.loads(text.lower())
        except ValueError:
            parameters[name] = text
    return parameters


def _print_comparison(comparison: "Comparison") -> None:
    def figure(value: float | None, form: str) -> str:
        return "" if value is None or math.isnan(value) else form.format(value)

    print_table(
        ["detector", "AP", "ms/image", "spread", "ratio", "windows/image", "ratio", "fit (s)"],
        (
            [
                contender.name,
                f"{100 * contender.ap:.1f}",
                f"{1000 * contender.time.median:.2f}",
                f"{contender.time.spread:.0%}",
                f"{comparison.time_ratio(contender):.1f}x",
                figure(contender.windows, "{:,.0f}"),
                figure(comparison.window_ratio(contender), "{:.1f}x"),
                figure(contender.fit_seconds, "{:.1f}"),
            ]
            for contender in comparison.contenders
        ),
    )
    say()
    for sentence in comparison.verdict:
        say(sentence)
