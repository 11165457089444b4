"""Simple shapes at chosen places, and how well a detector finds them."""

import numpy as np
from PIL import Image, ImageDraw

from fasthough import evaluate
from fasthough.data import boxes

# Outlines within the unit square, each touching all four sides.
OUTLINES = {
    "house": [(0, 1), (0, 0.45), (0.5, 0), (1, 0.45), (1, 1), (0.65, 1), (0.65, 0.6), (0.35, 0.6),
              (0.35, 1)],
    "diamond": [(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)],
    "block": [(0, 0), (1, 0), (1, 1), (0, 1)],
}  # fmt: skip
DARK = (40, 45, 70)
NO_BOXES = np.empty((0, 4))
_FINE = 2  # shapes are drawn this much larger and then reduced, which smooths their outlines


def paint(rng, size, xyxy, shape="house", colours=DARK, clutter=12):
    """An RGB image of this width and height: strokes and discs, then a shape in each box."""
    polygons = [box[:2] + OUTLINES[shape] * boxes.sides(box) for box in np.reshape(xyxy, (-1, 4))]
    return paint_polygons(rng, size, polygons, colours, clutter)


def paint_polygons(rng, size, polygons, colours=DARK, clutter=12):
    canvas = Image.new("RGB", (size[0] * _FINE, size[1] * _FINE), (150, 150, 150))
    draw = ImageDraw.Draw(canvas)
    for _ in range(clutter):
        start, colour = rng.uniform(0, canvas.size), tuple(rng.integers(70, 230, 3).tolist())
        draw.line([*start, *start + rng.normal(0, 40 * _FINE, 2)], colour, 2 * _FINE)
        draw.circle(rng.uniform(0, canvas.size).tolist(), rng.uniform(3, 14) * _FINE, colour)
    fills = np.broadcast_to(colours, (len(polygons), 3)).tolist()
    for polygon, colour in zip(polygons, fills, strict=True):
        draw.polygon((polygon * _FINE - 0.5).ravel().tolist(), tuple(colour))
    pixels = np.asarray(canvas.reduce(_FINE))
    grain = rng.integers(-3, 4, (*pixels.shape[:2], 1), np.int16) if clutter else 0
    return (pixels + grain).clip(0, 255).astype(np.uint8)


def scatter(rng, size, count, sizes=(40, 56), aspect=1.0):
    """(count, 4) boxes that keep clear of each other and of the image's edge."""
    placed = NO_BOXES
    while len(placed) < count:
        sides = rng.uniform(*sizes) * np.sqrt([aspect, 1 / aspect]) * rng.uniform(0.95, 1.05, 2)
        centre = rng.uniform(sides / 2 + 6, size - sides / 2 - 6)
        if not boxes.iou(boxes.around(centre, sides + 8)[None], placed).any():
            placed = np.vstack([placed, boxes.around(centre, sides)])
    return placed


def shape_scenes(count, seed, *, each=2, size=(256, 192), sizes=(40, 56), aspect=1.0, **looks):
    """Images, and for each the boxes of its `each` shapes."""
    rng = np.random.default_rng(seed)
    truth = [scatter(rng, size, each, sizes, aspect) for _ in range(count)]
    return [paint(rng, size, xyxy, **looks) for xyxy in truth], truth


def average_precision(detector, images, truth, **options):
    return evaluate(detector.detect_many(images, threshold=0, **options), truth).ap


def assert_finds(found, truth, min_iou=0.5):
    """One detection for each true box, and no other."""
    overlaps = boxes.iou(found.xyxy, np.reshape(truth, (-1, 4)))
    assert overlaps.shape[0] == overlaps.shape[1], f"{found} for {truth}"
    assert (overlaps.max(axis=0, initial=0) >= min_iou).all(), f"{found} for {truth}"


def assert_same(first, second):
    for name in ("xyxy", "scores", "labels", "corners", "mirrored"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def assert_well_formed(found, image):
    height, width = image.shape[:2]
    assert found.xyxy.shape == (len(found), 4) and found.labels.shape == (len(found),)
    assert ((found.xyxy >= 0) & (found.xyxy <= (width, height) * 2)).all()
    assert (boxes.sides(found.xyxy) > 0).all()
    assert np.isfinite(found.corners).all() and (abs(found.angles) <= 180).all()
    assert ((found.scores >= 0) & (found.scores <= 1)).all()
    assert (np.diff(found.scores) <= 0).all()
