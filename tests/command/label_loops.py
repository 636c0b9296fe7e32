"""What a step with --per-label should give: a loop over the labels in SciPy."""

import numpy as np
from images import by_volume
from scipy import ndimage, signal, spatial

FAR = 1e4  # radii for a step along an axis whose radius is 0
TIE = 1e-9  # Distances that differ by less than this share are equal.


def in_radii(radius, affine):
    """The matrix that turns an offset in voxels into one in radii."""
    axes = affine[:3, :3].astype("float32").astype(float)
    parts = (radius.split(",") * 3)[:3]
    if "," not in radius and "vox" not in radius:
        return axes / float(radius)
    voxels = [
        float(part.removesuffix("vox")) if "vox" in part else float(part) / step
        for part, step in zip(parts, np.linalg.norm(axes, axis=0), strict=True)
    ]
    return np.diag([1 / length if length else FAR for length in voxels])


def ball(metric, shape):
    reach = np.ceil(np.linalg.norm(np.linalg.inv(metric), axis=1) - 1e-3).astype(int)
    reach *= np.greater(shape, 1)
    offsets = np.moveaxis(np.mgrid[tuple(slice(-most, most + 1) for most in reach)], 0, -1)
    return np.linalg.norm(offsets @ metric.T, axis=-1) <= 1 + 1e-7


def morphed(mask, step, offsets):
    """Beyond the image, erosion finds set voxels, and closing finds unset ones."""

    def dilate(part):
        return signal.fftconvolve(np.float32(part), np.float32(offsets), "same") > 0.5

    if step == "close":
        margins = np.array(offsets.shape) // 2
        closed = ~dilate(~dilate(np.pad(mask, margins[:, None])))
        return closed[tuple(map(slice, margins, margins + mask.shape))]
    if step == "dilate":
        return dilate(mask)
    return ~dilate(~mask) if step == "erode" else dilate(~dilate(~mask))


def each_label(labels, function, metric, margin=1):
    """Applies a function of masks to each label, in a box with that margin. A background voxel that
    several labels gain goes to the nearest by `metric`, and then to the lowest."""

    def one_volume(volume):
        numbers = np.union1d(volume, [0]).astype(volume.dtype)
        ranks = np.searchsorted(numbers, volume)
        result, least = np.zeros_like(volume), np.full(volume.shape, np.inf)
        for rank, tight in enumerate(ndimage.find_objects(ranks), 1):
            box = tuple(slice(max(axis.start - margin, 0), axis.stop + margin) for axis in tight)
            mask = ranks[box] == rank
            changed = function(mask)
            result[box][changed & mask] = numbers[rank]
            gained = np.argwhere(changed & (ranks[box] == 0))
            if len(gained):
                distances = spatial.KDTree(np.argwhere(mask) @ metric.T).query(gained @ metric.T)[0]
                wins = distances < least[box][tuple(gained.T)] * (1 - TIE)
                won = tuple(gained[wins].T)
                result[box][won], least[box][won] = numbers[rank], distances[wins]
        return result

    return by_volume(one_volume, labels)


def morphed_labels(labels, step, radius, affine):
    metric = in_radii(radius, affine)
    offsets = ball(metric, (*labels.shape, 1)[:3])
    margin = max(offsets.shape) // 2 + 1
    return each_label(labels, lambda mask: morphed(mask, step, offsets), metric, margin)
