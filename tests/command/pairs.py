"""A cohort of results and references for the tests of `batch --table`."""

import numpy as np
from cohorts import read_report, write_list
from images import AFFINE, save
from measures import patches

SHAPE = (12, 10, 8)
SPACING = np.linalg.norm(AFFINE[:3, :3], axis=0)
TABLE = ["--table", "scores.csv"]
SCORE = ["batch", "--list", "pairs.csv", "--", "compare", "{truth}", "--kind", "labels", *TABLE]


def make_pairs(folder, count):
    """Writes pairs.csv. Every third result misses label 5, and every fourth reference lacks 40."""
    pairs = {}
    for name in ("result", "truth"):
        (folder / name).mkdir()
    for number in range(count):
        result = patches(SHAPE, seed=number)
        truth = np.roll(result, 1, axis=number % 3)
        result[(result == 5) & (number % 3 == 1)] = 0
        truth[(truth == 40) & (number % 4 == 2)] = 0
        save(folder / f"result/{number}.nii", result, AFFINE)
        save(folder / f"truth/{number}.nii", truth, AFFINE)
        pairs[f"result/{number}.nii"] = result, truth
    list_pairs(folder, range(count))
    return pairs


def list_pairs(folder, numbers):
    rows = [[f"result/{number}.nii", f"truth/{number}.nii"] for number in numbers]
    write_list(folder / "pairs.csv", [["input", "truth"], *rows])


def inputs_in(path):
    """Of a table of `compare`, in which each input has one row for the foreground."""
    return [row["input"] for row in read_report(path) if row["label"] == "0"]
