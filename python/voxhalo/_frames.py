"""Decides the layout and the geometry in which the library sees each argument of a call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._errors import ArgumentError, DataError
from ._geometry import Geometry, placement, same_space
from ._layout import Layout, file_layout, memory_layout, target_layout
from ._memo import Memo
from ._session import Settings
from ._source import Source


class Frame(NamedTuple):
    layout: Layout
    geometry: Geometry
    has_volumes: bool = False  # whether figures are given for each volume
    is_annotated: bool = False  # whether the image gets its label names and metadata


_NO_GEOMETRY = Geometry()
_of_bare_arrays: Memo[Sequence[Frame]] = Memo()


def _shape_error(source: Source, reference: Source) -> DataError:
    return DataError(
        f"arrays of the shapes {reference.shape} and {source.shape} are not on one grid"
    )


def file_layouts(
    sources: Sequence[Source], reference: Source, volume_axes: tuple[int, ...] | None
) -> list[Layout]:
    """The library matches geometries. An array without one is matched by its indices."""
    rank = max(len(source.shape) for source in sources)
    arrays = [each for each in sources if each.takes_volume_axis and len(each.shape) == rank]
    if volume_axes is not None and not arrays:
        raise ArgumentError("volume_axis is for arrays; an image says which axis counts volumes")

    def layout_of(source: Source) -> Layout:
        axes = volume_axes if volume_axes is not None and source in arrays else source.volume_axes()
        if axes is None and not source.geometry and len(source.shape) == len(reference.shape):
            axes = reference.volume_axes()
        return file_layout(source.shape, axes)

    space = layout_of(reference).space_of(reference.shape)
    layouts = [layout_of(source) for source in sources]
    for source, layout in zip(sources, layouts, strict=True):
        if source.geometry:
            continue
        reference.check_bare_array(source, layout)
        if not same_space(layout.space_of(source.shape), space):
            raise _shape_error(source, reference)
    return layouts


def _memory_layouts(sources: Sequence[Source], volume_axes: tuple[int, ...]) -> list[Layout]:
    """The first array with the most axes sets the order, so only the others may be copied."""
    reference = max(sources, key=lambda source: len(source.shape)) if sources[1:] else sources[0]
    shape = reference.shape
    layout = memory_layout(shape, reference.library.strides(reference.array), volume_axes)
    layouts = []
    for source in sources:
        if source is reference or source.shape == shape:
            layouts.append(layout)
        elif source.shape == layout.space_of(shape):
            layouts.append(layout.of_one_volume())
        else:
            raise _shape_error(source, reference)
    return layouts


def _require_one_orientation(sources: Sequence[Source], layouts: Sequence[Layout]) -> None:
    """A bare array cannot have the indices of two images that are flipped against each other."""
    affines = [
        placement(source.geometry, layout.space_of(source.shape)).affine
        for source, layout in zip(sources, layouts, strict=True)
        if source.geometry
    ]
    axes = [
        each[:3, :3] / np.linalg.norm(each[:3, :3], axis=0) for each in affines if each is not None
    ]
    if not all(np.allclose(axes[0], other, atol=0.1) for other in axes):
        raise DataError(
            "the images beside the bare array differ in their axes, so its own are unknown; give "
            "it as image.with_array(array) of the one whose indices it has"
        )


def _named_axes(volume_axis: Any) -> tuple[int, ...] | None:
    if type(volume_axis) is int:
        return (volume_axis,)
    return None if volume_axis is None else tuple(np.ravel(volume_axis).tolist())


def _arrange(
    sources: Sequence[Source], named: tuple[int, ...] | None
) -> tuple[list[Layout], Geometry, int]:
    """Returns the layouts, the geometry for bare arrays, and the fewest volumes of a series."""
    with_own_axes = [source for source in sources if source.geometry or source.has_channels]
    if not with_own_axes:
        return _memory_layouts(sources, named or ()), _NO_GEOMETRY, 1
    images = [source for source in with_own_axes if source.geometry]
    for source in images:
        source.adapt_to(images)
    reference = (images or with_own_axes)[0]
    layouts = file_layouts(sources, reference, named)
    if images[1:] and not sources[0].geometry:
        _require_one_orientation(sources, layouts)
    # The axis of a single channel is only a convention.
    has_channels = named is None and any(source.has_channels for source in with_own_axes)
    first, geometry = sources[0], reference.geometry or _NO_GEOMETRY
    # Scores are too large to copy into a file's order. Only a header cannot describe another.
    if first.holds_scores and not (first.geometry or geometry).header:
        strides = first.library.strides(first.array)
        layouts[0] = memory_layout(first.shape, strides, layouts[0].volume_axes)
    return layouts, geometry, 2 if has_channels else 1


def _space_of(source: Source, named: tuple[int, ...] | None) -> tuple[int, ...]:
    volume_axes = named if source.takes_volume_axis and named is not None else source.volume_axes()
    if volume_axes is None and not source.geometry:
        return source.shape
    return file_layout(source.shape, volume_axes).space_of(source.shape)


def _stands_apart(source: Source, first: Source, settings: Settings) -> bool:
    """Whether it is a `like` of `resample` that has no part in the first image's geometry.

    A bare array takes the geometry of its `like` only if it has that shape, and nothing else says
    what its voxels are.
    """
    if not source.is_target or first.geometry or not source.geometry:
        return source.is_target
    if settings.get("spacing") is not None or settings.get("orientation") is not None:
        return True
    return _space_of(first, _named_axes(settings.get("volume_axis"))) != _space_of(source, None)


def _frame_of_target(source: Source, shape: tuple[int, ...], first: Frame) -> Frame:
    """`shape` is the first image's. The result has the target's layout, so that follows `first`."""
    if source.geometry or source.has_channels:
        layout = file_layout(source.shape, source.volume_axes())
        if not (source.geometry and source.geometry.header):
            layout = layout.in_order_of(first.layout)
    else:
        layout = target_layout(source.shape, len(shape), first.layout)
    has_same_space = layout.space_of(source.shape) == first.layout.space_of(shape)
    return Frame(layout, source.geometry or (first.geometry if has_same_space else _NO_GEOMETRY))


def _find_frames(sources: Sequence[Source], settings: Settings) -> Sequence[Frame]:
    first = sources[0]
    together = [source for source in sources if not _stands_apart(source, first, settings)]
    named = _named_axes(settings.get("volume_axis"))
    layouts, shared_geometry, fewest_volumes = _arrange(together, named)
    spacing, orientation = settings.get("spacing"), settings.get("orientation")
    frames = {}
    for source, layout in zip(together, layouts, strict=True):
        # The letters describe the first image. Another one may be flipped against it.
        letters = orientation if source is first or not source.geometry else None
        geometry = source.geometry or shared_geometry
        volumes = len(layout.axes) > layout.dimensions and layout.volumes_of(source.shape)
        frames[source] = Frame(
            layout,
            geometry.overridden(spacing, letters, layout.dimensions),
            has_volumes=volumes >= fewest_volumes,
            is_annotated=source.role is not _native.Role.grid_only,
        )
    return [
        frames.get(source) or _frame_of_target(source, first.shape, frames[first])
        for source in sources
    ]


def frames_of(sources: Sequence[Source], settings: Settings) -> Sequence[Frame]:
    first, key = sources[0], None
    if len(sources) == 1 and type(first) is Source and not first.geometry:
        given = map(settings.get, ("spacing", "orientation", "volume_axis"))
        key = _native.key_of([first.shape, first.library.strides(first.array), *given])
    return _of_bare_arrays.get(key) or _of_bare_arrays.keep(key, _find_frames(sources, settings))
