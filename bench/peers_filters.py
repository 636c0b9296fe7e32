"""The filters in SciPy, scikit-image and DIPY, and in CuPy and cuCIM."""

from collections.abc import Iterator
from functools import partial, reduce
from importlib import import_module

import numpy
from filter_checks import DECORRELATION, NOISE_LEFT
from filter_operations import PATCH, SEARCH, Denoising, Gradient, GreyDilation, Vesselness
from images import Array, ArrayModule
from operations import Method, Operation
from peers_ndimage import ball

CUT_OFF_IN_NOISES = 0.8  # scikit-image's advice for h


def ndimage_filters(
    xp: ArrayModule, module: str, operation: Operation, image: Array
) -> Iterator[Method]:
    """`module` is SciPy's ndimage, or one with the same interface."""
    match operation:
        case Gradient():
            magnitude = import_module(module).gaussian_gradient_magnitude
            yield Method(partial(magnitude, image, operation.amount, output=numpy.float32))
        case GreyDilation():
            footprint = xp.asarray(ball(operation, image))
            yield Method(partial(import_module(module).grey_dilation, image, footprint=footprint))


def frangi(xp: ArrayModule, module: str, operation: Vesselness, image: Array) -> Method:
    """One call for each scale, since a call takes only one c."""
    score = partial(import_module(module).frangi, image, black_ridges=False)
    return Method(
        lambda: reduce(xp.maximum, (score([sigma], gamma=c) for sigma, c in operation.scales())),
        tolerance=DECORRELATION,
    )


def skimage_filters(operation: Operation, image: Array) -> Iterator[Method]:
    match operation:
        case Vesselness():
            yield frangi(numpy, "skimage.filters", operation, image)
        case Denoising(name="nlm", noise=noise):
            from skimage.restoration import denoise_nl_means

            options = {"h": CUT_OFF_IN_NOISES * noise, "sigma": noise, "preserve_range": True}
            run = partial(denoise_nl_means, image, PATCH, SEARCH // 2, **options)
            yield Method(run, tolerance=NOISE_LEFT)


def cucim_filters(xp: ArrayModule, operation: Operation, image: Array) -> Iterator[Method]:
    if isinstance(operation, Vesselness):
        yield frangi(xp, "cucim.skimage.filters", operation, image)
    else:
        yield from ndimage_filters(xp, "cucim.skimage._vendored.ndimage", operation, image)


def dipy_nlm(threads: int, method: str, operation: Operation, image: Array) -> Iterator[Method]:
    if not (isinstance(operation, Denoising) and operation.name == "nlm"):
        return
    least = float(image.min())  # DIPY needs values that are not negative.
    run = partial(
        import_module("dipy.denoise.nlmeans").nlmeans,
        image.astype("float32") - least,
        operation.noise,
        patch_radius=PATCH // 2,
        block_radius=SEARCH // 2,
        rician=False,
        num_threads=threads,
        method=method,
    )
    yield Method(run, lambda output: output + least, tolerance=NOISE_LEFT)
