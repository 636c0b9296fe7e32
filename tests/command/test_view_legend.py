"""The colours of labels, and the legend that names them."""

from pathlib import Path

import numpy as np
import pytest
from images import save
from pictures import BACKDROP, ORANGE, SKY_BLUE, panels, pixels, under_strip, where
from scipy import ndimage, signal, spatial
from viewing import RAS, SHAPE, box, in_folder, view

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


def draw(voxhalo, labels, sizes=1):
    """Draws that many voxels of each label, and gives the colour of each swatch."""
    voxels = np.zeros(40 * 40 * 10, "int32")
    repeated = np.repeat(labels, sizes)
    voxels[: len(repeated)] = repeated
    save("mask.nii", voxels.reshape(40, 40, 10), RAS)
    view(voxhalo, "--mask", "mask.nii", image="mask.nii")
    return swatches()


def swatches():
    """The legend's colours, down each column."""
    legend = under_strip("view.png")[45:]
    solid = ndimage.minimum_filter(legend, (11, 11, 1)) == ndimage.maximum_filter(
        legend, (11, 11, 1)
    )
    centres = solid.all(axis=-1) & ~where(legend, BACKDROP)
    return [tuple(legend[y, x]) for x, y in np.argwhere(centres.T)]


def legend_says(voxhalo, text):
    """Looks for the text as it is drawn at the foot of a picture, in the name of a mask."""
    save(f"{text}.nii", box((0, 1)), RAS)
    voxhalo("view", "in.nii", "--mask", f"{text}.nii", "-o", "text.png")
    left = 39 + 9 * len("mask: ")
    wanted = (pixels("text.png")[-35:-18, left : left + 9 * len(text), 0] - 24.0) / (150 - 24)
    ink = (under_strip("view.png")[..., 0] - 24.0) / (226 - 24)
    squares = signal.correlate(ink**2, np.ones_like(wanted), "valid")
    return (squares - 2 * signal.correlate(ink, wanted, "valid") + (wanted**2).sum()).min() < 0.1


def test_a_hundred_organs_have_distinct_colours(voxhalo):
    colours = np.array(draw(voxhalo, range(1, 118)), float)
    assert len(colours) == 117
    assert colours[:2].tolist() == [list(ORANGE), list(SKY_BLUE)]
    assert spatial.distance.pdist(colours).min() > 12
    assert np.linalg.norm(np.diff(colours, axis=0), axis=1).min() > 70
    assert np.ptp(colours, axis=1).min() > 50  # none is grey
    assert legend_says(voxhalo, "117") and not legend_says(voxhalo, "118")


def test_a_label_keeps_its_colour_whichever_others_there_are(voxhalo):
    colours = draw(voxhalo, range(1, 101))
    for labels in [8], [1, 8, 15], [2, 99]:
        assert draw(voxhalo, labels) == [colours[label - 1] for label in labels]


def test_of_thousands_the_largest_are_listed_and_the_rest_counted(voxhalo):
    sizes = np.ones(5000, int)
    sizes[4320] = 2
    assert len(draw(voxhalo, range(1, 5001), sizes)) == 256
    assert max(pixels("view.png").shape) < 1800
    assert legend_says(voxhalo, "4321") and legend_says(voxhalo, "and 4744 more")


def test_the_greatest_label_has_an_entry(voxhalo):
    assert len(draw(voxhalo, [1, 2**31 - 1])) == 2
    assert legend_says(voxhalo, "2147483647")


def draw_named(voxhalo, names, colours):
    labels = np.zeros(SHAPE, "uint8")
    labels.flat[: len(names)] = range(1, len(names) + 1)
    save("labels.nii", labels, RAS)
    rows = [
        f'{label} {red} {green} {blue} 1 1 1 "{name}"\n'
        for label, (name, (red, green, blue)) in enumerate(zip(names, colours, strict=True), 1)
    ]
    Path("names.txt").write_text("".join(rows), encoding="utf-8")
    voxhalo("run", "labels.nii", "--names", "names.txt", "--preview", "view.png")
    return swatches()


def test_names_and_their_colours_are_shown(voxhalo):
    colours = [(200, 10, 10), (10, 200, 10), (10, 10, 200)]
    assert draw_named(voxhalo, ["liver", "H\xfcfte", 100 * "a" + 100 * "b"], colours) == colours
    sagittal = panels("view.png")[2]
    assert all(where(sagittal, colour).any() for colour in colours)
    for text in "1 liver", "2 Hufte", f"3 {16 * 'a'}...{17 * 'b'}":
        assert legend_says(voxhalo, text)


@pytest.mark.parametrize(("rounds", "distinct"), [(2, 3), (3, 9)])
def test_colours_that_only_go_round_are_replaced(voxhalo, rounds, distinct):
    colours = rounds * [(200, 10, 10), (10, 200, 10), (10, 10, 200)]
    assert len(set(draw_named(voxhalo, len(colours) * ["rib"], colours))) == distinct


def test_long_names_leave_the_picture_bounded(voxhalo):
    names = [f"{label} {50 * 'x'}" for label in range(250)]
    listed = len(draw_named(voxhalo, names, [(250, label, 0) for label in range(250)]))
    assert max(pixels("view.png").shape) < 1800
    assert legend_says(voxhalo, f"and {250 - listed} more")
