#!/usr/bin/env python3
"""Remakes docs/gallery.png from phantoms. It needs chromium, and the packages of the tests.

build-venv/bin/python scripts/make_gallery_picture.py build/voxhalo
"""

import argparse
import importlib
import io
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/command"))
galleries = importlib.import_module("galleries")

NAMES = '{"labels": {"background": 0, "right lung": 1, "left lung": 2}}'
FAULTS = {
    7: lambda labels: 0 * labels,
    12: galleries.without_half,
    19: lambda labels: labels * (labels == 1),
}


def make_gallery(program: Path, folder: Path) -> Path:
    scans = [f"scans/{name}" for name in galleries.make_cohort(folder, 24, FAULTS, step=3)]
    (folder / "dataset.json").write_text(NAMES)
    steps = ["load", "labels/{name}", "--names", "dataset.json", "--gallery", "lungs.html"]
    subprocess.run([program, "batch", *scans, "--", *steps], cwd=folder, check=True)
    return folder / "lungs.html"


def take_screenshot(gallery: Path) -> Image.Image:
    with sync_playwright() as playwright:
        browser = galleries.launch_chromium(playwright)
        page = browser.new_page(viewport={"width": 1360, "height": 872})
        page.goto(gallery.as_uri(), wait_until="networkidle")
        for key in ("Space", "ArrowRight"):
            page.keyboard.press(key)
        return Image.open(io.BytesIO(page.screenshot()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built voxhalo")
    with tempfile.TemporaryDirectory() as folder:
        picture = take_screenshot(make_gallery(parser.parse_args().program.resolve(), Path(folder)))
    small = picture.convert("RGB").quantize(
        256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
    )
    small.save(ROOT / "docs/gallery.png", optimize=True)


if __name__ == "__main__":
    main()
