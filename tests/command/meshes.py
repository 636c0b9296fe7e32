"""Ways to make meshes, and to judge them without voxhalo's code."""

import nibabel as nib
import numpy as np
import trimesh
from images import neighbours, save
from scipy import ndimage, sparse

RAS_TO_LPS = np.diag([-1, -1, 1, 1])


def make(voxhalo, mask, *options, affine=None, name="a.ply"):
    """Gives the mesh and the results. An STL's equal vertices are merged, as any program must."""
    save(voxhalo.folder / "in.nii", mask, affine)
    results = voxhalo.json("run", "in.nii", "mesh", name, *options)["steps"][0]["results"]
    return read(voxhalo.folder / name), results


def read(path):
    return trimesh.load(path, process=path.suffix.lower() == ".stl")


def in_voxels(mesh, affine):
    return nib.affines.apply_affine(np.linalg.inv(RAS_TO_LPS @ affine), mesh.vertices)


def in_order(points):
    return points[np.lexsort(points.T)]


def midpoints(mask):
    """The points between each voxel of the mask and each neighbour outside it."""
    padded = np.pad(np.atleast_3d(mask), 1)
    return in_order(
        np.vstack(
            [np.argwhere(np.diff(padded, axis=axis)) + np.eye(3)[axis] / 2 - 1 for axis in range(3)]
        )
    )


def components(count, pairs):
    graph = sparse.coo_matrix((np.ones(len(pairs)), pairs.T), (count, count))
    return sparse.csgraph.connected_components(graph, directed=False)


def shell_volumes(mesh):
    """The signed volume of each closed surface."""
    _, shells = components(len(mesh.vertices), mesh.edges)
    corners = mesh.triangles - mesh.vertices.mean(axis=0)
    return np.bincount(shells[mesh.faces[:, 0]], np.linalg.det(corners) / 6)


def shell_counts(mask):
    """The mask's components, and its cavities."""
    padded = np.pad(np.atleast_3d(mask), 1)
    return ndimage.label(padded)[1], ndimage.label(~padded, neighbours(18))[1] - 1


def fans(mesh):
    """A manifold has one closed fan of triangles around each vertex."""
    count = len(mesh.vertices)
    faces = np.vstack([np.roll(mesh.faces, shift, axis=1) for shift in range(3)]).astype("int64")
    arms, pairs = np.unique(faces[:, :1] * count + faces[:, 1:], return_inverse=True)
    return components(len(arms), pairs.reshape(-1, 2))[0]


def assert_solid(mesh):
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 0
    assert fans(mesh) == len(mesh.vertices) == len(np.unique(mesh.vertices, axis=0))
    assert mesh.area_faces.min() > 0


def winding_numbers(mesh, points):
    """Each is 1 inside an outward surface and 0 outside: the sum of the triangles' solid angles."""
    arms = mesh.triangles - points[:, None, None]
    a, b, c = np.moveaxis(arms / np.linalg.norm(arms, axis=-1, keepdims=True), 2, 0)
    cosines = 1 + (a * b + b * c + c * a).sum(axis=-1)
    return np.arctan2((a * np.cross(b, c)).sum(axis=-1), cosines).sum(axis=1) / (2 * np.pi)


def ball(radius, spacing):
    """Its centre is at no special place among the voxels."""
    axes = [
        np.arange(-radius - 2 * step, radius + 2 * step, step) + shift
        for step, shift in zip(spacing, (0.1, 0.23, 0.37), strict=True)
    ]
    return sum(axis**2 for axis in np.meshgrid(*axes, indexing="ij", sparse=True)) <= radius**2
