"""A fit's settings, which are the keys of a plant file."""

import json
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from . import _native

Settings = Mapping[str, Any] | str | PathLike[str] | None
"""The keys of a plant file, or its path."""


def settings_text(settings: Settings, overrides: Mapping[str, Any]) -> str:
    """The `settings` as JSON, with those `overrides` that are not None in place of their own."""
    keys = json.loads(_native.read_plant_file(settings)) if isinstance(settings, str | PathLike) else settings or {}
    given = {key: value for key, value in overrides.items() if value is not None}
    return json.dumps({key: _plain(value, key) for key, value in {**keys, **given}.items()})


def _plain(value: Any, key: str) -> Any:
    """The `value` of a `key`, in the types that a plant file has."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {inner: _plain(own, f"{key}.{inner}") for inner, own in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, key) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        raise ValueError(f"`{key}` must be a finite number")
    if not isinstance(value, str | int | float | None):
        raise TypeError(f'`{key}` is a {type(value).__name__}; write it as in a plant file, such as "15m" or 0.01')
    return value
