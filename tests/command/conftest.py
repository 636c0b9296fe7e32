"""Runs the built command. VOXHALO names it; VOXHALO_DATA names a folder of real scans."""

import functools
import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("conversions", "dicom_reading", "grids", "headers", "images")

ROOT = Path(__file__).resolve().parents[2]
# Resolved now, since a test may change the working directory.
PROGRAM = Path(os.environ.get("VOXHALO", ROOT / "build/voxhalo")).resolve()
WITHOUT_DICOM = Path(os.environ.get("VOXHALO_WITHOUT_DICOM", PROGRAM)).resolve()
DATA = Path(os.environ.get("VOXHALO_DATA", ROOT.parent / "shared/data")).resolve()
FORMATS = DATA.parent / "formats"
# A child's peak is never less than its parent's, so a small process must stand between.
PEAK = """import resource, subprocess, sys
assert subprocess.call(sys.argv[2:], stdout=subprocess.DEVNULL) == int(sys.argv[1])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


class Command:
    """The command, run in a test's own folder, with `always` after the words of every call."""

    def __init__(self, program, folder, always=(), launcher=()):
        self.program = program
        self.folder = folder
        self.always = always
        self.launcher = launcher

    def line(self, *words):
        return [*self.launcher, self.program, *map(str, words), *self.always]

    def under(self, *launcher):
        """Started by a program like prlimit. A preexec_fn would have all of pytest forked."""
        return Command(self.program, self.folder, self.always, launcher)

    def __call__(self, *words, status=0, **options):
        done = subprocess.run(
            self.line(*words),
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=300,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *words, status=0):
        return json.loads(self(*words, "--json", status=status).stdout)

    def fails(self, *words, status, **options):
        """Returns the message of a run that must fail and leave no file behind."""
        before = sorted(self.folder.rglob("*"))
        done = self(*words, status=status, **options)
        assert sorted(self.folder.rglob("*")) == before
        assert done.stderr.count("error:") == 1, done.stderr
        return done.stderr

    def peak_mib(self, *words, status=0):
        watched = [sys.executable, "-S", "-c", PEAK, str(status), *self.line(*words)]
        return float(subprocess.check_output(watched, cwd=self.folder))


@functools.cache
def program_for(test_file):
    """Loading DCMTK is most of a short run. VOXHALO_WITHOUT_DICOM may name the same command linked
    without it, for the files of tests that mention neither DICOM nor the memory of a process."""
    is_affected = re.search("dicom|rlimit|peak_mib", test_file.read_text("utf-8"), re.IGNORECASE)
    return PROGRAM if is_affected else WITHOUT_DICOM


@pytest.fixture
def voxhalo(request, tmp_path):
    return Command(program_for(request.path), tmp_path)


@pytest.fixture
def simulated(tmp_path):
    """The command with a stand-in for a GPU."""
    program = PROGRAM.with_name("voxhalo_simulated")
    if not program.exists():
        pytest.skip("voxhalo_simulated is missing; build with -DVOXHALO_TESTS=ON")
    return Command(program, tmp_path)


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the real scans are missing; set VOXHALO_DATA")
    return DATA


@pytest.fixture(scope="session")
def no_gpu_reason():
    return Command(PROGRAM, ROOT).json("devices")["no_gpu_reason"]


@pytest.fixture
def gpu(no_gpu_reason):
    """Skips a test that needs a GPU when there is none."""
    if no_gpu_reason:
        pytest.skip(no_gpu_reason)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def on_device(voxhalo, device):
    """The command on each back end. `--device cuda` computes on the GPU or fails, so no test can
    pass by way of the CPU."""
    return Command(voxhalo.program, voxhalo.folder, always=("--device", device))


@pytest.fixture(params=["scalar", "cuda"])
def against(request):
    """Each thing that `check` can compare the CPU with."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def chest(voxhalo):
    """The name of a small phantom in the test's folder."""
    voxhalo("phantom", "--size", "40,44,36", "-o", "chest.nii.gz")
    return "chest.nii.gz"


@pytest.fixture
def study(tmp_path):
    """An empty folder for DICOM files."""
    (tmp_path / "study").mkdir()
    return tmp_path / "study"


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A function that gives the folder of a DICOM sample, and unpacks it on first use."""
    root = tmp_path_factory.mktemp("samples")

    def unpack(name):
        if not (root / name).exists():
            with tarfile.open(FORMATS / f"dicom/{name.split('/')[0]}.tar.xz") as archive:
                archive.extraction_filter = getattr(tarfile, "data_filter", None)
                archive.extractall(root)
        return root / name

    return unpack
