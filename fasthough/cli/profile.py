"""`fasthough profile`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from fasthough.cli.inputs import TRAINING_SPLITS, data_files, find_images, load_split, skip_failures
from fasthough.cli.options import Jobs, MaxSize, MinSize, Plot
from fasthough.cli.outputs import prepare_text, protect
from fasthough.cli.pictures import prepare_picture, save_picture
from fasthough.cli.terminal import Progress, progress_bar


def profile(
    model: Annotated[Path | None, Argument(metavar="MODEL", help="The model to run.")] = None,
    sources: Annotated[
        list[Path] | None, Argument(metavar="IMAGES", help="Image files, or folders to search.")
    ] = None,
    train: Annotated[
        Path | None, Option(metavar="DATA", help="Profile training on this data instead.")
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
) -> int:
    """Show where the time goes, in detection or in training."""
    import fasthough

    sizes = {"min_size": min_size, "max_size": max_size}
    if train and not model:
        dataset = load_split(train, None, TRAINING_SPLITS)
        inputs = data_files(train, dataset)

        def work(progress: Progress) -> int:
            fasthough.Detector(n_jobs=jobs).set_params(**sizes).fit(dataset, progress=progress)
            return 0

    elif model and sources and not train:
        images = find_images(sources)
        inputs = [model, *images]
        detector = fasthough.load(model).set_params(n_jobs=jobs)

        def work(progress: Progress) -> int:
            outcomes = detector.detect_many(images, return_errors=True, **sizes)
            return int(sum(1 for _ in skip_failures(images, outcomes, progress)) < len(images))

    else:
        raise BadParameter("give either MODEL and IMAGES, or --train DATA")
    protect(inputs, [json, trace, plot])
    for output in filter(None, (json, trace)):
        prepare_text(output)
    if plot:
        prepare_picture(plot)

    with progress_bar() as progress, fasthough.profile() as stages:
        status = work(progress)
    if json:
        json.write_text(stages.to_json(), "utf-8")
    if trace:
        trace.write_text(stages.to_chrome_trace(), "utf-8")
    print(stages.table(by_level=by_level))
    if plot:
        from fasthough.plots import plot_profile

        save_picture(plot_profile(stages, by_level), plot)
    return status
