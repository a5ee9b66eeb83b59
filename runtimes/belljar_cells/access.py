"""What restricted code may not import or touch, and the guards for what only shows at run time."""

from __future__ import annotations

import builtins
import sys
from operator import attrgetter, methodcaller
from sys import _getframe
from types import BuiltinFunctionType, ModuleType

from belljar_cells.refusals import Blocked, refuse, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STANDARD_MODULES = _words(
    "math random string re json datetime collections itertools functools operator statistics decimal fractions csv"
    " dataclasses enum uuid typing base64 hashlib textwrap time cmath bisect heapq"
)
OPTIONAL_MODULES = _words("numpy pandas scipy")
# __future__ is syntax rather than a library.
MODULES = STANDARD_MODULES | OPTIONAL_MODULES | {"__future__"}

FUNCTIONS = _words("open eval exec compile __import__ breakpoint")
NAMES = FUNCTIONS | _words("__builtins__ __loader__ __spec__")
ATTRIBUTES = _words(
    "__class__ __bases__ __base__ __mro__ __subclasses__ __globals__ __builtins__ __code__ __closure__ __import__"
    " __loader__ __spec__ gi_frame gi_code cr_frame cr_code ag_frame ag_code tb_frame f_globals f_builtins"
)
# The names under which a library may hold another module. Python 3.9 has no list of its own.
_MODULE_NAMES = (
    _words(
        "os sys io builtins bltns subprocess socket shutil pathlib importlib inspect types codecs ctypes pickle"
        " platform posix tempfile threading warnings gc mmap signal urllib copyreg contextlib abc keyword struct self"
    )
    | getattr(sys, "stdlib_module_names", frozenset())
) - MODULES
_FUNCTION_NAMES = {getattr(builtins, name): name for name in FUNCTIONS}


def not_available(what: str, advice: str = "") -> Blocked:
    return Blocked(f"{what} is not available in restricted mode{advice and '; '}{advice}")


def blocked_attribute(name: str) -> Blocked:
    return not_available(f"The attribute {name}", "type(x) is" if name == "__class__" else "")


def is_importable(module: str) -> bool:
    return module.partition(".")[0] in MODULES


def may_lead_out(attribute: str) -> bool:
    """Whether the value must be looked at: `uuid.os` is a module, but `table.os` is a column."""
    return attribute.strip("_") in _MODULE_NAMES or attribute in FUNCTIONS


def objection_to(value: Any) -> Blocked | None:
    if type(value) is BuiltinFunctionType and value in _FUNCTION_NAMES:
        return not_available(f"{_FUNCTION_NAMES[value]}()")
    if issubclass(type(value), ModuleType) and not is_importable(name := vars(value).get("__name__", "")):
        return not_available(f"The module {name}")
    return None


def objection_to_dict_of(owner: Any) -> Blocked | None:
    """That of a module or a library's class holds what the other rules refuse."""
    if issubclass(type(owner), ModuleType) or (issubclass(type(owner), type) and owner.__module__ != "__main__"):
        return not_available(f"The __dict__ of {owner.__name__}")
    return None


def reached(value: object) -> Any:
    if state.restricted and (objection := objection_to(value)):
        refuse(objection)
    return value


def dict_owner(owner: object) -> Any:
    if state.restricted and (objection := objection_to_dict_of(owner)):
        refuse(objection)
    return owner


def by_name(function: Callable[..., object]) -> Callable[..., object]:
    """Guards getattr or its like: a function whose first or second argument names an attribute."""
    position = slice(1, 2) if function in (getattr, setattr, delattr) else slice(-1, None)

    def guarded(*arguments: Any, **options: object) -> object:
        name = _checked(*arguments[position])
        if name == "__dict__":
            dict_owner(arguments[0] if len(arguments) > 1 else getattr(function, "__self__", None))
        value = function(*arguments, **options)
        return by_name(value) if name == "__getattribute__" and callable(value) else reached(value)

    if not state.restricted:
        return function
    guarded.__name__ = guarded.__qualname__ = getattr(function, "__name__", "getattr")
    return guarded


def _checked(name: object = None) -> str:
    plain = str.__str__(name) if isinstance(name, str) else ""
    if state.restricted and plain in ATTRIBUTES:
        refuse(blocked_attribute(plain))
    return plain


def guarded_vars(*arguments: object) -> object:
    return vars(*map(dict_owner, arguments)) if arguments else _getframe(1).f_locals


class _Getter:
    def __init__(self, paths: list[list[str]]) -> None:
        self.paths = paths

    def __call__(self, owner: object) -> object:
        values = []
        for path in self.paths:
            value = owner
            for name in path:
                value = by_name(getattr)(value, name)
            values.append(value)
        return tuple(values) if len(values) > 1 else values[0]


def guarded_attrgetter(*names: str) -> object:
    getter = attrgetter(*names)
    paths = [list(map(_checked, str.split(name, "."))) for name in names]
    doubtful = any(may_lead_out(name) or name in ("__dict__", "__getattribute__") for path in paths for name in path)
    return _Getter(paths) if doubtful else getter


def guarded_methodcaller(*arguments: Any, **options: object) -> object:
    if _checked(*arguments[:1]) == "__getattribute__":
        _checked(arguments[-1])
    return methodcaller(*arguments, **options)


def after_star_import() -> None:
    """A module without __all__ hands over its own imports too."""
    namespace = _getframe(1).f_globals
    for name, value in list(namespace.items()):
        if name != "__builtins__" and objection_to(value):
            del namespace[name]
