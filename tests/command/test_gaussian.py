import numpy as np
import pytest
from images import BORDERS, TYPES, commas, noise, run
from scipy import ndimage


def assert_like_scipy(found, voxels, sigma, **options):
    wide = voxels.astype("float64")
    value_range = max(wide.max(), 0) - min(wide.min(), 0)
    assert found.dtype == np.float32
    expected = ndimage.gaussian_filter(wide, sigma, **options)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * value_range)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(37, 19, 11), (67, 23)])
def test_types_and_borders(voxhalo, shape, dtype, border):
    voxels = noise(shape, dtype)
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma", 1.3, "--border", border)
    assert_like_scipy(found, voxels, 1.3, mode=border)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("shape", [(1, 2, 3), (3, 1, 2), (1025, 3, 2), (7, 5, 13)])
def test_kernel_longer_than_the_axis(voxhalo, shape, border):
    voxels = noise(shape)
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma", 6, "--border", border)
    assert_like_scipy(found, voxels, 6, mode=border)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("shape", "sigma"),
    [
        ((530, 70, 6), (1, 1, 1)),
        ((9, 131, 75), (0.25, 0.25, 0.25)),
        ((1030, 261, 1), (2, 0.5, 0)),
        ((35, 34, 61), (0, 0, 2)),
        ((35, 34, 61), (1, 0, 2.25)),
    ],
)
def test_tiles_meet_without_seams(voxhalo, shape, sigma, border):
    """From a sigma of 2.25, k has a pass of its own."""
    voxels = noise(shape)
    step = ["gaussian", "--sigma", commas(sigma), "--border", border]
    found, _ = run(voxhalo, voxels, *step, "--threads", 1)
    assert_like_scipy(found, voxels, sigma, mode=border)
    np.testing.assert_array_equal(run(voxhalo, voxels, *step, "--threads", 16)[0], found)


@pytest.mark.parametrize(
    ("typed", "in_voxels"),
    [
        ("2", [4, 4, 0.4]),
        ("2mm", [4, 4, 0.4]),
        ("2vox", [2, 2, 2]),
        ("1,0,10", [2, 0, 2]),
        ("1vox,1mm,0", [1, 2, 0]),
        ("0", [0, 0, 0]),
    ],
)
def test_sigma_is_in_millimetres_by_axis(voxhalo, typed, in_voxels):
    voxels = noise((33, 21, 9))
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma", typed, affine=np.diag([0.5, 0.5, 5, 1]))
    assert_like_scipy(found, voxels, in_voxels)


@pytest.mark.parametrize(
    ("spacing", "in_voxels"), [([1, 2, 4], [2, 1, 0.5]), ([4, 1], [0.5, 2, 2]), ([2], [1, 1, 1])]
)
def test_spacing_option(voxhalo, spacing, in_voxels):
    voxels = noise((15, 14, 13))
    found, _ = run(voxhalo, voxels, "gaussian", "--spacing", commas(spacing), "--sigma", 2)
    assert_like_scipy(found, voxels, in_voxels)


@pytest.mark.parametrize("truncate", [0, 1.24, 1.25, 6])
def test_truncate(voxhalo, truncate):
    voxels = noise((31, 17, 16))
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma=2", f"--truncate={truncate}")
    assert_like_scipy(found, voxels, 2, truncate=truncate)


@pytest.mark.parametrize("sigma", [(1, 1, 1), (1, 1, 0), (0, 0, 0), (0.5, 0, 3)])
def test_nan_spreads_as_far_as_the_kernel(voxhalo, sigma):
    voxels = noise((21, 20, 39), "float32")
    voxels.view("uint32")[17, 9, 8] = 0xFFC01234
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma", commas(sigma))
    np.testing.assert_array_equal(np.isnan(found), np.isnan(ndimage.gaussian_filter(voxels, sigma)))
    assert set(found.view("uint32")[np.isnan(found)]) == {0x7FC00000}


@pytest.mark.parametrize("sigma", [0, 1, 3])
def test_negative_zero_comes_back(voxhalo, sigma):
    found, _ = run(voxhalo, np.full((19, 6, 15), -0.0, "float32"), "gaussian", "--sigma", sigma)
    assert not found.any()
    assert np.signbit(found).all()
