"""Small images for the tests. Arrays are indexed [i, j, k], as nibabel gives them."""

import nibabel as nib
import numpy as np
from scipy import ndimage

TYPES = ["uint8", "int16", "uint16", "int32", "float32"]
BORDERS = ["reflect", "nearest", "mirror", "constant"]
# Flipped, permuted, anisotropic and off the origin, so that no two readings of it agree.
AFFINE = np.array([[0, 0, 3, -10], [-1.5, 0, 0, 20], [0, 2, 0, -30], [0, 0, 0, 1]])


def noise(shape, dtype="int16", seed=0):
    """Values from the whole of an integer type's range, or floats of CT's magnitude."""
    random = np.random.default_rng(seed)
    if dtype == "float32":
        return random.normal(0, 1000, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def blobs(shape, dtype="int16", seed=0):
    """Values from 0 to 200 whose level sets wind and branch."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 0.7)
    return (200 * (field - field.min()) / np.ptp(field)).astype(dtype)


def neighbours(connectivity):
    reach = {4: 1, 6: 1, 8: 2, 18: 2, 26: 3}[connectivity]
    return ndimage.generate_binary_structure(3, reach)


def region(allowed, seeds, connectivity=6):
    """The components of `allowed` that hold one of the seeds."""
    labels = ndimage.label(allowed, neighbours(connectivity))[0]
    return np.isin(labels, [labels[tuple(seed)] for seed in seeds]) & allowed


def commas(values):
    return ",".join(map(str, values))


def save(path, voxels, affine=None):
    voxels = voxels.astype("uint8") if voxels.dtype == bool else voxels
    nib.Nifti1Image(voxels, np.eye(4) if affine is None else affine).to_filename(path)


def load(path):
    return np.asanyarray(nib.load(path, mmap=False).dataobj)


def run(voxhalo, voxels, *steps, affine=None):
    """Gives the image that the steps make of `voxels`, and the last step's results."""
    save(voxhalo.folder / "in.nii", voxels, affine)
    reply = voxhalo.json("run", "in.nii", *steps, "-o", "out.nii")
    return load(voxhalo.folder / "out.nii"), reply["steps"][-1]["results"]


def refusal(voxhalo, voxels, *steps, affine=None, status=3):
    """Gives the error of steps that must fail on `voxels`."""
    save(voxhalo.folder / "in.nii", voxels, affine)
    return voxhalo.fails("run", "in.nii", *steps, "-o", "out.nii", status=status)


def assert_mask(found, expected):
    np.testing.assert_array_equal(found, expected.astype("uint8"), strict=True)
