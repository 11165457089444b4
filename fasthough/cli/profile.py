"""`fasthough profile`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from fasthough.cli.inputs import (
    TRAINING_SPLITS,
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
    force: Force = False,
) -> int:
    """Show where the time goes, in detection or in training."""
    import fasthough

    sizes: dict[str, Any] = {"min_size": min_size, "max_size": max_size}
    if train and not model:
        dataset = load_split(train, None, TRAINING_SPLITS)
        inputs = data_files(train, dataset)

        def work(progress: Progress) -> int:
            fasthough.Detector(n_jobs=jobs).set_params(**sizes).fit(dataset, progress=progress)
            return 0

    elif model and sources and not train:
        files = find_images(expanded(sources))
        inputs, images = [model, *files], list(every_page(files))
        detector = fasthough.load(model).set_params(n_jobs=jobs)

        def work(progress: Progress) -> int:
            outcomes = detector.detect_many(images, return_errors=True, **sizes)
            read = sum(1 for _ in skip_failures(images, outcomes, progress))
            if not read:
                raise ValueError("no image could be read, so there is nothing to profile")
            return int(read < len(images))

    else:
        raise BadParameter("give either MODEL and IMAGES, or --train DATA")

    with Outputs(inputs, force) as outputs:
        if plot:
            reserve_figure(outputs, plot)
        for output in filter(None, (json, trace)):
            outputs.reserve_text(output)
        with progress_bar() as progress, fasthough.profile() as stages:
            status = work(progress)
        for export, text in ((json, stages.to_json), (trace, stages.to_chrome_trace)):
            if export:
                with outputs.writing(export) as stream:
                    stream.write(text())
        print(stages.table(by_level=by_level))
        if plot:
            from fasthough.plots import plot_profile

            save_figure(outputs, plot_profile(stages, by_level), plot)
    return status
