"""A synthetic chest CT with the things that mislead a recipe. Axes i, j, k run along R, A, S."""

from types import SimpleNamespace

import numpy as np
from scipy import ndimage

HU = {"air": -1000, "foam": -900, "lung": -830, "tissue": 30, "marrow": 60, "shell": 400}


def torso(spacing=(3, 3, 3), shell=3, field=(380, 320, 240), padding=None, mouth=False, noise=20):
    """The patient lies on a table, whose shell is that many mm thick and holds foam.

    A narrow `field` cuts the lungs. `padding` is the value outside a round field of view.
    """
    axes = [
        np.arange(-size / 2, size / 2, step) + step / 2
        for size, step in zip(field, spacing, strict=True)
    ]
    x, y, z = np.meshgrid(*axes, indexing="ij")

    def within(*ratios):
        return sum(ratio**2 for ratio in ratios) < 1

    body = within(x / 160, y / 105)
    table = (abs(x) < 150) & (y > -145) & (y < -101) & ~body
    foam = (abs(x) < 150 - shell) & (y > -145 + shell) & (y < -101 - shell) & ~body
    lungs = within((abs(x) - 72) / 55, y / 68, (z - 15) / 85)
    airway = within(x / 9, y / 9) & (z > 30) | within(y / 7, (z - 35) / 7) & (abs(x) < 40)
    if mouth:
        airway |= within(x / 9, (z - 108) / 7) & (y > 0) & body
    bowel = within(x / 60, (y - 45) / 30, (z + 98) / 20)
    spine = within(x / 20, (y + 70) / 18)
    marrow = within(x / 10, (y + 70) / 9)

    voxels = np.full(x.shape, HU["air"], float)
    for where, value in [
        (table, HU["shell"]),
        (foam, HU["foam"]),
        (body, HU["tissue"]),
        (spine, 700),
        (marrow, HU["marrow"]),
        (airway | bowel, HU["air"]),
        (lungs, HU["lung"]),
    ]:
        voxels[where] = value
    voxels = ndimage.gaussian_filter(voxels, 0.4)
    voxels += np.random.default_rng(0).normal(0, noise, x.shape)
    seen = np.full(x.shape, True)
    if padding:
        seen = within(x / (field[0] / 2), y / (field[1] / 2))
        voxels[~seen] = padding
    return SimpleNamespace(
        voxels=voxels.astype("int16"),
        affine=np.diag([*spacing, 1.0]),
        body=body & seen,
        lungs=(lungs | airway) & seen,
        bone=spine,
        bowel=bowel,
        # Where the shell lies against the skin, nothing tells the two apart.
        table=table & ~within(x / (165 + shell), y / (110 + shell)),
    )
