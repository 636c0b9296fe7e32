"""The order and the places of slices come from their positions."""

import numpy as np
import pytest
import SimpleITK as sitk
from dicom_reading import assert_reads, read, refusal
from dicom_series import (
    AXIAL,
    CORONAL,
    change,
    encode,
    make_enhanced,
    make_series,
    scan,
    write_images,
    write_series,
)
from images import load, save
from scipy.spatial.transform import Rotation

VOXELS = scan((13, 10, 9))
OBLIQUE = AXIAL.copy()
OBLIQUE[:3] = Rotation.from_euler("xyz", [25, -50, 110], degrees=True).as_matrix() @ AXIAL[:3]


def at_heights(heights):
    """The slices of VOXELS, this far above the first of AXIAL."""
    images = make_series(VOXELS[..., : len(heights)])
    for image, height in zip(images, heights, strict=True):
        image.ImagePositionPatient[2] = f"{height - 40:.6g}"
    return images


def with_step(step):
    return AXIAL @ np.diag([1, 1, step / 2.5, 1])


@pytest.mark.parametrize("affine", [AXIAL, CORONAL, OBLIQUE], ids=["axial", "coronal", "oblique"])
def test_names_and_instance_numbers_do_not_order_slices(voxhalo, study, affine):
    random = np.random.default_rng(1)
    images = make_series(VOXELS, affine, SpacingBetweenSlices=9)
    for image, number in zip(images, random.permutation(9), strict=True):
        change([image], InstanceNumber=int(number), SliceLocation=int(number))
    write_images(study, images, names=[f"I{number}0" for number in random.permutation(9) + 5])
    assert assert_reads(voxhalo, VOXELS, affine=affine) == ""
    other = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(study)))
    sitk.WriteImage(other, study.parent / "other.nii")
    assert_reads(voxhalo, load(study.parent / "out.nii"), affine=affine, path="other.nii")


@pytest.mark.parametrize("is_enhanced", [False, True])
def test_descending_positions_are_turned_over(voxhalo, study, is_enhanced):
    turn = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, 8], [0, 0, 0, 1]])
    images = make_series(VOXELS[..., ::-1], OBLIQUE @ turn)
    write_images(study, [make_enhanced(images)] if is_enhanced else images)
    assert_reads(voxhalo, VOXELS, affine=OBLIQUE)


@pytest.mark.parametrize(("shear", "tag"), [(0.8, None), (0.8, -30), (0, 20)])
def test_tilt_comes_from_the_positions(voxhalo, study, shear, tag):
    affine = AXIAL.copy()
    affine[1, 2] = shear
    write_series(study, VOXELS, affine, GantryDetectorTilt=tag)
    assert_reads(voxhalo, VOXELS, affine=affine)


def test_a_file_is_one_slice_of_its_thickness(voxhalo, study):
    first = write_series(study, VOXELS)[0]
    notes = assert_reads(voxhalo, VOXELS[..., 0], affine=with_step(7), path=first)
    assert "name its folder" in notes


def test_rounded_positions_are_even(voxhalo, study):
    write_images(study, at_heights((np.arange(9) * 0.625).round(1)))
    assert assert_reads(voxhalo, VOXELS, affine=with_step(0.625)) == ""


def test_decimal_commas_are_points(voxhalo, study):
    for path in write_series(study, VOXELS, RescaleSlope="0.25"):
        content = path.read_bytes()
        header, pixels = content.split(b"\x20\x00\x32\x00DS", 1)
        size = VOXELS[..., 0].nbytes
        numbers = pixels[:-size].replace(b".", b",")
        path.write_bytes(header + b"\x20\x00\x32\x00DS" + numbers + pixels[-size:])
    assert b"0,5\\0,75" in path.read_bytes()
    assert_reads(voxhalo, VOXELS / 4)


def test_a_missing_slice_is_refused_or_comes_back_in_its_place(voxhalo, study):
    write_series(study, VOXELS)[3].unlink()
    message = refusal(voxhalo)
    assert "2.5 (2 times), 5, 2.5 (4 times) mm" in message and "--even-slices" in message
    expected = VOXELS.astype(float)
    expected[..., 3] = (expected[..., 2] + expected[..., 4]) / 2
    assert "interpolated 9 slices" in assert_reads(voxhalo, expected, "--even-slices")


def test_uneven_slices_are_interpolated_linearly(voxhalo, study):
    heights = [0, 2, 4, 6, 7, 10.5, 14]
    write_images(study, at_heights(heights))
    assert "uneven" in refusal(voxhalo)
    found, affine, _ = read(voxhalo, "--even-slices")
    places = np.linspace(0, 14, 8)
    expected = np.apply_along_axis(lambda z: np.interp(places, heights, z), 2, VOXELS[..., :7])
    assert found.dtype == "float32"
    np.testing.assert_allclose(found, expected, atol=1e-3)
    np.testing.assert_allclose(affine, with_step(2))


def test_even_slices_leaves_an_even_series_alone(voxhalo, study):
    write_series(study, VOXELS)
    found, _, notes = read(voxhalo, "--even-slices")
    np.testing.assert_array_equal(found, VOXELS, strict=True)
    assert notes == ""


def test_an_uneven_mask_takes_the_nearest_slice(voxhalo, study):
    mask = (VOXELS[..., :4] > 0).astype("uint8")
    images = make_series(mask)
    images[2].ImagePositionPatient[2] = -34.5
    write_images(study, images)
    save(study.parent / "mask.nii", mask, AXIAL)
    assert voxhalo.json("compare", "mask.nii", "study", "--even-slices")["dice"] == 1


def test_a_far_slice_does_not_make_thousands(voxhalo, study):
    write_images(study, at_heights([0, 1, 2, 5000]))
    assert "5001 slices from 4" in refusal(voxhalo, "--even-slices")


def test_overlapping_acquisitions_are_refused_or_give_their_first_images(voxhalo, study):
    write_images(study, at_heights(np.array([0, 1, 2, 3, 4, 3, 4, 5, 6]) * 2.5))
    assert "9 images lie at 7 positions" in refusal(voxhalo)
    notes = assert_reads(voxhalo, VOXELS[..., [0, 1, 2, 3, 4, 7, 8]], "--even-slices")
    assert "left out 2" in notes


def test_slices_that_are_not_in_line_are_refused(voxhalo, study):
    images = make_series(VOXELS)
    images[4].ImagePositionPatient[0] = 0
    write_images(study, images)
    assert "not on one line" in refusal(voxhalo, "--even-slices")


def test_only_the_frames_of_one_file_need_no_positions(voxhalo, study):
    images = make_series(VOXELS, ImagePositionPatient=None)
    write_images(study, images)
    assert "no positions" in refusal(voxhalo)
    (study / "whole").write_bytes(encode(make_enhanced(images)))
    np.testing.assert_array_equal(read(voxhalo, path="study/whole")[0], VOXELS)
