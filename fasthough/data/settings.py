"""The settings beyond a detector's few main ones. The defaults serve all data."""

from dataclasses import dataclass
from typing import Literal, get_args

from fasthough.runtime.checks import require, require_number

Voting = Literal["m2ht", "uniform", "naive_bayes", "prism", "prism_gmm"]
VOTING_METHODS: tuple[str, ...] = get_args(Voting)
Rotation = Literal["auto"] | bool | float
Mirror = Literal["auto"] | bool


@dataclass(frozen=True)
class VotingSettings:
    """How features are found and how they vote.

    Attributes:
        words: the codebook's size, a multiple of 4. By default 128, and up to 384 for many classes.
        object_size: the size in pixels that objects are scaled to. Thin classes get more; with the
            usual verifier, turning and small ones get less.
        bin_pixels: the side of a voting bin at that scale; even.
        blur_radius: the radius of a geometric blur descriptor, as a share of `object_size`.
        aspect_step: the spacing of the log aspect ratios voted for.
        levels_per_octave: pyramid levels for each halving of the image.
        proposals: peaks verified per class in a 640x480 image with objects from 64 pixels. The
            number grows with the area, and for as long as the verifier keeps finding objects.
        c: the SVM's C, for every learned weighting.
        soft_training: fold soft matching into the table, at no cost in detection.
        soft_detection: match softly wherever features are found (equation 7).
        gamma, reach: equation 7's gamma and t, for distances between unit vectors.
        mixture_components: Gaussians per word, for "prism_gmm".
        mixture_dropping: the share of them, weakest first, that "prism_gmm" discards.

    Example:
        >>> VotingSettings(words=400, soft_detection=True).words
        400
    """

    words: int | None = None
    object_size: float = 32
    bin_pixels: int = 4
    blur_radius: float = 0.25
    aspect_step: float = 0.4
    levels_per_octave: int = 2
    proposals: int = 18
    c: float = 1.0
    soft_training: bool = True
    soft_detection: bool = False
    gamma: float = 16.0
    reach: float = 1.0
    mixture_components: int = 5
    mixture_dropping: float = 0.0

    def __post_init__(self) -> None:
        if self.words is not None:
            require_number("words", self.words, 8, 1024, whole=True)
            require(self.words % 4 == 0, f"words must be a multiple of 4, not {self.words}")
        require_number("object_size", self.object_size, 16, 160)
        require_number("bin_pixels", self.bin_pixels, 2, self.object_size / 4, whole=True)
        require(self.bin_pixels % 2 == 0, f"bin_pixels must be even, not {self.bin_pixels}")
        require_number("blur_radius", self.blur_radius, 0.0625, 0.4)
        require_number("aspect_step", self.aspect_step, 0.05, 100)
        require_number("levels_per_octave", self.levels_per_octave, 1, 16, whole=True)
        require_number("proposals", self.proposals, 1, 10_000, whole=True)
        require_number("c", self.c, 1e-4, 1e4)
        require_number("gamma", self.gamma, 0, 1000)
        require_number("reach", self.reach, 0.01, 2)
        require_number("mixture_components", self.mixture_components, 1, 32, whole=True)
        require_number("mixture_dropping", self.mixture_dropping, 0, 0.99)


@dataclass(frozen=True)
class VerifierSettings:
    """How windows are judged.

    Attributes:
        plain: the paper's verifier: nine unsigned orientations, local search, and its score alone.
            Otherwise signed gradients and colour join them, a scout and an examiner assist, and
            the votes' score is added.
        exact: keep the support vectors, and give each final box its exact kernel score.
        c: the SVM's C.

    Example:
        >>> VerifierSettings(plain=True).exact
        False
    """

    plain: bool = False
    exact: bool = False
    c: float = 10.0

    def __post_init__(self) -> None:
        require_number("c", self.c, 1e-4, 1e4)


@dataclass(frozen=True)
class Recipe:
    """All that training is told. A sliding window has no `method`; votes alone, no `verifier`."""

    method: Voting | None
    voting: VotingSettings
    verifier: VerifierSettings | None
    rotation: Rotation
    mirror: Mirror
    stride: float | None
    min_size: float | None
    max_size: float | None
    workers: int
    seed: int | None
    templates: bool = False  # whether each object came as a picture of its own
    refine: bool = False  # whether a sliding window's best windows are verified again

    @property
    def only_scans(self) -> bool:
        return not (self.method or self.refine)

    @property
    def examines(self) -> bool:
        """Whether proposals are verified by more than the paper's local search."""
        return bool(self.verifier and not self.verifier.plain and not self.only_scans)
