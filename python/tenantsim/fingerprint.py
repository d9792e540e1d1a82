"""Tells whether a rule has changed, so that a sweep never mixes the runs of two rules."""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType, FunctionType, MethodType, ModuleType


@cache
def _is_installed(module: str) -> bool:
    """Whether it is part of Python or of an installed package, and so not the code that is being worked on."""
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    package = module.partition(".")[0]
    folders = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    return package in (*sys.builtin_module_names, __package__) or (package != "__main__" and path.startswith(folders))


def _names_in(code: CodeType, operations: tuple[str, ...]) -> set[str]:
    inner = (_names_in(constant, operations) for constant in code.co_consts if isinstance(constant, CodeType))
    return {step.argval for step in dis.get_instructions(code) if step.opname in operations}.union(*inner)


def _globals_read(function: FunctionType) -> list[object]:
    """The values of the global names that it uses, and of the names that it may read from the user's modules."""
    names = sorted(_names_in(function.__code__, ("LOAD_GLOBAL", "LOAD_NAME")))
    attributes = sorted(_names_in(function.__code__, ("LOAD_ATTR", "LOAD_METHOD")))
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    opened = set()
    for value in values:  # It grows, for a module inside a package.
        if isinstance(value, ModuleType) and not _is_installed(value.__name__) and value not in opened:
            opened.add(value)
            values += [vars(value)[name] for name in attributes if name in vars(value)]
    return values


class _Contents:
    """Digests values without file names, line numbers and addresses, which differ from one process to the next."""

    def __init__(self, own_modules: set[str]) -> None:
        self._own_modules = own_modules
        self._digests: dict[int, tuple[object, str]] = {}  # Holding each value keeps its id from being used again.

    def of(self, value: object) -> str:
        if value is None or isinstance(value, (int, float, str, bytes)):
            return repr(value)
        if id(value) not in self._digests:
            self._digests[id(value)] = value, "itself"
            digests = [self.of(inner) for inner in self._inside(value)]
            text = repr(sorted(digests) if isinstance(value, (set, frozenset)) else digests)
            self._digests[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
        return self._digests[id(value)][1]

    def _is_foreign(self, value: object) -> bool:
        module = getattr(value, "__module__", None) or "builtins"
        return module not in self._own_modules and _is_installed(module)

    def _inside(self, value: object) -> Iterable[object]:
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, (type, FunctionType)) and self._is_foreign(value):
            return [value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)]
        if isinstance(value, type):
            members = vars(value).items()
            return [
                *value.__bases__,
                *(pair for pair in members if isinstance(pair[1], FunctionType) or not pair[0].startswith("__")),
            ]
        if isinstance(value, FunctionType):
            held = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, held, _globals_read(value)]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget]
        if hasattr(value, "__wrapped__"):  # A static or class method, or a cached function.
            return [value.__wrapped__]
        if isinstance(value, (dict, list, tuple, set, frozenset)):
            return value.items() if isinstance(value, dict) else value
        try:
            reduced = value.__reduce_ex__(4)  # What pickle would store.
        except Exception:  # A lock or an open file, which says nothing about the rule.
            return [type(value)]
        return (
            [reduced]
            if isinstance(reduced, str)
            else [list(part) if isinstance(part, Iterator) else part for part in reduced]
        )


def fingerprint(parts: list[object]) -> str:
    """A hash of the parts' methods and attributes, and of the functions, classes and global variables that those use.

    Code of installed packages counts by its name alone, except in the modules of the parts themselves.
    """
    return _Contents({part.__module__ for part in parts}).of(parts)
