import numpy as np
import pytest
from images import BORDERS, TYPES, commas, noise, run, sorted_median
from numpy.testing import assert_array_equal
from scipy import ndimage

# A window for each merge network, walking along j and along k, full and with room to spare.
SMALL_WINDOWS = [
    *[(1, 1, 1), (3, 1, 1), (1, 1, 3), (3, 3, 1), (3, 1, 3), (1, 3, 3), (1, 7, 1), (1, 1, 9)],
    *[(5, 5, 1), (5, 1, 5), (1, 3, 5), (3, 3, 3), (9, 1, 3), (7, 3, 1), (25, 1, 1), (1, 13, 1)],
    *[(3, 3, 5), (3, 5, 3), (7, 7, 1), (7, 1, 7), (1, 7, 7), (5, 5, 3), (7, 3, 3), (5, 5, 5)],
    (3, 5, 5),
]
# Windows for the histograms, with each axis as the shortest, and lines.
LARGE_WINDOWS = [(9, 9, 1), (17, 1, 9), (1, 19, 7), (7, 9, 3), (3, 7, 9), (27, 1, 1), (1, 1, 27)]


def extremes(dtype):
    if dtype == "float32":
        most = np.finfo(dtype).max
        return np.array([-np.inf, -most, -1e-45, 0, 1e-45, most, np.inf], dtype)
    limits = np.iinfo(dtype)
    return np.array([limits.min, limits.min + 1, limits.max - 1, limits.max], dtype)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(37, 9, 7), (67, 23)])
def test_types_and_borders(voxhalo, shape, dtype, border):
    voxels = noise(shape, dtype)
    for size in (3, 5, 7):
        found, _ = run(voxhalo, voxels, "median", "--size", size, "--border", border)
        assert_array_equal(found, ndimage.median_filter(voxels, size, mode=border), strict=True)


@pytest.mark.parametrize(("turn", "size"), list(enumerate(SMALL_WINDOWS + LARGE_WINDOWS)))
def test_size_by_axis(voxhalo, turn, size):
    border = BORDERS[turn % len(BORDERS)]
    for dtype in ("uint8", "uint16", "float32"):
        voxels = noise((35, 11, 14), dtype)
        found, _ = run(voxhalo, voxels, "median", "--size", commas(size), "--border", border)
        assert_array_equal(found, ndimage.median_filter(voxels, size, mode=border), strict=True)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("size", [(5, 1, 1), (3, 5, 5), (7, 7, 7), (17, 9, 1)])
def test_extreme_values(voxhalo, size, dtype):
    """They tie with what fills up a network, and span every digit of the sort."""
    voxels = np.random.default_rng(0).choice(extremes(dtype), (21, 10, 9))
    found, _ = run(voxhalo, voxels, "median", "--size", commas(size))
    assert_array_equal(found, ndimage.median_filter(voxels, size), strict=True)


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((2100, 5, 1), (3, 3, 1)),
        ((9, 201, 35), (3, 3, 3)),
        ((9, 35, 201), (3, 1, 3)),
        ((270, 263, 1), (9, 9, 1)),
        ((67, 29, 28), (7, 7, 3)),
        ((5, 70, 67), (3, 7, 7)),
    ],
)
def test_tiles_meet_without_seams(voxhalo, shape, size, dtype):
    voxels = noise(shape, dtype)
    expected = ndimage.median_filter(voxels, size)
    for threads in (1, 16):
        found, _ = run(voxhalo, voxels, "median", "--size", commas(size), "--threads", threads)
        assert_array_equal(found, expected)


@pytest.mark.parametrize("greatest", [0, 1, 255, 256, 4095, 4096, 2**24 - 1, 2**24])
def test_ranges_around_each_pass_of_the_sort(voxhalo, greatest):
    values = np.random.default_rng(0).integers(0, greatest, (30, 20), "int32", endpoint=True)
    values[0, :2] = 0, greatest
    found, _ = run(voxhalo, values - 1000, "median", "--size", 9)
    assert_array_equal(found, ndimage.median_filter(values - 1000, 9))


@pytest.mark.parametrize("dtype", ["int16", "uint16", "float32"])
def test_flat_calm_and_rough_tiles_side_by_side(voxhalo, dtype):
    spread = np.repeat([0, 200, 3000], 60)[:, None, None]
    voxels = np.rint(np.random.default_rng(0).random((180, 9, 8)) * spread + 7).astype(dtype)
    found, _ = run(voxhalo, voxels, "median", "--size", 7)
    assert_array_equal(found, ndimage.median_filter(voxels, 7), strict=True)


def test_a_huge_window_across_the_rows_takes_smaller_tiles(voxhalo):
    voxels = noise((32, 12, 10))
    found, _ = run(voxhalo, voxels, "median", "--size", "1,151,151", "--threads", 1)
    for i in (0, 15, 16, 31):
        assert_array_equal(found[i], sorted_median(voxels[i], 151))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_median_that_jumps_to_and_fro(voxhalo, dtype):
    """Stripes of growing width leave a histogram's sum behind for ever longer."""
    stripes = np.repeat(np.arange(24) % 2 * 200, np.arange(24) // 2 + 1)
    voxels = (stripes[:, None] + noise((len(stripes), 12), "uint8") // 8).astype(dtype)
    found, _ = run(voxhalo, voxels, "median", "--size", "21,9,1")
    assert_array_equal(found, ndimage.median_filter(voxels, (21, 9)))


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
@pytest.mark.parametrize("size", [(31, 31, 31), (181, 181, 1), (32767, 1, 1), (1, 1, 32767)])
def test_largest_windows(voxhalo, size, dtype):
    for voxels in (noise((7, 6, 5), dtype), np.full((7, 6, 5), 255, dtype)):
        found, _ = run(voxhalo, voxels, "median", "--size", commas(size))
        assert_array_equal(found, sorted_median(voxels, size))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("shape", "size"), [((1, 2, 3), 3), ((1025, 3, 2), 5), ((3, 1, 2), 9), ((5, 4, 3), 25)]
)
def test_window_longer_than_the_axis(voxhalo, shape, size, border):
    voxels = noise(shape)
    found, _ = run(voxhalo, voxels, "median", "--size", size, "--border", border)
    assert_array_equal(found, sorted_median(voxels, size, border))


@pytest.mark.parametrize("size", [3, 5, 7])
def test_nan_sorts_last_from_either_side(voxhalo, size):
    voxels = noise((17, 8, 7), "float32")
    voxels[voxels > 300] = np.nan
    voxels[voxels < -1200] = -np.nan
    found, _ = run(voxhalo, voxels, "median", "--size", size)
    assert_array_equal(found, sorted_median(voxels, size))
    flipped, _ = run(voxhalo, np.flip(voxels), "median", "--size", size)
    assert_array_equal(np.flip(flipped), found)


@pytest.mark.parametrize("size", [3, 7])
def test_negative_zero_sorts_before_zero(voxhalo, size):
    signs = np.random.default_rng(0).choice([-1, 1], (17, 8, 7)).astype("float32")
    found, _ = run(voxhalo, signs * 0, "median", "--size", size)
    assert not found.any()
    assert_array_equal(np.signbit(found), ndimage.median_filter(signs, size) < 0)


def test_each_volume_on_its_own(voxhalo):
    voxels = noise((9, 8, 7, 3))
    expected = ndimage.median_filter(voxels, (3, 3, 3, 1))
    assert_array_equal(run(voxhalo, voxels, "median")[0], expected)
    assert_array_equal(run(voxhalo, voxels, "median", "--volume", 2)[0].squeeze(), expected[..., 2])
