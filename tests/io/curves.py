"""Hold a released model to all that its release found with it."""

import json

import numpy as np

import fasthough

LEAST_UNCHANGED = 0.95  # rounding differs between processors, and can tip one step of a search


def rows_of(found):
    """Log odds, the box, and the corners."""
    odds = np.log(found.scores / (1 - found.scores))
    return np.column_stack([odds, found.xyxy, found.corners.reshape(-1, 8)])


def share_unchanged(folder, name):
    """Of the recorded detections and today's, the share that have a twin among the others."""
    detector, twins, total = fasthough.load(folder / f"{name}.npz"), 0, 0
    for case, rows in json.loads((folder / "curves.json").read_text()).items():
        model, image, min_size = case.split()
        if model != name:
            continue
        min_size = None if min_size == "None" else int(min_size)
        found = detector.detect(folder / f"{image}.png", threshold=0, min_size=min_size)
        for label, *numbers in rows:
            errors = abs(rows_of(found)[:, : len(numbers)] - numbers)
            close = (errors[:, 0] <= 0.02) & (errors[:, 1:] <= 0.1).all(axis=1)
            twins += 2 * (close & (found.labels == label)).any()
        total += len(rows) + len(found)
    return twins / total
