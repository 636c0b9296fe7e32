"""An array with the geometry that places it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import ArgumentError, DataError
from ._layout import file_layout
from ._libraries import library_of

Content = Literal["values", "mask", "labels"]


class Geometry(NamedTuple):
    """What the library needs to place an image. Each part that is given overrides the next."""

    spacing: tuple[float, ...] | None = None
    header: bytes | None = None
    affine: tuple[float, ...] | None = None  # three rows of four


def three_lengths(spacing: ArrayLike, dimensions: int) -> tuple[float, ...]:
    """A 2D image may leave its thickness out."""
    given = np.asarray(spacing, float)
    lengths: list[float] = given.ravel().tolist()
    if given.ndim > 1 or len(lengths) not in (1, dimensions, 3):
        raise ArgumentError(f"spacing takes one value or {dimensions}, not {spacing!r}")
    if not all(0 < length < np.inf for length in lengths):
        raise ArgumentError(f"a spacing must be above 0, not {spacing!r}")
    return (*(lengths * 3 if len(lengths) == 1 else lengths), 1.0)[:3]


def rows_of(affine: ArrayLike) -> tuple[float, ...]:
    matrix = np.asarray(affine, float)
    if matrix.shape != (4, 4) or matrix[3].tolist() != [0, 0, 0, 1]:
        raise ArgumentError("an affine is a 4x4 matrix whose last row is 0, 0, 0, 1")
    return tuple(matrix[:3].ravel().tolist())


def same_space(a: Sequence[int], b: Sequence[int]) -> bool:
    """Whether two shapes in file order have the same i, j and k."""
    return (*a, 1)[:3] == (*b, 1)[:3]


class Image:
    """Voxels indexed [i, j], [i, j, k] or [i, j, k, volume], with their place in the world.

    `read` gives one, and steps give one back for one. It can be pickled.

    Args:
        array: A NumPy or CuPy array or a PyTorch tensor. It is not copied.
        spacing: Millimetres between voxels. The default follows the affine, or is 1.
        affine: The 4x4 matrix from (i, j, k, 1) to RAS millimetres.
        content: How the voxels are stored: a mask is 0 and 255 in a PNG.
    """

    def __init__(
        self,
        array: Any,
        *,
        spacing: ArrayLike | None = None,
        affine: ArrayLike | None = None,
        content: Content = "values",
    ) -> None:
        if content not in get_args(Content):
            raise ArgumentError(f"content cannot be {content!r}; choose from {get_args(Content)}")
        self._array = library_of(array).accept(array)
        self._content = content
        dimensions = file_layout(self.shape).dimensions
        rows = None if affine is None else rows_of(affine)
        lengths = None if spacing is None else three_lengths(spacing, dimensions)
        self._geometry = Geometry(lengths, affine=rows)
        self._spacing = lengths or (
            tuple(np.linalg.norm(np.reshape(rows, (3, 4))[:, :3], axis=0).tolist())
            if rows
            else (1.0, 1.0, 1.0)
        )

    @property
    def array(self) -> Any:
        """The voxels themselves: `array[seed]` is a seed's value."""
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
        return self._spacing

    @property
    def affine(self) -> NDArray[np.float64] | None:
        """From (i, j, k, 1) to RAS millimetres, or None if the image has no place in the world."""
        rows = self._geometry.affine
        return np.reshape([*rows, 0, 0, 0, 1], (4, 4)) if rows else None

    @property
    def content(self) -> Content:
        return self._content

    def with_array(self, array: Any, content: Content = "values") -> "Image":
        """Other voxels on this image's grid, with its NIfTI header if it has one."""
        image = Image(array, content=content)
        if not same_space(image.shape, self.shape):
            raise DataError(f"the array's shape, {image.shape}, is not the image's, {self.shape}")
        image._geometry, image._spacing = self._geometry, self._spacing
        return image

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype, copy=copy)

    def __repr__(self) -> str:
        spacing = ", ".join(f"{length:g}" for length in self.spacing)
        return f"<voxhalo.Image {self.shape} {self.dtype} {self.content}, {spacing} mm>"
