"""The forms that `detect` writes. Each writes an image's results as soon as they exist."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from fasthough.cli.inputs import Source, file_of
from fasthough.cli.outputs import Writable
from fasthough.cli.resuming import Settings
from fasthough.cli.terminal import note, plain

if TYPE_CHECKING:
    from fasthough.data.detections import Detections

Results: TypeAlias = Iterable[tuple[Source, "Detections"]]

_POSE_KEYS = ("corners", "centre", "angle", "mirrored")
_CORNER_COLUMNS = [f"corner{number}_{axis}" for number in range(1, 5) for axis in "xy"]


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"
    coco = "coco"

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
    """The form's writer. The table and CSV have columns of pose only for `turned` results."""
    match form:
        case Format.table:
            return partial(write_table, images=images, classes=classes, turned=turned)
        case Format.jsonl:
            return partial(write_jsonl, settings=settings)
        case Format.csv:
            return partial(write_csv, turned=turned)
        case Format.coco:
            return partial(write_coco, ids=coco_ids(images, classes, truth))


def write_table(
    results: Results,
    stream: Writable,
    images: Sequence[Source],
    classes: Sequence[str],
    turned: bool = False,
) -> None:
    layout = f"{{:{_widest([*classes, '(none)'])}}}  {{:>5}}{' {:>6}' * 4}  "
    layout += f"{{:{_widest([*images, 'image'])}}}  {{:>6}}  {{}}" if turned else "{}"

    def write_row(*cells: object) -> None:
        stream.write(layout.format(*map(plain, cells)).rstrip() + "\n")

    write_row("label", "score", "x1", "y1", "x2", "y2", "image", "angle", "mirrored")
    for image, found in results:
        for one in _objects(found):
            pose = f"{one['angle']:.1f}", "yes" if one["mirrored"] else "no"
            write_row(one["label"], f"{one['score']:.3f}", *map(round, one["xyxy"]), image, *pose)
        if not len(found):
            write_row("(none)", *[""] * 5, image, "", "")


def write_jsonl(results: Results, stream: Writable, settings: Settings) -> None:
    for image, found in results:
        record = {"image": str(file_of(image)), "detections": list(_objects(found))}
        stream.write(json.dumps({**record, **_page(image), "settings": settings}) + "\n")


def write_csv(results: Results, stream: Writable, turned: bool = False) -> None:
    header = ["image", "label", "score", "x1", "y1", "x2", "y2"]
    header += ["angle", "mirrored", *_CORNER_COLUMNS] if turned else []
    rows = csv.writer(stream, lineterminator="\n")
    rows.writerow(header)
    for image, found in results:
        for one in _objects(found):
            row = [_cell(image), _cell(one["label"]), one["score"], *one["xyxy"]]
            pose = [one["angle"], int(one["mirrored"]), *chain.from_iterable(one["corners"])]
            rows.writerow(row + pose if turned else row)


def write_coco(results: Results, stream: Writable, ids: CocoIds) -> None:
    records = (
        _coco_record(image, one, ids)
        for image, found in results
        for one in _objects(found)
        if one["label"] in ids.categories
    )
    stream.write("[")
    for index, record in enumerate(records):
        stream.write(("," if index else "") + "\n" + json.dumps(record))
    stream.write("\n]\n")


def _coco_record(image: Source, one: dict[str, Any], ids: CocoIds) -> dict[str, Any]:
    x1, y1, x2, y2 = one["xyxy"]
    return {
        "image_id": ids.images[image],
        "category_id": ids.categories[one["label"]],
        "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
        "score": one["score"],
        "file_name": str(file_of(image)),
        "label": one["label"],
        **{key: one[key] for key in _POSE_KEYS},
        **_page(image),
    }


def coco_ids(images: Sequence[Source], classes: Sequence[str], truth: Path | None) -> CocoIds:
    """The ids that a ground-truth file gives the images and classes; without one, 1, 2, 3 ..."""
    if truth is None:
        return CocoIds(
            {image: number for number, image in enumerate(images, 1)},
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

    for one in found.to_dicts():
        for key in ("xyxy", "corners", "centre", "angle"):
            one[key] = (np.round(one[key], 2) + 0.0).tolist()  # the sum turns -0.0 into 0.0
        yield one | {"angle": 180.0} if one["angle"] == -180 else one


def _page(image: Source) -> dict[str, int]:
    return {} if isinstance(image, Path) else {"page": image.index}


def _widest(names: Iterable[object]) -> int:
    return max(len(plain(name)) for name in names)


def _cell(value: object) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = plain(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
