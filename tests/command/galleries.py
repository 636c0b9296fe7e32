"""Phantom cohorts with a natural spread of sizes, and ways to read a gallery and to open it."""

import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
from images import save

FIELD_MM = (380, 300, 320)
CHROMIUM = shutil.which("chromium")


def patient(seed, step=12):
    """A chest CT whose lungs are labels 1 and 2. Their volume varies as that of adults does."""
    random = np.random.default_rng(seed)
    scale = np.exp(random.normal(0, 0.055) + random.normal(0, 0.08, 3) * [0.8, 0.9, 1.3])
    x, y, z = (
        (axis * step - size / 2 - random.normal(0, 6)) / factor
        for axis, size, factor in zip(
            np.ogrid[tuple(slice(size // step) for size in FIELD_MM)], FIELD_MM, scale, strict=True
        )
    )

    def within(*ratios):
        return sum(ratio**2 for ratio in ratios) < 1

    heart = within((x + 22) / 55, (y - 30) / 45, (z + 35) / 50)
    abdomen = within((abs(x) - 60) / 85, y / 95, (z + 135) / 70)
    lungs = within((abs(x) - 68) / 54, y / 76, (z + 15) / 130) & ~heart & ~abdomen
    voxels = np.where(within(x / 150, y / 108, z / 900), 30, -1000)
    voxels[heart] = 120
    voxels[within(x / 17, (y + 72) / 17, z / 900)] = 600
    voxels[lungs] = random.normal(-830, 15)
    return SimpleNamespace(
        scan=(voxels + random.normal(0, 25, voxels.shape)).astype("int16"),
        labels=(lungs * np.where(x > 0, 1, 2)).astype("uint8"),
        affine=np.diag([step, step, step, 1.0]),
    )


def without_half(labels, axis=2):
    """Keeps the first half of the labelled voxels along that axis."""
    others = tuple(other for other in range(3) if other != axis)
    counts = (labels > 0).sum(axis=others, keepdims=True)
    return labels * (counts.cumsum(axis) - counts / 2 <= counts.sum() / 2)


def make_cohort(folder, count, faults=None, step=12, first_seed=0):
    """Writes scans, truth and labels. `faults` maps a number to a change of its labels."""
    names = [f"p{number:03}.nii" for number in range(count)]
    for number, name in enumerate(names):
        one = patient(first_seed + number, step)
        spoil = (faults or {}).get(number, np.copy)
        parts = {"scans": one.scan, "truth": one.labels, "labels": spoil(one.labels)}
        for part, voxels in parts.items():
            (folder / part).mkdir(exist_ok=True)
            save(folder / part / name, voxels, one.affine)
    return names


def read_gallery(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text(), re.S)[1])


def read_cards(path):
    return {card["input"]: card for card in read_gallery(path)["cards"]}


def launch_chromium(playwright):
    """Debian's build is used, so that Playwright downloads none of its own."""
    return playwright.chromium.launch(executable_path=CHROMIUM)
