#!/usr/bin/env python3
"""Scores the built-in CT recipes on real scans, and on cut, degraded and turned copies of them.

Each recipe runs as one batch for each scan. A case is "told" if the recipe refused it or gave a
note, and "silent" if it missed its mark without either.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk
from ct_bed import (
    ANGIOGRAMS,
    BONE,
    HELD_OUT,
    LEFT,
    LUNG,
    RIGHT,
    TABLE,
    Case,
    cases_of,
    in_ras,
    real_scans,
    write_turned,
)
from images import Array
from scipy import ndimage

LEAST_LUNG_ML = 300
STRAY_ML = 1


class Score(NamedTuple):
    measure: str
    value: float
    meets: bool


Scorer = Callable[[Case, Array], Iterator[Score]]


def dice(a: Array, b: Array) -> float:
    return float(2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b)))


def at_least(measure: str, value: float, mark: float) -> Score:
    return Score(f"{measure}, {mark} or more", value, value >= mark)


def stray(measure: str, case: Case, mask: Array) -> Score:
    return Score(f"{measure}, under {STRAY_ML} ml", case.ml(mask), case.ml(mask) < STRAY_ML)


def score_lungs(case: Case, found: Array) -> Iterator[Score]:
    lung = case.has(LUNG)
    if case.ml(lung) >= LEAST_LUNG_ML:
        yield at_least("Dice", dice(found > 0, lung), 0.93)
    elif not lung.any():
        yield stray("lung where there is none", case, found)


def score_sides(case: Case, found: Array) -> Iterator[Score]:
    right, left = case.has(RIGHT), case.has(LEFT)
    if min(case.ml(right), case.ml(left)) >= LEAST_LUNG_ML:
        worse = min(dice(found == 1, right), dice(found == 2, left))
        yield at_least("Dice of the worse side", worse, 0.93)
    elif right.any() or left.any():
        yield stray(
            "one lung cut off: wrong side", case, (found == 1) & left | (found == 2) & right
        )


def score_body(case: Case, found: Array) -> Iterator[Score]:
    if case.ml(case.has(LUNG)) >= LEAST_LUNG_ML:
        yield at_least("share of the lung", float(found[case.has(LUNG)].mean()), 0.98)
    yield stray("table", case, found & case.has(TABLE))


def score_bone(case: Case, found: Array) -> Iterator[Score]:
    if case.scan in ANGIOGRAMS:
        yield Score("angiogram, which it cannot do", case.ml(found), False)
        return
    if case.ml(case.has(BONE)) >= 300:
        yield at_least("Dice", dice(found > 0, case.has(BONE)), 0.85)
    if found.any():
        holes = ndimage.binary_fill_holes(found).sum() / found.sum() - 1
        yield Score("holes, under 1% of the mask", 100 * holes, holes < 0.01)
    yield stray("table", case, found & case.has(TABLE))


SCORERS: dict[str, Scorer] = {
    "lungs": score_lungs,
    "lung-sides": score_sides,
    "body": score_body,
    "bone": score_bone,
}


def run_batch(voxhalo: Path, recipe: str, inputs: list[Path], gallery: bool) -> dict[str, bool]:
    """Returns whether each input was refused or got a note."""
    folder = inputs[0].parent / recipe
    words: list[str | Path] = [voxhalo, "batch", *inputs, "--", "recipe", recipe, "--overwrite"]
    words += ["-o", folder / "{name}", "--report", folder.with_suffix(".csv")]
    words += ["--gallery", folder.with_suffix(".html")] * gallery
    folder.mkdir(exist_ok=True)
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    with folder.with_suffix(".csv").open(newline="", encoding="utf-8") as report:
        rows = list(csv.DictReader(report))
    return {row["input"]: row["status"] == "failed" or bool(row["notes"]) for row in rows}


class Outcome(NamedTuple):
    path: Path
    score: Score
    is_told: bool


Outcomes = defaultdict[tuple[str, str, str], list[Outcome]]


def group_of(case: Case) -> str:
    return "held out" if case.scan in HELD_OUT else case.change


def try_scan(scan: Case, folder: Path, arguments: argparse.Namespace, outcomes: Outcomes) -> None:
    cases = list(cases_of(scan, arguments.boxes, arguments.seed))
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number:03}-{case.change}.nii" for number, case in enumerate(cases)]
    random = np.random.default_rng(arguments.seed)
    for case, path in zip(cases, paths, strict=True):
        write_turned(case, path, random)
    for recipe in arguments.recipes.split(","):
        told = run_batch(arguments.voxhalo, recipe, paths, bool(arguments.keep))
        for case, path in zip(cases, paths, strict=True):
            mask = folder / recipe / path.name
            found = in_ras(sitk.ReadImage(mask)) if mask.exists() else 0 * case.reference
            for score in SCORERS[recipe](case, found):
                key = recipe, score.measure, group_of(case)
                outcomes[key].append(Outcome(path, score, told[str(path)]))


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_outcomes(outcomes: Outcomes) -> None:
    print_row(["Recipe", "Measure and mark", "Group", "Cases", "Median", "Told", "Silent"])
    print_row(["---"] * 3 + ["--:"] * 4)
    silent = []
    for key, group in sorted(outcomes.items()):
        missed = [one for one in group if not one.score.meets]
        unsaid = [one for one in missed if not one.is_told]
        middle = f"{median(one.score.value for one in group):.3f}"
        print_row([*key, len(group), middle, len(missed) - len(unsaid), len(unsaid)])
        silent += [(key[0], one) for one in unsaid]
    print("\nSilent misses:")
    for recipe, (path, score, _) in silent:
        print(f"- {recipe}, {path.parent.name}/{path.name}: {score.measure}: {score.value:.3f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voxhalo", type=Path, help="the command")
    parser.add_argument("scans", type=Path, help="a folder with the scans of docs/recipes.md")
    parser.add_argument("--recipes", default=",".join(SCORERS), help="names, with commas between")
    parser.add_argument("--boxes", type=int, default=20, help="random cuts of each scan")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="keep the cases, masks and galleries here")
    arguments = parser.parse_args()
    outcomes: Outcomes = defaultdict(list)
    for scan in real_scans(arguments.scans):
        print(scan.scan, file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory() as temporary:
            try_scan(scan, Path(arguments.keep or temporary) / scan.scan, arguments, outcomes)
    print_outcomes(outcomes)
    return 0


if __name__ == "__main__":
    sys.exit(main())
