"""The enlarged CT as a .nii file, and that file as each writer of gzip compresses it."""

import gzip
import shutil
import struct
import subprocess
from pathlib import Path

from processes import run

NIBABEL, OWN = "zlib level 1", "voxhalo"
PROGRAMS = ("gzip -1", "gzip -6", "gzip -9", "pigz", "libdeflate-gzip", "igzip", "bgzip")
WRITERS = (*PROGRAMS, NIBABEL, OWN)
NIFTI_SIZE_AT, NIFTI_VOXELS_AT = 42, 108


def write_ct(voxhalo: Path, scan: Path | None, shrink: int, path: Path) -> list[int]:
    """Returns its size. It loads NumPy, so it is for a process of its own."""
    import numpy
    from anatomy import FULL, Anatomy, make_ct, synthetic_anatomy

    anatomy = synthetic_anatomy()
    if scan:
        run(voxhalo, "run", scan, "cast", "--type", "float32", "-o", path)
        content = path.read_bytes()
        shape = struct.unpack_from("<3h", content, NIFTI_SIZE_AT)[::-1]
        start = int(struct.unpack_from("<f", content, NIFTI_VOXELS_AT)[0])
        anatomy = Anatomy(numpy.frombuffer(content, "<f4", offset=start).reshape(shape), None)
    voxels = make_ct(numpy, anatomy, tuple(length // shrink for length in FULL))
    size = list(voxels.shape[::-1])
    fields = f"type: short\ndimension: 3\nsizes: {' '.join(map(str, size))}\nendian: little"
    nrrd = path.with_suffix(".nrrd")
    header = f"NRRD0004\n{fields}\nspacings: 0.75 0.75 0.75\nencoding: raw\n\n"
    nrrd.write_bytes(header.encode() + numpy.rint(voxels).astype("<i2").tobytes())
    run(voxhalo, "run", nrrd, "-o", path)
    nrrd.unlink()
    return size


def compress_with_zlib(plain: Path, level: int, packed: Path) -> None:
    with plain.open("rb") as voxels, gzip.open(packed, "wb", compresslevel=level) as output:
        shutil.copyfileobj(voxels, output)


def compress(voxhalo: Path, plain: Path, writer: str) -> Path | None:
    """Returns None if the writer is not installed."""
    packed = plain.with_name(f"{writer}.nii.gz")
    if writer == OWN:
        run(voxhalo, "run", plain, "-o", packed)
    elif writer == NIBABEL:
        compress_with_zlib(plain, 1, packed)
    elif shutil.which(writer.split()[0]):
        with packed.open("wb") as output:
            subprocess.run([*writer.split(), "-c", plain], stdout=output, check=True)
    else:
        return None
    return packed
