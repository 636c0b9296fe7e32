"""Runs a parsed chain, and gives its result and its figures in the caller's terms."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._errors import ArgumentError, OutOfMemoryError, note
from ._frames import Frame
from ._geometry import geometry_of
from ._layout import Layout, result_layout
from ._marks import mark
from ._session import StepSettings
from ._source import Source

_ANY_CONTENT = _native.Content.values  # A run sets the content of its result.
_LEAST_CHECKED_VOXELS = 2**30  # Asking a GPU for its memory takes longer than a small step.
_TIMES = ("compute_ms", "upload_ms", "download_ms")


class Form(NamedTuple):
    """The type and size of a result, and the array that holds it."""

    type_name: str
    size: tuple[int, ...]
    is_argmax: bool
    shape: tuple[int, ...]
    layout: Layout


def _figure(name: str, values: list[float]) -> Any:
    numbers = [int(value) if value.is_integer() else value for value in values]
    return numbers if numbers[1:] or name == "thresholds" else numbers[0]


def _store_reports(results: dict[str, Any], reports: list[Any], has_volumes: bool) -> None:
    volumes: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    results.update(dict.fromkeys(_TIMES, 0.0))
    for device, times, figures, _ in reports:
        results["device"] = device.name
        for name, ms in zip(_TIMES, times, strict=True):
            results[name] += ms
        for name, (values, count) in figures.items():
            for volume, at in enumerate(range(0, len(values), count)):
                volumes[volume][name] = _figure(name, values[at : at + count])
    if tables := [table for *_, table in reports if table is not None]:
        results["tables"] = tables
    # `load` can bring several volumes into a chain whose input has one.
    by_volume = len(volumes) > (0 if has_volumes else 1)
    results.update({"per_volume": [*volumes.values()]} if by_volume else volumes[0])


def _layout_for(
    source: Source, layout: Layout, size: tuple[int, ...], order: tuple[int, ...], is_argmax: bool
) -> tuple[tuple[int, ...], Layout]:
    return result_layout(
        source.shape,
        layout,
        size,
        order,
        source.takes_volume_axis,
        source.volumes_come_first,
        is_argmax and not source.keeps_class_axis,
    )


def _is_argmax(chain: _native.Chain, source: Source, layout: Layout, size: tuple[int, ...]) -> bool:
    """Refuses to take a batch's items for classes, which the library cannot tell apart."""
    if size[3] > 1 or len(layout.axes) == layout.dimensions or layout.volumes_of(source.shape) == 1:
        return False
    if not (chain.has_step("argmax") or chain.has_step("resample")):
        return False
    *items, classes = sorted(layout.volume_axes)
    if source.takes_volume_axis and any(source.shape[axis] > 1 for axis in items):
        raise ArgumentError(
            f"argmax takes the classes along axis {classes}, but the shape {source.shape} has "
            "several items too; give one at a time, as batch[0]"
        )
    return True


def _form_of(
    chain: _native.Chain, source: Source, layout: Layout, type_name: str, size: tuple[int, ...]
) -> Form:
    is_argmax = _is_argmax(chain, source, layout, size)
    shape, result = _layout_for(source, layout, size, layout.order, is_argmax)
    return Form(type_name, size, is_argmax, shape, result)


def expected_form(
    context: _native.Context,
    chain: _native.Chain,
    source: Source,
    image: _native.Image,
    frame: Frame,
) -> Form | None:
    """It is None if only the voxels can tell the size."""
    type_name, size = _native.result_size(context, chain, image)
    return _form_of(chain, source, frame.layout, type_name, size) if size else None


def _allocate(source: Source, shape: tuple[int, ...], type_name: str) -> Any:
    """The library's plan has checked the size against the host's memory, but not a GPU's."""
    library, voxels = source.library, math.prod(shape)
    if voxels >= _LEAST_CHECKED_VOXELS and (limit := library.gpu_bytes(source.array)):
        needed = voxels * np.dtype(type_name).itemsize
        if needed > limit:
            raise OutOfMemoryError(
                f"out of memory: the result would have {voxels} voxels and take "
                f"{needed / 2**30:.1f} GiB, but the GPU has {limit / 2**30:.1f} GiB; check the "
                "sizes and their units, or `crop` first"
            )
    return library.empty(source.array, shape, type_name)


def _note_unused_names(chain: _native.Chain, result: _native.Image) -> None:
    readers = ("select", "relabel", "stats", "compare", "save", "preview")
    if not _native.label_names(result) and not any(map(chain.has_step, readers)):
        note(
            "`names` is not used: it is for label maps that are given or come from `argmax`; to "
            "name other labels, assign to the `names` of the Image that results"
        )


def run_chain(
    context: _native.Context,
    chain: _native.Chain,
    source: Source,
    image: _native.Image,
    frame: Frame,
    form: Form | None,
    settings: StepSettings,
) -> Any:
    """The caller's library allocates the result, and so knows when its memory may be reused."""
    library, results = source.library, settings.get("results")
    reports: list[Any] | None = None if results is None else []
    made = None
    if form is None:  # The library makes the result, and we copy it.
        made = _native.run(context, chain, image, None, reports)
        assert made is not None
        form = _form_of(chain, source, frame.layout, *made.type_and_size())
    type_name, size, is_argmax, shape, layout = form
    voxels = _allocate(source, shape, type_name)
    out = _native.wrap(context, library.export(voxels), layout.dimensions, _ANY_CONTENT)
    if made is not None:
        _native.copy(context, made, out)
    else:
        _native.run(context, chain, image, out, reports)
    if results is not None and reports is not None:
        _store_reports(results, reports, frame.has_volumes and not is_argmax)
    if settings.get("names"):
        _note_unused_names(chain, out)

    # An unchanged geometry stays as it was given, so that masks on a former spacing still fit it.
    geometry = frame.geometry
    if not out.has_grid_of(image):
        source.place_result(context, image, out)
        geometry = geometry_of(out, states_spacing=geometry.spacing is not None)
        if (order := out.index_order()) != frame.layout.order:
            shape, layout = _layout_for(source, frame.layout, size, order, is_argmax)
            voxels = voxels.reshape(shape)
    result = source.rebuild(layout.restore(library, voxels), layout, out, geometry)
    if (content := out.content()) is not _ANY_CONTENT:
        mark(result, content, out.holds_components())
    return result
