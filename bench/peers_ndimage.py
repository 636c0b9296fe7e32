"""The operations in SciPy's ndimage, whose interface CuPy repeats."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy
from images import LOWER, Array, ArrayModule, in_interval, seed
from operations import STRONG, Method, Operation


def hops(operation: Operation) -> int:
    """Along how many axes a neighbour may be offset."""
    return {4: 1, 8: 2, 6: 1, 18: 2, 26: 3}[operation.amounts[0]]


def ball(operation: Operation, image: Array) -> Array:
    radius = operation.amounts[0]
    offsets = numpy.indices((2 * radius + 1,) * image.ndim) - radius
    return (offsets**2).sum(axis=0) <= radius**2


def grow(label: Callable[[Array], Array], image: Array, start: tuple[int, ...]) -> Array:
    labels = label(in_interval(image))
    return labels == labels[start]


def otsu_value(xp: ArrayModule, image: Array) -> int:
    least = int(image.min())
    counts = xp.bincount(image.ravel() - least).astype("float64")
    below, sums = xp.cumsum(counts), xp.cumsum(counts * xp.arange(counts.size))
    score = (sums * below[-1] - sums[-1] * below)[:-1] ** 2 / (below * (below[-1] - below))[:-1]
    return least + int(score.argmax())


def hysteresis(xp: ArrayModule, ndimage: Any, image: Array) -> Array:
    labels, count = ndimage.label(image > LOWER)
    strong = xp.zeros(count + 1, "bool")
    strong[labels[image > STRONG]] = True
    return strong[labels]


def largest(xp: ArrayModule, ndimage: Any, mask: Array) -> Array:
    labels, _ = ndimage.label(mask)
    return labels == 1 + xp.bincount(labels.ravel())[1:].argmax()


def ndimage_methods(
    xp: ArrayModule, ndimage: Any, operation: Operation, image: Array
) -> Iterator[Method]:
    amounts, mode = operation.per_axis(image), operation.border
    match operation.name:
        case "gaussian":
            yield Method(
                lambda: ndimage.gaussian_filter(image, amounts, output="float32", mode=mode)
            )
        case "median":
            yield Method(lambda: ndimage.median_filter(image, amounts, mode=mode))
        case "threshold":
            yield Method(lambda: in_interval(image))
        case "otsu":
            yield Method(lambda: otsu_value(xp, image), lambda value: image > value)
        case "grow":
            yield Method(partial(grow, lambda mask: ndimage.label(mask)[0], image, seed(image)))
        case "hysteresis":
            yield Method(lambda: hysteresis(xp, ndimage, image))
        case "label":
            near = abs(numpy.indices((3,) * image.ndim) - 1).sum(axis=0) <= hops(operation)
            yield Method(lambda: ndimage.label(image, near)[0])
        case "largest":
            yield Method(lambda: largest(xp, ndimage, image))
        case "fill":
            yield Method(lambda: ndimage.binary_fill_holes(image))
        case "dilate":
            yield Method(
                partial(ndimage.binary_dilation, image, xp.asarray(ball(operation, image)))
            )
        case "distance":
            options = {} if xp is numpy else {"float64_distances": False}
            yield Method(lambda: ndimage.distance_transform_edt(image, **options))
