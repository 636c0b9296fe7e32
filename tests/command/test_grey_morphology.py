"""dilate, erode, open and close with --grey."""

import nibabel as nib
import numpy as np
import pytest
from images import AFFINE, SHAPES, TYPES, by_volume, noise, refusal, run, spacing_of, speckle
from numpy.testing import assert_array_equal
from scans import SCANS, SMALL_SCANS
from scipy import ndimage
from test_morphology import STEPS, ball

SCIPY = {
    "dilate": ndimage.grey_dilation,
    "erode": ndimage.grey_erosion,
    "open": ndimage.grey_opening,
    "close": ndimage.grey_closing,
}
ERODES = {"dilate": [False], "erode": [True], "open": [True, False], "close": [False, True]}
GANTRY_TILT = np.array([[1, 0, 0, 0], [0, 1, 0.5, 0], [0, 0, 1.5, 0], [0, 0, 0, 1]])
SLANTED = np.array([[0.75, 0.25, -0.5, 0], [0, 1, 0.5, 0], [0, 0, 1.25, 0], [0, 0, 0, 1]])


def grey(voxhalo, voxels, step, radius, affine=None):
    found, results = run(voxhalo, voxels, step, "--grey", "--radius", radius, affine=affine)
    assert results == {}
    return found


def assert_like_scipy(voxhalo, voxels, step, radius):
    def scipy(part):
        return SCIPY[step](part, footprint=ball(radius, spacing_of(AFFINE), part.shape))

    found = grey(voxhalo, voxels, step, radius, AFFINE)
    assert_array_equal(found, by_volume(scipy, voxels), strict=True)


def round_ball(radius, affine):
    """The offsets within `radius` mm on any grid."""
    reach = (radius * np.linalg.norm(np.linalg.inv(affine[:3, :3]), axis=1) + 0.01).astype(int)
    offsets = np.moveaxis(np.indices(2 * reach + 1), 0, -1) - reach
    return np.linalg.norm(offsets @ affine[:3, :3].T, axis=-1) <= radius * (1 + 1e-7)


def within_image(voxels, step, footprint):
    """SciPy, with a border that never wins."""
    for erodes in ERODES[step]:
        function = ndimage.grey_erosion if erodes else ndimage.grey_dilation
        border = voxels.max() if erodes else voxels.min()
        voxels = function(voxels, footprint=footprint, mode="constant", cval=border)
    return voxels


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_small_balls_equal_scipy_at_its_default_border(voxhalo, shape, step):
    for radius, dtype in zip(("0", "3vox", "5mm", "4.5,0,2vox", "1vox"), TYPES, strict=True):
        assert_like_scipy(voxhalo, noise(shape, dtype), step, radius)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("dtype", TYPES)
def test_the_type_stays(voxhalo, dtype, step):
    assert_like_scipy(voxhalo, noise((70, 19, 11), dtype), step, "2.5vox")


@pytest.mark.parametrize(
    ("shape", "radius"),
    [((30, 22, 20), "6vox"), ((90, 80), "17vox"), ((2500, 3, 2), "300vox,1vox,0")],
    ids=str,
)
def test_large_balls(voxhalo, shape, radius):
    assert_like_scipy(voxhalo, noise(shape, "float32"), "close", radius)


@pytest.mark.parametrize(
    ("affine", "radius"), [(AFFINE, "18vox"), (SLANTED, 18)], ids=["straight", "sheared"]
)
def test_a_level_set_changes_as_a_mask_does(voxhalo, affine, radius):
    """The ball spans so many rows that the CPU's tiles share their keys."""
    voxels = noise((200, 100, 40), "float32")
    level = np.sort(voxels, None)[-4]
    found = grey(voxhalo, voxels, "dilate", radius, affine)
    mask, _ = run(voxhalo, voxels >= level, "dilate", "--radius", radius, affine=affine)
    assert 0 < mask.sum() < mask.size
    assert_array_equal(found >= level, mask)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("affine", [GANTRY_TILT, SLANTED], ids=["tilted", "slanted"])
def test_the_ball_is_round_on_a_sheared_grid(voxhalo, affine, step):
    voxels = noise((33, 20, 14))
    for radius in (1.7, 4.1):
        expected = within_image(voxels, step, round_ball(radius, affine))
        assert_array_equal(grey(voxhalo, voxels, step, radius, affine), expected, strict=True)


@pytest.mark.parametrize("step", STEPS)
def test_nan_is_greatest_and_minus_zero_is_below_zero(voxhalo, step):
    ordered = np.float32([-np.inf, -1, -1e-45, -0.0, 0, 1e-45, np.inf, np.nan])
    ranks = noise((40, 30), "uint8") % len(ordered)
    ranks[:5, :5] = len(ordered) - 1
    voxels = ordered[ranks]
    voxels.view("uint32")[np.isnan(voxels) & speckle(ranks.shape, 0.5)] = 0xFFC00123
    expected = ordered[SCIPY[step](ranks, footprint=ndimage.generate_binary_structure(2, 1))]
    assert_array_equal(grey(voxhalo, voxels, step, 1).view("uint32"), expected.view("uint32"))


def test_close_fills_a_dark_gap_at_the_edge(voxhalo):
    voxels = np.ones((9, 9, 9), "uint8")
    voxels[0] = 0
    assert grey(voxhalo, voxels, "close", 2).all()
    assert_array_equal(run(voxhalo, voxels, "close", "--radius", 2)[0], voxels)


def test_a_ball_beyond_the_image_gives_its_extremes(voxhalo):
    voxels = noise((40, 12, 9))
    assert (grey(voxhalo, voxels, "close", 1e6) == voxels.max()).all()
    assert (grey(voxhalo, voxels, "open", 1e6) == voxels.min()).all()


def test_a_ball_of_too_many_rows_is_refused(voxhalo):
    error = refusal(voxhalo, noise((2, 130, 130)), "erode", "--grey", "--radius", 1000)
    assert "may span 65536 rows" in error


def test_grey_excludes_per_label(voxhalo):
    words = "dilate", "--grey", "--per-label", "--radius", 1
    assert "only one" in refusal(voxhalo, noise((5, 5, 5)), *words, status=2)


@pytest.mark.parametrize("voxels", [noise((5, 5, 5)), noise((5, 5, 5), "uint8")], ids=["ct", "mri"])
def test_the_error_for_a_scan_as_a_mask_names_grey(voxhalo, voxels):
    assert "add --grey" in refusal(voxhalo, voxels, "open", "--radius", 1)
    assert "--grey" not in refusal(voxhalo, voxels, "fill")


def test_values_near_whole_numbers_are_not_read_as_labels(voxhalo):
    voxels = np.float32(noise((9, 8, 7), "uint8") % 3) + np.float32(1e-6)
    assert_array_equal(grey(voxhalo, voxels, "dilate", 0), voxels, strict=True)


def test_a_mask_from_an_earlier_step_stays_a_mask(voxhalo):
    voxels, first = noise((70, 9, 8)), ("threshold", "--lower", 30000, "dilate", "--radius", 2)
    expected, _ = run(voxhalo, voxels, *first, "invert")
    assert_array_equal(run(voxhalo, voxels, *first, "--grey", "invert")[0], expected, strict=True)


@pytest.mark.parametrize(("scan", "step"), list(zip(SMALL_SCANS, STEPS, strict=True)), ids=str)
def test_on_a_scan(voxhalo, data, scan, step):
    found, _ = scan.run(voxhalo, data, step, "--grey", "--radius", 4.5)
    footprint = ball("4.5", scan.spacing(data), found.shape)
    assert_array_equal(found, SCIPY[step](scan.voxels(data), footprint=footprint))


def test_on_a_scan_with_a_tilted_gantry(voxhalo, data):
    scan = next(scan for scan in SCANS if "tilted" in scan.name)
    found, _ = scan.run(voxhalo, data, "dilate", "--grey", "--radius", 5)
    footprint = round_ball(5, nib.load(data / scan.name).affine)
    assert footprint.shape[2] > 1
    # One corner keeps SciPy's time short. Its cut faces are left out.
    corner = scan.voxels(data)[200:260, :120]
    a, b, _ = np.array(footprint.shape) // 2
    expected = within_image(corner, "dilate", footprint)[a:-a, :-b]
    assert_array_equal(found[200 + a : 260 - a, : 120 - b], expected)
