"""A call reuses what an earlier one worked out only where nothing that matters has changed."""

import numpy as np
import pytest
from conftest import AFFINE
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxhalo
from voxhalo import _native


def test_values_that_python_calls_equal_have_different_keys():
    values = [1, 1.0, True, "1", (1,), ((1,),), (1, ()), 0, 0.0, -0.0, False, None, (), ""]
    assert len({_native.key_of([value]) for value in values} - {None}) == len(values)
    assert _native.key_of(["a", "b"]) != _native.key_of(["ab", ""])


@pytest.mark.parametrize("value", [[1], (1, [2]), np.int8(1), 2**64, "\udcff", "x" * 1000])
def test_what_can_change_or_is_long_has_no_key(value):
    assert _native.key_of([value]) is None


def test_true_is_refused_after_1(noise):
    voxhalo.median(noise, size=1)
    with pytest.raises(voxhalo.ArgumentError, match="True"):
        voxhalo.median(noise, size=True)


def test_an_edited_list_counts(noise):
    size = [1, 3, 5]
    for size[0] in (1, 3):
        assert_array_equal(voxhalo.median(noise, size), ndimage.median_filter(noise, size))


def test_the_same_options_serve_any_array(noise):
    wide = noise.astype(np.float64)
    arrays = [noise, noise.T, noise.T.copy(), noise[1:], noise.astype(np.float32), wide]
    for array in [*arrays, wide + 2**24] * 2:
        found = voxhalo.median(array, size=(1, 3, 5))
        assert_array_equal(found, ndimage.median_filter(array, (1, 3, 5)))


def test_the_settings_count(noise):
    mask = noise > 0
    for spacing in [(1, 2, 3), (3, 2, 1)] * 2:
        expected = ndimage.distance_transform_edt(mask, spacing)
        assert np.allclose(voxhalo.distance(mask, spacing=spacing), expected)


def test_a_mask_is_resampled_as_labels_after_its_copy_as_values(noise):
    mask = voxhalo.threshold(noise, lower=0)
    with pytest.raises(voxhalo.DataError, match="interpolation"):
        voxhalo.resample(mask.copy(), size=(5, 6, 7))
    assert voxhalo.resample(mask * 0 + noise.astype(np.uint8), size=(5, 6, 7)).dtype == np.float32
    assert voxhalo.resample(mask, size=(5, 6, 7)).dtype == np.uint8


def test_each_call_gives_the_note_on_its_options(noise):
    for _ in range(2):
        with pytest.warns(voxhalo.Note, match="own unit"):
            voxhalo.gaussian(noise, sigma=(1, "2vox", 1))


def test_a_file_is_read_again(noise, tmp_path):
    path = str(tmp_path / "grid.nii")
    for shape in [(4, 5, 6), (7, 8, 9)]:
        voxhalo.write(np.zeros(shape, np.uint8), path)
        assert sorted(voxhalo.resample(noise, like=path).shape) == list(shape)
        voxhalo.write(voxhalo.Image(np.zeros(shape, np.uint8), affine=AFFINE), path)
        assert voxhalo.resample(voxhalo.Image(noise, affine=AFFINE), like=path).shape == shape


def test_a_names_file_is_read_again(tmp_path):
    labels, path = np.array([[1, 2], [0, 0]], np.uint8), tmp_path / "names.txt"
    for number in (1, 2):
        path.write_text(f"{number} liver\n")
        assert_array_equal(voxhalo.select(labels, "liver", names=str(path)) > 0, labels == number)


def test_many_different_calls_keep_little(noise):
    for lower in range(600):
        assert voxhalo.threshold(noise, lower=lower).sum() == (noise >= lower).sum()
    assert len(voxhalo._chains._requests) <= 256
    assert len(voxhalo._chains._plans) <= 256
