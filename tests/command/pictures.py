"""Takes the command's pictures apart."""

import numpy as np
from PIL import Image
from scipy import ndimage

BACKDROP = (24, 26, 31)
ORANGE, SKY_BLUE, BLUE = (230, 159, 0), (86, 180, 233), (0, 114, 178)
YELLOW, VERMILION = (240, 228, 66), (213, 94, 0)


def pixels(path):
    with Image.open(path) as picture:
        assert picture.mode == "RGB"
        return np.asarray(picture)


def where(picture, colour):
    return (picture == colour).all(axis=-1)


def coloured(picture):
    return np.ptp(picture, axis=-1) > 0


def panel_boxes(picture):
    """The solid rectangles that are larger than a legend's, row by row."""
    solid = ndimage.minimum_filter(~where(picture, BACKDROP), 7)
    boxes = ndimage.find_objects(ndimage.label(ndimage.maximum_filter(solid, 7))[0])
    boxes = [box for box in boxes if max(picture[box].shape) > 100 or picture[box].shape[0] > 13]
    return sorted(boxes, key=lambda box: ((box[0].start + box[0].stop) // 50, box[1].start))


def panels(path):
    picture = pixels(path)
    return [picture[box] for box in panel_boxes(picture)]


def caption(path):
    """The last line of text."""
    return pixels(path)[-32:]


def sampled(panel, shape):
    """The pixel at the centre of each voxel, for a slice of (rows, columns)."""
    rows, columns = (
        ((np.arange(count) + 0.5) * length / count).astype(int)
        for count, length in zip(shape, panel.shape[:2], strict=True)
    )
    return panel[np.ix_(rows, columns)]


def slices(voxels, at):
    """Axial, coronal and sagittal slices of an RAS array, as radiologists view them."""
    i, j, k = at
    return [plane.T[::-1, ::-1] for plane in (voxels[:, :, k], voxels[:, j], voxels[i])]
