"""Turns a step's keywords into the words that the library parses, so that it alone checks them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError, DataError

Number = float | np.floating[Any] | np.integer[Any]
Integer = int | np.integer[Any]
Numbers = Sequence[Number] | NDArray[Any]
NumberList = Number | Numbers
# A string carries a unit, like "2vox", "2.5ml" or "99.5%".
Amount = Number | str
Bound = Number | str
Lengths = Number | str | Sequence[Number | str] | NDArray[Any]
Integers = Integer | Sequence[Integer] | NDArray[Any]
Points = Numbers | Sequence[Numbers]
Sides = int | str | Sequence[int | str]
# A name like "int16", or the dtype of NumPy, CuPy or PyTorch.
VoxelType = object

_SCALARS = (int, float, str)


def _plain(value: Any) -> Any:
    """Converts arrays, tensors and their scalars to lists and Python's numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _is_file(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _joined(value: Any) -> str:
    if type(value) in _SCALARS:
        return str(value)
    value = _plain(value)
    return ",".join(map(_joined, value)) if _is_list(value) else str(value)


def values(name: str, value: Any) -> list[str]:
    if getattr(value, "ndim", 0) > 1:
        raise ArgumentError(f"`{name.replace('-', '_')}` takes numbers, not a footprint or a table")
    return [f"--{name}={_joined(value)}"]


def number_list(name: str, value: Any) -> list[str]:
    """An empty list is the same as none."""
    value = value if getattr(value, "ndim", 0) > 1 else _plain(value)
    return [] if _is_list(value) and len(value) == 0 else values(name, value)


def flag(name: str, value: Any) -> list[str]:
    return [f"--{name}"] if value else []


def points(name: str, value: Any) -> list[str]:
    """The value is one point, or a list of points."""
    if isinstance(value, tuple) and value and getattr(value[0], "ndim", 0) > 0:
        raise ArgumentError(
            f"`{name.replace('-', '_')}` takes a list of points, as from argwhere, and not a tuple "
            "of arrays, as from where"
        )
    value = _plain(value)
    if _is_list(value) and (len(value) == 0 or _is_list(_plain(value[0]))):
        return [word for point in value for word in values(name, point)]
    return values(name, value)


def axes(name: str, value: Any) -> list[str]:
    """An axis in space may be given by its number, in place of i, j or k."""
    value = _plain(value)
    letters = []
    for item in map(_plain, value) if _is_list(value) else [value]:
        if isinstance(item, bool) or (isinstance(item, int) and not 0 <= item <= 2):
            raise ArgumentError(f"`{name.replace('-', '_')}` counts axes from 0 to 2, not {item}")
        letters.append("ijk"[item] if isinstance(item, int) else item)
    return values(name, letters)


def voxel_type(name: str, value: Any) -> list[str]:
    is_numpy = isinstance(value, np.dtype) or (
        isinstance(value, type) and issubclass(value, np.generic)
    )
    return values(name, np.dtype(value).name if is_numpy else str(value).removeprefix("torch."))


def argument(name: str, value: Any) -> list[str]:
    """The image itself goes to the chain, under the option's name."""
    return [f"--{name}=@{name}"]


def grid(name: str, value: Any) -> list[str]:
    """A file is left to the library, which reads only its header."""
    return [f"--{name}={os.path.join('.', value)}"] if _is_file(value) else argument(name, value)


def operand(name: str, value: Any) -> list[str]:
    return [f"@{name}"]


# For each option: one of the functions above, its name and its value, which is None if not given.
Options = Sequence[tuple[Callable[[str, Any], list[str]], str, Any]]


def step_words(step: str, options: Options) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Returns the step's words, and the images that they name."""
    words, images = [step], {}
    for convert, name, value in options:
        if value is not None:
            words += convert(name, value)
            if (
                convert is argument
                or convert is operand
                or (convert is grid and not _is_file(value))
            ):
                images[name] = value
    return tuple(words), images


@contextmanager
def keywords_in_errors() -> Iterator[None]:
    """Makes errors name a function's keywords, where the library names the command's options."""
    try:
        yield
    except (ArgumentError, DataError) as error:
        message = str(error)
        for pattern, replacement in _TRANSLATIONS:
            message = re.sub(pattern, replacement, message)
        error.args = (message,)
        raise


def _keyword(option: re.Match[str]) -> str:
    return f"`{option[1].replace('-', '_')}`"


def _assignments(options: str) -> str:
    """Turns "--lower 0.5 --type int16" into keywords. A placeholder in capitals stays as it is."""
    keywords = []
    for option in options.split("--")[1:]:
        name, _, value = option.strip().partition(" ")
        text = value if re.fullmatch(r"[-+.\deA-Z]+", value) else f'"{value}"' if value else "True"
        keywords.append(f"{name.replace('-', '_')}={text}")
    return ", ".join(keywords)


_TRANSLATIONS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (
        r"name the image with `as NAME`, and put `resample --like @NAME(.*?)` after .*? the other",
        r"put it on that grid with `resample --like IMAGE\1`",
    ),
    (
        r"name the other image with `as NAME`, and put (`resample .*?`) before this step",
        r"put the first image on the other's grid with \1",
    ),
    (r"--like @NAME", "--like IMAGE"),
    (r"`([a-z]+)( --[^`]+)`", lambda step: f"{step[1]}(..., {_assignments(step[2])})"),
    (r"`?(--interpolation (?:nearest|linear|cubic|labels))`?", lambda it: _assignments(it[1])),
    (
        r"--size (\d+),(\d+),(\d+) instead",
        r"size=(\1, \2, \3), in the image's index order, instead",
    ),
    (r"(?<!\S)--([a-z-]+)(?: (?:S|X,Y,Z|IMAGE)\b)?", _keyword),
]
