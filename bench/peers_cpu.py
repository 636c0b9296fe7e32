"""The operations in SimpleITK, SciPy, scikit-image, OpenCV, connected-components-3d and edt."""

from collections.abc import Iterator
from functools import partial

import numpy
from checks import margins_for_nearest
from images import LOWER, Array, in_interval, interval, seed
from operations import CONFIDENCE, ITERATIONS, STRONG, Method, Operation, Peer
from peers_ndimage import grow, hops, ndimage_methods

RECURSIVE_GAUSSIAN_ERROR = 0.03


def simpleitk_methods(threads: int, operation: Operation, array: Array) -> Iterator[Method]:
    import SimpleITK as itk

    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    image, amounts = itk.GetImageFromArray(array), operation.per_axis(array)[::-1]
    method = partial(Method, to_array=itk.GetArrayFromImage)
    match operation.name:
        case "gaussian":
            yield method(
                lambda: itk.SmoothingRecursiveGaussian(image, amounts),
                margins=margins_for_nearest(operation, array),
                tolerance=RECURSIVE_GAUSSIAN_ERROR,
            )
        case "median":
            radii = operation.radii(array)[::-1]
            margins = margins_for_nearest(operation, array)
            yield method(lambda: itk.Median(image, radii), margins=margins)
        case "threshold":
            yield method(lambda: itk.BinaryThreshold(image, *interval(array)))
        case "grow":
            seeds = [seed(array)[::-1]]
            yield method(lambda: itk.ConnectedThreshold(image, seeds, *interval(array)))
        case "confidence":
            seeds = [seed(array)[::-1]]
            yield method(lambda: itk.ConfidenceConnected(image, seeds, ITERATIONS, CONFIDENCE))
        case "label":
            yield method(lambda: itk.ConnectedComponent(image, hops(operation) > 1))
        case "fill":
            yield method(lambda: itk.BinaryFillhole(image))
        case "distance":
            unset = image == 0
            yield Method(
                lambda: itk.SignedMaurerDistanceMap(unset, squaredDistance=False),
                lambda signed: itk.GetArrayFromImage(signed).clip(min=0),
            )


def scipy_methods(operation: Operation, image: Array) -> Iterator[Method]:
    from scipy import ndimage

    return ndimage_methods(numpy, ndimage, operation, image)


def skimage_methods(operation: Operation, image: Array) -> Iterator[Method]:
    """Its Gaussian and median call SciPy's, and are not timed again."""
    from skimage import filters, measure, morphology

    match operation.name:
        case "otsu":
            yield Method(lambda: filters.threshold_otsu(image), lambda value: image > value)
        case "grow":
            start = seed(image)
            yield Method(lambda: morphology.flood(in_interval(image), start, connectivity=1))
        case "hysteresis":
            yield Method(lambda: filters.apply_hysteresis_threshold(image, LOWER, STRONG))
        case "label":
            yield Method(lambda: measure.label(image, connectivity=hops(operation)))


def opencv_methods(threads: int, operation: Operation, image: Array) -> Iterator[Method]:
    import cv2

    cv2.setNumThreads(threads)
    amounts = operation.per_axis(image)

    def median_by_slice() -> Array:
        output = numpy.empty_like(image)
        for source, target in zip(image, output, strict=True):
            cv2.medianBlur(source, amounts[-1], target)
        return output

    match operation.name, image.ndim:
        case "gaussian", 2 if operation.border == "reflect":
            window = [2 * radius + 1 for radius in operation.radii(image)[::-1]]
            options = {"sigmaX": amounts[1], "sigmaY": amounts[0], "borderType": cv2.BORDER_REFLECT}
            yield Method(lambda: cv2.GaussianBlur(image, window, **options))
        case "median", 2 if amounts[0] <= 5 or image.dtype == "uint8":
            margins = margins_for_nearest(operation, image)
            yield Method(lambda: cv2.medianBlur(image, amounts[0]), margins=margins)
        case "median", 3 if amounts == (1, 3, 3):
            yield Method(median_by_slice, margins=margins_for_nearest(operation, image))
        case "threshold", _:
            rows = image.reshape(-1, image.shape[-1])
            yield Method(
                lambda: cv2.inRange(rows, *interval(image)),
                lambda mask: mask.reshape(image.shape) > 0,
            )
        case "label", 2:
            label = partial(cv2.connectedComponents, image, connectivity=amounts[0])
            yield Method(lambda: label()[1], renumbers=True)
        case "distance", 2:
            yield Method(lambda: cv2.distanceTransform(image, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def cc3d_methods(operation: Operation, image: Array) -> Iterator[Method]:
    import cc3d

    label = partial(cc3d.connected_components, binary_image=True)
    if operation.name == "label":
        yield Method(lambda: label(image, connectivity=operation.amount), renumbers=True)
    elif operation.name == "grow":
        yield Method(partial(grow, partial(label, connectivity=2 * image.ndim), image, seed(image)))


def edt_methods(threads: int, operation: Operation, image: Array) -> Iterator[Method]:
    import edt

    if operation.name == "distance":
        yield Method(lambda: edt.edt(image.view("bool"), parallel=threads))


def cpu_peers(threads: int) -> dict[str, Peer]:
    return {
        "SimpleITK": partial(simpleitk_methods, threads),
        "SciPy": scipy_methods,
        "scikit-image": skimage_methods,
        "OpenCV": partial(opencv_methods, threads),
        "cc3d": cc3d_methods,
        "edt": partial(edt_methods, threads),
    }
