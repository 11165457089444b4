"""Generated boxes, written as a data set in each annotation format."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from fasthough import Sample
from fasthough.data import boxes
from fasthough.data.arrays import Bytes

WIDTH, HEIGHT = 640, 480
CLASSES = 12

Files = Iterator[tuple[str, str]]  # the name and text of each annotation file
Row = tuple[str, int, int, int, int]


def random_samples(folder: Path, images: int, per_image: int) -> list[Sample]:
    """Boxes on whole pixels, for images that are yet to be written in `folder`/images."""
    rng, samples = np.random.default_rng(0), []
    for number in range(images):
        corners = rng.integers(0, (WIDTH - 100, HEIGHT - 100), (per_image, 2))
        xyxy = np.hstack([corners, corners + rng.integers(20, 100, (per_image, 2))]).astype(float)
        labels = rng.integers(0, CLASSES, per_image).astype(str)
        samples.append(Sample(folder / "images" / f"{number:05}.jpg", xyxy, labels))
    return samples


def write_annotations(folder: Path, files: Files) -> None:
    for name, text in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def coco(samples: Sequence[Sample]) -> Files:
    document = {
        "images": [{"id": i, "file_name": sample.path.name} for i, sample in enumerate(samples)],
        "categories": [{"id": number, "name": str(number)} for number in range(CLASSES)],
        "annotations": [
            {"image_id": i, "category_id": int(label), "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for i, sample in enumerate(samples)
            for label, x1, y1, x2, y2 in _rows(sample)
        ],
    }
    yield "coco.json", json.dumps(document)


def voc(samples: Sequence[Sample]) -> Files:
    for sample in samples:
        objects = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin>"
            f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>"
            for label, x1, y1, x2, y2 in _rows(sample)
        )
        text = f"<annotation><filename>{sample.path.name}</filename>{objects}</annotation>"
        yield f"Annotations/{sample.path.stem}.xml", text


def yolo(samples: Sequence[Sample]) -> Files:
    for sample in samples:
        shares = np.hstack([boxes.centres(sample.xyxy), boxes.sides(sample.xyxy)]) / (
            (WIDTH, HEIGHT) * 2
        )
        rows = zip(sample.labels, shares.tolist(), strict=True)
        lines = (f"{label} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for label, (x, y, w, h) in rows)
        yield f"labels/{sample.path.stem}.txt", "".join(lines)


def labelme(samples: Sequence[Sample]) -> Files:
    for sample in samples:
        shapes = [
            {"label": label, "shape_type": "rectangle", "points": [box[:2], box[2:]]}
            for label, *box in _rows(sample)
        ]
        document = {"imagePath": sample.path.name, "shapes": shapes}
        yield f"images/{sample.path.stem}.json", json.dumps(document)


def imglab(samples: Sequence[Sample]) -> Files:
    parts = []
    for sample in samples:
        rows = "".join(
            f"<box left='{x1}' top='{y1}' width='{x2 - x1}' height='{y2 - y1}'>"
            f"<label>{label}</label></box>"
            for label, x1, y1, x2, y2 in _rows(sample)
        )
        parts.append(f"<image file='images/{sample.path.name}'>{rows}</image>")
    yield "imglab.xml", f"<dataset><images>{''.join(parts)}</images></dataset>"


def csv(samples: Sequence[Sample]) -> Files:
    lines = (
        ",".join(map(str, [sample.path.name, *row])) for sample in samples for row in _rows(sample)
    )
    yield "boxes.csv", "\n".join(["filename,label,xmin,ymin,xmax,ymax", *lines])


def groundtruth(samples: Sequence[Sample]) -> Files:
    for sample in samples:
        lines = (f"{x1 + 1} {y1 + 1} {x2} {y2}\n" for _, x1, y1, x2, y2 in _rows(sample))
        yield f"images/{sample.path.stem}_things.groundtruth", "".join(lines)


def _rows(sample: Sample) -> list[Row]:
    labelled = zip(sample.labels.tolist(), sample.xyxy.round().astype(int).tolist(), strict=True)
    return [(label, x1, y1, x2, y2) for label, (x1, y1, x2, y2) in labelled]


FORMATS: tuple[Callable[[Sequence[Sample]], Files], ...] = (
    coco, voc, yolo, labelme, imglab, csv, groundtruth,
)  # fmt: skip


def write_video(path: Path, scene: Bytes, frames: int) -> None:
    """The scene, drifting to the right."""
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 25, width=scene.shape[1], height=len(scene))
        for shift in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(scene, shift, 1))))
        container.mux(stream.encode())
