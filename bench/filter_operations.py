"""The filters that keep or find structure. Except for bias, the spacing is 1."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy
from images import Array
from operations import INPUT, Argument, Arguments, Method, Operation

PATCH, SEARCH = 3, 5  # the default widths of nlm
EDGE_IN_NOISES, RANGE_IN_NOISES = 2, 2.5  # diffuse's K, and bilateral's sigma of values
SHRINK, LEVELS, LEVEL_ITERATIONS = (4, 4, 1), 4, 50


@dataclass(frozen=True)
class Filter(Operation):
    """voxhalo's time includes finding its `estimate`, which the peers are then given for free."""

    estimates: ClassVar[str | None] = None  # the name under which the step reports it
    estimate: float = field(default=math.nan, kw_only=True, compare=False)

    def __str__(self) -> str:
        return f"{self.name} {self.options()}".strip()

    def options(self) -> str:
        return ""

    def steps(self, image: Array) -> str:
        return f"{self.name} {self.options()}"


@dataclass(frozen=True)
class Denoising(Filter):
    """The amount is the iterations of diffuse, or the sigma of bilateral."""

    estimates = "noise"
    given_noise: float | None = field(default=None, kw_only=True)

    @property
    def noise(self) -> float:
        return self.given_noise or self.estimate

    def options(self) -> str:
        amount = {
            "diffuse": f"--iterations {self.amount_text}",
            "bilateral": f"--sigma {self.amount_text}vox",
            "nlm": "",
        }[self.name]
        return amount + f" --noise {self.given_noise}" * bool(self.given_noise)


@dataclass(frozen=True)
class Gradient(Filter):
    name: str = "gradient"

    def options(self) -> str:
        return f"--sigma {self.amount_text}vox"


@dataclass(frozen=True)
class Vesselness(Filter):
    estimates = "contrast"
    name: str = "vesselness"

    def options(self) -> str:
        return f"--sigmas {self.amount_text}"

    def scales(self) -> list[tuple[float, float]]:
        """Each sigma with Frangi's c, for a peer that does not multiply by sigma squared."""
        return [(sigma, self.estimate / sigma**2) for sigma in self.amounts]


@dataclass(frozen=True)
class GreyDilation(Filter):
    name: str = "dilate"

    def options(self) -> str:
        return f"--grey --radius {self.amount_text}vox"


@dataclass(frozen=True)
class Bias(Filter):
    """No level ends early, so that a peer does as many iterations."""

    estimates = "threshold"
    name: str = "bias"
    extent: tuple[float, ...] = field(kw_only=True)  # in mm, along i, j and k

    def options(self) -> str:
        shrink = ",".join(map(str, SHRINK))
        return f"--shrink {shrink} --levels {LEVELS} --iterations {LEVEL_ITERATIONS}"

    def steps(self, image: Array) -> str:
        return f"{super().steps(image)} --convergence 0"

    def spacing(self, image: Array) -> list[float]:
        return [length / n for length, n in zip(self.extent, image.shape[::-1], strict=True)]

    def arguments(self, image: Array) -> Arguments:
        return {INPUT: Argument(image, numpy.diag([*self.spacing(image), 1])[:3])}


@dataclass(frozen=True)
class NearestMethod(Method):
    """A peer cannot do the operation, and does `instead`, which voxhalo can do as well."""

    instead: Filter = field(kw_only=True)
