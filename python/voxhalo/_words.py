"""A step's keywords as the words that the library parses, so that it alone judges them."""

from collections.abc import Sequence
from typing import Any

from ._errors import ArgumentError

# A string carries a unit, like "2vox" or "2.5ml".
Length = float | str
Lengths = Length | Sequence[Length]
Widths = int | Sequence[int]
Amount = float | str
Points = Sequence[float] | Sequence[Sequence[float]]
Sides = int | str | Sequence[int | str]


def _plain(value: Any) -> Any:
    """Arrays, tensors and their scalars, as lists and Python's numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _joined(value: Any) -> str:
    value = _plain(value)
    return ",".join(str(_plain(item)) for item in value) if _is_list(value) else str(value)


def option(name: str, value: Any) -> list[str]:
    return [] if value is None else [f"--{name}={_joined(value)}"]


def flag(name: str, value: bool) -> list[str]:
    return [f"--{name}"] if value else []


def points(name: str, value: Any) -> list[str]:
    """One point, or a list of them."""
    value = _plain(value)
    if _is_list(value) and (len(value) == 0 or _is_list(_plain(value[0]))):
        return [word for point in value for word in option(name, point)]
    return option(name, value)


def axes(name: str, value: Any) -> list[str]:
    """An axis in space may be given by its number, in place of i, j or k."""
    value = _plain(value)
    letters = []
    for item in value if _is_list(value) else [value]:
        if isinstance(item, int) and not 0 <= item <= 2:
            raise ArgumentError(f"`{name.replace('-', '_')}` counts axes from 0 to 2, not {item}")
        letters.append("ijk"[item] if isinstance(item, int) else item)
    return [] if value is None else option(name, letters)


def image(name: str, value: object) -> list[str]:
    """The image itself goes to the chain under the option's name."""
    return [] if value is None else [f"--{name}=@{name}"]
