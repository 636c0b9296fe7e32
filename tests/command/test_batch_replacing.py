"""What a batch may replace: what is missing or empty, or what voxhalo wrote and nobody changed."""

import gzip
import itertools
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from cohorts import OUT, REPORT, assert_masks, column, make_scans, read_report, statuses, write_list
from conftest import PROGRAM, Command
from faults import FILES, STRIDE
from images import load

STEPS = ["batch", "--list", "list.csv", "--", "threshold", "--lower", "{low}"]
PLAIN = [*STEPS, *OUT, *REPORT]
RESUME = [*PLAIN, "--resume"]
# The words that write each kind of file, and one such file of input b.
KINDS = {
    "output": ([], "out/b.nii.gz"),
    "save": (["save", "more/{stem}.nii"], "more/b.nii"),
    "preview": (["--preview", "more/{stem}.png"], "more/b.png"),
    "header": (["save", "more/{stem}.img"], "more/b.hdr"),
    "voxels": (["save", "more/{stem}.hdr"], "more/b.img"),
    "slice": (["save", "more/{stem}/{k}.png"], "more/b/4.png"),
}


def set_lows(folder, low, b=None):
    rows = [["a.nii", low], ["b.nii", low if b is None else b]]
    write_list(folder / "list.csv", [["input", "low"], *rows])


def masks(scans, low):
    return {name[0]: each >= low for name, each in scans.items()}


@pytest.fixture
def scans(tmp_path):
    set_lows(tmp_path, 100)
    return make_scans(tmp_path, ["a.nii", "b.nii"])


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.csv"


@pytest.fixture
def faulty(tmp_path):
    program = PROGRAM.with_name("voxhalo_faulty")
    if not program.exists():
        pytest.skip("voxhalo_faulty is missing; build with -DVOXHALO_TESTS=ON")
    return Command(program, tmp_path)


def signalled(faulty, words, at, number):
    """Starts the batch, which gets that signal at that one of its calls on files."""
    return subprocess.Popen(
        faulty.line(*words, "--threads", 1),
        cwd=faulty.folder,
        env=os.environ | {"VOXHALO_FAULT": f"{FILES} {at} 0 {number:d}"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_corrected_file_is_replaced_only_with_overwrite(voxhalo, tmp_path, scans, report, kind):
    more, name = KINDS[kind]
    voxhalo(*PLAIN, *more)
    (tmp_path / name).write_bytes(b"corrected")
    reply = voxhalo.json(*RESUME, *more)
    assert statuses(reply) == 2 * ["skipped"]
    assert f"{name} has changed" in reply["items"][1]["notes"]
    assert column(report, "status") == ["ok", "changed"]
    for low, words in [(100, PLAIN), (120, RESUME), (120, RESUME), (120, PLAIN)]:
        set_lows(tmp_path, low)
        message = voxhalo(*words, *more, status=1).stderr
        assert f"{name} has changed" in message and "--overwrite" in message
        assert column(report, "status") == ["ok", "changed"]
    assert "is kept" in voxhalo(*STEPS, *OUT, *more, status=1).stderr
    assert (tmp_path / name).read_bytes() == b"corrected"
    if kind != "output":
        np.testing.assert_array_equal(load(tmp_path / "out/b.nii.gz"), scans["b.nii"] >= 100)
    assert statuses(voxhalo.json(*RESUME, *more, "--overwrite")) == ["skipped", "ok"]
    assert (tmp_path / name).read_bytes() != b"corrected"
    assert_masks(tmp_path / "out", masks(scans, 120))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loss", [os.unlink, lambda path: os.truncate(path, 0)])
def test_a_missing_or_empty_file_is_made_again(voxhalo, tmp_path, scans, kind, loss):
    more, name = KINDS[kind]
    voxhalo(*PLAIN, *more)
    written = (tmp_path / name).read_bytes()
    for low in (100, 120):
        loss(tmp_path / name)
        set_lows(tmp_path, 100, b=low)
        assert statuses(voxhalo.json(*RESUME, *more)) == ["skipped", "ok"]
        assert ((tmp_path / name).read_bytes() == written) == (low == 100 or kind == "header")


def test_resume_with_overwrite_undoes_corrections(voxhalo, tmp_path, scans):
    voxhalo(*PLAIN)
    (tmp_path / "out/b.nii.gz").write_bytes(b"corrected")
    reply = voxhalo.json(*RESUME, "--overwrite")
    assert statuses(reply) == ["skipped", "ok"]
    assert "out/b.nii.gz had changed" in reply["items"][1]["notes"]
    assert_masks(tmp_path / "out", masks(scans, 100))


def test_a_slice_copied_over_another_is_a_correction(voxhalo, tmp_path, scans, report):
    more = KINDS["slice"][0]
    voxhalo(*PLAIN, *more)
    shutil.copy(tmp_path / "more/b/3.png", tmp_path / "more/b/4.png")
    set_lows(tmp_path, 120)
    assert "more/b/4.png has changed" in voxhalo(*RESUME, *more, status=1).stderr


@pytest.mark.parametrize("cell", ["", "high", 100], ids=["empty", "wrong", "input gone"])
@pytest.mark.parametrize("words", [PLAIN, RESUME], ids=["plain", "resume"])
@pytest.mark.parametrize("is_corrected", [False, True])
def test_stamps_outlive_a_failed_row(voxhalo, tmp_path, scans, report, cell, words, is_corrected):
    voxhalo(*PLAIN)
    if is_corrected:
        (tmp_path / "out/b.nii.gz").write_bytes(b"corrected")
    set_lows(tmp_path, 100, b=cell)
    (tmp_path / "b.nii").rename(tmp_path / "away")
    voxhalo(*words, status=1)
    assert (column(report, "status"), column(report, "voxels")[1]) == (["ok", "failed"], "")
    (tmp_path / "away").rename(tmp_path / "b.nii")
    set_lows(tmp_path, 120)
    voxhalo(*words, status=int(is_corrected))
    if is_corrected:
        set_lows(tmp_path, 100)
        assert statuses(voxhalo.json(*RESUME)) == ["ok", "skipped"]
        assert (tmp_path / "out/b.nii.gz").read_bytes() == b"corrected"
    else:
        assert_masks(tmp_path / "out", masks(scans, 120))


def test_without_a_report_only_the_same_is_replaced(voxhalo, tmp_path, scans):
    voxhalo(*STEPS, *OUT)
    path = tmp_path / "out/a.nii.gz"
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes())))
    voxhalo(*STEPS, *OUT)
    set_lows(tmp_path, 120)
    assert voxhalo(*STEPS, *OUT, status=1).stderr.count("--overwrite") == 2
    assert statuses(voxhalo.json(*RESUME, status=1)) == 2 * ["failed"]
    assert_masks(tmp_path / "out", masks(scans, 100))
    assert voxhalo(*STEPS, *OUT, "--overwrite").stderr.count("--overwrite replaces it") == 2
    assert_masks(tmp_path / "out", masks(scans, 120))


@pytest.mark.parametrize(
    "copy",
    ["cp -r . ../copy", "mkdir ../copy; tar c . | tar xm -C ../copy"],
    ids=["cp", "tar"],
)
def test_a_copied_tree_resumes(tmp_path, copy):
    (tmp_path / "study").mkdir()
    scans = make_scans(tmp_path / "study", ["a.nii", "b.nii"])
    set_lows(tmp_path / "study", 100)
    more = [word for kind in ("preview", "header", "slice") for word in KINDS[kind][0]]
    Command(PROGRAM, tmp_path / "study")(*PLAIN, *more)
    subprocess.run(["bash", "-ec", copy], cwd=tmp_path / "study", check=True)
    moved = Command(PROGRAM, tmp_path / "copy")
    assert statuses(moved.json(*RESUME, *more)) == 2 * ["skipped"]
    assert column(tmp_path / "copy/report.csv", "status") == 2 * ["ok"]
    set_lows(tmp_path / "copy", 120)
    assert statuses(moved.json(*RESUME, *more)) == 2 * ["ok"]
    assert_masks(tmp_path / "copy/out", masks(scans, 120))


@pytest.mark.parametrize(
    ("number", "before", "after"),
    [(signal.SIGKILL, None, 120), (signal.SIGKILL, 100, 100), (signal.SIGTERM, 100, 140)],
)
def test_a_batch_that_is_stopped_anywhere_resumes(faulty, tmp_path, scans, number, before, after):
    more = KINDS["header"][0]
    for at in itertools.count(step=STRIDE):
        for folder in ("out", "more"):
            shutil.rmtree(tmp_path / folder, ignore_errors=True)
        (tmp_path / "report.csv").unlink(missing_ok=True)
        if before:
            set_lows(tmp_path, before)
            faulty(*PLAIN, *more)
        set_lows(tmp_path, 120)
        with signalled(faulty, [*RESUME, *more], at, number) as process:
            if process.wait() == 0:
                break
        set_lows(tmp_path, after)
        faulty(*RESUME, *more)
        assert column(tmp_path / "report.csv", "status") == ["ok", "ok"], at
        for stem, mask in masks(scans, after).items():
            for name in (f"out/{stem}.nii.gz", f"more/{stem}.img"):
                np.testing.assert_array_equal(load(tmp_path / name), mask)
        assert not list(tmp_path.glob(".voxhalo-report-*"))
    assert at > 20


@pytest.fixture
def paused(faulty, tmp_path, scans, report):
    """A batch with a new bound, which has done a and stands still while it writes b."""
    for at in itertools.count():
        set_lows(tmp_path, 100)
        faulty(*PLAIN)
        set_lows(tmp_path, 120)
        with signalled(faulty, RESUME, at, signal.SIGSTOP) as process:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            try:
                if len(read_report(report)) == 4 and list((tmp_path / "out").glob(".voxhalo-*")):
                    yield process
                    return
            finally:
                process.send_signal(signal.SIGCONT)
                process.wait()


def finish(process, status):
    process.send_signal(signal.SIGCONT)
    assert process.wait() == status
    return process.stderr.read()


def test_a_file_that_is_edited_while_the_batch_runs_is_kept(tmp_path, paused):
    (tmp_path / "out/b.nii.gz").write_bytes(b"corrected")
    assert "out/b.nii.gz has changed" in finish(paused, 1)
    assert (tmp_path / "out/b.nii.gz").read_bytes() == b"corrected"


def test_a_report_that_is_edited_while_the_batch_runs_is_kept(voxhalo, report, scans, paused):
    rows = [row | {"qc": "fine"} for row in read_report(report)]
    write_list(report, [rows[0], *(row.values() for row in rows)])
    assert "--resume to complete it" in finish(paused, 3)
    assert read_report(report) == rows
    voxhalo(*RESUME)
    assert (column(report, "status"), column(report, "qc")) == (2 * ["ok"], 2 * ["fine"])


def test_one_report_takes_one_batch_at_a_time(voxhalo, tmp_path, report, paused):
    (tmp_path / "link.csv").symlink_to(report)
    for more in (REPORT, ["--report", "link.csv", "--overwrite"]):
        assert "another batch" in voxhalo.fails(*STEPS, *more, status=3)
    finish(paused, 0)
    assert column(report, "status") == 2 * ["ok"]


@pytest.mark.parametrize(
    "content", [b"id,age\nP01,70\n", b"input,age\na.nii,70\n", b"PK\3\4", b"s\xe9ance"]
)
def test_another_file_is_no_report(voxhalo, scans, report, content):
    report.write_bytes(content)
    assert "also replaces outputs that were corrected" in voxhalo.fails(*PLAIN, status=3)
    voxhalo.fails(*RESUME, "--overwrite", status=3)
    assert report.read_bytes() == content
    voxhalo(*PLAIN, "--overwrite")
    assert column(report, "status") == 2 * ["ok"]


@pytest.mark.parametrize("name", ["qc", ""])
def test_added_columns_are_dropped_only_with_overwrite(voxhalo, scans, report, name):
    voxhalo(*PLAIN)
    lines = report.read_text().splitlines()
    edited = f"{lines[0]},{name}\n{lines[1]},fine\n{lines[2]},\n"
    report.write_text(edited)
    message = voxhalo.fails(*PLAIN, status=3)
    assert f'added column "{name}"; name another report' in message and "corrected" in message
    voxhalo(*RESUME)
    assert report.read_text() == edited
    voxhalo(*PLAIN, "--overwrite")
    assert "fine" not in report.read_text()


def test_rows_are_dropped_only_with_overwrite(voxhalo, scans, report):
    voxhalo("batch", *scans, "misspelt.nii", *REPORT, status=1)
    voxhalo("batch", *scans, *REPORT)
    assert "for b.nii, is of another input" in voxhalo.fails("batch", "a.nii", *REPORT, status=3)
    assert column(report, "input") == list(scans)
    voxhalo("batch", "a.nii", *REPORT, "--overwrite")
    assert column(report, "input") == ["a.nii"]


def test_what_is_typed_under_a_column_of_the_list_is_kept(voxhalo, tmp_path, scans, report):
    write_list(tmp_path / "list.csv", [["input", "low", "qc"], ["a.nii", 1], ["b.nii", 1, "todo"]])
    voxhalo(*PLAIN)
    rows = [row | {"qc": f"{row['input']} leaks"} for row in read_report(report)]
    write_list(report, [rows[0], *(row.values() for row in rows)])
    for words in (RESUME, RESUME, PLAIN):
        voxhalo(*words)
        assert column(report, "qc") == ["a.nii leaks", "todo"]
        assert column(report, "earlier_qc") == ["", "b.nii leaks"]


def test_the_report_is_synced_around_its_rename(faulty, tmp_path, scans):
    log = tmp_path / "calls"
    faulty(*STEPS, "--report", "new/report.csv", env=os.environ | {"VOXHALO_CALLS": str(log)})
    calls = [line.split() for line in log.read_text().splitlines()]
    folder = tmp_path.resolve() / "new"
    renames = [at for at, call in enumerate(calls) if call[0] == "rename"]
    assert calls[0] == ["fsync", str(folder.parent)] and len(renames) == 2
    for at in renames:
        assert (calls[at - 1], calls[at + 1]) == (["fsync", calls[at][1]], ["fsync", str(folder)])
    assert ["fsync", str(folder / "report.csv")] in calls[renames[0] : renames[1]]


def test_a_report_needs_no_locks_or_syncing_of_folders(faulty, scans, report):
    faulty(*PLAIN, env=os.environ | {"VOXHALO_LACKS": "locks,folder_sync"})
    assert column(report, "status") == 2 * ["ok"]
