"""A file as each writer of gzip compresses it."""

import gzip
import shutil
import subprocess
from pathlib import Path

from processes import run

NIBABEL, OWN = "zlib level 1", "voxhalo"
PROGRAMS = ("gzip -1", "gzip -6", "gzip -9", "pigz", "libdeflate-gzip", "igzip", "bgzip")
WRITERS = (*PROGRAMS, NIBABEL, OWN)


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
