"""Disks, memory and standard output that really run out."""

import functools
import itertools
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from faults import files_in
from images import noise, save

PAGE, MIB = resource.getpagesize(), 2**20
OUTPUTS = ["a.nii", "a.nii.gz", "a.hdr", "a.png", "a/{k}.png"]


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs in a mount namespace of its own: its path from outside, and the words to enter it."""
    (tmp_path / "disk").mkdir()
    script = f"mount -t tmpfs -o size={64 * PAGE} none disk && cd disk && echo ready && read _"
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("a small disk needs unshare and nsenter")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script], cwd=tmp_path, **pipes) as holder:
        if holder.stdout.readline() != b"ready\n":
            pytest.skip(f"no tmpfs may be mounted here: {holder.stderr.read().decode()}")
        enter = ["nsenter", f"--target={holder.pid}", "-U", "-m", "-w", "--preserve-credentials"]
        yield Path(f"/proc/{holder.pid}/cwd"), enter


def fill(disk, free_pages):
    (disk / "filler").write_bytes(b"")
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free_pages * PAGE))


def write_earlier(voxhalo, folder, name):
    """Returns the words that replace the file, which is also their input."""
    save(voxhalo.folder / "in.nii", noise((90, 90, 1 if name == "a.png" else 3), "uint8"))
    voxhalo("run", "in.nii", "-o", folder / name)
    return ["run", name.removesuffix("/{k}.png"), "median", "--size", "3,1,1", "-o", name]


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_full_disk_spares_an_input_that_is_also_the_output(voxhalo, small_disk, name):
    disk, enter = small_disk
    (disk / "out").mkdir()
    line = voxhalo.line(*write_earlier(voxhalo, disk / "out", name))
    before = files_in(disk / "out")
    for free_pages in itertools.count():
        fill(disk, free_pages)
        done = subprocess.run([*enter, "env", "-C", "out", *line], capture_output=True, text=True)
        if done.returncode == 0:
            break
        assert done.returncode == 3 and "No space left" in done.stderr, done.stderr
        assert files_in(disk / "out") == before
    after = files_in(disk / "out")
    assert free_pages > 0 and after.keys() == before.keys() and after != before


def test_a_batch_on_a_full_disk_keeps_earlier_outputs(voxhalo, small_disk):
    disk, enter = small_disk
    for number in range(2):
        save(disk / f"{number}.nii", noise((90, 90, 1), "uint8", number))
    batch = [*enter, *voxhalo.line("batch", "0.nii", "1.nii", "--report", "out/r.csv", "--")]
    subprocess.run([*batch, "binarize", "-o", "out/{stem}.nii"], check=True)
    before, seen = files_in(disk / "out"), []
    for free_pages in itertools.count():
        fill(disk, free_pages)
        steps = ["median", "-o", "out/{stem}.nii", "--overwrite"]
        done = subprocess.run([*batch, *steps], capture_output=True)
        seen.append(files_in(disk / "out"))
        if done.returncode == 0:
            break
        assert done.returncode in (1, 3) and b"No space left" in done.stderr, done.stderr
    assert free_pages > 1
    for files in seen:
        assert files.keys() == before.keys()
        assert all(files[name] in (before[name], seen[-1][name]) for name in ("0.nii", "1.nii"))


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_file_size_limit_spares_it_too(voxhalo, tmp_path, name):
    words = write_earlier(voxhalo, tmp_path, name)
    before = files_in(tmp_path)
    for size in 0, 100, 5000:
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        assert "File too large" in voxhalo.fails(*words, status=3, preexec_fn=limit)
        assert files_in(tmp_path) == before


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
@pytest.mark.parametrize("line", ["info in.nii", "stats in.nii", "compare in.nii in.nii"])
def test_results_that_nobody_takes_are_a_failure(voxhalo, tmp_path, line, form):
    save(tmp_path / "in.nii", noise((9, 8, 7), "uint8"))

    def status(**stream):
        words = voxhalo.line(*line.split(), *form)
        return subprocess.run(words, cwd=tmp_path, stderr=subprocess.DEVNULL, **stream).returncode

    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as broken, open("/dev/full", "w") as full:
        assert status(stdout=broken) == -signal.SIGPIPE
        assert status(stdout=full) == 3
    assert status(preexec_fn=lambda: os.close(1)) == 3


@pytest.mark.parametrize(
    "line",
    [
        "run in.nii.gz gaussian --sigma 1 threshold --lower 100 distance -o out/a.nii.gz",
        "run in.nii.gz median -o out/{k}.png --preview out/view.png --json",
        "batch in.nii.gz --report out/r.csv -- threshold --lower 200 label -o out/{stem}.nii",
    ],
)
def test_too_little_memory_is_an_error(voxhalo, tmp_path, no_gpu, line):
    save(tmp_path / "in.nii.gz", noise((512, 512, 6), "uint8"))
    out = tmp_path / "out"

    def run(mib, *words):
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        return subprocess.run(
            voxhalo.under("prlimit", f"--as={mib * MIB}").line(*words),
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    words = [*line.split(), "--device", "cpu", "--threads", 2]
    if "batch" in line:
        words += ["--memory", "1G"]  # The default follows the limit, and the report would note it.
    assert run(2**20, *words).returncode == 0
    right = files_in(out)
    least = next(mib for mib in range(4, 1000, 2) if run(mib, "--version").returncode == 0)
    statuses = []
    while statuses.count(0) < 3:
        done = run(least + 2 * len(statuses), *words)
        statuses.append(done.returncode)
        if done.returncode == 0:
            assert files_in(out) == right
        else:
            assert done.returncode in ((1, 4) if "batch" in line else (4,)), done.stderr
            assert "memory" in done.stderr and files_in(out).keys() <= {"r.csv"}
    assert statuses[0] != 0
