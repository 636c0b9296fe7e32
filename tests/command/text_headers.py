"""NRRD and MetaImage files from their bytes, and what the command and SimpleITK make of them."""

import numpy as np
import SimpleITK as sitk
from conversions import convert

VOXELS = (np.arange(60, dtype="<i2") * 101 - 500).reshape((5, 4, 3), order="F")
RAW = VOXELS.tobytes("F")
TO_RAS = np.diag([-1, -1, 1, 1])
# In RAS. Its columns have different lengths, and it differs from its transpose.
OBLIQUE = np.array([[0.6, -1.6, 0, 10.1], [0.8, 1.2, 0, -20.2], [0, 0, -3, 30.3], [0, 0, 0, 1]])


def nrrd_bytes(*lines, data=RAW, end="\n", **fields):
    """A field's name has _ for a space, and None leaves it out."""
    usual = {"type": "short", "dimension": 3, "sizes": "5 4 3", "endian": "little"}
    fields = usual | {"encoding": "raw"} | fields
    given = [f"{k.replace('_', ' ')}: {v}" for k, v in fields.items() if v is not None]
    return end.join(["NRRD0005", *given, *lines, "", ""]).encode() + data


def mha_bytes(*lines, data=RAW, end="\n", file="LOCAL", **keys):
    keys = {"NDims": 3, "DimSize": "5 4 3", "ElementType": "MET_SHORT"} | keys
    given = [f"{key} = {value}" for key, value in keys.items() if value is not None]
    return end.join([*lines, *given, f"ElementDataFile = {file}", ""]).encode() + data


def voxels_of(voxhalo, content, *words):
    """The name says nothing of the format."""
    return convert(voxhalo, content, *words, name="in")[0]


def info_of(voxhalo, content):
    (voxhalo.folder / "in").write_bytes(content)
    return voxhalo.json("info", "in")


def itk_affine(image):
    """In RAS, with a 2D image's third axis as ITK adds it."""
    rank = image.GetDimension()
    kept = min(rank, 3)
    steps = np.reshape(image.GetDirection(), (rank, rank)) * image.GetSpacing()
    affine = np.eye(4)
    affine[:kept, :kept], affine[:kept, 3] = steps[:kept, :kept], image.GetOrigin()[:kept]
    return TO_RAS @ affine


def itk_voxels(image):
    """Indexed [i, j, k], and then by volume."""
    voxels = sitk.GetArrayFromImage(image).T
    return np.moveaxis(voxels, 0, -1) if image.GetNumberOfComponentsPerPixel() > 1 else voxels


def knows_orientation(voxhalo, name):
    return "assumed" not in voxhalo("info", name).stdout
