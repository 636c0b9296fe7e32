"""Values survive conversion to a working type, and masks are told from other images.

This file needs only NumPy, so that it can be run with the oldest one that the package declares.
"""

import pickle

import numpy as np
import pytest
from conftest import CHEST, on_host
from numpy.testing import assert_array_equal

import voxhalo

LARGE_LABELS = np.arange(2**24, 2**24 + 4).repeat(16).reshape(4, 4, 4)


def test_an_image_converts_to_an_array():
    image = voxhalo.read(CHEST)
    assert np.asarray(image) is image.array
    assert not np.shares_memory(np.array(image), image.array)
    assert np.asarray(image, np.float64).dtype == np.float64
    assert np.mean(image) == image.array.mean()


def test_a_file_goes_through_a_recipe_and_back(tmp_path):
    lungs = pickle.loads(pickle.dumps(voxhalo.recipe(voxhalo.read(CHEST), "lungs")))
    voxhalo.write(lungs, tmp_path / "a.nii")
    assert voxhalo.compare(tmp_path / "a.nii", CHEST.with_name("chest_lungs.nii.gz"))["dice"] > 0.98


@pytest.mark.parametrize("dtype", ["float64", "int64", "uint32"])
def test_large_labels_stay_apart(form, dtype):
    given = form(LARGE_LABELS.astype(dtype))
    rows = [(row["label"], row["voxels"]) for row in voxhalo.stats(given)]
    assert rows == [(2**24 + label, 16) for label in range(4)]
    assert_array_equal(on_host(voxhalo.median(given, 1)), LARGE_LABELS)


@pytest.mark.parametrize("dtype", [np.longdouble, ">f8"])
def test_large_labels_of_other_floats_stay_apart(dtype):
    assert len(voxhalo.stats(LARGE_LABELS.astype(dtype))) == 4


@pytest.mark.parametrize(
    "values",
    [[2**32 + 1, 1], [2.0**32 + 1, 1], [-(2**62) - 1, 0], [2.0**24 + 1, np.nan], [1e300, 0.5]],
)
def test_values_that_no_working_type_holds_are_refused(form, values):
    with pytest.raises(voxhalo.DataError, match="float32"):
        voxhalo.median(form(np.array([values])))


def test_values_that_float32_holds_are_taken(form):
    found = voxhalo.threshold(form(np.array([[2**32, 1], [-5, 2**31]])), lower=2)
    assert_array_equal(on_host(found), [[1, 0], [0, 1]])
    found = voxhalo.binarize(form(np.array([[1e-60, 0, np.nan, 0.3]])))
    assert_array_equal(on_host(found), [[1, 0, 0, 1]])


@pytest.mark.filterwarnings("error::voxhalo.Note")
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("value", [0.7, 0.9, -0.1])
def test_a_voxel_meets_a_bound_of_its_own_value(form, dtype, value):
    given = form(np.full((3, 3), value, dtype))
    between = f"--lower {value} --upper={value}"
    for found in (
        voxhalo.threshold(given, lower=value, upper=value),
        voxhalo.grow(given, seed=(0, 0), lower=value, upper=value),
        voxhalo.invert(voxhalo.hysteresis(given, -1, value)),
        voxhalo.run(given, f"median # not a gaussian\nthreshold {between}"),
        voxhalo.run(given, f"pad --margin 1 crop \\\n threshold --lower '{value}'"),
        voxhalo.run(given, f"as a gaussian --sigma 1 use a threshold {between}".split()),
    ):
        assert on_host(found).all()


def test_bounds_after_a_filter_are_those_of_float32():
    given = np.full((3, 3), 0.9, np.float16)  # which is 0.8999
    assert not voxhalo.run(given, "gaussian --sigma 1 threshold --lower 0.9").any()


def test_stored_values_are_compared(form):
    a = np.linspace(0.1, 1, 24).reshape(2, 3, 4)
    b = a.copy()
    b[1, :2] += 1e-10
    found = voxhalo.compare(form(a), form(b))
    assert (found["differing_voxels"], found["max_abs_diff"]) == (8, np.abs(a - b).max())
    assert voxhalo.compare(form(a), a)["differing_voxels"] == 0


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float64"])
def test_masks_of_1_and_of_255_are_one_label(form, dtype):
    mask = np.eye(5)
    found = voxhalo.compare(form(mask.astype(dtype)), form(mask.astype(np.int16) * 255))
    assert [(row["label"], row["dice"]) for row in found["labels"]] == [(1, 1)]


def test_true_is_1_whatever_its_byte():
    booleans = (np.eye(3, dtype=np.uint8) * 255).view(bool)
    assert_array_equal(voxhalo.rescale(booleans, slope=2), np.eye(3) * 2)


def test_mask_steps_take_labels_only_from_label(form):
    mask = np.array([[1, 1, 0, 1]], np.uint8)
    for given in (form(mask), voxhalo.Image(form(mask))):
        kept = voxhalo.keep(voxhalo.label(given), largest=1)
        assert_array_equal(on_host(getattr(kept, "array", kept)), [[1, 1, 0, 0]])
    labels = form(np.array([[1, 1, 0, 2]], np.int32))
    for given in (labels, voxhalo.Image(labels, content="labels")):
        with pytest.raises(voxhalo.DataError, match="binarize"):
            voxhalo.keep(given, largest=1)
    assert_array_equal(on_host(voxhalo.binarize(labels)), mask)


def test_a_mask_that_was_edited_into_labels_is_refused():
    mask = voxhalo.binarize(voxhalo.Image(np.eye(4)))
    mask.array[0, 0] = 2
    with pytest.raises(voxhalo.DataError, match="binarize"):
        voxhalo.fill(mask)


@pytest.mark.parametrize("values", [[0.2, 0.9], [-1, 1]])
def test_probabilities_and_negative_values_are_no_mask(form, values):
    with pytest.raises(voxhalo.DataError, match="threshold"):
        voxhalo.mask(form(np.ones((1, 2))), form(np.array([values])))


def test_ct_padding_is_left_out_and_reported(form):
    results = {}
    given = form(np.array([[-3024, -1000, 40, 40]], np.int16))
    found = voxhalo.threshold(given, method="otsu", results=results)
    assert_array_equal(on_host(found), [[0, 0, 1, 1]])
    assert results["padding"] == -3024
