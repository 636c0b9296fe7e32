"""An array with the geometry that places it."""

from typing import Any, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._affine_arrays import AffineArray, carries_affine
from ._errors import ArgumentError, DataError
from ._geometry import Geometry, placement, require_place, rows_of, same_space
from ._label_names import LabelNames, names_of, set_names
from ._layout import Layout, file_layout
from ._session import Names
from ._source import Content, Source, Stored


class Image:
    """Voxels indexed [i, j], [i, j, k] or [i, j, k, volume], with their place in the world.

    `read` gives one, and steps give one back for one. It can be pickled.

    Args:
        array: A NumPy or CuPy array or a PyTorch tensor. It is not copied. One with an `affine`,
            like MONAI's, brings that along, and its channels become the last axis.
        spacing: Millimetres between voxels. The default follows the affine, or is 1.
        orientation: Where i, j and k point, like "LPS", for an image without an affine.
        affine: The 4x4 matrix from (i, j, k, 1) to RAS millimetres.
        content: How the voxels are stored: a mask is 0 and 255 in a PNG.
        names: The names of its labels, as a dictionary like {1: "liver"} or a names file.
    """

    # `read` sets these for `write` and `compare`. No result inherits them.
    _metadata: bytes | None = None
    _stored: Stored | None = None
    _why_no_labels: str | None = None

    def __init__(
        self,
        array: Any,
        *,
        spacing: ArrayLike | None = None,
        orientation: str | None = None,
        affine: ArrayLike | None = None,
        content: Content = "values",
        names: Names | None = None,
    ) -> None:
        if content not in get_args(Content):
            raise ArgumentError(f"content cannot be {content!r}; choose from {get_args(Content)}")
        if carries_affine(array):
            source = AffineArray(array)
            self._array, geometry = source.in_file_order(), source.geometry or Geometry()
        else:
            self._array, geometry = Source(array).array, Geometry()
        if affine is not None:
            geometry = Geometry(affine=rows_of(affine))
        self._content, self._names = content, LabelNames(names)
        self._place(geometry.overridden(spacing, orientation, file_layout(self.shape).dimensions))

    def _place(self, geometry: Geometry) -> None:
        if geometry != Geometry():
            placement(geometry, self.shape[:3])  # This refuses a wrong geometry at once.
        self._geometry = geometry

    @property
    def array(self) -> Any:
        """The voxels, without a copy. `array[seed]` is a seed's value."""
        return self._array

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._array.shape)

    @property
    def dtype(self) -> Any:
        return self._array.dtype

    @property
    def spacing(self) -> tuple[float, ...]:
        """Millimetres between voxels along i, j and k."""
        return placement(self._geometry, self.shape[:3]).spacing

    @property
    def affine(self) -> NDArray[np.float64] | None:
        """From (i, j, k, 1) to RAS millimetres, or None if the image has no place in the world."""
        return placement(self._geometry, self.shape[:3]).affine

    @property
    def content(self) -> Content:
        return self._content

    @property
    def names(self) -> LabelNames:
        """A dictionary from labels to names. Edit it, or assign another or a names file."""
        return self._names

    @names.setter
    def names(self, names: Names | None) -> None:
        self._names = LabelNames(names)

    def with_array(
        self, array: Any, content: Content = "values", *, names: Names | None = None
    ) -> "Image":
        """Puts other voxels on this image's grid, with its NIfTI header if it has one.

        If they are the same labels, give `names=image.names` too.
        """
        image = Image(array, content=content, names=names)
        if not same_space(image.shape, self.shape):
            raise DataError(f"the array's shape, {image.shape}, is not the image's, {self.shape}")
        require_place(image._geometry, self._geometry, self.shape)
        image._geometry = self._geometry
        return image

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None:  # NumPy 1 does not accept None.
            return np.asarray(self._array, dtype)
        return np.array(self._array, dtype, copy=copy)

    def __repr__(self) -> str:
        spacing = ", ".join(f"{length:g}" for length in self.spacing)
        return f"<voxhalo.Image {self.shape} {self.dtype} {self.content}, {spacing} mm>"


class ImageSource(Source):
    takes_volume_axis = False

    def __init__(self, image: Image) -> None:
        super().__init__(image.array)
        self.geometry, self.content = image._geometry, image.content
        self.stored, self._metadata, self._names = image._stored, image._metadata, image.names

    def annotate(self, context: _native.Context, image: _native.Image, exact: bool) -> None:
        if exact and self._metadata:
            _native.set_metadata(context, image, self._metadata)
        # This comes second, since the metadata has the names as they were read.
        if exact or self._names:
            set_names(context, image, self._names)

    def rebuild(
        self, array: Any, layout: Layout, result: _native.Image, geometry: Geometry
    ) -> Image:
        image = Image(array, content=cast(Content, result.content().name))
        image._geometry, image._names = geometry, names_of(result)
        return image
