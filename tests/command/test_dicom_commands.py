"""Every command takes DICOM, and --series chooses from the list that `info` gives."""

import numpy as np
import pytest
from dicom_reading import assert_reads, refusal
from dicom_series import AXIAL, CORONAL, scan, write_series
from images import assert_mask, load, save
from pictures import assert_same_slices

VOXELS, OTHER = scan(dtype="uint8") // 64, scan((13, 10, 4), seed=1)
LINES = [
    'CT "Chest 2.5 soft", 13 x 10 x 5, 0.75 x 0.5 x 2.5 mm, axial, Series Number 3',
    "CT, 13 x 10 x 4, 0.75 x 0.5 x 2.5 mm, coronal, Series Number 20",
]
MASK = ["threshold", "--lower", 0]


@pytest.fixture(autouse=True)
def two_series(study, tmp_path):
    write_series(study / "b", VOXELS, number=3, SeriesDescription="Chest 2.5 soft")
    write_series(study / "a", OTHER, CORONAL, number=20)
    save(tmp_path / "same.nii", VOXELS, AXIAL)


def test_info_lists_the_series(voxhalo):
    assert voxhalo("info", "study").stdout.splitlines() == [
        "2 DICOM series; choose one with --series N",
        f"   1  {LINES[0]}",
        f"   2  {LINES[1]}",
    ]
    assert voxhalo.json("info", "study")["series"][0] == {
        "series": 1,
        "modality": "CT",
        "description": "Chest 2.5 soft",
        "series_number": 3,
        "kind": None,
        "echo_ms": None,
        "plane": "axial",
        "size": [13, 10, 5],
        "volumes": 1,
        "spacing_mm": [0.75, 0.5, 2.5],
        "problem": None,
    }


def test_the_list_marks_flaws_and_studies_and_the_rest_can_be_read(voxhalo, study):
    (study / "b/3-1.dcm").unlink()
    path = write_series(study, VOXELS, number=30, StudyInstanceUID="2.25.2")[0]
    path.write_bytes(path.read_bytes()[:-2])
    lines = voxhalo("info", "study").stdout.splitlines()[1:]
    assert lines[0].endswith("(uneven slices)") and lines[2].endswith("(damaged)")
    codes = [line.split(", study ")[1][:4] for line in lines]
    assert codes[0] == codes[1] != codes[2]
    assert_reads(voxhalo, OTHER, "--series", 2, affine=CORONAL)


@pytest.mark.parametrize(
    "line",
    [
        "run study -o out.nii",
        "check study median --against scalar",
        "view study -o out.png",
        "stats study",
        "compare same.nii study",
        "run same.nii threshold --lower 0 --within study -o out.nii",
    ],
)
def test_a_command_fails_with_the_list_until_a_series_is_chosen(voxhalo, line):
    message = voxhalo.fails(*line.split(), status=3)
    assert "--series N" in message and f"[1] {LINES[0]}; [2] {LINES[1]}" in message
    voxhalo(*line.split(), "--series", 1)


def test_a_wrong_series_is_refused(voxhalo):
    message = refusal(voxhalo, "--series", 3)
    assert "no series 3" in message and LINES[1] in message
    assert "no series 2" in voxhalo.fails("info", "study/a", "--series", 2, status=3)
    for wrong in ["0", "-1", "soft", "1.5", "99999999999"]:
        assert "a number from 1" in refusal(voxhalo, f"--series={wrong}", status=2)


def test_the_results_are_those_for_nifti(voxhalo, tmp_path):
    def results(*words):
        info = voxhalo.json("info", *words)
        return info, voxhalo("stats", *words).stdout, voxhalo("run", *words, *MASK, "-o", "m.nii")

    found, expected = results("study", "--series", 1), results("same.nii", "--series", 9)
    assert found[0]["format"] == "DICOM CT, uint8"
    differing = {key for key, value in expected[0].items() if found[0][key] != value}
    assert differing == {"input", "format"}
    assert found[1] == expected[1] and found[2].stdout == expected[2].stdout
    voxhalo("view", "study", "--series", 1, "-o", "found.png")
    voxhalo("view", "same.nii", "-o", "expected.png")
    assert_same_slices(tmp_path / "found.png", tmp_path / "expected.png")


def test_a_step_takes_a_folder_of_one_series_whatever_is_chosen(voxhalo, tmp_path):
    fence = scan(OTHER.shape, "uint8") // 128
    write_series(tmp_path / "fence", fence, CORONAL)
    voxhalo("run", "study", "--series", 2, *MASK, "--within", "fence", "-o", "out.nii")
    assert_mask(load(tmp_path / "out.nii"), np.logical_and(OTHER >= 0, fence))
