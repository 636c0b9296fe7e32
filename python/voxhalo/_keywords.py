"""Turns a step's keywords into the words that the library parses, so that it alone checks them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
# A string that stands alone is the command's text, like "1,3-5,liver" or "10-11=1,liver=2".
Labels = Number | str | Iterable[Number | str | range] | NDArray[Any]
LabelMap = str | Mapping[Any, Number]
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


def _label_items(name: str, value: Any) -> Iterator[str]:
    """Yields each number, range and name as the library reads it."""
    value = _plain(value)
    if isinstance(value, str):
        yield re.sub(r"[,=\\]", r"\\\g<0>", value)
    elif isinstance(value, range) and value.step == 1 and value:
        yield f"{value[0]}-{value[-1]}"
    elif isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
        for item in value:
            yield from _label_items(name, item)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield str(value).removesuffix(".0")  # The labels of a float array are floats.
    else:
        raise ArgumentError(f"`{name}` takes the numbers and names of labels, not {value!r:.60}")


def _label_word(name: str, items: Iterable[str]) -> list[str]:
    if not (text := ",".join(items)):
        raise ArgumentError(f"`{name}` is empty; give at least one label")
    return [f"--{name}={text}"]


def labels(name: str, value: Any) -> list[str]:
    return _label_word(name, [value] if isinstance(value, str) else _label_items(name, value))


def label_map(name: str, value: Any) -> list[str]:
    """A key is a label, or a tuple or range of them."""
    if isinstance(value, str):
        return _label_word(name, [value])
    if not hasattr(value, "items"):
        raise ArgumentError(f'`{name}` takes a dictionary, like {{10: 1, "liver": 2}}')
    pairs = []
    for old, new in value.items():
        if _is_list(_plain(new)):
            raise ArgumentError(f"`{name}` goes from old labels to one new number, not to {new!r}")
        (number,) = _label_items(name, new)
        pairs += [f"{item}={number}" for item in _label_items(name, old)]
    return _label_word(name, pairs)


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


def name_keywords(error: ArgumentError | DataError) -> None:
    """Makes an error name a function's keywords, where the library names the command's options."""
    message = str(error)
    for pattern, replacement in _TRANSLATIONS:
        message = re.sub(pattern, replacement, message)
    error.args = (message,)


@contextmanager
def keywords_in_errors() -> Iterator[None]:
    try:
        yield
    except (ArgumentError, DataError) as error:
        name_keywords(error)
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
    (r"(?<=add )--per-label", "per_label=True"),
    (r"--kind (images|labels)", r'kind="\1"'),
    (r"`([a-z]+)( --[^`]+)`", lambda step: f"{step[1]}(..., {_assignments(step[2])})"),
    (r"`?(--interpolation (?:nearest|linear|cubic|labels))`?", lambda it: _assignments(it[1])),
    (
        r"--size (\d+),(\d+),(\d+) instead",
        r"size=(\1, \2, \3), in the image's index order, instead",
    ),
    (r"(?<!\S)--([a-z-]+)(?: (?:S|X,Y,Z|IMAGE)\b)?", _keyword),
]
