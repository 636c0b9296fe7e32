"""Converts an array of any type to an image of a type that the library works in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentError
from ._layout import Layout
from ._libraries import NumPy
from ._source import Source

INTEGER_TYPES = ("uint8", "int16", "uint16", "int32")

_WIDE_INTEGERS = ("uint32", "int64", "uint64")
_WIDE_FLOATS = ("float64", "float128")
_WORKS_AS = {name: name for name in (*INTEGER_TYPES, "float32")} | {"int8": "int16"}
# The working type of any other may depend on its values.
FIXED_TYPES = frozenset([*_WORKS_AS, "bool"])
_CONTENTS = dict(_native.Content.__members__)
_ENCODINGS = dict(_native.Encoding.__members__)
_LABELS, _GRID_ONLY = _native.Role.labels, _native.Role.grid_only
_WHOLE_IN_FLOAT32 = 2**24
_LEAST_NORMAL_FLOAT32 = 2.0**-126


def first_type_holding(value_range: tuple[float, float], candidates: Sequence[str]) -> str | None:
    for name in candidates:
        if (
            np.iinfo(name).min <= float(value_range[0])
            and float(value_range[1]) <= np.iinfo(name).max
        ):
            return name
    return None


def is_narrow_float(name: str) -> bool:
    """Whether the type is less precise than float32, as float16 and bfloat16 are."""
    return "float" in name and name != "float32" and name not in _WIDE_FLOATS


def _only_loses_digits(array: Any) -> bool:
    """Whether float32 keeps every whole number, and turns nothing into 0 or infinity."""
    size = abs(array)
    return not ((size >= _WHOLE_IN_FLOAT32) | ((size > 0) & (size < _LEAST_NORMAL_FLOAT32))).any()


def _cast(library: NumPy, array: Any, name: str, exact: bool) -> Any:
    """Casts to a working type in C order, or returns None if the library must choose the type."""
    if name in _WORKS_AS:
        return library.dense(array, _WORKS_AS[name])
    if name == "bool":
        return library.dense(library.bytes_of(array), "uint8")
    if is_narrow_float(name):
        return library.dense(array, "float32")
    library.refuse_capture(array)
    if name in _WIDE_INTEGERS:
        fits = first_type_holding(library.value_range(array), ["int32"])
        return library.dense(array, fits) if fits else None
    stays_on_gpu = not exact and library.stream(array) and _only_loses_digits(array)
    return library.dense(array, "float32") if stays_on_gpu else None


def working_image(
    context: _native.Context, source: Source, layout: Layout, exact: bool
) -> _native.Image:
    """The voxels are copied only if they must be. With `exact`, it keeps what float32 rounds."""
    library, name = source.library, source.type_name
    if source.role is _GRID_ONLY:
        space = [source.shape[axis] for axis in layout.axes[::-1][: layout.dimensions]]
        return _native.grid(context, (*space, 1)[:3])
    is_labels = source.role is _LABELS
    if name not in _WORKS_AS and name not in ("bool", *_WIDE_INTEGERS) and "float" not in name:
        raise ArgumentError(f"an image holds real numbers or booleans, not {name}")
    array = layout.arrange(library, source.array)
    if source.holds_scores and name in _ENCODINGS and source.content == "values":
        bits = library.bits_of(library.dense(array, name))
        return _native.wrap_encoded(
            context, library.export(bits), layout.dimensions, _ENCODINGS[name]
        )
    content = _CONTENTS["mask" if name == "bool" else source.content]
    voxels = _cast(library, array, name, exact) if source.scaling == (1, 0) else None
    if voxels is None:
        numbers = library.to_host(library.dense(array, name))
        if name == "float128":
            numbers = numbers.astype(np.float64)
        return _native.convert(
            context, numbers, *source.scaling, is_labels, layout.dimensions, content
        )
    image = _native.wrap(context, library.export(voxels), layout.dimensions, content)
    if source.stored and (exact or is_labels):
        _native.set_stored_values(context, image, *source.stored)
    return image
