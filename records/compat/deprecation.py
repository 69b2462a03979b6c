"""For the old names that an import hook cannot serve: those of methods and attributes."""

import warnings
from typing import Any


def deprecated(old: str, new: str) -> None:
    warnings.warn(f"{old} is deprecated; use {new}.", DeprecationWarning, stacklevel=3)


def renamed_attribute(new: str) -> Any:
    """Assign this to the attribute's old name, in the class."""

    def read(instance: object) -> Any:
        deprecated(f"This name of {type(instance).__name__}.{new}", new)
        return getattr(instance, new)

    def write(instance: object, value: Any) -> None:
        deprecated(f"This name of {type(instance).__name__}.{new}", new)
        setattr(instance, new, value)

    return property(read, write)
