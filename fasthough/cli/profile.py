"""`fasthough profile`"""

from functools import partial
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, BadParameter, Option

from fasthough.cli.inputs import (
    TRAINING_SPLITS,
    Source,
    data_files,
    every_page,
    expanded,
    find_images,
    load_split,
    skip_failures,
)
from fasthough.cli.options import Force, Jobs, MaxSize, MinSize, Plot
from fasthough.cli.outputs import Outputs
from fasthough.cli.pictures import reserve_figure, save_figure
from fasthough.cli.terminal import Progress, counted, progress_bar, say

if TYPE_CHECKING:
    from fasthough.api.estimator import Estimator
    from fasthough.data.dataset import Dataset
    from fasthough.runtime.profiling import Profile

_ENOUGH_FRAMES, _ENOUGH_SECONDS, _LEAST_PASSES = 21, 2.0, 3


class _Measured(NamedTuple):
    stages: "Profile"
    remarks: list[str]
    status: int


def profile(
    model: Annotated[Path | None, Argument(metavar="MODEL", help="The model to run.")] = None,
    sources: Annotated[
        list[Path] | None, Argument(metavar="IMAGES", help="Image files, or folders to search.")
    ] = None,
    train: Annotated[
        Path | None, Option(metavar="DATA", help="Profile training on this data instead.")
    ] = None,
    repeats: Annotated[
        int | None,
        Option(
            min=1,
            help="Timed passes after the warm-up. The median one is shown.",
            show_default="21 for one image, down to 3 for many or large ones; 1 for training",
        ),
    ] = None,
    by_level: Annotated[bool, Option("--by-level", help="Split stages by pyramid level.")] = False,
    json: Annotated[Path | None, Option(metavar="FILE", help="Also write JSON.")] = None,
    trace: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a Chrome trace, for Perfetto.")
    ] = None,
    plot: Plot = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    jobs: Jobs = 1,
    force: Force = False,
) -> int:
    """Show where the time goes, in detection or in training."""
    import fasthough

    sizes: dict[str, Any] = {"min_size": min_size, "max_size": max_size}
    if train and not model:
        dataset = load_split(train, None, TRAINING_SPLITS)
        inputs = data_files(train, dataset)
        detector = fasthough.Detector(n_jobs=jobs, **sizes)
        measure = partial(_training, detector, dataset, repeats)
    elif model and sources and not train:
        files = find_images(expanded(sources))
        inputs, loaded = [model, *files], fasthough.load(model).set_params(n_jobs=jobs)
        measure = partial(_detection, loaded, list(every_page(files)), sizes, repeats)
    else:
        raise BadParameter("give either MODEL and IMAGES, or --train DATA")

    with Outputs(inputs, force) as outputs:
        if plot:
            reserve_figure(outputs, plot)
        for output in filter(None, (json, trace)):
            outputs.reserve_text(output)
        with progress_bar() as progress:
            stages, remarks, status = measure(progress)
        for export, text in ((json, stages.to_json), (trace, stages.to_chrome_trace)):
            if export:
                with outputs.writing(export) as stream:
                    stream.write(text())
        print(stages.table(by_level=by_level))
        for remark in remarks:
            say(remark)
        if plot:
            from fasthough.plots import plot_profile

            save_figure(outputs, plot_profile(stages, by_level), plot)
    return status


def _training(
    detector: "Estimator", dataset: "Dataset", repeats: int | None, progress: Progress
) -> _Measured:
    from fasthough.evaluation.timing import median_profile

    detector.fit(dataset, progress=progress)
    repeats = repeats or 1
    stages = median_profile(partial(detector.fit, dataset), repeats, progress)
    return _Measured(stages, [f"The median of {counted(repeats, 'fit')} after a warm-up."], 0)


def _detection(
    detector: "Estimator",
    images: list[Source],
    sizes: dict[str, Any],
    repeats: int | None,
    progress: Progress,
) -> _Measured:
    from fasthough.evaluation.timing import median_profile, time_interleaved
    from fasthough.io.images import read_image
    from fasthough.runtime import profiling

    started = perf_counter()
    with profiling.profile() as first_pass:
        outcomes = detector.detect_many(images, return_errors=True, **sizes)
        readable = [images[index] for index, _ in skip_failures(images, outcomes, progress)]
    if not readable:
        raise ValueError("no image could be read, so there is nothing to profile")
    warm_up = perf_counter() - started

    def detect_all() -> None:
        for image in readable:
            detector.detect(image, **sizes)

    enough = min(_ENOUGH_FRAMES // len(readable), int(_ENOUGH_SECONDS / first_pass.seconds))
    repeats = repeats or max(enough, _LEAST_PASSES)
    stages, frames = median_profile(detect_all, repeats, progress), []
    for done, image in enumerate(readable, 1):
        frame = {image: partial(detector.detect, read_image(image), **sizes)}
        frames.append(time_interleaved(frame, repeats=repeats, warm_up=False)[image].median)
        progress("timing", done, len(readable))
    passes = f"{counted(repeats, 'pass', 'passes')} over {counted(len(readable), 'image')}"
    remarks = [
        f"The median of {passes}, after a warm-up pass of {warm_up * 1e3:,.0f} ms.",
        f"A decoded image takes {fmean(frames) * 1e3:,.2f} ms without the profiler.",
    ]
    return _Measured(stages, remarks, int(len(readable) < len(images)))
