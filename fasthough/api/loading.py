"""Open a saved detector."""

from fasthough.api.detector import Detector
from fasthough.api.parameters import SETTINGS
from fasthough.api.sliding_window import SlidingWindowDetector
from fasthough.model.file import ModelSource, name_of, read_model

_KINDS = {"Detector": Detector, "SlidingWindowDetector": SlidingWindowDetector}


def load(path: ModelSource) -> Detector | SlidingWindowDetector:
    """The detector that `save` wrote. Loading runs no code from the file, and checks all of it.

    Args:
        path: a path, a file's bytes, a binary file, or a resource from `importlib.resources`.

    Raises:
        FileNotFoundError: there is no such file.
        ValueError: it is not a whole, consistent model that this release can read.

    Example:
        >>> from fasthough.cli.scenes import make_scenes
        >>> images, boxes = make_scenes(6, seed=0, size=(320, 240))
        >>> Detector(min_size=40).fit(images, boxes).save("teapots.npz")
        >>> load("teapots.npz")
        Detector(min_size=40)
    """
    model, kind, parameters = read_model(path)
    try:
        for name, settings in SETTINGS.items():
            if parameters.get(name) is not None:
                parameters[name] = settings(**parameters[name])
        detector = _KINDS[kind](**parameters)
        detector.check_params()
        detector.model_ = model
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{name_of(path)}: the model's parameters are not valid: {error}"
        ) from error
    return detector
