"""How a batch shares memory, a GPU, and a cohort among machines."""

import os
import pty
import re
import subprocess

import pytest
from cohorts import (
    GROW,
    MASK,
    OUT,
    REPORT,
    assert_masks,
    column,
    grown,
    make_scans,
    seeded,
    write_list,
)
from conftest import ROOT
from images import load, noise, save


def peak_mib(voxhalo, *words):
    return voxhalo.peak_mib("batch", *words, "--device", "cpu")


def copies(folder, name, count):
    names = [f"{number}-{name}" for number in range(count)]
    for each in names:
        (folder / each).hardlink_to(folder / name)
    return names


def test_memory_is_bounded_with_large_files_among_small_ones(voxhalo, tmp_path):
    voxhalo("phantom", "--size", "256,256,200", "-o", "large.nii.gz")
    voxhalo("phantom", "--size", "64", "-o", "small.nii.gz")
    small, large = copies(tmp_path, "small.nii.gz", 40), copies(tmp_path, "large.nii.gz", 12)
    words = [*small[:20], *large, *small[20:], "--", "median", *MASK, "fill", *OUT, "--threads", 12]
    assert peak_mib(voxhalo, *words, "--memory", "200M") < 200 < peak_mib(voxhalo, *words)
    assert len(os.listdir(tmp_path / "out")) == 52


def test_memory_does_not_grow_with_the_cohort(voxhalo, tmp_path):
    voxhalo("phantom", "--size", "64", "-o", "small.nii.gz")
    names = copies(tmp_path, "small.nii.gz", 600)
    words = ["--", "median", *MASK, *REPORT, "--threads", 2]
    assert peak_mib(voxhalo, *names[:20], *words) + 3 > peak_mib(voxhalo, *names, *words)


def test_a_file_over_the_memory_runs_alone(voxhalo, tmp_path):
    scans = make_scans(tmp_path, ["a.nii", "b.nii"])
    done = voxhalo("batch", *scans, "--", *MASK, *OUT, "--memory", "1K")
    assert done.stderr.count("runs alone") == 2
    assert_masks(tmp_path / "out", {name[0]: each >= 100 for name, each in scans.items()})


def test_a_terminal_shows_the_time_left(voxhalo, tmp_path):
    make_scans(tmp_path, ["quick.nii"])
    save(tmp_path / "slow.nii", noise((256, 256, 128), "float32"))
    words = ["batch", "gone.nii", "quick.nii", "slow.nii", "--", "median", "--size", "21", *REPORT]
    screen, terminal = pty.openpty()
    command = [voxhalo.program, *words, "--threads", "1", "--device", "cpu"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 100)
        process.terminate()
    os.close(screen)
    assert re.search(rb"\r2 of 3, 1 failed, \d+:\d\d:\d\d left", shown)


@pytest.fixture(params=["simulated", "real"])
def on_gpu(request, voxhalo, tmp_path):
    """The command with a GPU, or with the stand-in for one."""
    if request.param == "real":
        request.getfixturevalue("gpu")
        return voxhalo
    return request.getfixturevalue("simulated")


def test_cuda_computes_every_item_on_the_gpu(on_gpu, tmp_path):
    scans = make_scans(tmp_path, [f"{number}.nii.gz" for number in range(24)])
    write_list(tmp_path / "list.csv", seeded(scans))
    options = ["--device", "cuda", "--threads", 6]
    on_gpu("batch", "--list", "list.csv", "--", *GROW, *OUT, *REPORT, *options)
    assert set(column(tmp_path / "report.csv", "device")) == {"cuda"}
    assert_masks(tmp_path / "out", {name[:-7]: grown(each) for name, each in scans.items()})


def test_an_item_over_its_share_of_the_gpu_gets_all_of_it(on_gpu, tmp_path):
    on_gpu("phantom", "--size", "96", "-o", "ct.nii")
    names = copies(tmp_path, "ct.nii", 8)
    steps = ["threshold", "--lower", 0, "distance"]
    options = ["--device", "cuda", "--threads", 8, "--gpu-memory", "24M"]
    done = on_gpu("batch", *names, "--", *steps, *OUT, *REPORT, *options)
    assert set(column(tmp_path / "report.csv", "device")) == {"cuda"}
    on_gpu("run", "ct.nii", *steps, "-o", "cpu.nii", "--device", "cpu")
    assert (load(tmp_path / "out/7-ct.nii.gz") == load(tmp_path / "cpu.nii")).all()
    for peak, left in re.findall(r"peak (\d+), left (\d+)", done.stderr):
        assert 0 < int(peak) <= 24 << 20
        assert int(left) == 0


@pytest.mark.parametrize(
    ("count", "options"), [(150, []), (30, ["--simd", "scalar"])], ids=["simd", "scalar"]
)
def test_auto_starts_the_gpu_for_a_cohort_but_not_for_one_of_its_files(
    simulated, tmp_path, count, options
):
    simulated("phantom", "--size", "64", "-o", "ct.nii")
    names = copies(tmp_path, "ct.nii", count)
    words = ["--", "median", "--size", 9, *REPORT, "--threads", 1, *options]
    assert "peak 0," in simulated("batch", *names[:2], *words).stderr
    assert "peak 0," not in simulated("batch", *names, *words).stderr
    assert column(tmp_path / "report.csv", "device")[-1] == "cuda"


def test_auto_needs_no_gpu(voxhalo, tmp_path, no_gpu):
    voxhalo("phantom", "--size", "64", "-o", "ct.nii")
    names = copies(tmp_path, "ct.nii", 150)
    assert voxhalo("batch", *names, "--", "median", "--size", 9, *REPORT).stderr == ""
    assert set(column(tmp_path / "report.csv", "device")) == {"cpu"}


@pytest.mark.parametrize("shards", [1, 3, 9])
def test_shards_take_each_input_once(voxhalo, tmp_path, shards):
    scans = make_scans(tmp_path, [f"s{number}.nii" for number in range(7)])
    for shard in range(1, shards + 1):
        words = ["-o", "out/{row}.nii.gz", "--report", "r/{shard}.csv"]
        voxhalo("batch", *scans, "--", *MASK, *words, "--shard", f"{shard}/{shards}")
        assert column(tmp_path / f"r/{shard}.csv", "input") == list(scans)[shard - 1 :: shards]
    assert_masks(tmp_path / "out", {n + 1: each >= 100 for n, each in enumerate(scans.values())})


@pytest.mark.parametrize("shard", ["0/4", "5/4", "1/0", "-1/4", "2", "1/2/3", "/2", "1.5/2"])
def test_a_shard_counts_from_1(voxhalo, shard):
    assert "from 1 to N" in voxhalo.fails("batch", "a.nii", *OUT, "--shard", shard, status=2)


def test_shards_do_not_share_a_report(voxhalo):
    assert "{shard}" in voxhalo.fails("batch", "a.nii", *REPORT, "--shard", "1/2", status=2)


@pytest.mark.parametrize("first", [0, 1])
def test_the_slurm_array_example(voxhalo, tmp_path, chest, first):
    names = copies(tmp_path, chest, 7)
    write_list(tmp_path / "list.csv", [["input"], *([name] for name in names)])
    array = {"PATH": f"{voxhalo.program.parent}:{os.environ['PATH']}"}

    def submit(numbers=range(3)):
        array["SLURM_ARRAY_TASK_MIN"] = str(first + numbers[0])
        array["SLURM_ARRAY_TASK_COUNT"] = str(len(numbers))
        tasks = [
            subprocess.Popen(
                [ROOT / "examples/slurm_array.sh", "list.csv", "my results"],
                cwd=tmp_path,
                env=os.environ | array | {"SLURM_ARRAY_TASK_ID": str(first + task)},
                stdout=subprocess.PIPE,
                text=True,
            )
            for task in numbers
        ]
        printed = "".join(task.communicate()[0] for task in tasks)
        assert [task.returncode for task in tasks] == len(numbers) * [0]
        return printed

    assert submit().count("0 skipped") == 3
    voxhalo("run", chest, "recipe", "lungs", "-o", "lungs.nii.gz")
    lungs = load(tmp_path / "lungs.nii.gz")
    assert lungs.any()
    for name in names:
        assert (load(tmp_path / f"my results/{name[:-7]}_lungs.nii.gz") == lungs).all()
    assert submit().count("0 ok") == 3
    (tmp_path / f"my results/{names[1 + first][:-7]}_lungs.nii.gz").unlink()
    assert "1 ok, 0 failed, 1 skipped" in submit([2])
    assert all(path.suffix in (".csv", ".gz") for path in (tmp_path / "my results").iterdir())
    assert "0 ok, 0 failed, 3 skipped" in submit([1 - first])
    reports = (tmp_path / "my results").glob("report-*.csv")
    assert sorted(name for path in reports for name in column(path, "input")) == names


@pytest.mark.parametrize(
    ("sizes", "advice"), [([], b"an array from 0 or 1"), ([1, 8], b"move one set")]
)
def test_a_slurm_task_does_not_guess_the_number_of_shards(tmp_path, sizes, advice):
    for size in sizes:
        (tmp_path / f"report-1-of-{size}.csv").touch()
    array = {f"SLURM_ARRAY_TASK_{name}": "3" for name in ("ID", "MIN")}
    line = [ROOT / "examples/slurm_array.sh", "list.csv", "."]
    done = subprocess.run(line, cwd=tmp_path, env=os.environ | array, capture_output=True)
    assert done.returncode == 2 and advice in done.stderr
