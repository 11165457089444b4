"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ALL_CORES = -1

Model = Annotated[Path, Argument(metavar="MODEL", help="A model file that `train` wrote.")]
Data = Annotated[
    Path,
    Argument(
        metavar="DATA",
        help="An annotation file or a folder: COCO, Pascal VOC, YOLO, LabelMe, CSV and more.",
    ),
]
Classes = Annotated[
    list[str] | None,
    Option("--class", "-c", metavar="NAME", help="Use only this class. Can be repeated."),
]
MinSize = Annotated[
    float | None, Option(help="The smallest object to look for, as sqrt(width x height) in pixels.")
]
MaxSize = Annotated[float | None, Option(help="The largest object to look for.")]
Threshold = Annotated[
    float | None,
    Option("--threshold", "-t", min=0, max=1, help="The lowest score; by default the model's."),
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Also draw the result: PNG, SVG or PDF.")]
Jobs = Annotated[int, Option("--jobs", "-j", help="Threads to use; -1 is one per core.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Force = Annotated[bool, Option("--force", help="Also replace files that fasthough did not write.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
