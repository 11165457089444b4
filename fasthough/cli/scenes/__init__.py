"""Generated scenes for the demo and the tests."""

from fasthough.cli.scenes.keys import make_turned_scenes
from fasthough.cli.scenes.teapots import make_scenes

__all__ = ["make_scenes", "make_turned_scenes"]
