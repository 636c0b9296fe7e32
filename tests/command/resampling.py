"""Random grids, and what SimpleITK and SciPy make of an image on another one."""

from typing import NamedTuple

import nibabel as nib
import numpy as np
import SimpleITK as sitk
from images import load, save
from nibabel.affines import apply_affine, from_matvec, voxel_sizes
from scipy import ndimage
from scipy.spatial.transform import Rotation

INTERPOLATORS = {
    "nearest": sitk.sitkNearestNeighbor,
    "linear": sitk.sitkLinear,
    "cubic": sitk.sitkBSpline,
}
# These are shares of the input's range.
TOLERANCES = {"nearest": 0, "linear": 1e-5, "cubic": 1e-4}


class Grid(NamedTuple):
    shape: tuple
    affine: np.ndarray

    @property
    def centre(self):
        return apply_affine(self.affine, (np.array(self.shape) - 1) / 2)

    def positions_in(self, other):
        """The indices in `other` of each voxel, along a last axis."""
        indices = np.moveaxis(np.indices(self.shape), 0, -1)
        return apply_affine(np.linalg.inv(other.affine) @ self.affine, indices)

    def save(self, path):
        save(path, np.zeros(self.shape, "uint8"), self.affine)


def grid_of(path):
    image = nib.load(path)
    return Grid((*image.shape, 1)[:3], image.affine)


def centred(shape, columns, centre):
    return Grid(tuple(shape), from_matvec(columns, centre - columns @ (np.array(shape) - 1) / 2))


def random_grid(random, shape, centre, spacings=(0.6, 2)):
    """It has any rotation and handedness, and an affine that a NIfTI-1 header holds exactly."""
    rotation = Rotation.from_quat(random.normal(size=4)).as_matrix()
    columns = rotation * random.uniform(*spacings, 3) * random.choice([-1, 1], 3)
    affine = centred(shape, columns, np.array(centre)).affine
    return Grid(shape, affine.astype("float32").astype(float))


def with_voxel_size(grid, sizes):
    """The grid that --voxel-size is to make of a straight one."""
    spacing = voxel_sizes(grid.affine)
    shape = np.maximum(1, np.rint(grid.shape * spacing / sizes)).astype(int)
    return centred(shape, grid.affine[:3, :3] / spacing * sizes, grid.centre)


def resampled(voxhalo, source, *options):
    """Gives the voxels and the grid that `resample` makes of a file."""
    voxhalo("run", source, "resample", *options, "-o", "out.nii")
    return load(voxhalo.folder / "out.nii"), grid_of(voxhalo.folder / "out.nii")


def itk_geometry(grid):
    spacing = voxel_sizes(grid.affine)
    return grid.affine[:3, 3], spacing, (grid.affine[:3, :3] / spacing).ravel()


def by_itk(voxels, grid, target, interpolation, outside):
    image = sitk.GetImageFromArray(voxels.T.astype(float))
    origin, spacing, direction = itk_geometry(grid)
    image.SetOrigin(origin)
    image.SetSpacing(spacing)
    image.SetDirection(direction)
    size, method = [int(n) for n in target.shape], INTERPOLATORS[interpolation]
    result = sitk.Resample(
        image, size, sitk.Transform(), method, *itk_geometry(target), float(outside)
    )
    return sitk.GetArrayFromImage(result).T


def comparable_with_itk(grid, target, interpolation):
    """Leaves out the voxels that rounding may put on either side of a face. ITK mirrors a spline
    about the last centre and not the outer face, which shows for some voxels inwards."""
    positions = target.positions_in(grid)
    depth = np.minimum(positions + 0.5, np.array(grid.shape) - 0.5 - positions).min(-1)
    if interpolation == "nearest":
        return (np.abs(positions % 1 - 0.5) > 1e-3).all(-1)
    return (depth < -1e-3) | (depth > (8 if interpolation == "cubic" else 1e-3))


def zoomed(voxels, shape, order):
    factors = np.divide(shape, voxels.shape)
    return ndimage.zoom(voxels.astype(float), factors, order=order, mode="reflect", grid_mode=True)


def assert_close(found, expected, voxels, interpolation):
    assert found.shape == expected.shape
    assert found.size
    error = np.abs(found - expected).max() / np.ptp(voxels.astype(float))
    assert error <= TOLERANCES[interpolation]


def centroid(voxels, grid):
    return apply_affine(grid.affine, ndimage.center_of_mass(voxels))


def blob(grid, centre, sigma):
    """A Gaussian that is round in the patient."""
    world = grid.positions_in(Grid((), np.eye(4)))
    return np.exp(-((world - centre) ** 2).sum(-1) / (2 * sigma**2)).astype("float32")


def patches(shape, labels, seed=0):
    """A label map in which each of these labels has the voxels nearest to a random one."""
    seeds = np.zeros(shape, int)
    places = np.random.default_rng(seed).choice(seeds.size, len(labels), replace=False)
    seeds.flat[places] = np.arange(1, len(labels) + 1)
    nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1]
    return np.array(labels)[seeds[tuple(nearest)] - 1]
