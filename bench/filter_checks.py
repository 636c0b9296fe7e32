"""How far a filter's output is from voxhalo's, or from the image without noise.

A method without a tolerance computes the same as voxhalo. Any other defines the filter otherwise,
and its tolerance is the limit of a looser measure.
"""

from collections.abc import Callable
from dataclasses import dataclass

from checks import interior
from filter_operations import Bias, Denoising, Filter, GreyDilation, Vesselness
from images import Array, ArrayModule
from operations import Method

ROUNDING = 1e-5  # of the largest output
NOISE_LEFT = 0.9  # A denoiser must remove at least a tenth of the error.
DECORRELATION = 0.2  # The peers' Hessians differ most on structures a few voxels wide.
FIELD_DIFFERENCE = 0.5
AGAINST_TRUTH = "RMS error against the noise-free image, after / before"


@dataclass(frozen=True)
class Finding:
    measure: str
    value: float
    limit: float

    @property
    def passes(self) -> bool:
        return self.value <= self.limit  # NaN fails.


def rms(values: Array) -> float:
    return float((values * values).mean(dtype="float64") ** 0.5)


def centred(values: Array) -> Array:
    return values - float(values.mean(dtype="float64"))


def unequal_voxels(ours: Array, theirs: Array) -> Finding:
    return Finding("unequal voxels", int((ours != theirs).sum()), 0)


def largest_difference(ours: Array, theirs: Array, limit: float) -> Finding:
    value = float(abs(ours - theirs).max() / abs(theirs).max())
    return Finding("largest difference / largest value", value, limit)


def noise_left(noisy: Array, clean: Array, output: Array) -> Finding:
    return Finding(AGAINST_TRUTH, rms(output - clean) / rms(noisy - clean), NOISE_LEFT)


def decorrelation(ours: Array, theirs: Array, limit: float) -> Finding:
    ours, theirs = centred(ours), centred(theirs)
    correlation = (ours * theirs).mean(dtype="float64") / (rms(ours) * rms(theirs))
    return Finding("1 - correlation", 1 - float(correlation), limit)


def field_difference(
    xp: ArrayModule, image: Array, ours: Array, theirs: Array, limit: float
) -> Finding:
    """Fields are known only up to a factor. Leaving the image as it is would score 1."""
    difference, field = (centred(xp.log(each / theirs)) for each in (ours, image))
    measure = "sd of the log fields' difference / sd of the peer's"
    return Finding(measure, rms(difference) / rms(field), limit)


def compare_filtered(
    xp: ArrayModule,
    operation: Filter,
    method: Method,
    image: Array,
    clean: Callable[[], Array],
    ours: Array,
    theirs: Array,
) -> Finding:
    match operation:
        case GreyDilation():
            return unequal_voxels(ours, theirs)
        case Denoising() if method.tolerance:
            return noise_left(image, clean(), theirs)
        case Vesselness():
            return decorrelation(ours, theirs, method.tolerance)
        case Bias():
            mask = image > operation.estimate
            return field_difference(xp, image[mask], ours[mask], theirs[mask], method.tolerance)
    inside = interior(method, ours)
    return largest_difference(ours[inside], theirs[inside], method.tolerance or ROUNDING)
