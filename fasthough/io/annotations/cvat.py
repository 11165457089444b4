"""CVAT: one XML file of images and their shapes, or of tracks through a video's frames."""

from pathlib import Path
from xml.etree.ElementTree import Element

from fasthough.io.annotations.documents import naming, read_each, read_xml
from fasthough.io.annotations.records import Box, Part, Record, no_outline, whole_objects
from fasthough.io.annotations.shapes import (
    Shape,
    from_corner_and_sides,
    from_ellipse,
    from_polygon,
    from_two_corners,
)
from fasthough.io.annotations.splits import parts_by_split, split_of_subset
from fasthough.io.annotations.values import (
    IGNORE_FLAGS,
    class_name,
    flag,
    number,
    stored_size,
    text,
)

ROOT_TAG = "annotations"


def has_frames(data: bytes) -> bool:
    """Other tools use the same root element."""
    return b"<image " in data or b"<track " in data


def parts(path: Path, split: str | None) -> list[Part]:
    """The subsets of a project, or else the file as the one split given."""
    notes: list[str] = []
    frames: dict[int, Record] = {}

    def box(element: Element, owner: Element | None = None) -> Box | None:
        label = class_name((element if owner is None else owner).get("label"))
        if element.tag in ("tag", "attribute") or flag(element.get("outside")):
            return None
        if (shape := _shape(element)) is None:
            notes.append(no_outline(path, label, element.tag))
            return None
        marks = {mark.get("name"): mark.text for mark in element.findall("attribute")}
        # Boxes are grouped for any reason, but outlines because they are pieces of one object.
        group = text(element.get("group_id")) if element.tag in ("polygon", "mask") else ""
        ignored = any(flag(marks.get(name)) for name in IGNORE_FLAGS)
        return Box(label, shape, ignored, "" if group == "0" else group)

    def record(image: Element) -> Record:
        boxes = whole_objects(read_each(list(image), "shape", box))
        size = stored_size(image.get("width"), image.get("height"))
        subset = text(image.get("subset")) or split
        return Record(path, text(image.attrib["name"]), boxes, size=size, subset=subset)

    def add_track(track: Element) -> None:
        for element in track:
            if found := box(element, track):
                frame = int(element.attrib["frame"])
                blank = Record(path, f"frame_{frame:06}", size=video_size, subset=split)
                frames.setdefault(frame, blank).boxes.append(found)

    with naming(path):
        root = read_xml(path)
        sides = (root.findtext(f"meta//original_size/{side}") for side in ("width", "height"))
        video_size = stored_size(*sides)
        records = read_each(root.findall("image"), "image", record)
        read_each(root.findall("track"), "track", add_track)
    records += (frames[frame] for frame in sorted(frames))
    by_split = ((split_of_subset(record.subset) or split, record) for record in records)
    return parts_by_split(by_split, notes)


def _shape(element: Element) -> Shape | None:
    def values(names: str) -> list[str]:
        return [element.attrib[name] for name in names.split()]

    degrees = number(element.get("rotation") or 0)
    match element.tag:
        case "box":
            return from_two_corners(values("xtl ytl xbr ybr")).turned(degrees)
        case "ellipse":
            return from_ellipse(values("cx cy rx ry"), degrees)
        case "polygon":
            return from_polygon(element.attrib["points"].replace(";", ",").split(","))
        case "mask":
            return from_corner_and_sides(values("left top width height"))
    return None
