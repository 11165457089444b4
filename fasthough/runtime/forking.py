"""Keep a forked child from waiting on a thread that was left in its parent."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import thread  # noqa: F401  # must not add its fork hooks during ours
from contextlib import AbstractContextManager, ExitStack
from importlib import import_module
from typing import Any

# Held around a late import: a module is locked a moment before it shows in `sys.modules`.
importing = threading.RLock()
_locks: list[AbstractContextManager[Any]] = []
_forker = threading.local()


def delay_forks(*locks: AbstractContextManager[Any]) -> None:
    """Make a fork wait until no other thread holds these reentrant locks, given outermost first."""
    _locks[:0] = locks  # a later module's locks lie outside those of the modules that it uses


def at_fork(**hooks: Callable[[], object]) -> None:
    """`os.register_at_fork`, where there is a fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**hooks)


def _own_modules() -> set[str]:
    return {name for name in list(sys.modules) if name.startswith("fasthough.")}


def _hold() -> None:
    """Wait for the locks, and for other threads' imports, which take a first `fit` a second."""
    _forker.held, imported = ExitStack(), set[str]()
    while modules := _own_modules() - imported:
        _release()  # an import may need the locks
        for name in modules:
            import_module(name)
        imported |= modules
        for lock in (importing, *_locks):
            _forker.held.enter_context(lock)


def _release() -> None:
    _forker.held.close()


at_fork(before=_hold, after_in_parent=_release, after_in_child=_release)
