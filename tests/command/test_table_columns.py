"""The options of the commands `stats` and `compare`, and text in every kind of table."""

import io
import json

import numpy as np
import pandas
import pytest
from images import AFFINE, blobs, save
from measures import patches

SHAPE = (12, 10, 8)
LABELS, SCAN = patches(SHAPE), blobs(SHAPE)
NAMES = {1: "=1+1", 2: '<b>&", ü', 5: "007"}
ESCAPED = ["'=1+1", '<b>&", ü', "'007", ""]
NAMED = ["--names", "dataset.json"]


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, voxels in {"a": LABELS, "b": np.roll(LABELS, 1, 0), "scan": SCAN}.items():
        save(tmp_path / f"{name}.nii", voxels, AFFINE)
    write_names(tmp_path / "dataset.json", NAMES)


def write_names(path, names):
    path.write_text(json.dumps({"labels": {name: label for label, name in names.items()}}))


@pytest.mark.parametrize(
    "line",
    ["stats a.nii", "run a.nii stats", "run a.nii compare b.nii", "check a.nii stats"],
)
def test_names_are_escaped_in_csv_and_plain_in_json(voxhalo, line):
    words = [*line.split(), *NAMED, *(["--against", "scalar"] if "check" in line else [])]
    (text,) = (part for part in voxhalo(*words).stdout.split("\n\n") if part.startswith("label,"))
    assert list(pandas.read_csv(io.StringIO(text)).query("label > 0").name.fillna("")) == ESCAPED
    reply = voxhalo.json(*words)
    rows = reply["steps"][0]["table"] if "steps" in reply else reply["labels"]
    assert [row["name"] for row in rows if row["label"]] == [*NAMES.values(), ""]


@pytest.mark.parametrize("line", ["compare a.nii b.nii", "batch a.nii -- compare b.nii"])
def test_names_reach_the_file_and_the_text(voxhalo, tmp_path, line):
    text = voxhalo(*line.split(), *NAMED, "--table", "t.csv").stdout
    assert all(f" {name}" in text for name in NAMES.values())
    table = pandas.read_csv(tmp_path / "t.csv")
    assert list(table.name.fillna("")) == ["", *ESCAPED]
    assert table.label.dtype == np.int64 and table.recall.dtype == np.float64


def test_a_batch_notices_other_names(voxhalo, tmp_path):
    write_names(tmp_path / "a.json", NAMES)
    write_names(tmp_path / "b.json", NAMES)
    words = ["batch", "a.nii", "b.nii", "--names", "{stem}.json", "--table", "t.csv", "--resume"]
    assert "joins labels" not in voxhalo(*words, "--", "stats").stderr
    write_names(tmp_path / "b.json", {1: "liver"})
    done = voxhalo(*words, "--", "stats")
    assert 'label 1 is "=1+1" in one input and "liver" in another' in done.stderr
    assert "1 ok, 0 failed, 1 skipped" in done.stdout


@pytest.mark.parametrize("line", ["stats a.nii", "run a.nii stats", "batch a.nii -- stats"])
def test_a_table_does_not_replace_the_names(voxhalo, line):
    message = voxhalo.fails(*line.split(), *NAMED, "--table", "dataset.json", status=2)
    assert "would replace" in message


@pytest.mark.parametrize("labels", [["a.nii"], []], ids=["labels", "whole"])
def test_percentiles_and_the_share_below(on_device, labels):
    words = ["stats", *labels, "--image", "scan.nii", "--percentiles", "2.5,15", "--below", 100]
    table = pandas.read_csv(io.StringIO(on_device(*words).stdout))
    assert list(table.label) == ([1, 2, 5, 40] if labels else [0])
    assert list(table)[-5:] == ["name", "median", "p2.5", "p15", "fraction_below"]
    for row in table.to_dict("records"):
        values = SCAN[row["label"] == LABELS] if labels else SCAN
        expected = [*np.percentile(values, [50, 2.5, 15]), np.mean(values < 100)]
        assert list(row.values())[-4:] == pytest.approx(expected)


def test_the_tolerance_is_that_of_the_step(voxhalo):
    (step,) = voxhalo.json("run", "a.nii", "compare", "b.nii", "--tolerance", 1.5)["steps"]
    expected = [row["nsd"] for row in step["table"]]
    words = ["compare", "a.nii", "b.nii", "--tolerance", "1.5mm"]
    reply = voxhalo.json(*words)
    assert [row["nsd"] for row in (reply, *reply["labels"])] == expected
    column = [line.split()[-1] for line in voxhalo(*words).stdout.split("\n\n")[1].splitlines()]
    assert column == ["nsd", *(f"{value:.4f}" for value in (*expected, np.mean(expected[1:])))]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stats", "LABELS is missing"),
        ("stats gone.nii --below 0", "give that with --image"),
        ("stats gone.nii --percentiles 5", "give that with --image"),
        ("stats --image gone.nii --percentiles 5,101", "from 0 to 100"),
        ("stats --image gone.nii --percentiles 5,5", "different numbers"),
        ("stats --image gone.nii --percentiles 5,", "like 5,95"),
        ("stats --image gone.nii --percentiles " + ",".join(map(str, range(17))), "up to 16"),
        ("stats --image gone.nii --below nan", "one number"),
        ("compare gone.nii b.nii --tolerance -1", "a length in mm"),
        ("compare gone.nii b.nii --tolerance 2vox", "a length in mm"),
    ],
)
def test_a_wrong_option_is_refused_before_a_file_is_read(voxhalo, line, cause):
    assert cause in voxhalo.fails(*line.split(), status=2)
