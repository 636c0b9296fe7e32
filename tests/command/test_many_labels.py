"""Time must not grow with the number of labels times the volume.

The bounds are on CPU time, which other work on the machine changes little. A pass over the image
for each label would exceed them many times over."""

import resource

import numpy as np
import pytest
from images import save

SIDE = 96


def lattice(shape, cell):
    """Cubes with labels of their own, each without its first voxel."""
    cells = [size // cell for size in shape]
    block = np.ones((cell,) * 3, "int32")
    block[0, 0, 0] = 0
    return np.kron(np.arange(1, np.prod(cells) + 1, dtype="int32").reshape(cells), block)


def cpu_seconds(voxhalo, *words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    voxhalo("run", *words, "--device", "cpu", "--threads", 1)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


@pytest.mark.parametrize(
    "words",
    [
        "keep --largest 1 --per-label",
        "fill --per-label",
        *(f"{step} --radius 1 --per-label" for step in ("dilate", "erode", "open", "close")),
        "stats --image in.nii --percentiles 5",
        "compare moved.nii --tolerance 1",
    ],
)
def test_many_labels_in_the_same_volume(voxhalo, tmp_path, words):
    """There are 216 and 110,592 labels."""
    times = []
    for cell in (16, 2):
        save(tmp_path / "in.nii", labels := lattice((SIDE,) * 3, cell))
        save(tmp_path / "moved.nii", np.roll(labels, 1, 0))
        times.append(cpu_seconds(voxhalo, "in.nii", *words.split(), "-o", "out.nii"))
    assert times[1] < 40 * times[0] + 3


def test_labels_that_are_numbered_independently(voxhalo, tmp_path):
    """Each label's two places are far apart, so the box around both is much of the image."""
    save(tmp_path / "in.nii", labels := lattice((SIDE,) * 3, 6))
    numbers = np.append(0, np.random.default_rng(0).permutation(labels.max()) + 1)
    save(tmp_path / "far.nii", numbers[labels].astype("int32"))
    save(tmp_path / "near.nii", np.roll(labels, 1, 0))
    near, far = (
        cpu_seconds(voxhalo, "in.nii", "compare", name, "--kind", "labels")
        for name in ("near.nii", "far.nii")
    )
    assert far < 4 * near + 0.5
