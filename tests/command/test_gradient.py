import numpy as np
import pytest
from filtering import GRIDS, SHEARED, positions
from images import AFFINE, TYPES, commas, noise, run
from scipy import ndimage

RAMP_GRIDS = {**GRIDS, "5 mm": np.diag([0.5, 0.5, 5, 1]), "permuted": AFFINE * [0.5, 0.5, 0.5, 1]}


def assert_like_scipy(found, voxels, sigma):
    wide = voxels.astype(float)
    expected = ndimage.gaussian_gradient_magnitude(wide, sigma)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.ptp(wide))


@pytest.mark.parametrize("dtype", TYPES)
def test_types(voxhalo, dtype):
    voxels = noise((37, 19, 11), dtype)
    assert_like_scipy(run(voxhalo, voxels, "gradient", "--sigma", 1.3)[0], voxels, 1.3)


@pytest.mark.parametrize(
    ("shape", "sigma"),
    [((67, 23), [1.7]), ((7, 5, 3), [6]), ((530, 40, 6), [1]), ((21, 20, 19), [1, 3, 1.125])],
)
def test_shapes_and_sigmas(voxhalo, shape, sigma):
    voxels = noise(shape)
    found, _ = run(voxhalo, voxels, "gradient", "--sigma", commas(sigma))
    assert_like_scipy(found, voxels, np.squeeze(sigma))


def test_a_sigma_of_0_gives_central_differences(voxhalo):
    voxels, spacing = noise((13, 11, 9), "uint8"), (0.5, 2, 4)
    found, _ = run(voxhalo, voxels, "gradient", "--sigma", 0, affine=np.diag([*spacing, 1]))
    slopes = np.gradient(np.pad(voxels.astype(float), 1, "symmetric"), *spacing)
    np.testing.assert_allclose(found, np.linalg.norm(slopes, axis=0)[1:-1, 1:-1, 1:-1], rtol=1e-5)


@pytest.mark.parametrize("slope", [(0, 0, 3), (2, -3, 6)], ids=commas)
@pytest.mark.parametrize("grid", RAMP_GRIDS)
def test_a_ramp_has_its_slope_per_millimetre(voxhalo, grid, slope):
    voxels = (positions((23, 23, 13), RAMP_GRIDS[grid]) @ slope).astype("float32")
    found, _ = run(voxhalo, voxels, "gradient", "--sigma", 1.2, affine=RAMP_GRIDS[grid])
    np.testing.assert_allclose(found[11, 11, 5:8], np.linalg.norm(slope), rtol=0.01)


@pytest.mark.parametrize(("thickness", "slope"), [(1.5, 1), (2, 0.86), (2.1, 1), (3, 1), (8, 1)])
def test_thick_slices_keep_the_slope_that_scipy_would_lose(voxhalo, thickness, slope):
    """Down to a sigma of half a voxel, here slices of 2 mm, the kernel is still SciPy's."""
    affine = np.diag([0.7, 0.7, thickness, 1])
    voxels = positions((5, 5, 11), affine)[..., 2].astype("float32")
    found, _ = run(voxhalo, voxels, "gradient", "--sigma", 1, affine=affine)
    assert found[2, 2, 5] == pytest.approx(slope, rel=0.01)


@pytest.mark.parametrize("value", [np.float32(0.1), np.float32(-3e38), np.int32(2**31 - 1)])
def test_a_constant_gives_exactly_0(voxhalo, value):
    voxels = np.full((19, 11, 9), value)
    assert not run(voxhalo, voxels, "gradient", "--sigma", 1.7, affine=SHEARED)[0].any()
