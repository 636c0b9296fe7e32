"""The filters in SimpleITK."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy
from filter_checks import DECORRELATION, FIELD_DIFFERENCE, NOISE_LEFT
from filter_operations import (
    EDGE_IN_NOISES,
    LEVEL_ITERATIONS,
    LEVELS,
    RANGE_IN_NOISES,
    SHRINK,
    Bias,
    Denoising,
    Gradient,
    GreyDilation,
    NearestMethod,
    Vesselness,
)
from images import Array
from operations import Method, Operation
from peers_cpu import RECURSIVE_GAUSSIAN_ERROR

TIME_STEP = 1 / 16  # the longest that ITK takes for stable in 3D


def conductance(array: Array, noise: float) -> float:
    """Gives ITK our K. Its K squared is twice the mean squared gradient, times this squared."""
    squares = sum(float((each**2).mean()) for each in numpy.gradient(array.astype("float32")))
    return float(EDGE_IN_NOISES * noise / (2 * squares) ** 0.5)


def as_float(itk: Any, image: Any) -> Any:
    return image if image.GetPixelID() == itk.sitkFloat32 else itk.Cast(image, itk.sitkFloat32)


def objectness(itk: Any, image: Any, sigma: float, contrast: float) -> Any:
    blurred = itk.SmoothingRecursiveGaussian(image, sigma)
    return itk.ObjectnessMeasure(blurred, gamma=contrast, scaleObjectnessMeasure=False)


def n4(itk: Any, image: Any, mask: Any) -> Any:
    fit = itk.N4BiasFieldCorrectionImageFilter()
    fit.SetMaximumNumberOfIterations([LEVEL_ITERATIONS] * LEVELS)
    fit.SetConvergenceThreshold(0)
    fit.Execute(itk.Shrink(image, SHRINK), itk.Shrink(mask, SHRINK))
    return itk.Divide(image, itk.Exp(fit.GetLogBiasFieldAsImage(image)))


def simpleitk_filters(threads: int, operation: Operation, array: Array) -> Iterator[Method]:
    import SimpleITK as itk

    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    image, method = itk.GetImageFromArray(array), partial(Method, to_array=itk.GetArrayFromImage)
    match operation:
        case Denoising(name="diffuse", amount=iterations):
            diffuse = partial(
                itk.GradientAnisotropicDiffusion,
                timeStep=TIME_STEP,
                conductanceParameter=conductance(array, operation.noise),
                numberOfIterations=iterations,
            )
            yield method(lambda: diffuse(as_float(itk, image)), tolerance=NOISE_LEFT)
        case Denoising(name="bilateral", amount=sigma):
            run = partial(itk.Bilateral, image, sigma, RANGE_IN_NOISES * operation.noise)
            yield method(run, tolerance=NOISE_LEFT)
        case Gradient():
            yield method(
                partial(itk.GradientMagnitudeRecursiveGaussian, image, operation.amount),
                margins=Operation("gaussian", operation.amount).radii(array),
                tolerance=RECURSIVE_GAUSSIAN_ERROR,
            )
        case Vesselness():
            score, scales = partial(objectness, itk, image), operation.scales()
            yield method(
                lambda: reduce(itk.Maximum, (score(*scale) for scale in scales)),
                tolerance=DECORRELATION,
            )
        case GreyDilation(amounts=[radius]):
            yield NearestMethod(
                partial(itk.GrayscaleDilate, image, [radius] * array.ndim, itk.sitkBall),
                itk.GetArrayFromImage,
                instead=GreyDilation(amount=radius + 0.5),  # ITK's ball is a voxel wider.
            )
        case Bias():
            image.SetSpacing(operation.spacing(array))
            mask = image > operation.estimate
            yield method(lambda: n4(itk, as_float(itk, image), mask), tolerance=FIELD_DIFFERENCE)
