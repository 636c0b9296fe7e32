"""The operations in CuPy and cuCIM, and the list of all peers on a GPU."""

from collections.abc import Iterator
from functools import partial

import cupy
from cupyx.scipy import ndimage
from images import LOWER, Array, seed
from operations import STRONG, Method, Operation, Peer
from peers_clesperanto import clesperanto_filters
from peers_ndimage import ball, grow, hops, ndimage_methods
from peers_npp import npp_methods


def cupy_methods(operation: Operation, image: Array) -> Iterator[Method]:
    return ndimage_methods(cupy, ndimage, operation, image)


def cupy_host_methods(operation: Operation, image: Array) -> Iterator[Method]:
    """The same between an upload and a download."""
    yield Method(lambda: cupy.asnumpy(next(cupy_methods(operation, cupy.asarray(image))).run()))


def cucim_methods(operation: Operation, image: Array) -> Iterator[Method]:
    from cucim.core.operations.morphology import distance_transform_edt
    from cucim.skimage import filters, measure, morphology
    from cucim.skimage._vendored import ndimage as vendored

    amounts, mode = operation.per_axis(image), operation.border
    match operation.name:
        case "gaussian":
            yield Method(lambda: filters.gaussian(image, amounts, mode=mode, preserve_range=True))
        case "median":
            yield Method(lambda: filters.median(image, amounts, mode=mode))
        case "otsu":
            yield Method(lambda: filters.threshold_otsu(image), lambda value: image > value)
        case "grow":
            yield Method(partial(grow, partial(measure.label, connectivity=1), image, seed(image)))
        case "hysteresis":
            yield Method(lambda: filters.apply_hysteresis_threshold(image, LOWER, STRONG))
        case "label":
            yield Method(lambda: measure.label(image, connectivity=hops(operation)), renumbers=True)
        case "fill":
            yield Method(lambda: vendored.binary_fill_holes(image))
        case "dilate":
            offsets = cupy.asarray(ball(operation, image))
            yield Method(lambda: vendored.binary_dilation(image, offsets))
            yield Method(lambda: morphology.isotropic_dilation(image, amounts[0]))
        case "distance":
            yield Method(lambda: distance_transform_edt(image))


GPU_PEERS: dict[str, Peer] = {
    "CuPy": cupy_methods,
    "cuCIM": cucim_methods,
    "NPP": npp_methods,
    "pyclesperanto": clesperanto_filters,
}
