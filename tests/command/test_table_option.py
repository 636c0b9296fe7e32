"""--table on `run`, `stats` and `compare`."""

import os

import pandas
import pytest
from images import AFFINE, blobs, save
from measures import patches

SHAPE = (12, 10, 8)
LINES = ["run a.nii stats --image scan.nii", "stats a.nii --image scan.nii", "compare a.nii b.nii"]


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, voxels in {"a": patches(SHAPE), "b": patches(SHAPE, seed=1)}.items():
        save(tmp_path / f"{name}.nii", voxels, AFFINE)
    save(tmp_path / "scan.nii", blobs(SHAPE), AFFINE)


@pytest.mark.parametrize("line", LINES)
def test_the_file_holds_what_the_step_prints(voxhalo, tmp_path, line):
    table = tmp_path / "t.csv"
    table.write_text("earlier")
    table.chmod(0o600)
    done = voxhalo(*line.split(), "--table", "t.csv")
    step = line.replace("compare a.nii", "run a.nii compare")
    assert table.read_text() == voxhalo(*step.split()).stdout
    assert done.stdout == (voxhalo(*line.split()).stdout if "compare" in line else "")
    assert table.stat().st_mode & 0o777 == 0o600
    assert voxhalo.json(*line.split(), "--table", "t.csv")["table_file"] == "t.csv"


def test_run_stacks_its_tables_and_prints_its_results(voxhalo, tmp_path):
    steps = ["compare", "b.nii", "binarize", "save", "mask.nii", "stats"]
    done = voxhalo("run", "a.nii", *steps, "--table", "t.csv")
    table = pandas.read_csv(tmp_path / "t.csv")
    assert list(table.step) == ["compare"] * 5 + ["stats"]
    assert done.stdout == f"binarize: voxels {table.voxels.iloc[-1]:.0f}\n"
    assert (tmp_path / "mask.nii").exists()


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("b.nii", 2, "an image's name"),
        ("link.csv", 2, "an image's name"),
        ("gone/t.csv", 3, "No such file"),
        (".", 3, "not a regular file"),
        ("pipe", 3, "not a regular file"),
    ],
)
def test_a_wrong_name_is_refused(voxhalo, tmp_path, line, name, status, cause):
    (tmp_path / "link.csv").symlink_to("a.nii")
    os.mkfifo(tmp_path / "pipe")
    assert cause in voxhalo.fails(*line.split(), "--table", name, status=status)


@pytest.mark.parametrize(
    ("steps", "status", "cause"),
    [
        ("recipe r.txt --table r.txt", 2, "would replace the input r.txt"),
        ("binarize --table t.csv", 2, "add the step `stats` or `compare`"),
        ("stats threshold --lower 99 crop --table t.csv -o c.nii", 3, "empty"),
    ],
)
def test_a_run_that_fails_writes_no_table(voxhalo, tmp_path, steps, status, cause):
    (tmp_path / "r.txt").write_text("stats")
    assert cause in voxhalo.fails("run", "a.nii", *steps.split(), status=status)
