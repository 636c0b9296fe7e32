"""Writing files."""

from . import _native
from ._errors import ArgumentError
from ._frames import file_layouts, frames_of
from ._geometry import Geometry, require_place
from ._inputs import ImageLike, OpenInputs, source_of
from ._label_names import set_names
from ._read import Path
from ._session import Names, Settings


def write(
    image: ImageLike,
    path: Path,
    *,
    like: ImageLike | None = None,
    names: Names | None = None,
    threads: int | None = None,
) -> None:
    """Writes an image file, whole or not at all. `read` then gives the same indices.

    A bare array's first index becomes i, which in a PNG is the column. Booleans are a mask.

    Args:
        image: An array or an image.
        path: It ends with .nii, .hdr or .img, each with or without .gz; with .nrrd, .seg.nrrd,
            .nhdr, .mha or .mhd; or with .png, where {k} gives a file for each slice.
        like: An image or a file whose geometry a bare array is to have. Without it, the spacing
            is 1 and the file has no place in the world.
        names: Names for the labels, in place of the image's: a dictionary or a names file. Only
            NIfTI and NRRD hold them.
        threads: See `Settings`.
    """
    source = source_of(image)
    settings: Settings = {"threads": threads}
    if like is not None:
        grid = source_of(like)
        if not grid.geometry or not source.takes_volume_axis:
            raise ArgumentError("`like` gives an array the geometry of an image or a file")
        own, source.geometry = source.geometry, None
        layout, _ = file_layouts([source, grid], grid, None)
        require_place(own or Geometry(), grid.geometry, layout.space_of(source.shape))
        source.geometry = grid.geometry
        settings["volume_axis"] = layout.volume_axes
    source.geometry = source.geometry or Geometry()
    frames = frames_of([source], settings)
    with OpenInputs([source], frames, settings, exact=True) as (context, (first,)):
        if names is not None:
            set_names(context, first, names)
        _native.write(context, first, path)
