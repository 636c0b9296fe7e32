"""Files that are large enough to be worked on while they are read."""

import gzip
import json
import os
import signal
import subprocess
import time

import nibabel as nib
import numpy as np
import pytest
from images import assert_mask, load, noise, save
from numpy.testing import assert_array_equal
from scipy import ndimage

SHAPE = (251, 130, 140)
TWO_THREADS = ["--threads", "2"]


@pytest.fixture(scope="module")
def voxels():
    return noise(SHAPE) // 16


@pytest.fixture(scope="module")
def scan(voxels, tmp_path_factory):
    path = tmp_path_factory.mktemp("scan") / "in.nii.gz"
    save(path, voxels)
    return path


@pytest.mark.parametrize("threads", [1, 2])
def test_steps_on_slabs_agree_with_scipy(voxhalo, tmp_path, scan, voxels, threads):
    chain = "median --size 1,3,3 save smooth.nii threshold --lower 900 label"
    reply = voxhalo.json("run", scan, *chain.split(), "--threads", threads, "-o", "out.nii.gz")
    smooth = ndimage.median_filter(voxels, (1, 3, 3))
    labels, count = ndimage.label(smooth.T >= 900)
    assert_array_equal(load(tmp_path / "smooth.nii"), smooth, strict=True)
    assert_array_equal(load(tmp_path / "out.nii.gz"), labels.T)
    results = [step["results"] for step in reply["steps"]]
    assert results == [{}, {}, {"voxels": (smooth >= 900).sum()}, {"components": count}]


def test_times_of_overlapped_work_still_add_up(voxhalo, scan):
    chain = "median threshold --lower 0 --device cpu -o out.nii.gz"
    reply = voxhalo.json("run", scan, *chain.split(), *TWO_THREADS)
    times = [reply["read_ms"], reply["write_ms"], *(step["compute_ms"] for step in reply["steps"])]
    assert min(times) > 0
    assert sum(times) <= reply["total_ms"]


def test_the_output_may_replace_the_file_being_read(voxhalo, tmp_path, scan, voxels):
    (tmp_path / "in.nii.gz").write_bytes(scan.read_bytes())
    voxhalo("run", "in.nii.gz", "threshold", "--lower", 0, *TWO_THREADS, "-o", "in.nii.gz")
    assert_mask(load(tmp_path / "in.nii.gz"), voxels >= 0)


def test_a_preview_has_the_whole_input_and_result(voxhalo, tmp_path, scan):
    outputs = ["-o", "out.nii", "--preview", "run.png"]
    voxhalo("run", scan, "threshold", "--lower", 1500, *TWO_THREADS, *outputs)
    voxhalo("view", scan, "--mask", "out.nii", "-o", "view.png")
    pytest.importorskip("pictures").assert_same_slices(tmp_path / "run.png", tmp_path / "view.png")


@pytest.mark.parametrize(
    ("stored", "slope", "intercept", "working"),
    [
        (">i2", 1, -1024, "int16"),
        ("<u2", -3, 7, "int16"),
        ("<i2", 12, 0, "uint16"),
        ("<u2", 1, 70000, "int32"),
        ("<i2", 0.5, 0, "float32"),
        ("<f8", 1, 0, "float32"),
    ],
)
def test_stored_values_are_converted(voxhalo, tmp_path, voxels, stored, slope, intercept, working):
    numbers = (voxels + 2048).astype(stored)
    header = nib.Nifti1Header(endianness=stored[0])
    header.set_data_shape(SHAPE)
    header.set_data_dtype(stored)
    header.set_slope_inter(slope, intercept)
    with gzip.open(tmp_path / "in.nii.gz", "wb", compresslevel=0) as file:
        file.write(header.binaryblock + bytes(4) + numbers.tobytes("F"))
    voxhalo("run", "in.nii.gz", *TWO_THREADS, "-o", "out.nii")
    expected = (numbers.astype(float) * slope + intercept).astype(working)
    assert_array_equal(load(tmp_path / "out.nii"), expected, strict=True)


def test_nan_is_counted_and_noted_once(voxhalo, tmp_path):
    values = np.zeros(SHAPE, "float32")
    values[3, 4, :] = np.nan
    save(tmp_path / "in.nii.gz", values)
    done = voxhalo("run", "in.nii.gz", "nan", "--to", 1, *TWO_THREADS, "-o", "out.nii", "--json")
    assert done.stderr == "voxhalo: note: in.nii.gz has 140 NaN voxels\n"
    assert json.loads(done.stdout)["steps"][0]["results"] == {"replaced": 140}


def test_a_wrong_checksum_keeps_the_old_output(voxhalo, tmp_path, scan):
    damaged = bytearray(scan.read_bytes())
    damaged[-6] ^= 1
    (tmp_path / "in.nii.gz").write_bytes(damaged)
    (tmp_path / "out.nii").write_text("old")
    words = ["run", "in.nii.gz", "threshold", "--lower", 0, *TWO_THREADS, "-o", "out.nii"]
    assert "wrong CRC" in voxhalo.fails(*words, status=3)
    assert (tmp_path / "out.nii").read_text() == "old"


def test_an_interrupt_while_slabs_are_written_leaves_nothing(voxhalo, tmp_path):
    header = nib.Nifti1Header()
    header.set_data_shape((1024, 1024, 8192))
    header.set_data_dtype("uint8")
    slices = gzip.compress(bytes(1 << 20)) * 2
    members = gzip.compress(header.binaryblock + bytes(4)) + slices * 4096
    (tmp_path / "in.nii.gz").write_bytes(members)
    words = ["run", "in.nii.gz", "nan", "--to=1", "--threads=1", "--device=cpu", "-o", "a.nii.gz"]
    with subprocess.Popen([voxhalo.program, *words], cwd=tmp_path) as process:
        while process.poll() is None and not list(tmp_path.glob(".voxhalo-*")):
            time.sleep(0.001)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["in.nii.gz"]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["in.nii.gz", "small.nii", "missing.nii"])
def test_a_missing_gpu_is_the_error(voxhalo, tmp_path, scan, no_gpu, name, threads):
    (tmp_path / "in.nii.gz").symlink_to(scan)
    save(tmp_path / "small.nii", noise((3, 3, 3)))
    words = ["run", name, "median", "--device", "cuda", "--threads", threads, "-o", "out.nii"]
    assert "no GPU" in voxhalo.fails(*words, status=4)


def looks_for_the_driver(voxhalo, *words):
    """Whether or not there is one, the dynamic loader logs the search."""
    done = subprocess.run(
        [voxhalo.program, "run", *map(str, words), "-o", "out.nii"],
        cwd=voxhalo.folder,
        env={**os.environ, "LD_DEBUG": "libs"},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 4), done.stderr
    return "libcuda.so" in done.stderr


def test_auto_leaves_cuda_alone_for_small_work(voxhalo, tmp_path, scan):
    if "built without CUDA" in (voxhalo.json("devices")["no_gpu_reason"] or ""):
        pytest.skip("this build has no CUDA to start")
    voxhalo("phantom", "--size", "256,256", "-o", "slice.png")
    assert looks_for_the_driver(voxhalo, "slice.png", "median", "--device", "cuda")
    assert not looks_for_the_driver(voxhalo, "slice.png", "median", "--size", 5)
    assert not looks_for_the_driver(voxhalo, scan, "median", "threshold", "--lower", 0, "label")
    assert not looks_for_the_driver(voxhalo, scan, "median", "--device", "cpu")
