"""A layout says which axes of an array are the library's i, j and k, and which count volumes."""

import math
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
    def volume_axes(self) -> tuple[int, ...]:
        return self.axes[: -self.dimensions]

    def arrange(self, library: NumPy, array: Any) -> Any:
        return library.permute(array, self.axes) if self.back else array

    def restore(self, library: NumPy, voxels: Any) -> Any:
        return library.permute(voxels, self.back) if self.back else voxels

    def space_of(self, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(shape[axis] for axis in sorted(self.axes[-self.dimensions :]))

    def volumes_of(self, shape: Sequence[int]) -> int:
        return math.prod(shape[axis] for axis in self.volume_axes)

    def of_one_volume(self) -> "Layout":
        return _arrange((), self.order[: self.dimensions])

    def in_order_of(self, other: "Layout") -> "Layout":
        """Gives the axes in space the order in memory that those of `other` have."""
        space = sorted(self.axes[-self.dimensions :])
        fastest_first = [space[index] for index in other.order if index < len(space)]
        return _arrange(self.volume_axes, fastest_first)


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


def _split(shape: tuple[int, ...], volume_axes: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """Returns the axes that count volumes, and the axes in space."""
    rank = len(shape)
    volumes = sorted({axis % rank for axis in volume_axes if -rank <= axis < rank})
    if len(volumes) != len(volume_axes):
        raise ArgumentError(f"volume_axis must name different axes of the shape {shape}")
    space = [axis for axis in range(rank) if axis not in volumes]
    _check(shape, len(space))
    return volumes, space


@lru_cache
def file_layout(shape: tuple[int, ...], volume_axes: tuple[int, ...] | None = None) -> Layout:
    """An image's axes in space are i, j and k, in that order. By default its volumes come last."""
    if volume_axes is not None:
        return _arrange(*_split(shape, volume_axes))
    if sum(length > 1 for length in shape[3:]) > 1:
        raise ArgumentError(f"an image's axes are i, j, k and volumes, but the shape is {shape}")
    dimensions = min(len(shape), 3)
    _check(shape, dimensions)
    return _arrange(range(len(shape) - 1, 2, -1), range(dimensions))


@lru_cache
def memory_layout(
    shape: tuple[int, ...], strides: tuple[int, ...], volume_axes: tuple[int, ...]
) -> Layout:
    """A bare array's layout follows its strides, so that no copy is needed."""
    volumes, space = _split(shape, volume_axes)
    # An axis of length 1 has no place in memory. As k, it makes the image 2D.
    space.sort(key=lambda a: (1, a) if shape[a] == 1 else (0, abs(strides[a]), -a))
    return _arrange(volumes, space)


@lru_cache
def target_layout(shape: tuple[int, ...], rank: int, first: Layout) -> Layout:
    """Finds the axes in space of a bare `like`, beside an image with that rank and layout."""
    extra = len(shape) - first.dimensions
    if len(shape) == rank:
        volume_axes = first.volume_axes
    elif extra >= 0 and shape[:extra] == (1,) * extra:
        volume_axes = tuple(range(extra))
    else:
        raise ArgumentError(
            f"the image has {first.dimensions} axes in space, and the shape of `like`, {shape}, "
            "does not show which of its own match them; give those lengths as `size`"
        )
    return file_layout(shape, volume_axes).in_order_of(first)


@lru_cache
def result_layout(
    shape: tuple[int, ...],
    layout: Layout,
    size: tuple[int, ...],
    order: tuple[int, ...],
    keeps_volume_axes: bool,
    volumes_come_first: bool,
    drops_class_axis: bool,
) -> tuple[tuple[int, ...], Layout]:
    """Returns the shape of a result in memory, and the layout that gives it the input's axes.

    `shape` and `layout` are the input's. `size` (i, j, k and volumes) and `order` are the result's.
    """
    # This has the length of each axis that counts volumes, and 0 for each axis in space.
    axes = [length if axis in layout.volume_axes else 0 for axis, length in enumerate(shape)]
    if size[3] != layout.volumes_of(shape):
        volumes = [size[3]] if size[3] > 1 else []
        if keeps_volume_axes and layout.volume_axes:
            axes = [min(length, 1) for length in axes]
            last = max(layout.volume_axes)
            axes[last : last + 1] = [] if drops_class_axis else [size[3]]
        elif volumes_come_first:
            axes = [*volumes, *[0] * layout.dimensions]
        else:
            axes = [0, 0, 0, *volumes] if volumes else [0] * layout.dimensions
    if axes.count(0) == 2 and (size[2] > 1 or order[2] != 2):
        axes.insert(len(axes) - axes[::-1].index(0), 0)
    space = [axis for axis, length in enumerate(axes) if not length]
    volume_axes = [axis for axis, length in enumerate(axes) if length]
    in_memory = (*filter(None, axes), *reversed(size[: len(space)]))
    return in_memory, _arrange(volume_axes, [space[index] for index in order[: len(space)]])
