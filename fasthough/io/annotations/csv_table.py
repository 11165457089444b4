"""CSV: a box on each row, under a header that names the columns."""

import csv
import re
from pathlib import Path
from typing import TypeAlias

from fasthough.io.annotations.csv_header import Header, find_header, has_box_rows
from fasthough.io.annotations.documents import naming, read_text
from fasthough.io.annotations.records import Box, Part, Record
from fasthough.io.annotations.shapes import NOWHERE, Shape, from_two_corners
from fasthough.io.annotations.splits import canonical, parts_by_split, split_named_by
from fasthough.io.annotations.values import class_name, flag, number, stored_size, text

Rows: TypeAlias = dict[int, list[str]]  # cells by line number

SUFFIXES = (".csv", ".tsv")
_BLANKS = ("", "na", "nan", "null", "none", "background")
_NO_HEADER = (
    "found no header that names an image column and a box, such as "
    "filename,label,xmin,ymin,xmax,ymax"
)


def recognises(data: bytes) -> bool:
    lines = data.decode("utf-8-sig")[: 1 << 16].splitlines()
    return find_header(lines) is not None or has_box_rows(lines)


def parts(path: Path, split: str | None) -> list[Part]:
    """The splits in the file's split column, or else the file as the one split given."""
    with naming(path):
        lines = re.split(r"\r\n?|\n", read_text(path))
        if not (header := find_header(lines)):
            raise ValueError(_NO_HEADER)
        rows = _rows(lines, header)
        _settle_decimal_marks(rows, header)
        notes: list[str] = []
        label = _label_column(rows, header)
        if label is not None and label not in header.labels:
            notes.append(f"{path}: took the column {header.names[label]!r} as the class")
        records = _records(path, rows, header, label)
    if header.is_assumed:
        notes.append(f"{path}: has no header, and was read as {','.join(header.names)}")
    by_split = ((record.subset if header.split else split, record) for record in records)
    return parts_by_split(by_split, notes)


def _rows(lines: list[str], header: Header) -> Rows:
    width = len(header.names)
    names = [name.strip() for name in header.names]
    body = (f"{line}\n" for line in lines[header.line + 1 :])
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True)
    rows = {}
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[width:]):
                raise csv.Error(f"{len(cells)} cells under a header of {width}")
            if any(cells) and cells != names:  # Files joined end to end repeat their header.
                rows[header.line + 1 + reader.line_num] = cells + [""] * (width - len(cells))
    except csv.Error as error:
        raise ValueError(f"line {header.line + 1 + reader.line_num}: {error}") from None
    return rows


def _settle_decimal_marks(rows: Rows, header: Header) -> None:
    """Rewrite decimal commas as points, unless a mark could be grouping thousands."""
    marked = {
        mark: [(line, at) for line, row in rows.items() for at in header.box if mark in row[at]]
        for mark in ("," if header.separator == "," else ",.")
    }
    for mark, cells in marked.items():
        grouped = (re.fullmatch(r"-?[1-9]\d?[.,]\d{3}", rows[line][at]) for line, at in cells)
        if cells and all(grouped):
            line, at = cells[0]
            raise ValueError(
                f"line {line}: the {mark!r} in {rows[line][at]!r} could mark decimals or "
                "thousands; save the numbers without thousands separators, or with two decimals"
            )
    for line, at in marked[","]:
        if "." not in rows[line][at]:
            rows[line][at] = rows[line][at].replace(",", ".")


def _label_column(rows: Rows, header: Header) -> int | None:
    def holds_words(column: int) -> bool:
        return any(re.search(r"[^\W\d_]{2}", row[column]) for row in rows.values())

    choices = list(filter(holds_words, header.labels)) or header.labels
    choices = choices or list(filter(holds_words, header.others))
    if len(choices) > 1:
        names = ", ".join(repr(header.names[column]) for column in choices)
        raise ValueError(f"the class could be in any of the columns {names}; name it 'label'")
    return choices[0] if choices else None


def _records(path: Path, rows: Rows, header: Header, label: int | None) -> list[Record]:
    file_split = split_named_by(path.stem)
    records: dict[tuple[str, str | None], Record] = {}
    for line, row in rows.items():
        try:
            if not (image := text(row[header.image])):
                raise ValueError("no image is named")
            split = canonical(row[header.split[0]]) or None if header.split else file_split
            if (record := records.get((image, split))) is None:
                size = stored_size(*(row[at] for at in header.size)) if header.size else None
                record = records[image, split] = Record(path, image, size=size, subset=split)
            name = "" if label is None else class_name(row[label])
            if all(row[at].lower() in _BLANKS for at in header.box):
                if name.lower() not in _BLANKS:  # With no class either, it is a background image.
                    record.boxes.append(Box(name, NOWHERE))
            else:
                ignored = any(flag(row[at]) for at in header.flags)
                record.boxes.append(Box(name, _shape(row, header), ignored))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    return list(records.values())


def _shape(row: list[str], header: Header) -> Shape:
    cells = [row[at] for at in header.box]
    for at in header.angle:
        if row[at].lower() not in _BLANKS and number(row[at].replace(",", ".")):
            raise ValueError(
                f"tools differ on the unit, direction and pivot of {header.names[at]!r}; give "
                "corners as x1,y1,...,x4,y4, or rename the column if the boxes are upright"
            )
    if cells[4:] and not any(cells[4:]):  # an upright box among turned ones
        return from_two_corners(cells[:4])
    shape = header.to_shape(cells)
    if header.is_assumed and len(cells) == 4:
        first, last = shape.points
        if last.real < first.real or last.imag < first.imag:
            raise ValueError(f"these are not x1,y1,x2,y2, and {_NO_HEADER}")
    return shape
