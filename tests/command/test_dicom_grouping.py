"""Which images make a series, which make its volumes, and which are passed over."""

import numpy as np
import pytest
from dicom_reading import assert_reads, listed, read, refusal
from dicom_series import (
    AXIAL,
    CORONAL,
    change,
    item,
    make_enhanced,
    make_series,
    scan,
    write_images,
    write_series,
)
from pydicom import uid

VOXELS, OTHER, TIMED = scan(), scan(seed=1), scan((13, 10, 5, 3))
NO_PLACE = dict.fromkeys(["ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"])


def scout(**attributes):
    return make_series(OTHER[..., 0], CORONAL, first=99, **attributes)


def test_what_may_change_within_a_scan_does_not_divide_it(voxhalo, study):
    images = make_series(VOXELS, AcquisitionNumber=1)
    change(images[3:], AcquisitionNumber=2, SliceThickness=3, ImageType=["DERIVED", "PRIMARY"])
    images[1].ImageOrientationPatient[1] = "0.00002"
    write_images(study, images)
    assert_reads(voxhalo, VOXELS)


def test_a_copy_counts_once_and_may_stand_in_for_a_cut_file(voxhalo, study):
    images = make_series(VOXELS)
    first = write_images(study, images)[0]
    write_images(study / "again", images[:3], "RLE")
    first.write_bytes(first.read_bytes()[:-10])
    assert assert_reads(voxhalo, VOXELS) == ""


@pytest.mark.parametrize("voxels", [VOXELS, TIMED], ids=["3D", "4D"])
def test_one_instance_uid_for_all_images_loses_none(voxhalo, study, voxels):
    for folder in "ab":
        write_series(study / folder, voxels, SOPInstanceUID="2.25.7")
    assert_reads(voxhalo, voxels)


def test_without_series_uids_each_folder_is_a_series(voxhalo, study):
    write_series(study / "a", VOXELS, SeriesInstanceUID="")
    write_series(study / "b", OTHER[..., :4], SeriesInstanceUID="")
    assert sorted(listed(voxhalo, "size")) == [[13, 10, 4], [13, 10, 5]]


@pytest.mark.parametrize("kind", ["LOCALIZER", "AXIAL"])
@pytest.mark.parametrize("description", ["Chest", "Chest in the axial plane", "Liver survey"])
def test_a_scout_in_the_series_is_passed_over(voxhalo, study, kind, description):
    images = make_series(scan((13, 10, 20))) + scout(ImageType=["ORIGINAL", "PRIMARY", kind])
    write_images(study, change(images, SeriesDescription=description))
    assert "passed over 1 localizer" in assert_reads(voxhalo, scan((13, 10, 20)))


@pytest.mark.parametrize("description", ["localizer", "3-Plane Loc", "SURVEY"])
@pytest.mark.parametrize("across", [1, 3])
def test_a_localizer_in_several_planes_is_told_by_its_description(
    voxhalo, study, description, across
):
    planes = make_series(OTHER, number=2) + make_series(OTHER[..., :across], CORONAL, 2, first=9)
    write_images(study, make_series(VOXELS) + change(planes, SeriesDescription=description))
    assert_reads(voxhalo, VOXELS)


PAGES = {
    "secondary capture": {"SOPClassUID": uid.SecondaryCaptureImageStorage, **NO_PLACE},
    "screen save": {"ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]},
    "palette": {
        "SOPClassUID": uid.SecondaryCaptureImageStorage,
        "PhotometricInterpretation": "PALETTE COLOR",
    },
    "dose": {"SOPClassUID": uid.RTDoseStorage, "Modality": "RTDOSE"},
    "segmentation": {"SOPClassUID": uid.SegmentationStorage, "Modality": "SEG"},
}


@pytest.mark.parametrize("page", PAGES)
def test_pages_of_text_and_other_objects_are_passed_over(voxhalo, study, page):
    write_images(study, make_series(VOXELS) + scout(number=501, **PAGES[page]))
    assert "passed over 1" in assert_reads(voxhalo, VOXELS)


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        (uid.RTStructureSetStorage, {}),
        (uid.RTDoseStorage, {}),
        (uid.XRayRadiationDoseSRStorage, {}),
        (uid.MRSpectroscopyStorage, {"Rows": 1, "Columns": 1}),
        ("2.25.99", {"Rows": 0, "Columns": 0, "BitsAllocated": 16, "PixelData": b""}),
    ],
    ids=["contours", "dose histogram", "report", "spectrum", "private with empty pixels"],
)
def test_objects_without_pixels_are_ignored(voxhalo, study, kind, attributes):
    write_images(study, [item(SOPClassUID=kind, SOPInstanceUID="2.25.9", **attributes)])
    assert "holds no image" in refusal(voxhalo)
    write_series(study, VOXELS)
    assert assert_reads(voxhalo, VOXELS) == ""


def test_a_localizer_alone_is_read(voxhalo, study):
    write_images(study, scout(ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]))
    np.testing.assert_array_equal(read(voxhalo)[0].squeeze(), OTHER[..., 0])


def test_a_derived_volume_of_captures_is_a_scan(voxhalo, study):
    write_series(study, VOXELS)
    write_series(study, OTHER, number=2, SOPClassUID=uid.SecondaryCaptureImageStorage)
    assert_reads(voxhalo, OTHER, "--series", 2)


@pytest.mark.parametrize(
    ("keyword", "values", "field", "shown", "is_enhanced"),
    [
        ("EchoTime", [4.5, 9], "echo_ms", [4.5, 9], False),
        ("EffectiveEchoTime", [4.5, 9], "echo_ms", [4.5, 9], True),
        ("ImageType", ["ORIGINAL\\PRIMARY\\M", "ORIGINAL\\PRIMARY\\P"], "kind", [None, "phase"], 0),
        ("ComplexImageComponent", ["MAGNITUDE", "PHASE"], "kind", [None, "phase"], True),
    ],
)
def test_echoes_and_phase_are_series(voxhalo, study, keyword, values, field, shown, is_enhanced):
    images = make_series(OTHER, modality="MR", **{keyword: values[1]})
    images += make_series(VOXELS, modality="MR", first=6, **{keyword: values[0]})
    write_images(study, [make_enhanced(images)] if is_enhanced else images)
    assert listed(voxhalo, field) == shown
    assert_reads(voxhalo, VOXELS, "--series", 1)
    assert_reads(voxhalo, OTHER, "--series", 2)


@pytest.mark.parametrize("syntax", ["explicit", "implicit"])
def test_a_private_attribute_tells_the_kind_for_ge(voxhalo, study, syntax):
    images = make_series(TIMED, modality="MR")
    for at, image in enumerate(images):
        image.private_block(0x43, "GEMS_PARM_01", create=True).add_new(0x2F, "SS", at // 5)
    write_images(study, images, syntax)
    assert listed(voxhalo, "kind") == [None, "phase", "real"]


@pytest.mark.parametrize("form", ["classic", "one file", "a file for each volume"])
def test_repeated_positions_are_volumes(voxhalo, study, form):
    images = make_series(TIMED, modality="MR")
    if form != "classic":
        count = 15 if form == "one file" else 5
        images = [make_enhanced(images[at : at + count]) for at in range(0, 15, count)]
    write_images(study, images[::-1])
    assert_reads(voxhalo, TIMED)
    assert_reads(voxhalo, TIMED[..., 2], "--volume", 2)
    assert "volume" in refusal(voxhalo, "--volume", 3)


@pytest.mark.parametrize(
    ("keyword", "values"),
    [
        ("TemporalPositionIdentifier", [1, 2, 10]),
        ("AcquisitionNumber", [1, 2, 10]),
        ("TriggerTime", [0, 80.5, 161]),
        ("AcquisitionTime", ["095959.5", "095959.75", "100000"]),
    ],
)
def test_volumes_stay_whole_when_instance_numbers_start_again(voxhalo, study, keyword, values):
    """The table moves back during the second pass, as in a perfusion CT."""
    images = make_series(TIMED)
    for at, image in enumerate(images):
        volume, k = divmod(at, 5)
        change([image], InstanceNumber=5 - k if volume == 1 else k + 1, **{keyword: values[volume]})
    write_images(study, images)
    assert_reads(voxhalo, TIMED)


def test_volumes_that_nothing_tells_apart_are_refused(voxhalo, study):
    write_series(study, TIMED, InstanceNumber=None)
    assert "which volume each belongs to" in refusal(voxhalo)


def test_an_incomplete_volume_is_refused(voxhalo, study):
    write_series(study, TIMED)[-1].unlink()
    assert "14 images lie at 5 positions" in refusal(voxhalo, "--even-slices")


def test_the_parts_of_a_concatenation_are_one_image(voxhalo, study):
    images = make_series(TIMED, modality="MR", InstanceNumber=1)
    parts = [make_enhanced(images[:7]), make_enhanced(images[7:])]
    parts[0].ConcatenationFrameOffsetNumber, parts[1].ConcatenationFrameOffsetNumber = 0, 7
    write_images(study, parts)
    assert_reads(voxhalo, TIMED)


def test_a_mosaic_is_refused_with_a_command(voxhalo, study):
    write_series(study, VOXELS, AXIAL, modality="MR", ImageType=["ORIGINAL", "PRIMARY", "MOSAIC"])
    message = refusal(voxhalo)
    assert "is a mosaic" in message and "dcm2niix -z y -o . 'study'" in message
