"""The scan and the commands that the tests of pictures share."""

import numpy as np
import pytest
from images import blobs, save
from pictures import coloured, sampled, slices

SHAPE = (24, 30, 10)
RAS = np.diag([1.5, 1, 4, 1])
VOXELS = blobs(SHAPE)


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("in.nii", VOXELS, RAS)


def view(voxhalo, *words, image="in.nii"):
    return voxhalo.json("view", image, *words, "-o", "view.png")


def box(*ranges, shape=SHAPE):
    mask = np.zeros(shape, "uint8")
    mask[tuple(slice(*limits) for limits in ranges)] = 1
    return mask


def assert_greys(found, voxels, at, window):
    for panel, plane in zip(found, slices(voxels, at), strict=True):
        expected = 255 * np.clip((plane - window[0]) / (window[1] - window[0]), 0, 1)
        assert not coloured(panel).any()
        assert np.abs(sampled(panel, plane.shape)[..., 0] - expected).max() <= 0.5001
