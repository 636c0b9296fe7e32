"""One call's arguments, whatever their kind, as images of the library on one grid."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from . import _native, _nibabel
from ._conversion import working_voxels
from ._errors import ArgumentError, DataError, note
from ._image import Content, Geometry, Image, same_space, three_lengths
from ._layout import Layout, file_layout, memory_layout
from ._libraries import NumPy, Queue, library_of
from ._read import Path, read
from ._session import Session, Settings


class Shaped(Protocol):
    """A NumPy or CuPy array, a PyTorch tensor, a nibabel image or an `Image`."""

    @property
    def shape(self) -> Sequence[int]: ...


class Loaded(Protocol):
    """What nibabel.load is declared to give, which has no shape."""

    @property
    def header(self) -> object: ...


ImageLike = Shaped | Loaded | Path
Kind = TypeVar("Kind", bound=Shaped | Loaded)

_CONTENTS = dict(_native.Content.__members__)
_NO_GEOMETRY = Geometry()


class Source(NamedTuple):
    """An argument, taken apart."""

    given: Any
    library: NumPy
    array: Any
    geometry: Geometry | None = None
    content: Content = "values"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    def rebuild(self, array: Any, result: _native.Image, spacing: Any) -> Any:
        """The result's array as the kind that was given."""
        if self.geometry is None:
            return array
        content = cast(Content, result.content().name)
        if not isinstance(self.given, Image):
            return _nibabel.result_like(self.given, array, content)
        image = self.given.with_array(array, content)
        if spacing is not None:
            image._spacing = tuple(result.geometry()[0])
            image._geometry = self.geometry._replace(spacing=image.spacing)
        return image


def source_of(given: Any, labels: bool = False) -> Source:
    if isinstance(given, str) or hasattr(given, "__fspath__"):
        given = read(given, labels=labels)
    if isinstance(given, Image):
        library = library_of(given.array)
        return Source(given, library, given.array, given._geometry, given.content)
    library = library_of(given)
    if _nibabel.is_nibabel(given):
        placing = _nibabel.geometry_of(given), _nibabel.content_of(given)
        return Source(given, library, _nibabel.voxels_of(given), *placing)
    return Source(given, library, library.accept(given))


class Placed(NamedTuple):
    """A source as the library sees it."""

    image: _native.Image
    voxels: Any  # slowest axis first
    layout: Layout


def _refuse_shape(source: Source, lead: Source) -> DataError:
    return DataError(f"arrays of the shapes {lead.shape} and {source.shape} are not on one grid")


def _file_layouts(sources: Sequence[Source], lead: Source) -> list[Layout]:
    """The library matches geometries. A bare array has none, and borrows the lead's."""
    for source in sources:
        if source.geometry is None and not same_space(source.shape, lead.shape):
            raise _refuse_shape(source, lead)
    return [file_layout(source.shape) for source in sources]


def _memory_layouts(sources: Sequence[Source], volume_axis: Any) -> list[Layout]:
    """All follow the first that has the most axes, so only the others may have to be copied."""
    lead = max(sources, key=lambda source: source.array.ndim) if sources[1:] else sources[0]
    volumes = () if volume_axis is None else tuple(np.ravel(volume_axis).tolist())
    layout = memory_layout(lead.shape, lead.library.strides(lead.array), volumes)
    layouts = []
    for source in sources:
        if source is lead or source.shape == lead.shape:
            layouts.append(layout)
        elif source.shape == layout.space_of(lead.shape):
            layouts.append(layout.of_one_volume())
        else:
            raise _refuse_shape(source, lead)
    return layouts


def _shared_queue(sources: Sequence[Source]) -> tuple[Queue | None, Source]:
    """The stream of the first array on a GPU, and that array."""
    shared, owner = None, sources[0]
    for source in sources:
        queue = source.library.queue(source.array)
        if queue and not shared:
            shared, owner = queue, source
        elif queue and shared and queue.gpu != shared.gpu:
            raise ArgumentError(f"the arrays are on cuda:{shared.gpu} and cuda:{queue.gpu}")
    return shared, owner


def _place(
    context: _native.Context, source: Source, layout: Layout, geometry: Geometry, spacing: Any
) -> Placed:
    library = source.library
    type_name = library.type_name(source.array)
    voxels = working_voxels(library, layout.arrange(library, source.array), type_name)
    content = _CONTENTS["mask" if type_name == "bool" else source.content]
    image = _native.wrap(context, library.export(voxels), layout.dimensions, content)
    lengths = geometry.spacing
    if spacing is not None:
        by_index = three_lengths(spacing, layout.dimensions)
        lengths = tuple(by_index[index] for index in layout.order)
    elif geometry is _NO_GEOMETRY and hasattr(source.array, "affine"):  # as MONAI's tensors have
        note("the array's `affine` is not used, so a voxel counts as 1 mm; give `spacing`")
    _native.set_geometry(context, image, layout.order, lengths, geometry.affine, geometry.header)
    return Placed(image, voxels, layout)


@contextmanager
def placed(
    sources: Sequence[Source], settings: Settings
) -> Iterator[tuple[_native.Context, list[Placed]]]:
    """A context on the caller's stream, and the sources as its images."""
    lead = next(filter(operator.attrgetter("geometry"), sources), None)
    volume_axis = settings.get("volume_axis")
    if lead and volume_axis is not None:
        raise ArgumentError(
            "volume_axis is for bare arrays; an image's volumes are its fourth axis"
        )
    layouts = _file_layouts(sources, lead) if lead else _memory_layouts(sources, volume_axis)
    borrowed = (lead and lead.geometry) or _NO_GEOMETRY
    queue, owner = _shared_queue(sources)
    with owner.library.device(owner.array), Session(settings, queue) as context:
        images = []
        for source, layout in zip(sources, layouts, strict=True):
            geometry = source.geometry or borrowed
            images.append(_place(context, source, layout, geometry, settings.get("spacing")))
            if source.library is not owner.library and source.library.queue(source.array):
                source.library.wait(source.array)  # Another library has another stream.
        yield context, images


def check_keywords(function: str, settings: Settings, known: frozenset[str]) -> None:
    """What Python would say itself if the settings were spelled out in each signature."""
    for name in settings.keys() - known:
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
