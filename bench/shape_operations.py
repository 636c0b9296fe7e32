"""The operations on shapes, and the images that they take."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy
from anatomy import make_ct
from images import AIR, Array, ArrayModule, Image, Shape, array_module, serpentine
from operations import Argument, Arguments, Operation

BONE_HU = 200


@dataclass(frozen=True)
class ShapeImage(Image):
    """The pattern is gradient or bone, both of the enlarged CT, or serpentine or constant. As a
    relief in float32, the serpentine is a flat valley."""

    def make(self, xp: ArrayModule, scan: Array = None) -> Array:
        if self.pattern == "constant":
            return xp.ones(self.shape, self.dtype)
        if self.pattern == "serpentine":
            on_path = serpentine(xp, self.shape) != AIR
            return (on_path ^ (self.dtype == "float32")).astype(self.dtype)
        ct = make_ct(xp, scan, self.shape)
        if self.pattern == "bone":
            return (ct >= BONE_HU).astype(self.dtype)
        ndimage = importlib.import_module("scipy.ndimage" if xp is numpy else "cupyx.scipy.ndimage")
        return ndimage.gaussian_gradient_magnitude(ct, 1)


def far_corners(shape: Shape) -> Array:
    """Two seeds on the serpentine, in its first and its last slice."""
    seeds = numpy.zeros(shape, "uint8")
    seeds[0, 0, 0], seeds[::2, ::2][-1, -1, -1] = 1, 2
    return seeds


@dataclass(frozen=True)
class Plain(Operation):
    """The name is the step with its options."""

    def steps(self, image: Array) -> str:
        return self.name


@dataclass(frozen=True)
class Watershed(Operation):
    """`seeds` makes them on the host, given the image's shape."""

    seeds: Callable[[Shape], Array] = field(kw_only=True)

    def arguments(self, image: Array) -> Arguments:
        return {"seeds": Argument(array_module(image).asarray(self.seeds(image.shape)))}

    def steps(self, image: Array) -> str:
        return "watershed --seeds @seeds"


@dataclass(frozen=True)
class Mesh(Operation):
    """The name is the step with its options, but without the file."""

    path: Path = field(kw_only=True)

    def __str__(self) -> str:
        return f"{self.name} to {self.path.suffix}"

    def steps(self, image: Array) -> str:
        return self.name.replace("mesh", f"mesh {self.path}")
