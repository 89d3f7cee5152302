"""The `methods` param of every study: built-in names, installed methods, and functions passed from Python.

Code arrives only as a Python object or from an installed package. Text is only ever looked up as a name.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Annotated, Any

from pydantic import Field, GetJsonSchemaHandler, PlainSerializer, PlainValidator

from engine import wording
from engine.ersatz.methods import METHODS, Method
from engine.ersatz.own_code import OwnMethod, complaint
from engine.params import Control, Params

__all__ = ["MethodList", "MethodParams", "OwnMethod", "available_methods", "is_own", "method_named", "methods_field"]

GROUP = "tailwise.methods"


class OwnName(str):
    """The name of a firm's own method. It carries the code, and is recorded as plain text."""

    own: OwnMethod


def available_methods() -> dict[str, Method]:
    """Every method that can be chosen by name. No installed package is imported until its method is chosen."""
    return METHODS | {name: _as_method(own) for name, own in _installed().items()}


def installed_versions() -> dict[str, str]:
    return {f"method {name}": own.version for name, own in _installed().items()}


def method_named(name: str) -> Method:
    """The method behind an item of a `MethodList`, or behind any available name."""
    return METHODS.get(name) or _as_method(name.own if isinstance(name, OwnName) else _installed()[name])


def is_own(method: Method) -> bool:
    return isinstance(method.fit, OwnMethod)


def _as_method(own: OwnMethod) -> Method:
    words = own.name.replace("_", " ")
    return Method(wording.sentence_case(words), words, own, None, positive=False, mean_multiple=None)


def _plain(name: str) -> str:
    """A name that is safe in a finding's id and in an address."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:60]


@cache
def _installed() -> dict[str, OwnMethod]:
    found = {_plain(point.name): point for point in entry_points(group=GROUP)}
    return {
        name: OwnMethod(_Installed(point), name, f"{point.dist.name} {point.dist.version}" if point.dist else "")
        for name, point in sorted(found.items())
        if name and name not in METHODS
    }


class _Installed:
    """An entry point's function, imported on first use. Workers import their own."""

    def __init__(self, point: EntryPoint) -> None:
        self.target = point.value

    def load(self) -> Any:
        return _load(self.target)

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)


@cache
def _load(target: str) -> Any:
    loaded = EntryPoint("", target, GROUP).load()
    return loaded.function if isinstance(loaded, OwnMethod) else loaded


def _by_name(name: str) -> OwnMethod:
    if name not in _installed():
        raise ValueError(f"there is no method called {name[:60]!r}. The methods are {', '.join(available_methods())}")
    own = _installed()[name]
    assert isinstance(own.function, _Installed)
    try:
        own.function.load()
    except (Exception, SystemExit) as error:
        raise ValueError(f"the installed method {name} ({own.version}) cannot be loaded: {complaint(error)}") from error
    return own


def _passed(given: Any, earlier: list[str]) -> OwnMethod:
    """A function, under a name that no other method has."""
    own = given if isinstance(given, OwnMethod) else OwnMethod(given)
    if not callable(own.function):
        raise ValueError("each method must be a name or, from Python, a function")
    stem = _plain(own.name or own.function_name) or "custom"
    name = stem = f"custom_{stem}" if stem in available_methods() else stem
    copies = 1
    while name in earlier:
        name = f"{stem}_{(copies := copies + 1)}"
    return OwnMethod(own.function, name, str(own.version) or own.digest())


def _chosen(given: Any) -> list[str]:
    if not isinstance(given, list | tuple | None):
        raise ValueError("it must be a list")
    names: list[str] = []
    for item in given or ():
        if not (isinstance(item, OwnName) or (isinstance(item, str) and item in METHODS)):
            own = _by_name(item) if isinstance(item, str) else _passed(item, names)
            item = OwnName(own.name)
            item.own = own
        names.append(item)
    return list(dict.fromkeys(names))


class _Titles(Mapping[str, str]):
    """Looked up when a form is drawn, so that importing a study scans no packages."""

    def __getitem__(self, name: str) -> str:
        return method_named(name).title

    def __iter__(self) -> Iterator[str]:
        return iter(available_methods())

    def __len__(self) -> int:
        return len(available_methods())

    def __get_pydantic_json_schema__(self, _schema: Any, _handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"type": "array", "items": {"type": "string", "enum": list(self)}}


# Names, each once, in the order given. None is the empty list.
MethodList = Annotated[
    list[str],
    PlainValidator(_chosen),
    PlainSerializer(lambda names: [str(name) for name in names], return_type=list[str]),
    _Titles(),
    Control(labels=_Titles()),
]


class MethodParams(Params):
    """The params of a study of fitting methods. It declares `methods: MethodList = methods_field()`."""

    def method(self, name: str) -> Method:
        """One of this run's methods, by its name in a table."""
        return method_named(next((chosen for chosen in self._names() if chosen == name), name))

    def the_method(self, name: str) -> str:
        """Such as "the plug-in method". A firm's own name for one may be any words, so it is quoted."""
        method = self.method(name)
        return f"the method “{method.name_in_text}”" if is_own(method) else f"the {method.name_in_text} method"

    def software(self) -> dict[str, str]:
        return {f"method {name}": name.own.version for name in self._names() if isinstance(name, OwnName)}

    def _names(self) -> list[str]:
        return getattr(self, "methods", None) or []


def methods_field(if_blank: str = "Leave blank for the usual ones.") -> Any:
    return Field(
        [],
        validate_default=True,
        title="Fitting methods",
        description=f"The first listed is the one in use, and the rest are for comparison. {if_blank}",
    )
