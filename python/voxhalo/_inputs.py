"""Turns the arguments of one call, whatever their kind, into images of the library."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar

from . import _native
from ._affine_arrays import AffineArray, carries_affine
from ._conversion import working_image
from ._errors import ArgumentError, DataError
from ._frames import Frame
from ._image import Image, ImageSource
from ._label_names import named_grid
from ._libraries import LIBRARIES, Stream
from ._native import Role
from ._nibabel import Loaded, NibabelSource, is_nibabel
from ._read import Path, read
from ._session import Session, Settings
from ._simpleitk import ItkImage, SimpleItkSource, is_simpleitk
from ._source import Source
from ._step_words import Words


class Shaped(Protocol):
    """A NumPy or CuPy array, a PyTorch tensor, a nibabel image or an `Image`."""

    @property
    def shape(self) -> Sequence[int]: ...


ImageLike = Shaped | Loaded | ItkImage | Path
Kind = TypeVar("Kind", bound=Shaped | Loaded | ItkImage)

_GRID_ONLY = Role.grid_only


def _source_of_image(given: Any, role: Role) -> Source | None:
    if isinstance(given, str) or hasattr(given, "__fspath__"):
        given = read(given, labels=role is Role.labels)
    if isinstance(given, Image):
        if given._why_no_labels and role is Role.labels:
            raise DataError(given._why_no_labels)
        return ImageSource(given)
    if is_nibabel(given):
        return NibabelSource(given, needs_voxels=role is not _GRID_ONLY)
    if is_simpleitk(given):
        return SimpleItkSource(given, needs_voxels=role is not _GRID_ONLY)
    return None


def source_of(given: Any, role: Role = Role.values) -> Source:
    is_array = type(given) is LIBRARIES[type(given)].array_type
    source = None if is_array else _source_of_image(given, role)
    if source is None:
        source = AffineArray(given) if carries_affine(given) else Source(given)
    source.role = role
    return source


def _shared_stream(sources: Sequence[Source]) -> tuple[Stream | None, Source]:
    """Returns the stream of the first array that is on a GPU, and that array."""
    shared, owner = None, sources[0]
    for source in sources:
        stream = source.role is not _GRID_ONLY and source.library.stream(source.array)
        if stream and not shared:
            shared, owner = stream, source
        elif stream and shared and stream[0] != shared[0]:
            raise ArgumentError(f"the arrays are on cuda:{shared[0]} and cuda:{stream[0]}")
    return shared, owner


def _wait_for_other_library(source: Source) -> None:
    """Another library has another stream."""
    if source.role is not _GRID_ONLY and source.library.stream(source.array):
        source.library.refuse_capture(source.array)
        source.library.wait(source.array)


class OpenInputs:
    """`with` gives a context on the caller's stream, and the sources as images of the library.

    With `exact`, the images keep their metadata and unrounded values, for saving and comparing.
    This is a class since `contextmanager` takes over a microsecond.
    """

    __slots__ = ("_arguments", "_device", "_session")

    def __init__(
        self,
        sources: Sequence[Source],
        frames: Sequence[Frame],
        settings: Settings,
        exact: bool = False,
    ) -> None:
        self._arguments = sources, frames, settings, exact
        self._session: Session | None = None

    def __enter__(self) -> tuple[_native.Context, list[_native.Image]]:
        sources, frames, settings, exact = self._arguments
        stream, owner = _shared_stream(sources)
        self._device = owner.library.device(owner.array) if stream else None
        if self._device is not None:
            self._device.__enter__()
        try:
            self._session = Session(settings, stream)
            context, images = self._session.context, []
            for index, source in enumerate(sources):
                layout, geometry, _, is_annotated = frames[index]
                image = working_image(context, source, layout, exact)
                geometry.apply_to(context, image, layout.order)
                if is_annotated:
                    source.annotate(context, image, exact)
                if source.library is not owner.library:
                    _wait_for_other_library(source)
                images.append(image)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return context, images

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if self._session is not None:
                self._session.__exit__(kind, error, trace)
        finally:
            if self._device is not None:
                self._device.__exit__(None, None, None)


def parse_chain(
    context: _native.Context,
    words: Words,
    first: _native.Image,
    images: Mapping[str, _native.Image],
    settings: Settings,
) -> _native.Chain:
    """`images` are taken as @name. Those that are label maps, like `first`, get any `names`."""
    chain = _native.parse(context, words, dict(images))
    if (names := settings.get("names")) is not None:
        table, compares = named_grid(context, names), chain.has_step("compare")
        _native.name_label_maps(context, chain, table, first, [*images.values()], compares)
    return chain


def check_keywords(function: str, settings: Settings, known: frozenset[str]) -> None:
    """Raises the error that Python would raise if each signature listed the settings."""
    for name in settings:
        if name not in known:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
