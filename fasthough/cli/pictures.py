"""Write figures to files."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from fasthough.cli.outputs import prepare
from fasthough.cli.terminal import note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")


def prepare_picture(output: Path) -> None:
    """Fail before the work if a figure cannot be drawn, or cannot be written here."""
    if output.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{output}: a picture's name must end in one of {', '.join(_SUFFIXES)}")
    try:
        import_module("fasthough.plots")
    except ModuleNotFoundError as error:
        raise ValueError(str(error)) from error
    prepare(output)


def save_picture(figure: "Figure", output: Path) -> None:
    figure.savefig(output)
    note(f"Wrote {output}.")


def sheet_paths(classes: Sequence[str], folder: Path) -> dict[str, Path]:
    """Each class's sheet of errors. Its number keeps apart names that come out the same."""
    safe = {name: re.sub(r"[^\w-]+", "_", name)[:40] for name in classes}
    return {name: folder / f"errors-{n}-{safe[name]}.png" for n, name in enumerate(classes, 1)}
