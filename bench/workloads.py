"""The images and operations that are timed, each beside the way to do it in CuPy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import cupy
from cupyx.scipy import ndimage

Array: TypeAlias = cupy.ndarray
CUBE = (512, 512, 512)
ODD = (301, 509, 511)
PICTURE = (8192, 8192)
LOWER, UPPER = -200, 300


@cache
def chest(shape: tuple[int, ...], dtype: str) -> Array:
    """Air, an elliptic body and two lungs, with noise. Unsigned values are moved up by 1200."""
    axes = [cupy.linspace(-1, 1, length, dtype="float32") for length in shape]
    *depth, y, x = cupy.meshgrid(*axes, indexing="ij", sparse=True)
    z = depth[0] if depth else 0
    values = cupy.random.default_rng(1).standard_normal(shape, dtype="float32") * 25 - 1000
    values += cupy.float32(1040) * ((x / 0.9) ** 2 + (y / 0.7) ** 2 < 1)
    lungs = ((abs(x) - 0.4) / 0.3) ** 2 + (y / 0.45) ** 2 + (z / 0.8) ** 2 < 1
    values -= cupy.float32(840) * lungs
    if dtype != "float32":
        values = cupy.rint(values) + (1200 if dtype == "uint16" else 0)
    return values.astype(dtype)


def body() -> Array:
    return in_interval(chest(CUBE, "int16")).astype("uint8")


def noise() -> Array:
    return (cupy.random.default_rng(2).random(CUBE, dtype="float32") < 0.35).astype("uint8")


def checkerboard() -> Array:
    z, y, x = cupy.ogrid[: CUBE[0], : CUBE[1], : CUBE[2]]
    return ((x + y + z) % 2).astype("uint8")


def serpentine() -> Array:
    """One path, a voxel thick, through every other row of every other slice."""
    values = cupy.full(CUBE, -1000, "int16")
    values[::2, ::2, :] = 0
    values[::2, 1:-1:4, -1] = 0
    values[::2, 3:-1:4, 0] = 0
    values[1:-1:4, -2, 0] = 0
    values[3:-1:4, 0, 0] = 0
    return values


def in_interval(image: Array) -> Array:
    return (image >= LOWER) & (image <= UPPER)


def otsu_mask(image: Array) -> Array:
    least = int(image.min())
    counts = cupy.bincount(image.ravel() - least).astype("float64")
    below, sums = cupy.cumsum(counts), cupy.cumsum(counts * cupy.arange(counts.size))
    score = (sums * below[-1] - sums[-1] * below)[:-1] ** 2 / (below * (below[-1] - below))[:-1]
    return image > least + int(score.argmax())


@dataclass(frozen=True)
class Workload:
    name: str
    image: Callable[[], Array]
    steps: str
    peer: Callable[[Array], Array]
    tolerance: float = 0  # of the image's range


def gaussian(name: str, shape: tuple[int, ...], dtype: str, *sigma: float) -> Workload:
    text = ",".join(f"{value:g}" for value in sigma)
    return Workload(
        f"gaussian {text} {dtype} {name}",
        lambda: chest(shape, dtype),
        f"gaussian --sigma {text}",
        lambda image: ndimage.gaussian_filter(
            image, sigma[::-1] if len(sigma) > 1 else sigma[0], output="float32"
        ),
        tolerance=1e-5,
    )


def median(name: str, shape: tuple[int, ...], dtype: str, size: int) -> Workload:
    return Workload(
        f"median {size} {dtype} {name}",
        lambda: chest(shape, dtype),
        f"median --size {size}",
        lambda image: ndimage.median_filter(image, size),
    )


def grow(name: str, image: Callable[[], Array], shape: tuple[int, ...] = CUBE) -> Workload:
    k, j, i = (length // 2 for length in shape)

    def peer(values: Array) -> Array:
        labels, _ = ndimage.label(in_interval(values))
        return labels == labels[k, j, i]

    steps = f"grow --seed {i},{j},{k} --lower {LOWER} --upper {UPPER}"
    return Workload(f"grow int16 {name}", image, steps, peer)


def label(name: str, image: Callable[[], Array], neighbours: int) -> Workload:
    structure = ndimage.generate_binary_structure(3, 1 if neighbours == 6 else 3).get()
    return Workload(
        f"label {neighbours} {name}",
        image,
        f"label --connectivity {neighbours}",
        lambda mask: ndimage.label(mask, structure)[0],
    )


def dilate(radius: int) -> Workload:
    z, y, x = cupy.ogrid[(slice(-radius, radius + 1),) * 3]
    ball = x * x + y * y + z * z <= radius * radius
    return Workload(
        f"dilate {radius} cube",
        body,
        f"dilate --radius {radius}",
        lambda mask: ndimage.binary_dilation(mask, ball),
    )


def distance(name: str, image: Callable[[], Array]) -> Workload:
    return Workload(
        f"distance {name}",
        image,
        "distance",
        lambda mask: ndimage.distance_transform_edt(mask, float64_distances=False),
        tolerance=1e-4,
    )


def largest_component(mask: Array) -> Array:
    labels, _ = ndimage.label(mask)
    return labels == 1 + cupy.bincount(labels.ravel())[1:].argmax()


def hysteresis_mask(image: Array) -> Array:
    labels, count = ndimage.label(image > LOWER)
    strong = cupy.zeros(count + 1, "bool")
    strong[labels[image > 100]] = True
    return strong[labels]


def cube() -> Array:
    return chest(CUBE, "int16")


WORKLOADS = [
    *(gaussian("cube", CUBE, "float32", sigma) for sigma in (1, 2, 4, 8)),
    gaussian("cube", CUBE, "int16", 1),
    gaussian("cube", CUBE, "int16", 2, 2, 0.5),
    gaussian("odd", ODD, "float32", 1),
    gaussian("picture", PICTURE, "float32", 2),
    median("cube", CUBE, "int16", 3),
    median("cube", CUBE, "float32", 3),
    median("odd", ODD, "int16", 3),
    median("cube", CUBE, "int16", 5),
    *(median("picture", PICTURE, "uint16", size) for size in (3, 5, 7)),
    Workload(
        "threshold int16 cube", cube, f"threshold --lower {LOWER} --upper {UPPER}", in_interval
    ),
    Workload("otsu mask int16 cube", cube, "threshold --method otsu", otsu_mask),
    grow("cube", cube),
    grow("odd", lambda: chest(ODD, "int16"), ODD),
    grow("constant", lambda: cupy.zeros(CUBE, "int16")),
    grow("serpentine", serpentine),
    label("cube", body, 6),
    label("cube", body, 26),
    label("noise", noise, 6),
    label("checkerboard", checkerboard, 6),
    Workload(
        "hysteresis int16 cube", cube, f"hysteresis --low {LOWER} --high 100", hysteresis_mask
    ),
    Workload("keep largest cube", body, "keep --largest 1", largest_component),
    Workload("keep largest noise", noise, "keep --largest 1", largest_component),
    Workload("fill cube", body, "fill", ndimage.binary_fill_holes),
    dilate(3),
    distance("cube", body),
    distance("noise", noise),
]
