"""What `keep` and `fill` should make of a mask, in SciPy."""

import numpy as np
from images import axes_with_faces, neighbours
from scipy import ndimage


def kept(mask, largest=None, least=0, faces=(), connectivity=6):
    labels = ndimage.label(mask.T, neighbours(connectivity))[0].T
    sizes = np.bincount(labels.ravel("K"))
    sizes[0] = 0
    for axis, end in faces:
        if axis in axes_with_faces(mask.shape):
            sizes[labels.take(end, axis)] = 0
    ranked = np.argsort(-sizes, kind="stable")
    chosen = np.zeros(sizes.size, bool)
    chosen[ranked[sizes[ranked] >= max(least, 1)][:largest]] = True
    return chosen[labels]


def filled(mask, across=None, connectivity=6):
    """SciPy's fill, with no step out of a slice or out of a flat image."""
    structure = neighbours(connectivity)
    for axis in range(3):
        if axis == across or axis not in axes_with_faces(mask.shape):
            np.moveaxis(structure, axis, 0)[::2] = False
    return ndimage.binary_fill_holes(mask, structure)
