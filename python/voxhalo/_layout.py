"""Which of an array's axes are the library's i, j and k, and which count volumes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ._errors import ArgumentError
from ._libraries import NumPy


class Layout(NamedTuple):
    axes: tuple[int, ...]  # the permutation that puts the volumes first and i last
    back: tuple[int, ...] | None  # and the one that undoes it, unless nothing moves
    order: tuple[int, ...]  # where i, j and k stand among the array's axes in space
    dimensions: int  # how many of those there are: 2 or 3

    @property
    def has_volumes(self) -> bool:
        return len(self.axes) > self.dimensions

    def arrange(self, library: NumPy, array: Any) -> Any:
        return library.permute(array, self.axes) if self.back else array

    def restore(self, library: NumPy, voxels: Any) -> Any:
        return library.permute(voxels, self.back) if self.back else voxels

    def space_of(self, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(shape[axis] for axis in sorted(self.axes[-self.dimensions :]))

    def of_one_volume(self) -> "Layout":
        return _arrange((), self.order[: self.dimensions])


def _arrange(volumes: Sequence[int], fastest_first: Sequence[int]) -> Layout:
    axes = (*volumes, *reversed(fastest_first))
    order = [sorted(fastest_first).index(axis) for axis in fastest_first]
    back = None if list(axes) == sorted(axes) else tuple(map(axes.index, sorted(axes)))
    return Layout(axes, back, (*order, 2)[:3], len(order))


def _check(shape: tuple[int, ...], dimensions: int) -> None:
    if dimensions > 3:
        raise ArgumentError(
            f"the array has {len(shape)} axes, and at most three can be in space; name those that "
            "count volumes, like volume_axis=-1 for a time series or (0, 1) for N,C,D,H,W"
        )
    if dimensions < 2 or 0 in shape:
        raise ArgumentError(
            f"an image needs two or three axes in space and some voxels, but the shape is {shape}"
        )


@lru_cache
def file_layout(shape: tuple[int, ...]) -> Layout:
    """That of an image with a geometry, whose axes are i, j, k and the volumes."""
    if max(shape[4:], default=1) > 1:
        raise ArgumentError(f"an image's axes are i, j, k and volumes, but the shape is {shape}")
    dimensions = min(len(shape), 3)
    _check(shape, dimensions)
    return _arrange(range(len(shape) - 1, 2, -1), range(dimensions))


@lru_cache
def memory_layout(
    shape: tuple[int, ...], strides: tuple[int, ...], volume_axes: tuple[int, ...]
) -> Layout:
    """That of a bare array, which follows its strides so that no copy is needed."""
    rank = len(shape)
    volumes = sorted({axis % rank for axis in volume_axes if -rank <= axis < rank})
    if len(volumes) != len(volume_axes):
        raise ArgumentError(f"volume_axis must name different axes of the shape {shape}")
    space = [axis for axis in range(rank) if axis not in volumes]
    _check(shape, len(space))
    # An axis of length 1 has no place in memory. As k, it makes the image 2D.
    space.sort(key=lambda a: (1, a) if shape[a] == 1 else (0, abs(strides[a]), -a))
    return _arrange(volumes, space)
