"""The images that are filtered: a noisy CT, a cube from its middle, and an MRI."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy
from anatomy import COARSE, AnatomyImage, enlarged_ct, resized
from images import Array, ArrayModule, Image, Shape
from library import Library

BLOCK_SIDE = 64  # in voxels of the CT before it is enlarged
HEAD_SHAPE, HEAD_SPACING = (39, 320, 320), (0.72, 0.72, 3.0)
FOLDS_SHAPE, TISSUES, NOISE = (20, 40, 40), (200, 425, 600), 15


class NoisyCt(AnatomyImage):
    """The pattern is ct, or block for a cube from its middle."""

    def whole_shape(self) -> Shape:
        if self.pattern == "ct":
            return self.shape
        return tuple(whole * n // BLOCK_SIDE for whole, n in zip(COARSE, self.shape, strict=True))

    def middle(self, whole: Array) -> Array:
        ends = zip(whole.shape, self.shape, strict=True)
        return whole[tuple(slice((m - n) // 2, (m + n) // 2) for m, n in ends)]

    def make(self, xp: ArrayModule, scan: Array = None) -> Array:
        whole = AnatomyImage("ct", self.whole_shape(), self.dtype).make(xp, scan)
        return xp.ascontiguousarray(self.middle(whole))

    def without_noise(self, xp: ArrayModule, scan: Array) -> Array:
        return self.middle(enlarged_ct(xp, scan, self.whole_shape()))


@dataclass(frozen=True)
class Mri(Image):
    """`voxels`, resampled to the image's shape."""

    voxels: Array = field(kw_only=True, compare=False)
    extent: tuple[float, ...] = field(kw_only=True)  # in mm, along i, j and k

    def make(self, xp: ArrayModule, scan: Array = None) -> Array:
        values = resized(xp, xp.asarray(self.voxels.astype("float32")), self.shape)
        if self.dtype == "float32":
            return values
        return xp.rint(values).clip(0, numpy.iinfo(self.dtype).max).astype(self.dtype)


def synthetic_head() -> Array:
    """An ellipsoid of three winding tissues, brighter near a coil, with Rician noise."""
    random = numpy.random.default_rng(6)
    z, y, x = numpy.meshgrid(
        *(numpy.linspace(-1, 1, length) for length in HEAD_SHAPE), indexing="ij", sparse=True
    )
    folds = resized(numpy, random.normal(size=FOLDS_SHAPE), HEAD_SHAPE)
    tissues = numpy.take(TISSUES, numpy.digitize(folds, numpy.percentile(folds, (10, 50))))
    head = (x / 0.7) ** 2 + (y / 0.85) ** 2 + (z / 1.2) ** 2 < 1
    shading = 1 + 0.6 * numpy.exp(-2 * ((x - 0.5) ** 2 + (y + 0.4) ** 2 + z**2))
    real, imaginary = random.normal(0, NOISE, (2, *HEAD_SHAPE))
    return numpy.hypot(tissues * head * shading + real, imaginary)


def load_mri(library: Library, path: Path | None) -> Mri:
    """Without a path, the MRI is synthetic."""
    if path:
        image = library.load(path)
        voxels, spacing = library.view(image), library.spacing(image)
    else:
        voxels, spacing = synthetic_head(), HEAD_SPACING
    extent = tuple(n * length for n, length in zip(voxels.shape[::-1], spacing, strict=True))
    return Mri("mri", voxels.shape, "float32", voxels=voxels, extent=extent)
