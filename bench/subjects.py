"""What the speed tables share: fitted detectors, test frames, and fresh processes."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from bench.datasets import Benchmark, load
from fasthough import Detector
from fasthough.data.arrays import Bytes
from fasthough.evaluation.timing import Timing, time_interleaved

VGA = (640, 480)
TYPICAL = "mugs"  # the model and the photographs, where the class does not matter


@cache
def fitted(benchmark: Benchmark) -> Detector:
    return benchmark.fit(Detector())


def typical() -> Detector:
    return fitted(load(TYPICAL))


def frames(count: int) -> list[Bytes]:
    """Test photographs of all classes, in RGB at 640x480."""
    samples = islice(cycle(load(TYPICAL).test[::5]), count)
    return [np.array(Image.open(sample.path).convert("RGB").resize(VGA)) for sample in samples]


def collage(width: int, height: int) -> Bytes:
    """`frames` side by side: a large image with as much detail per pixel as a small one."""
    across, down = -(-width // VGA[0]), -(-height // VGA[1])
    tiles = np.array(frames(across * down)).reshape(down, across, *VGA[::-1], 3)
    return np.ascontiguousarray(np.hstack([*np.hstack([*tiles])])[:height, :width])


def time_per_image(
    runners: Mapping[str, Callable[[Bytes], object]], images: Sequence[Bytes], repeats: int
) -> dict[str, Timing]:
    """Interleaved passes over the images, after one image each as a warm-up."""
    for run in runners.values():
        run(images[0])
    tasks = {name: partial(run_all, run, images) for name, run in runners.items()}
    times = time_interleaved(tasks, repeats=repeats, warm_up=False)
    return {name: timing.per(len(images)) for name, timing in times.items()}


def run_all(run: Callable[[Bytes], object], images: Sequence[Bytes]) -> None:
    for image in images:
        run(image)


def python(*arguments: object, **environment: str) -> subprocess.CompletedProcess[str]:
    """Run a fresh interpreter that can import `bench`."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | environment,
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(done.args)} failed:\n{done.stderr}")
    return done


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory() as name:
        yield Path(name)
