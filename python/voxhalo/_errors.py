"""Exceptions for the library's statuses, and warnings for its notes."""

import sys
import warnings


class Error(Exception):
    """Any failure that voxhalo reports."""


class ArgumentError(Error, ValueError):
    """Wrong for any image: an unknown step, an even median width."""


class DataError(Error, ValueError):
    """Wrong for this image: a seed outside it, a mask on another grid."""


class FileError(Error, OSError):
    """A file cannot be read, understood or written."""


class DeviceError(Error, RuntimeError):
    """There is no such GPU, or it failed."""


class OutOfMemoryError(Error, MemoryError):
    """Host or GPU memory ran out."""


class Note(UserWarning):
    """A remark that is no error, such as a conversion that lost digits."""


BY_STATUS = {1: ArgumentError, 2: DataError, 3: FileError, 4: DeviceError, 5: OutOfMemoryError}
_INNER_MODULES = ("voxhalo.", "contextlib")


def note(text: str) -> None:
    """Warns from the line that called into this package."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith(_INNER_MODULES):
        level += 1
    warnings.warn(text, Note, stacklevel=level)
