"""Tell the format of one annotation file by a quick look."""

import re
from enum import StrEnum
from pathlib import Path

from fasthough.io.annotations import (
    coco,
    createml,
    csv_table,
    cvat,
    dota,
    imglab,
    label_studio,
    labelme,
    opencv_info,
    results,
    voc,
    yolo,
    yolo_config,
    yolo_rows,
)
from fasthough.io.annotations.documents import naming, read_bytes, read_json, read_start, root_tag
from fasthough.io.annotations.finding import Finder

SUFFIXES = {".json", ".xml", ".groundtruth"}
SUFFIXES |= {*csv_table.SUFFIXES, *opencv_info.SUFFIXES, *results.SUFFIXES, *yolo_config.SUFFIXES}


class Format(StrEnum):
    COCO = "COCO"
    VOC = "Pascal VOC"
    YOLO = "YOLO"
    LABELME = "LabelMe"
    CVAT = "CVAT"
    LABEL_STUDIO = "Label Studio"
    CREATEML = "CreateML"
    DOTA = "DOTA"
    IMGLAB = "imglab"
    OPENCV = "OpenCV info"
    CSV = "CSV"
    GROUNDTRUTH = ".groundtruth"
    RESULTS = "detect's JSON Lines"


# These have a file for each image, so a tool can switch between them midway.
PER_IMAGE = {Format.VOC, Format.YOLO, Format.LABELME, Format.CREATEML, Format.DOTA}

_BY_ROOT_TAG = {
    voc.ROOT_TAG: Format.VOC,
    imglab.ROOT_TAG: Format.IMGLAB,
    cvat.ROOT_TAG: Format.CVAT,
}
_BY_JSON_KEYS = {
    Format.COCO: coco.recognises,
    Format.LABELME: labelme.recognises,
    Format.LABEL_STUDIO: label_studio.recognises,
    Format.CREATEML: createml.recognises,
}
_BOX_WORDS = re.compile(r"(?i)x_?min|box|polygon|points|coordinates|annotation|regions")


def format_of(file: Path, finder: Finder) -> Format | None:
    """A file too damaged to tell raises ValueError."""
    suffix = file.suffix.lower()
    if suffix not in SUFFIXES:
        return None
    if suffix == ".groundtruth":
        return Format.GROUNDTRUTH
    with naming(file):
        if suffix == ".xml":
            kind = _BY_ROOT_TAG.get(root_tag(data := read_bytes(file)))
            return None if kind is Format.CVAT and not cvat.has_frames(data) else kind
        if suffix == ".json":
            data = read_bytes(file)
            kind = next((kind for kind, fits in _BY_JSON_KEYS.items() if fits(data)), None)
            if not kind:
                read_json(file)
            return kind
        if suffix in yolo_config.SUFFIXES:
            return Format.YOLO if yolo_config.recognises(read_bytes(file)) else None
        start = read_start(file)
        if suffix in results.SUFFIXES:
            return Format.RESULTS if results.recognises(file, start) else None
        if suffix == ".txt" and dota.recognises(file, start, finder):
            return Format.DOTA
        if suffix == ".txt" and yolo.recognises(file, start, finder):
            return Format.YOLO
        if suffix in opencv_info.SUFFIXES and opencv_info.recognises(start):
            return Format.OPENCV
        if suffix in (".txt", *csv_table.SUFFIXES) and csv_table.recognises(read_bytes(file)):
            return Format.CSV
    return None


def may_hold_labels(file: Path, finder: Finder) -> bool:
    """Whether a file of no known format is more likely labels than a read-me or settings."""
    if not file.is_file() or yolo_config.is_name_list(file) or yolo_config.is_config(file):
        return False
    start = read_start(file)
    if finder.namesake_of(file):
        return bool(start.strip())
    if file.suffix.lower() in opencv_info.SUFFIXES:
        return yolo_rows.has_rows(start)
    return _BOX_WORDS.search(start) is not None
