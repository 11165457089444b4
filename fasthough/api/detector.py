"""The two-stage Hough detector."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from fasthough.api.estimator import Estimator
from fasthough.data.settings import (
    VOTING_METHODS,
    Mirror,
    Recipe,
    Rotation,
    VerifierSettings,
    Voting,
    VotingSettings,
)
from fasthough.io.images import ImageLike
from fasthough.runtime.checks import require, require_number
from fasthough.runtime.forking import importing
from fasthough.runtime.threads import count_workers


class Detector(Estimator):
    """Edge features vote for objects, and a kernel SVM verifies the best peaks.

    One fitted detector may be shared by threads, forked or pickled. The same data and seed give
    the same model, and no result depends on `n_jobs`.

    Args:
        voting: how votes are weighted: "m2ht" (max-margin), "uniform", "naive_bayes", "prism" or
            "prism_gmm".
        verify: False to let the votes alone decide.
        min_size, max_size: the objects to look for, as sqrt(width * height) in pixels. By default
            a generous range around each class's training boxes.
        n_jobs: threads; None is one and -1 is all.
        random_state: the seed of training.
        voting_settings, verifier_settings: everything else.
        rotation: True finds objects at any angle, False only upright, and a number within so many
            degrees either way. With "auto", `fit` decides for each class.
        mirror: whether mirror images are found too, or "auto".

    Example:
        >>> from fasthough.cli.scenes import make_scenes
        >>> images, boxes = make_scenes(12, seed=0)
        >>> detector = Detector().fit(images, boxes)
        >>> len(detector.detect(images[0])) == len(boxes[0])
        True
    """

    def __init__(
        self,
        voting: Voting = "m2ht",
        verify: bool = True,
        min_size: float | None = None,
        max_size: float | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        voting_settings: VotingSettings | None = None,
        verifier_settings: VerifierSettings | None = None,
        rotation: Rotation = "auto",
        mirror: Mirror = "auto",
    ) -> None:
        self.voting = voting
        self.verify = verify
        self.min_size = min_size
        self.max_size = max_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.voting_settings = voting_settings
        self.verifier_settings = verifier_settings
        self.rotation = rotation
        self.mirror = mirror

    def fit_templates(
        self,
        templates: Iterable[ImageLike] | ImageLike,
        labels: Sequence[str] | str | None = None,
        backgrounds: Iterable[ImageLike] | None = None,
        *,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Self:
        """Learn from pictures that are each one object, with alpha as its mask.

        By default every angle is searched, and from half to twice a picture's size. The `corners`
        of a detection are the picture's own, placed in the scene, and angle 0 is the picture as
        given. Up to four pictures of a class are each aligned to a fraction of a pixel; more are
        taken as examples of a kind.

        Args:
            labels: each picture's class. By default there is one, "object".
            backgrounds: images that hold none of the objects. They help, but are not needed.
            progress: as for `fit`.

        Example:
            >>> part = np.full((40, 60), 255, np.uint8)
            >>> part[5:35, 5:15] = part[25:35, 5:55] = 0
            >>> scene = np.pad(np.rot90(part, -1), 50, constant_values=255)
            >>> found = Detector().fit_templates([part]).detect(scene)
            >>> found.centres.round(), found.angles.round()
            (array([[70., 80.]]), array([90.]))
        """
        with importing:
            from fasthough.training.fit import fit_model
            from fasthough.training.templates import gather_templates

        self.check_params()
        examples = gather_templates(templates, labels, backgrounds)
        recipe = replace(self._recipe(), templates=True)
        self.model_, self.summary_ = fit_model(examples, recipe, progress)
        return self

    def check_params(self) -> None:
        super().check_params()
        methods, settings = ", ".join(VOTING_METHODS), self.voting_settings
        require(self.voting in VOTING_METHODS, f"voting must be one of {methods}: {self.voting!r}")
        require(self.verify in (True, False), f"verify must be True or False: {self.verify!r}")
        require(isinstance(settings, VotingSettings | None), f"not VotingSettings: {settings!r}")
        require(
            self.mirror in ("auto", True, False),
            f'mirror must be "auto", True or False: {self.mirror!r}',
        )
        if self.rotation not in ("auto", True, False):
            require_number('rotation, unless "auto", True or False,', self.rotation, 0, 180)

    def _recipe(self) -> Recipe:
        return Recipe(
            method=self.voting,
            voting=self.voting_settings or VotingSettings(),
            verifier=(self.verifier_settings or VerifierSettings()) if self.verify else None,
            rotation=_plain(self.rotation),
            mirror=self.mirror if self.mirror == "auto" else bool(self.mirror),
            stride=None,
            min_size=self.min_size,
            max_size=self.max_size,
            workers=count_workers(self.n_jobs),
            seed=self.random_state,
        )


def _plain(rotation: Rotation) -> Rotation:
    """NumPy's True as Python's, so that it is not taken for one degree."""
    return bool(rotation) if isinstance(rotation, np.bool_) else rotation
