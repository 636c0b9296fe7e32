"""The operations before and after a network: resampling, argmax and the value steps."""

import math
from dataclasses import dataclass

import numpy
from images import Array, Shape
from operations import Argument, Arguments, Operation

DEGREES = (10, 15, 20)  # about each of the array's axes
PERCENTILES = (0.5, 99.5)


def rotation() -> Array:
    """Maps a new voxel's offset from the centre to its offset in the input, in k, j, i order."""
    matrix = numpy.eye(3)
    for axis, angle in enumerate(map(math.radians, DEGREES)):
        plane, turn = [(axis + 1) % 3, (axis + 2) % 3], numpy.eye(3)
        cos, sin = math.cos(angle), math.sin(angle)
        turn[numpy.ix_(plane, plane)] = [[cos, -sin], [sin, cos]]
        matrix = turn @ matrix
    return matrix


def centre(image: Array) -> Array:
    return (numpy.array(image.shape) - 1) / 2


def rotated_origin(image: Array) -> Array:
    """Where the first voxel of the rotated grid lies in the input."""
    return centre(image) - rotation() @ centre(image)


def addend(image: Array) -> Array:
    return image[::-1].copy()


@dataclass(frozen=True)
class Zoom(Operation):
    """Resampling by the factors `amount`. The name is linear, cubic, labels or linear argmax."""

    def __str__(self) -> str:
        return f"{self.name} by {','.join(f'{each:.3g}' for each in self.amounts)}"

    def shape(self, image: Array) -> Shape:
        factors = zip(image.shape[-3:], self.per_axis(image), strict=False)
        return tuple(round(length * factor) for length, factor in factors)

    def steps(self, image: Array) -> str:
        size = ",".join(map(str, reversed(self.shape(image))))
        return f"resample --size {size} --interpolation {self.name}"


@dataclass(frozen=True)
class Rotation(Operation):
    """Linear resampling on a grid of the same size, which is turned about its centre."""

    name: str = "linear rotated"
    outside: float | None = None  # None is the image's least value, which must first be found

    def __str__(self) -> str:
        return self.name + f" outside {self.outside}" * (self.outside is not None)

    def outside_value(self, image: Array) -> float:
        return float(image.min() if self.outside is None else self.outside)

    def arguments(self, image: Array) -> Arguments:
        affine = numpy.column_stack([rotation()[::-1, ::-1], rotated_origin(image)[::-1]])
        return {"grid": Argument(image, affine)}

    def steps(self, image: Array) -> str:
        outside = "" if self.outside is None else f"--outside {self.outside}"
        return f"resample --like @grid --interpolation linear {outside}"


@dataclass(frozen=True)
class ValueStep(Operation):
    """A step that keeps the grid."""

    def arguments(self, image: Array) -> Arguments:
        return {"addend": Argument(addend(image))} if self.name == "plus" else {}

    def steps(self, image: Array) -> str:
        return {
            "clip": "clip --lower {}% --upper {}%".format(*PERCENTILES),
            "normalize": "normalize",
            "cast": "cast --type int16",
            "plus": "plus @addend",
            "argmax": "argmax",
        }[self.name]
