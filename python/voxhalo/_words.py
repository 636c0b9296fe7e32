"""A step's keywords as the words that the library parses, so that it alone judges them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Number = float | np.floating[Any] | np.integer[Any]
Integer = int | np.integer[Any]
Numbers = Sequence[Number] | NDArray[Any]
# A string carries a unit, like "2vox" or "2.5ml".
Amount = Number | str
Lengths = Number | str | Sequence[Number | str] | NDArray[Any]
Widths = Integer | Sequence[Integer] | NDArray[Any]
Points = Numbers | Sequence[Numbers]
Sides = int | str | Sequence[int | str]

_SCALARS = (int, float, str)


def _plain(value: Any) -> Any:
    """Arrays, tensors and their scalars, as lists and Python's numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _joined(value: Any) -> str:
    if type(value) in _SCALARS:
        return str(value)
    value = _plain(value)
    return ",".join(map(_joined, value)) if _is_list(value) else str(value)


def values(name: str, value: Any) -> list[str]:
    if getattr(value, "ndim", 0) > 1:
        raise ArgumentError(f"`{name.replace('-', '_')}` takes numbers, not a footprint or a table")
    return [f"--{name}={_joined(value)}"]


def flag(name: str, value: Any) -> list[str]:
    return [f"--{name}"] if value else []


def points(name: str, value: Any) -> list[str]:
    """One point, or a list of them."""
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


def argument(name: str, value: Any) -> list[str]:
    """The image itself goes to the chain, under the option's name."""
    return [f"--{name}=@{name}"]


def operand(name: str, value: Any) -> list[str]:
    return [f"@{name}"]


# For each option: one of the functions above, its name and its value, which is None if not given.
Options = Sequence[tuple[Callable[[str, Any], list[str]], str, Any]]


def spell(step: str, options: Options) -> tuple[list[str], dict[str, Any]]:
    """The step's words, and the images that they name."""
    words, images = [step], {}
    for speller, name, value in options:
        if value is not None:
            words += speller(name, value)
            if speller is argument or speller is operand:
                images[name] = value
    return words, images
