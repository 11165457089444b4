"""One image's detections, as the file that a labelling tool would have saved."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats
from fasthough.data.detections import Detections
from fasthough.io.annotations.ledger import way_to

_LABELME_VERSION = "5.0.1"  # of the file's layout, which later releases still read
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Draft(NamedTuple):
    """What to write in a label file.

    Attributes:
        size: of the upright image, as the tools show it.
        turned: whether to give the turned rectangles, or else the upright boxes.
    """

    file: Path
    image: Path
    size: tuple[int, int]
    found: Detections
    turned: bool


def as_labelme(draft: Draft) -> str:
    """A turned box is a polygon, as only recent releases know `oriented_rectangle`."""
    found = draft.found
    outlines = found.corners if draft.turned else found.xyxy.reshape(-1, 2, 2)
    shapes = [
        {
            "label": str(label),
            "points": points.round(2).tolist(),
            "group_id": None,
            "shape_type": "polygon" if draft.turned else "rectangle",
            "flags": {},
            "score": round(float(score), 4),
        }
        for label, points, score in zip(found.labels, outlines, found.scores, strict=True)
    ]
    document: dict[str, object] = {
        "version": _LABELME_VERSION,
        "flags": {},
        "shapes": shapes,
        "imagePath": way_to(draft.image, draft.file.parent),
        "imageData": None,
        "imageHeight": draft.size[1],
        "imageWidth": draft.size[0],
    }
    return json.dumps(document, indent=2) + "\n"


def as_voc(draft: Draft) -> str:
    """A turned box has roLabelImg's `robndbox`, beside the `bndbox` that other tools need."""
    root, (width, height) = Element("annotation"), draft.size
    folder, way = draft.image.absolute().parent.name, way_to(draft.image, draft.file.parent)
    _fill(root, folder=folder, filename=draft.image.name, path=way)
    _fill(SubElement(root, "size"), width=width, height=height, depth=3)
    _fill(root, segmented=0)
    for found in draft.found.to_dicts():
        x1, y1, x2, y2 = map(round, found["xyxy"])
        element = SubElement(root, "object")
        _fill(element, type="robndbox" if draft.turned else "bndbox", name=found["label"])
        is_cut = x1 <= 0 or y1 <= 0 or x2 >= width or y2 >= height
        _fill(element, pose="Unspecified", truncated=int(is_cut), difficult=0)
        _fill(SubElement(element, "bndbox"), xmin=x1 + 1, ymin=y1 + 1, xmax=x2, ymax=y2)
        if draft.turned:
            cx, cy = np.round(found["centre"], 2)
            w, h = np.hypot(*np.diff(found["corners"][:3], axis=0).T).round(2)
            angle = round(math.radians(found["angle"] % 360), 6)
            _fill(SubElement(element, "robndbox"), cx=cx, cy=cy, w=w, h=h, angle=angle)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def as_yolo(draft: Draft, indices: Mapping[str, int]) -> str:
    """A turned box is four corners, as Ultralytics has them for the task `obb`."""
    found = draft.found
    upright = np.stack([boxes.centres(found.xyxy), boxes.sides(found.xyxy)], axis=1)
    fractions = _loadable(found.corners / draft.size) if draft.turned else upright / draft.size
    return "".join(
        f"{indices[label]} {' '.join(f'{value:z.6f}' for value in values.ravel())}\n"
        for label, values in zip(found.labels.tolist(), fractions, strict=True)
    )


def _loadable(corners: Floats) -> Floats:
    """Ultralytics takes corners beyond the image, but drops a whole file in which their bounds are
    centred outside it, or are larger. Those alone are cut."""
    bounds = boxes.bounds(corners)
    measures = np.hstack([boxes.centres(bounds), boxes.sides(bounds)])
    fits = abs(measures - 0.5).max(axis=1) <= 0.5
    return np.where(fits[:, None, None], corners, corners.clip(0, 1))


def _fill(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = _NOT_IN_XML.sub("\ufffd", str(value))
