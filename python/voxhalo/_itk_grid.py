"""ITK's origin, spacing and direction, which are in LPS, to and from an affine in RAS."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

_ROUNDING = 1e-14  # of a few operations on doubles, as a fraction of a voxel

_Numbers = NDArray[np.float64]


def _flipped(rows: _Numbers) -> _Numbers:
    """From LPS to RAS, or back. Adding 0 turns -0 into 0."""
    return rows * [[-1.0], [-1.0], [1.0]] + 0.0


class ItkGrid(NamedTuple):
    """It always has four axes. Those that an image lacks have ITK's defaults."""

    origin: _Numbers
    spacing: _Numbers
    direction: _Numbers  # a column for each axis

    @classmethod
    def default(cls) -> "ItkGrid":
        return cls(np.zeros(4), np.ones(4), np.eye(4))

    @classmethod
    def of(cls, image: Any) -> "ItkGrid":
        grid, rank = cls.default(), image.GetDimension()
        grid.origin[:rank], grid.spacing[:rank] = image.GetOrigin(), image.GetSpacing()
        grid.direction[:rank, :rank] = np.reshape(image.GetDirection(), (rank, rank))
        if grid.direction[3, :3].any() or grid.direction[:3, 3].any():
            raise ArgumentError(
                "the image's direction mixes its fourth axis with space, but that axis must count "
                "volumes; move the volumes there with sitk.PermuteAxes, or use image.SetDirection"
            )
        return grid

    def apply_to(self, image: Any) -> None:
        rank = image.GetDimension()
        image.SetOrigin(self.origin[:rank].tolist())
        image.SetSpacing(self.spacing[:rank].tolist())
        image.SetDirection(self.direction[:rank, :rank].ravel().tolist())

    @property
    def rows(self) -> tuple[float, ...]:
        """The affine's three rows of four."""
        steps = self.direction[:3, :3] * self.spacing[:3]
        return tuple(_flipped(np.column_stack([steps, self.origin[:3]])).ravel().tolist())

    @property
    def is_flat(self) -> bool:
        """Whether x and y lie in the plane z = 0, the only one that a 2D image can have."""
        return not (self.direction[2, :2].any() or self.origin[2])

    def agrees_with(self, other: "ItkGrid", size: Sequence[int], voxels: float) -> bool:
        """Whether an image of that size has its corners within so many voxels on both grids."""
        corners = np.transpose([*product(*[(0, length) for length in size], [1])])
        shifts = np.subtract(self.rows, other.rows).reshape(3, 4) @ corners
        return bool(abs(shifts).max() <= voxels * self.spacing[:3].min())

    def with_fourth_axis_of(self, other: "ItkGrid") -> "ItkGrid":
        grid = ItkGrid(self.origin.copy(), self.spacing.copy(), self.direction.copy())
        grid.origin[3], grid.spacing[3] = other.origin[3], other.spacing[3]
        grid.direction[3, 3] = other.direction[3, 3]
        return grid


def grid_from(
    rows: Sequence[float] | None, spacing: Sequence[float], known: Sequence[ItkGrid]
) -> ItkGrid:
    """Without an affine, the grid lies as ITK puts a PNG. Axes of `known` grids keep their bits."""
    grid = ItkGrid.default()
    grid.spacing[:3] = spacing
    if rows:
        *steps, grid.origin[:3] = _flipped(np.reshape(rows, (3, 4))).T
        for axis, step in enumerate(steps):
            grid.spacing[axis], grid.direction[:3, axis] = _split(step, spacing[axis], known)
    return grid


def _split(step: _Numbers, spacing: float, known: Sequence[ItkGrid]) -> tuple[float, _Numbers]:
    """Returns the spacing and direction whose product is the step from one voxel to the next.

    Dividing alone would change their last bits, so those of an existing axis are tried first.
    """
    length = float(np.linalg.norm(step))
    tolerance = _ROUNDING * length
    # A spacing of 1.5 is not to become 1.4999999999999998. A template's affine has other lengths.
    lengths = (float(f"{length:.12g}"), spacing, length)
    length = next(each for each in lengths if abs(each - length) <= tolerance)
    axes = [(grid.spacing[axis], grid.direction[:3, axis]) for grid in known for axis in range(3)]
    axes += [(length, direction) for _, direction in axes]
    for (size, direction), sign in product(axes, (1, -1)):
        if abs(sign * size * direction - step).max() <= tolerance:
            return size, sign * direction + 0.0
    return length, step / length
