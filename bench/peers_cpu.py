"""The operations in SimpleITK, SciPy, scikit-image, OpenCV, connected-components-3d and edt."""

from collections.abc import Iterator
from functools import partial

import numpy
from images import LOWER, Array, in_interval, interval, seed
from operations import CONFIDENCE, ITERATIONS, STRONG, Operation, Peer, Route
from peers_ndimage import grow, hops, ndimage_routes

RECURSIVE_GAUSSIAN_ERROR = 0.03


def margins_for_nearest(operation: Operation, image: Array) -> tuple[int, ...]:
    """For a filter that can only repeat the edge, which one voxel deep is also a reflection."""
    radii = operation.radii(image)
    same = operation.border == "nearest" or (operation.border == "reflect" and max(radii) == 1)
    return () if same else radii


def simpleitk_routes(threads: int, operation: Operation, array: Array) -> Iterator[Route]:
    import SimpleITK as itk

    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    image, amounts = itk.GetImageFromArray(array), operation.per_axis(array)[::-1]
    route = partial(Route, to_array=itk.GetArrayFromImage)
    match operation.name:
        case "gaussian":
            yield route(
                lambda: itk.SmoothingRecursiveGaussian(image, amounts),
                margins=margins_for_nearest(operation, array),
                tolerance=RECURSIVE_GAUSSIAN_ERROR,
            )
        case "median":
            radii = operation.radii(array)[::-1]
            margins = margins_for_nearest(operation, array)
            yield route(lambda: itk.Median(image, radii), margins=margins)
        case "threshold":
            yield route(lambda: itk.BinaryThreshold(image, *interval(array)))
        case "grow":
            seeds = [seed(array)[::-1]]
            yield route(lambda: itk.ConnectedThreshold(image, seeds, *interval(array)))
        case "confidence":
            seeds = [seed(array)[::-1]]
            yield route(lambda: itk.ConfidenceConnected(image, seeds, ITERATIONS, CONFIDENCE))
        case "label":
            yield route(lambda: itk.ConnectedComponent(image, hops(operation) > 1))
        case "fill":
            yield route(lambda: itk.BinaryFillhole(image))
        case "distance":
            unset = image == 0
            yield Route(
                lambda: itk.SignedMaurerDistanceMap(unset, squaredDistance=False),
                lambda signed: itk.GetArrayFromImage(signed).clip(min=0),
            )


def scipy_routes(operation: Operation, image: Array) -> Iterator[Route]:
    from scipy import ndimage

    return ndimage_routes(numpy, ndimage, operation, image)


def skimage_routes(operation: Operation, image: Array) -> Iterator[Route]:
    """Its Gaussian and median call SciPy's, and are not timed again."""
    from skimage import filters, measure, morphology

    match operation.name:
        case "otsu":
            yield Route(lambda: filters.threshold_otsu(image), lambda value: image > value)
        case "grow":
            start = seed(image)
            yield Route(lambda: morphology.flood(in_interval(image), start, connectivity=1))
        case "hysteresis":
            yield Route(lambda: filters.apply_hysteresis_threshold(image, LOWER, STRONG))
        case "label":
            yield Route(lambda: measure.label(image, connectivity=hops(operation)))


def opencv_routes(threads: int, operation: Operation, image: Array) -> Iterator[Route]:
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
            yield Route(lambda: cv2.GaussianBlur(image, window, **options))
        case "median", 2 if amounts[0] <= 5 or image.dtype == "uint8":
            margins = margins_for_nearest(operation, image)
            yield Route(lambda: cv2.medianBlur(image, amounts[0]), margins=margins)
        case "median", 3 if amounts == (1, 3, 3):
            yield Route(median_by_slice, margins=margins_for_nearest(operation, image))
        case "threshold", _:
            rows = image.reshape(-1, image.shape[-1])
            yield Route(
                lambda: cv2.inRange(rows, *interval(image)),
                lambda mask: mask.reshape(image.shape) > 0,
            )
        case "label", 2:
            label = partial(cv2.connectedComponents, image, connectivity=amounts[0])
            yield Route(lambda: label()[1], renumbers=True)
        case "distance", 2:
            yield Route(lambda: cv2.distanceTransform(image, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def cc3d_routes(operation: Operation, image: Array) -> Iterator[Route]:
    import cc3d

    label = partial(cc3d.connected_components, binary_image=True)
    if operation.name == "label":
        yield Route(lambda: label(image, connectivity=operation.amount), renumbers=True)
    elif operation.name == "grow":
        yield Route(partial(grow, partial(label, connectivity=2 * image.ndim), image, seed(image)))


def edt_routes(threads: int, operation: Operation, image: Array) -> Iterator[Route]:
    import edt

    if operation.name == "distance":
        yield Route(lambda: edt.edt(image.view("bool"), parallel=threads))


def cpu_peers(threads: int) -> dict[str, Peer]:
    return {
        "SimpleITK": partial(simpleitk_routes, threads),
        "SciPy": scipy_routes,
        "scikit-image": skimage_routes,
        "OpenCV": partial(opencv_routes, threads),
        "cc3d": cc3d_routes,
        "edt": partial(edt_routes, threads),
    }
