"""What the outputs of the shape steps must have in common with their inputs and their peers'."""

from pathlib import Path

import numpy
from images import Array

STL_HEADER = 84
STL_TRIANGLE = numpy.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
PLY_TRIANGLE = numpy.dtype([("count", "u1"), ("corners", "<i4", 3)])


def triangles_in(path: Path) -> Array:
    if path.suffix == ".stl":
        return numpy.fromfile(path, STL_TRIANGLE, offset=STL_HEADER)["corners"]
    head, _, body = path.read_bytes().partition(b"end_header\n")
    count = int(head.partition(b"element vertex")[2].split()[0])
    vertices = numpy.frombuffer(body, "<f4", 3 * count).reshape(-1, 3)
    return vertices[numpy.frombuffer(body, PLY_TRIANGLE, offset=vertices.nbytes)["corners"]]


def enclosed_volume(triangles: Array) -> float:
    """It is positive if the triangles face outward."""
    a, b, c = (triangles[:, corner].astype("float64") for corner in range(3))
    return float((numpy.cross(a, b) * c).sum() / 6)


def topology(mask: Array) -> tuple[int, int]:
    """The number of components, and the Euler number."""
    from skimage import measure

    return int(measure.label(mask > 0).max()), int(measure.euler_number(mask > 0, connectivity=3))
