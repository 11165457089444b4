"""Flat parts at known angles, and how a detector's results compare with them."""

from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from tests.naive.outlines import as_xy, in_image, outlines
from tests.naive.shapes import paint_polygons, scatter

# Outlines within the unit square, each touching all four sides, and their width over height.
_RIM = np.exp(2j * np.pi * np.arange(48) / 48)
PARTS = {
    "flag": ([(0, 0), (1, 0), (1, 0.3), (0.7, 0.3), (0.7, 0.65), (0.55, 0.65), (0.55, 0.3),
              (0.25, 0.3), (0.25, 1), (0, 1)], 1.8),
    "bone": ([(0, 0), (0.25, 0), (0.25, 0.3), (0.75, 0.3), (0.75, 0), (1, 0), (1, 1), (0.75, 1),
              (0.75, 0.7), (0.25, 0.7), (0.25, 1), (0, 1)], 2.0),
    "square": ([(0, 0), (1, 0), (1, 1), (0, 1)], 1.0),
    "disc": (as_xy(_RIM) / 2 + 0.5, 1.0),
}  # fmt: skip


class Scenes(NamedTuple):
    """Images, and for each its parts' candidates, corners and tight upright boxes."""

    images: list
    rows: list
    corners: list
    xyxy: list


def part_scenes(count, seed, part="flag", *, angles=(-180, 180), mirrored=False, each=3):
    """Parts at angles within this range, of which every other one may be a mirror image."""
    rng, scenes, size = np.random.default_rng(seed), Scenes([], [], [], []), (320, 240)
    outline, aspect = PARTS[part]
    own = np.subtract(outline, 0.5) @ [1, 1j]
    for number in range(count):
        rooms = scatter(rng, size, each, (66, 80))
        sides = 0.65 * boxes.sizes(rooms)[:, None] * np.sqrt([aspect, 1 / aspect])
        poses = rng.uniform(*angles, each), mirrored & ((number + np.arange(each)) % 2 == 1)
        rows = candidates.place(boxes.centres(rooms), sides, *poses)
        polygons = np.array([as_xy(in_image(row, own)) for row in rows])
        drawn = paint_polygons(rng, size, polygons), rows, outlines(rows), boxes.bounds(polygons)
        for column, value in zip(scenes, drawn, strict=True):
            column.append(value)
    return scenes


class Hits(NamedTuple):
    """For each true part, of its detection: degrees off, upright IoU, and a right `mirrored`."""

    turns: np.ndarray
    upright_ious: np.ndarray
    same_hand: np.ndarray


def find_all(detector, scenes):
    """Assert that each part gets one detection and nothing else does."""
    hits = []
    for image, rows, xyxy in zip(scenes.images, scenes.rows, scenes.xyxy, strict=True):
        found = detector.detect(image)
        assert len(found) == len(rows), f"{found} for {xyxy}"
        overlaps = boxes.iou(xyxy, found.xyxy)
        assert overlaps.max(axis=1).min() >= 0.5, f"{found} for {xyxy}"
        found = found[overlaps.argmax(axis=1)]
        turns = boxes.wrapped(found.angles - rows["angle"])
        hits.append((turns, overlaps.max(axis=1), found.mirrored == rows["mirrored"]))
    return Hits(*map(np.concatenate, zip(*hits, strict=True)))


def spread(turns, period=360):
    """The most degrees by which any of these differs from their mean."""
    mean = np.angle(np.exp(2j * np.pi * turns / period).sum()) * period / (2 * np.pi)
    return abs(boxes.wrapped(turns - mean, period)).max()
