"""Arrays that carry an `affine`, as MONAI's tensors and TorchIO's images do."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError
from ._geometry import Geometry, rows_of
from ._layout import Layout, file_layout
from ._libraries import library_of
from ._source import Source

# The signs that take MONAI's `space` to RAS. The long names are NRRD's.
_SPACES = {
    "ras": (1, 1, 1),
    "right-anterior-superior": (1, 1, 1),
    "las": (-1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
    "lps": (-1, -1, 1),
    "left-posterior-superior": (-1, -1, 1),
}
_MILLIMETRES = {1: 1000, 3: 0.001}  # in NIfTI's metre and micron
_MOST_COLOURS = 4
# The entries of a 4x4 affine that one of each size holds. A 3x3 affine is for a 2D image.
_ENTRIES = {3: np.ix_([0, 1, 3], [0, 1, 3]), 4: np.ix_(range(4), range(4))}


def carries_affine(given: Any) -> bool:
    if getattr(given, "affine", None) is None:
        return False
    return library_of(given).is_array(given) or hasattr(type(given), "set_data")


def _numbers(value: Any) -> NDArray[np.float64]:
    """The value may be on any device."""
    return np.array(value.tolist() if hasattr(value, "tolist") else value, float)


def _to_ras_millimetres(meta: Mapping[str, Any]) -> NDArray[np.float64]:
    """Returns the factor for each row of the affine. A batch has a list in place of each entry."""
    space = meta.get("space", "RAS")
    names = {str(each).lower() for each in (space if isinstance(space, list) else [space])}
    if len(names) > 1 or not names <= _SPACES.keys():
        raise ArgumentError(
            f"the affine is in the space {space}, and not RAS or LPS; give "
            "voxhalo.Image(plain_array, affine=...) with one in RAS millimetres"
        )
    # nibabel leaves the affine in the file's unit. ITK converts it, and gives the field as text.
    units = meta.get("xyzt_units")
    code = int(_numbers(units).flat[0]) & 7 if hasattr(units, "dtype") else 0
    return np.append(np.multiply(_SPACES[names.pop()], _MILLIMETRES.get(code, 1)), 1.0)[:, None]


class AffineArray(Source):
    """Its channels, and a batch's items, come before the axes in space."""

    has_channels = volumes_come_first = True

    def __init__(self, given: Any) -> None:
        self._given = given
        self._is_wrapper = self.keeps_class_axis = not library_of(given).is_array(given)
        super().__init__(given.data if self._is_wrapper else given)
        self.array = self.library.plain(self.array)
        meta = getattr(given, "meta", None)
        self._meta: Mapping[str, Any] = meta if isinstance(meta, Mapping) else {}
        self._affines = _numbers(given.affine)
        if self._affines.shape[-2:] not in ((3, 3), (4, 4)):
            raise ArgumentError(
                f"the array's `affine` has the shape {self._affines.shape}, and not 4x4 or 3x3"
            )
        self._to_ras = _to_ras_millimetres(self._meta)
        side = self._affines.shape[-1]
        first, *others = self._affines.reshape(-1, side, side)
        if not all(np.array_equal(first, other) for other in others):
            raise ArgumentError(
                "the items of the batch have different affines; give one at a time, as batch[0], "
                "or give batch.as_tensor() with `spacing` and volume_axis=(0, 1)"
            )
        affine = np.eye(4)
        affine[_ENTRIES[side]] = first
        if not (np.array_equal(affine, np.eye(4)) and self._defaults_to_identity()):
            self.geometry = Geometry(affine=rows_of(affine * self._to_ras))

    def _defaults_to_identity(self) -> bool:
        """MONAI and TorchIO fill that in where no file has said how the patient lies."""
        if self._is_wrapper:
            return not getattr(self._given, "path", None)
        return bool(self._meta) and "original_affine" not in self._meta

    def volume_axes(self) -> tuple[int, ...]:
        items = tuple(range(self._affines.ndim - 2))
        shape = self.shape[len(items) :]
        # MONAI records the file's sizes, and leaves its channels last until told to move them.
        recorded = np.atleast_1d(_numbers(self._meta.get("spatial_shape", ())))
        in_file = tuple(recorded[(0,) * (recorded.ndim - 1)].tolist())
        is_flat = self._affines.shape[-1] == 3 or len(shape) <= 2 + (len(in_file) == 2)
        dimensions = 2 if is_flat else 3
        fits_first, fits_last = shape[:dimensions] == in_file, shape[-dimensions:] == in_file
        if len(shape) == dimensions == 3 and not fits_first and shape[0] <= _MOST_COLOURS:
            if shape[0] > 1:
                raise self._refuse_axes(
                    "volume_axis=0 for channels of 2D, or volume_axis=() for 3D"
                )
            dimensions = 2
        channels = max(len(shape) - dimensions, 0)
        if channels and fits_first and fits_last and max(shape) > 1:
            raise self._refuse_axes("volume_axis=0 or volume_axis=-1")
        start = len(items) + (dimensions if fits_first else 0)
        return (*items, *range(start, start + channels))

    def _refuse_axes(self, choices: str) -> ArgumentError:
        return ArgumentError(
            f"the shape {self.shape} does not show which axis counts channels; give {choices}"
        )

    def place_result(
        self, context: _native.Context, given: _native.Image, result: _native.Image
    ) -> None:
        """A new spacing turns a filled-in identity into a position, which must keep the centre."""
        (old, _, _), (new, rows, _) = given.geometry(), result.geometry()
        if rows or old == new:
            return
        affine = np.diag([*new, 1.0])
        for image, spacing, sign in ((given, old, 1), (result, new, -1)):
            for axis, length in zip(image.index_order(), image.type_and_size()[1], strict=False):
                affine[axis, 3] += sign * spacing[axis] * (length - 1) / 2
        Geometry(affine=rows_of(affine)).apply_to(context, result, result.index_order())

    def rebuild(self, array: Any, layout: Layout, result: _native.Image, geometry: Geometry) -> Any:
        array = self.library.ordered_like(self.array, array)
        if self._is_wrapper:
            rebuilt = copy.copy(self._given)
            rebuilt.set_data(array)
        else:
            rebuilt = self.library.as_subclass(array, type(self._given))
            vars(rebuilt).update(copy.deepcopy(vars(self._given)))
        if geometry != (self.geometry or Geometry()):
            rebuilt.affine = self._as_own_affine(result, layout)
        if array.shape != self.shape and not self._is_wrapper:
            self._record_space(rebuilt, layout)
        return rebuilt

    def _as_own_affine(self, result: _native.Image, layout: Layout) -> Any:
        spacing, rows, _ = result.geometry()
        affine = np.reshape([*rows, 0, 0, 0, 1], (4, 4)) if rows else np.diag([*spacing, 1])
        stays_flat = layout.dimensions == 2 and not affine[2, [0, 1, 3]].any()
        side = self._affines.shape[-1] if stays_flat else 4
        own = (affine / self._to_ras)[_ENTRIES[side]]
        affines = np.broadcast_to(own, (*self._affines.shape[:-2], side, side))
        return library_of(self._given.affine).module.asarray(affines.copy())

    def _record_space(self, rebuilt: Any, layout: Layout) -> None:
        """Records the new grid as the original one, if the next call would mistake its axes."""
        with suppress(ArgumentError):
            if AffineArray(rebuilt).volume_axes() == layout.volume_axes:
                return
        space = np.tile(layout.space_of(rebuilt.shape), (*self._affines.shape[:-2], 1))
        meta = getattr(rebuilt, "meta", None) or {}
        rebuilt.meta = {**meta, "spatial_shape": space}
        if "original_affine" in meta or (self.geometry and not meta):
            rebuilt.meta["original_affine"] = _numbers(rebuilt.affine)

    def in_file_order(self) -> Any:
        """Returns a view that is indexed [i, j, k, volume], with no axis for a single channel."""
        layout = file_layout(self.shape, self.volume_axes())
        space, volumes = layout.space_of(self.shape), layout.volumes_of(self.shape)
        axes = (*layout.axes[::-1][: len(space)], *layout.volume_axes)
        array = self.library.permute(self.array, axes)
        return array.reshape(space if volumes == 1 else (*(*space, 1)[:3], volumes))
