"""Whether another output of a resampling or a value step agrees with voxhalo's."""

import itertools
import math

import numpy
from anatomy import neighbours, source_positions
from checks import interior
from images import Array, ArrayModule, on_host
from operations import Method, Operation
from report import print_once
from resampling_operations import Rotation, Zoom, centre, rotation

# Of the output's range. Most peers hold positions as float32, which is 1e-4 voxel at this size.
INTERPOLATION_ERROR = 2e-4
VALUE_ERRORS = {"clip": 1e-6, "normalize": 1e-5}  # the other value steps are exact
# How close two scores must be to count as tied, by the input's type.
TIES = {"uint8": 1e-4, "float32": 2e-3, "float16": 2e-2}
MOST_TIES = 0.02  # of the voxels


def off_the_rim(xp: ArrayModule, image: Array) -> Array:
    """The rotated voxels but those just past the input's last centres, where rules differ."""
    middle = centre(image)
    k, j, i = (numpy.arange(n) - c for n, c in zip(image.shape, middle, strict=True))
    beyond = xp.full(image.shape, -math.inf, "float32")
    for row, half in zip(rotation(), middle, strict=True):
        plane = xp.asarray((row[1] * j[:, None] + row[2] * i).astype("float32"))
        depth = xp.asarray((row[0] * k[:, None, None]).astype("float32"))
        beyond = xp.maximum(beyond, abs(depth + plane) - float(half))
    return abs(beyond - 0.5) > 0.51


def score(xp: ArrayModule, image: Array, output: Array, voxels: Array) -> Array:
    """The interpolated score, or the summed weight, of the output's label at those voxels."""
    shape, labels = image.shape[-3:], on_host(output.ravel()[voxels]).astype("int64")
    indices, axes = numpy.unravel_index(on_host(voxels), output.shape), []
    for length, new_length, index in zip(shape, output.shape, indices, strict=True):
        below, above, weight = neighbours(source_positions(length, new_length)[index], length)
        axes.append([(below, 1 - weight), (above, weight)])
    total = numpy.zeros(labels.size)
    for (k, k_weight), (j, j_weight), (i, i_weight) in itertools.product(*axes):
        corner = (k * shape[1] + j) * shape[2] + i
        if image.ndim == 4:
            value = on_host(image.ravel()[xp.asarray(labels * math.prod(shape) + corner)])
        else:
            value = on_host(image.ravel()[xp.asarray(corner)]) == labels
        total += k_weight * j_weight * i_weight * value
    return total


def label_error(xp: ArrayModule, image: Array, ours: Array, theirs: Array) -> float:
    """The greatest difference in score between two labels that were given to the same voxel."""
    voxels = xp.flatnonzero(ours != theirs)
    if not voxels.size:
        return 0
    if voxels.size > MOST_TIES * ours.size:
        return math.inf
    return float(abs(score(xp, image, ours, voxels) - score(xp, image, theirs, voxels)).max())


def value_error(ours: Array, theirs: Array, counted: Array = None) -> float:
    """The greatest difference, as a fraction of the range."""
    ours, theirs = (each.astype("float32", copy=False) for each in (ours, theirs))
    difference = abs(ours - theirs)
    if counted is not None:
        difference *= counted
    return float(difference.max()) / (float(theirs.max()) - float(theirs.min()))


def resampling_agrees(
    xp: ArrayModule, operation: Operation, image: Array, method: Method, ours: Array, theirs: Array
) -> bool:
    if ours.shape != theirs.shape:
        return False
    if isinstance(operation, Rotation):
        error, limit = value_error(ours, theirs, off_the_rim(xp, image)), INTERPOLATION_ERROR
    elif not isinstance(operation, Zoom):
        error, limit = value_error(ours, theirs), VALUE_ERRORS.get(operation.name, 0)
    elif operation.name in ("linear", "cubic"):
        inside = interior(method, ours)
        error, limit = value_error(ours[inside], theirs[inside]), INTERPOLATION_ERROR
    else:
        error, limit = label_error(xp, image, ours, theirs), TIES[image.dtype.name]
    if not error <= limit:
        print_once(f"{operation}: a peer differs by {error:.3g}, and the limit is {limit:g}")
    return error <= limit
