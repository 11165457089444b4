"""Pascal VOC: an XML file for each image, and perhaps lists of them in `ImageSets`.

roLabelImg, CVAT and the LabelMe web tool write their own shapes into the same frame.
"""

import math
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from fasthough.io.annotations.documents import naming, read_each, read_lines, read_xml
from fasthough.io.annotations.finding import Finder, folded, steps_of, tails
from fasthough.io.annotations.records import Box, Contents, Part, Record, Units
from fasthough.io.annotations.shapes import (
    NOWHERE,
    Kind,
    Shape,
    from_centre_and_sides,
    from_polygon,
    from_two_corners,
    upright,
)
from fasthough.io.annotations.splits import canonical, parts_by_folder
from fasthough.io.annotations.values import class_name, flag, number, stored_size, text
from fasthough.io.folders import list_files

ROOT_TAG = "annotation"


def parts(root: Path, files: list[Path]) -> list[Part]:
    years: dict[Path, list[Path]] = {}  # VOCdevkit holds VOC2007, VOC2012, ...
    for file in files:
        folders = (folder for folder in file.parents if folder.name.lower() == "annotations")
        years.setdefault(next(folders, file.parent / "Annotations"), []).append(file)

    found = []
    for annotations, members in years.items():
        listings = _image_sets(annotations.parent) if root.is_dir() else []
        for listing in listings:
            read_listed = partial(_read_listed, listing, annotations, members)
            found.append(Part(canonical(listing.stem), read_listed, repeats=True))
        found += parts_by_folder(root, members, read)
    return found


def read(files: list[Path]) -> Contents:
    return Contents([_record(file) for file in files])


def _image_sets(folder: Path) -> list[Path]:
    finder = Finder()
    sets = finder.follow(folder, ["ImageSets", "Main"]) or finder.follow(folder, ["ImageSets"])
    listings = list_files(sets, {".txt"}, max_depth=0) if sets else []
    stems = {listing.stem for listing in listings}
    # `dog_train.txt` beside `train.txt` says which images show a dog, and is no split.
    return [
        listing
        for listing in listings
        if "_" not in listing.stem or listing.stem.rpartition("_")[2] not in stems
    ]


def _read_listed(listing: Path, annotations: Path, files: list[Path]) -> Contents:
    depth = len(annotations.parts)
    by_name = {folded("/".join([*file.parts[depth:-1], file.stem])): file for file in files}

    def file_for(line: str) -> Path:
        for entry in line, line.split()[0]:
            for name in map("/".join, tails(steps_of(folded(entry)))):
                if file := by_name.get(name) or by_name.get(name.rpartition(".")[0]):
                    return file
        raise FileNotFoundError(f"{listing}: {line!r:.200} has no XML file in {annotations}")

    return read(list(dict.fromkeys(map(file_for, read_lines(listing)))))


def _record(path: Path) -> Record:
    with naming(path):
        root = read_xml(path)
        name, last_seen = text(root.findtext("filename")), text(root.findtext("path"))
        boxes = read_each(root.findall("object"), "object", _box)
    size = stored_size(root.findtext("size/width"), root.findtext("size/height"))
    return Record(
        path, name or last_seen, boxes, Units.PIXELS, size, namesake=True, last_seen=last_seen
    )


def _box(element: Element) -> Box | None:
    if flag(element.findtext("deleted")):
        return None
    ignored = flag(element.findtext("difficult")) or flag(element.findtext("ignore"))
    return Box(class_name(element.findtext("name")), _shape(element), ignored)


def _shape(element: Element) -> Shape:
    def values(parent: Element, names: str) -> list[str | None]:
        written = {child.tag: child.text for child in parent}
        return [written[name] for name in names.split()]

    if (turned := element.find("robndbox")) is not None:
        *box, radians = values(turned, "cx cy w h angle")
        shape = from_centre_and_sides(box).turned(math.degrees(number(radians)))
        return Shape(Kind.CORNERS, shape.outline)
    if (bounds := element.find("bndbox")) is not None:
        shape = from_two_corners(values(bounds, "xmin ymin xmax ymax"))
        if (marks := element.find("attributes")) is None:  # A path is slow to look up.
            return shape
        degrees = marks.findtext("attribute[name='rotation']/value")
        return shape.turned(number(degrees)) if degrees else shape
    if (polygon := element.find("polygon")) is not None:
        shape = from_polygon(point.text for point in polygon.iter() if point.tag[0] in "xy")
        return upright(shape) if text(element.findtext("type")) == "bounding_box" else shape
    return NOWHERE
