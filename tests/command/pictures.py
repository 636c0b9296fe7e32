"""Takes the command's pictures apart."""

import numpy as np
from PIL import Image
from scipy import ndimage

TITLE_HEIGHT = 42
BACKDROP = (24, 26, 31)
ORANGE, SKY_BLUE, BLUE = (230, 159, 0), (86, 180, 233), (0, 114, 178)
YELLOW, VERMILION = (240, 228, 66), (213, 94, 0)


def pixels(path):
    with Image.open(path) as picture:
        assert picture.mode == "RGB"
        return np.asarray(picture)


def where(picture, colour):
    red, green, blue = (picture[..., channel] == colour[channel] for channel in range(3))
    return red & green & blue


def coloured(picture):
    return np.ptp(picture, axis=-1) > 0


def box_rows(picture):
    """The solid rectangles that are larger than a legend's, in a list for each row."""
    solid = ndimage.minimum_filter(~where(picture, BACKDROP), 7)
    boxes = ndimage.find_objects(ndimage.label(ndimage.maximum_filter(solid, 7))[0])
    rows = []
    for box in sorted(boxes, key=lambda box: box[0].start):
        if max(picture[box].shape) <= 100 and picture[box].shape[0] <= 13:
            continue
        if not rows or box[0].start >= rows[-1][0][0].stop:
            rows.append([])
        rows[-1].append(box)
    return [sorted(row, key=lambda box: box[1].start) for row in rows]


def layout(picture):
    """The boxes of the large panels, and those of the strip."""
    rows = [*box_rows(picture), []]
    first, second = ([picture[box].shape for box in row] for row in rows[:2])
    return (rows[0] + rows[1], rows[2]) if first == second else (rows[0], rows[1])


def panel_boxes(picture):
    return layout(picture)[0]


def panels(path):
    picture = pixels(path)
    return [picture[box] for box in panel_boxes(picture)]


def strip(path):
    picture = pixels(path)
    return [picture[box] for box in layout(picture)[1]]


def under_strip(path):
    picture = pixels(path)
    return picture[layout(picture)[1][0][0].stop :]


def title(path):
    """The first line of text, without the empty space after it."""
    line = pixels(path)[:TITLE_HEIGHT]
    return line[:, : np.flatnonzero(~where(line, BACKDROP).all(axis=0)).max(initial=0) + 1]


def has_verdict(path):
    """Whether the title has yellow words, like "the mask is empty"."""
    line = title(path).astype(int)
    return (line[..., 0] - line[..., 2] > 100).any()


def assert_same_slices(path, other):
    """Two pictures may name other files, but must show the same."""
    pictures = pixels(path), pixels(other)
    found, expected = ([one[box] for row in box_rows(one) for box in row] for one in pictures)
    assert found
    for part, expected_part in zip(found, expected, strict=True):
        np.testing.assert_array_equal(part, expected_part)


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
