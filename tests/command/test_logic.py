"""and, or, subtract, invert and mask, and the grids that a step's second image may have."""

import nibabel as nib
import numpy as np
import pytest
from images import (
    AFFINE,
    SHAPES,
    TYPES,
    assert_mask,
    blobs,
    counts,
    noise,
    refusal,
    run,
    save,
    speckle,
    stored_mask,
    with_gaps,
)
from numpy.testing import assert_array_equal
from scans import SCANS

LOGIC = {"and": np.logical_and, "or": np.logical_or, "subtract": np.greater}


def patchy(shape, dtype, seed):
    """Many values, none negative, as a step's second image may have."""
    values = noise(shape, dtype, seed)
    return with_gaps(np.maximum(values, 0) * speckle(shape, 0.7, seed + 10), seed)


@pytest.mark.parametrize("step", LOGIC)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_logic_equals_numpy(voxhalo, tmp_path, shape, step):
    for index, dtype in enumerate(TYPES):
        first, second = speckle(shape, 0.5), patchy(shape, TYPES[index - 1], 1)
        save(tmp_path / "other.nii", second, AFFINE)
        found, results = run(voxhalo, stored_mask(first, dtype), step, "other.nii", affine=AFFINE)
        assert_mask(found, LOGIC[step](first, second > 0))
        assert results == {"voxels": counts(found)}


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_invert(voxhalo, shape):
    for dtype in TYPES:
        mask = speckle(shape, 0.5)
        found, results = run(voxhalo, stored_mask(mask, dtype), "invert")
        assert_mask(found, ~mask)
        assert results == {"voxels": counts(found)}


@pytest.mark.parametrize("step", LOGIC)
def test_an_image_with_itself(voxhalo, step):
    mask = speckle((67, 5, 4), 0.5)
    assert_mask(run(voxhalo, mask, step, "@input")[0], LOGIC[step](mask, mask))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_mask_keeps_values_and_type(voxhalo, tmp_path, shape):
    for index, dtype in enumerate(TYPES):
        voxels, mask = with_gaps(noise(shape, dtype, 2)), patchy(shape, TYPES[index - 1], 1)
        save(tmp_path / "mask.nii", mask)
        found, _ = run(voxhalo, voxels, "mask", "mask.nii")
        assert_array_equal(found, np.where(mask > 0, voxels, 0), strict=True)


@pytest.mark.parametrize(
    ("dtype", "outside", "widened"),
    [
        ("uint8", 255, "uint8"),
        ("uint8", 256, "int16"),
        ("uint8", -1, "int16"),
        ("uint8", 40000, "uint16"),
        ("uint8", 70000, "int32"),
        ("uint8", 0.5, "float32"),
        ("int16", -32768, "int16"),
        ("int16", 32768, "int32"),
        ("int16", np.nan, "float32"),
        ("uint16", -1024, "int32"),
        ("uint16", 2**32, "float32"),
        ("int32", -(2**31), "int32"),
        ("int32", np.nan, "float32"),
        ("float32", -1024, "float32"),
        ("float32", np.nan, "float32"),
    ],
)
def test_mask_widens_the_type_to_hold_outside(voxhalo, tmp_path, dtype, outside, widened):
    voxels, mask = noise((67, 5, 4), dtype, 1), speckle((67, 5, 4), 0.5)
    if (dtype, widened) == ("int32", "float32"):
        voxels >>= 7  # Values beyond 2^24 are refused.
    save(tmp_path / "mask.nii", mask)
    found, _ = run(voxhalo, voxels, "mask", "mask.nii", "--outside", outside)
    expected = np.where(mask, voxels.astype(float), outside).astype(widened)
    assert_array_equal(found, expected, strict=True)


def test_one_volume_serves_every_volume_but_two_do_not_serve_three(voxhalo, tmp_path):
    voxels, mask = blobs((9, 8, 7, 3)), speckle((9, 8, 7, 2), 0.5)
    save(tmp_path / "one.nii", mask[..., 0])
    save(tmp_path / "two.nii", mask)
    assert_array_equal(run(voxhalo, voxels, "mask", "one.nii")[0], voxels * mask[..., :1])
    bright = voxels > 100
    assert_mask(run(voxhalo, bright, "subtract", "one.nii")[0], bright > mask[..., :1])
    assert "volumes" in refusal(voxhalo, bright, "and", "two.nii")


@pytest.mark.parametrize("scan", SCANS, ids=str)
def test_on_a_scan(voxhalo, data, scan):
    chain = f"""as tissue use input binarize as some use input threshold --lower {scan.upper}
        as bright or @tissue invert subtract @bright and @some as rest
        use input mask @rest --outside 7"""
    found, _ = scan.run_on_tissue(voxhalo, data, *chain.split())
    voxels = scan.voxels(data)
    assert_array_equal(
        found, np.where((voxels < scan.lower) & (voxels != 0), voxels, 7), strict=True
    )


@pytest.mark.parametrize(
    "words",
    [
        "binarize and",
        "binarize or",
        "binarize subtract",
        "mask",
        "grow-labels --seeds",
        "watershed --seeds",
        "grow --confidence 1 --seeds",
        "hysteresis --low 40 --high 90 --within",
        "threshold --method li --within",
    ],
)
class TestAnImageOnAnotherGrid:
    voxels = blobs((9, 9, 9)) * speckle((9, 9, 9), 0.7)
    other = (np.random.default_rng(1).integers(-6, 4, (9, 9, 9)).clip(0)).astype("uint8")

    def shifted(self, millimetres):
        affine = AFFINE.copy()
        affine[0, 3] += millimetres
        return nib.Nifti1Image(self.other, affine)

    def result(self, voxhalo, words, other):
        other.to_filename(voxhalo.folder / "other.nii")
        return run(voxhalo, self.voxels, *words.split(), "other.nii", affine=AFFINE)[0]

    def test_rounding_is_accepted(self, voxhalo, words):
        expected = self.result(voxhalo, words, self.shifted(0))
        assert_array_equal(self.result(voxhalo, words, self.shifted(1e-5)), expected)

    @pytest.mark.parametrize("axes", [[[0, 1], [1, -1], [2, 1]], [[2, -1], [0, 1], [1, -1]]])
    def test_flipped_and_permuted_axes_are_reordered(self, voxhalo, words, axes):
        expected = self.result(voxhalo, words, self.shifted(0))
        turned = self.shifted(0).as_reoriented(np.array(axes))
        assert_array_equal(self.result(voxhalo, words, turned), expected)

    def test_one_voxel_off_is_refused_with_both_grids(self, voxhalo, tmp_path, words):
        self.shifted(3).to_filename(tmp_path / "other.nii")
        message = refusal(voxhalo, self.voxels, *words.split(), "other.nii", affine=AFFINE)
        assert "3 -10" in message
        assert "3 -7" in message
