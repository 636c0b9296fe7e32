"""nibabel's images as arguments and results. A caller who has one has imported nibabel already."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from . import _native
from ._conversion import INTEGER_TYPES, first_type_holding
from ._errors import ArgumentError
from ._geometry import Geometry, placement, rows_of
from ._layout import Layout
from ._source import Content, Source

# The fields of a NIfTI header that describe its grid.
_GRID_FIELDS = [
    *("xyzt_units", "toffset", "dim_info", "slice_start", "slice_end", "slice_code"),
    "slice_duration",
    *("pixdim", "qform_code", "sform_code", "srow_x", "srow_y", "srow_z"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
]


class Loaded(Protocol):
    """The declared result of nibabel.load, which has no shape."""

    @property
    def header(self) -> object: ...


def _is(image: object, module: str, name: str) -> bool:
    found = sys.modules.get(f"nibabel.{module}")
    return found is not None and isinstance(image, getattr(found, name))


def is_nibabel(image: object) -> bool:
    return _is(image, "spatialimages", "SpatialImage")


def _is_nifti(image: Any) -> bool:
    return _is(image, "nifti1", "Nifti1Pair")


def _voxels_of(image: Any) -> tuple[Any, tuple[float, float]]:
    """Returns the voxels with their slope and intercept. As in `read`, integers stay integers."""
    nibabel, voxels = sys.modules["nibabel"], image.dataobj
    if not nibabel.is_proxy(voxels):
        return np.asanyarray(voxels), (1, 0)
    # Its subclasses, and other formats' proxies, scale each slice or volume on its own.
    if type(voxels) is nibabel.arrayproxy.ArrayProxy and (voxels.slope, voxels.inter) != (1, 0):
        return voxels.get_unscaled(), (float(voxels.slope), float(voxels.inter))
    values = np.asanyarray(voxels)
    if values.dtype.name in INTEGER_TYPES or image.get_data_dtype().kind not in "iu":
        return values, (1, 0)
    name = first_type_holding((values.min(), values.max()), INTEGER_TYPES)
    is_whole = name and np.array_equal(values, np.trunc(values))
    return values.astype(name) if is_whole else values, (1, 0)


def _zooms(image: Any) -> Any:
    """nibabel takes a file's pixdim of 0 for 1 mm, where the library knows that it is missing."""
    zooms = image.header["pixdim"][1:4].copy()
    if 1 not in zooms or not sys.modules["nibabel"].is_proxy(image.dataobj):
        return zooms
    holder = image.file_map.get("header", image.file_map["image"])
    if holder.filename and os.path.isfile(holder.filename):
        with holder.get_prepare_fileobj() as file:
            stored = image.header_class(file.read(image.header.sizeof_hdr), check=False)
        zooms[(zooms == 1) & (stored["pixdim"][1:4] == 0)] = 0
    return zooms


def _header_of(image: Any, affine: Any) -> Any:
    """Returns the NIfTI or Analyze header that nibabel would save, with any edited affine."""
    header = type(image)(image.dataobj, affine, image.header).header
    # Without an sform, the zooms may be what was edited. The library refuses two spacings.
    if affine is None or not image.header["sform_code"] or _has_affine(image.header, affine):
        header["pixdim"][1:4] = _zooms(image)
    return header


def _affine_of(header: Any) -> Any:
    """This uses a copy, since nibabel 5.5 moves SPM's origin each time that it is asked."""
    return header.copy().get_best_affine()


def _has_affine(header: Any, affine: Any) -> bool:
    return bool(np.allclose(affine, _affine_of(header)))


def _geometry_of(image: Any) -> Geometry:
    if _is_nifti(image):
        return Geometry(header=_header_of(image, image.affine).binaryblock)
    affine = image.affine
    if _is(image, "analyze", "AnalyzeImage") and (
        affine is None or _has_affine(image.header, affine)
    ):
        # The affine is then nibabel's convention, which says nothing about this patient.
        return Geometry(header=_header_of(image, None).binaryblock)
    if affine is None:
        return Geometry().overridden([*image.header.get_zooms(), 1][:3], None, 3)
    return Geometry(affine=rows_of(affine))


def metadata_of(image: Any) -> bytes | None:
    """Returns a NIfTI header with its extensions, in which the library finds any label names."""
    if not _is_nifti(image):
        return None
    header, file = _header_of(image, None), io.BytesIO()
    header.set_data_offset(0)  # for nibabel to put it past the extensions
    header.write_to(file)
    return file.getvalue()


def _content_of(image: Any) -> Content:
    if not _is_nifti(image):
        return "values"
    intent, _, name = image.header.get_intent()
    return "labels" if intent == "label" else "mask" if name == "mask" else "values"


def _holds(header: Any, dtype: np.dtype[Any]) -> bool:
    nibabel = sys.modules["nibabel"]
    try:
        header.copy().set_data_dtype(dtype)
    except (nibabel.spatialimages.HeaderDataError, nibabel.freesurfer.mghformat.MGHError):
        return False
    return True


def _describe_values(header: Any, result: _native.Image) -> None:
    """Sets a NIfTI header's intent and label names, and clears what described the input."""
    content = result.content().name
    header.set_intent("label" if content == "labels" else "none")
    header["intent_name"] = "mask" if content == "mask" else ""
    header["descrip"] = header["aux_file"] = ""
    header["cal_min"] = header["cal_max"] = 0
    header.extensions.clear()
    if table := _native.label_extension(result):
        header.extensions.append(sys.modules["nibabel"].nifti1.Nifti1Extension(0, table))


def _set_nifti_grid(header: Any, stated: bytes | None, affine: Any, spacing: list[float]) -> None:
    """Copies the grid from the library's header. An image from another format has none."""
    source = sys.modules["nibabel"].Nifti2Header(stated, check=False)
    if stated is None:
        source["pixdim"][1:4] = spacing
        source.set_sform(affine, "unknown" if affine is None else "scanner")
        source.set_xyzt_units("mm")
    for field in _GRID_FIELDS:
        header[field] = source[field]
    # The library marks an orientation there that is only assumed.
    header["db_name" if "db_name" in header else "unused_str"] = source["unused_str"]


class NibabelSource(Source):
    geometry: Geometry
    takes_volume_axis = False

    def __init__(self, image: Any, needs_voxels: bool) -> None:
        if _is(image, "ecat", "EcatImage"):
            raise ArgumentError(
                "nibabel cannot make an ECAT image of other voxels, and only assumes its "
                "orientation; give voxhalo.Image(image.get_fdata(), spacing=..., orientation=...)"
            )
        numbers: Any = np.broadcast_to(np.uint8(0), image.shape)
        if needs_voxels:
            numbers, self.scaling = _voxels_of(image)
        super().__init__(numbers)
        self._given = image
        self.volumes_come_first = _is(image, "minc1", "Minc1Image")
        self.geometry, self.content = _geometry_of(image), _content_of(image)

    def volume_axes(self) -> tuple[int, ...] | None:
        if not self.volumes_come_first or len(self.shape) <= 3:
            return None
        axes = tuple(range(len(self.shape) - 3))
        names = getattr(getattr(self._given.dataobj, "minc_file", None), "_dim_names", ())
        if any(name.endswith("space") for name in names[: len(axes)]):
            raise ArgumentError(
                f"the MINC image's axes are {', '.join(names)}, but time must come first; give "
                "voxhalo.Image(array, affine=image.affine) with time moved to the last axis"
            )
        return axes

    def adapt_to(self, others: Sequence[Source]) -> None:
        """An image that was made with the affine that nibabel assumes for Analyze lies on it."""
        if _is_nifti(self._given) or self._given.affine is None or self._is_placed(self):
            return
        if any(map(self._is_placed, others)):
            self.geometry = Geometry(affine=rows_of(self._given.affine))

    @staticmethod
    def _is_placed(source: Source) -> bool:
        geometry = source.geometry or Geometry()
        return bool(geometry.affine or placement(geometry, source.shape[:3]).rows)

    def annotate(self, context: _native.Context, image: _native.Image, exact: bool) -> None:
        may_have_names = bool(getattr(self._given.header, "extensions", None))
        if (exact or may_have_names) and (metadata := metadata_of(self._given)):
            _native.set_metadata(context, image, metadata)

    def rebuild(self, array: Any, layout: Layout, result: _native.Image, geometry: Geometry) -> Any:
        given, kind = self._given, type(self._given)
        if _is_nifti(given):
            header = _header_of(given, given.affine)
        elif _is(given, "analyze", "AnalyzeImage") and self._has_new_form(result, geometry):
            # Analyze can store neither a new position, nor that the orientation is only assumed.
            kind = sys.modules["nibabel"].Nifti1Pair
            header = kind.header_class()
        else:
            header = given.header.copy()
        if array.shape != self.shape:
            header.set_data_shape(array.shape)
        affine = given.affine
        if geometry != self.geometry:
            affine = self._store_geometry(header, result, geometry)
        if not _holds(header, array.dtype):
            array = array.astype(np.int32)  # Analyze has no uint16.
        image = kind(array, affine, header)
        image.set_data_dtype(array.dtype)
        # nibabel's constructor has changed a pixdim of 0 to 1, and has moved SPM's origin.
        if _is(image, "spm99analyze", "Spm99AnalyzeImage"):
            image.header["origin"] = header["origin"]
        if _is_nifti(image):
            image.header["pixdim"][1:4] = header["pixdim"][1:4]
            _describe_values(image.header, result)
        return image

    def _is_new(self, geometry: Geometry) -> bool:
        """Whether the steps have changed the grid, beyond a given spacing or orientation."""
        return (geometry.header, geometry.affine) != (self.geometry.header, self.geometry.affine)

    def _has_new_form(self, result: _native.Image, geometry: Geometry) -> bool:
        """Whether the result has a NIfTI header with another position than the input's."""
        return bool(geometry.header and self._is_new(geometry) and result.geometry()[1])

    def _store_geometry(self, header: Any, result: _native.Image, geometry: Geometry) -> Any:
        """Puts the result's geometry into the header, and returns the affine that goes with it."""
        spacing, rows, stated = result.geometry()
        affine = np.reshape([*rows, 0, 0, 0, 1], (4, 4)) if rows else None
        has_new_place = geometry.orientation or self._is_new(geometry)
        if _is(header, "nifti1", "Nifti1Header"):
            _set_nifti_grid(header, stated, affine, spacing)
        elif rows and (has_new_place or geometry.affine):
            return affine
        else:
            zooms = header.get_zooms()
            header.set_zooms([*spacing, *zooms[3:]][: len(zooms)])
        is_placed = rows if has_new_place else self._given.affine is not None
        return _affine_of(header) if is_placed else None
