"""`fasthough detect`"""

import sys
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, BadParameter, Option

from fasthough.cli import formats
from fasthough.cli.formats import Format, Results
from fasthough.cli.inputs import find_images, full_path, skip_failures
from fasthough.cli.options import ALL_CORES, Jobs, MaxSize, MinSize, Model, Threshold
from fasthough.cli.outputs import picture_paths, prepare, prepare_text, protect
from fasthough.cli.terminal import counted, note, progress_bar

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
) -> int:
    """Find objects in images."""
    form = form or (Format.coco if ground_truth else Format.suiting(output))
    if resume and not (output and form is Format.jsonl):
        raise BadParameter("it needs a JSON Lines file: -o results.jsonl", param_hint="--resume")
    if ground_truth and form is not Format.coco:
        raise BadParameter("it is only for --format coco", param_hint="--ground-truth")
    import fasthough

    images = find_images(sources)
    pictures = picture_paths(images, annotate) if annotate else {}
    protect([model, ground_truth, *images], [output, *pictures.values()])
    detector = fasthough.load(model).set_params(n_jobs=jobs)
    classes = detector.classes_.tolist()
    ids = formats.coco_ids(images, classes, ground_truth)
    if output:
        prepare_text(output)
    if output and resume:
        finished = formats.resume_jsonl(output)
        images = [path for path in images if full_path(path) not in finished]
        note(f"Resuming after {counted(len(finished), 'image')}; {len(images):,} to go.")

    objects_per_image: list[int] = []
    with ExitStack() as stack:
        outcomes = detector.detect_many(
            images,
            threshold=threshold,
            min_size=min_size,
            max_size=max_size,
            executor=stack.enter_context(_connect(dask)) if dask else None,
            return_errors=True,
        )
        stack.callback(cast(Generator, outcomes).close)  # before the cluster is let go
        stream = sys.stdout
        if output:  # by line, so that a kill loses only the image in hand
            stream = stack.enter_context(output.open("a" if resume else "w", 1, "utf-8"))
        progress = stack.enter_context(progress_bar(len(images) > 1 and not stream.isatty()))

        def results() -> Results:
            for index, found in skip_failures(images, outcomes, progress):
                path = images[index]
                if pictures:
                    from fasthough.cli.drawing import draw_detections

                    draw_detections(path, found, classes).save(prepare(pictures[path]), quality=90)
                objects_per_image.append(len(found))
                yield path, found

        start = perf_counter()
        match form:
            case Format.table:
                formats.write_table(results(), stream, classes)
            case Format.jsonl:
                formats.write_jsonl(results(), stream)
            case Format.csv:
                formats.write_csv(results(), stream)
            case Format.coco:
                formats.write_coco(results(), stream, ids)

    failed = len(images) - len(objects_per_image)
    note(
        f"Found {counted(sum(objects_per_image), 'object')} "
        f"in {counted(len(objects_per_image), 'image')} ({perf_counter() - start:.1f} s)"
        + (f"; {counted(failed, 'image')} failed." if failed else ".")
    )
    return 1 if failed else 0


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--dask needs Dask: install the extra fasthough[dask]") from None
    client = Client(address, set_as_default=False)
    if not client.nthreads():
        note(f"Waiting for a worker to join {address}.")
    return client
