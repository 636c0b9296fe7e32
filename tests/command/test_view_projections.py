"""`view --project`. test_view.py has its shapes on a sheared grid."""

import numpy as np
import pytest
from images import blobs, save
from measures import stored_as
from numpy.testing import assert_array_equal
from pictures import ORANGE, SKY_BLUE, coloured, panels, pixels, sampled, where
from scipy import spatial
from viewing import RAS, SHAPE, VOXELS, box, in_folder, view

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


def projections(voxels):
    return [np.fmax.reduce(voxels, axis).T[::-1, ::-1] for axis in (2, 1, 0)]


def assert_projections(voxels, window):
    for panel, plane in zip(panels("view.png"), projections(voxels), strict=True):
        expected = np.nan_to_num(np.clip((plane - window[0]) / (window[1] - window[0]), 0, 1))
        assert np.abs(sampled(panel, plane.shape)[..., 0] - 255 * expected).max() <= 0.5001


@pytest.mark.parametrize("letters", ["RAS", "LPS", "IAL", "PSR"])
def test_each_pixel_is_the_greatest_value_on_its_ray(voxhalo, letters):
    voxels = VOXELS.astype("float32") - 300
    voxels[np.random.default_rng(1).random(SHAPE) < 0.3] = np.nan
    voxels[3, 4] = np.nan
    voxels[5, 6, 7] = np.inf
    save("in.nii", *stored_as(voxels, RAS, letters))
    reply = view(voxhalo, "--project")
    assert reply["at"] is None
    assert_projections(voxels, reply["window"])


def test_the_window_suits_the_projections(voxhalo):
    save("in.nii", np.random.default_rng(1).integers(0, 1000, (60, 60, 60), "int16"), RAS)
    assert view(voxhalo, "--project")["window"] == pytest.approx([900, 1000], abs=30)
    assert voxhalo("view", "in.nii", "--project", "--window=0,5", "-o", "view.png").stdout == (
        "view: projected, window 0,5\n"
    )


def test_an_oblique_volume_of_a_series_is_projected_along_its_own_axes(voxhalo):
    series = blobs((*SHAPE, 3))
    affine = RAS.copy()
    affine[:3, :3] = (
        spatial.transform.Rotation.from_rotvec([0.2, 0.1, 0.3]).as_matrix() @ RAS[:3, :3]
    )
    save("in.nii", series, affine)
    assert_projections(series[..., 2], view(voxhalo, "--project", "--volume", 2)["window"])


def test_one_slice_is_its_own_projection(voxhalo):
    save("in.nii", VOXELS[..., :1], RAS)
    view(voxhalo)
    expected = pixels("view.png")
    view(voxhalo, "--project")
    assert_array_equal(pixels("view.png"), expected)


@pytest.mark.parametrize(("outer", "inner", "colour"), [(1, 2, SKY_BLUE), (2, 1, ORANGE)])
def test_a_label_inside_another_is_in_front(voxhalo, outer, inner, colour):
    large, small = box((4, 20), (5, 25), (2, 8)), box((9, 11), (9, 12), (4, 5))
    save("mask.nii", np.where(small, inner, outer * large).astype("uint8"), RAS)
    view(voxhalo, "--project", "--mask", "mask.nii")
    for panel, plane in zip(panels("view.png"), projections(large), strict=True):
        assert_array_equal(coloured(sampled(panel, plane.shape)), plane)
        assert where(panel, colour).any()
