"""The largest component of each label, its statistics and its scores, in other libraries.

The tables have the columns of FIGURES. No peer finds the centroids and boxes that `stats` gives, or
the row of `compare` for the whole foreground."""

import importlib
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy
from images import Array, array_module, on_host
from operations import SURFACE_TOLERANCE, Method, Operation
from peers_resampling import labels_in


def largest_of_each(labels: Array, components: Array) -> Array:
    """Of components of equal size, the one with the lowest number stays."""
    xp = array_module(labels)
    inside = xp.flatnonzero(labels)
    numbers = components.ravel()[inside]
    sizes = on_host(xp.bincount(numbers))
    owners = xp.zeros(len(sizes), labels.dtype)
    owners[numbers] = labels.ravel()[inside]
    owners = on_host(owners)
    order = numpy.lexsort((-sizes, owners))
    largest = order[numpy.unique(owners[order], return_index=True)[1]]
    kept = numpy.zeros_like(owners)
    kept[largest] = owners[largest]
    return xp.asarray(kept).take(components)


def cucim_components(operation: Operation, labels: Array) -> Iterator[Method]:
    from cucim.skimage import measure

    label = partial(measure.label, labels, connectivity=1)
    if operation.name == "label":
        yield Method(label, renumbers=True)
    else:
        yield Method(lambda: largest_of_each(labels, label()))


def cc3d_components(operation: Operation, labels: Array) -> Iterator[Method]:
    """Only the labelling is timed."""
    import cc3d

    label = partial(cc3d.connected_components, labels, connectivity=6)
    if operation.name == "label":
        yield Method(label, renumbers=True)
    else:
        yield Method(label, partial(largest_of_each, labels))


def foreground(labels: Array, ct: Array) -> tuple[Array, Array, Array, Array]:
    """The label and value of each labelled voxel, and then the labels with their sizes."""
    xp = array_module(labels)
    inside = xp.flatnonzero(labels)
    owners = labels.ravel()[inside].astype("int32")
    counts = xp.bincount(owners)
    index = xp.flatnonzero(counts)
    return owners, ct.ravel()[inside].astype("float32"), index, counts[index]


def table_of(*columns: Array) -> Array:
    return numpy.column_stack([on_host(column) for column in columns])


def ndimage_stats(module: str, operation: Operation, labels: Array) -> Iterator[Method]:
    ndimage, ct = importlib.import_module(module), operation.arguments(labels)["other"].voxels

    def run() -> Array:
        owners, values, index, counts = foreground(labels, ct)
        mean, variance, *ranks = (
            getattr(ndimage, name)(values, owners, index)
            for name in ("mean", "variance", "minimum", "maximum", "median")
        )
        sd = (variance * counts / (counts - 1).clip(1, None)) ** 0.5
        return table_of(index, counts, mean, sd, *ranks)

    yield Method(run)


def sorted_stats(operation: Operation, labels: Array) -> Iterator[Method]:
    """One sort, by a key that holds both the label and the value, gives every figure."""
    xp, ct = array_module(labels), operation.arguments(labels)["other"].voxels

    def run() -> Array:
        owners, values, index, counts = foreground(labels, ct)
        span = 4 * float(abs(values).max()) + 1
        keys = owners.astype("float64") * span + values
        keys.sort()
        keys -= xp.rint(keys / span) * span
        last = counts.cumsum() - 1
        first = last - counts + 1
        total, squares = (xp.diff(each.cumsum()[last], prepend=0) for each in (keys, keys * keys))
        sd = (abs(squares - total**2 / counts) / (counts - 1).clip(1, None)) ** 0.5
        median = (keys[(first + last) // 2] + keys[(first + last + 1) // 2]) / 2
        return table_of(index, counts, total / counts, sd, keys[first], keys[last], median)

    yield Method(run)


def monai_row(surface_distances: Callable[..., Any], a: Any, b: Any) -> list[float]:
    """MONAI's metrics would each find the surface distances again, so this finds them once."""
    import torch

    if not (a.any() and b.any()):
        return [0, math.nan, math.nan, math.nan, 0]
    directed = surface_distances(a, b, symmetric=True)[1]
    both = torch.cat(directed)
    figures = [
        2 * (a & b).sum() / (a.sum() + b.sum()),
        both.max(),
        torch.maximum(*(torch.quantile(each.double(), 0.95) for each in directed)),
        both.mean(),
        (both <= SURFACE_TOLERANCE).sum() / len(both),
    ]
    return [float(figure) for figure in figures]


def boxes_of(find_objects: Callable[[Array], Any], *maps: Array) -> dict[int, tuple[slice, ...]]:
    """For each label, the box that holds it in all the maps."""
    found: dict[int, list[tuple[slice, ...]]] = {}
    for labels in maps:
        for label, box in enumerate(find_objects(labels), 1):
            if box:
                found.setdefault(label, []).append(box)
    return {
        label: tuple(
            slice(int(min(each.start for each in axis)), int(max(each.stop for each in axis)))
            for axis in zip(*found[label], strict=True)
        )
        for label in sorted(found)
    }


def monai_scores(
    threads: int, ndimage: str | None, operation: Operation, labels: Array
) -> Iterator[Method]:
    """With the name of an ndimage module, MONAI gets only the box around each label."""
    import torch
    from monai.metrics.utils import get_edge_surface_distance

    row = partial(monai_row, get_edge_surface_distance)
    module = ndimage and importlib.import_module(ndimage)
    torch.set_num_threads(threads)
    other = operation.arguments(labels)["other"].voxels
    a, b = map(torch.from_dlpack, (labels, other))
    whole = {} if ndimage else dict.fromkeys(labels_in(labels)[1:], ())

    def run() -> Array:
        boxes = boxes_of(module.find_objects, labels, other) if module else whole
        return numpy.array(
            [[label, *row(a[box] == label, b[box] == label)] for label, box in boxes.items()]
        )

    yield Method(run)
