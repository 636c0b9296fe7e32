"""The operations in CuPy and cuCIM."""

from collections.abc import Iterator
from functools import partial

import cupy
from cupyx.scipy import ndimage
from images import LOWER, Array, seed
from operations import STRONG, Operation, Route
from peers_ndimage import ball, grow, hops, ndimage_routes


def cupy_routes(operation: Operation, image: Array) -> Iterator[Route]:
    return ndimage_routes(cupy, ndimage, operation, image)


def cupy_host_routes(operation: Operation, image: Array) -> Iterator[Route]:
    """The same between an upload and a download."""
    yield Route(lambda: cupy.asnumpy(next(cupy_routes(operation, cupy.asarray(image))).run()))


def cucim_routes(operation: Operation, image: Array) -> Iterator[Route]:
    from cucim.core.operations.morphology import distance_transform_edt
    from cucim.skimage import filters, measure, morphology
    from cucim.skimage._vendored import ndimage as vendored

    amounts, mode = operation.per_axis(image), operation.border
    match operation.name:
        case "gaussian":
            yield Route(lambda: filters.gaussian(image, amounts, mode=mode, preserve_range=True))
        case "median":
            yield Route(lambda: filters.median(image, amounts, mode=mode))
        case "otsu":
            yield Route(lambda: filters.threshold_otsu(image), lambda value: image > value)
        case "grow":
            yield Route(partial(grow, partial(measure.label, connectivity=1), image, seed(image)))
        case "hysteresis":
            yield Route(lambda: filters.apply_hysteresis_threshold(image, LOWER, STRONG))
        case "label":
            yield Route(lambda: measure.label(image, connectivity=hops(operation)), renumbers=True)
        case "fill":
            yield Route(lambda: vendored.binary_fill_holes(image))
        case "dilate":
            offsets = cupy.asarray(ball(operation, image))
            yield Route(lambda: vendored.binary_dilation(image, offsets))
            yield Route(lambda: morphology.isotropic_dilation(image, amounts[0]))
        case "distance":
            yield Route(lambda: distance_transform_edt(image))
