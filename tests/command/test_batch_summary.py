"""The summary with which a batch ends."""

import numpy as np
import pandas
import pytest
from images import AFFINE, save
from pairs import SCORE, TABLE, make_pairs


def assert_summary(summary, table):
    """Each figure of each label is what pandas finds in the table."""
    assert [entry["label"] for entry in summary["labels"]] == sorted(set(table.label))
    for entry in summary["labels"]:
        rows = table[table.label == entry["label"]][list(summary["means"])]
        assert entry["count"] == len(rows) == summary["inputs"] - entry["absent"]
        assert entry["counts"] == rows.count().to_dict()
        for key, expected in (("means", rows.mean()), ("medians", rows.median())):
            np.testing.assert_allclose(np.array(list(entry[key].values()), float), expected)
    means = table.query("label > 0").groupby("label")[list(summary["means"])].mean().mean()
    np.testing.assert_allclose(np.array(list(summary["means"].values()), float), means)


def line_of(text, start):
    (line,) = (line.split() for line in text.splitlines() if line.startswith(f"{start}  "))
    return line


def test_scores_are_summarised_with_their_misses(voxhalo, tmp_path):
    make_pairs(tmp_path, 8)
    (summary,) = voxhalo.json(*SCORE)["summaries"]
    assert_summary(summary, pandas.read_csv(tmp_path / "scores.csv"))
    labels = {entry["label"]: entry for entry in summary["labels"]}
    assert [(each["missed"], each["spurious"]) for each in labels.values()][2:] == [
        (0, 0),
        (3, 0),
        (0, 2),
    ]
    assert (labels[5]["counts"]["dice"], labels[5]["counts"]["hd95_mm"]) == (8, 5)
    text = voxhalo(*SCORE, "--resume").stdout
    dice = [f"{labels[5][key]['dice']:.4f}" for key in ("means", "medians")]
    assert line_of(text, 5)[:6] == ["5", "8", "3", "0", *dice]
    assert line_of(text, "mean")[1] == f"{summary['means']['dice']:.4f}"
    assert "all is the foreground" in text


def test_stats_are_summarised(voxhalo, tmp_path):
    words = ["batch", *make_pairs(tmp_path, 5), "--", "stats", "--image", "truth/{name}", *TABLE]
    (summary,) = voxhalo.json(*words)["summaries"]
    assert {"voxels", "volume_ml", "mean", "max"} <= summary["means"].keys()
    table = pandas.read_csv(tmp_path / "scores.csv")
    assert_summary(summary, table)
    volume = table.query("label == 5").volume_ml.mean()
    assert line_of(voxhalo(*words).stdout, 5)[:4] == ["5", "3", "2", f"{volume:.2f}"]


@pytest.mark.parametrize(("labels", "lines"), [(100, 100), (100000, 20)])
def test_the_summary_is_bounded(voxhalo, tmp_path, labels, lines):
    voxels = np.arange(1, labels + 1, dtype="int32").reshape(10, 10, -1)
    save(tmp_path / "high.nii", np.where(voxels > labels // 2, voxels, 0), AFFINE)
    save(tmp_path / "low.nii", np.where(voxels <= labels // 2, voxels, 0), AFFINE)
    words = ["batch", "high.nii", "low.nii", "--", "stats", *TABLE, "--resume"]
    (summary,) = voxhalo.json(*words)["summaries"]
    kept = min(labels, 1000)
    assert [entry["label"] for entry in summary["labels"]] == list(range(1, kept + 1))
    assert summary["rows_left_out"] == labels - kept
    assert summary["means"]["voxels"] == (1 if kept == labels else None)
    assert lines < len(voxhalo(*words).stdout.splitlines()) < lines + 10
    assert (tmp_path / "scores.csv").read_text().count("\n") == 1 + labels
