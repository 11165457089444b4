"""`fasthough explain`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from fasthough.cli.options import Classes, Force, MaxSize, MinSize, Model, Threshold
from fasthough.cli.outputs import Outputs
from fasthough.cli.pictures import reserve_figure, save_figure


def explain(
    model: Model,
    image: Annotated[
        Path | None, Argument(metavar="[IMAGE]", help="Without one, show the model's words.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="The picture to write: PNG, SVG or PDF.")
    ] = Path("explain.png"),
    detection: Annotated[
        int | None,
        Option(
            "--detection", "-d", min=1, help="Trace this detection; 1, the default, is the best."
        ),
    ] = None,
    threshold: Threshold = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    classes: Classes = None,
    words: Annotated[int, Option(min=1, max=32, help="How many to show, without an image.")] = 8,
    force: Force = False,
) -> None:
    """Draw how a model votes on an image, or the words that it relies on."""
    if image and classes:
        raise BadParameter("with an IMAGE, choose a --detection instead", param_hint="--class")
    if not image and any(given is not None for given in (detection, threshold, min_size, max_size)):
        raise BadParameter("--detection, --threshold and the sizes need an IMAGE")
    outputs = Outputs([model, image], force)
    reserve_figure(outputs, output)
    import fasthough
    from fasthough.plots import plot_explanation, plot_words

    detector = fasthough.load(model)
    if image:
        index = detection and detection - 1
        figure = plot_explanation(
            detector, image, index, threshold=threshold, min_size=min_size, max_size=max_size
        )
    else:
        figure = plot_words(detector, words, classes)
    save_figure(outputs, figure, output)
