"""Writing files."""

from . import _native
from ._call import ImageLike, placed, source_of
from ._errors import ArgumentError, DataError
from ._image import Geometry, same_space
from ._read import Path


def write(
    image: ImageLike, path: Path, *, like: ImageLike | None = None, threads: int | None = None
) -> None:
    """Writes NIfTI or PNG, whole or not at all. `read` then gives the same indices.

    A bare array's first index becomes i, which in a PNG is the column. Booleans are a mask.

    Args:
        image: An array or an image.
        path: It ends with .nii, .hdr or .img, each with or without .gz, or with .png, where {k}
            gives a file for each slice.
        like: An image or a file whose geometry a bare array is to have. Without it, the spacing
            is 1 and the file has no place in the world.
        threads: The default is all the cores that this process may use.
    """
    source = source_of(image)
    geometry = Geometry()
    if like is not None:
        grid = source_of(like)
        if source.geometry or not grid.geometry:
            raise ArgumentError("`like` gives a bare array the geometry of an image or a file")
        if not same_space(source.shape, grid.shape):
            raise DataError(
                f"the array's shape, {source.shape}, is not that of `like`, {grid.shape}"
            )
        geometry = grid.geometry
    source = source._replace(geometry=source.geometry or geometry)
    with placed([source], {"threads": threads}) as (context, (first,)):
        _native.write(context, first.image, path)
