"""What the tests of DICOM share: reading through the command, and the published samples."""

import functools
import json

import nibabel as nib
import numpy as np
import pytest
from conftest import FORMATS
from dicom_series import AXIAL
from images import load

needs_samples = pytest.mark.skipif(
    not (FORMATS / "dicom").is_dir(),
    reason="the DICOM samples are missing; they belong in formats/, beside VOXHALO_DATA",
)


def read(voxhalo, *options, path="study"):
    """Gives the voxels, the affine and the notes."""
    notes = voxhalo("run", path, *options, "-o", "out.nii").stderr
    result = voxhalo.folder / "out.nii"
    return load(result), nib.load(result).affine, notes


def assert_reads(voxhalo, voxels, *options, affine=AXIAL, path="study"):
    """Gives the notes."""
    found, found_affine, notes = read(voxhalo, *options, path=path)
    np.testing.assert_array_equal(found.squeeze(), voxels.squeeze())
    np.testing.assert_allclose(found_affine, affine, atol=1e-4)
    return notes


def refusal(voxhalo, *options, path="study", status=3):
    return voxhalo.fails("run", path, *options, "-o", "refused.nii", status=status)


def listed(voxhalo, field, path="study"):
    return [series[field] for series in voxhalo.json("info", path)["series"]]


@functools.cache
def right_results():
    """The volumes in each folder of samples."""
    if not (FORMATS / "dicom").is_dir():
        return {}
    results = json.loads((FORMATS / "expected.json").read_text())
    return {name[6:]: each for name, each in results.items() if name.startswith("dicom/")}
