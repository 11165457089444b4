"""What the two detectors have in common: fitting, detecting, scoring and saving."""

import dataclasses
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import IO, Any, Self

from numpy.typing import ArrayLike

from fasthough.api.labelled import labelled
from fasthough.api.options import (
    Classes,
    Threshold,
    check_sizes,
    checked_region,
    least_scores,
    wanted_classes,
)
from fasthough.api.parameters import Parameters
from fasthough.data.arrays import Names
from fasthough.data.dataset import Sample
from fasthough.data.detections import Detections
from fasthough.data.settings import Recipe, VerifierSettings
from fasthough.data.summary import Summary
from fasthough.io.arguments import is_several
from fasthough.io.images import ImageLike
from fasthough.model import Model
from fasthough.model.file import encode_model, write_model
from fasthough.runtime.checks import require, require_number
from fasthough.runtime.forking import importing
from fasthough.runtime.threads import count_workers
from fasthough.search.pipeline import Search
from fasthough.search.scales import override

_AT_ONCE = ("min_size", "max_size", "stride", "refine")  # parameters that need no new fit


class NotFittedError(ValueError, AttributeError):
    """The detector has no model yet."""


class Estimator(Parameters):
    """A fitted detector is never changed by detecting, so threads may share it."""

    min_size: float | None
    max_size: float | None
    n_jobs: int | None
    random_state: int | None
    verifier_settings: VerifierSettings | None
    summary_: Summary
    _model: Model | None = None
    _trained_with: dict[str, Any]

    def fit(
        self,
        images: Iterable[Any],
        boxes: Sequence[Any] | None = None,
        labels: Sequence[Any] | None = None,
        *,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Self:
        """Learn from images and their boxes. If it fails, any earlier model stays as it was.

        Args:
            images: paths, Pillow images or arrays; or a dataset, which brings its own boxes.
            boxes: for each image, (n, 4) upright boxes `x1, y1, x2, y2` or (n, 4, 2) corners of
                turned ones; empty for a background image.
            labels: for each image, n class names. By default there is one class, "object".
            progress: called with a stage's name, the steps done and the steps in all.
        """
        with importing:
            from fasthough.training.examples.inputs import gather_examples
            from fasthough.training.fit import fit_model

        self.check_params()
        examples = gather_examples(images, boxes, labels)
        self.model_, self.summary_ = fit_model(examples, self._recipe(), progress)
        return self

    def detect(
        self,
        image: ImageLike,
        *,
        threshold: Threshold = None,
        min_size: float | None = None,
        max_size: float | None = None,
        classes: Classes = None,
        region: ArrayLike | None = None,
    ) -> Detections:
        """Find the objects in one image, best first.

        Args:
            image: a path, a file's bytes, a binary file, a Pillow image, or an array: grey, RGB
                or RGBA.
            threshold: the least score to report; by default each class's own. It only filters
                the final list, and 0 keeps all of it. A dictionary sets it for the classes named.
            min_size, max_size: the objects to look for, as sqrt(width * height) in pixels.
            classes: look for these alone. The others are tried only on what these find, so that
                a look-alike is still known for what it is.
            region: `x1, y1, x2, y2`: look only for objects whose box has its centre there. The
                results are in the whole image's coordinates.
        """
        return self.search(threshold, min_size, max_size, classes, region)(image)

    def detect_many(
        self,
        images: Iterable[ImageLike | Sample],
        *,
        threshold: Threshold = None,
        min_size: float | None = None,
        max_size: float | None = None,
        executor: Any = None,
        return_errors: bool = False,
        classes: Classes = None,
        region: ArrayLike | None = None,
    ) -> Generator[Any, None, None]:
        """`detect` for each image: lazily, in order, and only a little ahead.

        Args:
            images: may be endless, and may be a dataset.
            executor: a `concurrent.futures.Executor` or a Dask `Client`, in place of `n_jobs`.
            return_errors: yield an unreadable image's exception in its place, and carry on.
        """
        with importing:
            from fasthough.api.batch import detect_stream

        require(is_several(images), "detect_many takes several images")
        search = self.search(threshold, min_size, max_size, classes, region)
        return detect_stream(
            dataclasses.replace(search, workers=1),
            images,
            workers=search.workers,
            executor=executor,
            return_errors=return_errors,
        )

    def search(
        self,
        threshold: Threshold = None,
        min_size: float | None = None,
        max_size: float | None = None,
        classes: Classes = None,
        region: ArrayLike | None = None,
    ) -> Search:
        """The pipeline that `detect` runs, whose stages can be called one by one."""
        check_sizes(min_size, max_size)
        check_sizes(self.min_size, self.max_size)
        low, high = min_size or self.min_size, max_size or self.max_size
        if low and high and low > high:  # the end given here wins over the detector's own
            low, high = override((low, high), min_size, max_size)
        return Search(
            self.model_,
            least_scores(self.model_, threshold),
            low,
            high,
            self._stride(),
            count_workers(self.n_jobs),
            refine=self._refines(),
            wanted=wanted_classes(self.model_, classes),
            region=checked_region(region),
        )

    def score(
        self,
        images: Iterable[Any],
        boxes: Sequence[Any] | None = None,
        labels: Sequence[Any] | None = None,
    ) -> float:
        """Mean AP, from 0 to 1, as `evaluate` gives it. The arguments are those of `fit`.

        Example:
            >>> from fasthough import Detector
            >>> from fasthough.cli.scenes import make_scenes
            >>> images, boxes = make_scenes(12, seed=0, size=(320, 240))
            >>> Detector().fit(images[:8], boxes[:8]).score(images[8:], boxes[8:]) > 0.5
            True
        """
        with importing:
            from fasthough.evaluation.report import evaluate

        test = labelled(images, boxes, labels)
        return evaluate(self.detect_many(test.images, threshold=0), test.truth).ap

    def save(self, path: str | os.PathLike[str] | IO[bytes]) -> None:
        """Write the model as one `.npz`, to a path or to an open binary file.

        An existing file at the path stays whole until that succeeds.
        """
        write_model(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of the model's file, which `load` takes too.

        The parameters saved with it are those that it was fitted with, and today's values of the
        few that take effect at once.
        """
        self.check_params()
        model, now = self.model_, self.get_params(deep=False)
        described = self._trained_with | {name: now[name] for name in _AT_ONCE if name in now}
        parameters = {
            name: dataclasses.asdict(value) if dataclasses.is_dataclass(value) else value  # type: ignore[arg-type]
            for name, value in described.items()
            if name != "n_jobs"  # belongs to the machine, not to the model
        }
        return encode_model(model, type(self).__name__, parameters)

    @property
    def model_(self) -> Model:
        if self._model is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit or load")
        return self._model

    @model_.setter
    def model_(self, model: Model) -> None:
        scans = self._stride() is not None
        require(scans == (model.codebook is None), "the model belongs to another kind of detector")
        self._model, self._trained_with = model, self.get_params(deep=False)

    @property
    def classes_(self) -> Names:
        return self.model_.names.copy()

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def check_params(self) -> None:
        """Raise `ValueError` if a parameter is out of range."""
        check_sizes(self.min_size, self.max_size)
        count_workers(self.n_jobs)
        if self.random_state is not None:
            require_number("random_state", self.random_state, 0, 2**64, whole=True)
        verifier = self.verifier_settings
        require(
            isinstance(verifier, VerifierSettings | None), f"not VerifierSettings: {verifier!r}"
        )

    def _recipe(self) -> Recipe:
        raise NotImplementedError

    def _stride(self) -> float | None:
        return None

    def _refines(self) -> bool:
        return False
