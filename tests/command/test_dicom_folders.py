"""How a folder is searched, and what else may lie in it."""

import gzip
import os

import numpy as np
import pytest
from dicom_reading import assert_reads, listed, read, refusal
from dicom_series import encode, item, make_series, scan, write_images, write_series
from images import save
from png_bytes import save_png
from pydicom import uid

VOXELS = scan()


def test_slices_may_lie_at_any_depth_under_any_name(voxhalo, study):
    names = ["a.nii", "IM 1", "été.txt", "1.2.3", os.fsdecode(b"\xff")]
    for depth, image in enumerate(make_series(VOXELS)):
        write_images(study / ("deep/" * 10 * depth), [image], names=[names[depth]])
    assert_reads(voxhalo, VOXELS)


def test_stray_and_hidden_files_are_ignored(voxhalo, study):
    write_series(study, VOXELS)
    write_series(study / ".trash", VOXELS, number=2)
    (study / "._1-0.dcm").write_bytes(b"\0\5\x16\7")
    (study / "README").write_text("A viewer is on this disc.")
    (study / "notes.dcm").write_text("Not every name tells the truth.")
    (study / "done").touch()
    (study / "viewer.exe").write_bytes(np.random.default_rng(0).bytes(999))
    save(study / "mask.nii.gz", VOXELS)
    os.mkfifo(study / "pipe")
    assert assert_reads(voxhalo, VOXELS) == ""
    assert_reads(voxhalo, VOXELS, path="study/")
    assert read(voxhalo, path="study/1-0.dcm")[0].size == VOXELS[..., 0].size


@pytest.mark.parametrize("names", [["preview"], ["axial", "coronal"]])
@pytest.mark.parametrize("folder", [".", "series"])
def test_pictures_in_a_study_do_not_hide_its_scan(voxhalo, study, names, folder):
    write_series(study / folder, VOXELS)
    for name in names:
        save_png(study / f"{name}.png", np.zeros((4, 4), "uint8"))
    assert_reads(voxhalo, VOXELS)


@pytest.mark.parametrize("folder", [".", "series"])
def test_numbered_pictures_in_a_study_may_be_slices_so_neither_is_read(voxhalo, study, folder):
    write_series(study / folder, VOXELS)
    for name in "12":
        save_png(study / f"{name}.png", np.zeros((4, 4), "uint8"))
    assert "a folder of their own" in refusal(voxhalo)


def test_links_are_followed_and_loops_end(voxhalo, study, tmp_path):
    paths = write_series(tmp_path / "store", VOXELS)
    (study / "first").symlink_to(paths[0].rename(tmp_path / "moved"))
    (study / "rest").symlink_to("../store")
    (tmp_path / "store/back").symlink_to("../study")
    (study / "here").symlink_to(".")
    (study / "itself").symlink_to("itself")
    assert_reads(voxhalo, VOXELS)


def test_a_folder_is_searched_once_however_many_links_lead_to_it(voxhalo, study):
    write_series(study / "30", VOXELS)
    for level in range(30):
        (study / str(level)).mkdir()
        for name in "ab":
            (study / f"{level}/{name}").symlink_to(f"../{level + 1}")
    assert "13 x 10 x 5" in voxhalo("info", "study").stdout


def test_a_broken_link_may_be_a_slice(voxhalo, study):
    write_series(study, VOXELS)
    (study / "1-5.dcm").symlink_to("gone")
    assert "1-5.dcm: cannot be read" in refusal(voxhalo)


@pytest.mark.parametrize("content", [b"", b"II*\0", bytes(999)], ids=["empty", "cut", "zeros"])
@pytest.mark.parametrize("names", [["I8", "I9", "I10"], ["a.dcm", "b.dcm", "c.dcm"]])
def test_what_a_failed_copy_leaves_of_the_last_slice_is_refused(voxhalo, study, content, names):
    write_images(study, make_series(VOXELS[..., :3]), names=names)[-1].write_bytes(content)
    assert f"{names[-1]}: the DICOM file" in refusal(voxhalo)


def test_a_dicomdir_stands_for_its_folder(voxhalo, study):
    write_series(study / "DICOM/S1", VOXELS)
    index = item(SOPClassUID=uid.MediaStorageDirectoryStorage, SOPInstanceUID="2.25.9")
    index.DirectoryRecordSequence = [item(DirectoryRecordType="IMAGE", ReferencedFileID="GONE")]
    write_images(study, [index], names=["DICOMDIR"])
    assert_reads(voxhalo, VOXELS, path="study/DICOMDIR")
    write_series(study / "DICOM/S2", VOXELS, number=2)
    assert listed(voxhalo, "series_number", "study/DICOMDIR") == [1, 2]


def test_gzipped_files_must_be_unpacked(voxhalo, study):
    (study / "1.dcm.gz").write_bytes(gzip.compress(encode(make_series(VOXELS)[0])))
    assert "gunzip" in refusal(voxhalo, path="study/1.dcm.gz")
    assert "no DICOM files" in refusal(voxhalo)


def write_many(folder, count):
    """Series of 100 slices, each with a large private attribute. Editing bytes is much quicker."""
    image = make_series(VOXELS[..., 0], SeriesInstanceUID="2.25.77777")[0]
    image.ImagePositionPatient = [0, 0, "88888"]
    image.private_block(0x29, "MAKER", create=True).add_new(0x10, "OB", bytes(1000))
    content = encode(image)
    for at in range(count):
        edited = content.replace(b"77777", b"%d" % (10000 + at // 100))
        (folder / f"I{at}").write_bytes(edited.replace(b"88888", b"%5d" % (at % 100)))


def test_a_listing_keeps_under_a_kilobyte_for_each_file(voxhalo, study):
    write_many(study, 200)
    few = voxhalo.peak_mib("info", "study", "--threads", 2)
    write_many(study, 4000)
    assert voxhalo.peak_mib("info", "study", "--threads", 2) - few < 4
    assert listed(voxhalo, "size") == 40 * [[13, 10, 100]]
    assert "more, which `voxhalo info` lists" in refusal(voxhalo)


def test_a_preamble_may_start_like_nifti(voxhalo, study):
    (path,) = write_series(study, VOXELS[..., :1])
    path.write_bytes((348).to_bytes(4, "little") + path.read_bytes()[4:])
    assert voxhalo.json("info", path)["format"].startswith("DICOM")
