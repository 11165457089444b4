"""The forms that `detect` writes. Each writes an image's results as soon as they exist."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from fasthough.cli.inputs import Searched, Source, file_of
from fasthough.cli.outputs import Writable
from fasthough.cli.resuming import Settings
from fasthough.cli.terminal import note, plain
from fasthough.io.video import Frame, is_video

if TYPE_CHECKING:
    from fasthough.data.detections import Detections

Results: TypeAlias = Iterable[tuple[Searched, "Detections"]]

_POSE_KEYS = ("corners", "centre", "angle", "mirrored")
_TIME_COLUMNS = ["frame", "time"]
_CORNER_COLUMNS = [f"corner{number}_{axis}" for number in range(1, 5) for axis in "xy"]


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"
    coco = "coco"
    counts = "counts"
    labelme = "labelme"
    voc = "voc"
    yolo = "yolo"

    @property
    def is_labels(self) -> bool:
        """Whether it is a folder with a file for each image, and no stream."""
        return self in (Format.labelme, Format.voc, Format.yolo)

    @classmethod
    def suiting(cls, output: Path | None) -> "Format":
        by_suffix = {".jsonl": cls.jsonl, ".ndjson": cls.jsonl, ".csv": cls.csv, ".json": cls.coco}
        return by_suffix.get(output.suffix.lower(), cls.table) if output else cls.table


class CocoIds(NamedTuple):
    images: Mapping[Source, int | str | None]
    categories: Mapping[str, int | str]


def writer(
    form: Format,
    images: Sequence[Source],
    classes: Sequence[str],
    turned: bool,
    settings: Settings,
    truth: Path | None,
) -> Callable[[Results, Writable], None]:
    """The writer of a stream. Columns of pose are for `turned` results, and of time for videos."""
    timed = any(is_video(file_of(image)) for image in images)
    match form:
        case Format.table:
            return partial(write_table, images=images, classes=classes, turned=turned, timed=timed)
        case Format.jsonl:
            return partial(write_jsonl, settings=settings)
        case Format.csv:
            return partial(write_csv, turned=turned, timed=timed)
        case Format.counts:
            return partial(write_counts, classes=classes, timed=timed)
        case Format.coco:
            return partial(write_coco, ids=coco_ids(images, classes, truth))
    raise ValueError(f"--format {form} is written to a folder")


def write_table(
    results: Results,
    stream: Writable,
    images: Sequence[Source],
    classes: Sequence[str],
    turned: bool,
    timed: bool,
) -> None:
    layout = f"{{:{_widest([*classes, '(none)'])}}}  {{:>5}}{' {:>6}' * 4}  "
    layout += "{:>6} {:>9}  " if timed else ""
    layout += f"{{:{_widest([*images, 'image'])}}}  {{:>6}}  {{}}" if turned else "{}"

    def write_row(*cells: object) -> None:
        stream.write(layout.format(*map(plain, cells)).rstrip() + "\n")

    header = ["label", "score", "x1", "y1", "x2", "y2", *_TIME_COLUMNS * timed]
    write_row(*header, "image", "angle", "mirrored")
    for image, found in results:
        where = *_moment(image) * timed, _name(image)
        for entry in _objects(found):
            pose = f"{entry['angle']:.1f}", "yes" if entry["mirrored"] else "no"
            box = map(round, entry["xyxy"])
            write_row(entry["label"], f"{entry['score']:.3f}", *box, *where, *pose)
        if not len(found):
            write_row("(none)", *[""] * 5, *where, "", "")


def write_jsonl(results: Results, stream: Writable, settings: Settings) -> None:
    for image, found in results:
        record = {"image": str(file_of(image)), "detections": list(_objects(found))}
        stream.write(json.dumps({**record, **_part(image), "settings": settings}) + "\n")


def write_csv(results: Results, stream: Writable, turned: bool, timed: bool) -> None:
    header = ["image", "label", "score", "x1", "y1", "x2", "y2"]
    header += ["angle", "mirrored", *_CORNER_COLUMNS] if turned else []
    rows = csv.writer(stream, lineterminator="\n")
    rows.writerow(header + _TIME_COLUMNS * timed)
    for image, found in results:
        for entry in _objects(found):
            row = [_cell(_name(image)), _cell(entry["label"]), entry["score"], *entry["xyxy"]]
            pose = [entry["angle"], int(entry["mirrored"]), *chain.from_iterable(entry["corners"])]
            rows.writerow(row + pose * turned + _moment(image) * timed)


def write_counts(results: Results, stream: Writable, classes: Sequence[str], timed: bool) -> None:
    rows = csv.writer(stream, lineterminator="\n")
    rows.writerow(["image", *_TIME_COLUMNS * timed, *map(_cell, classes)])
    for image, found in results:
        counts = Counter(found.labels.tolist())
        where = _cell(_name(image)), *_moment(image) * timed
        rows.writerow([*where, *(counts[name] for name in classes)])


def write_coco(results: Results, stream: Writable, ids: CocoIds) -> None:
    frame_ids = count(len(ids.images) + 1)
    numbered = (
        (image, next(frame_ids) if isinstance(image, Frame) else ids.images[image], found)
        for image, found in results
    )
    records = (
        {"image_id": image_id} | _coco_record(image, entry, ids)
        for image, image_id, found in numbered
        for entry in _objects(found)
        if entry["label"] in ids.categories
    )
    stream.write("[")
    for index, record in enumerate(records):
        stream.write(("," if index else "") + "\n" + json.dumps(record))
    stream.write("\n]\n")


def _coco_record(image: Searched, entry: dict[str, Any], ids: CocoIds) -> dict[str, Any]:
    x1, y1, x2, y2 = entry["xyxy"]
    return {
        "category_id": ids.categories[entry["label"]],
        "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
        "score": entry["score"],
        "file_name": str(file_of(image)),
        "label": entry["label"],
        **{key: entry[key] for key in _POSE_KEYS},
        **_part(image),
    }


def coco_ids(images: Sequence[Source], classes: Sequence[str], truth: Path | None) -> CocoIds:
    """The ids that a ground-truth file gives the images and classes; without one, 1, 2, 3 ..."""
    if truth is None:
        stills = (image for image in images if not is_video(file_of(image)))
        return CocoIds(
            {image: number for number, image in enumerate(stills, 1)},
            {name: number for number, name in enumerate(classes, 1)},
        )
    from fasthough.io.annotations import load_dataset

    dataset = load_dataset(truth)
    if not dataset.category_ids:
        raise ValueError(f"{truth} has no COCO ids")
    known = {sample.path.resolve(): sample.image_id for sample in dataset}
    image_ids = {image: known.get(file_of(image).resolve()) for image in images}
    ids = CocoIds(image_ids, dataset.category_ids)
    if strangers := [image for image in images if image_ids[image] is None]:
        raise ValueError(f"{strangers[0]} is not one of the images of {truth}")
    if unknown := [name for name in classes if name not in ids.categories]:
        if len(unknown) == len(classes):
            raise ValueError(f"{truth} has none of the model's classes: {', '.join(classes)}")
        note(f"warning: leaving out classes that {truth} does not have: {', '.join(unknown)}")
    return ids


def _objects(found: "Detections") -> Iterator[dict[str, Any]]:
    """Each object's values, to a hundredth of a pixel or a degree."""
    import numpy as np

    for entry in found.to_dicts():
        for key in ("xyxy", "corners", "centre", "angle"):
            entry[key] = (np.round(entry[key], 2) + 0.0).tolist()  # the sum turns -0.0 into 0.0
        yield entry | {"angle": 180.0} if entry["angle"] == -180 else entry


def _part(image: Searched) -> dict[str, float]:
    """Which frame or page of its file it is."""
    if isinstance(image, Frame):
        return {"frame": image.number, "time": round(image.time, 3)}
    return {} if isinstance(image, Path) else {"page": image.index}


def _moment(image: Searched) -> list[object]:
    return [image.number, f"{image.time:.3f}"] if isinstance(image, Frame) else ["", ""]


def _name(image: Searched) -> object:
    return image.path if isinstance(image, Frame) else image


def _widest(names: Iterable[object]) -> int:
    return max(len(plain(name)) for name in names)


def _cell(value: object) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = plain(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
