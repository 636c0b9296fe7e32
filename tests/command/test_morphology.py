"""dilate, erode, open, close and distance."""

import numpy as np
import pytest
from images import (
    AFFINE,
    SHAPES,
    TYPES,
    assert_mask,
    by_volume,
    counts,
    run,
    spacing_of,
    speckle,
    stored_mask,
)
from numpy.testing import assert_array_equal
from scans import SCANS, SMALL_SCANS
from scipy import ndimage, signal

STEPS = ["dilate", "erode", "open", "close"]


def ball(radius, spacing, shape):
    """The offsets that a --radius stands for, as far as they can matter in this shape."""
    parts = (radius.split(",") * 3)[:3]
    radii = [
        float(part.removesuffix("vox")) if "vox" in part else float(part.removesuffix("mm")) / step
        for part, step in zip(parts, spacing, strict=True)
    ]
    reach = np.minimum(np.ceil(radii), np.subtract(shape, 1)).astype(int)
    offsets = np.ogrid[tuple(slice(-most, most + 1) for most in reach)]
    squares = sum((offset / (r or 1)) ** 2 for offset, r in zip(offsets, radii, strict=True))
    return np.sqrt(squares).astype("float32") <= 1 + np.finfo("float32").eps


def shaped(mask, step, radius, spacing):
    """`close` pads each axis of several voxels, so its ball matters beyond the image's size."""
    shape = mask.shape
    if step == "close":
        offsets = ball(radius, spacing, [np.inf if size > 1 else 1 for size in shape])
        margins = np.array(offsets.shape) // 2
    else:
        offsets, margins = ball(radius, spacing, shape), np.zeros(3, int)
    mask = np.pad(mask, margins[:, None])

    def dilate(part):
        return signal.fftconvolve(np.float32(part), np.float32(offsets), "same") > 0.5

    def erode(part):
        return ~dilate(~part)

    passes = {
        "dilate": [dilate],
        "erode": [erode],
        "open": [erode, dilate],
        "close": [dilate, erode],
    }
    for apply in passes[step]:
        mask = apply(mask)
    return mask[tuple(map(slice, margins, margins + shape))]


def assert_like_brute_force(voxhalo, shape, step, radius, affine):
    """The mask is as sparse, or as dense, as leaves about half of it after the first pass."""
    spacing = spacing_of(affine)
    mask = speckle(shape, 1 / ball(radius, spacing, (*shape, 1)[:3]).sum() * 0.9)
    mask.flat[mask.size // 3] = True
    mask ^= step in ("erode", "open")
    found, results = run(voxhalo, mask, step, "--radius", radius, affine=affine)
    assert_mask(found, by_volume(lambda part: shaped(part, step, radius, spacing), mask))
    assert results == {"voxels": counts(found)}
    return found


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_small_balls(voxhalo, shape, step):
    for radius in ("0", "1vox", "2.5vox", "3", "5mm", "4.5,0,2vox", "0,3vox,3"):
        assert_like_brute_force(voxhalo, shape, step, radius, AFFINE)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    ("shape", "radius"),
    [
        ((70, 50, 45), "15vox"),
        ((40, 75, 76), "9vox,35vox,36vox"),
        ((40, 75, 76), "9vox,37vox,36vox"),
        ((131, 61, 41), "39"),
        ((70, 50, 45), "0,16vox,13.5vox"),
        ((40, 40, 40, 2), "3vox,14vox,15vox"),
        ((1025, 3, 2), "63vox,1vox,0"),
        ((1025, 3, 2), "64vox,1vox,0"),
        ((1025, 3, 2), "100"),
        ((400, 300), "65vox"),
        ((9, 900), "2vox,300vox,0"),
    ],
    ids=str,
)
def test_large_balls(voxhalo, shape, radius, step):
    """These lie on both sides of the sizes at which a distance transform takes over."""
    found = assert_like_brute_force(voxhalo, shape, step, radius, AFFINE)
    assert 0 < found.sum() < found.size


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("corner", [(60, 20, 17), (0, 3, 36)], ids=["inside", "at the edges"])
@pytest.mark.parametrize("radius", ["4vox", "70vox,1vox,2vox"])
def test_a_small_mask_in_a_large_image(voxhalo, radius, corner, step):
    """The work is done in the mask's box."""
    mask = np.zeros((260, 60, 50), bool)
    box = tuple(slice(first, first + n) for first, n in zip(corner, (150, 15, 14), strict=True))
    mask[box] = ~speckle((150, 15, 14), 0.0005)
    found, _ = run(voxhalo, mask, step, "--radius", radius, affine=AFFINE)
    assert found.any()
    assert_mask(found, shaped(mask, step, radius, spacing_of(AFFINE)))


@pytest.mark.parametrize(
    ("spacing", "radius", "reach"),
    [(0.1, 0.3, 3), (0.1, 0.5, 5), (0.7, 2.1, 3), (0.1, 1.5, 15), (0.3, 5.1, 17), (1.1, 27.5, 25)],
)
def test_an_offset_as_long_as_the_radius_is_in_the_ball(voxhalo, spacing, radius, reach):
    squares = ((np.indices((2 * reach + 3,) * 3) - reach - 1) ** 2).sum(0)
    affine = np.diag([spacing] * 3 + [1])
    found, _ = run(voxhalo, squares == 0, "dilate", "--radius", radius, affine=affine)
    assert_mask(found, squares <= reach**2)
    found, _ = run(voxhalo, squares == 0, "dilate", "--radius", radius * 0.99999, affine=affine)
    assert_mask(found, squares < reach**2)


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("beyond_image", [False, True])
@pytest.mark.parametrize("step", STEPS)
def test_empty_and_full_masks_stay(voxhalo, step, beyond_image, value):
    radius = (80 if step == "close" else 1000) if beyond_image else 2  # `close` pads by it
    mask = np.full((67, 30, 30), value, "uint8")
    assert_mask(run(voxhalo, mask, step, "--radius", radius)[0], mask)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_mask_may_have_any_type(voxhalo, dtype):
    mask = speckle((20, 9, 8), 0.8)
    voxels, expected = stored_mask(mask, dtype), ndimage.binary_erosion(mask, border_value=1)
    assert_mask(run(voxhalo, voxels, "erode", "--radius", 1)[0], expected)
    assert_array_equal(run(voxhalo, voxels, "distance")[0], distances(mask, np.ones(3)))


@pytest.mark.parametrize("scan", SMALL_SCANS, ids=str)
def test_closing_on_a_scan(voxhalo, data, scan):
    found, _ = scan.run_on_tissue(voxhalo, data, "close", "--radius", 4.5)
    assert_mask(found, shaped(scan.tissue(data), "close", "4.5", scan.spacing(data)))


def test_a_large_ball_on_a_scan(voxhalo, data):
    scan = SCANS[0]
    found, _ = scan.run_on_tissue(voxhalo, data, "close", "--radius", 45)
    assert_mask(found, shaped(scan.tissue(data), "close", "45", scan.spacing(data)))


def distances(mask, spacing):
    if mask.all():
        return np.full(mask.shape, np.inf, "float32")
    return ndimage.distance_transform_edt(mask, spacing).astype("float32")


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("density", [0, 0.01, 0.5, 0.99, 1])
def test_distance_equals_scipy(voxhalo, shape, density):
    mask = speckle(shape, density)
    for affine in (AFFINE, np.diag([0.4883, 0.7, 3.3, 1]), np.diag([0.1, 0.1, 0.1, 1])):
        spacing = spacing_of(affine)
        inside = by_volume(lambda part, spacing=spacing: distances(part, spacing), mask)
        outside = by_volume(lambda part, spacing=spacing: distances(~part, spacing), mask)
        assert_array_equal(run(voxhalo, mask, "distance", affine=affine)[0], inside, strict=True)
        found, _ = run(voxhalo, mask, "distance", "--signed", affine=affine)
        assert_array_equal(found, inside - outside, strict=True)


@pytest.mark.parametrize("scan", SCANS, ids=str)
def test_distance_on_a_scan(voxhalo, data, scan):
    straight = scan._replace(name=scan.on_straight_grid(voxhalo, data))
    found, _ = straight.run_on_tissue(voxhalo, data, "invert", "distance")
    assert_array_equal(found, distances(~scan.tissue(data), scan.spacing(data)), strict=True)
