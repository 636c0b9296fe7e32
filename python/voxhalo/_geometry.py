"""An image's geometry. It is kept as it was given, and only the library interprets it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import ArgumentError, DataError
from ._session import Session


class Placement(NamedTuple):
    """The spacing, affine and header that the library finds for a `Geometry`."""

    spacing: tuple[float, ...]
    rows: tuple[float, ...] | None
    header: bytes | None

    @property
    def affine(self) -> NDArray[np.float64] | None:
        return np.reshape([*self.rows, 0, 0, 0, 1], (4, 4)) if self.rows else None


class Geometry(NamedTuple):
    """A header or else an affine, and the spacing and orientation that were given on top of it."""

    spacing: tuple[float, ...] | None = None  # 0 keeps an axis's own
    header: bytes | None = None
    affine: tuple[float, ...] | None = None  # three rows of four
    orientation: str | None = None

    def overridden(
        self, spacing: ArrayLike | None, orientation: str | None, dimensions: int
    ) -> "Geometry":
        geometry = self
        if spacing is not None:
            i, j, k = _three_lengths(spacing, dimensions)
            geometry = self._replace(spacing=(i, j, k or (self.spacing or (0, 0, 0))[2]))
        if orientation is None:
            return geometry
        if not isinstance(orientation, str):
            raise ArgumentError(f'orientation is three letters like "LPS", not {orientation!r}')
        if self.orientation not in (None, orientation.upper()):
            raise ArgumentError(f"the image has been given the orientation {self.orientation}")
        return geometry._replace(orientation=orientation.upper())

    def apply_to(
        self, context: _native.Context, image: _native.Image, order: Sequence[int] = (0, 1, 2)
    ) -> None:
        """`order` is where a bare array's axes in memory stand in its index."""
        lengths = self.spacing and [self.spacing[index] for index in order]
        _native.set_geometry(
            context, image, order, lengths, self.affine, self.header, self.orientation
        )


def geometry_of(result: _native.Image, states_spacing: bool) -> Geometry:
    """Takes a geometry from the library. A spacing of 1 counts as none, unless it was stated."""
    spacing, rows, header = result.geometry()
    if header:
        return Geometry(header=header)
    if rows:
        return Geometry(affine=tuple(rows))
    return Geometry(spacing=tuple(spacing) if states_spacing or spacing != [1, 1, 1] else None)


@lru_cache
def placement(geometry: Geometry, space: tuple[int, ...]) -> Placement:
    """`space` holds the sizes along i, j and perhaps k."""
    with Session({"device": "cpu"}) as context:
        grid = _native.grid(context, (*space, 1)[:3])
        geometry.apply_to(context, grid)
        context.take_notes()  # They are given when the image is read or used.
    spacing, rows, header = grid.geometry()
    return Placement(tuple(spacing), tuple(rows) if rows else None, header)


def _three_lengths(spacing: ArrayLike, dimensions: int) -> tuple[float, ...]:
    """A 2D image may leave its thickness out, which gives 0."""
    given = np.asarray(spacing, float)
    lengths: list[float] = given.ravel().tolist()
    if given.ndim > 1 or len(lengths) not in (1, dimensions, 3):
        raise ArgumentError(f"spacing takes one value or {dimensions}, not {spacing!r}")
    if not all(0 < length < np.inf for length in lengths):
        raise ArgumentError(f"a spacing must be above 0, not {spacing!r}")
    return (*(lengths * 3 if len(lengths) == 1 else lengths), 0.0)[:3]


def rows_of(affine: ArrayLike) -> tuple[float, ...]:
    matrix = np.asarray(affine, float)
    if matrix.shape != (4, 4) or matrix[3].tolist() != [0, 0, 0, 1]:
        raise ArgumentError("an affine is a 4x4 matrix whose last row is 0, 0, 0, 1")
    return tuple(matrix[:3].ravel().tolist())


def same_space(a: Sequence[int], b: Sequence[int]) -> bool:
    """Whether two shapes in file order have the same i, j and k."""
    return (*a, 1)[:3] == (*b, 1)[:3]


def require_place(own: Geometry, given: Geometry, shape: tuple[int, ...]) -> None:
    """Refuses to move voxels that have a place of their own, beyond a header's rounding."""
    if own == Geometry():
        return
    ours, theirs = placement(own, shape[:3]), placement(given, shape[:3])
    tolerance = np.array([1e-5, 1e-5, 1e-5, 1e-3] * 3) * min(ours.spacing)
    if ours.rows and theirs.rows and not np.allclose(ours.rows, theirs.rows, 1e-6, tolerance):
        raise DataError(
            "the array has an affine of its own, which is not the image's; use it as it is, or "
            "put it on the image's grid with voxhalo.resample(array, like=image)"
        )
