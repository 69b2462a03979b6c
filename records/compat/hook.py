"""The import hook that serves `table.RENAMED`, with a `DeprecationWarning` for each old name."""

import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import takewhile
from types import ModuleType
from typing import Any

from records.compat.table import RENAMED

# Modules that still exist and have lost a name or a submodule, and modules that are gone.
_AFFECTED = {old.rpartition(":" if ":" in old else ".")[0] for old in RENAMED}


def _warn(old: str) -> None:
    message = f"{old} is deprecated; use {RENAMED[old]}.".replace(":", ".")
    if ".compat" in RENAMED[old]:
        message = f"{old.replace(':', '.')} is deprecated, and HighVRAM no longer uses it."
    # Python leaves its own import machinery out of the count, but not this file or `import_module`.
    callers = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())]
    counted = [name for name in callers if "importlib._bootstrap" not in name]
    ours = takewhile(lambda name: name in (__file__, import_module.__code__.co_filename), counted)
    warnings.warn(message, DeprecationWarning, stacklevel=len(list(ours)) + 1)


def _locate(module: str, name: str) -> tuple[ModuleType, str]:
    new_module, _, new_name = (RENAMED.get(f"{module}:{name}") or RENAMED[module]).partition(":")
    return import_module(new_module), new_name or name


class _ChangedModule(ModuleType):
    """A module that answers to its old names too."""

    def __getattr__(self, name: str) -> Any:
        if (submodule := f"{self.__name__}.{name}") in RENAMED:
            return import_module(submodule)
        if (old := f"{self.__name__}:{name}") in RENAMED:
            _warn(old)
        elif self.__name__ not in RENAMED or name.startswith("__"):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)
        return getattr(*_locate(self.__name__, name))

    def _holder(self, name: str) -> tuple[ModuleType, str] | None:
        is_own = name.startswith("__") or f"{self.__name__}.{name}" in RENAMED
        moved = self.__name__ in RENAMED or f"{self.__name__}:{name}" in RENAMED
        return _locate(self.__name__, name) if moved and not is_own else None

    # So that patching an old name changes what the code uses.
    def __setattr__(self, name: str, value: Any) -> None:
        ModuleType.__setattr__(*(self._holder(name) or (self, name)), value)

    def __delattr__(self, name: str) -> None:
        ModuleType.__delattr__(*(self._holder(name) or (self, name)))

    @property
    def __all__(self) -> list[str]:
        """For `import *`."""
        now = vars(import_module(RENAMED.get(self.__name__, self.__name__)))
        old = [name.partition(":")[2] for name in RENAMED if name.startswith(f"{self.__name__}:")]
        return [*now.get("__all__", (name for name in now if not name.startswith("_"))), *old]

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *(self.__all__ if self.__name__ in RENAMED else ())}]


class _MovedLoader(Loader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _ChangedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        _warn(module.__name__)
        new = import_module(RENAMED[module.__name__])
        module.__doc__, module.__file__ = new.__doc__, new.__file__


class _ChangedLoader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _ChangedModule(spec.name)


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in RENAMED:
            is_package = any(old.startswith(f"{name}.") for old in RENAMED)
            return ModuleSpec(name, _MovedLoader(), is_package=is_package)
        if name not in _AFFECTED or not (spec := PathFinder.find_spec(name, path)) or not spec.origin:
            return None
        spec.loader = _ChangedLoader(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
