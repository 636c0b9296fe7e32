"""SimpleITK's images as arguments and results. A caller who has one has imported SimpleITK."""

import re
import sys
from typing import Any, Protocol
from urllib.parse import quote, unquote_to_bytes

import numpy as np

from . import _native
from ._errors import ArgumentError, DataError
from ._geometry import Geometry
from ._itk_grid import ItkGrid, grid_from
from ._layout import Layout
from ._source import Content, Source

# The metadata by which ITK reports a NIfTI file's intent. Results are marked in the same way.
_INTENTS: dict[Content, tuple[str, str]] = {
    "labels": ("intent_code", "1002"),
    "mask": ("intent_name", "mask"),
}
# Each label has its own keys and a percent-encoded name, since MetaImage damages other values.
_NAME_KEY, _COLOUR_KEY = "voxhalo_name_", "voxhalo_colour_"
_ONE_GRID = 1e-3  # in voxels, as in the library
_ROUND_TRIP = 1e-9  # in voxels: the rounding of steps that undo each other


class ItkImage(Protocol):
    """A SimpleITK image, which has no shape."""

    def GetPixelID(self) -> int: ...


def is_simpleitk(image: object) -> bool:
    return isinstance(image, getattr(sys.modules.get("SimpleITK"), "Image", ()))


def _entry(image: Any, key: str) -> str:
    return str(image.GetMetaData(key)) if image.HasMetaDataKey(key) else ""


def _content_of(image: Any) -> Content:
    marked = (content for content, (key, value) in _INTENTS.items() if _entry(image, key) == value)
    return next(marked, "values")


def take_names(context: _native.Context, image: _native.Image, given: Any) -> None:
    """Gives `image` the label names that a step has left in the metadata of `given`."""
    entries = []
    for key in given.GetMetaDataKeys():
        if found := re.fullmatch(f"{_NAME_KEY}([1-9][0-9]{{0,9}})", key):
            digits = _entry(given, _COLOUR_KEY + found[1])
            colour = tuple(bytes.fromhex(digits)) if re.fullmatch("[0-9a-f]{6}", digits) else None
            entries.append((int(found[1]), unquote_to_bytes(_entry(given, key)), colour))
    if entries:
        _native.set_label_names(context, image, entries)


def _describe_values(image: Any, result: _native.Image) -> None:
    for content, entry in _INTENTS.items():
        if result.content().name == content:
            image.SetMetaData(*entry)
    for label, name, colour in _native.label_names(result):
        image.SetMetaData(f"{_NAME_KEY}{label}", quote(name, safe=" "))
        if colour:
            image.SetMetaData(f"{_COLOUR_KEY}{label}", bytes(colour).hex())


def _file_order(rank: int, is_vector: bool) -> tuple[int, ...]:
    """The permutation between SimpleITK's arrays and [x, y, z, component], either way."""
    return (*reversed(range(rank)), *[rank] * is_vector)


class SimpleItkSource(Source):
    """It is indexed [x, y, z], and a fourth axis or a pixel's components count volumes."""

    geometry: Geometry
    takes_volume_axis = False

    def __init__(self, image: Any, needs_voxels: bool) -> None:
        self._given, self.content = image, _content_of(image)
        self._is_vector = image.GetPixelIDTypeAsString().startswith("vector")
        shape = (*image.GetSize(), *[image.GetNumberOfComponentsPerPixel()] * self._is_vector)
        if len(shape) > 4:
            one = "sitk.VectorIndexSelectionCast(image, 0)" if self._is_vector else "image[..., 0]"
            raise ArgumentError(
                f"the image's axes and components are {shape}, but only one of them can count "
                f"volumes; give one at a time, as {one}"
            )
        has_voxels = needs_voxels and 0 not in shape
        super().__init__(self._view(shape) if has_voxels else np.broadcast_to(np.uint8(0), shape))
        self._grid = ItkGrid.of(image)
        self.geometry = Geometry(affine=self._grid.rows)

    def _view(self, shape: tuple[int, ...]) -> Any:
        sitk, image = sys.modules["SimpleITK"], self._given
        pixel_type = image.GetPixelIDTypeAsString()
        if pixel_type.startswith("complex"):
            raise ArgumentError(
                "an image holds real numbers, not complex ones; give sitk.ComplexToModulus(image) "
                "or sitk.ComplexToReal(image)"
            )
        if pixel_type.startswith("label"):
            image, self.content = sitk.LabelMapToLabel(image), "labels"
        self._owner = image  # The view need not keep its memory alive.
        axes = _file_order(image.GetDimension(), self._is_vector)
        # A vector of one component comes without that axis.
        view = sitk.GetArrayViewFromImage(image).reshape([shape[axis] for axis in axes])
        return view.transpose(axes)

    def volume_axes(self) -> tuple[int, ...] | None:
        return (len(self.shape) - 1,) if self._is_vector else None

    def check_bare_array(self, bare: Source, layout: Layout) -> None:
        """SimpleITK's own arrays are indexed backwards, which a square or a cube would hide."""
        size, space = self._given.GetSize()[:3], layout.space_of(bare.shape)
        if space != size[::-1]:
            return
        strides = layout.space_of(bare.library.strides(bare.array))
        if space != size or (size[0] > 1 and abs(strides[0]) > abs(strides[-1])):
            raise DataError(
                f"an array beside a SimpleITK image of the size {size} must be indexed [x, y, z], "
                "but this one looks like [z, y, x], as from sitk.GetArrayFromImage; give array.T"
                + (", or numpy.asfortranarray(array) if x does come first" if space == size else "")
            )

    def annotate(self, context: _native.Context, image: _native.Image, exact: bool) -> None:
        take_names(context, image, self._given)

    def rebuild(self, array: Any, layout: Layout, result: _native.Image, geometry: Geometry) -> Any:
        grid = self._grid if geometry == self.geometry else self._new_grid(result)
        if layout.dimensions == 2 and not grid.is_flat:
            array = np.expand_dims(array, 2)
        is_vector = self._is_vector and bool(layout.volume_axes)
        voxels = np.ascontiguousarray(
            array.transpose(_file_order(array.ndim - is_vector, is_vector))
        )
        image = sys.modules["SimpleITK"].GetImageFromArray(voxels, isVector=is_vector)
        grid.apply_to(image)
        _describe_values(image, result)
        return image

    def _new_grid(self, result: _native.Image) -> ItkGrid:
        spacing, rows, _ = result.geometry()
        size = result.type_and_size()[1]
        likes = [each._grid for each in self.likes if isinstance(each, SimpleItkSource)]
        grid = grid_from(rows, spacing, [*likes, self._grid])
        # ITK's filters are stricter than the library about what is one grid.
        known = [*((each, _ONE_GRID) for each in likes), (self._grid, _ROUND_TRIP)]
        grid = next((old for old, voxels in known if grid.agrees_with(old, size[:3], voxels)), grid)
        # `load` may bring other volumes, whose times are not ours.
        has_own_volumes = self.shape[3:] == size[3:]
        return grid.with_fourth_axis_of(self._grid) if has_own_volumes else grid
