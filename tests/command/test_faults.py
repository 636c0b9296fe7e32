"""Each allocation and each call on a file fails in turn, or is where a signal comes."""

import json
import os
import re
import signal
import subprocess

import pytest
from conftest import PROGRAM, Command
from faults import FILES, MEMORY, STRIDE, UNREPEATABLE, Trial
from images import AFFINE, blobs, save

STEP = int(os.environ.get("VOXHALO_FAULT_STEP", 7))
BATCH = "batch --list list.csv --report out/r.csv -- threshold --lower {low} -o out/{stem}.nii.gz"
LINES = [
    "run in.nii.gz binarize label -o out/a.nii --preview out/a.png",
    "run in.nii.gz median save out/a.hdr threshold --method otsu -o out/a.nii",
    "run in.nii.gz recipe steps.txt -o out/new/{k}.png --json",
    "run mask.nii mesh out/a.stl --smooth 1 mesh out/new/{label}.ply",
    "info in.nii.gz --at 1,1,1 --json",
    "stats mask.nii --image in.nii.gz",
    "stats mask.nii --json",
    "compare mask.nii other.nii --json",
    "run mask.nii stats compare other.nii --table out/t.txt",
    "view in.nii.gz --mask mask.nii -o out/a.png",
    "phantom --size 8 -o out/a.nii --truth out/b.nii.gz",
    "check in.nii.gz threshold --method otsu --against scalar",
    BATCH + " --json --overwrite",
    BATCH + " --resume",
]
# Those with `own` replace their input.
WRITES = [
    "run in.nii.gz -o out/a.nii",
    "run out/own.nii.gz binarize label -o out/own.nii.gz",
    "run out/own.hdr gaussian --sigma 1 -o out/own.hdr",
    "run out/own.png median -o out/own.png",
    "run out/own median -o out/own/{k}.png",
    "run mask.nii mesh out/a.stl mesh out/{label}.ply",
    BATCH + " --overwrite",
]


@pytest.fixture
def faulty(voxhalo, tmp_path):
    program = PROGRAM.with_name("voxhalo_faulty")
    if not program.exists():
        pytest.skip("voxhalo_faulty is missing; build with -DVOXHALO_TESTS=ON")
    voxels = blobs((9, 8, 3), "uint8")
    save(tmp_path / "in.nii.gz", voxels, AFFINE)
    save(tmp_path / "mask.nii", (voxels > 100).astype("uint8"), AFFINE)
    save(tmp_path / "other.nii", (voxels > 120).astype("uint8"), AFFINE)
    (tmp_path / "steps.txt").write_text("threshold --lower 100\nlabel\n")
    (tmp_path / "list.csv").write_text("input,low\nin.nii.gz,100\nmask.nii,1\n")
    (tmp_path / "out").mkdir()
    return Command(program, tmp_path)


def trial_of(faulty, line):
    """Gives the line earlier outputs to replace."""
    out = faulty.folder / "out"
    if "--resume" in line:
        faulty(*line.split())
        (out / "mask.nii.gz").unlink()
    elif "batch" in line:
        (out / "in.nii.gz").write_text("earlier")
    elif "own.png" in line:
        save(faulty.folder / "flat.nii", blobs((9, 8), "uint8"))
        faulty("run", "flat.nii", "-o", "out/own.png")
    elif "own" in line:
        faulty("run", "in.nii.gz", "-o", line.split()[-1])
    for name in re.findall(r"out/(a\.\w+)", line):
        (out / name).write_text("earlier")
    return Trial(faulty, line + ("" if line.startswith("info") else " --threads 2"))


def without_times(members):
    return {name: value for name, value in members.items() if not UNREPEATABLE.search(name)}


def results(done):
    if "--json" in done.args:
        return json.loads(done.stdout, object_hook=without_times)
    return sorted(re.sub(r" +\d+\.\d{3}\b| in [\d.]+ s", "", done.stdout).splitlines())


def assert_each_file_is_whole(trial, done, files):
    """As it was or as it should be. A report holds only true rows, and loses no finished one."""
    assert trial.before.keys() <= files.keys(), done.when
    for name, found in files.items():
        if not name.endswith(".csv"):
            assert found in (trial.before.get(name), trial.right.files.get(name)), (name, done.when)
            continue
        finished = [row for row in found if row["status"] == "ok"]
        for row in finished:
            output = row["output"].removeprefix("out/")
            assert row in trial.right.files[name], done.when
            assert row in trial.before.get(name, []) or files[output] == trial.right.files[output]
        for row in trial.before.get(name, []):
            if row["output"].removeprefix("out/") in trial.before:
                assert row["fingerprint"] in [kept["fingerprint"] for kept in found], done.when


def assert_all_or_none(trial, done):
    if "batch" in done.args:
        assert_each_file_is_whole(trial, done, done.files)
    else:
        assert done.files in (trial.before, trial.right.files), done.when


@pytest.mark.parametrize("lasts", [False, True], ids=["once", "lasting"])
@pytest.mark.parametrize("kind", [MEMORY, FILES], ids=["memory", "files"])
@pytest.mark.parametrize("line", LINES)
def test_a_fault_is_an_error_or_changes_nothing(faulty, line, kind, lasts):
    trial = trial_of(faulty, line)
    status, cause = (4, "memory") if kind == MEMORY else (3, "cannot|Too many open files")
    # Pictures are slow to draw, and the library's tests fail each of their allocations.
    # A batch makes thousands, most of them for single letters of JSON.
    step = STEP if kind == MEMORY and ("a.png" in line or "batch" in line) else 1
    # After the first, a lasting lack of memory mostly meets the same code that cleans up.
    step *= 3 if kind == MEMORY and lasts and STRIDE == 1 else STRIDE
    for done in trial.each(kind, step, lasts=lasts):
        assert done.held is not None and done.held <= trial.right.held, done.when
        if done.returncode == 0:
            assert done.files == trial.right.files, done.when
            assert results(done) == results(trial.right), done.when
            continue
        assert done.returncode in ([status, 1] if "batch" in line else [status]), done.when
        assert re.search(f"error: .*({cause})", done.stderr), done.when
        if "--json" in line and kind == MEMORY and done.returncode == status:
            assert results(done)["exit_status"] == status, done.when
        if lasts and "could not be put back" in done.stderr:
            assert all(earlier in done.files.values() for earlier in trial.before.values())
        else:
            assert_all_or_none(trial, done)
        if "--json" not in line and "batch" not in line and "standard output" not in done.stderr:
            if "the outputs are new" in done.stderr:
                assert done.files == trial.right.files, done.when
            else:
                assert done.files == trial.before or "put back" in done.stderr, done.when


@pytest.mark.parametrize("line", ["stats mask.nii", "stats mask.nii --json"])
def test_results_that_are_lost_at_closing_are_an_error(faulty, line):
    (done,) = (done for done in trial_of(faulty, line).each(FILES) if done.call == "close")
    assert done.returncode == 3 and "standard output: Disk quota" in done.stderr, done.when


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("line", WRITES)
def test_a_signal_during_a_write_leaves_all_outputs_or_none(faulty, line, number):
    trial = trial_of(faulty, line)
    spared = 0
    for done in trial.each(FILES, STRIDE, number=number):
        assert done.returncode == -number and "error" not in done.stderr, done.when
        assert_all_or_none(trial, done)
        spared += done.files == trial.before
    assert spared > 0


@pytest.mark.parametrize("line", WRITES)
def test_a_kill_during_a_write_loses_no_earlier_file(faulty, line):
    trial = trial_of(faulty, line)
    for done in trial.each(FILES, number=signal.SIGKILL):
        assert done.returncode == -signal.SIGKILL, done.when
        shown = {name: found for name, found in done.files.items() if ".voxhalo-" not in name}
        assert_each_file_is_whole(trial, done, shown)
        if "batch" in line or shown == trial.right.files:
            continue
        for name, earlier in trial.before.items():
            ending = "-was-" + name.split("/")[-1]
            backups = [found for kept, found in done.files.items() if kept.endswith(ending)]
            assert earlier in [shown[name], *backups], done.when


def test_messages_for_a_closed_stream_reach_no_file(faulty, tmp_path):
    """A kill shows the report as it is while the batch runs."""
    words = "batch gone.nii mask.nii --report out/r.csv --jobs 1 -- invert -o out/{stem}.nii"
    report = tmp_path / "out/r.csv"
    for at in range(100):
        done = subprocess.run(
            faulty.line(*words.split()),
            cwd=tmp_path,
            env={**os.environ, "VOXHALO_FAULT": f"{FILES} {at} 0 {signal.SIGKILL:d}"},
            preexec_fn=lambda: os.close(2),
        )
        assert not report.exists() or "voxhalo:" not in report.read_text()
        if done.returncode != -signal.SIGKILL:
            break
    assert done.returncode == 1
