import numpy as np
import pytest
from images import BORDERS, TYPES, commas, noise, run
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from scipy import ndimage

NUMPY_PADDING = {"reflect": "symmetric", "nearest": "edge", "mirror": "reflect"}


def sorted_median(voxels, size, border="reflect"):
    """For what SciPy leaves undefined or gets wrong: NaN, and windows several axes long."""
    padded = np.pad(voxels, size // 2, NUMPY_PADDING.get(border, border))
    windows = sliding_window_view(padded, (size,) * voxels.ndim).reshape(*voxels.shape, -1)
    return np.sort(windows)[..., windows.shape[-1] // 2]


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(37, 9, 7), (67, 23)])
def test_types_and_borders(voxhalo, shape, dtype, border):
    voxels = noise(shape, dtype)
    for size in (3, 5, 7):
        found, _ = run(voxhalo, voxels, "median", "--size", size, "--border", border)
        assert_array_equal(found, ndimage.median_filter(voxels, size, mode=border), strict=True)


@pytest.mark.parametrize("size", [(1, 1, 1), (3, 3, 1), (5, 5, 1), (1, 3, 5), (9, 1, 3)])
def test_size_by_axis(voxhalo, size):
    voxels = noise((19, 11, 7))
    found, _ = run(voxhalo, voxels, "median", "--size", commas(size))
    assert_array_equal(found, ndimage.median_filter(voxels, size))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("shape", "size"), [((1, 2, 3), 3), ((1025, 3, 2), 5), ((3, 1, 2), 9), ((5, 4, 3), 25)]
)
def test_window_longer_than_the_axis(voxhalo, shape, size, border):
    voxels = noise(shape)
    found, _ = run(voxhalo, voxels, "median", "--size", size, "--border", border)
    assert_array_equal(found, sorted_median(voxels, size, border))


def test_uint16_is_ordered_as_unsigned(voxhalo):
    voxels = np.random.default_rng(0).choice([32767, 32768, 65535], (40, 5, 4)).astype("uint16")
    found, _ = run(voxhalo, voxels, "median")
    assert_array_equal(found, ndimage.median_filter(voxels, 3))


@pytest.mark.parametrize("size", [3, 5, 7])
def test_nan_sorts_last_from_either_side(voxhalo, size):
    voxels = noise((17, 8, 7), "float32")
    voxels[voxels > 300] = np.nan
    voxels[voxels < -1200] = -np.nan
    found, _ = run(voxhalo, voxels, "median", "--size", size)
    assert_array_equal(found, sorted_median(voxels, size))
    flipped, _ = run(voxhalo, np.flip(voxels), "median", "--size", size)
    assert_array_equal(np.flip(flipped), found)


def test_each_volume_on_its_own(voxhalo):
    voxels = noise((9, 8, 7, 3))
    expected = ndimage.median_filter(voxels, (3, 3, 3, 1))
    assert_array_equal(run(voxhalo, voxels, "median")[0], expected)
    assert_array_equal(run(voxhalo, voxels, "median", "--volume", 2)[0].squeeze(), expected[..., 2])
