"""A batch that brings each prediction to its own scan, and previews on a new grid."""

import numpy as np
import pytest
from cohorts import OUT, REPORT, column, statuses, write_list
from images import AFFINE, load, save
from pictures import ORANGE, panels, pixels, where
from resampling import Grid, grid_of, patches, with_voxel_size

SCAN_SIZES = {"a": 1.0, "b": 1.25}
COARSE = Grid((14, 12, 9), AFFINE)
STEPS = ["resample", "--like", "{scan}", "--interpolation", "labels"]
BATCH = ["batch", "--list", "list.csv", "--", *STEPS, "binarize", *OUT, *REPORT, "--resume"]


@pytest.fixture
def cohort(tmp_path):
    for seed, (stem, size) in enumerate(SCAN_SIZES.items()):
        labels = patches(COARSE.shape, [0, 1, 0, 2], seed).astype("uint8")
        save(tmp_path / f"{stem}.nii", labels, AFFINE)
        with_voxel_size(COARSE, size).save(tmp_path / f"scan_{stem}.nii")
    rows = [[f"{stem}.nii", f"scan_{stem}.nii"] for stem in SCAN_SIZES]
    write_list(tmp_path / "list.csv", [["input", "scan"], *rows])


def test_files_and_figures_follow_each_scan(voxhalo, tmp_path, cohort):
    voxhalo(*BATCH)
    for row, (stem, size) in enumerate(SCAN_SIZES.items()):
        steps = [word.format(scan=f"scan_{stem}.nii") for word in STEPS]
        voxhalo("run", f"{stem}.nii", *steps, "binarize", "-o", "one.nii")
        out, scan = tmp_path / f"out/{stem}.nii.gz", tmp_path / f"scan_{stem}.nii"
        np.testing.assert_array_equal(load(out), load(tmp_path / "one.nii"))
        np.testing.assert_array_equal(grid_of(out).affine, grid_of(scan).affine)
        count = np.count_nonzero(load(out))
        assert int(column(tmp_path / "report.csv", "voxels")[row]) == count
        volume = float(column(tmp_path / "report.csv", "volume_ml")[row])
        assert volume == pytest.approx(count * size**3 / 1000)


def test_figures_after_a_resampled_mask_are_those_of_the_result(voxhalo, tmp_path, cohort):
    voxhalo("batch", "a.nii", "--", "binarize", "resample", "--voxel-size=1", *OUT, *REPORT)
    count = np.count_nonzero(load(tmp_path / "out/a.nii.gz"))
    assert column(tmp_path / "report.csv", "voxels") == [str(count)]
    assert float(column(tmp_path / "report.csv", "volume_ml")[0]) == pytest.approx(count / 1000)


def test_resume_notices_a_changed_scan(voxhalo, tmp_path, cohort):
    voxhalo(*BATCH)
    assert statuses(voxhalo.json(*BATCH)) == ["skipped", "skipped"]
    grid = with_voxel_size(COARSE, 2)
    grid.save(tmp_path / "scan_b.nii")
    assert statuses(voxhalo.json(*BATCH)) == ["skipped", "ok"]
    assert load(tmp_path / "out/b.nii.gz").shape == grid.shape


def test_a_scan_elsewhere_fails_only_its_own_row(voxhalo, tmp_path, cohort):
    Grid((3, 3, 3), np.eye(4) + 500 * np.eye(4, k=3)).save(tmp_path / "scan_a.nii")
    reply = voxhalo.json(*BATCH, status=1)
    assert statuses(reply) == ["failed", "ok"]
    assert "does not overlap" in reply["items"][0]["error"]


def test_a_preview_shows_the_scan_on_the_new_grid(voxhalo, tmp_path, chest):
    finer, mask = ["resample", "--voxel-size", 6], ["threshold", "--upper", -500]
    voxhalo("run", chest, *mask, *finer, "-o", "mask.nii", "--preview", "preview.png")
    voxhalo("run", chest, *finer, "-o", "scan.nii")
    voxhalo("view", "scan.nii", "--mask", "mask.nii", "-o", "view.png")
    assert where(pixels(tmp_path / "preview.png"), ORANGE).any()
    pairs = zip(panels(tmp_path / "preview.png"), panels(tmp_path / "view.png"), strict=True)
    for found, expected in pairs:
        np.testing.assert_array_equal(found, expected)
