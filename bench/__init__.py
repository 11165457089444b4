"""Benchmarks. Run each as `python -m bench.NAME`; every one prints Markdown."""
