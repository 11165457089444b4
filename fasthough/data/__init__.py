"""The plain values that pass between the parts: boxes, datasets, detections, settings."""
