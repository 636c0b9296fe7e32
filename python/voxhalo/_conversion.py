"""From an array's type to one that the library works in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import ArgumentError, note
from ._libraries import NumPy

INTEGER_TYPES = ("uint8", "int16", "uint16", "int32")
WORKING_TYPES = (*INTEGER_TYPES, "float32")


def first_type_holding(extent: tuple[float, float], candidates: Sequence[str]) -> str:
    for name in candidates:
        if np.iinfo(name).min <= extent[0] and extent[1] <= np.iinfo(name).max:
            return name
    note("the integers do not fit int32, and lose digits as float32, which keeps about 7")
    return "float32"


def working_voxels(library: NumPy, array: Any, name: str) -> Any:
    """An array of the named type, in C order and a working type; itself if it is so already."""
    if name in WORKING_TYPES:
        return library.dense(array, name)
    if name == "bool":
        array, name = library.bytes_of(array), "uint8"
    elif name == "int8":
        name = "int16"
    elif name in ("uint32", "int64", "uint64"):
        name = first_type_holding(library.extent(array), ["int32"])
    elif "float" in name:
        name = "float32"
    else:
        raise ArgumentError(f"an image holds real numbers or booleans, not {name}")
    return library.dense(array, name)
