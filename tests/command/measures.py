"""What `stats` and `compare` should report, in NumPy and SciPy."""

import numpy as np
import pytest
from nibabel import orientations
from scipy import ndimage


def patches(shape, dtype="uint8", seed=0, labels=(1, 2, 5, 40)):
    """Winding regions of each label, with some background between them."""
    random = np.random.default_rng(seed)
    fields = [ndimage.gaussian_filter(random.normal(size=shape), 1.2) for _ in (0, *labels)]
    return np.array([0, *labels], dtype)[np.argmax(fields, axis=0)]


def stored_as(voxels, affine, letters):
    """The same image in the patient, with its axes pointing that way, like "PIR"."""
    turn = orientations.ornt_transform(
        orientations.io_orientation(affine), orientations.axcodes2ornt(letters)
    )
    return (
        orientations.apply_orientation(voxels, turn),
        affine @ orientations.inv_ornt_aff(turn, voxels.shape[:3]),
    )


def label_row(labels, label, affine, image=None):
    where = np.argwhere(labels == label)
    centroid = where.mean(axis=0)
    voxel_ml = np.linalg.norm(affine[:3, :3], axis=0).prod() / 1000
    row = {"label": int(label), "voxels": len(where), "volume_ml": len(where) * voxel_ml}
    row |= dict(zip((f"centroid_{axis}" for axis in "ijk"), centroid, strict=True))
    position = affine[:3] @ [*centroid, 1]
    row |= dict(zip((f"centroid_{axis}_mm" for axis in "ras"), position, strict=True))
    row |= dict(zip((f"first_{axis}" for axis in "ijk"), where.min(axis=0), strict=True))
    row |= dict(zip((f"last_{axis}" for axis in "ijk"), where.max(axis=0), strict=True))
    if image is not None:
        values = image[labels == label].astype(float)
        sd = values.std(ddof=1) if len(values) > 1 else 0
        row |= {"mean": values.mean(), "sd": sd, "min": values.min(), "max": values.max()}
        row |= {"median": np.median(values)}
    return row


def label_rows(labels, affine, image=None):
    return [label_row(labels, label, affine, image) for label in np.unique(labels[labels != 0])]


def differences(a, b):
    gaps = np.abs(a.astype(float) - b)
    return {
        "differing_voxels": np.count_nonzero(gaps),
        "max_abs_diff": gaps.max(),
        "rmse": np.sqrt(np.mean(gaps**2)),
    }


def surface_distances(a, b, spacing):
    box = ndimage.find_objects((a | b).astype("uint8"))[0]
    surfaces = [mask[box] & ~ndimage.binary_erosion(mask[box]) for mask in (a, b)]
    return [
        ndimage.distance_transform_edt(~target, spacing)[source]
        for source, target in (surfaces, surfaces[::-1])
    ]


def overlap(a, b, spacing, tolerance=None):
    both, either = np.sum(a & b), np.sum(a | b)
    figures = {"voxels_a": a.sum(), "voxels_b": b.sum(), "voxels_both": both}
    figures |= dict.fromkeys(["dice", "jaccard", "hd_mm", "hd95_mm", "assd_mm"])
    figures |= {"precision": both / a.sum() if a.any() else None}
    figures |= {"recall": both / b.sum() if b.any() else None}
    if tolerance is not None:
        figures |= {"nsd": 0 if either else None}
    if either:
        figures |= {"dice": 2 * both / (both + either), "jaccard": both / either}
    if a.any() and b.any():
        directions = surface_distances(a, b, spacing)
        figures |= {
            "hd_mm": max(distances.max() for distances in directions),
            "hd95_mm": max(np.percentile(distances, 95) for distances in directions),
            "assd_mm": np.concatenate(directions).mean(),
        }
        if tolerance is not None:
            figures |= {"nsd": np.mean(np.concatenate(directions) <= tolerance)}
    return figures


def assert_figures(reply, expected, tolerance=1e-6):
    """The reply has each expected figure; None stands for an undefined one."""
    for key, value in expected.items():
        wanted = None if value is None else pytest.approx(value, rel=tolerance, abs=1e-9)
        assert reply[key] == wanted, key
