"""The strip of slices through the whole volume, which shows what a mask misses."""

import numpy as np
import pytest
from images import blobs, save
from numpy.testing import assert_array_equal
from pictures import BACKDROP, coloured, sampled, slices, strip, under_strip, where
from viewing import RAS, VOXELS, box, in_folder, view

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


TALL = (24, 30, 40)


@pytest.fixture
def tall():
    save("in.nii", blobs(TALL), np.diag([1.5, 1, 1, 1]))

    def save_mask(mask):
        save("mask.nii", mask, np.diag([1.5, 1, 1, 1]))

    return save_mask


@pytest.mark.parametrize("kept", [(0, 8), (32, 40), (16, 24), (0, 0)])
def test_the_slices_are_the_same_for_any_mask(voxhalo, tall, kept):
    mask = box((4, 12), (5, 25), kept, shape=TALL)
    tall(mask)
    view(voxhalo, "--mask", "mask.nii", "--window", "0,255")
    for panel, k in zip(strip("view.png"), range(37, 0, -4), strict=True):
        inside, voxels = (slices(one, (0, 0, k))[0] for one in (mask != 0, blobs(TALL)))
        shown = sampled(panel, inside.shape)
        assert_array_equal(coloured(shown), inside)
        assert shown[~inside][:, 0] == pytest.approx(voxels[~inside].clip(0, 255), abs=5)


@pytest.mark.parametrize("count", [40, 3000])
def test_one_missing_slice_is_a_gap_in_the_areas(voxhalo, count):
    mask = np.ones((8, 8, count), "uint8")
    mask[..., count // 4] = 0
    save("mask.nii", mask, np.diag([1, 1, 8 / count, 1]))
    view(voxhalo, "--mask", "mask.nii", image="mask.nii")
    bars = ~where(under_strip("view.png")[30], BACKDROP)
    left, right = np.flatnonzero(bars)[[0, -1]]
    gap = np.flatnonzero(~bars[left:right]) / (right - left)
    assert len(gap) > 0
    assert gap == pytest.approx(0.74, abs=0.02)


def test_a_thin_slab_is_shown_in_its_own_slices(voxhalo):
    save("in.nii", VOXELS[:4], RAS)
    view(voxhalo, "--window", "0,255")
    for panel, i in zip(strip("view.png"), (3, 2, 1, 0), strict=True):
        assert np.abs(sampled(panel, (10, 30))[..., 0] - slices(VOXELS, (i, 0, 0))[2]).max() <= 5
