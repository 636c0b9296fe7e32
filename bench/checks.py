"""Whether another output agrees with voxhalo's."""

from images import Array, ArrayModule
from operations import TOLERANCES, Method, Operation


def determines(xp: ArrayModule, labels: Array, others: Array) -> bool:
    """Whether all voxels of each label have the same one in `others`, and 0 has 0."""
    renamed = xp.zeros(int(labels.max()) + 1, others.dtype)
    renamed[labels] = others
    renamed[0] = 0
    return bool((renamed[labels] == others).all())


def margins_for_nearest(operation: Operation, image: Array) -> tuple[int, ...]:
    """For a filter that can only repeat the edge, which one voxel deep is also a reflection."""
    radii = operation.radii(image)
    same = operation.border == "nearest" or (operation.border == "reflect" and max(radii) == 1)
    return () if same else radii


def interior(method: Method, output: Array) -> tuple[slice, ...]:
    margins = (
        min(margin, (n - 1) // 2) for margin, n in zip(method.margins, output.shape, strict=False)
    )
    return tuple(slice(margin, -margin or None) for margin in margins)


def agrees(
    xp: ArrayModule, operation: Operation, method: Method, ours: Array, theirs: Array
) -> bool:
    if ours.shape != theirs.shape:
        return False
    inside = interior(method, ours)
    ours, theirs = xp.asarray(ours)[inside], xp.asarray(theirs)[inside]
    if method.renumbers:
        return determines(xp, ours, theirs) and determines(xp, theirs, ours)
    tolerance = method.tolerance or TOLERANCES.get(operation.name)
    if tolerance:
        return bool(abs(ours - theirs).max() <= tolerance * abs(theirs).max())
    return bool((ours == theirs).all())
