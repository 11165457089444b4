"""The speed tables, then each stage beside the hardware's limit."""

from bench import kernels, speed
from bench.report import main

main([*speed.SECTIONS, *kernels.SECTIONS])
