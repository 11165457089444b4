"""`fasthough detect`"""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from fasthough.cli import formats, resuming
from fasthough.cli.copies import copy_paths, without_copies
from fasthough.cli.formats import Format
from fasthough.cli.inputs import ImageKey, every_page, expanded, find_images, searchable
from fasthough.cli.narrowing import parse_region, parse_thresholds
from fasthough.cli.options import ALL_CORES, Classes, Force, Jobs, MaxSize, MinSize, Model
from fasthough.cli.outputs import Outputs, Writable
from fasthough.cli.poses import Boxes, has_poses, has_turned_labels, turns
from fasthough.cli.terminal import counted, note, progress_bar
from fasthough.cli.text_files import holds_data
from fasthough.io.video import is_video

if TYPE_CHECKING:
    from distributed import Client


def detect(
    model: Model,
    sources: Annotated[
        list[Path], Argument(metavar="IMAGES", help="Images, videos, or folders to search.")
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The file to write instead of stdout; for labels, a folder."),
    ] = None,
    form: Annotated[
        Format | None,
        Option("--format", "-f", help="By default a table, or what the output's suffix suggests."),
    ] = None,
    annotate: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save copies of the inputs with boxes drawn.")
    ] = None,
    thresholds: Annotated[
        list[str] | None,
        Option(
            "--threshold",
            "-t",
            metavar="[NAME=]SCORE",
            help="The lowest score, of all classes or of one; by default the model's.",
        ),
    ] = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    classes: Classes = None,
    region: Annotated[
        str | None, Option(metavar="X1,Y1,X2,Y2", help="Only objects whose centre lies here.")
    ] = None,
    boxes: Annotated[
        Boxes | None,
        Option(help="The kind in label files; by default that of those there, or learned from."),
    ] = None,
    ground_truth: Annotated[
        Path | None, Option(help="A COCO file whose image and category ids COCO results take.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Add to a JSON Lines output the results that it lacks.")
    ] = False,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    jobs: Jobs = ALL_CORES,
    force: Force = False,
) -> int:
    """Find objects in images and videos."""
    form = form or (Format.coco if ground_truth else Format.suiting(output))
    _check_options(form, output, resume, ground_truth, boxes)
    (common, by_class), area = parse_thresholds(thresholds or ()), parse_region(region)
    import fasthough
    from fasthough.cli.annotating import Annotator
    from fasthough.cli.searching import Searching

    named = expanded(sources)
    # A copy is searched if it is named, but never drawn on again, nor labelled for training.
    spared = [] if annotate or form.is_labels else named
    files = without_copies(find_images(named, videos_too=True), spared)
    # These give a file one id or one label file, which is its first page's.
    by_file = f"--format {form}" if form.is_labels else "--ground-truth" if ground_truth else None
    files = searchable(files, named, only_stills=by_file)
    has_videos = any(map(is_video, files))
    images = list(files if by_file else every_page(files))

    detector = fasthough.load(model).set_params(n_jobs=jobs)
    known = detector.classes_.tolist()
    if by_class and common is not None:
        by_class = dict.fromkeys(known, common) | by_class
    options: dict[str, Any] = {"threshold": by_class or common, "region": area}
    options |= {"min_size": min_size, "max_size": max_size}
    options |= {"classes": sorted(set(classes)) if classes else None}
    detector.search(**options)  # so that a mistake in them shows before any file is touched
    sought = [name for name in known if name in (classes or known)]
    settings = resuming.settings_of(model, **options)
    copies = copy_paths(images, annotate) if annotate else {}

    with Outputs([model, ground_truth, *files], force) as outputs, ExitStack() as stack:
        annotator = Annotator(copies, known, turns(detector), outputs)
        drafts = text_file = resumed = None
        finished: set[ImageKey] = set()
        if output and form.is_labels:
            from fasthough.cli.labelling import Drafts

            drafts = Drafts(output, form, files, named, sought, outputs)
            images = list(drafts.images)
        else:
            write = formats.writer(
                form, images, sought, has_poses(detector), settings, ground_truth
            )
            if text_file := output:
                outputs.reserve_text(text_file, adding=resume)
                if resume:
                    resumed, finished = _resume(outputs, text_file, settings, force)
        replacing = bool(text_file and holds_data(text_file) and not resume)
        if replacing and (absent := [path for path in named if not path.exists()]):
            raise ValueError(f"{absent[0]}: no such file or folder, so {output} stays as it was")

        client = stack.enter_context(_connect(dask)) if dask else None
        detect_many = partial(detector.detect_many, executor=client, return_errors=True, **options)
        run = stack.enter_context(Searching(images, detect_many, annotator, finished))
        if resume:
            so_far = counted(len(finished), "result" if has_videos else "image")
            note(f"Resuming after {so_far}; {len(run.sources):,} to go.")
        stream: Writable = sys.stdout
        if text_file:
            stream = stack.enter_context(outputs.writing(text_file, form is Format.jsonl, resumed))
        is_long = len(run.sources) > 1 or has_videos
        on_screen = not output and sys.stdout.isatty()
        results = run.results(stack.enter_context(progress_bar(is_long and not on_screen)))

        start = perf_counter()
        if drafts:
            run.failed["image"] += drafts.refused
            turned = turns(detector) and drafts.are_turned(has_turned_labels(detector))
            drafts.write(results, boxes is Boxes.turned if boxes else turned)
        else:
            write(results, stream)
        if replacing and not run.searched:
            raise ValueError(f"no image could be read, so {output} stays as it was")

    note(run.summary(perf_counter() - start))
    return 1 if run.failed.total() else 0


def _check_options(
    form: Format, output: Path | None, resume: bool, truth: Path | None, boxes: Boxes | None
) -> None:
    if resume and not (output and form is Format.jsonl):
        raise BadParameter("it needs a JSON Lines file: -o results.jsonl", param_hint="--resume")
    if truth and form is not Format.coco:
        raise BadParameter("it is only for --format coco", param_hint="--ground-truth")
    if form.is_labels and not output:
        raise BadParameter(f"{form} needs a folder to write in: -o FOLDER", param_hint="--format")
    if boxes and not form.is_labels:
        raise BadParameter("it is only for --format labelme, voc or yolo", param_hint="--boxes")


def _resume(
    outputs: Outputs, output: Path, settings: resuming.Settings, force: bool
) -> tuple[Path, set[ImageKey]]:
    """The file to add to, and what it has already."""
    if not (file := outputs.texts.get(output)):
        raise ValueError(f"cannot resume: {output} is not a file")
    resumed, finished = resuming.resume(file, settings, force)
    if resumed == file.draft:
        outputs.require_own_text(output)
    return resumed, finished


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--dask needs Dask: install the extra fasthough[dask]") from None
    client = Client(address, set_as_default=False)
    if not client.nthreads():
        note(f"Waiting for a worker to join {address}.")
    return client
