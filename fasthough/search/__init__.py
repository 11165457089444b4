"""Run a model on an image."""
