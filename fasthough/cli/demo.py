"""`fasthough demo`"""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from fasthough.cli.options import Force, Seed
from fasthough.cli.outputs import Outputs
from fasthough.cli.terminal import progress_bar, say

LABEL = "teapot"
_TEST_SCENES = 30
_GRID = 2  # scenes along each side of the picture


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The PNG to write.")] = Path("demo.png"),
    scenes: Annotated[int, Option(min=2, help="How many scenes to learn from.")] = 20,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Learn to find teapots in generated scenes. Needs no data."""
    if output.suffix.lower() != ".png":
        raise BadParameter("the name must end in .png", param_hint="--output")
    outputs = Outputs([], force)
    outputs.reserve_picture(output)
    from PIL import Image

    import fasthough
    from fasthough.cli.drawing import draw_detections, encoded
    from fasthough.cli.scenes import make_scenes
    from fasthough.evaluation.timing import time_interleaved

    say("These scenes are generated: drawn teapots among mugs and bottles, on two photographs.")
    images, boxes = make_scenes(_TEST_SCENES + scenes, seed=seed)
    new_images, new_boxes = images[:_TEST_SCENES], boxes[:_TEST_SCENES]
    labels = [[LABEL] * len(xyxy) for xyxy in boxes[_TEST_SCENES:]]
    detector = fasthough.Detector(random_state=seed)
    with progress_bar() as progress:
        detector.fit(images[_TEST_SCENES:], boxes[_TEST_SCENES:], labels, progress=progress)
    teapots, seconds = detector.summary_.boxes[LABEL], detector.summary_.seconds
    say(f"Learned from {teapots} teapots in {scenes} scenes, in {seconds:.1f} s.")

    def detect_all() -> list[fasthough.Detections]:
        return list(detector.detect_many(new_images, threshold=0))

    (curve,) = fasthough.evaluate(detect_all(), new_boxes).curves.values()
    threshold = detector.model_.classes[0].threshold
    say(
        f"On {curve.objects} teapots in {curve.images} new scenes: AP {curve.ap:.1%}, "
        f"precision {curve.precision_at(threshold):.1%}, recall {curve.recall_at(threshold):.1%}."
    )
    seconds = time_interleaved({LABEL: detect_all}, warm_up=False)[LABEL].per(_TEST_SCENES).median
    height, width, _ = new_images[0].shape
    say(f"Speed: {1 / seconds:.0f} frames a second at {width}x{height} on one thread.")

    sheet = Image.new("RGB", (_GRID * width, _GRID * height))
    for index, image in enumerate(new_images[-(_GRID**2) :]):
        picture = draw_detections(image, detector.detect(image), [LABEL])
        sheet.paste(picture, (index % _GRID * width, index // _GRID * height))
    outputs.write_picture(output, encoded(sheet, output.suffix))
    say(f"Wrote {output}, the last {_GRID**2} new scenes with what was found.")
