"""Watersheds, skeletons and meshes in other libraries. Their meshes stay in memory."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy
from images import Array
from operations import Method, Operation
from shape_operations import Mesh, Watershed

OTHER_LABELS = 0.01  # of the voxels; the peers divide a basin without a seed otherwise
OTHER_LINES = 0.5  # of their voxels; scikit-image thins in another order, and loses small parts
OTHER_VOLUME = 0.05  # the peers' tables join other corners of a cube


def is_plain_mesh(operation: Operation) -> bool:
    return isinstance(operation, Mesh) and operation.name == "mesh"


def skimage_shapes(operation: Operation, image: Array) -> Iterator[Method]:
    from skimage import measure, morphology, segmentation

    if isinstance(operation, Watershed):
        flood = partial(segmentation.watershed, image, operation.seeds(image.shape))
        yield Method(flood, tolerance=OTHER_LABELS)
    elif operation.name == "skeleton":
        yield Method(partial(morphology.skeletonize, image), tolerance=OTHER_LINES)
    elif is_plain_mesh(operation):
        march = partial(measure.marching_cubes, numpy.pad(image, 1), 0.5, method="lorensen")
        yield Method(march, lambda mesh: mesh[0][mesh[1]], tolerance=OTHER_VOLUME)


def simpleitk_shapes(threads: int, operation: Operation, image: Array) -> Iterator[Method]:
    import SimpleITK

    itk: Any = SimpleITK
    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    if isinstance(operation, Watershed):
        relief, seeds = map(itk.GetImageFromArray, (image, operation.seeds(image.shape)))
        flood = partial(itk.MorphologicalWatershedFromMarkers, relief, seeds, False)
        yield Method(flood, itk.GetArrayFromImage, tolerance=OTHER_LABELS)


def zmesh_shapes(operation: Operation, image: Array) -> Iterator[Method]:
    import zmesh

    def march() -> Any:
        mesher = zmesh.Mesher((1, 1, 1))
        mesher.mesh(image, close=True)
        return mesher.get(1)

    if is_plain_mesh(operation):
        yield Method(march, lambda mesh: mesh.vertices[mesh.faces], tolerance=OTHER_VOLUME)
