"""`fasthough detect`"""

import sys
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from fasthough.cli import formats, resuming
from fasthough.cli.copies import copy_paths, without_copies
from fasthough.cli.formats import Format, Results
from fasthough.cli.inputs import Source, every_page, expanded, find_images, key_of, skip_failures
from fasthough.cli.options import ALL_CORES, Force, Jobs, MaxSize, MinSize, Model, Threshold
from fasthough.cli.outputs import Outputs, Writable
from fasthough.cli.poses import has_poses, turns
from fasthough.cli.terminal import counted, note, progress_bar
from fasthough.cli.text_files import holds_data

if TYPE_CHECKING:
    from distributed import Client


def detect(
    model: Model,
    sources: Annotated[
        list[Path], Argument(metavar="IMAGES", help="Image files, or folders to search.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write to this file instead of stdout.")
    ] = None,
    form: Annotated[
        Format | None,
        Option("--format", "-f", help="By default a table, or what the output's suffix suggests."),
    ] = None,
    annotate: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save copies of the images with boxes drawn.")
    ] = None,
    threshold: Threshold = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    ground_truth: Annotated[
        Path | None, Option(help="A COCO file whose image and category ids COCO results take.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Add to a JSON Lines output the images that it lacks.")
    ] = False,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    jobs: Jobs = ALL_CORES,
    force: Force = False,
) -> int:
    """Find objects in images."""
    form = form or (Format.coco if ground_truth else Format.suiting(output))
    if resume and not (output and form is Format.jsonl):
        raise BadParameter("it needs a JSON Lines file: -o results.jsonl", param_hint="--resume")
    if ground_truth and form is not Format.coco:
        raise BadParameter("it is only for --format coco", param_hint="--ground-truth")
    import fasthough

    named = expanded(sources)
    files = without_copies(find_images(named), annotate) if annotate else find_images(named)
    # A ground truth gives a file one id, which is its first page's.
    images: list[Source] = list(files if ground_truth else every_page(files))
    detector = fasthough.load(model).set_params(n_jobs=jobs)
    classes = detector.classes_.tolist()
    options = {"threshold": threshold, "min_size": min_size, "max_size": max_size}
    settings = resuming.settings_of(model, **options)
    write = formats.writer(form, images, classes, has_poses(detector), settings, ground_truth)
    copies = copy_paths(images, annotate) if annotate else {}

    objects_per_image: list[int] = []
    with Outputs([model, ground_truth, *files], force) as outputs, ExitStack() as stack:
        for path in copies.values():
            outputs.reserve_picture(path)
        resumed = None
        if output:
            outputs.reserve_text(output, adding=resume)
            if resume:
                resumed, images = _resume(outputs, output, images, settings, force)
        replacing = bool(output and holds_data(output) and not resume)
        if replacing and (absent := [path for path in named if not path.exists()]):
            raise ValueError(f"{absent[0]}: no such file or folder, so {output} stays as it was")

        client = stack.enter_context(_connect(dask)) if dask else None
        outcomes = detector.detect_many(images, executor=client, return_errors=True, **options)
        stack.callback(outcomes.close)  # before the cluster is let go
        stream: Writable = sys.stdout
        if output:
            stream = stack.enter_context(outputs.writing(output, form is Format.jsonl, resumed))
        on_screen = not output and sys.stdout.isatty()
        progress = stack.enter_context(progress_bar(len(images) > 1 and not on_screen))

        def results() -> Results:
            for index, found in skip_failures(images, outcomes, progress):
                image = images[index]
                if copy := copies.get(image):
                    from fasthough.cli.drawing import draw_detections, encoded

                    picture = draw_detections(image, found, classes, turns(detector))
                    outputs.write_picture(copy, encoded(picture, copy.suffix))
                objects_per_image.append(len(found))
                yield image, found

        start = perf_counter()
        write(results(), stream)
        if replacing and not objects_per_image:
            raise ValueError(f"no image could be read, so {output} stays as it was")

    failed = len(images) - len(objects_per_image)
    note(
        f"Found {counted(sum(objects_per_image), 'object')} "
        f"in {counted(len(objects_per_image), 'image')} ({perf_counter() - start:.1f} s)"
        + (f"; {counted(failed, 'image')} failed." if failed else ".")
    )
    return 1 if failed else 0


def _resume(
    outputs: Outputs, output: Path, images: list[Source], settings: resuming.Settings, force: bool
) -> tuple[Path, list[Source]]:
    """The file to add to, and the images that it lacks."""
    if not (file := outputs.texts.get(output)):
        raise ValueError(f"cannot resume: {output} is not a file")
    resumed, finished = resuming.resume(file, settings, force)
    if resumed == file.draft:
        outputs.require_own_text(output)
    lacking = [image for image in images if key_of(image) not in finished]
    note(f"Resuming after {counted(len(finished), 'image')}; {len(lacking):,} to go.")
    return resumed, lacking


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--dask needs Dask: install the extra fasthough[dask]") from None
    client = Client(address, set_as_default=False)
    if not client.nthreads():
        note(f"Waiting for a worker to join {address}.")
    return client
