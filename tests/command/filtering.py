"""Scenes with known noise and known geometry, for the tests of the filters."""

import functools
from pathlib import Path

import numpy as np
import pytest
from images import load

COLIN = Path("/usr/share/mricron/templates/ch2.nii.gz")
DENOISERS = ["nlm", "bilateral --sigma 1", "diffuse"]
FILTERS = [*DENOISERS, "gradient --sigma 1", "vesselness --sigmas 1,2"]
THICK = np.diag([0.7, 0.7, 2.5, 1])
# A gantry that is tilted by 20 degrees.
SHEARED = np.array([[0.8, 0, 0, 0], [0, 0.8, 0.546, 0], [0, 0, 1.5, 0], [0, 0, 0, 1]])
GRIDS = {"cubic": np.eye(4), "thick": THICK, "sheared": SHEARED}


@functools.cache
def colin():
    """Colin 27 is the mean of 27 scans, so it has little noise of its own."""
    if not COLIN.exists():
        pytest.skip("Colin 27 is missing; install the package mricron-data")
    voxels = load(COLIN).astype("float32")
    voxels.flags.writeable = False
    return voxels


def white(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, "float32")


def noisy(clean, sigma, seed=0):
    return (clean + sigma * white(clean.shape, seed)).astype("float32")


def rician(clean, sigma):
    return np.hypot(noisy(clean, sigma), sigma * white(clean.shape, seed=1))


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype=float)))


def positions(shape, affine=GRIDS["cubic"]):
    """Each voxel's x, y and z in mm, from the voxel in the middle."""
    indices = np.moveaxis(np.indices(shape), 0, -1) - np.array(shape) // 2
    return indices @ affine[:3, :3].T


def ball(shape, radius):
    offsets = np.ogrid[tuple(slice(-(length // 2), length - length // 2) for length in shape)]
    return sum(offset**2 for offset in offsets) < radius**2


def edge(shape=(24, 20, 16)):
    """A step of 100 across the middle of the first axis."""
    voxels = np.zeros(shape, "float32")
    voxels[shape[0] // 2 :] = 100
    return voxels


def assert_keeps_the_edge(found):
    """For what a filter makes of `edge` with a noise of 5."""
    middle = len(found) // 2
    assert (found[middle] - found[middle - 1]).mean() == pytest.approx(100, abs=1)
    assert rms(found - edge(found.shape)) < 2.5
