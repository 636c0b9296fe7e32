#!/usr/bin/env python3
"""Times reading a DICOM series, and converting it to .nii, beside dcm2niix and SimpleITK.

Reading is `voxhalo info` as a whole process, and SimpleITK's calls without Python's start. dcm2niix
cannot read without writing, so the files lie in memory, where writing costs least.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import dcm2niix
import numpy
import SimpleITK as itk
from anatomy import Anatomy, make_ct, synthetic_anatomy
from ct_series import INTERCEPT, stored, write_series
from images import Array
from processes import CORES, best_run, describe_cpu, pin
from report import OK, WRONG, Report, Row, suite_parser

TABLE = "DICOM"
SHAPE = (300, 512, 512)
BUDGET_MS = 3000


def holds(image: itk.Image, samples: Array) -> bool:
    voxels = itk.GetArrayFromImage(itk.DICOMOrient(image, "LPS"))
    return bool(numpy.array_equal(voxels, samples.astype("int16") + INTERCEPT))


def time_simpleitk(series: Path) -> tuple[float, itk.Image]:
    times: list[float] = []
    while sum(times) < BUDGET_MS:
        start = time.perf_counter()
        image = itk.ReadImage(itk.ImageSeriesReader.GetGDCMSeriesFileNames(str(series)))
        times.append(1000 * (time.perf_counter() - start))
    return min(times), image


def measure(voxhalo: Path, series: Path, samples: Array, threads: int) -> tuple[Row, str]:
    pin(threads)
    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    output = series.with_name("out.nii")
    reading = best_run(BUDGET_MS, None, voxhalo, "info", series, "--threads", threads).ms
    own = (voxhalo, "run", series, "-o", output, "--threads", threads, "--device", "cpu")
    converting = best_run(BUDGET_MS, output, *own).ms
    is_right = holds(itk.ReadImage(output), samples)

    other = (dcm2niix.bin, "-z", "n", "-b", "n", "-f", output.stem, "-o", output.parent, series)
    peers = {"dcm2niix": best_run(BUDGET_MS, output, *other).ms}
    is_right &= holds(itk.ReadImage(output), samples)
    peers["SimpleITK"], image = time_simpleitk(series)
    is_right &= holds(image, samples)
    cells: Row = {f"{peer}, ms": ms for peer, ms in peers.items()}
    cells |= {"voxhalo, ms": reading, "Ratio": min(peers.values()) / reading}
    cells |= {"To .nii, ms": converting, "Ratio to dcm2niix": peers["dcm2niix"] / converting}
    return cells, OK if is_right else WRONG


def main() -> int:
    parser = suite_parser(__doc__)
    parser.add_argument("voxhalo", type=Path, help="the command")
    parser.add_argument("--scan", type=Path, help="a CT to enlarge, in place of the synthetic one")
    arguments = parser.parse_args()
    report = Report(arguments, f"{describe_cpu()}; {'real' if arguments.scan else 'synthetic'} CT")
    anatomy = synthetic_anatomy()
    if arguments.scan:
        anatomy = Anatomy(itk.GetArrayFromImage(itk.ReadImage(arguments.scan)), None)
    shape = tuple(length // arguments.shrink for length in SHAPE)
    samples = stored(make_ct(numpy, anatomy, shape))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for syntax in ("uncompressed", "JPEG 2000"):
            series = Path(folder, "series")
            for threads in sorted({1, len(CORES)}):
                workload = f"{syntax}, {threads} thread{'s' * (threads > 1)}"
                if not report.wants(TABLE, workload):
                    continue
                if not series.exists():
                    write_series(series, samples, syntax != "uncompressed")
                cells, verdict = measure(arguments.voxhalo.resolve(), series, samples, threads)
                report.add(TABLE, workload, cells, verdict)
            shutil.rmtree(series, ignore_errors=True)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
