"""The `fasthough` command.

Each command imports the library inside its function, so that `--help` and `detect` start quickly.
"""

import gc
import os
import sys
from collections.abc import Sequence

from fasthough.cli.inputs import expand_wildcards
from fasthough.cli.terminal import note, prepared_terminal

INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # importing and compiling make millions, and free few


def main(args: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Whatever goes wrong is told in one line."""
    if args is None:  # the process is ours
        args = _command_line()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        from fasthough.cli.app import app

        with prepared_terminal():
            return app(list(args) or ["--help"], prog_name="fasthough", standalone_mode=False) or 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("FASTHOUGH_TRACEBACK"):
            raise
        note(f"error: {_describe(error)}")
        return getattr(error, "exit_code", 1)


def _command_line() -> list[str]:
    if sys.platform == "win32":  # whose shells leave wildcards to the program
        return [name for word in sys.argv[1:] for name in expand_wildcards(word)]
    return sys.argv[1:]


def _describe(error: Exception) -> str:
    if hasattr(error, "format_message"):  # a mistake on the command line
        return error.format_message()
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError | ValueError):
        return str(error)
    return f"{type(error).__name__}: {error} (FASTHOUGH_TRACEBACK=1 shows where)"
