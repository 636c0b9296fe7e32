"""The operations in pyclesperanto, on its CUDA back end. Its filters repeat the edge."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy
from checks import margins_for_nearest
from images import Array
from operations import Method, Operation
from peers_ndimage import ball, hops

MOST_MEDIAN_VOXELS = 27  # It sorts each window by insertion, so wider ones would take minutes.


def load(image: Array) -> tuple[Any, Any]:
    """The module, and the image in its memory."""
    import pyclesperanto

    pyclesperanto.select_backend("cuda")
    return pyclesperanto, pyclesperanto.push(cupy.asnumpy(image))


def method(call: Callable[[], Any], **checks: Any) -> Method:
    def run() -> Any:
        output = call()
        cupy.cuda.runtime.deviceSynchronize()  # The timer's events are on another stream.
        return output

    return Method(run, lambda output: cupy.asarray(output.get()), hides_memory=True, **checks)


def by_axis(name: str, amounts: tuple[Any, ...]) -> dict[str, Any]:
    """The amounts are in the order of the array's axes. A picture has 0 along z."""
    return {f"{name}_{axis}": n for axis, n in zip("xyz", (*amounts[::-1], 0), strict=False)}


def clesperanto_filters(operation: Operation, array: Array) -> Iterator[Method]:
    amounts = operation.per_axis(array)
    match operation.name:
        case "gaussian":
            cle, image = load(array)
            blur = partial(cle.gaussian_blur, image, **by_axis("sigma", amounts))
            yield method(blur, margins=margins_for_nearest(operation, array))
        case "median" if math.prod(amounts) <= MOST_MEDIAN_VOXELS:
            cle, image = load(array)
            median = partial(cle.median, image, **by_axis("radius", operation.radii(array)))
            yield method(median, margins=margins_for_nearest(operation, array))
        case "dilate":
            cle, image = load(array)
            radii, footprint = by_axis("radius", amounts), ball(operation, array).astype("uint8")
            yield method(partial(cle.binary_dilate, image, **radii, connectivity="sphere"))
            yield method(partial(cle.dilation, image, cle.push(footprint)))


def clesperanto_methods(operation: Operation, array: Array) -> Iterator[Method]:
    """Its labels spread by a voxel in each pass, so this is not for images with winding paths."""
    yield from clesperanto_filters(operation, array)
    if operation.name == "label" and hops(operation) in (1, array.ndim):
        cle, image = load(array)
        near = "sphere" if hops(operation) == 1 else "box"
        label = partial(cle.connected_component_labeling, image, connectivity=near)
        yield method(label, renumbers=True)
