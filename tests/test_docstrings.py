"""Run the examples in the docstrings."""

import doctest
from importlib import import_module

import pytest

from tests.test_imports import MODULES


@pytest.mark.parametrize(
    "name", [name for name, path in MODULES.items() if ">>>" in path.read_text("utf-8")]
)
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(import_module(f"fasthough.{name}"), verbose=False)
    assert outcome.attempted and not outcome.failed
