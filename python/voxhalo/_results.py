"""Runs a parsed chain, and gives its result and its figures in the caller's terms."""

from collections import defaultdict
from typing import Any

from . import _native
from ._components import mark_components
from ._geometry import geometry_of
from ._inputs import Input
from ._layout import Layout, result_layout
from ._source import Source

_ANY_CONTENT = _native.Content.values  # A run sets the content of its result.
_TIMES = ("compute_ms", "upload_ms", "download_ms")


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
    source: Source, layout: Layout, size: tuple[int, ...], order: tuple[int, ...]
) -> tuple[tuple[int, ...], Layout]:
    return result_layout(
        source.shape, layout, size, order, source.takes_volume_axis, source.volumes_come_first
    )


def run_chain(
    context: _native.Context,
    chain: _native.Chain,
    source: Source,
    first: Input,
    results: dict[str, Any] | None,
) -> Any:
    """The caller's library allocates the result, and so knows when its memory may be reused."""
    library, geometry = source.library, first.geometry
    reports: list[Any] | None = None if results is None else []
    type_name, size = _native.result_size(context, chain, first.image)
    # If only the voxels can tell the size, the library makes the result, and we copy it.
    made = None if size else _native.run(context, chain, first.image, None, reports)
    if made:
        type_name, size = made.type_and_size()
    shape, layout = _layout_for(source, first.layout, size, first.layout.order)
    voxels = library.empty(source.array, shape, type_name)
    out = _native.wrap(context, library.export(voxels), layout.dimensions, _ANY_CONTENT)
    if made:
        _native.copy(context, made, out)
    else:
        _native.run(context, chain, first.image, out, reports)
    if results is not None and reports is not None:
        _store_reports(results, reports, first.has_volumes)

    # An unchanged geometry stays as it was given, so that masks on a former spacing still fit it.
    if not out.has_grid_of(first.image):
        geometry = geometry_of(out, states_spacing=geometry.spacing is not None)
        shape, layout = _layout_for(source, first.layout, size, out.index_order())
        voxels = voxels.reshape(shape)
    result = source.rebuild(layout.restore(library, voxels), layout, out, geometry)
    if out.holds_components():
        mark_components(result)
    return result
