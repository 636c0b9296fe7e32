"""The enlarged CT and its labels as files. These load NumPy, so call them in another process."""

import struct
from pathlib import Path
from typing import Any

from processes import run

NIFTI_SIZE_AT, NIFTI_VOXELS_AT = 42, 108
COARSE_MM = 3


def read(voxhalo: Path, source: Path, copy: Path) -> Any:
    import numpy

    run(voxhalo, "run", source, "cast", "--type", "float32", "-o", copy)
    content = copy.read_bytes()
    copy.unlink()
    shape = struct.unpack_from("<3h", content, NIFTI_SIZE_AT)[::-1]
    start = int(struct.unpack_from("<f", content, NIFTI_VOXELS_AT)[0])
    return numpy.frombuffer(content, "<f4", offset=start).reshape(shape)


def write(voxhalo: Path, voxels: Any, path: Path) -> list[int]:
    from anatomy import COARSE

    size = list(voxels.shape[::-1])
    mm = COARSE_MM * COARSE[0] / voxels.shape[0]
    header = (
        f"NRRD0004\ntype: {voxels.dtype.name}\ndimension: 3\nsizes: {' '.join(map(str, size))}\n"
        f"space: RAS\nspace directions: ({mm},0,0) (0,{mm},0) (0,0,{mm})\nspace origin: (0,0,0)\n"
        "endian: little\nencoding: raw\n\n"
    )
    nrrd = path.with_suffix(".nrrd")
    nrrd.write_bytes(header.encode() + voxels.tobytes())
    run(voxhalo, "run", nrrd, "-o", path)
    nrrd.unlink()
    return size


def write_ct(voxhalo: Path, scan: Path | None, shrink: int, path: Path) -> list[int]:
    """Returns its size."""
    import numpy
    from anatomy import FULL, Anatomy, make_ct, synthetic_anatomy

    anatomy = Anatomy(read(voxhalo, scan, path), None) if scan else synthetic_anatomy()
    voxels = make_ct(numpy, anatomy, tuple(length // shrink for length in FULL))
    return write(voxhalo, numpy.rint(voxels).astype("<i2"), path)


def write_labels(voxhalo: Path, labels: Path | None, shrink: int, path: Path) -> None:
    from anatomy import FULL, Anatomy, nearest_labels, synthetic_anatomy

    anatomy = Anatomy(None, read(voxhalo, labels, path)) if labels else synthetic_anatomy()
    write(voxhalo, nearest_labels(anatomy, tuple(length // shrink for length in FULL)), path)
