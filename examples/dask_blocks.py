"""Filters a .nii file larger than memory on Dask workers, with the bits of `voxhalo run`.

python dask_blocks.py huge.nii "median gaussian --sigma 1.5" smooth.nii
"""

import argparse
import math
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.array as da
import nibabel
import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import voxhalo

MILLIMETRES = {"meter": 1000, "micron": 0.001}
INTEGER_TYPES = ("uint8", "int16", "uint16", "int32")


def filter_block(block: NDArray[Any], steps: str, spacing: Sequence[float], threads: int) -> Any:
    # Dask joins a block to its halo in C order, and a Gaussian's last bits follow the order.
    # An Image is always processed in a file's order.
    return voxhalo.run(voxhalo.Image(block, spacing=spacing), steps, threads=threads).array


def filter_blocks(
    voxels: da.Array, steps: str, spacing: Sequence[float], threads: int = 1
) -> tuple[da.Array, str]:
    """The lazy result for an array indexed [i, j, k], and whether it is "values" or a "mask"."""
    corner = np.zeros([min(length, 2) for length in voxels.shape], voxels.dtype)
    sample = voxhalo.Image(corner, spacing=spacing)
    halo = voxhalo.halo(sample, steps)
    result = voxhalo.run(sample, steps)
    # Dask merges chunks that are thinner than the halo, but refuses a halo longer than the axis.
    depth = tuple(map(min, halo, voxels.shape))
    filtered = voxels.map_overlap(
        filter_block,
        depth=depth,
        boundary="none",  # At the image's own edge, each step applies its own border rule.
        meta=result.array,
        steps=steps,
        spacing=spacing,
        threads=threads,
    )
    return filtered, result.content


def open_voxels(stored: Any, block: Sequence[int]) -> da.Array:
    """The scaled values of nibabel's proxy, in the one type that `voxhalo.read` gives them all."""
    values = da.from_array(stored, chunks=(-1, *block, 1)[: stored.ndim], name=False)
    if stored.dtype.kind == "f":
        return values.astype("float32")
    if (stored.slope, stored.inter) == (1, 0) and stored.dtype.name in INTEGER_TYPES:
        return values.astype(stored.dtype.name)
    least, greatest, whole = da.compute(values.min(), values.max(), (values % 1 == 0).all())
    for name in INTEGER_TYPES:
        if whole and np.iinfo(name).min <= least and greatest <= np.iinfo(name).max:
            return values.astype(name)
    return values.astype("float32")


def spacing_of(header: Any) -> list[float]:
    unit = MILLIMETRES.get(header.get_xyzt_units()[0], 1)
    return [float(length) * unit for length in header["pixdim"][1:4]]


@dataclass
class Output:
    """A file into which `da.store` puts blocks of whole rows, from any worker."""

    path: Path
    header: Any

    def create(self) -> None:
        with self.path.open("wb") as file:
            self.header.write_to(file)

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


def result_header(source: Any, dtype: np.dtype[Any], content: str) -> Any:
    """It keeps the geometry, and loses what described the input's values."""
    header = source.as_byteswapped("=")
    header.extensions.clear()
    header.set_data_dtype(dtype)
    header.set_data_offset(header.single_vox_offset)
    header.set_slope_inter(1, 0)
    header.set_intent("none", name="mask" if content == "mask" else "")
    header["descrip"] = header["aux_file"] = ""
    header["cal_min"] = header["cal_max"] = 0
    return header


def filter_file(
    source: Path, steps: str, target: Path, block: Sequence[int], threads: int = 1
) -> None:
    """Runs on the current `Client`. A block has whole rows, and `block` voxels along j and k."""
    for path in (source, target):
        if path.suffix.lower() != ".nii":
            raise ValueError(f"{path}: blocks need an uncompressed .nii file")
    image: Any = nibabel.load(source.absolute(), mmap=False)
    stored = image.dataobj
    if stored.dtype.kind not in "iuf":
        raise ValueError(f"{source}: blocks need voxels that are real numbers")
    if source.stat().st_size < stored.offset + math.prod(stored.shape) * stored.dtype.itemsize:
        raise ValueError(f"{source} is shorter than its header says; copy it again")
    voxels = open_voxels(stored, block)
    filtered, content = filter_blocks(voxels, steps, spacing_of(image.header), threads)
    # The result gets its name once it is whole.
    with tempfile.TemporaryDirectory(dir=target.absolute().parent, prefix=".blocks-") as folder:
        header = result_header(image.header, filtered.dtype, content)
        output = Output(Path(folder, target.name), header)
        output.create()
        da.store(filtered, output, lock=False)
        output.path.replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input", type=Path)
    parser.add_argument("steps", help='local steps, like "median gaussian --sigma 1.5"')
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--block", type=int, nargs=2, default=(128, 64), metavar=("J", "K"), help="default: 128 64"
    )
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
                options.input, options.steps, options.output, options.block, options.threads
            )
        except (OSError, ValueError, nibabel.filebasedimages.ImageFileError) as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
