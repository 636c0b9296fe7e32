"""What counts as a mask, how `close` meets the edge, and how bounds meet floats."""

import numpy as np
import pytest
from images import TYPES, assert_mask, load, refusal, run, save, speckle
from numpy.testing import assert_array_equal
from scipy import ndimage

SHAPE = (70, 9, 8)
MASK = speckle(SHAPE, 0.3)
ON_MASKS = [
    *("keep --largest 1", "fill", "label", "distance", "invert", "split", "skeleton"),
    *(f"{step} --radius 1" for step in ("dilate", "erode", "open", "close")),
    *(f"{step} mask.nii" for step in ("and", "or", "subtract")),
]
WITH_MASKS = [
    *("mask given.nii", "threshold --lower 1 --within given.nii"),
    *(
        "threshold --method otsu --within given.nii",
        "hysteresis --low 1 --high 9 --within given.nii",
    ),
    *("grow --seeds given.nii --lower 9", "grow --seeds given.nii --confidence 1"),
    *("grow --seeds mask.nii --lower 1 --within given.nii", "binarize and given.nii"),
    "grow-labels --seeds mask.nii --within given.nii",
    "watershed --seeds mask.nii --within given.nii",
]
SCAN = np.random.default_rng(1).integers(0, 30, SHAPE).astype("int16")


@pytest.fixture
def voxhalo(on_device):
    save(on_device.folder / "mask.nii", speckle(SHAPE, 0.5, 7))
    return on_device


def with_argument(voxhalo, steps, given):
    save(voxhalo.folder / "given.nii", given)
    return run(voxhalo, SCAN, *steps.split())[0]


@pytest.mark.parametrize("steps", ON_MASKS)
def test_labels_are_merged_only_when_asked(voxhalo, steps):
    labels = MASK.astype("uint8")
    labels[-1, -1, -1] = 2
    assert "`binarize`" in refusal(voxhalo, labels, *steps.split())
    expected = run(voxhalo, labels != 0, *steps.split())[0]
    assert_array_equal(run(voxhalo, labels, "binarize", *steps.split())[0], expected)


@pytest.mark.parametrize("dtype", [*TYPES, "float64"])
def test_any_one_value_is_a_mask_and_two_are_not(voxhalo, dtype):
    assert_mask(run(voxhalo, (MASK * 255).astype(dtype), "invert")[0], ~MASK)
    labels = (MASK * np.where(speckle(SHAPE, 0.5, 3), 1, 3)).astype(dtype)
    assert "from 1 to 3" in refusal(voxhalo, labels, "invert")
    found, results = run(voxhalo, labels, "binarize")
    assert_mask(found, MASK)
    assert results == {"voxels": MASK.sum()}


def test_labels_in_different_slabs_of_a_file_are_noticed(voxhalo):
    labels = np.zeros((256, 256, 160), "uint8")
    labels[..., :3], labels[..., -3:] = 1, 2
    save(voxhalo.folder / "in.nii.gz", labels)
    assert "`binarize`" in voxhalo.fails("run", "in.nii.gz", "invert", "-o", "out.nii", status=3)


def test_each_volume_is_judged(voxhalo):
    series = np.stack([MASK, MASK * 2, MASK + speckle(SHAPE, 0.1) * 1], -1).astype("int16")
    assert "volume 2" in refusal(voxhalo, series, "invert")
    assert_mask(run(voxhalo, series[..., :2], "invert")[0], series[..., :2] == 0)


def test_only_what_label_has_just_made_is_taken(voxhalo):
    expected = run(voxhalo, MASK, "keep", "--largest", 2)[0]
    for between in ([], ["as", "parts", "use", "input", "use", "parts"], ["save", "parts.nii"]):
        assert_mask(run(voxhalo, MASK, "label", *between, "keep", "--largest", 2)[0], expected)
    assert "`binarize`" in refusal(voxhalo, load(voxhalo.folder / "parts.nii"), "fill")
    assert "`binarize`" in refusal(voxhalo, SCAN, "threshold", "--classes", 3, "fill")


def test_two_scans_are_not_subtracted_as_masks(voxhalo):
    for scan in (SCAN + 1, SCAN - 1000):
        assert "`binarize`" in refusal(voxhalo, scan, "subtract", "@input")


@pytest.mark.parametrize("steps", WITH_MASKS)
def test_an_argument_is_its_non_zero_voxels(voxhalo, steps):
    expected = with_argument(voxhalo, steps, MASK)
    labels = MASK * (1 + SCAN % 5)
    nan_outside = np.where(MASK, 1, np.nan)
    for given in (labels.astype("int16"), labels * 0.75, nan_outside, labels + 3e-5):
        assert_array_equal(with_argument(voxhalo, steps, given.astype(given.dtype)), expected)


NO_MASKS = {
    "probabilities": (SCAN / np.float32(29), "fractions"),
    "one fraction": (MASK * np.float32(0.5), "fractions"),
    "tiny": (SCAN / np.float32(1e4), "fractions"),
    "negative": (-MASK.astype("int16"), "negative"),
    "scan": (SCAN - np.float32(3), "negative"),
}


@pytest.mark.parametrize("name", NO_MASKS)
def test_probabilities_and_negative_values_are_no_mask(voxhalo, name):
    voxels, cause = NO_MASKS[name]
    save(voxhalo.folder / "given.nii", voxels)
    messages = [refusal(voxhalo, SCAN, *steps.split()) for steps in WITH_MASKS]
    assert "--within is no mask" in messages[1]
    for message in [*messages, refusal(voxhalo, voxels, "fill")]:
        assert cause in message
        assert "`threshold" in message


def test_nan_is_unset(voxhalo):
    voxels = np.where(MASK, np.float32(1), np.float32("nan"))
    assert_mask(run(voxhalo, voxels, "binarize")[0], MASK)
    assert_mask(run(voxhalo, voxels, "invert")[0], ~MASK)
    save(voxhalo.folder / "given.nii", voxels)
    seed = ",".join(map(str, np.argwhere(~MASK)[0]))
    grow = ["grow", "--seed", seed, "--lower", 0, "--within", "given.nii"]
    assert "outside the --within" in refusal(voxhalo, SCAN, *grow)


def test_a_mask_a_little_off_whole_numbers_is_one_mask(voxhalo):
    voxels = (MASK + np.random.default_rng(0).uniform(-5e-3, 5e-3, SHAPE)).astype("float32")
    assert_mask(run(voxhalo, voxels, "invert")[0], ~MASK)
    voxels[MASK & (SCAN > 9)] += 2
    assert "`threshold --lower 0.5`" in refusal(voxhalo, voxels, "invert")
    assert_mask(run(voxhalo, voxels, "threshold", "--lower", 0.5, "invert")[0], ~MASK)


def test_close_leaves_the_gap_to_the_edge_open(voxhalo):
    cube = np.pad(np.ones((34, 34, 34), bool), 3)
    found, results = run(voxhalo, cube, "close", "--radius", 4)
    assert_mask(found, cube)
    assert results["voxels"] == 39304
    assert run(voxhalo, np.ones(SHAPE, bool), "close", "--radius", 4)[0].all()


@pytest.mark.parametrize(("shape", "radius"), [(SHAPE, 2), ((62, 40), 3), ((30, 20, 9), 14)])
def test_close_equals_scipy_on_a_padded_image(voxhalo, shape, radius):
    mask = speckle(shape, 0.3 / radius)
    padded = np.pad(mask, radius + 1)
    dilated = ndimage.distance_transform_edt(~padded) <= radius
    closed = ndimage.distance_transform_edt(dilated) > radius
    expected = closed[(slice(radius + 1, -radius - 1),) * len(shape)]
    assert (expected != mask).any()
    assert_mask(run(voxhalo, mask, "close", "--radius", radius)[0], expected)


def test_close_refuses_a_padding_beyond_its_limit(voxhalo):
    assert "--radius" in refusal(voxhalo, MASK, "close", "--radius", 2000)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("value", [0.7, 0.1, -0.3, 1e-20])
def test_bounds_are_rounded_as_float_voxels_are(voxhalo, dtype, value):
    voxels = np.full((4, 4, 4), value, dtype)
    for steps, count in [
        (f"threshold --lower {value}", 64),
        (f"threshold --upper {value}", 64),
        (f"grow --seed 1,1,1 --lower {value} --upper {value}", 64),
        (f"hysteresis --low -1 --high {value}", 0),
        (f"threshold --lower {value + abs(value) * 2e-7}", 0),
    ]:
        assert run(voxhalo, voxels, *steps.split())[1]["voxels"] == count, steps


def test_mask_does_not_change_large_labels(voxhalo):
    labels = np.full(SHAPE, 2**24 + 1, "int32")
    assert "whole number" in refusal(voxhalo, labels, "mask", "mask.nii", "--outside", "nan")
    assert run(voxhalo, labels, "mask", "mask.nii", "--outside", -1)[0].max() == 2**24 + 1
    assert np.nanmax(run(voxhalo, labels - 1, "mask", "mask.nii", "--outside", "nan")[0]) == 2**24
