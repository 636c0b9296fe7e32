"""bias, against known fields and SimpleITK's N4."""

import functools
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from conftest import ROOT
from images import TYPES, load, refusal, run, save, spacing_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.filters import threshold_otsu

COLIN = Path("/usr/share/mricron/templates")
FIELDS = {
    "linear": lambda x, y, z: 1 + 0.05 * (x - y + z),
    "coil": lambda x, y, z: 1 + 0.6 * np.exp(-2 * ((x - 0.5) ** 2 + (y + 0.4) ** 2 + z**2)),
}


def coordinates(shape):
    axes = [np.linspace(-1, 1, size) if size > 1 else np.zeros(1) for size in shape]
    return np.meshgrid(*axes, indexing="ij")


@functools.cache
def brain(shape=(40, 44, 36)):
    """An ellipsoid of three winding tissues on a background of 0."""
    folds = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 1)
    tissue = np.digitize(folds, np.percentile(folds, [10, 50]))
    inside = sum(axis**2 for axis in coordinates(shape)) < 0.8
    return np.choose(tissue, [40, 85, 120]) * inside


def shaded(voxels, field="coil", noise=0):
    """Gives the image under a field and Rician noise, and that field."""
    field = FIELDS[field](*coordinates(voxels.shape))
    real, imaginary = np.random.default_rng(1).normal(0, noise, (2, *voxels.shape))
    return np.hypot(voxels * field + real, imaginary).astype("float32"), field


def simpleitk_field(voxels, mask, spacing, shrink):
    image, labels = (sitk.GetImageFromArray(np.squeeze(a).T) for a in (voxels, np.uint8(mask)))
    for each in image, labels:
        each.SetSpacing([float(length) for length in spacing[: each.GetDimension()]])
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.SetNumberOfThreads(1)
    n4.Execute(sitk.Shrink(image, shrink), sitk.Shrink(labels, shrink))
    return np.exp(sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(image)).T).reshape(voxels.shape)


def error(found, field, mask):
    """A field is known only up to a factor."""
    return np.log(found.reshape(field.shape) / field)[mask].std()


def assert_as_close_as_simpleitk(voxhalo, voxels, field, spacing, shrink, mask=None):
    within = [] if mask is None else ["--within", "mask.nii"]
    affine = np.diag([*spacing, 1])
    if within:
        save(voxhalo.folder / "mask.nii", mask, affine)
    found, results = run(voxhalo, voxels, "bias", "--field", *within, affine=affine)
    mask = mask if within else voxels > results["threshold"]
    theirs = simpleitk_field(voxels, mask, spacing, shrink)
    assert error(found, field, mask) < 1.2 * error(theirs, field, mask)
    assert found.min() > 0.3
    assert found.max() < 3
    return error(found, field, mask) / error(np.ones_like(field), field, mask)


@pytest.mark.parametrize(
    ("shape", "spacing", "shrink", "field", "noise"),
    [
        ((40, 44, 36), (4, 4, 4), (2, 2, 2), "coil", 3),
        ((60, 60, 10), (3, 3, 9), (2, 2, 1), "linear", 0),
        ((150, 130, 1), (1, 1, 1), (2, 2), "coil", 3),
    ],
)
def test_a_synthetic_field_is_recovered(voxhalo, shape, spacing, shrink, field, noise):
    voxels, field = shaded(brain(shape), field, noise)
    assert assert_as_close_as_simpleitk(voxhalo, voxels, field, spacing, shrink) < 0.3


def test_colin_within_its_brain(voxhalo):
    if not (COLIN / "ch2.nii.gz").exists():
        pytest.skip("Colin 27 is missing; install mricron-data")
    head, mask = (load(COLIN / f"{name}.nii.gz")[::2, ::2, ::2] for name in ("ch2", "ch2bet"))
    voxels, field = shaded(head, noise=3)
    assert (
        assert_as_close_as_simpleitk(voxhalo, voxels, field, (2, 2, 2), (3, 3, 3), mask > 0) < 0.5
    )


@pytest.mark.parametrize(("name", "shrink"), [("t1_head", (4, 4, 2)), ("t1_oblique", (10, 10, 2))])
def test_real_scans(voxhalo, data, name, shrink):
    path = data / f"mri/{name}.nii.gz"
    voxels, field = shaded(load(path))
    assert_as_close_as_simpleitk(voxhalo, voxels, field, spacing_of(nib.load(path).affine), shrink)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_image_is_divided_and_the_mean_under_otsus_mask_stays(on_device, dtype):
    voxels = np.rint(shaded(brain(), noise=3)[0]).astype(dtype)
    found, results = run(on_device, voxels, "bias")
    field, _ = run(on_device, voxels, "bias", "--field")
    assert_array_equal(found, voxels.astype("float32") / field)
    mask = voxels > results["threshold"]
    assert_array_equal(mask, voxels > threshold_otsu(voxels.astype(int)))
    assert found[mask].mean(dtype=float) == pytest.approx(voxels[mask].mean(dtype=float), rel=1e-6)
    assert results["mask_voxels"] == mask.sum()
    assert (results["field_min"], results["field_max"]) == (field[mask].min(), field[mask].max())


@pytest.mark.parametrize("scale", [1e-20, 3.7, 1e20])
def test_the_scale_of_the_values_does_not_matter(on_device, scale):
    voxels = shaded(brain(), noise=3)[0]
    plain, _ = run(on_device, voxels, "bias", "--field")
    assert_allclose(run(on_device, voxels * np.float32(scale), "bias", "--field")[0], plain, 1e-4)


@pytest.mark.parametrize("within", [[], ["--within", "all.nii"]])
def test_unusable_voxels_are_only_divided(on_device, within):
    save(on_device.folder / "all.nii", np.ones(brain().shape, bool))
    voxels = shaded(brain())[0]
    voxels[15:25, 20, 18] = 0
    plain, _ = run(on_device, voxels, "bias", "--field", *within)
    voxels[15:21, 20, 18] = [-50, np.nan, np.inf, -np.inf, 1e30, 1e-30]
    field, _ = run(on_device, voxels, "bias", "--field", *within)
    assert_allclose(field, plain, 1e-5)
    assert_array_equal(run(on_device, voxels, "bias", *within)[0], voxels / field)


def test_a_background_of_nan_is_one_of_zeros(voxhalo):
    voxels = shaded(brain())[0]
    plain, _ = run(voxhalo, voxels, "bias", "--field")
    voxels[voxels == 0] = np.nan
    assert_array_equal(run(voxhalo, voxels, "bias", "--field")[0], plain)


def test_an_image_without_background_is_fitted_whole(voxhalo):
    voxels, field = shaded(np.full((40, 40, 40), 100), noise=1)
    found, results = run(voxhalo, voxels, "bias", "--field")
    assert (results["threshold"], results["mask_voxels"]) == (0, voxels.size)
    assert error(found, field, voxels > 0) < 0.01


def test_each_volume_has_its_own_field(on_device):
    volumes = [shaded(brain(), field)[0] for field in FIELDS]
    found, _ = run(on_device, np.stack(volumes, -1), "bias")
    for index, voxels in enumerate(volumes):
        assert_array_equal(found[..., index], run(on_device, voxels, "bias")[0])


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 1), (9, 8, 7)])
def test_a_constant_image_stays(on_device, shape):
    voxels = np.full(shape, 0.1, "float32")
    found, results = run(on_device, voxels, "bias")
    assert_array_equal(found, voxels)
    assert (results["iterations"], results["field_min"], results["field_max"]) == (0, 1, 1)


def test_a_convergence_of_0_runs_all_iterations(on_device):
    voxels, options = shaded(brain())[0], ["--shrink", "2,2,1", "--levels", 3, "--iterations", 40]
    assert run(on_device, voxels, "bias", *options, "--convergence", 0)[1]["iterations"] == 120
    assert run(on_device, voxels, "bias", *options)[1]["iterations"] < 120


def test_the_default_shrink_follows_the_spacing(voxhalo):
    voxels, affine = shaded(brain((256, 256, 48)))[0], np.diag([1, 1, 4, 1])
    words = ["bias", "--field", "--levels", 1, "--iterations", 2]
    # 4,4,1 would leave under 100000 voxels of the mask.
    given, _ = run(voxhalo, voxels, *words, "--shrink", "3,3,1", affine=affine)
    assert_array_equal(run(voxhalo, voxels, *words, affine=affine)[0], given)


def test_a_mask_between_the_samples_is_not_shrunk(voxhalo):
    voxels = shaded(np.full((160, 160, 160), 100))[0]
    mask = np.zeros(voxels.shape, bool)
    mask[1::2] = True
    save(voxhalo.folder / "mask.nii", mask)
    words = ["bias", "--field", "--within", "mask.nii", "--levels", 1, "--iterations", 2]
    assert "leaves only 0" in refusal(voxhalo, voxels, *words, "--shrink", 2)
    assert run(voxhalo, voxels, *words)[1]["iterations"] == 2


def test_errors_name_the_way_out(voxhalo):
    voxels = shaded(brain())[0]
    save(voxhalo.folder / "none.nii", np.zeros(voxels.shape, bool))
    save(voxhalo.folder / "air.nii", voxels == 0)
    assert "--within is empty" in refusal(voxhalo, voxels, "bias", "--within", "none.nii")
    assert "under --within is positive" in refusal(voxhalo, voxels, "bias", "--within", "air.nii")
    for unusable in (-voxels, voxels * 0, voxels * np.nan):
        assert "give a magnitude image" in refusal(voxhalo, unusable, "bias")
    spotted = np.ones(voxels.shape, "float32")
    spotted.flat[::200] = 100
    assert "mask with --within" in refusal(voxhalo, spotted, "bias")
    assert "lower it" in refusal(voxhalo, voxels, "bias", "--shrink", 2000000000)
    for option in ("--shrink", 0), ("--levels", 9), ("--iterations", 0), ("--convergence", -1):
        assert option[0] in voxhalo.fails("run", "in.nii", "bias", *option, "-o", "x.nii", status=2)


def test_a_ct_is_refused(voxhalo):
    voxels = load(ROOT / "sample_data/chest.nii.gz")
    assert "rescale --offset 1024" in refusal(voxhalo, voxels, "bias")
    assert run(voxhalo, voxels, "rescale", "--offset", 1024, "bias")[1]["iterations"] > 0


@pytest.mark.parametrize("name", ["abdomen_3mm", "chest_cta", "head_tilted"])
def test_a_real_ct_is_refused(voxhalo, data, name):
    words = "run", data / f"ct/{name}.nii.gz", "bias", "-o", "out.nii"
    assert "Hounsfield" in voxhalo.fails(*words, status=3)


def test_shifted_values_get_a_note_but_noise_around_0_does_not(voxhalo):
    noise = np.random.default_rng(2).normal(0, 400, brain().shape)
    save(voxhalo.folder / "in.nii", np.float32(100 * brain() + noise))
    assert "note" not in voxhalo("run", "in.nii", "bias", "-o", "out.nii").stderr
    assert "before any step" in voxhalo("run", "in.nii", "normalize", "bias", "-o", "x.nii").stderr


def test_back_ends_give_the_same_bits(voxhalo, against):
    save(voxhalo.folder / "in.nii", shaded(brain((600, 30, 20)), noise=3)[0])
    voxhalo("check", "in.nii", "bias", "--iterations", 12, "--against", against)
