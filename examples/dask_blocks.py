"""Filters a .nii file larger than memory on Dask workers, with the bits of `voxhalo run`.

python dask_blocks.py huge.nii "median gaussian --sigma 1.5" smooth.nii
"""

import argparse
import fcntl
import glob
import math
import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.array as da
import nibabel
import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import voxhalo

INTEGER_TYPES = ("uint8", "int16", "uint16", "int32")


@dataclass
class Filter:
    """The steps, with what they must know about the file that a block comes from."""

    steps: str
    header: Any
    spacing: Sequence[float] | None = None
    threads: int = 1

    def image(self, block: NDArray[Any]) -> Any:
        """With the header, voxhalo measures as in the file, and works in a file's order."""
        is_second = isinstance(self.header, nibabel.Nifti2Header)
        kind: Any = nibabel.Nifti2Image if is_second else nibabel.Nifti1Image
        image = kind(block, None, self.header)
        image.header["pixdim"] = self.header["pixdim"]  # A new shape resets a slice's thickness.
        return image

    def result(self, block: NDArray[Any]) -> Any:
        image = self.image(block)
        return voxhalo.run(image, self.steps, spacing=self.spacing, threads=self.threads)

    def __call__(self, block: NDArray[Any]) -> Any:
        return self.result(block).dataobj


def check_mask(voxels: da.Array, apply: Filter, halo: Sequence[int]) -> None:
    """Mask steps refuse several labels, but each block might hold only one of them."""

    def try_values(*values: Any) -> None:
        shape = [min(length, 2) for length in voxels.shape[1:]]
        halves = [np.full([halo[0] + 1, *shape], value, voxels.dtype) for value in values]
        apply(np.concatenate(halves))

    try:
        try_values(1, 2)
    except voxhalo.DataError:
        try_values(1, 1)  # Any other cause is raised here, before the file is read.
        set_values = da.where((voxels != 0) & (voxels == voxels), voxels, np.nan)
        extremes = da.compute(da.nanmin(set_values), da.nanmax(set_values))
        try_values(*np.nan_to_num(extremes))


def filter_blocks(voxels: da.Array, apply: Filter) -> tuple[da.Array, Any]:
    """The lazy result for an array indexed [i, j, k], and the header of a result's block."""
    corner = np.zeros([min(length, 2) for length in voxels.shape], voxels.dtype)
    halo = voxhalo.halo(apply.image(corner), apply.steps, spacing=apply.spacing)
    sample = apply.result(corner)
    check_mask(voxels, apply, halo)
    filtered = voxels.map_overlap(
        apply,
        # Dask merges chunks that are thinner than the halo, but refuses one longer than the axis.
        depth=tuple(map(min, halo, voxels.shape)),
        boundary="none",  # At the image's own edge, each step applies its own border rule.
        meta=sample.dataobj,
    )
    return filtered, sample.header


def working_type(values: da.Array, stored: Any) -> str:
    """The one type that `voxhalo.read` would give all the values, which no block can tell."""
    if (stored.slope, stored.inter) == (1, 0) and stored.dtype.name in (*INTEGER_TYPES, "float32"):
        return str(stored.dtype.name)
    floats = values.astype("float32")
    least, greatest, whole, rounded, overflows = da.compute(
        values.min(),
        values.max(),
        ((values == da.round(values)) | da.isnan(values)).all(),
        ((floats != values) & ~da.isnan(values)).any(),
        (da.isinf(floats) & da.isfinite(values)).any(),
    )
    candidates = INTEGER_TYPES if stored.dtype.kind != "f" else ["int32"] if rounded else []
    for name in candidates:
        if whole and np.iinfo(name).min <= least and greatest <= np.iinfo(name).max:
            return name
    if overflows or (whole and rounded):
        raise ValueError("neither int32 nor float32 can keep the file's values; scale them first")
    return "float32"


@dataclass
class Output:
    """A file into which `da.store` puts blocks of whole rows, from any worker."""

    path: Path
    header: Any

    def __setitem__(self, where: tuple[slice, ...], block: NDArray[Any]) -> None:
        # Not through a memory map: machines that share a page would overwrite each other's part.
        shape, dtype = self.header.get_data_shape(), self.header.get_data_dtype()
        corner = [part.start for part in where]
        with self.path.open("r+b") as file:
            for plane in np.ndindex(block.shape[2:]):
                first = np.ravel_multi_index(
                    tuple(np.add(corner, (0, 0, *plane))), shape, order="F"
                )
                file.seek(self.header.get_data_offset() + int(first) * dtype.itemsize)
                file.write(block[(..., *plane)].astype(dtype).tobytes("F"))
            file.flush()
            os.fsync(file.fileno())  # This machine's cache is not the client's.


@contextmanager
def replacing(target: Path) -> Iterator[Any]:
    """An open file that gets the target's name once it is whole and on the disk."""
    for left in target.parent.glob(f".{glob.escape(target.name)}.*.blocks"):
        with suppress(OSError), left.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Only a killed run has let go of it.
            left.unlink()
    partial = target.with_name(f".{target.name}.{secrets.token_hex(8)}.blocks")
    try:
        with partial.open("xb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            os.fsync(file.fileno())
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def filter_file(
    source: Path,
    steps: str,
    target: Path,
    block: Sequence[int],
    threads: int = 1,
    spacing: Sequence[float] | None = None,
) -> None:
    """Runs on the current `Client`. A block has whole rows, and `block` voxels along j and k."""
    for path in (source, target):
        if path.suffix.lower() != ".nii":
            raise ValueError(f"{path}: blocks need an uncompressed .nii file")
    if not steps.strip():
        raise ValueError("there are no steps; to convert a file, use `voxhalo run`")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise ValueError(f"{target} is no file that may be replaced")
    image: Any = nibabel.load(source.absolute(), mmap=False)
    stored = image.dataobj
    if stored.dtype.kind not in "iuf":
        raise ValueError(f"{source}: blocks need voxels that are real numbers")
    if source.stat().st_size < stored.offset + math.prod(stored.shape) * stored.dtype.itemsize:
        raise ValueError(f"{source} is shorter than its header says; copy it again")
    with source.open("rb") as file:
        zooms = image.header_class.from_fileobj(file, check=False)["pixdim"][1:4]
    if not spacing and not zooms[: stored.ndim].all():  # nibabel has made that 1 mm.
        raise ValueError(f"{source} has a pixdim of 0; give --spacing X,Y,Z")
    values = da.from_array(stored, chunks=(-1, *block, 1, 1, 1, 1)[: stored.ndim], name=False)
    voxels = values.astype(working_type(values, stored))
    filtered, header = filter_blocks(voxels, Filter(steps, image.header, spacing, threads))
    header = header.as_byteswapped("=")
    if "relabel" in steps:  # Only the whole image shows whether a merged label keeps its name.
        header.extensions.clear()
    header["dim"] = image.header["dim"]
    header.set_data_offset(0)  # Writing the header moves that past any label names.
    header.set_slope_inter(1, 0)
    with replacing(target.resolve()) as file:
        header.write_to(file)
        file.flush()
        da.store(filtered, Output(Path(file.name), header), lock=False)


def lengths(text: str) -> list[float]:
    return [float(length) for length in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input", type=Path)
    parser.add_argument("steps", help='local steps, like "median gaussian --sigma 1.5"')
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--block", type=int, nargs=2, default=(128, 64), metavar=("J", "K"), help="default: 128 64"
    )
    parser.add_argument("--spacing", type=lengths, metavar="X,Y,Z", help="in place of the file's")
    parser.add_argument("--scheduler", help="its address (default: start a local cluster)")
    parser.add_argument("--workers", type=int, help="of the local cluster (default: one a core)")
    parser.add_argument("--memory", default="auto", help="for each local worker, like 1GiB")
    parser.add_argument("--threads", type=int, default=1, help="for each block (default: 1)")
    options = parser.parse_args()
    if min(options.block) < 1:
        parser.error("--block takes two lengths from 1")

    cluster = options.scheduler or LocalCluster(
        n_workers=options.workers,
        threads_per_worker=1,
        memory_limit=options.memory,
        dashboard_address=None,
    )
    with Client(cluster):
        try:
            filter_file(
                options.input,
                options.steps,
                options.output,
                options.block,
                options.threads,
                options.spacing,
            )
        except (OSError, ValueError, nibabel.filebasedimages.ImageFileError) as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
