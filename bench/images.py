"""The images that are timed, made with NumPy or CuPy. Shapes and indices are in k, j, i order."""

import sys
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy

Array: TypeAlias = Any  # NumPy's or CuPy's
ArrayModule: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]

AIR, LUNG, TISSUE = -1000, -800, 40
LOWER, UPPER = -200, 300


def array_module(array: Array) -> ArrayModule:
    return sys.modules[type(array).__module__.partition(".")[0]]


def device_of(array: Array) -> str:
    return "cpu" if isinstance(array, numpy.ndarray) else "cuda"


def on_host(array: Array) -> Array:
    return array if isinstance(array, numpy.ndarray) else array.get()


def stored(hounsfield: Array, dtype: str) -> Array:
    """Moves values into the range of an unsigned type."""
    if dtype == "uint8":
        return (hounsfield + 1200) // 6
    return hounsfield + 1200 if dtype == "uint16" else hounsfield


def interval(values: Array) -> tuple[int, int]:
    return stored(LOWER, values.dtype.name), stored(UPPER, values.dtype.name)


def in_interval(values: Array) -> Array:
    lower, upper = interval(values)
    return (values >= lower) & (values <= upper)


def seed(values: Array) -> tuple[int, ...]:
    """The centre, or the first voxel after it that is in the interval."""
    centre = int(numpy.ravel_multi_index([length // 2 for length in values.shape], values.shape))
    found = centre + int(in_interval(values.ravel()[centre:]).argmax())
    return tuple(int(index) for index in numpy.unravel_index(found, values.shape))


def chest(xp: ArrayModule, shape: Shape) -> Array:
    """Air, an elliptic body and two lungs, with noise."""
    axes = [xp.linspace(-1, 1, length, dtype="float32") for length in shape]
    *depth, y, x = xp.meshgrid(*axes, indexing="ij", sparse=True)
    z = depth[0] if depth else 0
    values = xp.random.default_rng(1).standard_normal(shape, dtype="float32") * 25 + AIR
    values += xp.float32(TISSUE - AIR) * ((x / 0.9) ** 2 + (y / 0.7) ** 2 < 1)
    lungs = ((abs(x) - 0.4) / 0.3) ** 2 + (y / 0.45) ** 2 + (z / 0.8) ** 2 < 1
    values += xp.float32(LUNG - TISSUE) * lungs
    return values


def constant(xp: ArrayModule, shape: Shape) -> Array:
    return xp.full(shape, TISSUE, "int16")


def noise(xp: ArrayModule, shape: Shape) -> Array:
    """Just dense enough to percolate. The centre's row is set, to join the seed to the cluster."""
    values = xp.full(shape, AIR, "int16")
    values += xp.int16(TISSUE - AIR) * (
        xp.random.default_rng(2).random(shape, dtype="float32") < 0.35
    )
    values[shape[0] // 2, shape[1] // 2] = TISSUE
    return values


def checkerboard(xp: ArrayModule, shape: Shape) -> Array:
    values = xp.full(shape, AIR, "int16")
    for k, j in numpy.ndindex(2, 2):
        values[k::2, j::2, (k + j) % 2 :: 2] = TISSUE
    return values


def serpentine(xp: ArrayModule, shape: Shape) -> Array:
    """One path, a voxel thick, through every other row of every other slice."""
    values = xp.full(shape, AIR, "int16")
    values[::2, ::2, :] = TISSUE
    values[::2, 1:-1:4, -1] = TISSUE
    values[::2, 3:-1:4, 0] = TISSUE
    values[1:-1:4, -2, 0] = TISSUE
    values[3:-1:4, 0, 0] = TISSUE
    return values


PATTERNS = {each.__name__: each for each in (chest, constant, noise, checkerboard, serpentine)}


@dataclass(frozen=True)
class Image:
    pattern: str  # one of PATTERNS
    shape: Shape
    dtype: str = "int16"  # or "mask": uint8, set in the interval

    def __str__(self) -> str:
        return f"{self.dtype} {self.pattern} {'x'.join(map(str, reversed(self.shape)))}"

    def of(self, dtype: str) -> "Image":
        return replace(self, dtype=dtype)

    def shrunk(self, factor: int) -> "Image":
        return replace(self, shape=tuple(max(n // factor, 2) | n % 2 for n in self.shape))

    def make(self, xp: ArrayModule, scan: Array = None) -> Array:
        return self.typed(xp, PATTERNS[self.pattern](xp, self.shape))

    def typed(self, xp: ArrayModule, values: Array) -> Array:
        """Gives values in HU the image's type."""
        if self.dtype == "float32":
            return values.astype("float32", copy=False)
        whole = xp.rint(values).astype("int16") if values.dtype.kind == "f" else values
        if self.dtype == "mask":
            return in_interval(whole).astype("uint8")
        return stored(whole, self.dtype).astype(self.dtype)
