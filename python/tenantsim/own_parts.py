"""Makes the parts of `scheduler=` for each run, with `scheduler.plugin.parameters` as their arguments."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from tenantsim import _core
from tenantsim.fingerprint import fingerprint
from tenantsim.scheduling import Admission, Part, Placement, QueueOrder, VictimChoice

Given = Part | type[Part]
Scheduler = Given | Iterable[Given]
Maker = Callable[[dict[str, str]], dict[str, object]]

KINDS = (Admission, QueueOrder, Placement, VictimChoice)
NEEDED = {Placement: "place", VictimChoice: "rank"}
PARAMETERS = "scheduler.plugin.parameters"
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number, or a quantity such as 2h",
    "timedelta": "a time, such as 2h",
}


def _class_of(part: Given) -> type[Part]:
    return part if isinstance(part, type) else type(part)


def _check_class(own: type[Part]) -> None:
    kinds = [kind for kind in KINDS if issubclass(own, kind)]
    if not kinds:
        raise TypeError("a scheduler's parts must subclass Admission, QueueOrder, Placement or VictimChoice")
    if len(kinds) > 1:
        raise TypeError(f"{own.__name__} is of several kinds of part. Write a class for each, and pass a list of them")
    if not own._overridden():
        raise TypeError(f"{own.__name__} would change nothing. Give it one of: {', '.join(sorted(own._hooks()))}")
    if kinds[0] in NEEDED and NEEDED[kinds[0]] not in own._overridden():
        raise TypeError(f"{own.__name__} is a {kinds[0].__name__}, so it needs the method {NEEDED[kinds[0]]}")


def _arguments_of(part: Given) -> dict[str, inspect.Parameter]:
    declared = inspect.signature(_class_of(part)).parameters
    return {name: one for name, one in declared.items() if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)}


def _type_name(argument: inspect.Parameter) -> str:
    """Without an annotation, a default of 1 does not rule out 0.5."""
    stated = argument.annotation
    if stated is argument.empty:
        return "" if type(argument.default) is int else type(argument.default).__name__
    return (stated.__name__ if isinstance(stated, type) else str(stated)).removesuffix(" | None").rpartition(".")[2]


def _parsed(text: str, argument: inspect.Parameter) -> object:
    """Text becomes a value of the argument's type or, if that is not known, of the type that it looks like."""
    wanted = _type_name(argument)
    number, unit = _core.quantity(text) or (None, "")
    readings: dict[str, object] = {}
    if text.lower() in TRUTHS:
        readings["bool"] = TRUTHS[text.lower()]
    if number is not None:
        if number.is_integer() and unit != "s":
            readings["int"] = int(number)
        readings["float"] = number
        if unit == "s":
            readings["timedelta"] = timedelta(seconds=number)
    readings["str"] = text
    if wanted in EXPECTED and wanted not in readings:
        raise _core.InputError(f"{PARAMETERS}.{argument.name}: {text!r} does not fit. Write {EXPECTED[wanted]}.")
    return readings.get(wanted, next(iter(readings.values())))


def _configured(part: Given, parameters: Mapping[str, str]) -> Part:
    arguments = _arguments_of(part)
    values: dict[str, Any] = {
        name: _parsed(text, arguments[name]) for name, text in parameters.items() if name in arguments
    }
    name = _class_of(part).__name__
    if isinstance(part, type):
        for needed in (one.name for one in arguments.values() if one.default is one.empty and one.name not in values):
            raise _core.InputError(f"{PARAMETERS}.{needed}: it is missing, and {name} has no default for it. Set it.")
        return part(**values)
    if not values:
        return part
    if dataclasses.is_dataclass(part):
        return dataclasses.replace(part, **values)
    raise _core.InputError(
        f"{PARAMETERS}.{next(iter(values))}: this {name} has been made already, so it cannot take another value. "
        f"Pass the class itself, as scheduler={name}."
    )


class OwnParts:
    """The classes and objects of a `scheduler=`."""

    def __init__(self, scheduler: Scheduler | None, *, keeps_first: bool = False) -> None:
        is_list = isinstance(scheduler, Iterable) and not isinstance(scheduler, str)
        self._given: list[Any] = [] if scheduler is None else [*scheduler] if is_list else [scheduler]  # type: ignore[misc]
        self._keeps_first = keeps_first
        self.first: list[Part] = []
        for part in self._given:
            _check_class(_class_of(part))
        if len({part._role for part in self._given}) < len(self._given):
            raise ValueError("two of the scheduler's parts are of one kind. Give at most one of each kind")
        self._arguments = [name for part in self._given for name in _arguments_of(part)]

    def declared_in(self, settings: Mapping[str, Any] | None) -> dict[str, Any]:
        """Adds that the scenario has a plug-in. It then builds the topology for the parts to see, and a stored copy of
        it is refused without them."""
        stated = dict(settings or {})
        if self._given:
            stated.setdefault(PARAMETERS, {})  # An empty map keeps the entries that are there.
        return stated

    def refuse_bare_names(self, keys: Iterable[str]) -> None:
        for name in set(keys).intersection(self._arguments) - {"duration", "drain", "warmup"}:
            raise _core.InputError(f'{name}: this is an argument of the rule\'s class. Write "{PARAMETERS}.{name}".')

    def maker(self) -> Maker | None:
        return self._make if self._given else None

    def fingerprint(self) -> str:
        """A class that needs no arguments is made too, since its __init__ may read a file."""
        needs_none = (
            part for part in self._given if all(one.default is not one.empty for one in _arguments_of(part).values())
        )
        return fingerprint([*self._given, *(_configured(part, {}) for part in needs_none)]) if self._given else ""

    def _make(self, parameters: dict[str, str]) -> dict[str, object]:
        """New parts by role. Objects that the given parts share stay shared."""
        name = ", ".join(_class_of(part).__name__ for part in self._given)
        for unknown in sorted(parameters.keys() - self._arguments):
            fix = f"Use one of: {', '.join(self._arguments)}." if self._arguments else "Add it to the class's __init__."
            raise _core.InputError(f"{PARAMETERS}.{unknown}: {name} has no such argument. {fix}")
        parts = [_configured(part, parameters) for part in copy.deepcopy(self._given)]
        if self._keeps_first and not self.first:
            self.first = parts
        return {"name": name, **{part._role: part for part in parts}}
