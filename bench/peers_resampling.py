"""Resampling and the value steps in NumPy and SciPy, in CuPy and cuCIM, and in SimpleITK."""

import importlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy
from images import Array, ArrayModule, on_host
from operations import Method, Operation
from resampling_operations import PERCENTILES, Rotation, Zoom, addend, rotated_origin, rotation

SPLINE_MARGIN = 12  # SimpleITK's spline mirrors about the last centre, and not the outer face


def labels_in(image: Array) -> list[int]:
    """Not timed, since a caller usually knows the labels."""
    return [int(label) for label in numpy.flatnonzero(numpy.bincount(on_host(image).ravel()))]


def running_argmax(xp: ArrayModule, volumes: Iterator[tuple[int, Array]]) -> Array:
    first, best = next(volumes)
    labels = xp.full(best.shape, first, "uint8")
    for label, values in volumes:
        labels = xp.where(values > best, numpy.uint8(label), labels)
        xp.maximum(best, values, out=best)
    return labels


def zoom_methods(xp: ArrayModule, ndimage: Any, operation: Zoom, image: Array) -> Iterator[Method]:
    factors = [new / old for new, old in zip(operation.shape(image), image.shape[-3:], strict=True)]
    zoom = partial(ndimage.zoom, zoom=factors, output=numpy.float32, grid_mode=True)

    def linear(volume: Array) -> Array:
        return zoom(volume.astype("float32", copy=False), order=1, mode="nearest")

    match operation.name:
        case "linear":
            yield Method(lambda: linear(image))
        case "cubic":
            yield Method(lambda: zoom(image, order=3, mode="reflect"))
        case _ if xp is numpy:
            return  # SciPy has one thread, and would take minutes over so many volumes.
        case "labels":
            labels = labels_in(image)
            yield Method(lambda: running_argmax(xp, ((n, linear(image == n)) for n in labels)))
        case "linear argmax":
            yield Method(lambda: running_argmax(xp, enumerate(map(linear, image))))


def ndimage_resampling(
    xp: ArrayModule, module: str, operation: Operation, image: Array
) -> Iterator[Method]:
    """`module` is SciPy's ndimage, or one with the same interface."""
    if isinstance(operation, Zoom):
        yield from zoom_methods(xp, importlib.import_module(module), operation, image)
    elif isinstance(operation, Rotation):
        matrix, origin = xp.asarray(rotation().astype("float32")), rotated_origin(image).tolist()
        transform = partial(importlib.import_module(module).affine_transform, output=numpy.float32)
        yield Method(
            lambda: transform(image, matrix, origin, order=1, cval=operation.outside_value(image))
        )


def counted_percentiles(xp: ArrayModule, image: Array) -> Array:
    """The percentiles of integers, from their histogram."""
    least = int(image.min())
    totals = on_host(xp.bincount(image.ravel() - least)).cumsum()
    ranks = numpy.array(PERCENTILES) / 100 * (image.size - 1)
    below, above = (totals.searchsorted(ranks // 1 + step, "right") for step in (0, 1))
    return least + below + ranks % 1 * (above - below)


def clipped(xp: ArrayModule, image: Array, bounds: Array) -> Array:
    return xp.clip(image.astype("float32", copy=False), *on_host(bounds).tolist())


def normalized(image: Array) -> Array:
    values = image.astype("float32", copy=False)
    centred = values - values.mean()
    centred /= (centred * centred).mean() ** 0.5  # `std` would find the mean again.
    return centred


def array_methods(
    xp: ArrayModule, ndimage: str, operation: Operation, image: Array
) -> Iterator[Method]:
    """NumPy with SciPy, or CuPy."""
    yield from ndimage_resampling(xp, ndimage, operation, image)
    match operation.name:
        case "clip":
            yield Method(lambda: clipped(xp, image, xp.percentile(image, list(PERCENTILES))))
            if image.dtype.kind == "i":
                yield Method(lambda: clipped(xp, image, counted_percentiles(xp, image)))
        case "normalize":
            yield Method(lambda: normalized(image))
        case "cast":
            yield Method(lambda: xp.rint(image).astype("int16"))
        case "plus":
            yield Method(partial(xp.add, image, addend(image)))
        case "argmax":
            yield Method(lambda: image.argmax(axis=0))


def simpleitk_resampling(threads: int, operation: Operation, array: Array) -> Iterator[Method]:
    if not isinstance(operation, Zoom | Rotation) or array.ndim == 4:
        return
    import SimpleITK as itk

    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    image, resampler = itk.GetImageFromArray(array), itk.ResampleImageFilter()
    resampler.SetReferenceImage(image)
    resampler.SetOutputPixelType(itk.sitkUInt8 if operation.name == "labels" else itk.sitkFloat32)
    if isinstance(operation, Zoom):
        spacing = numpy.divide(array.shape, operation.shape(array))[::-1]
        resampler.SetSize(operation.shape(array)[::-1])
        resampler.SetOutputSpacing(spacing.tolist())
        resampler.SetOutputOrigin((spacing / 2 - 0.5).tolist())
    else:
        resampler.SetOutputDirection(rotation()[::-1, ::-1].ravel().tolist())
        resampler.SetOutputOrigin(rotated_origin(array)[::-1].tolist())
    interpolators = {"cubic": itk.sitkBSpline, "labels": itk.sitkLabelLinear}
    resampler.SetInterpolator(interpolators.get(operation.name, itk.sitkLinear))

    def run() -> Any:
        if isinstance(operation, Rotation):
            resampler.SetDefaultPixelValue(operation.outside_value(array))
        return resampler.Execute(image)

    margins = (SPLINE_MARGIN,) * 3 if operation.name == "cubic" else ()
    yield Method(run, itk.GetArrayFromImage, margins)
