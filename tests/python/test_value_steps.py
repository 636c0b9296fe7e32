"""What the value steps do only in Python. tests/command checks their results."""

import nibabel
import numpy as np
import pytest
from conftest import on_host
from numpy.testing import assert_allclose, assert_array_equal

import voxhalo


def test_a_percentile_is_a_string(form, noise):
    results, mask = {}, noise > 0
    found = voxhalo.clip(form(noise), lower=-50, upper="90%", within=form(mask), results=results)
    assert results["upper"] == np.percentile(noise[mask], 90)
    assert_array_equal(on_host(found), noise.clip(-50, results["upper"]).astype(np.float32))


def test_each_channel_is_normalized_on_its_own(form, noise):
    channels, results = np.stack([noise, noise // 7 + 100]), {}
    found = voxhalo.normalize(form(channels), volume_axis=0, results=results)
    assert_allclose(on_host(found), [(c - c.mean()) / c.std() for c in channels], atol=1e-6)
    assert_allclose([each["std"] for each in results["per_volume"]], channels.std((1, 2, 3)))


def test_the_other_array_may_have_another_memory_order(form, noise):
    other = np.asfortranarray(noise[::-1] / 4, np.float32)
    assert_array_equal(on_host(voxhalo.minus(form(noise), form(other))), noise - other, strict=True)


def test_the_other_array_holds_values_and_not_labels(noise):
    other = np.full(noise.shape, 2**24 + 0.004)
    other[0] = 2**24 + 1
    assert voxhalo.times(noise, other).dtype == np.float32
    assert_array_equal(voxhalo.times(noise, noise > 0), noise.clip(0))


def test_a_file_whose_values_decide_the_type_of_a_sum(noise, tmp_path):
    image = nibabel.Nifti1Image(noise, np.eye(4))
    for slope in 1, 0.5, 1000:
        other = nibabel.Nifti1Image(noise, np.eye(4))
        other.header.set_slope_inter(slope, 1)
        other.to_filename(tmp_path / "other.nii")
        found = voxhalo.run(image, ["plus", tmp_path / "other.nii"])
        assert_array_equal(found.get_fdata(), noise * (slope + 1.0) + 1)


@pytest.mark.parametrize("name", ["int32", np.int32, np.dtype("int32")], ids=repr)
def test_a_type_is_a_name_or_a_dtype(noise, name):
    assert_array_equal(voxhalo.cast(noise, name), noise.astype(np.int32), strict=True)


def test_a_type_may_be_pytorchs(noise):
    torch = pytest.importorskip("torch")
    assert voxhalo.cast(torch.from_numpy(noise), torch.float32).dtype == torch.float32


@pytest.mark.filterwarnings("ignore::voxhalo.Note")
def test_float64_is_rounded_only_once(form, tmp_path):
    values = np.array([[1000.5 + 1e-9, 1001.5 - 1e-9], [1000.5, -7.2]])
    (tmp_path / "round.txt").write_text("cast --type int16")
    assert_array_equal(on_host(voxhalo.cast(form(values), "int16")), np.rint(values))
    assert_array_equal(
        on_host(voxhalo.recipe(form(values), tmp_path / "round.txt")), np.rint(values)
    )


@pytest.mark.filterwarnings("ignore::voxhalo.Note")
def test_an_image_that_was_read_is_rounded_from_its_file(tmp_path):
    values = np.array([[[1000.5 + 1e-9, 1001.5 - 1e-9]]])
    nibabel.Nifti1Image(values, np.eye(4)).to_filename(tmp_path / "a.nii")
    found = voxhalo.cast(voxhalo.read(tmp_path / "a.nii"), "int16")
    assert_array_equal(found.array, np.rint(values))


def test_float16_bounds_are_rounded_as_in_numpy():
    values = np.linspace(0, 1, 64, dtype=np.float16).reshape(8, 8)
    assert_array_equal(voxhalo.clip(values, lower=0.1, upper=0.7), values.clip(0.1, 0.7))
    found = voxhalo.run(values, "clip --upper 0.7 threshold --upper 0.7")
    assert found.all()
    assert voxhalo.clip(values, upper="50%").max() == np.median(values.astype(float))


def test_the_advice_of_an_error_can_be_run(noise):
    with pytest.raises(voxhalo.DataError, match=r"clip\(\.\.\., lower=0, upper=255\) first"):
        voxhalo.cast(noise, "uint8")
