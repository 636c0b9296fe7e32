"""The table of a batch after kills, changes and edits."""

import itertools
import os
import signal
import subprocess

import pandas
import pytest
from cohorts import OUT, read_report, statuses
from conftest import PROGRAM, Command
from faults import FILES, MEMORY, STRIDE
from images import AFFINE, load, save
from pairs import SCORE, TABLE, inputs_in, list_pairs, make_pairs

RESUME = [*SCORE, "--resume"]


@pytest.fixture
def table(tmp_path):
    return tmp_path / "scores.csv"


@pytest.fixture
def right(voxhalo, tmp_path, table):
    """The table of a finished batch."""
    make_pairs(tmp_path, 3)
    voxhalo(*SCORE)
    return table.read_bytes()


@pytest.fixture
def faulty(tmp_path):
    program = PROGRAM.with_name("voxhalo_faulty")
    if not program.exists():
        pytest.skip("voxhalo_faulty is missing; build with -DVOXHALO_TESTS=ON")
    return Command(program, tmp_path, always=("--threads", "1"))


def test_100_pairs_give_the_same_table_after_a_kill(voxhalo, tmp_path, table):
    names = list(make_pairs(tmp_path, 100))
    steps = "keep --largest 1 --per-label compare {truth} --tolerance 2"
    words = [*SCORE[:4], *steps.split(), *TABLE]
    whole = voxhalo.json(*words[:-1], "whole.csv")
    with subprocess.Popen(voxhalo.line(*words), cwd=tmp_path, stdout=subprocess.PIPE) as batch:
        for _ in range(30):
            batch.stdout.readline()
        batch.kill()
    resumed = voxhalo.json(*words, "--resume")
    assert 30 <= resumed["skipped"] == 100 - resumed["ok"]
    assert table.read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert inputs_in(table) == names
    assert resumed["summaries"] == whole["summaries"]


@pytest.mark.parametrize(
    ("kind", "number", "step"),
    [(FILES, signal.SIGKILL, 1), (FILES, 0, 1), (MEMORY, 0, 11)],
    ids=["kill", "disk", "memory"],
)
@pytest.mark.parametrize("has_earlier", [False, True], ids=["new", "other-steps"])
def test_a_batch_that_stops_anywhere_is_resumed(
    voxhalo, faulty, tmp_path, table, right, has_earlier, kind, number, step
):
    voxhalo(*SCORE[:4], "binarize", *SCORE[4:])
    files = [table, tmp_path / "report-scores.csv", tmp_path / ".report-scores.csv.rows"]
    earlier = {path: path.read_bytes() for path in files}
    for at in itertools.count(step=step * STRIDE):
        for path in files:
            path.write_bytes(earlier[path]) if has_earlier else path.unlink()
        fault = {**os.environ, "VOXHALO_FAULT": f"{kind} {at} 0 {number:d}"}
        done = subprocess.run(faulty.line(*SCORE), cwd=tmp_path, env=fault, capture_output=True)
        assert done.returncode in ([-number, 0] if number else [0, 1, 3, 4]), done.stderr
        if done.returncode == 0:
            assert table.read_bytes() == right, done.stderr
        elif table.exists() and table.read_bytes() != earlier[table]:
            finished = [row["input"] for row in read_report(files[1]) if row["status"] == "ok"]
            assert set(inputs_in(table)) <= set(finished), done.stderr
            rows = table.read_bytes().splitlines()[1:]
            assert rows == right.splitlines()[1:][: len(rows)] or done.returncode == 1
        if b"fault: none" in done.stderr:
            break
        voxhalo(*RESUME)
        assert table.read_bytes() == right, done.stderr
    assert at > 10 and not list(tmp_path.glob(".voxhalo-*"))


def test_a_changed_source_is_measured_again(voxhalo, tmp_path, table, right):
    save(tmp_path / "truth/1.nii", load(tmp_path / "result/1.nii"), AFFINE)
    assert statuses(voxhalo.json(*RESUME)) == ["skipped", "ok", "skipped"]
    dice = pandas.read_csv(table).query("label == 0").dice
    assert list(dice == 1) == [False, True, False]


def test_changed_steps_leave_no_old_row(voxhalo, tmp_path, table, right):
    (tmp_path / "truth/1.nii").unlink()
    steps = ["binarize", "stats", "--image", "{truth}"]
    voxhalo(*SCORE[:4], *steps, *RESUME[-3:], status=1)
    rows = pandas.read_csv(table)
    assert "dice" not in rows and list(rows.input) == ["result/0.nii", "result/2.nii"]


def test_a_deleted_table_is_written_without_measuring(voxhalo, table, right):
    table.unlink()
    assert voxhalo.json(*RESUME)["skipped"] == 3
    assert table.read_bytes() == right


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-600], bytes.swapcase])
def test_rows_that_the_store_has_lost_are_measured_again(voxhalo, tmp_path, table, right, damage):
    store = tmp_path / ".report-scores.csv.rows"
    store.write_bytes(damage(store.read_bytes()))
    table.unlink()
    assert voxhalo.json(*RESUME)["ok"] > 0
    assert table.read_bytes() == right


def test_measuring_again_leaves_the_outputs_alone(voxhalo, tmp_path, table, right):
    words = [*SCORE[:-1], "out/t.csv", *OUT, "--resume"]
    voxhalo(*words)
    save(tmp_path / "out/1.nii.gz", load(tmp_path / "truth/1.nii"), AFFINE)
    for name in ("t.csv", ".report-t.csv.rows"):
        (tmp_path / "out" / name).unlink()
    times = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").glob("*.gz")}
    assert voxhalo.json(*words)["skipped"] == 3
    assert (tmp_path / "out/t.csv").read_bytes() == right
    assert times == {path: path.stat().st_mtime_ns for path in times}


@pytest.mark.parametrize("words", [SCORE, RESUME])
@pytest.mark.parametrize(
    "edit", [lambda old: old + b"checked by me\n", lambda old: old.replace(b",", b";")]
)
def test_an_edited_table_is_kept(voxhalo, tmp_path, table, right, words, edit):
    report = (tmp_path / "report-scores.csv").read_bytes()
    table.write_bytes(edit(right))
    assert "scores.csv has changed since it was written" in voxhalo.fails(*words, status=3)
    assert table.read_bytes() == edit(right)
    assert (tmp_path / "report-scores.csv").read_bytes() == report
    assert "--overwrite replaces it" in voxhalo(*words, "--overwrite").stderr
    assert table.read_bytes() == right


def test_a_file_in_the_way_is_kept(voxhalo, tmp_path, table, right):
    (tmp_path / "mine.csv").write_text("input,grade\nresult/0.nii,good\n")
    assert "mine.csv is kept" in voxhalo.fails(*SCORE[:-1], "mine.csv", "--resume", status=3)
    assert "scores.csv is kept" in voxhalo.fails(*SCORE, "--report", "other.csv", status=3)
    assert table.read_bytes() == right


def test_the_rows_of_other_inputs_stay_at_the_end(voxhalo, tmp_path, table, right):
    list_pairs(tmp_path, [2])
    assert "name another table, or add --resume" in voxhalo.fails(*SCORE, status=3)
    done = voxhalo(*RESUME)
    assert "the rows of 2 other inputs" in done.stderr and "1 of 1 input\n" in done.stdout
    assert inputs_in(table) == ["result/2.nii", "result/0.nii", "result/1.nii"]
    list_pairs(tmp_path, range(3))
    assert voxhalo.json(*RESUME)["skipped"] == 3
    assert table.read_bytes() == right


def test_the_failed_rows_of_the_report_complete_the_table(voxhalo, tmp_path, table, right):
    (tmp_path / "truth/2.nii").rename(tmp_path / "away.nii")
    voxhalo(*RESUME, status=1)
    (tmp_path / "away.nii").rename(tmp_path / "truth/2.nii")
    report = pandas.read_csv(tmp_path / "report-scores.csv")
    report.query("status == 'failed'").to_csv(tmp_path / "pairs.csv", index=False)
    voxhalo(*RESUME)
    assert sorted(table.read_bytes().splitlines()) == sorted(right.splitlines())


@pytest.mark.parametrize("change", ["spelling", "folder", "outputs"])
def test_no_input_is_doubled(voxhalo, tmp_path, table, change):
    names = list(make_pairs(tmp_path, 3))
    steps = ["--", "compare", "truth/{name}", *RESUME[-3:]]
    voxhalo("batch", *names, *steps, *(OUT if change == "outputs" else []))
    if change == "spelling":
        names = [f"./{name}" for name in names]
    elif change == "folder":
        (tmp_path / "result").rename(tmp_path / "moved")
        names = [name.replace("result", "moved") for name in names]
    voxhalo("batch", *names, *steps, *(["-o", "new/{name}"] if change == "outputs" else []))
    assert inputs_in(table) == names


def test_an_input_that_is_listed_twice_has_its_rows_twice(voxhalo, tmp_path, table, right):
    list_pairs(tmp_path, [0, 1, 2, 0])
    for _ in range(2):
        voxhalo(*RESUME)
        assert inputs_in(table) == [f"result/{number}.nii" for number in (0, 1, 2, 0)]


def test_the_store_does_not_grow_with_each_run(voxhalo, tmp_path, right):
    store = tmp_path / ".report-scores.csv.rows"
    size = store.stat().st_size
    for _ in range(3):
        voxhalo(*SCORE)
    assert store.stat().st_size < 1.5 * size
