"""Format version 2: the fields of each part of a model, as the file holds them.

It is frozen. The dataclasses may gain fields, which this reader must then supply.
"""

from typing import Any, NamedTuple

import numpy as np

from fasthough.features.codebook import Codebook
from fasthough.model import Model
from fasthough.model.class_model import ClassModel
from fasthough.model.component import Component, Scoring
from fasthough.model.rules import SearchRules
from fasthough.runtime.checks import MAX_MAGNITUDE, require, require_number
from fasthough.verify.examiner import Examiner
from fasthough.verify.hog import PyramidHog
from fasthough.verify.machine import KernelMachine
from fasthough.verify.scout import Scout
from fasthough.verify.svm import ExactSvm, TableSvm
from fasthough.verify.template import Template
from fasthough.verify.verifier import Verifier
from fasthough.voting.mixtures import Mixtures
from fasthough.voting.orientations import Orientations
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable

Array = np.ndarray


class Maybe(NamedTuple):
    kind: type


class Several(NamedTuple):
    kind: type


def _all(kind: type, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), kind)


FIELDS: dict[type, dict[str, Any]] = {
    Model: {
        "classes": Several(ClassModel),
        "codebook": Maybe(Codebook),
        "rules": SearchRules,
        "fingerprints": Maybe(Array),
    },
    SearchRules: _all(int, "levels_per_octave proposals patience retries most_rivals most_settled")
    | _all(float, "lift reference_area area_power least_areas least_share still_finding overrun")
    | _all(float, "depth depth_power sharing crowded worth_settling far_behind")
    | _all(float, "worth_retrying sure retry_shift widening most_lean")
    | _all(float, "same_proposal same_angle same_object doubtful_iou doubt merging support"),
    Codebook: _all(int, "bin_pixels blur_step")
    | _all(float, "contrast_floor min_strength radius falloff gamma reach")
    | _all(Array, "pattern projection offset words"),
    ClassModel: {"name": str, "components": Several(Component)}
    | _all(float, "min_size max_size max_iou max_inside threshold"),
    Component: {
        "scoring": Scoring,
        "votes": Maybe(VoteTable),
        "mixtures": Maybe(Mixtures),
        "verifier": Maybe(Verifier),
        "scout": Maybe(Scout),
        "template": Maybe(Template),
        "bulges": Maybe(Array),
    }
    | _all(float, "roundness mirror_turn"),
    Scoring: _all(float, "per_verifier per_vote offset per_match per_size usual_size"),
    VoteTable: {"weights": Array, "poses": Poses} | _all(float, "unit floor least_share"),
    Poses: {"shapes": Array, "orientations": Orientations},
    Orientations: {"count": int} | _all(float, "step period middle") | _all(bool, "between mirror"),
    Mixtures: {"gaussians": Array, "steps": int} | _all(float, "first_step max_growth"),
    Verifier: {
        "hog": PyramidHog,
        "svm": TableSvm,
        "moves": Array,
        "exact": Maybe(ExactSvm),
        "examiner": Maybe(Examiner),
    }
    | _all(float, "aspect scan_floor"),
    PyramidHog: {"bank": Array}
    | _all(int, "across down levels")
    | _all(float, "context cell_pixels leeway contrast_floor"),
    TableSvm: {"bias": float} | _all(Array, "knots slopes"),
    ExactSvm: {"bias": float} | _all(Array, "support coefficients scales"),
    Template: _all(float, "width height") | _all(Array, "points starts levels rules mix"),
    Scout: _all(float, "context contrast_floor per_vote likely depth")
    | _all(Array, "weights offsets limits looks")
    | {"machine": Maybe(KernelMachine), "coding": Maybe(Array)},
    Examiner: {"machine": KernelMachine}
    | _all(Array, "limits probing")
    | _all(float, "share floor settled")
    | _all(int, "steps looks"),
    KernelMachine: _all(Array, "projection scales origin landmarks weights offsets"),
}


def read(tree: Any, arrays: dict[str, Any]) -> Model:
    """The model that a header's tree describes. Its parts check their values and shapes."""
    return _build(Model, tree, "model", arrays)


def write(model: Model) -> tuple[Any, dict[str, Any]]:
    """The tree for the header, and the arrays, each under its path in that tree."""
    arrays: dict[str, Any] = {}
    return _flatten(model, "model", arrays), arrays


def _flatten(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, Array):
        arrays[name] = value
        return name
    if isinstance(value, tuple):
        return [_flatten(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    if fields := FIELDS.get(type(value)):
        return {key: _flatten(getattr(value, key), f"{name}.{key}", arrays) for key in fields}
    return value


def _build(kind: Any, value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(kind, Maybe):
        return None if value is None else _build(kind.kind, value, name, arrays)
    if isinstance(kind, Several):
        require(isinstance(value, list), f"{name} must be a list")
        return tuple(_build(kind.kind, part, f"{name}.{i}", arrays) for i, part in enumerate(value))
    if fields := FIELDS.get(kind):
        require(isinstance(value, dict) and set(value) == set(fields), f"{name} has wrong fields")
        return kind(
            **{key: _build(fields[key], value[key], f"{name}.{key}", arrays) for key in fields}
        )
    if kind in (int, float):
        require_number(name, value, -MAX_MAGNITUDE, MAX_MAGNITUDE, whole=kind is int)
        return kind(value)
    if kind is bool:
        require(isinstance(value, bool), f"{name} must be true or false")
        return value
    require(isinstance(value, str), f"{name} must be text")
    return value if kind is str else arrays.pop(value)
