#!/usr/bin/env python3
"""Remakes docs/denoising.png from Colin 27, and prints the errors that docs/denoising.md gives. It
needs Debian's mricron-data, and the packages of the tests.

build-venv/bin/python scripts/make_denoising_picture.py build/voxhalo
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import nibabel
import numpy
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parents[1]
SCAN = Path("/usr/share/mricron/templates/ch2.nii.gz")
NOISE, WHITE = 10, 140
STEPS = ("gaussian --sigma 1", "median", "bilateral --sigma 1", "diffuse", "nlm")
SHOWN, ZOOM, COLUMNS, TITLE_HEIGHT = numpy.s_[22:122, 95:185, 82], 3, 3, 26

Voxels = numpy.ndarray[Any, Any]


def read(path: Path) -> Voxels:
    return nibabel.Nifti1Image.from_filename(path).get_fdata(dtype="float32")


def filtered(program: Path, noisy: Voxels) -> dict[str, Voxels]:
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "noisy.nii"), Path(folder, "result.nii")
        nibabel.Nifti1Image(noisy, numpy.eye(4)).to_filename(source)  # type: ignore[no-untyped-call]
        for step in STEPS:
            subprocess.run([program, "run", source, *step.split(), "-o", result], check=True)
            results[step] = read(result).copy()
    return results


def draw(panels: dict[str, Voxels]) -> Image.Image:
    width, height = (ZOOM * length for length in next(iter(panels.values()))[SHOWN].shape)
    picture = Image.new("L", (COLUMNS * (width + 4), 2 * (height + TITLE_HEIGHT)))
    for index, (title, voxels) in enumerate(panels.items()):
        left, top = index % COLUMNS * (width + 4), index // COLUMNS * (height + TITLE_HEIGHT)
        grey = (numpy.rot90(voxels[SHOWN]) * 255 / WHITE).clip(0, 255).astype("uint8")
        panel = Image.fromarray(grey).resize((width, height), Image.Resampling.NEAREST)
        picture.paste(panel, (left, top + TITLE_HEIGHT))
        ImageDraw.Draw(picture).text((left + 4, top + 4), title, 255, ImageFont.load_default(16))
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built voxhalo")
    clean = read(SCAN)
    noisy = clean + NOISE * numpy.random.default_rng(0).standard_normal(clean.shape, "float32")
    panels = {"before": noisy, **filtered(parser.parse_args().program.resolve(), noisy)}
    for title, voxels in panels.items():
        print(f"{title}: {numpy.sqrt(numpy.mean((voxels - clean)[clean > 0] ** 2)):.1f}")
    draw(panels).save(ROOT / "docs/denoising.png", optimize=True)


if __name__ == "__main__":
    main()
