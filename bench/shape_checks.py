"""What the outputs of the shape steps must have in common with their inputs and their peers'."""

from pathlib import Path

import numpy
from images import Array

STL_HEADER = 84
STL_TRIANGLE = numpy.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def triangles_in(path: Path) -> Array:
    return numpy.fromfile(path, STL_TRIANGLE, offset=STL_HEADER)["corners"]


def enclosed_volume(triangles: Array) -> float:
    """It is positive if the triangles face outward."""
    a, b, c = (triangles[:, corner].astype("float64") for corner in range(3))
    return float((numpy.cross(a, b) * c).sum() / 6)


def topology(mask: Array) -> tuple[int, int]:
    """The number of components, and the Euler number."""
    from skimage import measure

    return int(measure.label(mask > 0).max()), int(measure.euler_number(mask > 0, connectivity=3))
