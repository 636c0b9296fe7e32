"""What the table of a batch holds."""

import os

import numpy as np
import pandas
import pytest
from cohorts import column, read_report, statuses, write_list
from images import AFFINE, blobs, save
from measures import overlap
from pairs import SCORE, SHAPE, SPACING, TABLE, inputs_in, make_pairs


@pytest.fixture
def pairs(tmp_path):
    return make_pairs(tmp_path, 5)


def test_pandas_reads_each_label_of_each_pair_in_order(on_device, tmp_path, pairs):
    reply = on_device.json(*SCORE)
    assert (reply["table_file"], reply["report"]) == ("scores.csv", "report-scores.csv")
    table = pandas.read_csv(tmp_path / "scores.csv")
    assert list(table)[:3] == ["input", "truth", "label"]
    assert list(table.input) == [name for name in pairs for _ in range(5)]
    assert table.label.dtype == table.voxels_a.dtype == np.int64
    for row in table.query("label > 0").to_dict("records"):
        result, truth = pairs[row["input"]]
        for name, value in overlap(result == row["label"], truth == row["label"], SPACING).items():
            assert row[name] == pytest.approx(np.nan if value is None else value, nan_ok=True)


def test_a_bad_pair_fails_alone(voxhalo, tmp_path, pairs):
    (tmp_path / "truth/1.nii").unlink()
    save(tmp_path / "truth/3.nii", blobs(SHAPE, "float32") / 7, AFFINE)
    reply = voxhalo.json(*SCORE, status=1)
    assert statuses(reply) == ["ok", "failed", "ok", "failed", "ok"]
    assert column(tmp_path / "report-scores.csv", "status") == statuses(reply)
    assert inputs_in(tmp_path / "scores.csv") == list(pairs)[::2]
    assert reply["summaries"][0]["inputs"] == 3


def test_the_lists_cells_are_written_as_in_the_report(voxhalo, tmp_path, pairs):
    texts = ["=1+1", '<b>&"', "007", "Müller, a\nb", "-x"]
    rows = [
        [name, name, text, -1.5 * n]
        for n, (name, text) in enumerate(zip(pairs, texts, strict=True), 1)
    ]
    write_list(tmp_path / "pairs.csv", [["input", "truth", "id", "dose"], *rows])
    voxhalo(*SCORE)
    assert (tmp_path / "scores.csv").read_text().startswith("\ufeffinput,truth,id,dose,label")
    table = pandas.read_csv(tmp_path / "scores.csv").query("label == 0")
    assert list(table.id) == column(tmp_path / "report-scores.csv", "id")
    assert list(table.id) == ["'=1+1", '<b>&"', "'007", "Müller, a\nb", "'-x"]
    assert list(table.dose) == [-1.5, -3, -4.5, -6, -7.5]


def test_a_column_of_the_list_gives_way_to_one_of_the_table(voxhalo, tmp_path, pairs):
    names = ["input", "truth", "Label", "dice", "list_dice", "step"]
    write_list(tmp_path / "pairs.csv", [names, ["result/0.nii", "truth/0.nii", *"abcd"]])
    voxhalo(*SCORE)
    row = read_report(tmp_path / "scores.csv")[0]
    assert list(row)[2:7] == ["list_Label", "list_list_dice", "list_dice", "step", "label"]
    assert list(row.values())[2:7] == [*"abcd", "0"]


def test_an_input_without_labels_has_no_row_but_a_note(voxhalo, tmp_path, pairs):
    save(tmp_path / "empty.nii", np.zeros(SHAPE, "uint8"), AFFINE)
    words = ["batch", "empty.nii", "result/0.nii", "--", "stats", *TABLE, "--resume"]
    assert "stats: 2 of 2 inputs, 1 with no label" in voxhalo(*words).stdout
    assert set(column(tmp_path / "scores.csv", "input")) == {"result/0.nii"}
    assert "no label" in column(tmp_path / "report-scores.csv", "notes")[0]
    assert voxhalo.json(*words)["skipped"] == 2


def test_several_steps_share_the_table(voxhalo, tmp_path, pairs):
    steps = ["stats", "compare", "truth/{name}", "binarize", "stats"]
    reply = voxhalo.json("batch", *pairs, "--", *steps, *TABLE)
    assert [each["step"] for each in reply["summaries"]] == ["stats", "compare", "stats_2"]
    table = pandas.read_csv(tmp_path / "scores.csv").query("input == 'result/0.nii'")
    assert list(table.step) == ["stats"] * 4 + ["compare"] * 5 + ["stats_2"]
    assert list(table.dice.notna()) == list(table.voxels.isna()) == list(table.step == "compare")
    assert table.voxels.iloc[:4].sum() == table.voxels.iloc[-1] == table.voxels_a.iloc[4]


@pytest.mark.parametrize("order", [1, -1])
def test_3d_and_4d_inputs_share_the_columns_of_4d(voxhalo, tmp_path, pairs, order):
    save(tmp_path / "4d.nii", np.stack(pairs["result/0.nii"], axis=-1), AFFINE)
    reply = voxhalo.json("batch", *["result/0.nii", "4d.nii"][::order], "--", "stats", *TABLE)
    table = pandas.read_csv(tmp_path / "scores.csv", index_col="input")
    assert list(table) == voxhalo("stats", "4d.nii").stdout.splitlines()[0].split(",")
    assert table.volume_index["result/0.nii"].isna().all()
    assert list(table.volume_index["4d.nii"]) == [0] * 4 + [1] * 4
    first = reply["summaries"][0]["labels"][0]
    assert (first["count"], first["absent"]) == (3, 0)


def test_a_pair_that_is_taken_as_images_is_set_apart(voxhalo, tmp_path, pairs):
    save(tmp_path / "result/0.nii", blobs(SHAPE), AFFINE)
    text = voxhalo(*SCORE[:6], *TABLE).stdout
    assert "compare: 4 of 5 inputs" in text and "compare, as images: 1 of 5 inputs" in text
    assert "--kind labels" in text
    table = pandas.read_csv(tmp_path / "scores.csv")
    assert list(table)[:4] == ["input", "truth", "label", "differing_voxels"]
    assert list(table.label.isna()) == list(table.dice.isna()) == [True] + [False] * 20


def test_the_report_still_describes_the_result(voxhalo, tmp_path, pairs):
    voxhalo("batch", *pairs, "--", "binarize", "stats", *TABLE, "--report", "r.csv")
    assert column(tmp_path / "r.csv", "voxels") == column(tmp_path / "scores.csv", "voxels")
    assert not (tmp_path / "report-scores.csv").exists()


def test_shards_together_have_the_rows_of_one_batch(voxhalo, tmp_path, pairs):
    voxhalo(*SCORE)
    assert "{shard}" in voxhalo.fails(*SCORE, "--shard", "1/2", status=2)
    for shard in ("1/2", "2/2"):
        voxhalo(*SCORE[:-1], "parts/scores-{shard}.csv", "--shard", shard, "--resume")
    parts = pandas.concat(map(pandas.read_csv, (tmp_path / "parts").glob("scores-*.csv")))
    joined = parts.sort_values(["input", "label"], ignore_index=True)
    pandas.testing.assert_frame_equal(joined, pandas.read_csv(tmp_path / "scores.csv"))


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("stats --table pairs.csv", 2, "--table would replace"),
        ("stats --table a.csv --report ./a.csv", 2, "would both write"),
        ("stats --table link.csv", 2, "--table would replace"),
        ("recipe steps.txt --table steps.txt", 2, "--table would replace"),
        ("stats --table new.nii", 2, "an image's name"),
        ("stats --table {stem}.csv", 2, "its only field is {shard}"),
        ("binarize --table a.csv", 2, "add the step `stats` or `compare`"),
        ("stats", 2, "--table CSV"),
        ("stats --table truth", 3, "not a regular file"),
        ("stats --table pipe", 3, "not a regular file"),
    ],
)
def test_a_table_that_cannot_be_written_starts_nothing(
    voxhalo, tmp_path, pairs, words, status, cause
):
    (tmp_path / "link.csv").symlink_to("result/2.nii")
    (tmp_path / "steps.txt").write_text("stats")
    os.mkfifo(tmp_path / "pipe")
    assert cause in voxhalo.fails(*SCORE[:4], *words.split(), status=status)
