"""Writing the surface of a mask."""

import os
from typing import Any

from typing_extensions import Unpack

from . import _keywords, _native
from ._errors import DataError
from ._frames import frames_of
from ._inputs import ImageLike, OpenInputs, check_keywords, parse_chain, source_of
from ._marks import mark_of
from ._native import Role
from ._read import Path
from ._session import Settings


def mesh(
    mask: ImageLike, path: Path, *, smooth: _keywords.Integer = 0, **settings: Unpack[Settings]
) -> dict[str, Any]:
    """Writes the closed surface of a mask as binary STL or PLY, whole or not at all.

    The vertices are in LPS millimetres, as 3D Slicer expects. A bare array has no position, so
    without `orientation` they are its indices times `spacing`, and a warning says so.

    Args:
        mask: One volume, in an array, an image or a file. It must not be empty.
        path: It ends with .stl or .ply. With {label} in its name, `mask` holds labels, and each
            gets a file.
        smooth: Passes of smoothing, which keeps the volume; 10 removes most of the voxels' steps.
        **settings: See `Settings`.

    Returns:
        triangles, area_mm2 and volume_ml, summed over the files.
    """
    check_keywords("mesh", settings, Settings.__optional_keys__)
    name = os.fsdecode(path)
    # The library would take a word that starts with two dashes for an option.
    operand = os.path.join(".", name) if name.startswith("--") else name
    words = ("mesh", operand, *_keywords.values("smooth", smooth))
    source, mark = source_of(mask, Role.labels), mark_of(mask)
    with (
        _keywords.keywords_in_errors(),
        OpenInputs([source], frames_of([source], settings), settings, exact=True) as (
            context,
            (first,),
        ),
    ):
        if (volumes := first.type_and_size()[1][3]) > 1:
            raise DataError(f"mesh: the image has {volumes} volumes; give one at a time")
        if mark and mark.holds_components:
            first.mark_components()
        figures = _native.results(context, parse_chain(context, words, first, {}, settings), first)
    return {**figures, "triangles": int(figures["triangles"])}
