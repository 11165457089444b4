"""Derived values that kernels know only by their addresses."""

from functools import cached_property
from typing import Any, TypeVar

Value = TypeVar("Value")


class kept_property(cached_property[Value]):
    """Threads that compute it at the same time all get the first value, which is never replaced.

    From Python 3.12 on, `cached_property` lets the last one win, which would free memory that
    another thread's kernel is reading.
    """

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))
