"""What is done to an image, and how voxhalo is told to do it. Lengths are voxels along i, j, k."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from images import LOWER, Array, interval, seed

STRONG = 100  # the upper threshold of hysteresis
CONFIDENCE, ITERATIONS = 2.5, 4
OTSU_VALUE = "vh_find_threshold"  # in place of steps, which would make a mask too
STATS, COMPARE = "vh_stats", "vh_compare"  # likewise; their second image is the argument "other"
INPUT = "input"  # an argument of this name gives the input itself an affine
SURFACE_TOLERANCE = 2  # of the surface Dice
FIGURES = {  # the columns that are checked
    STATS: ("label", "voxels", "mean", "sd", "min", "max", "median"),
    COMPARE: ("label", "dice", "hd_mm", "hd95_mm", "assd_mm", "nsd"),
}
TOLERANCES = {"gaussian": 1e-5, "distance": 1e-6}  # of the largest output; the others are exact


@dataclass(frozen=True)
class Argument:
    """An image that the steps take as @name."""

    voxels: Array
    affine: Array = None  # 3x4, from its i, j, k to the input's, if the grids differ


Arguments: TypeAlias = Mapping[str, Argument]


@dataclass(frozen=True)
class Operation:
    has_peers: ClassVar[bool] = True
    name: str
    amount: float | tuple[float, ...] = ()  # sigma, width, radius or number of neighbours
    border: str = "reflect"

    def __str__(self) -> str:
        border = "" if self.border == "reflect" else self.border
        return " ".join(filter(None, [self.name, self.amount_text, border]))

    @property
    def amounts(self) -> tuple[Any, ...]:
        return self.amount if isinstance(self.amount, tuple) else (self.amount,)

    @property
    def amount_text(self) -> str:
        return ",".join(f"{each:g}" for each in self.amounts)

    def per_axis(self, image: Array) -> tuple[Any, ...]:
        """The amounts in the order of the array's axes."""
        return self.amounts[::-1] if len(self.amounts) > 1 else self.amounts * int(image.ndim)

    def radii(self, image: Array) -> tuple[int, ...]:
        """How far a filter reaches along each of the array's axes."""
        if self.name == "gaussian":
            return tuple(int(4 * sigma + 0.5) for sigma in self.per_axis(image))
        return tuple(width // 2 for width in self.per_axis(image))

    def arguments(self, image: Array) -> Arguments:
        return {}

    def steps(self, image: Array) -> str:
        bounds = "--lower {} --upper {}".format(*interval(image))
        if self.name in ("grow", "confidence"):
            rule = f"--confidence {CONFIDENCE} --iterations {ITERATIONS}"
            point = ",".join(map(str, reversed(seed(image))))
            return f"grow --seed {point} {bounds if self.name == 'grow' else rule}"
        return {
            "gaussian": f"gaussian --sigma {self.amount_text} --border {self.border}",
            "median": f"median --size {self.amount_text} --border {self.border}",
            "threshold": f"threshold {bounds}",
            "otsu": OTSU_VALUE,
            "hysteresis": f"hysteresis --low {LOWER} --high {STRONG}",
            "label": f"label --connectivity {self.amount_text}",
            "largest": "keep --largest 1",
            "fill": "fill",
            "dilate": f"dilate --radius {self.amount_text}",
            "distance": "distance",
        }[self.name]


@dataclass(frozen=True)
class Method:
    """One way to do an operation. Only `run` is timed; the rest says how to check its output."""

    run: Callable[[], Any]
    to_array: Callable[[Any], Array] = lambda output: output
    margins: tuple[int, ...] = ()  # left out at both ends of each axis: another border rule
    renumbers: bool = False  # the same components under other labels
    tolerance: float = 0  # an approximation: its error as a fraction of the largest output
    hides_memory: bool = False  # in a pool that cannot be emptied before it is measured
    reported: Callable[[str], float] = lambda name: math.nan  # a result of voxhalo's last run

    @property
    def is_exact(self) -> bool:
        return not (self.margins or self.renumbers or self.tolerance)


# Another library: yields its methods for an operation on an image, of which the fastest counts.
Peer: TypeAlias = Callable[[Operation, Array], Iterator[Method]]
