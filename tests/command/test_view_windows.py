"""The values that a picture shows as black and white."""

import numpy as np
import pytest
from images import save
from numpy.testing import assert_array_equal
from pictures import pixels
from scipy import ndimage
from viewing import RAS, VOXELS, box, in_folder, view

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


def test_the_window_leaves_out_blurred_padding(voxhalo):
    voxels = np.pad(VOXELS * 6 - 1000, 8, constant_values=-3024).astype("float32")
    save("in.nii", ndimage.gaussian_filter(voxels, 1))
    assert view(voxhalo)["window"][0] == -1100


def test_an_outlier_does_not_darken_an_image_of_few_values(voxhalo):
    voxels = 100 + 100 * box((0, 12)).astype("int32")
    voxels[0, 0, 0] = 10**6
    save("in.nii", voxels)
    assert view(voxhalo)["window"] == [100, 200]


@pytest.mark.parametrize("filler", [-3024, -1500, 0, np.nan, np.inf, -np.inf])
def test_the_window_ignores_padding_background_and_outliers(voxhalo, filler):
    voxels = np.full((60, 60, 40), filler, "float32")
    voxels[20:45, 20:45] = np.random.default_rng(1).uniform(600, 800, (25, 25, 40))
    voxels[30, 30, 20] = 30000
    save("in.nii", voxels)
    assert view(voxhalo)["window"] == pytest.approx([600, 800], abs=3)


@pytest.mark.parametrize(
    ("around", "spot", "window"),
    [(0, 1, [0, 1]), (-1000, 40, [-1000, 40]), (7, 7, [0, 7]), (np.nan, np.nan, [0, 1])],
)
def test_an_image_of_few_values_gets_its_whole_range(voxhalo, around, spot, window):
    voxels = np.full((100, 100, 100), around, "float32")
    voxels[3, 4, 5] = spot
    save("in.nii", voxels)
    assert view(voxhalo)["window"] == window


def test_the_printed_voxel_and_window_repeat_the_picture(voxhalo):
    save("in.nii", (VOXELS / 7000).astype("float32"), RAS)
    _, _, at, _, window = voxhalo("view", "in.nii", "-o", "first.png").stdout.split()
    view(voxhalo, "--at", at.rstrip(","), "--window", window)
    assert_array_equal(pixels("view.png"), pixels("first.png"))


def test_the_padding_of_a_real_ct_stays_out_of_the_window(voxhalo, data):
    lower, upper = view(voxhalo, image=data / "ct/head_tilted.nii.gz")["window"]
    assert -1100 < lower < -950
    assert 1000 < upper < 2121
