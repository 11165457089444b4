"""Pictures of what a detector sees, learns and gets wrong.

Each function returns a Matplotlib figure that pyplot does not know of: save it with `savefig`.
"""

from importlib.util import find_spec

if not find_spec("matplotlib"):
    raise ModuleNotFoundError(
        "pictures need Matplotlib: install the extra fasthough[plot]", name="matplotlib"
    )

from fasthough.plots.accuracy import plot_curves, plot_errors
from fasthough.plots.explanation import plot_explanation
from fasthough.plots.speed import plot_comparison, plot_profile
from fasthough.plots.words import plot_words

__all__ = [
    "plot_comparison",
    "plot_curves",
    "plot_errors",
    "plot_explanation",
    "plot_profile",
    "plot_words",
]
