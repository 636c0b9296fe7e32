"""`stats` and `compare` as steps of a chain."""

import csv

import numpy as np
import pytest
from images import AFFINE, blobs, load, save
from measures import assert_figures, differences, label_rows, overlap, patches

SHAPE = (19, 16, 11)
SPACING = np.linalg.norm(AFFINE[:3, :3], axis=0)
LABELS, OTHER, SCAN = patches(SHAPE), patches(SHAPE, seed=1), blobs(SHAPE)


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, voxels in {"labels": LABELS, "other": OTHER, "scan": SCAN}.items():
        save(tmp_path / f"{name}.nii", voxels, AFFINE)


def tables(reply):
    return [step["table"] for step in reply["steps"]]


def test_stats_measures_the_current_image_and_passes_it_on(on_device, tmp_path):
    steps = ["threshold", "--lower", "120", "stats", "--image", "@input"]
    none, (row,) = tables(on_device.json("run", "scan.nii", *steps, "-o", "out.nii"))
    assert none is None
    assert_figures(row, *label_rows(SCAN >= 120, AFFINE, SCAN))
    np.testing.assert_array_equal(load(tmp_path / "out.nii"), SCAN >= 120)


@pytest.mark.parametrize("volumes", [(), (2,)])
def test_the_step_prints_what_the_command_prints(voxhalo, tmp_path, volumes):
    save(tmp_path / "scan.nii", blobs(SHAPE + volumes), AFFINE)
    command = ["stats", "labels.nii", "--image", "scan.nii"]
    chain = ["run", "scan.nii", "load", "labels.nii", "stats", "--image", "@input"]
    assert voxhalo(*chain).stdout == voxhalo(*command).stdout
    assert tables(voxhalo.json(*chain))[-1] == voxhalo.json(*command)["labels"]


def test_compare_gives_the_whole_mask_and_then_each_label(on_device):
    ((whole, *rows),) = tables(on_device.json("run", "labels.nii", "compare", "other.nii"))
    assert_figures(whole, {"label": 0} | differences(LABELS, OTHER))
    assert_figures(whole, overlap(LABELS > 0, OTHER > 0, SPACING))
    for row, label in zip(rows, (1, 2, 5, 40), strict=True):
        assert_figures(row, {"label": label, "max_abs_diff": None, "rmse": None})
        assert_figures(row, overlap(label == LABELS, label == OTHER, SPACING))


def test_compare_gives_one_row_for_images(voxhalo):
    text = voxhalo("run", "labels.nii", "compare", "scan.nii", "--kind", "images").stdout
    (row,) = csv.DictReader(text.splitlines())
    assert {name: float(value) for name, value in row.items()} == pytest.approx(
        differences(LABELS, SCAN)
    )


def test_standard_output_holds_only_the_tables(voxhalo):
    words = ["run", "scan.nii", "threshold", "--lower", "120", "stats", "compare", "labels.nii"]
    done = voxhalo(*words)
    first, second = (list(csv.DictReader(part.splitlines())) for part in done.stdout.split("\n\n"))
    assert first[0]["voxels"] == second[0]["voxels_a"] == str((SCAN >= 120).sum())
    assert f"threshold: voxels {first[0]['voxels']}" in done.stderr
    quiet = voxhalo(*words, "--quiet")
    assert (quiet.stdout, quiet.stderr) == (done.stdout, "")


def test_an_empty_mask_gives_only_the_header(voxhalo):
    words = ["run", "scan.nii", "threshold", "--lower", "30000", "stats"]
    header = voxhalo("stats", "labels.nii").stdout.splitlines()[0]
    assert voxhalo(*words).stdout == f"{header}\n"
    assert tables(voxhalo.json(*words)) == [None, []]


def test_compare_refuses_values_of_another_extent(voxhalo):
    steps = ["crop", "--last", "8,15,10", "compare", "@input"]
    message = voxhalo.fails("run", "scan.nii", *steps, status=3)
    assert "compare: the other image: its grid, 19x16x11" in message


def test_only_the_indices_change_with_the_grid(voxhalo):
    steps = ["stats", "pad", "--size", "23,16,11", "stats", "reorient", "--to", "LPS", "stats"]
    before, padded, turned = tables(voxhalo.json("run", "labels.nii", *steps))[::2]
    assert [row["first_i"] + 2 for row in before] == [row["first_i"] for row in padded]
    for row, *later in zip(before, padded, turned, strict=True):
        for moved in later:
            assert_figures(moved, {key: row[key] for key in row if key.endswith(("_ml", "_mm"))})


def test_check_prints_the_tables_of_run(voxhalo, against):
    words = ["labels.nii", "stats", "--image", "scan.nii", "compare", "other.nii", "binarize"]
    checked = voxhalo.json("check", *words, "--against", against)
    assert checked["identical"]
    assert tables(checked) == tables(voxhalo.json("run", *words))
    text = voxhalo("check", *words, "--against", against).stdout
    assert text.split("\n\n")[2:5:2] == voxhalo("run", *words).stdout.strip().split("\n\n")


def test_check_finds_a_table_that_differs(simulated, monkeypatch):
    words = ["check", "labels.nii", "binarize", "stats"]
    assert simulated.json(*words)["identical"]
    monkeypatch.setenv("WRONG_TABLE", "1")
    steps = simulated.json(*words, status=1)["steps"]
    assert [step["same_results"] for step in steps] == [True, False]
    assert [step["differing_voxels"] for step in steps] == [0, 0]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("stats labels.nii --image coarse.nii", "is not the grid of labels.nii, 19x16x11"),
        ("stats labels.nii --image cut.nii", "needed on the grid of labels.nii, 19x16x11"),
        ("compare labels.nii coarse.nii", "is not the grid of labels.nii, 19x16x11"),
        ("compare scan.nii cut.nii", "another extent than the grid of scan.nii, 19x16x11"),
        ("run labels.nii stats --image coarse.nii", "is not the image's grid, 19x16x11"),
        ("run labels.nii compare coarse.nii", "is not the image's grid, 19x16x11"),
    ],
)
def test_an_unmatched_grid_is_named_by_its_file(voxhalo, tmp_path, line, fault):
    save(tmp_path / "coarse.nii", SCAN[:9], AFFINE @ np.diag([2, 2, 2, 1]))
    save(tmp_path / "cut.nii", SCAN[:9], AFFINE)
    message = voxhalo.fails(*line.split(), status=3)
    assert f"{line.split()[-1]}: its grid, 9x16x11" in message
    assert fault in message
