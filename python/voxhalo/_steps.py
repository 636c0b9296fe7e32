"""A function for each step. Written by scripts/generate."""

from typing import Literal

from typing_extensions import Unpack

from . import _words
from ._call import ImageLike, Kind
from ._chains import apply_step
from ._session import StepSettings
from ._words import Amount, Integer, Lengths, Number, Points, Sides, Widths

__all__ = [
    "and_",
    "binarize",
    "close",
    "dilate",
    "distance",
    "erode",
    "fill",
    "gaussian",
    "grow",
    "grow_labels",
    "hysteresis",
    "invert",
    "keep",
    "label",
    "mask",
    "median",
    "nan",
    "open",
    "or_",
    "rescale",
    "subtract",
    "threshold",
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

    Gives float32. The kernel is sampled at the voxels, out to a radius of int(truncate * sigma +
    0.5) of them (a million at most), and scaled to a sum of 1. A sigma of 0 skips that axis. NaN
    spreads as far as the kernel reaches. It agrees with SciPy's gaussian_filter in float64 to 1e-5
    of the range of values.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        sigma: Standard deviation in mm, or in voxels as "2vox"; one value or one for each axis.
        truncate: The kernel's radius in sigmas.
        border: What lies beyond the edge, as in SciPy; constant is 0.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "sigma", sigma),
        (_words.values, "truncate", truncate),
        (_words.values, "border", border),
    ]
    return apply_step("gaussian", "gaussian", image, options, settings)


def median(
    image: Kind,
    size: Widths = 3,
    *,
    border: Literal["reflect", "nearest", "mirror", "constant"] = "reflect",
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove noise and keep edges with a median.

    Each voxel becomes the middle value of the box around it, in the input's type. The box holds up
    to 32768 voxels. Widths of 3 and 5, and 7,7,1, are the fastest, and the time grows slowly past
    them. NaN sorts last. It equals SciPy's median_filter.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        size: Odd width of the box in voxels; one value or one for each axis.
        border: What lies beyond the edge, as in SciPy; constant is 0.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "size", size),
        (_words.values, "border", border),
    ]
    return apply_step("median", "median", image, options, settings)


def rescale(
    image: Kind,
    *,
    slope: Number = 1,
    offset: Number = 0,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Multiply the values and add to them.

    A * v + B, computed in double. With whole A and B, an 8- or 16-bit image gets the smallest
    integer type that any image of its type would fit, and an int32 image stays int32 if A is -1, 0
    or 1. Everything else gives float32.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        slope: A. The factor.
        offset: B. What is then added.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "slope", slope),
        (_words.values, "offset", offset),
    ]
    return apply_step("rescale", "rescale", image, options, settings)


def window(
    image: Kind,
    lower: Number,
    upper: Number,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Stretch an interval of values over 0 to 255.

    Gives uint8, as a PNG for the eye wants it: 255 * (v - L) / (U - L), rounded with halves to even
    and held within 0 to 255. NaN becomes 0.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        lower: L. The value that becomes 0.
        upper: U. The value that becomes 255.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "lower", lower),
        (_words.values, "upper", upper),
    ]
    return apply_step("window", "window", image, options, settings)


def nan(
    image: Kind,
    to: Number,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Replace NaN voxels.

    Every NaN becomes V. Other voxels stay, infinite ones too, so an integer image is unchanged.
    Reports how many were `replaced`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        to: V. The value that takes their place.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "to", to),
    ]
    return apply_step("nan", "nan", image, options, settings)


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

    With bounds, the mask of L <= v <= U; either may be left out. With a method, the mask of v > t,
    with t as scikit-image finds it, but from exact counts and without CT padding. The histogram has
    a bin for each integer value, or 256 bins over the finite floats, and the first best split wins;
    li needs no bins, and uses floats as they are. Where a few outliers squeeze the other floats
    into under 16 bins, the bins are made so narrow that those get 256. A constant image gives an
    empty mask. With `classes`, a voxel's class is the number of thresholds that it exceeds, and NaN
    is in class 0; the thresholds are the exact optimum, which scikit-image often misses by a bin.
    Padding is a least value of -1500 or less that lies 400 or more below all others and is in a
    corner of the volume, if two other values remain. Where a filter has blurred it, a threshold
    below -1000 is found again from the voxels above -1100. Reports `threshold`, or with `classes`
    the list `thresholds`, the non-zero `voxels`, and the value of any `padding`, which is NaN for a
    volume that has none while another has.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        lower: L. The least value in the interval.
        upper: U. The greatest value in the interval.
        method: Use the given interval, or find a threshold.
        classes: Instead of a mask, so many Otsu classes, numbered from 0.
        within: A mask that limits the histogram and result.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "lower", lower),
        (_words.values, "upper", upper),
        (_words.values, "method", method),
        (_words.values, "classes", classes),
        (_words.argument, "within", within),
    ]
    return apply_step("threshold", "threshold", image, options, settings)


def binarize(
    image: Kind,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Mask the voxels that are not 0.

    The mask of v != 0, with NaN unset. It merges all labels into one mask, which the steps on masks
    will not do unasked. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = []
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
    """Mask what is above a low threshold and joined to a high one.

    The components of v > L in which some voxel has v > H, as in scikit-image's
    apply_hysteresis_threshold. Faint parts of a bright structure stay, and faint noise on its own
    goes. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        low: L. Every voxel of the mask exceeds this.
        high: H. Some voxel of each component exceeds this.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        within: A mask that the components cannot leave.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "low", low),
        (_words.values, "high", high),
        (_words.values, "connectivity", connectivity),
        (_words.argument, "within", within),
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

    The mask of the voxels with L <= v <= U that are connected to a seed, as ITK's
    ConnectedThreshold gives it; one bound may be left out. Point seeds may be repeated and mixed,
    and a world position means its nearest voxel. A point outside the image, the interval or
    `within` is an error; such voxels of `seeds` are passed over. `confidence` follows ITK's
    ConfidenceConnected: the first mean and sample deviation come from the boxes around all seeds,
    with the image's edge repeated, and later ones from the region, until it is uniform; a point
    that is given twice counts twice in both. Each interval is widened to hold every seed, and on
    integers its bounds are cut toward zero. `tighten` then moves a bound by as little as it must,
    but never past a point seed's value. Reports `voxels`, and the final `lower` and `upper`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        seed: A seed voxel, from 0; i,j in 2D. An index into the array, or a list of them.
        seed_ras: A seed in RAS mm (NIfTI, 3D Slicer). One point, or a list of them.
        seed_lps: A seed in LPS mm (DICOM, ITK). One point, or a list of them.
        seeds: A mask of seeds.
        lower: L. The least value in the interval.
        upper: U. The greatest value in the interval.
        tolerance: Instead of bounds: the first point seed's value, plus or minus T.
        confidence: Instead of bounds: the region's mean, plus or minus K standard deviations.
        iterations: For `confidence`: how often the region gives a new interval.
        radius: For `confidence`: how many voxels around each seed give the first interval.
        max_volume: A larger region is an error; millilitres, or like "50vox".
        tighten: In place of that error, move this bound until the region fits.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        within: A mask that the region cannot leave.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.points, "seed", seed),
        (_words.points, "seed-ras", seed_ras),
        (_words.points, "seed-lps", seed_lps),
        (_words.argument, "seeds", seeds),
        (_words.values, "lower", lower),
        (_words.values, "upper", upper),
        (_words.values, "tolerance", tolerance),
        (_words.values, "confidence", confidence),
        (_words.values, "iterations", iterations),
        (_words.values, "radius", radius),
        (_words.values, "max-volume", max_volume),
        (_words.values, "tighten", tighten),
        (_words.values, "connectivity", connectivity),
        (_words.argument, "within", within),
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
    """Let labelled seeds compete for the voxels.

    Gives int32: each voxel takes the label of the seed with the cheapest path to it, and of equally
    cheap ones the lower label. Seed the background too, or one label takes everything. Paths use
    the finite voxels inside `within`; all others, and those that no path reaches, get 0. Their
    values are rounded to levels, of which 4095 span the least to the greatest value that is no
    outlier. A move to a neighbour costs the square of the change in level, plus 8 times its length
    over the least spacing, rounded and at most 65535. Outliers, such as metal, hot voxels or
    padding, lie over 4 times the range of the middle 98% of the voxels away from it. They keep
    their contrast on the same scale, and are clipped 7.5 spans out. If that would blur a label
    whose seeds all lie there with other voxels, the levels are widened to reach it. Reports the
    labelled `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        seeds: Labels from 1, and 0 where there is no seed.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        within: A mask that no path can leave.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.argument, "seeds", seeds),
        (_words.values, "connectivity", connectivity),
        (_words.argument, "within", within),
    ]
    return apply_step("grow_labels", "grow-labels", image, options, settings)


def label(
    image: Kind,
    *,
    connectivity: Integer = 6,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Number the connected components of a mask.

    Gives int32. Components are numbered from 1 in the order of their first voxels in memory, as in
    ITK, and in SciPy's label on a [k, j, i] array. Reports `components`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "connectivity", connectivity),
    ]
    return apply_step("label", "label", image, options, settings)


def keep(
    image: Kind,
    *,
    largest: Integer | None = None,
    min_volume: Amount | None = None,
    not_touching: Sides | None = None,
    connectivity: Integer = 6,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep a mask's components by size, or away from the image's faces.

    The mask of the components that pass every given test. `largest` ranks those that the other
    tests leave; of equal sizes, the one that starts earlier in memory wins. AXES is letters, like
    ij, for both faces across each of those axes, or sides of the patient, like
    left,right,anterior,posterior,inferior,superior, which mean the same in any storage order. A
    single slice has no faces across its thickness. Reports `voxels`, and the `components` kept.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        largest: Keep at most so many, the largest.
        min_volume: Drop smaller ones; millilitres, or like "50vox".
        not_touching: Drop those that reach these faces of the image. 0, 1 and 2 stand for i, j and
            k.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "largest", largest),
        (_words.values, "min-volume", min_volume),
        (_words.axes, "not-touching", not_touching),
        (_words.values, "connectivity", connectivity),
    ]
    return apply_step("keep", "keep", image, options, settings)


def fill(
    image: Kind,
    *,
    per_slice: Literal["none", "i", "j", "k", "sagittal", "coronal", "axial", 0, 1, 2] = "none",
    connectivity: Integer = 6,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Fill a mask's holes.

    Sets the unset voxels from which no path of unset voxels leads to the image's edge, as SciPy's
    binary_fill_holes does; a single slice is filled as a 2D image. `per_slice` fills each slice on
    its own, which also fills tubes that are open at an end, such as airways and marrow. Sagittal,
    coronal and axial mean the image's axis nearest to the patient's. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        per_slice: Fill in 2D, in the slices across this axis. 0, 1 and 2 stand for i, j and k.
        connectivity: Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.axes, "per-slice", per_slice),
        (_words.values, "connectivity", connectivity),
    ]
    return apply_step("fill", "fill", image, options, settings)


def dilate(
    image: Kind,
    radius: Lengths,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Widen a mask by a ball.

    Sets every voxel whose centre is within R of a set voxel's, give or take the rounding of a
    float32 spacing. In millimetres the ball is round in the patient, whatever the voxels' shape or
    shear, so it does not reach along an axis whose spacing is above R. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: R. In mm, or like "2vox"; one for each axis gives an ellipsoid.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "radius", radius),
    ]
    return apply_step("dilate", "dilate", image, options, settings)


def erode(
    image: Kind,
    radius: Lengths,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Narrow a mask by a ball.

    Unsets every voxel within R of an unset voxel, with the ball of `dilate`. The image's edge takes
    nothing away. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: R. In mm, or like "2vox"; one for each axis gives an ellipsoid.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "radius", radius),
    ]
    return apply_step("erode", "erode", image, options, settings)


def open(
    image: Kind,
    radius: Lengths,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Remove the parts of a mask that a ball does not fit into.

    `erode`, then `dilate`. Specks, thin sheets and bridges go, and the rest keeps its size. Reports
    `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: In mm, or like "2vox"; one for each axis gives an ellipsoid.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "radius", radius),
    ]
    return apply_step("open", "open", image, options, settings)


def close(
    image: Kind,
    radius: Lengths,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Fill the gaps of a mask that a ball does not fit into.

    `dilate`, then `erode`, as if the image were padded with unset voxels. So no set voxel is lost,
    and a gap between the mask and the image's edge stays open. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        radius: In mm, or like "2vox"; one for each axis gives an ellipsoid.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.values, "radius", radius),
    ]
    return apply_step("close", "close", image, options, settings)


def distance(
    image: Kind,
    *,
    signed: bool = False,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Measure each set voxel's depth inside a mask.

    Gives float32: the exact Euclidean distance in millimetres, between centres, to the nearest
    unset voxel, as SciPy's distance_transform_edt does. Unset voxels get 0, or with `signed` minus
    their distance to the nearest set voxel. Nothing lies beyond the image's edge, so if there is no
    such voxel the distance is infinite. A sheared grid is refused.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        signed: Also measure the outside, as negative distances.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.flag, "signed", signed),
    ]
    return apply_step("distance", "distance", image, options, settings)


def and_(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep the voxels that another mask has too.

    The mask of the voxels that are non-zero both here and in `other`. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.operand, "other", other),
    ]
    return apply_step("and_", "and", image, options, settings)


def or_(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Add the voxels of another mask.

    The mask of the voxels that are non-zero here, in `other` or in both. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.operand, "other", other),
    ]
    return apply_step("or_", "or", image, options, settings)


def subtract(
    image: Kind,
    other: ImageLike,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Take away the voxels of another mask.

    The mask of the voxels that are non-zero here and 0 in `other`. It is no arithmetic on values.
    Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.operand, "other", other),
    ]
    return apply_step("subtract", "subtract", image, options, settings)


def invert(
    image: Kind,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Exchange set and unset voxels.

    The mask of the voxels that are 0. Reports `voxels`.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = []
    return apply_step("invert", "invert", image, options, settings)


def mask(
    image: Kind,
    other: ImageLike,
    *,
    outside: Number = 0,
    **settings: Unpack[StepSettings],
) -> Kind:
    """Keep the values under a mask.

    Voxels that are set in `other` keep their values, and the others get V. The type stays if it can
    hold V, and otherwise widens just enough; a fraction or nan makes it float32, and is refused if
    that would change the values.

    Args:
        image: An array or an image. The result is a new one of the same kind.
        other: A mask on the same grid.
        outside: V. The value outside the mask; may be nan.
        **settings: `spacing`, `device`, `results` and the rest of `StepSettings`.
    """
    options: _words.Options = [
        (_words.operand, "other", other),
        (_words.values, "outside", outside),
    ]
    return apply_step("mask", "mask", image, options, settings)
