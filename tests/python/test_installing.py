"""Each way to install gives the package and the command, and the manual's examples work."""

import os
import platform
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from conftest import CHEST, ROOT
from dicom_series import scan, write_series
from scipy import ndimage

import voxhalo

PACKAGE = Path(voxhalo.__file__).parent
SEED = (28, 48, 24)


def run(*words, cwd=None):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_both_find_a_lung(python, command, folder):
    labels = ndimage.label(voxhalo.read(CHEST).array <= -500)[0]
    expected = labels == labels[SEED]
    run(
        command, "run", CHEST, "grow", "--seed", "28,48,24", "--upper", -500, "-o", folder / "a.nii"
    )
    script = f"""import voxhalo
ct = voxhalo.read({str(CHEST)!r})
voxhalo.write(voxhalo.grow(ct, seed={SEED}, upper=-500), "b.nii")"""
    run(python, "-c", script, cwd=folder)
    for name in ("a.nii", "b.nii"):
        np.testing.assert_array_equal(voxhalo.read(folder / name), expected)


def assert_both_read_dicom(python, command, folder, monkeypatch):
    """As on a machine without DCMTK's dictionary."""
    monkeypatch.setenv("DCMDICTPATH", str(folder / "missing.dic"))
    for syntax in ("implicit", "JPEG 2000"):
        write_series(folder / syntax, scan(), syntax=syntax, RescaleIntercept=-1024)
        run(command, "run", syntax, "-o", "a.nii", cwd=folder)
        script = f"import voxhalo; voxhalo.write(voxhalo.read({syntax!r}), 'b.nii')"
        done = subprocess.run([python, "-c", script], cwd=folder, capture_output=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, b"")
        for name in ("a.nii", "b.nii"):
            np.testing.assert_array_equal(voxhalo.read(folder / name), scan() - 1024)


def test_the_wheel_gives_the_package_and_the_command(tmp_path, monkeypatch):
    command = Path(sysconfig.get_path("scripts"), "voxhalo")
    assert run(command, "--version").split()[1] == voxhalo.__version__
    assert_both_find_a_lung(sys.executable, command, tmp_path)
    assert_both_read_dicom(sys.executable, command, tmp_path, monkeypatch)


def test_the_wheel_carries_its_libraries():
    for program in (PACKAGE / "voxhalo", *PACKAGE.glob("*.so")):
        for name, path in re.findall(r"lib([a-z]+)\S* => (\S+)", run("ldd", program)):
            carried = Path(path).resolve().is_relative_to(PACKAGE.parent.resolve())
            assert carried or name in ("c", "m", "z", "dl", "rt", "pthread", "stdc", "gcc"), path


def test_pip_installs_from_git_on_a_system_that_needs_x86_64_v2(tmp_path, monkeypatch):
    """The wheel under test shows that pip builds from a folder."""
    if not os.environ.get("VOXHALO_TEST_INSTALLS"):
        pytest.skip("it builds the library again; set VOXHALO_TEST_INSTALLS")
    if platform.machine() == "x86_64":  # This marks programs as the start-up code of EL9 does.
        monkeypatch.setenv("LDFLAGS", "-Wl,-z,x86-64-v2")
    # With these and a build folder at the top of the source, ccache can reuse the tests' objects.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    settings = ["build-dir=build", "cmake.define.VOXHALO_CUDA=OFF"]
    settings.append("cmake.define.CMAKE_CXX_FLAGS_RELEASE=-DNDEBUG")  # ccache misses nanobind.
    options = [f"--config-settings={setting}" for setting in settings]
    run(programs / "pip", "install", "--no-compile", f"git+{ROOT.as_uri()}", *options)
    assert_both_find_a_lung(programs / "python", programs / "voxhalo", tmp_path)
    assert_both_read_dicom(programs / "python", programs / "voxhalo", tmp_path, monkeypatch)
    assert list(tmp_path.glob("venv/lib/*/site-packages/voxhalo-*/licenses/dcmtk/*"))
    assert (
        "manylinux" in next(tmp_path.glob("venv/lib/*/site-packages/voxhalo-*/WHEEL")).read_text()
    )


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """A page's Python blocks, to be run in a folder with the sample data."""
    (tmp_path / "sample_data").symlink_to(CHEST.parent)
    monkeypatch.chdir(tmp_path)
    return lambda page: re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(examples, page):
    exec("\n".join(block for block in examples(page) if "cuda" not in block), {})
    assert voxhalo.compare("lungs.nii.gz", "sample_data/chest_lungs.nii.gz")["dice"] > 0.98


def test_the_manuals_gpu_example_runs(gpu, examples):
    pytest.importorskip("torch")
    names = {}
    exec("\n".join(examples("docs/python.md")), names)
    np.testing.assert_array_equal(names["on_gpu"].cpu(), names["lung"])
