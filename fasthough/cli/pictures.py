"""Write figures to files."""

import io
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from fasthough.cli.outputs import Outputs
from fasthough.cli.terminal import note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")


def reserve_figure(outputs: Outputs, output: Path) -> None:
    """Fail before the work if a figure cannot be drawn, or cannot be written here."""
    if output.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{output}: a picture's name must end in one of {', '.join(_SUFFIXES)}")
    try:
        import_module("fasthough.plots")
    except ModuleNotFoundError as error:
        raise ValueError(str(error)) from error
    outputs.reserve_picture(output)


def save_figure(
    outputs: Outputs, figure: "Figure", output: Path, caveat: str | None = None
) -> None:
    if caveat:
        figure.suptitle(caveat, color="firebrick", fontsize="small")
    figure.savefig(picture := io.BytesIO(), format=output.suffix[1:].lower())
    outputs.write_picture(output, picture.getvalue())
    note(f"Wrote {output}.")


def sheet_paths(classes: Sequence[str], folder: Path) -> dict[str, Path]:
    """Each class's sheet of errors. Its number keeps apart names that come out the same."""
    safe = {name: re.sub(r"[^\w-]+", "_", name)[:40] for name in classes}
    return {name: folder / f"errors-{n}-{safe[name]}.png" for n, name in enumerate(classes, 1)}
