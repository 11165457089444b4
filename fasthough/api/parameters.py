"""A detector's parameters, by scikit-learn's conventions and without importing it."""

import inspect
from dataclasses import asdict, replace
from typing import Any, Self

from fasthough.data.settings import VerifierSettings, VotingSettings
from fasthough.runtime.checks import require

SETTINGS: dict[str, Any] = {
    "voting_settings": VotingSettings,
    "verifier_settings": VerifierSettings,
}


class Parameters:
    """Each argument of `__init__` is kept, as it was given, in the attribute of its name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments; if `deep`, also the fields of any settings, as `voting_settings__c`."""
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for group, kind in SETTINGS.items():
            if deep and isinstance(params.get(group), kind):
                params |= {f"{group}__{key}": value for key, value in asdict(params[group]).items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set all of these or, if one is refused, none.

        Example:
            >>> from fasthough import Detector
            >>> Detector().set_params(voting_settings__words=256).voting_settings.words
            256
        """
        chosen = self.get_params(deep=False)
        nested: dict[str, dict[str, Any]] = {}
        for name, value in params.items():
            group, _, key = name.partition("__")
            require(group in chosen, f"{name!r} is not one of the parameters {', '.join(chosen)}")
            if name == group:
                chosen[name] = value
            else:
                require(group in SETTINGS, f"{name!r} is no parameter: {group} has no settings")
                nested.setdefault(group, {})[key] = value
        for group, changes in nested.items():  # together, as one field may limit another
            chosen[group] = _changed(group, chosen[group], changes)
        vars(self).update(chosen)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = self.get_params(deep=False).items()
        changed = (f"{name}={value!r}" for name, value in given if value != defaults[name].default)
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags  # only scikit-learn calls this

        return Tags(None, TargetTags(required=False), input_tags=InputTags(two_d_array=False))


def _changed(group: str, settings: Any, changes: dict[str, Any]) -> Any:
    kind = SETTINGS[group]
    require(settings is None or isinstance(settings, kind), f"not {kind.__name__}: {settings!r}")
    known = asdict(kind())
    for key, value in changes.items():
        require(key in known, f"{key!r} is not one of the {group} {', '.join(known)}")
        if isinstance(known[key], bool):
            require(value in (True, False), f"{key} must be True or False: {value!r}")
    return replace(settings or kind(), **changes)
