"""Batches of DICOM folders, and what makes --resume do one again."""

import pytest
from cohorts import MASK, OUT, REPORT, assert_masks, column, statuses, write_list
from dicom_series import make_series, scan, write_images, write_series
from galleries import read_cards

SCANS = {"a": scan(seed=1), "b.1": scan(seed=2)}
SECOND = scan(seed=3)
FOLDERS = ["cases/a/", "cases/b.1/"]


@pytest.fixture(autouse=True)
def cases(tmp_path):
    for name, voxels in SCANS.items():
        write_series(tmp_path / "cases" / name / "visit/series", voxels)
    return tmp_path / "cases"


def resume(voxhalo, *options, outputs=OUT):
    reply = voxhalo.json("batch", *FOLDERS, "--", *MASK, *outputs, *REPORT, "--resume", *options)
    return [status == "skipped" for status in statuses(reply)]


def test_folders_give_masks_a_table_and_a_gallery(voxhalo, tmp_path):
    extras = ["stats", "--table", "table.csv", "--gallery", "gallery.html"]
    voxhalo("batch", *FOLDERS, "--", *MASK, *OUT, *extras)
    masks = {name: voxels >= 100 for name, voxels in SCANS.items()}
    assert_masks(tmp_path / "out", masks)
    assert column(tmp_path / "table.csv", "voxels") == [str(each.sum()) for each in masks.values()]
    assert list(read_cards(tmp_path / "gallery.html")) == FOLDERS


def test_a_column_chooses_the_series(voxhalo, tmp_path, cases):
    write_series(cases / "a", SECOND, number=2)
    voxhalo("batch", *FOLDERS, "--", *MASK, *OUT, *REPORT, status=1)
    assert "add --series N" in (tmp_path / "report.csv").read_text()
    write_list(tmp_path / "list.csv", [["input", "series"], *zip(FOLDERS, [2, 1], strict=True)])
    voxhalo("batch", "--list", "list.csv", "--", "--series", "{series}", *MASK, *OUT)
    assert_masks(tmp_path / "out", {"a": SECOND >= 100, "b.1": SCANS["b.1"] >= 100})


@pytest.mark.parametrize("has_picture", [False, True])
@pytest.mark.parametrize("edit", ["changed", "added", "removed"])
def test_a_study_is_redone_when_a_slice_differs(voxhalo, tmp_path, cases, edit, has_picture):
    if has_picture:
        voxhalo("view", "cases/a", "-o", "cases/a/preview.png")
    assert resume(voxhalo) == [False, False]
    assert resume(voxhalo) == [True, True]
    series = cases / "a/visit/series"
    if edit == "removed":
        (series / "1-4.dcm").unlink()
    else:
        k = 5 if edit == "added" else 2
        write_images(series, [make_series(scan((13, 10, 6)))[k]], names=[f"1-{k}.dcm"])
    assert resume(voxhalo) == [False, True]


def test_other_options_for_reading_are_redone(voxhalo, tmp_path, cases):
    for name in SCANS:
        write_series(cases / name, SECOND, number=2)
    for options in [["--series", 1], ["--series", 2], ["--series", 2, "--even-slices"]]:
        assert resume(voxhalo, *options) == [False, False]
        assert resume(voxhalo, *options) == [True, True]
    assert_masks(tmp_path / "out", dict.fromkeys(SCANS, SECOND >= 100))


def test_outputs_in_the_study_do_not_count(voxhalo):
    outputs = ["-o", "cases/{stem}/mask.nii.gz", "--preview", "cases/{stem}/preview.png"]
    assert resume(voxhalo, outputs=outputs) == [False, False]
    assert resume(voxhalo, outputs=outputs) == [True, True]
