"""From stored samples to values: bits, signs, slopes, lookup tables, colour and padding."""

import numpy as np
import pytest
from dicom_reading import assert_reads, read, refusal
from dicom_series import change, item, make_enhanced, make_series, scan, write_images, write_series
from images import assert_mask, load, noise
from pictures import panels
from pydicom.pixels import apply_modality_lut

STORED = scan(dtype="uint16")


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "int32"])
def test_the_whole_range_of_each_type_is_kept(voxhalo, study, dtype):
    voxels = noise((13, 9, 3), dtype)
    write_series(study, voxels)
    assert_reads(voxhalo, voxels)


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
@pytest.mark.parametrize("syntax", ["explicit", "big-endian", "RLE", "JPEG", "JPEG-LS"])
def test_unused_bits_are_dropped(voxhalo, study, dtype, syntax):
    voxels = scan(dtype=dtype)
    stored = voxels & 0xFFF | noise(voxels.shape, dtype, 1) << 12
    write_series(study, stored, syntax=syntax, BitsStored=12, HighBit=11)
    assert_reads(voxhalo, voxels)


@pytest.mark.parametrize(
    ("slopes", "intercepts", "dtype"),
    [
        ([1] * 5, [-1024] * 5, "int16"),
        ([1, 2, -3, 0, 5], [0, -9, 7, 4, 1], "int16"),
        ([16] * 5, [0] * 5, "uint16"),
        ([16] * 5, [-1024] * 5, "int32"),
        ([0.25] * 5, [0.5] * 5, "float32"),
        ([1, 0.5, 1e-3, 300, 2], [0, 0, 0, -1, 0.25], "float32"),
    ],
)
@pytest.mark.parametrize("is_enhanced", [False, True])
def test_each_slice_has_its_own_rescale(voxhalo, study, slopes, intercepts, dtype, is_enhanced):
    images = make_series(STORED, modality="PT")
    for image, slope, intercept in zip(images, slopes, intercepts, strict=True):
        change([image], RescaleSlope=slope, RescaleIntercept=intercept)
    write_images(study, [make_enhanced(images)] if is_enhanced else images)
    expected = (STORED * np.array(slopes, float) + intercepts).astype(dtype)
    np.testing.assert_array_equal(read(voxhalo)[0], expected, strict=True)


def test_slopes_that_are_all_0_were_not_filled_in(voxhalo, study):
    write_series(study, STORED, RescaleSlope=0)
    assert_reads(voxhalo, STORED)


def test_an_empty_volume_of_pet_is_0_when_read_alone_too(voxhalo, study):
    stored = scan((13, 10, 5, 2))
    images = make_series(stored, modality="PT", RescaleSlope=2)
    change(images[:5], RescaleSlope=0)
    write_images(study, images)
    assert_reads(voxhalo, stored * [0, 2])
    assert_reads(voxhalo, 0 * stored[..., 0], "--volume", 0)


def test_a_slope_that_is_no_number_is_refused(voxhalo, study):
    path = write_series(study, STORED, RescaleSlope="1.2345")[2]
    path.write_bytes(path.read_bytes().replace(b"1.2345", b"1.#INF"))
    assert "Rescale Slope" in refusal(voxhalo)


@pytest.mark.parametrize("syntax", ["explicit", "implicit", "deflated"])
@pytest.mark.parametrize(("dtype", "first"), [("uint8", 9), ("uint16", 500), ("int16", -700)])
def test_a_lookup_table_equals_pydicom(voxhalo, study, dtype, first, syntax):
    stored, table = scan(dtype=dtype), item()
    table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [2000, first, 16])
    table.add_new("LUTData", "OW", noise(2000, "uint16").tobytes())
    images = make_series(stored, ModalityLUTSequence=[table])
    write_images(study, images, syntax)
    images[0].set_original_encoding(False, True)
    assert_reads(voxhalo, apply_modality_lut(stored.astype(int), images[0]))


@pytest.mark.parametrize("is_planar", [0, 1])
def test_red_green_and_blue_are_volumes(voxhalo, study, is_planar):
    colours = scan((13, 10, 5, 3), "uint8")
    images = make_series(colours[..., 0], SamplesPerPixel=3, PhotometricInterpretation="RGB")
    for k, image in enumerate(change(images, PlanarConfiguration=is_planar)):
        image.PixelData = (
            colours[:, :, k].transpose((2, 1, 0) if is_planar else (1, 0, 2)).tobytes()
        )
    write_images(study, images)
    assert "red, green and blue" in assert_reads(voxhalo, colours)
    assert_reads(voxhalo, colours[..., 1], "--volume", 1)


def test_monochrome1_is_inverted_in_pictures_only(voxhalo, study, tmp_path):
    write_series(study, STORED, modality="MR", PhotometricInterpretation="MONOCHROME1")
    write_series(tmp_path / "plain", STORED, modality="MR")
    assert_reads(voxhalo, STORED)
    for name in ["study", "plain"]:
        voxhalo("view", name, "--window", "1,4094", "-o", f"{name}.png")
    inverted, plain = (panels(tmp_path / f"{name}.png")[0] for name in ["study", "plain"])
    assert np.abs(inverted.astype(int) + plain - 255).max() <= 1


def padded_ct(study, padding, declared):
    """A body in air, within padding. Gives the values and the body."""
    radius = np.hypot(*(np.indices((32, 32, 3))[:2] - 15.5))
    values = np.where(radius < 8, 30, -1000) + scan(radius.shape) % 9
    values = np.where(radius < 14, values, padding).astype("int16")
    images = make_series(values + np.int16(1024), RescaleIntercept=-1024)
    for image in images:
        image.add_new("PixelPaddingValue", *declared)
    write_images(study, images)
    return values, radius < 8


@pytest.mark.parametrize("declared", [("SS", -176), ("US", 65360)])
def test_declared_padding_is_left_out_of_thresholds_after_conversion_too(voxhalo, study, declared):
    values, body = padded_ct(study, -1200, declared)
    assert_reads(voxhalo, values)
    for name in ["study", "out.nii"]:
        reply = voxhalo.json("run", name, "threshold", "--method", "otsu", "-o", "mask.nii")
        assert reply["steps"][0]["results"]["padding"] == -1200
        assert_mask(load(study.parent / "mask.nii"), body)


def test_padding_that_would_pass_for_bone_is_darkened(voxhalo, study):
    values, _ = padded_ct(study, 3071, ("SS", 4095))
    assert "pass for bone" in assert_reads(voxhalo, np.where(values == 3071, -2048, values))
