"""Filters and segments CT and MRI images, with the same bits on the CPU and on a GPU.

Each step is a function. It takes a NumPy or CuPy array, a PyTorch tensor, a nibabel or SimpleITK
image or an `Image`, and returns a new one of the same kind. Seeds and per-axis options follow the
array's own index order:

    ct = voxhalo.read("ct.nii.gz")
    lungs = voxhalo.grow(voxhalo.median(ct), seed=(6, 35, 108), lower=-1100, upper=-500)
    voxhalo.write(lungs, "lungs.nii.gz")
"""

from . import _native, _steps
from ._chains import halo, recipe, run
from ._errors import (
    ArgumentError,
    DataError,
    DeviceError,
    Error,
    FileError,
    Note,
    OutOfMemoryError,
)
from ._image import Image
from ._inputs import ImageLike
from ._label_names import LabelNames
from ._measure import compare, stats
from ._mesh import mesh
from ._read import list_series, read
from ._session import Settings, StepSettings, release_memory
from ._steps import *  # noqa: F403
from ._write import write

__version__ = _native.version
__all__ = [
    "ArgumentError",
    "DataError",
    "DeviceError",
    "Error",
    "FileError",
    "Image",
    "LabelNames",
    "Note",
    "OutOfMemoryError",
    "Settings",
    "StepSettings",
    "compare",
    "halo",
    "list_series",
    "mesh",
    "read",
    "recipe",
    "release_memory",
    "run",
    "stats",
    "write",
]
__all__ += _steps.__all__

# Tracebacks, help and pickles then hold the names that will last.
for _name in __all__:
    globals()[_name].__module__ = __name__
__all__ += ["ImageLike"]
