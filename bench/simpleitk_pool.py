"""The job of cohort.py as a user of SimpleITK would write it, with a process for each core.

Arguments: PROCESSES FOLDER I,J,K LOWER UPPER INPUT...
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import SimpleITK as itk

processes, folder, point, lower, upper, *sources = sys.argv[1:]


def segment(source: str) -> None:
    itk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    smooth = itk.Median(itk.ReadImage(source), (1, 1, 1))
    seed = tuple(map(int, point.split(",")))
    mask = itk.ConnectedThreshold(smooth, [seed], float(lower), float(upper))
    itk.WriteImage(mask, Path(folder) / Path(source).name)


if __name__ == "__main__":
    with ProcessPoolExecutor(int(processes)) as pool:
        list(pool.map(segment, sources))
