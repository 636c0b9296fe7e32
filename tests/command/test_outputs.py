"""Outputs do not overwrite each other, reach the disk, and are kept apart from other runs'."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, Command
from faults import FILES, files_in
from images import load, save

GROUPS = ["out/a.hdr", "out/{k}.png"]
OUTPUTS = ["out/a.nii.gz", *GROUPS]


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    for name, slices, value in ("old", 3, 1), ("new", 3, 2), ("third", 3, 3), ("long", 12, 4):
        save(tmp_path / f"{name}.nii", np.full((2, 2, slices), value, "uint8"))
    (tmp_path / "out").mkdir()


@pytest.fixture
def faulty(tmp_path):
    program = PROGRAM.with_name("voxhalo_faulty")
    if not program.exists():
        pytest.skip("voxhalo_faulty is missing; build with -DVOXHALO_TESTS=ON")
    return Command(program, tmp_path)


def hidden(command):
    return sorted(path.name for path in command.folder.rglob(".voxhalo-*"))


def as_input(output):
    return output.removesuffix("/{k}.png")


def values_of(command, output):
    command("run", as_input(output), "-o", "read.nii")
    return np.unique(load(command.folder / "read.nii")).tolist()


def start(command, *words, **environment):
    return subprocess.Popen(
        command.line(*words),
        cwd=command.folder,
        env={**os.environ, **environment},
        stderr=subprocess.PIPE,
        text=True,
    )


def kill_at(faulty, at, *words, **environment):
    """Whether the run got as far as that call on a file."""
    fault = f"{FILES} {at} 0 {signal.SIGKILL:d}"
    run = start(faulty, *words, "--threads", 1, VOXHALO_FAULT=fault, **environment)
    run.communicate()
    return run.returncode == -signal.SIGKILL


@contextlib.contextmanager
def stopped_at(faulty, at, *words, **environment):
    """A run that is stopped at that call on a file, and must then succeed; None if it has fewer."""
    fault = f"{FILES} {at} 0 {signal.SIGSTOP:d}"
    with start(faulty, *words, "--threads", 1, VOXHALO_FAULT=fault, **environment) as run:
        state = os.waitid(os.P_PID, run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        try:
            yield run if state.si_code == os.CLD_STOPPED else None
        finally:
            run.send_signal(signal.SIGCONT)
        message = run.communicate()[1]
        run.failure = message if run.returncode else ""


def is_renaming(faulty):
    return any(path.stat().st_size for path in faulty.folder.rglob("*-replacing"))


@contextlib.contextmanager
def stopped_while_renaming(faulty, source, output, **environment):
    """After the first of several files has its name."""
    seen = False
    for at in range(200):
        faulty("run", "old.nii", "-o", output)
        with stopped_at(faulty, at, "run", source, "-o", output, **environment) as run:
            assert run
            found, seen = seen, is_renaming(faulty)
            if found:
                yield
        assert run.failure == ""
        if found:
            return


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("out/{k}.png", "out/0.png"),
        ("out/{k}.png", "out/../out/2.png"),
        ("out/{k}.png", "folder_link/1.png"),
        ("out/{k}.png", "slice_link.png"),
        ("out/{k}.png", "out/1{k}.png"),
        ("out/{k}_{k}.png", "out/1_{k}.png"),
        ("fresh/{k}.png", "./fresh//{k}.png"),
        ("out/a.hdr", "folder_link/a.img"),
        ("out/a.hdr", "half_link.nii"),
        ("out/a.nii", "file_link.nii"),
    ],
)
def test_outputs_that_collide_are_refused_before_reading(voxhalo, tmp_path, first, second):
    links = {"folder_link": "out", "slice_link.png": "out/1.png", "half_link.nii": "out/a.img"}
    for link, target in {**links, "file_link.nii": "out/a.nii"}.items():
        (tmp_path / link).symlink_to(target)
    for a, b in itertools.permutations([first, second]):
        assert "would be lost" in voxhalo.fails("run", "missing.nii", "save", a, "-o", b, status=2)


def test_slices_that_lead_to_one_file_are_refused(voxhalo, tmp_path):
    (tmp_path / "out/2.png").symlink_to("0.png")
    assert "would be lost" in voxhalo.fails("run", "new.nii", "-o", "out/{k}.png", status=2)


def test_other_series_may_share_a_folder(voxhalo, tmp_path):
    voxhalo(
        "run", "long.nii", "save", "out/a{k}.png", "-o", "out/b{k}.png", "--preview", "out/a.png"
    )
    voxhalo("run", "new.nii", "-o", "out/{k}.png")
    assert len(files_in(tmp_path / "out")) == 12 + 12 + 1 + 3


def test_a_slice_that_is_yet_to_be_replaced_is_no_argument(voxhalo):
    words = ["save", "out/{k}.png", "mask", "out/0.png", "-o", "a.nii"]
    assert "@name" in voxhalo.fails("run", "missing.nii", *words, status=2)


@pytest.mark.parametrize("name", ["s3.png", "s7.png", "s01.png", "S1.PNG"])
def test_slices_do_not_join_those_of_another_volume(voxhalo, tmp_path, name):
    (tmp_path / "out" / name).write_text("earlier")
    assert f"out/{name}: " in voxhalo.fails("run", "new.nii", "-o", "out/s{k}.png", status=3)


def test_a_replaced_file_keeps_its_group(voxhalo, tmp_path):
    others = {1} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not others:
        pytest.skip("the user is in only one group")
    os.chown(tmp_path / "old.nii", -1, min(others))
    voxhalo("run", "new.nii", "-o", "old.nii")
    assert (tmp_path / "old.nii").stat().st_gid == min(others)


def test_slices_replace_as_many_or_fewer(voxhalo):
    for source in "old.nii", "new.nii", "long.nii":
        voxhalo("run", source, "-o", "out/{k}.png")
    assert "remove the old" in voxhalo.fails("run", "new.nii", "-o", "out/{k}.png", status=3)
    assert values_of(voxhalo, "out") == [4]


@pytest.mark.parametrize(
    ("outputs", "folders"),
    [
        ("-o new.nii", ["."]),
        ("save out/a.hdr save out/b.nii.gz -o c.nii --preview out/p.png", [".", "out"]),
        ("-o out/fresh/{k}.png", ["out", "out/fresh"]),
        ("-o link.nii", ["out"]),
    ],
)
def test_files_are_synced_before_any_rename_and_folders_after(faulty, tmp_path, outputs, folders):
    (tmp_path / "link.nii").symlink_to("out/a.nii")
    faulty("run", "new.nii", *outputs.split(), env={**os.environ, "VOXHALO_CALLS": "calls"})
    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    (_, before), (_, renames), (_, after) = (
        (name, sorted((tmp_path / call[1]).resolve() for call in group))
        for name, group in itertools.groupby(calls, lambda call: call[0])
    )
    assert before == renames
    assert after == [(tmp_path / folder).resolve() for folder in folders]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("lack", ["locks", "links", "folder_sync"])
def test_a_simpler_file_system_will_do(faulty, lack, output):
    for source in "old.nii", "new.nii":
        faulty("run", source, "-o", output, env={**os.environ, "VOXHALO_LACKS": lack})
    assert (values_of(faulty, output), hidden(faulty)) == ([2], [])


@pytest.mark.parametrize("lack", ["", "links"])
@pytest.mark.parametrize("output", OUTPUTS)
def test_the_next_run_removes_what_a_killed_one_left(faulty, tmp_path, output, lack):
    faulty("run", "old.nii", "-o", output)
    before, left = files_in(tmp_path / "out"), 0
    for at in itertools.count():
        if not kill_at(faulty, at, "run", "new.nii", "-o", output, VOXHALO_LACKS=lack):
            break
        assert all((tmp_path / "out" / name).stat().st_size > 0 for name in before)
        left += bool(hidden(faulty))
        faulty("run", "old.nii", "-o", output)
        assert files_in(tmp_path / "out") == before
    assert left > 0


@pytest.mark.parametrize("output", GROUPS)
def test_a_replacement_that_was_cut_off_is_refused_and_can_be_undone(faulty, tmp_path, output):
    line = ["run", as_input(output), "median", "rescale", "--offset", 1, "-o", output]
    for at in range(200):
        faulty("run", "old.nii", "-o", output)
        assert kill_at(faulty, at, *line)
        if is_renaming(faulty):
            break
    faulty("run", "old.nii", "-o", output)
    assert kill_at(faulty, at + 1, *line)
    message = faulty.fails(*line, status=3)

    # Nor does a run that fails before it has replaced them take the only copies.
    backups = sorted(tmp_path.glob("out/*-was-*"))
    fault = {**os.environ, "VOXHALO_FAULT": f"{FILES} 12 1 0"}
    faulty("run", "new.nii", "-o", output, env=fault, status=3)
    assert backups and sorted(tmp_path.glob("out/*-was-*")) == backups

    for backup in backups:
        backup.rename(backup.with_name(backup.name.split("-was-")[1]))
    (tmp_path / re.search(r"delete (\S+)", message)[1]).unlink()
    assert values_of(faulty, output) == [1]
    faulty(*line)
    assert (values_of(faulty, output), hidden(faulty)) == ([2], [])


@pytest.mark.parametrize(("kills", "lack"), [(1, ""), (1, "links"), (2, "")])
@pytest.mark.parametrize("has_old", [False, True])
@pytest.mark.parametrize("output", GROUPS)
def test_the_documented_recovery_gives_the_old_state(
    faulty, tmp_path, output, has_old, kills, lack
):
    manual = (Path(__file__).parents[2] / "docs/outputs.md").read_text()
    recovery, out = re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1], tmp_path / "out"
    save(tmp_path / "five.nii", np.full((2, 2, 5), 5, "uint8"))
    line, recovered = ["run", "five.nii", "-o", output], 0
    for at in itertools.count():
        shutil.rmtree(out)
        out.mkdir()
        if has_old:
            faulty("run", "old.nii", "-o", output)
        before = files_in(out)
        if not kill_at(faulty, at, *line, VOXHALO_LACKS=lack):
            break
        if kills > 1 and is_renaming(faulty):
            kill_at(faulty, at, *line)
        if is_renaming(faulty):
            subprocess.run(["sh", "-c", recovery], cwd=out, check=True)
            assert files_in(out) == before, at
            recovered += 1
    assert recovered > 1


@pytest.mark.parametrize("lack", ["", "locks"])
@pytest.mark.parametrize("output", OUTPUTS)
def test_a_live_run_keeps_its_files(faulty, output, lack):
    tried = 0
    for at in itertools.count():
        with stopped_at(faulty, at, "run", "new.nii", "-o", output, VOXHALO_LACKS=lack) as run:
            files = hidden(faulty)
            if not run or any(name.endswith("-replacing") for name in files):
                break
            faulty("run", "third.nii", "-o", output, env={**os.environ, "VOXHALO_LACKS": lack})
            tried += len(files) > 1
        assert (run.failure, values_of(faulty, output), hidden(faulty)) == ("", [2], [])
    assert tried > 0


def test_a_run_does_not_join_slices_that_came_while_it_worked(faulty):
    for at in range(200):
        with stopped_at(faulty, at, "run", "new.nii", "-o", f"out/{at}/{{k}}.png") as run:
            if is_writing := len(hidden(faulty)) > 1:
                faulty("run", "long.nii", "-o", f"out/{at}/{{k}}.png")
        if is_writing:
            break
    assert "another volume" in run.failure
    assert (values_of(faulty, f"out/{at}"), hidden(faulty)) == ([4], [])


@pytest.mark.parametrize("lack", ["", "locks"])
@pytest.mark.parametrize("output", GROUPS)
def test_writers_wait_for_a_run_that_is_renaming(faulty, output, lack):
    with stopped_while_renaming(faulty, "new.nii", output, VOXHALO_LACKS=lack):
        sources = ("third.nii", "long.nii")
        runs = [start(faulty, "run", name, "-o", output, VOXHALO_LACKS=lack) for name in sources]
        writer, cancelled = runs
        for run in runs:
            assert "waiting for another run" in run.stderr.readline()
        cancelled.terminate()
        assert cancelled.wait(60) == -signal.SIGTERM
    for run in runs:
        run.communicate()
    assert writer.returncode == 0
    assert (values_of(faulty, output), hidden(faulty)) == ([3], [])


@pytest.mark.parametrize("lack", ["", "locks"])
@pytest.mark.parametrize("output", GROUPS)
def test_a_reader_waits_for_a_run_that_is_renaming(faulty, tmp_path, output, lack):
    with stopped_while_renaming(faulty, "new.nii", output, VOXHALO_LACKS=lack):
        reader = start(faulty, "run", as_input(output), "-o", "seen.nii", VOXHALO_LACKS=lack)
        with pytest.raises(subprocess.TimeoutExpired):
            reader.wait(0.5)
    message = reader.communicate()[1]
    assert reader.returncode == 0, message
    assert (np.unique(load(tmp_path / "seen.nii")).tolist(), hidden(faulty)) == ([2], [])


def test_slices_that_are_replaced_while_they_are_read_are_not_mixed(faulty, tmp_path):
    for at in itertools.count():
        faulty("run", "old.nii", "-o", "out/{k}.png")
        with stopped_at(faulty, at, "run", "out", "-o", "seen.nii") as run:
            if not run:
                break
            faulty("run", "new.nii", "-o", "out/{k}.png")
        assert run.failure == ""
        assert np.unique(load(tmp_path / "seen.nii")).tolist() in ([1], [2])
    assert at > 6


def test_a_pair_that_is_replaced_while_it_is_read_is_not_mixed(faulty, tmp_path):
    save(tmp_path / "wide.nii", np.full((2, 2, 3), 300, "int16"))
    for at in itertools.count():
        faulty("run", "old.nii", "-o", "out/a.hdr")
        with stopped_at(faulty, at, "run", "out/a.hdr", "-o", "seen.nii") as run:
            if not run:
                break
            faulty("run", "wide.nii", "-o", "out/a.hdr")
        if run.failure:
            assert "was replaced while it was read" in run.failure
        else:
            assert np.unique(load(tmp_path / "seen.nii")).tolist() in ([1], [300])
    assert at > 2


def test_a_failed_sync_while_a_large_file_is_written_fails_the_run(faulty):
    save(faulty.folder / "large.nii", np.ones((256, 256, 160), "uint8"))
    line = ["run", "large.nii", "-o", "out/a.nii", "--threads", 2]
    lacking = {**os.environ, "VOXHALO_LACKS": "early_sync"}
    assert "Input/output error" in faulty.fails(*line, status=3, env=lacking)
    faulty(*line)
    assert load(faulty.folder / "out/a.nii").all()


def test_a_hard_link_is_another_file_since_replacing_one_leaves_the_other(voxhalo, tmp_path):
    (tmp_path / "twin.nii").hardlink_to(tmp_path / "old.nii")
    voxhalo("run", "new.nii", "save", "twin.nii", "load", "old.nii", "-o", "loaded.nii")
    assert (values_of(voxhalo, "twin.nii"), values_of(voxhalo, "loaded.nii")) == ([2], [1])
