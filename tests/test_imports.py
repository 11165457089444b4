"""Imports point one way. Those inside functions and those only for typing count too."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import fasthough

PACKAGE = Path(fasthough.__file__).parent
# From the top. A module may import from its own layer and from those below.
LAYERS = [
    "__main__ cli",
    "plots",
    "__init__ api",
    "training",
    "search",
    "model",
    "features voting verify",
    "io evaluation",
    "data kernels runtime",
]
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer.split()}
ONLY_IN = {
    "osqp": ["training"],
    "scipy": ["training"],
    "sklearn": ["training", "cli.scenes", "api.parameters"],
    "matplotlib": ["plots", "cli.pictures"],
    "av": ["io.video"],
    "typer": ["cli"],
    "rich": ["cli"],
}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}


def within(module, part):
    return f"{module}.".startswith(f"{part}.")


def depth(module):
    parts = [part for part in DEPTHS if within(module, part)]
    assert parts, f"{module} is in no layer"
    return DEPTHS[max(parts, key=len)]


def imports(module):
    """Full dotted names, down to what `from` takes."""
    path = MODULES[module]
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def own_imports(module):
    names = [name.partition(".")[2] for name in imports(module) if within(name, "fasthough")]
    homes = ([other for other in MODULES if within(name, other)] for name in names)
    return {max(found, key=len, default="__init__") for found in homes}


def test_no_module_imports_from_a_higher_layer():
    pairs = [(module, other) for module in MODULES for other in own_imports(module)]
    assert ("api.detector", "api.estimator") in pairs
    assert [pair for pair in pairs if depth(pair[1]) < depth(pair[0])] == []


def test_no_modules_import_each_other():
    graph = {module: own_imports(module) - {module} for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


@pytest.mark.parametrize(("library", "parts"), ONLY_IN.items(), ids=list(ONLY_IN))
def test_a_heavy_library_stays_in_its_part(library, parts):
    users = [one for one in MODULES if any(within(name, library) for name in imports(one))]
    assert users
    assert [one for one in users if not any(within(one, part) for part in parts)] == []
