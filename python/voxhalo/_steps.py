"""A function for each step. Written by scripts/generate."""

from typing import Literal

from typing_extensions import Unpack

from . import _keywords
from ._chains import apply_step
from ._inputs import ImageLike, Kind
from ._keywords import Amount, Bound, Integer, Integers, Lengths, Number, Points, Sides, VoxelType
from ._session import StepSettings

__all__ = [
    "and_",
    "argmax",
    "bias",
    "bilateral",
    "binarize",
    "cast",
    "choose",
    "clip",
    "close",
    "coordinate",
    "crop",
    "diffuse",
    "dilate",
    "distance",
    "divide",
    "erode",
    "fill",
    "gaussian",
    "gradient",
    "grow",
    "grow_labels",
    "hysteresis",
    "invert",
    "keep",
    "label",
    "mask",
    "median",
    "minus",
    "nan",
    "nlm",
    "normalize",
    "open",
    "or_",
    "pad",
    "plus",
    "relabel",
    "reorient",
    "require",
    "resample",
    "rescale",
    "select",
    "skeleton",
    "split",
    "subtract",
    "threshold",
    "times",
    "vesselness",
    "watershed",
    "window",
]


def gaussian(
    image: Kind,
    sigma: Lengths,
    *,
    truncate: Number = 4,
    border: Literal["reflect", "nearest", "mirror", "constant"] = "reflect",
    **settings: Unpack[StepSettings],
) -> Kind:
    """Blur with a Gaussian.

    The result is float32. The kernel is sampled at the voxels, up to a radius of int(truncate *
    sigma + 0.5) voxels (at most a million), and normalised to a sum of 1. A sigma of 0 skips that
    axis. NaN spreads as far as the kernel reaches. The result agrees with SciPy's gaussian_filter
    in float64 to 1e-5 of the range of values.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        sigma: Standard deviation in mm, or in voxels as "2vox"; one value or one for each axis.
        truncate: The kernel's radius in sigmas.
        border: Border mode, as in SciPy; constant pads with 0.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "sigma", sigma),
        (_keywords.values, "truncate", truncate),
        (_keywords.values, "border", border),
    ]
    return apply_step("gaussian", "gaussian", image, options, settings)


def median(
    image: Kind,
    size: Integers = 3,
    *,
    border: Literal["reflect", "nearest", "mirror", "constant"] = "reflect",
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove noise and keep edges with a median.

    Each voxel becomes the median of the box around it, in the input's type. The box holds up to
    32768 voxels. Widths of 3 and 5, and 7,7,1, are the fastest, and the time grows slowly for
    larger boxes. NaN sorts last. The result equals SciPy's median_filter.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        size: Odd width of the box in voxels; one value or one for each axis.
        border: Border mode, as in SciPy; constant pads with 0.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "size", size),
        (_keywords.values, "border", border),
    ]
    return apply_step("median", "median", image, options, settings)


def nlm(
    image: Kind,
    *,
    noise: Number | None = None,
    patch: Integers = 3,
    search: Integers = 5,
    rician: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove noise and keep fine detail with non-local means.

    The result is float32. Each voxel becomes a weighted mean of those in its search window. Its own
    weight is 1. That of another is u = exp(2 - D / S^2), but at most 1, where D is the mean squared
    difference between the patches around the two, and S is the noise. For a patch of n > 27 voxels,
    it is u + u^5 n / 16. With `rician`, the squares are averaged, and the result is the root of
    what exceeds 2 S^2. An image is then refused as no magnitude if any value is below -10 S, or 1%
    are below -3 S. A patch is up to 11 voxels wide, and a window holds up to 10000. The image is
    reflected at its edge. A voxel whose patch holds NaN or infinity is not averaged with any other.
    Without `noise`, it reports the estimated `noise`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        noise: S. Standard deviation of the noise, estimated if left out; more smooths more.
        patch: Odd width of the patches in voxels; one value or one for each axis.
        search: Odd width of the search window in voxels; one value or one for each axis.
        rician: Remove the bias that noise gives the dark parts of a magnitude MRI.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "noise", noise),
        (_keywords.values, "patch", patch),
        (_keywords.values, "search", search),
        (_keywords.flag, "rician", rician),
    ]
    return apply_step("nlm", "nlm", image, options, settings)


def bilateral(
    image: Kind,
    sigma: Lengths,
    *,
    noise: Number | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove noise and keep edges with a bilateral filter.

    The result is float32. Each voxel becomes a weighted mean of those within 3 sigmas of it. A
    weight is the product of a Gaussian of the distance, with the given sigma, and a Gaussian of the
    difference in value, whose sigma is 2.5 times the noise. The window reaches up to 100 voxels
    along an axis, and holds up to 32768. The image is reflected at its edge. NaN and infinite
    voxels stay, and do not spread. Without `noise`, it reports the estimated `noise`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        sigma: Standard deviation in mm, or in voxels as "2vox"; one value or one for each axis.
        noise: Standard deviation of the noise, estimated if left out; more smooths more.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "sigma", sigma),
        (_keywords.values, "noise", noise),
    ]
    return apply_step("bilateral", "bilateral", image, options, settings)


def diffuse(
    image: Kind,
    *,
    iterations: Integer = 5,
    noise: Number | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove noise and keep edges with Perona-Malik diffusion.

    The result is float32. In each iteration, the amount w * d * exp(-(d / K)^2) / (1 + 2 W) flows
    across each face, where d is the difference between its two voxels and K is twice the noise. w
    is the square of the finest spacing over that of the face's axis, and W is its sum over the
    axes, which makes the step stable. Nothing flows over the image's edge, so the mean stays. NaN
    and infinite voxels stay, and do not spread. Without `noise`, it reports the estimated `noise`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        iterations: Number of time steps; more smooth further.
        noise: Standard deviation of the noise, estimated if left out; more smooths more.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "iterations", iterations),
        (_keywords.values, "noise", noise),
    ]
    return apply_step("diffuse", "diffuse", image, options, settings)


def gradient(
    image: Kind,
    sigma: Lengths,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Find edges as the magnitude of the Gaussian gradient.

    The result is float32, in the image's unit per millimetre, on a sheared grid too. The kernels
    reach 4 sigmas, and at most 1000 voxels. The image is reflected at its edge, and NaN spreads as
    far as the kernels reach. They are those of SciPy's gaussian_gradient_magnitude, with which the
    result agrees to 1e-5 of the range of values for a spacing of 1. Such a sampled kernel gives 99%
    of a slope for a sigma of 0.65 voxels, 86% for 0.5, and then quickly less. So along an axis
    where sigma is under half a voxel, as across thick slices, the kernel is instead scaled to give
    the true slope. A sigma of 0 gives central differences.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        sigma: Standard deviation in mm, or in voxels as "2vox"; one value or one for each axis.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "sigma", sigma),
    ]
    return apply_step("gradient", "gradient", image, options, settings)


def vesselness(
    image: Kind,
    sigmas: _keywords.NumberList,
    *,
    dark: bool = False,
    contrast: Number | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Score vessels and other tubes from 0 to 1.

    The result is float32: the greatest of Frangi's measure over the scales, with alpha and beta of
    0.5, so a perfect tube scores 0.86 in 3D and 1 in 2D. At each scale the image is blurred as by
    `gaussian`, and its Hessian is taken in millimetres by central differences of the fourth order,
    and multiplied by sigma squared. A kernel reaches at most 1000 voxels, and NaN spreads that far.
    On a sheared grid the Hessian is corrected but the blur is not, so a tilt of 20 degrees lowers a
    tube's score by up to a quarter. Without `contrast`, c comes from the Hessian's norm in a sample
    of the voxels that are not flat: it is half of the 98th percentile, or 7 times the 10th if that
    is more. So the scale of the values does not matter, a little metal does not dim the rest, and
    noise stays dark. It is reported as `contrast`. Give one `contrast` to all scans whose scores
    you compare.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        sigmas: Scales in mm; each suits tubes whose radius is about 1.4 times it. One number, or a
            sequence of them.
        dark: Find tubes that are darker than their surroundings, such as airways.
        contrast: Frangi's c, estimated if left out; less brings out fainter tubes.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.number_list, "sigmas", sigmas),
        (_keywords.flag, "dark", dark),
        (_keywords.values, "contrast", contrast),
    ]
    return apply_step("vesselness", "vesselness", image, options, settings)


def bias(
    image: Kind,
    *,
    within: ImageLike | None = None,
    field: bool = False,
    shrink: Integers | None = None,
    levels: Integer = 4,
    iterations: Integer = 50,
    convergence: Number = 0.001,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove the smooth shading of an MRI, by N4.

    The result is float32: each volume divided by its bias field, which N4 (Tustison et al. 2010)
    estimates. The field is positive and finite everywhere, and is scaled so that the mean under the
    mask stays. Far from the mask it is only an extrapolation. The mask is `within`, or else the
    voxels above Otsu's threshold. If the voxels below that are on average over half as bright as
    those above, there is no background, and the threshold is 0. Zeros, negative values, NaN and
    infinities count as 0 for the threshold, and are never in the mask. Nor are hot voxels, over 4
    times the 99.9th percentile of the positive ones, and voxels below 1/745 of that percentile. All
    are divided like the others. A constant image has a field of 1. A mask without a positive voxel
    is an error, and so are an Otsu mask of under 1% of the positive voxels and a CT in Hounsfield
    units. 0 must mean no signal, so put `bias` before `normalize`. The fit takes one voxel in
    `shrink` along each axis, without averaging. By default these lie about 1/64 of the image's
    longest side apart, or closer so that 100000 are in the mask; thick slices and small images are
    thus not shrunk. The field's logarithm is a cubic B-spline with one span over the image in the
    first level, and twice as many along the longest side in each later one. A shorter side gets
    spans of about the same length in millimetres, and none is halved to under 2 voxels or under
    `shrink`. More levels follow a steeper field, but also more of the anatomy. A level ends when
    the standard deviation of an iteration's change to that logarithm is below `convergence`. The
    histogram of logarithms has bins of 1/64, and is sharpened with a full width at half maximum of
    0.15 and a Wiener noise term of 0.01. Reports `iterations` over all levels, `field_min` and
    `field_max` under the mask, `mask_voxels` and, without `within`, `threshold`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        within: Fit the field under this mask, not Otsu's; the whole image is still divided.
        field: Give the field, not the corrected image.
        shrink: Fit one voxel in N; one value or one for each axis. Left out, it is chosen.
        levels: Levels of the spline, each twice as fine as the last.
        iterations: Most iterations in each level.
        convergence: End a level once an iteration changes the field by less; 0 for never.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.argument, "within", within),
        (_keywords.flag, "field", field),
        (_keywords.values, "shrink", shrink),
        (_keywords.values, "levels", levels),
        (_keywords.values, "iterations", iterations),
        (_keywords.values, "convergence", convergence),
    ]
    return apply_step("bias", "bias", image, options, settings)


def rescale(
    image: Kind,
    *,
    slope: Number = 1,
    offset: Number = 0,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Scale and shift the values.

    Each value v becomes A * v + B, computed in double precision. With whole A and B, an 8- or
    16-bit image gets the smallest integer type that holds every possible result, and an int32 image
    stays int32 if A is -1, 0 or 1. Everything else gives float32.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        slope: A. The factor to multiply by.
        offset: B. The value to add after multiplying.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "slope", slope),
        (_keywords.values, "offset", offset),
    ]
    return apply_step("rescale", "rescale", image, options, settings)


def window(
    image: Kind,
    lower: Number,
    upper: Number,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Map an interval of values to 0 to 255.

    The result is uint8, which suits a PNG for viewing. Each value v becomes 255 * (v - L) / (U -
    L), rounded with halves to even and clipped to 0 to 255. NaN becomes 0.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        lower: L. The value that becomes 0.
        upper: U. The value that becomes 255.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "lower", lower),
        (_keywords.values, "upper", upper),
    ]
    return apply_step("window", "window", image, options, settings)


def nan(
    image: Kind,
    to: Number,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Replace NaN voxels.

    Every NaN becomes V. All other voxels are kept, including infinite ones, so an integer image is
    unchanged. Reports how many were `replaced`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        to: V. The value that replaces NaN.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "to", to),
    ]
    return apply_step("nan", "nan", image, options, settings)


def clip(
    image: Kind,
    *,
    lower: Bound | None = None,
    upper: Bound | None = None,
    within: ImageLike | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Hold the values within bounds.

    Values below L become L, values above U become U, and NaN stays. A percentile is NumPy's linear
    one of the finite voxels, and is reported as `lower` or `upper`. An integer image keeps its type
    if that holds the bounds, and becomes float32 with a fraction or a percentile. That is refused
    if it would change an int32 value within the bounds.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        lower: L. The least value, or a percentile like "0.5%".
        upper: U. The greatest value, or a percentile like "99.5%".
        within: Take the percentiles under this mask; the whole image is still clipped.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "lower", lower),
        (_keywords.values, "upper", upper),
        (_keywords.argument, "within", within),
    ]
    return apply_step("clip", "clip", image, options, settings)


def normalize(
    image: Kind,
    *,
    method: Literal["zscore", "minmax", "max"] = "zscore",
    within: ImageLike | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Scale the values by their mean and deviation, or by their range.

    The result is float32. `zscore` gives (v - mean) / std, where std has the divisor N, as in
    NumPy. `minmax` gives (v - min) / (max - min), and `max` gives v / max. The figures are those of
    the finite voxels, including any CT padding, and are reported. A constant image is an error. For
    a fixed mean and std, such as a training set's, use `rescale` with the slope 1 / std and the
    offset -mean / std.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        method: Which figures to scale by.
        within: Take the figures under this mask; the whole image is still scaled.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "method", method),
        (_keywords.argument, "within", within),
    ]
    return apply_step("normalize", "normalize", image, options, settings)


def cast(
    image: Kind,
    type: VoxelType,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Convert to another voxel type.

    Each value is rounded to the nearest one of type T, with halves to even. Nothing wraps around: a
    value that does not fit is an error, so use `clip` first, and `nan` for NaN. A float64 or scaled
    image is rounded from its full values, if no other step comes first. Masks and labels stay
    labels in any integer type, and become plain values as float32.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        type: T. The voxel type of the result.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.voxel_type, "type", type),
    ]
    return apply_step("cast", "cast", image, options, settings)


def plus(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Add the values of another image.

    Two images of 8- or 16-bit integers give the smallest integer type that holds every sum of their
    types, so nothing overflows. Everything else gives float32, with a note if whole numbers grow
    too large for its digits. To add a number, use `rescale`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: An image on the same grid, with one volume or as many as `image`.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
    ]
    return apply_step("plus", "plus", image, options, settings)


def minus(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Subtract the values of another image.

    The type is chosen as for `plus`, so the difference of unsigned images may be negative. To
    remove one mask from another, use `subtract`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: An image on the same grid, with one volume or as many as `image`.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
    ]
    return apply_step("minus", "minus", image, options, settings)


def times(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Multiply by the values of another image.

    The type is chosen as for `plus`, and is float32 for two uint16 images. To multiply by a number,
    use `rescale`. To apply a mask and keep the type, use `mask`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: An image on the same grid, with one volume or as many as `image`.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
    ]
    return apply_step("times", "times", image, options, settings)


def divide(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Divide by the values of another image.

    The result is float32. It is 0 wherever `other` is 0, and the number of those voxels is reported
    as `divided_by_zero`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: An image on the same grid, with one volume or as many as `image`.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
    ]
    return apply_step("divide", "divide", image, options, settings)


def threshold(
    image: Kind,
    *,
    lower: Number | None = None,
    upper: Number | None = None,
    method: Literal["interval", "otsu", "li", "yen", "triangle"] = "interval",
    classes: Integer | None = None,
    within: ImageLike | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Mask the voxels in an interval, or above an automatic threshold.

    With bounds, the result is the mask of L <= v <= U; either bound may be left out. With a method,
    it is the mask of v > t, with t as scikit-image finds it, but from exact counts and without CT
    padding. The histogram has a bin for each integer value, or 256 bins over the finite floats, and
    the first best split wins; li needs no bins, and uses floats as they are. If a few outliers
    leave the other floats in fewer than 16 bins, the bins are narrowed so that those floats span
    256. A constant image gives an empty mask. With `classes`, a voxel's class is the number of
    thresholds that it exceeds, and NaN is in class 0; the thresholds are the exact optimum, which
    scikit-image often misses by a bin. The least value counts as padding if at least two other
    values exist, and either a DICOM file declared it, or it is -1500 or less, lies at least 400
    below all others and occurs in a corner of the volume. If a filter has blurred it, a threshold
    below -1000 is found again from the voxels above -1100. Reports `threshold`, or with `classes`
    the list `thresholds`, the non-zero `voxels`, and the value of any `padding`. If only some
    volumes have padding, it is NaN for the others.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        lower: L. Lower bound, inclusive.
        upper: U. Upper bound, inclusive.
        method: Use the given interval, or find a threshold.
        classes: Give N Otsu classes, numbered from 0, instead of a mask.
        within: A mask that limits the histogram and result.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "lower", lower),
        (_keywords.values, "upper", upper),
        (_keywords.values, "method", method),
        (_keywords.values, "classes", classes),
        (_keywords.argument, "within", within),
    ]
    return apply_step("threshold", "threshold", image, options, settings)


def binarize(
    image: Kind,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Mask the voxels that are not 0.

    The result is the mask of v != 0, with NaN unset. This merges all labels into one mask, which
    other steps never do to their input. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = []
    return apply_step("binarize", "binarize", image, options, settings)


def hysteresis(
    image: Kind,
    low: Number,
    high: Number,
    *,
    connectivity: Integer = 6,
    within: ImageLike | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Mask the components above a low threshold that reach a high one.

    The result is the mask of the components of v > L in which some voxel has v > H, as in
    scikit-image's apply_hysteresis_threshold. Faint parts of a bright structure are kept, and
    isolated faint noise is removed. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        low: L. Low threshold, which every voxel of the mask exceeds.
        high: H. High threshold, which some voxel of each component exceeds.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        within: A mask that the components cannot leave.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "low", low),
        (_keywords.values, "high", high),
        (_keywords.values, "connectivity", connectivity),
        (_keywords.argument, "within", within),
    ]
    return apply_step("hysteresis", "hysteresis", image, options, settings)


def grow(
    image: Kind,
    *,
    seed: Points | None = None,
    seed_ras: Points | None = None,
    seed_lps: Points | None = None,
    seeds: ImageLike | None = None,
    lower: Number | None = None,
    upper: Number | None = None,
    tolerance: Number | None = None,
    confidence: Number | None = None,
    iterations: Integer = 4,
    radius: Integer = 1,
    max_volume: Amount | None = None,
    tighten: Literal["none", "lower", "upper"] = "none",
    connectivity: Integer = 6,
    within: ImageLike | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Grow a region from seeds through an interval of values.

    The result is the mask of the voxels with L <= v <= U that are connected to a seed, as in ITK's
    ConnectedThreshold; one bound may be left out. Point seeds may be repeated and mixed, and a
    world position means its nearest voxel. A point outside the image, the interval or `within` is
    an error; such voxels of `seeds` are ignored. `confidence` follows ITK's ConfidenceConnected:
    the first mean and sample deviation come from the boxes around all seeds, with the image's edge
    repeated, and later ones from the region, until it is uniform; a point that is given twice
    counts twice in both. Each interval is widened to hold every seed, and on integers its bounds
    are rounded toward zero. `tighten` then moves a bound as little as possible, but never past a
    point seed's value. Reports `voxels`, and the final `lower` and `upper`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        seed: A seed voxel, from 0; i,j in 2D. An index into the array, or a list of them.
        seed_ras: A seed in RAS mm (NIfTI, 3D Slicer). One point, or a list of them.
        seed_lps: A seed in LPS mm (DICOM, ITK). One point, or a list of them.
        seeds: A mask of seeds.
        lower: L. Lower bound, inclusive.
        upper: U. Upper bound, inclusive.
        tolerance: Instead of bounds: the first point seed's value, plus or minus T.
        confidence: Instead of bounds: the region's mean, plus or minus K standard deviations.
        iterations: For `confidence`: how many times the interval is estimated again.
        radius: For `confidence`: radius in voxels of the box around each seed.
        max_volume: Fail if the region is larger than V ml, or voxels as "50vox".
        tighten: Move this bound until the region fits `max_volume`, instead of failing.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        within: A mask that the region cannot leave.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.points, "seed", seed),
        (_keywords.points, "seed-ras", seed_ras),
        (_keywords.points, "seed-lps", seed_lps),
        (_keywords.argument, "seeds", seeds),
        (_keywords.values, "lower", lower),
        (_keywords.values, "upper", upper),
        (_keywords.values, "tolerance", tolerance),
        (_keywords.values, "confidence", confidence),
        (_keywords.values, "iterations", iterations),
        (_keywords.values, "radius", radius),
        (_keywords.values, "max-volume", max_volume),
        (_keywords.values, "tighten", tighten),
        (_keywords.values, "connectivity", connectivity),
        (_keywords.argument, "within", within),
    ]
    return apply_step("grow", "grow", image, options, settings)


def grow_labels(
    image: Kind,
    seeds: ImageLike,
    *,
    connectivity: Integer = 6,
    within: ImageLike | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Grow several labels from seeds along the cheapest paths.

    The result is int32. Each voxel takes the label of the seed with the cheapest path to it, and
    the lower label wins a tie. Seed the background too, or one label takes everything. Paths use
    the finite voxels inside `within`; all others, and those that no path reaches, get 0. Values are
    rounded to levels, with 4095 levels for the range of the values that are not outliers. A move to
    a neighbour costs the square of the change in level, plus a length cost: 8 times its length
    divided by the least spacing, rounded and at most 65535. Outliers, such as metal, hot voxels or
    padding, are values whose distance from the middle 98% of the voxels is over 4 times the width
    of that middle. They keep their contrast on the same scale for 7.5 times 4095 more levels on
    each side, and are then clipped. If clipping would merge all the seeds of a label with other
    voxels, the levels are widened to include them. Reports the labelled `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        seeds: Labels from 1, and 0 where there is no seed.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        within: A mask that no path can leave.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.argument, "seeds", seeds),
        (_keywords.values, "connectivity", connectivity),
        (_keywords.argument, "within", within),
    ]
    return apply_step("grow_labels", "grow-labels", image, options, settings)


def watershed(
    image: Kind,
    seeds: ImageLike,
    *,
    within: ImageLike | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Flood an image from labelled seeds, so that they meet on its ridges.

    The result is int32. The current image is the relief, and is usually a `gradient`. Seed the
    background too, or the objects take everything. The labels are those of the minimum spanning
    forest that has one seed voxel in each tree. Its edges join voxels that share a face, and are
    ordered by their higher end, then their lower end, and then their position. On a plateau, those
    fewer steps from a seed or a way down come first, so it is split down its middle; steps are
    counted up to 16383. Other ties go by the order in memory. NaN, the voxels outside `within` and
    those that they cut off from all seeds get 0. No seed at all is an error. Reports the labelled
    `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        seeds: Labels from 1, and 0 where there is no seed.
        within: A mask that the flood cannot leave.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.argument, "seeds", seeds),
        (_keywords.argument, "within", within),
    ]
    return apply_step("watershed", "watershed", image, options, settings)


def split(
    image: Kind,
    *,
    depth: Number | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Split the touching round objects of a mask into labels.

    The result is int32: the `watershed` of the mask's negated `distance`, from each maximum that
    stands at least `depth` above the highest saddle on the way to a greater one. So two objects are
    parted if the radius of the smaller exceeds that of their neck by `depth`. Its default is half a
    voxel's diagonal, or the finest spacing if that is more, which leaves a smooth, convex object
    whole. A rough outline needs more. Every voxel of the mask gets a label, and objects that share
    no face never share one. Labels are numbered from 1 as by `label`. A hole inside an object also
    makes necks, so put `fill` first. A sheared grid is refused. Reports `components` and the
    `depth`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        depth: How far a maximum must stand above its saddle, in mm; more gives fewer parts.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "depth", depth),
    ]
    return apply_step("split", "split", image, options, settings)


def keep(
    image: Kind,
    *,
    largest: Integer | None = None,
    min_volume: Amount | None = None,
    not_touching: Sides | None = None,
    connectivity: Integer = 6,
    per_label: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep a mask's components by size, or away from the image's faces.

    The result is the mask of the components that pass every given test. `largest` is applied after
    the other tests; among equal sizes, it keeps the component that starts earlier in memory. AXES
    is letters, like ij, for both faces across each of those axes, or sides of the patient, like
    left,right,anterior,posterior,inferior,superior, which mean the same in any storage order. In a
    single slice, only the four edges count as faces. Reports `voxels`, and the `components` kept.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        largest: Keep only the N largest components.
        min_volume: Remove components smaller than V ml, or voxels as "50vox".
        not_touching: Remove components that touch these faces of the image. 0, 1 and 2 stand for i,
            j and k.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        per_label: Test the components of each label on their own, and keep the labels.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "largest", largest),
        (_keywords.values, "min-volume", min_volume),
        (_keywords.axes, "not-touching", not_touching),
        (_keywords.values, "connectivity", connectivity),
        (_keywords.flag, "per-label", per_label),
    ]
    return apply_step("keep", "keep", image, options, settings)


def choose(
    image: Kind,
    *,
    overlap: ImageLike | None = None,
    values: ImageLike | None = None,
    lower: Number | None = None,
    upper: Number | None = None,
    min_share: Number | None = None,
    max_share: Number | None = None,
    within: ImageLike | None = None,
    connectivity: Integer = 6,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep a mask's components by their values, or by their overlap with a mask.

    A component is kept whole if the share of its voxels that match is within the limits, both
    included. Without a limit, one matching voxel is enough. If both `overlap` and `values` are
    given, a voxel must pass both tests. A component with no voxel under `within` has the share 0. A
    share of 0.5 tests the median. To choose by texture, give a filtered image; to choose by the
    side of the patient, give the result of `coordinate`. Reports `voxels`, and the `components`
    kept.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        overlap: A voxel matches if it is in this mask.
        values: A voxel matches if its value in this image is within the bounds.
        lower: Lower bound, inclusive.
        upper: Upper bound, inclusive.
        min_share: The least share, from 0 to 1.
        max_share: The greatest share, from 0 to 1.
        within: Count only the voxels under this mask.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.argument, "overlap", overlap),
        (_keywords.argument, "values", values),
        (_keywords.values, "lower", lower),
        (_keywords.values, "upper", upper),
        (_keywords.values, "min-share", min_share),
        (_keywords.values, "max-share", max_share),
        (_keywords.argument, "within", within),
        (_keywords.values, "connectivity", connectivity),
    ]
    return apply_step("choose", "choose", image, options, settings)


def fill(
    image: Kind,
    *,
    per_slice: Literal["none", "i", "j", "k", "sagittal", "coronal", "axial", 0, 1, 2] = "none",
    connectivity: Integer = 6,
    per_label: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Fill a mask's holes.

    This fills every region of unset voxels that is not connected to the image's edge, as SciPy's
    binary_fill_holes does; a single slice is filled as a 2D image. `per_slice` fills each slice on
    its own, which also fills tubes that are open at an end, such as airways and marrow. Sagittal,
    coronal and axial mean the image's axis nearest to the patient's. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        per_slice: Fill in 2D, in each slice perpendicular to this axis. 0, 1 and 2 stand for i, j
            and k.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        per_label: Fill the background in the holes of each label, and keep the labels.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.axes, "per-slice", per_slice),
        (_keywords.values, "connectivity", connectivity),
        (_keywords.flag, "per-label", per_label),
    ]
    return apply_step("fill", "fill", image, options, settings)


def dilate(
    image: Kind,
    radius: Lengths,
    *,
    per_label: bool = False,
    grey: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Widen a mask by a ball.

    This sets every voxel whose centre is within R of a set voxel's centre, allowing for the
    rounding of a float32 spacing. In millimetres the ball is round in the patient, whatever the
    voxels' shape or shear, so it does not reach along an axis whose spacing is above R. Reports
    `voxels`. With `grey`, each voxel becomes the greatest value under the same ball, in the input's
    type, and nothing is reported. Voxels beyond the image do not count. NaN sorts above infinity,
    so it spreads, and -0 below 0. Without NaN, the result equals SciPy's grey_dilation with the
    ball as its footprint; on a sheared grid, give SciPy a constant border of the least value. The
    time grows with the rows that the ball spans in the image, of which there may be 65536: a radius
    of 127 voxels in 3D.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: R. Radius in mm, or in voxels as "2vox"; one for each axis gives an ellipsoid.
        per_label: Change each label on its own, and keep the labels.
        grey: Take values, not a mask: the maximum or minimum under the ball.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "radius", radius),
        (_keywords.flag, "per-label", per_label),
        (_keywords.flag, "grey", grey),
    ]
    return apply_step("dilate", "dilate", image, options, settings)


def erode(
    image: Kind,
    radius: Lengths,
    *,
    per_label: bool = False,
    grey: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Narrow a mask by a ball.

    This unsets every voxel within R of an unset voxel, with the ball of `dilate`. The mask is not
    eroded from the image's edge. Reports `voxels`. With `grey`, each voxel becomes the least value
    under the ball, by the rules of `dilate `grey``, as in SciPy's grey_erosion. NaN stays only
    where the ball holds nothing else.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: R. Radius in mm, or in voxels as "2vox"; one for each axis gives an ellipsoid.
        per_label: Change each label on its own, and keep the labels.
        grey: Take values, not a mask: the maximum or minimum under the ball.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "radius", radius),
        (_keywords.flag, "per-label", per_label),
        (_keywords.flag, "grey", grey),
    ]
    return apply_step("erode", "erode", image, options, settings)


def open(
    image: Kind,
    radius: Lengths,
    *,
    per_label: bool = False,
    grey: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove the parts of a mask that a ball does not fit into.

    This is `erode`, then `dilate`. Specks, thin sheets and bridges are removed, and the rest keeps
    its size. Reports `voxels`. With `grey`, it is `erode `grey``, then `dilate `grey``: bright
    details that the ball does not fit into are removed, and no value rises. Unless the grid is
    sheared, that equals SciPy's grey_opening at its default border.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: Radius in mm, or in voxels as "2vox"; one for each axis gives an ellipsoid.
        per_label: Change each label on its own, and keep the labels.
        grey: Take values, not a mask: the maximum or minimum under the ball.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "radius", radius),
        (_keywords.flag, "per-label", per_label),
        (_keywords.flag, "grey", grey),
    ]
    return apply_step("open", "open", image, options, settings)


def close(
    image: Kind,
    radius: Lengths,
    *,
    per_label: bool = False,
    grey: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Fill the gaps of a mask that a ball does not fit into.

    This is `dilate`, then `erode`, as if the image were padded with unset voxels. So no set voxel
    is lost, and a gap between the mask and the image's edge stays open. Reports `voxels`. With
    `grey`, it is `dilate `grey``, then `erode `grey``: dark details that the ball does not fit into
    are filled, and no value falls. Nothing is padded then, so a narrow dark gap at the image's edge
    is filled too. Unless the grid is sheared, that equals SciPy's grey_closing at its default
    border.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: Radius in mm, or in voxels as "2vox"; one for each axis gives an ellipsoid.
        per_label: Change each label on its own, and keep the labels.
        grey: Take values, not a mask: the maximum or minimum under the ball.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "radius", radius),
        (_keywords.flag, "per-label", per_label),
        (_keywords.flag, "grey", grey),
    ]
    return apply_step("close", "close", image, options, settings)


def and_(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep the voxels that are also in another mask.

    The result is the mask of the voxels that are non-zero both here and in `other`. Reports
    `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid, or on a part of it.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
    ]
    return apply_step("and_", "and", image, options, settings)


def or_(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Add the voxels of another mask.

    The result is the mask of the voxels that are non-zero here, in `other` or in both. Reports
    `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid, or on a part of it.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
    ]
    return apply_step("or_", "or", image, options, settings)


def subtract(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove the voxels of another mask.

    The result is the mask of the voxels that are non-zero here and 0 in `other`. It does not
    subtract intensities. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid, or on a part of it.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
    ]
    return apply_step("subtract", "subtract", image, options, settings)


def invert(
    image: Kind,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Exchange set and unset voxels.

    The result is the mask of the voxels that are 0. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = []
    return apply_step("invert", "invert", image, options, settings)


def mask(
    image: Kind,
    other: ImageLike,
    *,
    outside: Number = 0,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep the values under a mask.

    Voxels that are set in `other` keep their values, and the others get V. The type is kept if it
    can hold V, and otherwise becomes the smallest one that can. A fraction or nan makes it float32,
    and is refused if that would change the values.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid, or on a part of it.
        outside: V. The value outside the mask; may be nan.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.operand, "other", other),
        (_keywords.values, "outside", outside),
    ]
    return apply_step("mask", "mask", image, options, settings)


def label(
    image: Kind,
    *,
    connectivity: Integer = 6,
    per_label: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Number the connected components of a mask.

    The result is int32. Components are numbered from 1 in the order of their first voxels in
    memory, as in ITK, and in SciPy's label on a [k, j, i] array. Reports `components`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        per_label: Number the components of equal value in a label map.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "connectivity", connectivity),
        (_keywords.flag, "per-label", per_label),
    ]
    return apply_step("label", "label", image, options, settings)


def select(
    image: Kind,
    labels: _keywords.Labels,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep some labels, and clear the others.

    The listed labels keep their numbers and names, and all other voxels become 0. The type stays. A
    list looks like 1,3-5,liver, and names match in any letter case. One label alone is a mask for
    the steps that follow; `binarize` makes one mask of several. It is an error if the image has
    labels, but neither holds nor names any that is listed; list 0 too if that may happen. Reports
    `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        labels: The labels to keep, as numbers, ranges and names. For example, [1, range(3, 6),
            "liver"].
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.labels, "labels", labels),
    ]
    return apply_step("select", "select", image, options, settings)


def relabel(
    image: Kind,
    *,
    map: _keywords.LabelMap | None = None,
    by: Literal["none", "size"] = "none",
    **settings: Unpack[StepSettings],
) -> Kind:
    """Renumber or merge labels.

    A map like 10-11=1,liver=2 is applied all at once, so 1=2,2=1 swaps two labels. Labels that it
    leaves out stay as they are, and 0 may be on either side. The type stays if it holds every new
    number, and otherwise becomes the smallest that does. In the order `size`, the labels of each
    volume are numbered from 1: the one with the most voxels first, and the lower label on a tie.
    Names follow their labels, but a label that is merged from different ones has none. Reports
    `voxels`, and with `by` also `labels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        map: The old labels, as numbers, ranges or names, and the new number of each. For example,
            {(10, 11): 1, "liver": 2}.
        by: Number all labels from 1 in this order.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.label_map, "map", map),
        (_keywords.values, "by", by),
    ]
    return apply_step("relabel", "relabel", image, options, settings)


def argmax(
    image: Kind,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Turn a volume for each class into labels.

    Each voxel gets the index of the volume in which it is greatest, counted from 0, and the lowest
    such index on a tie. NaN is greater than any number, as in NumPy and PyTorch. The result has one
    volume, and is uint8 for up to 256 classes. Straight after `resample`, the two run as one step,
    which gives the same labels and never holds the resampled volumes.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = []
    return apply_step("argmax", "argmax", image, options, settings)


def distance(
    image: Kind,
    *,
    signed: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Compute the Euclidean distance transform of a mask.

    The result is float32: the exact distance in millimetres from the centre of each set voxel to
    that of the nearest unset voxel, as in SciPy's distance_transform_edt. Unset voxels get 0, or
    with `signed` minus their distance to the nearest set voxel. Only voxels inside the image count,
    so if there is no such voxel the distance is infinite. A sheared grid is refused.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        signed: Also measure the outside, as negative distances.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.flag, "signed", signed),
    ]
    return apply_step("distance", "distance", image, options, settings)


def skeleton(
    image: Kind,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Thin a mask to its centre lines.

    This removes voxels in the order of their depth in millimetres, until lines of one voxel remain.
    They have the mask's components, tunnels and cavities, with 26 neighbours for the mask and 6 for
    the background, which also surrounds the image. Bumps of a voxel or two get no branch, and a
    ball shrinks to a point. A cavity leaves a closed surface, so put `fill` first if you want only
    lines. Reports `voxels`, `length_mm`, `ends` and `branches`. An end is a voxel with one
    neighbour. Touching voxels with over two neighbours are one junction, and so is a surface. A
    branch is a line between ends or junctions, or a ring. The length is that of all branches, after
    the voxels' steps are smoothed out; surfaces and lone voxels add nothing.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = []
    return apply_step("skeleton", "skeleton", image, options, settings)


def crop(
    image: Kind,
    *,
    first: Integers | None = None,
    last: Integers | None = None,
    around: ImageLike | None = None,
    margin: Lengths | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Cut out a box, or the bounding box of a mask.

    With `first` and `last`, the result is that box, both ends included, as `stats` reports it.
    Otherwise it is the bounding box of `around`, or of the image's own non-zero voxels, over all
    volumes. `margin` widens that box by whole voxels, as far as the image reaches, and an empty
    mask is an error. Every voxel stays where it was in the patient. For a bounding box, it reports
    `first_i` to `last_k`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        first: The first voxel of the box.
        last: The last voxel of the box.
        around: A mask whose bounding box is kept.
        margin: Margin around the bounding box in mm, or in voxels as "2vox"; one value or one for
            each axis.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "first", first),
        (_keywords.values, "last", last),
        (_keywords.argument, "around", around),
        (_keywords.values, "margin", margin),
    ]
    return apply_step("crop", "crop", image, options, settings)


def pad(
    image: Kind,
    *,
    margin: Lengths | None = None,
    size: Integers | None = None,
    like: ImageLike | None = None,
    outside: Number | None = None,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Add voxels around the image.

    Give one of `margin`, `size` and `like`. A margin is rounded up to whole voxels, and is not
    added along an axis of length 1. With `size`, an odd number of new voxels puts the extra one at
    the end of the axis. V defaults to the least finite value of all volumes, which is air in a CT,
    and to 0 for a mask or labels. The type widens as for `mask` if it cannot hold V. Every voxel
    stays where it was in the patient. Reports `outside`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        margin: Margin to add on each side in mm, or in voxels as "2vox"; one value or one for each
            axis.
        size: The size in which to centre the image.
        like: The image that this one was cropped from; the result gets its grid.
        outside: V. The value of the new voxels; may be nan.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "margin", margin),
        (_keywords.values, "size", size),
        (_keywords.grid, "like", like),
        (_keywords.values, "outside", outside),
    ]
    return apply_step("pad", "pad", image, options, settings)


def reorient(
    image: Kind,
    to: str = "RAS",
    **settings: Unpack[StepSettings],
) -> Kind:
    """Flip and permute the axes to an orientation.

    The axes are put in the nearest such orientation, as by nibabel's `as_reoriented`. Nothing is
    interpolated, so an oblique image stays oblique. Every voxel stays where it was in the patient.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        to: Directions of i, j and k: one each of L or R, A or P, and I or S.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "to", to),
    ]
    return apply_step("reorient", "reorient", image, options, settings)


def resample(
    image: Kind,
    *,
    voxel_size: Lengths | None = None,
    size: Integers | None = None,
    like: ImageLike | None = None,
    interpolation: Literal["auto", "nearest", "linear", "cubic", "labels"] = "auto",
    outside: Number | None = None,
    antialias: bool = False,
    argmax: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Interpolate the image on another grid.

    Give one of `voxel_size`, `size` and `like`. `voxel_size` keeps the centre and the directions,
    straightens a sheared grid, and leaves an axis of one voxel alone. `like` reads only the header
    of its image, which may have any rotation. `linear` and `cubic`, a B-spline, give float32.
    `nearest` keeps the type, and so does `labels`, which takes the label with the greatest summed
    linear weight. `auto` is `labels` for an image that a step or a header marks as a mask or
    labels, or that has label names, and otherwise `linear`; it refuses an unmarked image that looks
    like labels. V defaults to 0 for labels, and otherwise as for `pad`. Reports `outside` if the
    new grid reaches beyond the image.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        voxel_size: The new spacing in mm, or in voxels as "2vox"; one value or one for each axis.
        size: The new size, within the same outer faces.
        like: The image whose grid the result gets, by position in the patient.
        interpolation: How to get the values between voxels.
        outside: V. The value beyond the image; may be nan.
        antialias: First blur the axes that shrink, as scikit-image's resize does.
        argmax: Give the labels that the step `argmax` would make of the result.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "voxel-size", voxel_size),
        (_keywords.values, "size", size),
        (_keywords.grid, "like", like),
        (_keywords.values, "interpolation", interpolation),
        (_keywords.values, "outside", outside),
        (_keywords.flag, "antialias", antialias),
        (_keywords.flag, "argmax", argmax),
    ]
    return apply_step("resample", "resample", image, options, settings)


def coordinate(
    image: Kind,
    towards: Literal["right", "left", "anterior", "posterior", "superior", "inferior"],
    **settings: Unpack[StepSettings],
) -> Kind:
    """Give each voxel its position along an axis of the patient.

    The result is float32: the world coordinate in mm of each voxel's centre, as the affine gives
    it. Right, anterior and superior give x, y and z in RAS, and the other sides their negatives.
    The input's values are not used. With `normalize `within``, positions become relative to a mask,
    and `threshold` or `choose` then takes one side of it.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        towards: The side of the patient towards which the values grow.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "towards", towards),
    ]
    return apply_step("coordinate", "coordinate", image, options, settings)


def require(
    image: Kind,
    *,
    min_volume: Amount | None = None,
    max_volume: Amount | None = None,
    overlap: ImageLike | None = None,
    min_share: Number | None = None,
    max_share: Number | None = None,
    hounsfield: bool = False,
    message: str | None = None,
    warn: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Fail, in your own words, unless the current image passes a test.

    Each volume must pass every given test, and the limits are included. Labels count as one mask.
    With `overlap` and no limit, one shared voxel is enough; an empty mask has the share 0. A
    failure is an error of the data, so nothing is written, and a batch goes on with its next input.
    The message is followed by what was found. The current image stays as it is. Reports a mask's
    `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        min_volume: The least volume in ml, or in voxels as "50vox".
        max_volume: The greatest volume in ml, or in voxels as "50vox".
        overlap: Test the share of the current mask that is in this one.
        min_share: The least share, from 0 to 1.
        max_share: The greatest share, from 0 to 1.
        hounsfield: Test that the values are those of a CT in Hounsfield units.
        message: What to say if a test fails.
        warn: Give a note and go on, instead of failing.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _keywords.Options = [
        (_keywords.values, "min-volume", min_volume),
        (_keywords.values, "max-volume", max_volume),
        (_keywords.argument, "overlap", overlap),
        (_keywords.values, "min-share", min_share),
        (_keywords.values, "max-share", max_share),
        (_keywords.flag, "hounsfield", hounsfield),
        (_keywords.values, "message", message),
        (_keywords.flag, "warn", warn),
    ]
    return apply_step("require", "require", image, options, settings)
