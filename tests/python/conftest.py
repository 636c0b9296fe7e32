"""Tests the installed package. VOXHALO_DATA names a folder of real scans."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import voxhalo

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("VOXHALO_DATA", ROOT.parent / "shared/data")).resolve()
CHEST = ROOT / "sample_data/chest.nii.gz"
AFFINE = np.array([[0, -3, 0, 30], [2, 0, 0, -12], [0, 0, 4, 7], [0, 0, 0, 1]], float)


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the real scans are missing; set VOXHALO_DATA")
    return DATA


@pytest.fixture
def gpu():
    try:
        voxhalo.invert(np.zeros((2, 2), np.uint8), device="cuda")
    except voxhalo.DeviceError as error:
        pytest.skip(str(error))


@pytest.fixture
def command(tmp_path):
    """Runs the command that the package installed, in the test's folder."""

    def run(*words):
        program = [sys.executable, "-c", "import _voxhalo_command as c; c.main()"]
        return subprocess.check_output([*program, *map(str, words)], cwd=tmp_path, text=True)

    return run


def spaced_out(array):
    """The same values, at every second place of a larger array."""
    room = np.zeros([2 * length for length in array.shape], array.dtype)
    view = room[(slice(None, None, 2),) * array.ndim]
    view[...] = array
    return view


def reversed_strides(array):
    return np.flip(np.flip(array).copy())


def rotated_axes(array):
    return np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0)


def on_host(array):
    """Any result as a NumPy array."""
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else array


def stand_in(array, affine=AFFINE, **meta):
    """A subclass of the array's own class, with the attributes that MONAI's has."""
    kind = type("WithAffine", (type(array),), {})
    result = array.as_subclass(kind) if hasattr(array, "as_subclass") else array.view(type=kind)
    result.affine, result.meta = affine, meta
    return result


HOST_FORMS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "rotated": rotated_axes,
    "spaced": spaced_out,
    "reversed": reversed_strides,
}
OTHER_FORMS = ["torch cpu", "torch cuda", "torch cuda Fortran", "cupy cuda", "cupy cuda Fortran"]


def foreign_form(request, name):
    library, device, *fortran = name.split()
    if device == "cuda":
        request.getfixturevalue("gpu")
    module = pytest.importorskip(library)

    def make(array):
        array = np.array(array, order="F" if fortran else "C")
        return module.from_numpy(array).to(device) if library == "torch" else module.asarray(array)

    return make


@pytest.fixture(params=[*HOST_FORMS, *OTHER_FORMS])
def form(request):
    """Each way in which a caller may hold the same values."""
    return HOST_FORMS.get(request.param) or foreign_form(request, request.param)


@pytest.fixture
def noise():
    """Smooth enough to have regions, on a grid whose axes cannot be mistaken for each other."""
    from scipy import ndimage

    rough = np.random.default_rng(5).normal(size=(13, 22, 35))
    return (ndimage.gaussian_filter(rough, 1) * 3000).astype(np.int16)
