import nibabel as nib
import numpy as np
import pytest
from images import AFFINE, TYPES, assert_mask, blobs, noise, refusal, run, save
from skimage.filters import threshold_otsu

OTSU = ["threshold", "--method", "otsu"]


def two_tissues(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    values = np.where(random.random(shape) < 0.3, 170, 60) + random.normal(0, 22, shape)
    return values.clip(0, 255).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(67, 5, 4), (130, 7), (5, 4, 3, 2)])
def test_interval_includes_both_ends(voxhalo, shape, dtype):
    voxels = noise(shape, dtype)
    lower, upper = np.sort(voxels, axis=None)[[voxels.size // 4, voxels.size // 2]].tolist()
    found, results = run(voxhalo, voxels, "threshold", "--lower", lower, "--upper", upper)
    assert_mask(found, (voxels >= lower) & (voxels <= upper))
    assert np.sum(results["voxels"]) == found.sum()


def test_bounds_are_rounded_to_float32_and_nan_is_outside(voxhalo):
    voxels = np.array([[0.1, 0.10000001, 0.05, np.nan, -np.inf]], "float32")
    assert float(voxels[0, 1]) > float(voxels[0, 0]) > 0.1
    assert_mask(run(voxhalo, voxels, "threshold", "--upper", 0.1)[0], np.array([[1, 0, 1, 0, 1]]))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(23, 19, 11), (70, 50)])
def test_otsu(voxhalo, shape, dtype):
    voxels = two_tissues(shape, dtype)
    found, results = run(voxhalo, voxels, *OTSU)
    assert results["threshold"] == pytest.approx(threshold_otsu(voxels), rel=1e-6)
    assert_mask(found, voxels > results["threshold"])


def test_otsu_for_each_volume(voxhalo):
    voxels = two_tissues((15, 14, 13, 2), "int16") * np.array([1, -3], "int16")
    found, results = run(voxhalo, voxels, *OTSU)
    assert results["threshold"] == [threshold_otsu(voxels[..., volume]) for volume in range(2)]
    assert_mask(found, voxels > results["threshold"])


def test_otsu_leaves_nan_out(voxhalo):
    voxels = two_tissues((20, 19, 18), "float32")
    voxels[::3] = np.nan
    found, results = run(voxhalo, voxels, *OTSU)
    assert results["threshold"] == pytest.approx(threshold_otsu(voxels[~np.isnan(voxels)]))
    assert_mask(found, voxels > results["threshold"])


def test_otsu_of_a_constant_is_empty(voxhalo):
    _, results = run(voxhalo, np.full((5, 4, 3), 7, "int16"), *OTSU)
    assert results == {"threshold": 7, "voxels": 0}


class TestWithinOnAnotherGrid:
    voxels = blobs((9, 9, 9))
    fence = blobs((9, 9, 9), seed=1) > 100
    steps = ("threshold", "--lower", 80, "--within", "fence.nii")

    def shifted(self, millimetres):
        affine = AFFINE.copy()
        affine[0, 3] += millimetres
        return affine

    def assert_accepted(self, voxhalo):
        found, _ = run(voxhalo, self.voxels, *self.steps, affine=AFFINE)
        assert_mask(found, (self.voxels >= 80) & self.fence)

    def test_rounding_is_accepted_and_any_value_above_1_counts(self, voxhalo, tmp_path):
        save(tmp_path / "fence.nii", self.fence * np.float32(1.25), self.shifted(1e-5))
        self.assert_accepted(voxhalo)

    @pytest.mark.parametrize("axes", [[[0, 1], [1, -1], [2, 1]], [[2, -1], [0, 1], [1, -1]]])
    def test_flipped_and_permuted_axes_are_reordered(self, voxhalo, tmp_path, axes):
        fence = nib.Nifti1Image(self.fence.astype("uint8"), AFFINE)
        fence.as_reoriented(np.array(axes)).to_filename(tmp_path / "fence.nii")
        self.assert_accepted(voxhalo)

    def test_one_voxel_off_is_refused_with_both_grids(self, voxhalo, tmp_path):
        save(tmp_path / "fence.nii", self.fence, self.shifted(3))
        message = refusal(voxhalo, self.voxels, *self.steps, affine=AFFINE)
        assert "3 -10" in message
        assert "3 -7" in message

    def test_another_lattice_is_refused(self, voxhalo, tmp_path):
        save(tmp_path / "fence.nii", self.fence[:8], AFFINE @ np.diag([1.5, 1, 1, 1]))
        assert "8x9x9" in refusal(voxhalo, self.voxels, *self.steps, affine=AFFINE)
