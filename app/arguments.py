"""The command line's words for files and params, as the engine takes them."""

import json
import re
from pathlib import Path
from typing import Any

from engine import InputError, registry
from engine.params import merged, nested


def files(study: str, arguments: list[str]) -> dict[str, Path]:
    """`[ROLE=]FILE` for each argument. A file with no role takes the study's first."""
    inputs = registry.find(study).inputs
    by_role = {}
    for argument in arguments:
        named = None if Path(argument).exists() else re.fullmatch(r"(\w+)=(.+)", argument)
        role, path = named.groups() if named else (inputs[0].role if inputs else "data", argument)
        if role in by_role:
            raise InputError(f"Two files are given as {role}. Say what each is for, as --data ROLE=FILE.")
        by_role[role] = Path(path)
    return by_role


def params(as_json: str, settings: list[str]) -> dict[str, Any]:
    try:
        given: object = json.loads(as_json)
    except json.JSONDecodeError as error:
        raise InputError(f"--params is not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InputError('--params must be a JSON object, such as {"history": 20}.')
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {setting!r}.")
        try:
            value = json.loads(text)
        except json.JSONDecodeError:
            value = text
        given = merged(given, nested(name.split("."), value))
    return given
