"""Files on awkward grids, and the check that a result's voxels kept their positions."""

import itertools

import nibabel as nib
import numpy as np
import pytest
from headers import encode, raw_header
from images import AFFINE, load, noise
from nibabel.affines import apply_affine, from_matvec
from nibabel.eulerangles import euler2mat

SHAPE = (13, 11, 7)
OBLIQUE = from_matvec(euler2mat(0.3, -0.2, 0.15) * [0.8, -1.25, 3], [-90.5, 71.25, 33.1])
UPRIGHT = from_matvec(euler2mat(0, 0, 0.3) * [-0.5, 0.5, 4], [120, -110, -20])
TILTED = UPRIGHT @ from_matvec(np.array([[1, 0, 0], [0, 1, 2.5], [0, 0, 1]]))
# ITK drops the third coordinate of a 2D image, so this one turns only within the axial plane.
IN_PLANE = from_matvec(euler2mat(0.3) * [-0.5, 0.75, 4], [120, -110, -20])
# Radiological storage makes the qform a half turn, whose angle a header holds only roughly.
HALF_TURN = from_matvec(euler2mat(0.002, 0.001, 0.004) * [-1, 1, 2], [80, -90, -40])
IN_METRES = np.diag([1e-3, 1e-3, 1e-3, 1]) @ OBLIQUE
IN_MICRONS = np.diag([1e3, 1e3, 1e3, 1]) @ OBLIQUE
TIMING = {"xyzt_units": 2 | 16, "toffset": 12.5, "slice_duration": 0.25}
FILES = {
    "oblique": {"qform": OBLIQUE, "sform": OBLIQUE, "sform_code": 2},
    "tilted": {"qform": UPRIGHT, "sform": TILTED, "sform_code": 1},
    "permuted": {"qform": AFFINE, "sform": AFFINE, "sform_code": 1},
    "registered": {"qform": OBLIQUE, "sform": AFFINE},
    "half-turn": {"qform": HALF_TURN},
    "qform": {"qform": OBLIQUE},
    "sform": {"qform": OBLIQUE, "qform_code": 0, "sform": OBLIQUE, "sform_code": 1},
    "nifti-2": {"qform": OBLIQUE, "sform": OBLIQUE, "sform_code": 1, "kind": nib.Nifti2Header},
    "metres": {"qform": IN_METRES, "sform": IN_METRES, "sform_code": 1, "xyzt_units": 1},
    "microns": {"qform": IN_MICRONS, "sform": IN_MICRONS, "sform_code": 1, "xyzt_units": 3},
    "scaled": {"qform": OBLIQUE, "scl_slope": 0.5, "scl_inter": -3, "order": ">"},
    "2D": {"qform": IN_PLANE, "sform": IN_PLANE, "sform_code": 1, "shape": SHAPE[:2]},
    "4D": {"qform": OBLIQUE, "sform": OBLIQUE, "sform_code": 1, "shape": (*SHAPE, 3), **TIMING},
}
SCANS = [
    "mri/t1_oblique.nii.gz",
    "ct/head_tilted.nii.gz",
    "mri/t1_head.nii.gz",
    "mri/fmri_4d.nii",
    "nifti-forms/nifti2_4d.nii.gz",
    "nifti-forms/scaled_4d.nii",
]
UNCHANGED = ["qform_code", "sform_code", "xyzt_units", "toffset", "slice_duration"]
# A qform holds an angle near a half turn only this well, in radians, and its readers disagree.
HALF_TURN_ERROR = 1.5e-3
BOX = ["--first", "2,3,1", "--last", "9,8,5"]
IN_BOX = np.s_[2:10, 3:9, 1:6]


def write(path, shape=SHAPE, **fields):
    path.write_bytes(encode(noise(shape), **fields))
    return path


def voxels_of(path):
    """The values as a step sees them, with four axes."""
    voxels = load(path)
    voxels = voxels.astype("float32") if voxels.dtype == "float64" else voxels
    return voxels.reshape((*voxels.shape, 1, 1)[:4])


def by_nibabel(path, form):
    return getattr(raw_header(path), f"get_{form}")(coded=True)[0]


def by_simpleitk(path, form):
    """ITK chooses between the forms, so it gets a copy of the header that has only this one."""
    sitk = pytest.importorskip("SimpleITK")
    header = raw_header(path)
    affine = by_nibabel(path, form)
    if affine is None or isinstance(header, nib.Nifti2Header):
        return None
    axes = affine[:3, :3] / nib.affines.voxel_sizes(affine)
    if not np.allclose(axes.T @ axes, np.eye(3), atol=1e-4):
        return None
    header["sform_code" if form == "qform" else "qform_code"] = 0
    header["dim"][0] = 3
    header["pixdim"][1:4] = nib.affines.voxel_sizes(affine)
    copy = path.with_name("one_form.nii")
    copy.write_bytes(header.binaryblock + bytes(4))
    reader = sitk.ImageFileReader()
    reader.SetFileName(copy)
    reader.ReadImageInformation()
    axes = np.reshape(reader.GetDirection(), (3, 3)) * reader.GetSpacing()
    return from_matvec(axes, reader.GetOrigin())


def is_rough_qform(header):
    """Near a half turn, the real part depends on the rounding of the others. Readers agree that
    it is 0 only for a NIfTI-1 file that turns about an axis in one of the patient's planes."""
    parts = np.array([header[f"quatern_{part}"] for part in "bcd"], float)
    is_general = isinstance(header, nib.Nifti2Header) or (np.abs(parts) > 1e-6).all()
    return parts @ parts > 1 - 1e-4 and is_general


def assert_in_place(reader, source, result, to_source):
    """`to_source` is the affine from the result's indices to the source's."""
    before, after = raw_header(source), raw_header(result)
    for field in UNCHANGED:
        assert after[field] == before[field], field
    assert after["dim"][4] == before["dim"][4]
    assert after["pixdim"][4] == before["pixdim"][4]
    assert isinstance(before, nib.Nifti2Header) or not isinstance(after, nib.Nifti2Header)
    moves = np.abs(to_source[:3, :3])
    np.testing.assert_allclose(after["pixdim"][1:4], before["pixdim"][1:4] @ moves, rtol=1e-6)

    corners = np.array(list(itertools.product(*[(0, n - 1) for n in after["dim"][1:4]])))
    for form in ["qform", "sform"]:
        old = reader(source, form)
        if old is None:
            continue
        expected = apply_affine(old @ to_source, corners)
        error = np.linalg.norm(apply_affine(reader(result, form), corners) - expected, axis=1)
        allowed = 2e-3 * nib.affines.voxel_sizes(old).min()
        if form == "qform" and is_rough_qform(before):
            allowed += HALF_TURN_ERROR * np.linalg.norm(np.ptp(expected, axis=0))
        assert error.max() <= allowed, form


def shift(first):
    return from_matvec(np.eye(3), first)
