"""Small images for the tests. Arrays are indexed [i, j, k], as nibabel gives them."""

import nibabel as nib
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

TYPES = ["uint8", "int16", "uint16", "int32", "float32"]
BORDERS = ["reflect", "nearest", "mirror", "constant"]
NUMPY_PADDING = {"reflect": "symmetric", "nearest": "edge", "mirror": "reflect"}
# Flipped, permuted, anisotropic and off the origin, so that no two readings of it agree.
AFFINE = np.array([[0, 0, 3, -10], [-1.5, 0, 0, 20], [0, 2, 0, -30], [0, 0, 0, 1]])
# Rows that end before, at and after a 64-voxel word; 2D and 4D; axes of length 1, 2 and 3.
SHAPES = [
    (63, 9, 7),
    (64, 7, 9),
    (131, 11, 5),
    (67, 41),
    (1025, 3, 2),
    (1, 17, 13),
    (19, 1, 23),
    (2, 3, 37),
    (13, 11, 7, 3),
]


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
    """Gives the image that the steps make of `voxels`, and the last step's results. With
    several volumes, each result is a list."""
    save(voxhalo.folder / "in.nii", voxels, affine)
    reply = voxhalo.json("run", "in.nii", *steps, "-o", "out.nii")
    results = reply["steps"][-1]["results"]
    if each := results.get("per_volume"):
        results = {name: [volume[name] for volume in each] for name in each[0]}
    return load(voxhalo.folder / "out.nii"), results


def refusal(voxhalo, voxels, *steps, affine=None, status=3):
    """Gives the error of steps that must fail on `voxels`."""
    save(voxhalo.folder / "in.nii", voxels, affine)
    return voxhalo.fails("run", "in.nii", *steps, "-o", "out.nii", status=status)


def assert_mask(found, expected):
    np.testing.assert_array_equal(found, expected.astype("uint8"), strict=True)


def dice(a, b):
    return 2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b))


def speckle(shape, density, seed=0):
    return np.random.default_rng(seed).random(shape) < density


def stored_mask(mask, dtype, seed=0):
    """The mask with a value other than 1 for set, and, among floats, NaN for some of the unset."""
    value = {"uint8": 128, "int16": 256, "uint16": 2**15, "int32": 2**16, "float32": 2.5}[dtype]
    return np.where(mask, value, with_gaps(np.zeros(mask.shape, dtype), seed)).astype(dtype)


def with_gaps(voxels, seed=0):
    """A copy in which some voxels, if they are floats, are NaN."""
    if voxels.dtype != "float32":
        return voxels
    return np.where(speckle(voxels.shape, 0.03, seed + 1000), np.float32("nan"), voxels)


def spacing_of(affine):
    """The spacing as a header holds it, rounded to float32."""
    return nib.affines.voxel_sizes(affine).astype("float32").astype(float)


def volumes(voxels):
    """The 3D volumes of a 2D, 3D or 4D image."""
    return np.moveaxis(voxels.reshape((*voxels.shape, 1, 1)[:4]), 3, 0)


def by_volume(function, *images):
    """Applies a function of 3D volumes to images of one shape, and gives that shape back."""
    results = [function(*parts) for parts in zip(*map(volumes, images), strict=True)]
    return np.stack(results, -1).reshape(images[0].shape)


def counts(mask):
    """The result `voxels` for a mask: a number, or a list if it has several volumes."""
    return np.count_nonzero(volumes(mask), axis=(1, 2, 3)).squeeze().tolist()


def axes_with_faces(shape):
    """All three, less the last axis that is one voxel long."""
    flat = [axis for axis in range(3) if shape[axis] == 1][-1:]
    return [axis for axis in range(3) if axis not in flat]


def flood(allowed, seeds, connectivity=6):
    """The components of `allowed` that hold a voxel of the mask `seeds`."""
    labels, count = ndimage.label(allowed, neighbours(connectivity))
    seeded = np.zeros(count + 1, bool)
    seeded[labels[seeds & allowed]] = True
    return seeded[labels]


def marks(shape, points):
    mask = np.zeros(shape, bool)
    mask[tuple(np.transpose(points))] = True
    return mask


def seed_options(points):
    return [f"--seed={commas(point)}" for point in points]


def lone_voxel():
    voxels = np.full((5, 7, 9), -17, "int16")
    voxels[1, 2, 3] = 100
    return voxels


def sorted_median(voxels, size, border="reflect"):
    """For what SciPy leaves undefined or gets wrong: NaN, and windows several axes long."""
    sizes = np.broadcast_to(size, voxels.ndim)
    padded = np.pad(voxels, [(n // 2,) * 2 for n in sizes], NUMPY_PADDING.get(border, border))
    windows = sliding_window_view(padded, sizes).reshape(*voxels.shape, -1)
    return np.sort(windows)[..., windows.shape[-1] // 2]
