"""The forms that `detect` writes. Each writes an image's results as soon as they exist."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO, TypeAlias

from fasthough.cli.inputs import full_path
from fasthough.cli.terminal import note, plain

if TYPE_CHECKING:
    from fasthough.data.detections import Detections

Results: TypeAlias = Iterable[tuple[Path, "Detections"]]

_RECORD_START = b'{"image": '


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
    images: Mapping[Path, int | str | None]
    categories: Mapping[str, int]


def write_table(results: Results, stream: TextIO, classes: Sequence[str]) -> None:
    width = max(len(plain(name)) for name in [*classes, "(none)"])
    layout = f"{{:{width}}}  {{:>5}}{' {:>6}' * 4}  {{}}\n".format
    stream.write(layout("label", "score", "x1", "y1", "x2", "y2", "image"))
    for path, found in results:
        for label, score, box in _rows(found):
            stream.write(layout(plain(label), f"{score:.3f}", *map(round, box), plain(path)))
        if not len(found):
            stream.write(layout("(none)", *[""] * 5, plain(path)))


def write_jsonl(results: Results, stream: TextIO) -> None:
    for path, found in results:
        rows = [{"label": label, "score": score, "xyxy": box} for label, score, box in _rows(found)]
        stream.write(json.dumps({"image": str(path), "detections": rows}) + "\n")


def write_csv(results: Results, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(["image", "label", "score", "x1", "y1", "x2", "y2"])
    for path, found in results:
        name = _cell(path)
        writer.writerows([name, _cell(label), score, *box] for label, score, box in _rows(found))


def write_coco(results: Results, stream: TextIO, ids: CocoIds) -> None:
    records = (
        {
            "image_id": ids.images[path],
            "category_id": ids.categories[label],
            "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
            "score": score,
            "file_name": str(path),
            "label": label,
        }
        for path, found in results
        for label, score, (x1, y1, x2, y2) in _rows(found)
        if label in ids.categories
    )
    stream.write("[")
    for index, record in enumerate(records):
        stream.write(("," if index else "") + "\n" + json.dumps(record))
    stream.write("\n]\n")


def coco_ids(images: Sequence[Path], classes: Sequence[str], truth: Path | None) -> CocoIds:
    """The ids that a ground-truth file gives the images and classes; without one, 1, 2, 3 ..."""
    if truth is None:
        return CocoIds(
            {path: number for number, path in enumerate(images, 1)},
            {name: number for number, name in enumerate(classes, 1)},
        )
    from fasthough.io.annotations import load_dataset

    dataset = load_dataset(truth)
    if not dataset.category_ids:
        raise ValueError(f"{truth} has no COCO ids")
    known = {sample.path.resolve(): sample.image_id for sample in dataset}
    ids = CocoIds({path: known.get(path.resolve()) for path in images}, dataset.category_ids)
    if strangers := [path for path in images if ids.images[path] is None]:
        raise ValueError(f"{strangers[0]} is not one of the images of {truth}")
    if unknown := [name for name in classes if name not in ids.categories]:
        if len(unknown) == len(classes):
            raise ValueError(f"{truth} has none of the model's classes: {', '.join(classes)}")
        note(f"warning: leaving out classes that {truth} does not have: {', '.join(unknown)}")
    return ids


def resume_jsonl(output: Path) -> set[Path]:
    """The images that an earlier run finished. A last line that it left torn is cut off."""
    finished: set[Path] = set()
    if not output.exists():
        return finished
    with output.open("r+b") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _RECORD_START.startswith(line[: len(_RECORD_START)]):
                file.truncate(file.tell() - len(line))
                break
            try:
                finished.add(full_path(json.loads(line)["image"]))
            except (ValueError, LookupError, TypeError):
                raise ValueError(f"cannot resume: line {number} of {output} is no result") from None
    return finished


def _rows(found: "Detections") -> Iterator[tuple[str, float, list[float]]]:
    corners = found.xyxy.astype(float).round(2).tolist()
    return zip(found.labels.tolist(), found.scores.tolist(), corners, strict=True)


def _cell(value: object) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = plain(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
