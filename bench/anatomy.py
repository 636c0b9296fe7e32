"""A CT with its labels, real or synthetic, and the larger images that are made from them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy
from images import AIR, TISSUE, Array, ArrayModule, Image, Shape

COARSE = (112, 101, 122)  # an abdomen at 3 mm
HALF, FULL = (tuple(factor * length for length in COARSE) for factor in (2, 4))
ORGANS, LAST_LABEL = 61, 117
NOISE_HU = 15
HOST_WORKERS = 8  # that make scores, each with three float32 volumes
# A class scores about -8 where it is absent and 12 inside its organ, and drifts over some 5 cm.
ABSENT_SCORE, ORGAN_GAIN, DRIFT, DRIFT_SHAPE = -8, 20, 2, (7, 7, 7)


@dataclass(frozen=True)
class Anatomy:
    ct: Array
    labels: Array


def synthetic_anatomy() -> Anatomy:
    """An elliptic body with ellipsoids for organs, which fill about a quarter of the image."""
    random = numpy.random.default_rng(3)
    z, y, x = numpy.meshgrid(
        *(numpy.linspace(-1, 1, length) for length in COARSE), indexing="ij", sparse=True
    )
    body = numpy.broadcast_to((x / 0.9) ** 2 + (y / 0.8) ** 2 < 1, COARSE)
    ct, labels = numpy.where(body, TISSUE, AIR), numpy.zeros(COARSE, "uint8")
    for rank, label in enumerate(numpy.linspace(1, LAST_LABEL, ORGANS).astype(int)):
        k, j, i = random.uniform(-1, 1, 3) * (0.9, 0.5, 0.6)
        depth, height, width = random.uniform(0.4, 0.8, 3) / (1 + rank) ** 0.33
        inside = ((z - k) / depth) ** 2 + ((y - j) / height) ** 2 + ((x - i) / width) ** 2 < 1
        labels[inside & body], ct[inside & body] = label, random.integers(-100, 700)
    return Anatomy(ct, labels)


def source_positions(length: int, new_length: int) -> Array:
    """Where the new voxels lie among the old ones, within the same outer faces."""
    return (numpy.arange(new_length) + 0.5) * length / new_length - 0.5


def neighbours(positions: Array, length: int) -> tuple[Array, Array, Array]:
    """The voxels below and above each position, and the linear weight of the one above."""
    positions = positions.clip(0, length - 1)
    below = positions.astype("int64")
    return below, numpy.minimum(below + 1, length - 1), (positions - below).astype("float32")


def interpolated(xp: ArrayModule, values: Array, axis: int, positions: Array) -> Array:
    below, above, weights = map(xp.asarray, neighbours(positions, values.shape[axis]))
    start, result = values.take(below, axis), values.take(above, axis)
    result -= start
    result *= weights.reshape((-1,) + (1,) * (2 - axis))
    result += start
    return result


def resized(xp: ArrayModule, values: Array, shape: Shape) -> Array:
    for axis in (2, 1, 0):
        if values.shape[axis] != shape[axis]:
            positions = source_positions(values.shape[axis], shape[axis])
            values = interpolated(xp, values, axis, positions)
    return values


def blurred(xp: ArrayModule, values: Array) -> Array:
    """Half a voxel there and back is the kernel 1, 2, 1."""
    for axis in range(3):
        for shift in (0.5, -0.5):
            values = interpolated(xp, values, axis, numpy.arange(values.shape[axis]) + shift)
    return values


def enlarged_ct(xp: ArrayModule, anatomy: Anatomy, shape: Shape) -> Array:
    return resized(xp, xp.asarray(anatomy.ct.astype("float32")), shape)


def make_ct(xp: ArrayModule, anatomy: Anatomy, shape: Shape) -> Array:
    values = enlarged_ct(xp, anatomy, shape)
    values += xp.random.default_rng(1).standard_normal(shape, dtype="float32") * NOISE_HU
    return values


def nearest_labels(anatomy: Anatomy, shape: Shape) -> Array:
    labels = anatomy.labels.astype("uint8")
    for axis in (2, 1, 0):
        positions = source_positions(labels.shape[axis], shape[axis])
        labels = labels.take((positions + 0.5).astype("int64"), axis)
    return labels


def make_scores(xp: ArrayModule, anatomy: Anatomy, shape: Shape, dtype: str) -> Array:
    """Smooth logits, as from a network that predicts the labels."""
    count, labels = shape[0], nearest_labels(anatomy, COARSE)
    if labels.max() >= count:
        labels = numpy.searchsorted(numpy.unique(labels), labels) % count
    classes, scores = xp.asarray(labels), xp.empty(shape, dtype)

    def fill(index: int) -> None:
        drift = numpy.random.default_rng(index).normal(ABSENT_SCORE, DRIFT, DRIFT_SHAPE)
        coarse = blurred(xp, (classes == index).astype("float32")) * ORGAN_GAIN
        coarse += resized(xp, xp.asarray(drift.astype("float32")), COARSE)
        scores[index] = resized(xp, coarse, shape[1:])

    with ThreadPoolExecutor(HOST_WORKERS) as workers:
        list(workers.map(fill, range(count)) if xp is numpy else map(fill, range(count)))
    return scores


class AnatomyImage(Image):
    """The pattern is ct, labels or scores. The first axis of scores is that of their volumes."""

    def shrunk(self, factor: int) -> Image:
        return replace(self, shape=self.shape[:-3] + super().shrunk(factor).shape[-3:])

    def make(self, xp: ArrayModule, scan: Array = None) -> Array:
        if self.pattern == "scores":
            return make_scores(xp, scan, self.shape, self.dtype)
        if self.pattern == "labels":
            return xp.asarray(nearest_labels(scan, self.shape))
        return self.typed(xp, make_ct(xp, scan, self.shape))
