"""Turns the arguments of one call, whatever their kind, into images of the library."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from . import _native
from ._affine_arrays import AffineArray, carries_affine
from ._conversion import working_image
from ._errors import ArgumentError, DataError
from ._geometry import Geometry, placement, same_space
from ._image import Image, ImageSource
from ._layout import Layout, file_layout, memory_layout
from ._libraries import Stream
from ._native import Role
from ._nibabel import NibabelSource, is_nibabel
from ._read import Path, read
from ._session import Session, Settings
from ._source import Source


class Shaped(Protocol):
    """A NumPy or CuPy array, a PyTorch tensor, a nibabel image or an `Image`."""

    @property
    def shape(self) -> Sequence[int]: ...


class Loaded(Protocol):
    """The declared result of nibabel.load, which has no shape."""

    @property
    def header(self) -> object: ...


ImageLike = Shaped | Loaded | Path
Kind = TypeVar("Kind", bound=Shaped | Loaded)

_NO_GEOMETRY = Geometry()


def source_of(given: Any, role: Role = Role.values) -> Source:
    if isinstance(given, str) or hasattr(given, "__fspath__"):
        given = read(given, labels=role is Role.labels)
    source: Source
    if isinstance(given, Image):
        if given._why_no_labels and role is Role.labels:
            raise DataError(given._why_no_labels)
        source = ImageSource(given)
    elif is_nibabel(given):
        source = NibabelSource(given, needs_voxels=role is not Role.grid_only)
    else:
        source = AffineArray(given) if carries_affine(given) else Source(given)
    source.role = role
    return source


class Input(NamedTuple):
    """A source as the library sees it."""

    image: _native.Image
    layout: Layout
    geometry: Geometry
    has_volumes: bool  # whether figures are given for each volume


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
        if not source.geometry and not same_space(layout.space_of(source.shape), space):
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


def _shared_stream(sources: Sequence[Source]) -> tuple[Stream | None, Source]:
    """Returns the stream of the first array that is on a GPU, and that array."""
    shared, owner = None, sources[0]
    for source in sources:
        stream = source.library.stream(source.array)
        if stream and not shared:
            shared, owner = stream, source
        elif stream and shared and stream.gpu != shared.gpu:
            raise ArgumentError(f"the arrays are on cuda:{shared.gpu} and cuda:{stream.gpu}")
    return shared, owner


def _arrange(sources: Sequence[Source], volume_axis: Any) -> tuple[list[Layout], Geometry, int]:
    """Returns the layouts, the geometry for bare arrays, and the fewest volumes of a series."""
    named = None if volume_axis is None else tuple(np.ravel(volume_axis).tolist())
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
    return layouts, reference.geometry or _NO_GEOMETRY, 2 if has_channels else 1


@contextmanager
def open_inputs(
    sources: Sequence[Source], settings: Settings, exact: bool = False
) -> Iterator[tuple[_native.Context, list[Input]]]:
    """Gives a context on the caller's stream, and the sources as images of the library.

    With `exact`, the images keep their metadata and unrounded values, for saving and comparing.
    """
    layouts, shared_geometry, fewest_volumes = _arrange(sources, settings.get("volume_axis"))
    spacing, orientation = settings.get("spacing"), settings.get("orientation")
    stream, owner = _shared_stream(sources)
    with owner.library.device(owner.array), Session(settings, stream) as context:
        inputs = []
        for source, layout in zip(sources, layouts, strict=True):
            # The letters describe the first image. Another one may be flipped against it.
            letters = orientation if source is sources[0] or not source.geometry else None
            geometry = source.geometry or shared_geometry
            geometry = geometry.overridden(spacing, letters, layout.dimensions)
            image = working_image(context, source, layout, exact)
            geometry.apply_to(context, image, layout.order)
            if exact and (metadata := source.metadata()):
                _native.set_metadata(context, image, metadata)
            volumes = len(layout.axes) > layout.dimensions and layout.volumes_of(source.shape)
            inputs.append(Input(image, layout, geometry, volumes >= fewest_volumes))
            if source.library is not owner.library and source.library.stream(source.array):
                source.library.refuse_capture(source.array)
                source.library.wait(source.array)  # Another library has another stream.
        yield context, inputs


def check_keywords(function: str, settings: Settings, known: frozenset[str]) -> None:
    """Raises the error that Python would raise if each signature listed the settings."""
    for name in settings.keys() - known:
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
