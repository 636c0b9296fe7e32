"""The operations on label maps, and maps with any number of labels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy
from images import Array, ArrayModule, Image, Shape, array_module
from operations import COMPARE, STATS, Argument, Arguments, Operation
from peers_resampling import labels_in

SPECKS, SPECK_SIDE = 12, 2
# In cells. A ball touches its six neighbours, and leaves the corners of its cell empty.
BALL_RADIUS, HOLE_RADIUS = 0.6, 0.2


@dataclass(frozen=True)
class Cells(Image):
    """A lattice of about `count` hollow balls, each with a label of its own."""

    count: int = 1

    def cells_per_axis(self) -> list[int]:
        side = (math.prod(self.shape) / self.count) ** (1 / 3)
        return [min(max(round(length / side), 1), length) for length in self.shape]

    def __str__(self) -> str:
        return f"{super().__str__()}, {math.prod(self.cells_per_axis()):,} labels"

    def make(self, xp: ArrayModule, scan: Array = None) -> Array:
        labels: Array = 0
        squares: Array = 0
        for axis, cells in enumerate(self.cells_per_axis()):
            length, along = self.shape[axis], (-1,) + (1,) * (2 - axis)
            cell, offset = numpy.divmod((numpy.arange(length) + 0.5) * cells / length, 1)
            labels = labels * cells + xp.asarray(cell.astype(self.dtype).reshape(along))
            squares = squares + xp.asarray(((offset - 0.5) ** 2).astype("float32").reshape(along))
        return (labels + 1) * ((squares > HOLE_RADIUS**2) & (squares < BALL_RADIUS**2))


@dataclass(frozen=True)
class PerLabel(Operation):
    """The name is the step with its options."""

    def steps(self, image: Array) -> str:
        return f"{self.name} --per-label"


@dataclass(frozen=True)
class Stats(Operation):
    """The figures of a CT under each label. `ct` makes it, given the labels' shape."""

    ct: Callable[[Shape], Array] = field(kw_only=True)

    def arguments(self, image: Array) -> Arguments:
        return {"other": Argument(self.ct(image.shape))}

    def steps(self, image: Array) -> str:
        return STATS


def shifted(labels: Array) -> Array:
    moved = array_module(labels).zeros_like(labels)
    moved[1:, 2:, :-1] = labels[:-1, :-2, 1:]
    return moved


def shifted_with_specks(labels: Array) -> Array:
    """As from a network, a few labels also occur far from their organs."""
    moved, random = shifted(labels), numpy.random.default_rng(4)
    for label in random.choice(labels_in(labels)[1:], SPECKS):
        corner = (int(random.integers(length // 4, 3 * length // 4)) for length in labels.shape)
        moved[tuple(slice(start, start + SPECK_SIDE) for start in corner)] = int(label)
    return moved


def renumbered(labels: Array) -> Array:
    numbers = numpy.random.default_rng(5).permutation(int(labels.max())) + 1
    return array_module(labels).asarray(numpy.append(0, numbers), labels.dtype)[labels]


@dataclass(frozen=True)
class Compare(Operation):
    """Overlaps and surface distances between the labels and a changed copy of them."""

    change: Callable[[Array], Array] = field(kw_only=True)

    def __str__(self) -> str:
        return f"{self.name}, {self.change.__name__.replace('_', ' ')},"

    def arguments(self, image: Array) -> Arguments:
        return {"other": Argument(self.change(image))}

    def steps(self, image: Array) -> str:
        return COMPARE
