"""nibabel's images, in and out. nibabel is not imported here: whoever has one has done that."""

import sys
from typing import Any

import numpy as np

from ._conversion import INTEGER_TYPES, WORKING_TYPES, first_type_holding
from ._image import Content, Geometry, rows_of


def is_nibabel(image: object) -> bool:
    module = sys.modules.get("nibabel.spatialimages")
    return module is not None and isinstance(image, module.SpatialImage)


def _is_nifti(image: Any) -> bool:
    return isinstance(image, sys.modules["nibabel"].Nifti1Pair)


def voxels_of(image: Any) -> Any:
    """As in `read`, a file's integers stay integers, though nibabel scales them to floats."""
    values = np.asanyarray(image.dataobj)
    stored_as_integers = sys.modules["nibabel"].is_proxy(image.dataobj) and (
        image.get_data_dtype().kind in "iu"
    )
    is_working = values.dtype.name in WORKING_TYPES and values.dtype.kind != "f"
    if is_working or not stored_as_integers or not np.array_equal(values, np.trunc(values)):
        return values
    return values.astype(first_type_holding((values.min(), values.max()), INTEGER_TYPES))


def geometry_of(image: Any) -> Geometry:
    if _is_nifti(image):
        # A new image's header has caught up with the affine, which may have been edited.
        return Geometry(header=_on_grid_of(image, image.dataobj).header.binaryblock)
    return Geometry(affine=None if image.affine is None else rows_of(image.affine))


def content_of(image: Any) -> Content:
    if not _is_nifti(image):
        return "values"
    intent, _, name = image.header.get_intent()
    return "labels" if intent == "label" else "mask" if name == "mask" else "values"


def _on_grid_of(image: Any, array: Any) -> Any:
    return type(image)(array, image.affine, image.header)


def result_like(image: Any, array: Any, content: str) -> Any:
    """The header keeps its geometry, and loses what described the input's values."""
    result = _on_grid_of(image, array)
    result.set_data_dtype(array.dtype)
    if _is_nifti(image):
        header = result.header
        header.set_intent("label" if content == "labels" else "none")
        header["intent_name"] = "mask" if content == "mask" else ""
        header["descrip"] = header["aux_file"] = ""
        header["cal_min"] = header["cal_max"] = 0
        header.extensions.clear()
    return result
