"""cast, against NumPy."""

import re

import nibabel as nib
import numpy as np
import pytest
from images import TYPES, load, noise, refusal, run, save
from numpy.testing import assert_array_equal
from PIL import Image

INTEGERS = [dtype for dtype in TYPES if dtype != "float32"]


def advice(message):
    return re.search("put `(.*)` first", message)[1].split()


@pytest.mark.parametrize("to", TYPES)
def test_every_pair_of_types_at_the_ends_of_their_ranges(on_device, to):
    for dtype in INTEGERS:
        ends = np.iinfo(dtype if to == "float32" else to)
        voxels = noise((67, 5, 4, 2), dtype).astype(float).clip(ends.min, ends.max).astype(dtype)
        found, _ = run(on_device, voxels, "cast", "--type", to)
        assert_array_equal(found, voxels.astype(to), strict=True)


@pytest.mark.parametrize("to", INTEGERS)
def test_halves_go_to_even(on_device, to):
    voxels = np.arange(-0.5, 255.5, 0.25, "float32").reshape(8, 8, -1)
    found, _ = run(on_device, voxels, "cast", "--type", to)
    assert_array_equal(found, np.rint(voxels).astype(to), strict=True)


@pytest.mark.parametrize("to", INTEGERS)
@pytest.mark.parametrize("stored", ["float32", "float64"])
def test_the_errors_name_the_steps_that_mend_them(voxhalo, stored, to):
    voxels = np.array([[[np.nan, -np.inf, -3e9, 7.3, 3e9, np.inf]]], stored)
    cast = ["cast", "--type", to]
    first = advice(refusal(voxhalo, voxels, *cast))
    assert first == ["nan", "--to", "0"]
    second = advice(refusal(voxhalo, voxels, *first, *cast))
    found, _ = run(voxhalo, voxels, *first, *second, *cast)
    least, greatest = np.iinfo(to).min, min(np.iinfo(to).max, 2**31 - 128)
    assert found.ravel().tolist() == [0, least, least, 7, greatest, greatest]


@pytest.mark.parametrize(
    ("value", "dtype", "to"),
    [
        (255.5, "float32", "uint8"),
        (-0.51, "float32", "uint8"),
        (-0.50000000001, "float64", "uint16"),
        (2**31, "float32", "int32"),
        (-1, "int16", "uint16"),
        (32768, "uint16", "int16"),
    ],
)
def test_a_value_just_beyond_the_type_is_refused(on_device, value, dtype, to):
    message = refusal(on_device, np.array([[[0, value]]], dtype), "cast", "--type", to)
    assert f"do not fit {to}; put `clip --lower" in message


@pytest.mark.parametrize("steps", ["", "load in.nii", "as a median use a"])
def test_float64_is_rounded_only_once(on_device, steps):
    halves = np.arange(1000, 1000 + 6 * 5 * 4 * 2).reshape(6, 5, 4, 2) + 0.5
    voxels = halves + np.random.default_rng(1).choice([-1e-9, 0, 1e-9], halves.shape)
    voxels[0, 0, 0] = 1234567890.6
    found, _ = run(on_device, voxels, *steps.split(), "cast", "--type", "int32")
    assert_array_equal(found, np.rint(voxels).astype("int32"), strict=True)


@pytest.mark.parametrize("steps", ["", "as a median use a"])
def test_stored_values_are_rounded_for_a_result_on_the_gpu(simulated, steps):
    voxels = np.arange(1000, 1048).reshape(4, 3, 2, 2) + 0.5 + 1e-9
    found, _ = run(simulated, voxels, *steps.split(), "cast", "--type=int16", "--device=cuda")
    assert_array_equal(found, np.ceil(voxels))


def test_a_scaled_file_is_rounded_only_once(on_device):
    image = nib.Nifti1Image(
        np.tile(np.arange(30000, dtype="int16"), 5).reshape(50, 60, 50), np.eye(4)
    )
    image.header.set_slope_inter(0.1, 0)
    image.to_filename(on_device.folder / "in.nii.gz")
    values = nib.load(on_device.folder / "in.nii.gz").get_fdata()
    assert (np.rint(values) != np.rint(values.astype("float32"))).any()
    on_device("run", "in.nii.gz", "cast", "--type", "int16", "-o", "out.nii")
    assert_array_equal(load(on_device.folder / "out.nii"), np.rint(values))


@pytest.mark.parametrize(("greatest", "notes"), [(2**24, False), (2**24 + 1, True)])
def test_float32_says_when_it_loses_digits(voxhalo, greatest, notes):
    save(voxhalo.folder / "in.nii", np.int32([[[0, greatest]]]))
    done = voxhalo("run", "in.nii", "cast", "--type", "float32", "-o", "out.nii")
    assert ("loses digits" in done.stderr) == notes


@pytest.mark.parametrize(
    ("steps", "intent", "png_top"),
    [
        ("binarize cast --type uint8", "none", 255),
        ("binarize cast --type int16", "label", 1),
        ("binarize cast --type float32", "none", 1),
        ("label cast --type uint8", "label", 2),
        ("label cast --type uint8 keep --largest 1", "none", 255),
    ],
)
def test_masks_and_labels_stay_marked(voxhalo, steps, intent, png_top):
    run(voxhalo, np.uint8([[1, 0, 0], [0, 0, 1]]), *steps.split(), "save", "out.png")
    assert nib.load(voxhalo.folder / "out.nii").header.get_intent()[0] == intent
    assert np.asarray(Image.open(voxhalo.folder / "out.png")).max() == png_top


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--type T is required"),
        ("int16", "did you mean --type int16?"),
        ("--type int8", "choose from uint8, int16, uint16, int32, float32"),
    ],
)
def test_the_type_must_be_named(voxhalo, options, message):
    assert message in refusal(voxhalo, noise((4, 4, 4)), "cast", *options.split(), status=2)
