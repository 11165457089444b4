"""The baseline: the verifier alone, scanned over every position and size."""

from fasthough.api.estimator import Estimator
from fasthough.data.settings import Recipe, VerifierSettings, VotingSettings
from fasthough.runtime.checks import require, require_number
from fasthough.runtime.threads import count_workers


class SlidingWindowDetector(Estimator):
    """`Detector`'s verifier at each class's median aspect ratio, trained on its own mistakes.

    Args:
        stride: the step between windows, as a share of their sides. Sizes step by 1.5 times
            that. It can be changed after fitting.
        min_size, max_size, n_jobs, random_state, verifier_settings: as for `Detector`.
        refine: verify the best windows as `Detector` does its proposals, so that a coarse stride
            will do. If it is set only after fitting, they get local search but no examiner.

    Example:
        >>> from fasthough.cli.scenes import make_scenes
        >>> images, boxes = make_scenes(6, seed=0, size=(320, 240))
        >>> SlidingWindowDetector(stride=0.25).fit(images, boxes).classes_.tolist()
        ['object']
    """

    def __init__(
        self,
        stride: float = 0.125,
        min_size: float | None = None,
        max_size: float | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        verifier_settings: VerifierSettings | None = None,
        refine: bool = False,
    ) -> None:
        self.stride = stride
        self.min_size = min_size
        self.max_size = max_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verifier_settings = verifier_settings
        self.refine = refine

    def check_params(self) -> None:
        super().check_params()
        self._refines()

    def _refines(self) -> bool:
        require(self.refine in (True, False), f"refine must be True or False: {self.refine!r}")
        return bool(self.refine)

    def _stride(self) -> float:
        require_number("stride", self.stride, 0.01, 1)
        return self.stride

    def _recipe(self) -> Recipe:
        return Recipe(
            method=None,
            voting=VotingSettings(),
            verifier=self.verifier_settings or VerifierSettings(),
            rotation=False,
            mirror=False,
            stride=self._stride(),
            min_size=self.min_size,
            max_size=self.max_size,
            workers=count_workers(self.n_jobs),
            seed=self.random_state,
            refine=self._refines(),
        )
