"""dlib's imglab: one XML file of images and their boxes."""

from pathlib import Path
from xml.etree.ElementTree import Element

from fasthough.io.annotations.documents import naming, read_each, read_xml
from fasthough.io.annotations.records import Box, Contents, Record
from fasthough.io.annotations.shapes import from_corner_and_sides
from fasthough.io.annotations.splits import split_named_by
from fasthough.io.annotations.values import class_name, flag, stored_size, text

ROOT_TAG = "dataset"


def read(path: Path) -> Contents:
    split = split_named_by(path.stem)

    def record(image: Element) -> Record:
        boxes = read_each(image.findall("box"), "box", _box)
        size = stored_size(image.get("width"), image.get("height"))
        return Record(path, text(image.attrib["file"]), boxes, size=size, subset=split)

    with naming(path):
        # dlib declares ISO-8859-1 at the top of every file, and then writes UTF-8.
        root = read_xml(path, encoding="utf-8")
        return Contents(read_each(root.findall("images/image"), "image", record))


def _box(box: Element) -> Box:
    shape = from_corner_and_sides(box.attrib[name] for name in ("left", "top", "width", "height"))
    ignored = flag(box.get("ignore")) or flag(box.get("difficult"))
    return Box(class_name(box.findtext("label") or box.get("label")), shape, ignored)
