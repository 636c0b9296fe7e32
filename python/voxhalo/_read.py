"""Reading files."""

import operator
import os
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._errors import ArgumentError
from ._image import Content, Geometry, Image, three_lengths
from ._session import Session

Path = str | os.PathLike[str]


def read(
    path: Path,
    *,
    volume: int | None = None,
    spacing: ArrayLike | None = None,
    labels: bool = False,
    threads: int | None = None,
) -> Image:
    """Reads NIfTI, Analyze, PNG or a folder of PNG slices, with the values that the command sees.

    The array is in Fortran order and indexed [i, j, k], as nibabel's is. For a PNG that is
    [column, row].

    Args:
        path: The format is told by the content.
        volume: One volume of a 4D file, from 0. The default is all.
        spacing: Millimetres between voxels, in place of the file's.
        labels: The file is a mask or labels, so a coloured palette gives its indices.
        threads: The default is all the cores that this process may use.
    """
    if volume is not None and volume < 0:
        raise ArgumentError(f"volumes count from 0, not {volume}")
    which = -1 if volume is None else operator.index(volume)
    lengths = (0.0, 0.0, 0.0) if spacing is None else three_lengths(spacing, 2)
    if spacing is not None and np.size(spacing) == 2:
        lengths = (*lengths[:2], 0.0)  # which keeps the file's
    # A context that is kept would hold on to the voxels' memory once they are dropped.
    with Session({"threads": threads}, keep=False) as context:
        found = _native.read(context, path, bool(labels), which, lengths)
    array = found.voxels().T
    while array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    image = Image(array, content=cast(Content, found.content().name))
    found_spacing, affine, header = found.geometry()
    image._spacing = tuple(found_spacing)
    # A spacing that is only the header's own must not hide that the header contradicts it.
    override = None if header and spacing is None else image._spacing
    image._geometry = Geometry(override, header, tuple(affine) if affine else None)
    return image
