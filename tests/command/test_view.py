"""`view`: the slices, their orientation and their proportions, and what is refused."""

import itertools

import nibabel as nib
import numpy as np
import pytest
from images import blobs, commas, save
from measures import stored_as
from numpy.testing import assert_array_equal
from pictures import (
    BACKDROP,
    ORANGE,
    TITLE_HEIGHT,
    coloured,
    panel_boxes,
    panels,
    pixels,
    sampled,
    slices,
    where,
)
from PIL import Image
from scipy import ndimage
from viewing import RAS, SHAPE, VOXELS, assert_greys, box, in_folder, view

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


@pytest.mark.parametrize(
    ("name", "window"),
    [
        ("lung", [-1350, 150]),
        ("Bone", [-500, 1300]),
        ("soft", [-160, 240]),
        ("brain", [0, 80]),
        ("-20.5,1e2", [-20.5, 100]),
    ],
)
def test_each_voxel_has_its_grey_and_place(voxhalo, name, window):
    voxels = VOXELS * 15 - 1400
    save("in.nii", voxels, RAS)
    reply = view(voxhalo, "--at", "3,20,7", "--window", name)
    assert reply == {
        "input": "in.nii",
        "mask": None,
        "output": "view.png",
        "at": [3, 20, 7],
        "volume": 0,
        "window": window,
    }
    assert_greys(panels("view.png"), voxels, (3, 20, 7), window)


def test_a_right_anterior_superior_marker_is_at_the_top_left(voxhalo):
    save("mask.nii", box((20, 23), (25, 29), (8, 9)), RAS)
    view(voxhalo, "--mask", "mask.nii")
    found = panels("view.png")
    assert len(found) == 3
    for panel in found:
        assert (np.argwhere(coloured(panel)).max(axis=0) < np.array(panel.shape[:2]) / 4).all()


def test_side_letters_match_across_panels(voxhalo):
    view(voxhalo, "--at", "0,0,0")
    picture = pixels("view.png")

    def letter(rows, columns):
        ink = picture[rows, columns, 0] > 160
        return ink[ndimage.find_objects(ink.astype(int))[0]].tobytes()

    found = []
    for rows, columns in panel_boxes(picture):
        found += [
            letter(rows, slice(columns.start - 28, columns.start)),
            letter(rows, slice(columns.stop, columns.stop + 28)),
            letter(slice(rows.start - 28, rows.start), columns),
            letter(slice(rows.stop, rows.stop + 28), columns),
        ]
    expected = "RLAP" + "RLSI" + "APSI"
    assert [found.index(one) for one in found] == [expected.index(one) for one in expected]


def test_every_storage_order_gives_the_same_picture(voxhalo):
    mask = box((2, 8), (4, 12), (2, 6)) + box((16, 22), (4, 12), (2, 6))  # full of ties
    save("mask.nii", mask, RAS)
    view(voxhalo, "--mask", "mask.nii")
    expected = pixels("view.png")
    for order in itertools.permutations(["RL", "AP", "SI"]):
        for letters in list(itertools.product(*order))[:: 3 if order[0] != "RL" else 1]:
            save("turned.nii", *stored_as(VOXELS, RAS, letters))
            at = view(voxhalo, "--mask", "mask.nii", image="turned.nii")["at"]
            assert_array_equal(pixels("view.png")[TITLE_HEIGHT:], expected[TITLE_HEIGHT:])
            assert stored_as(mask, RAS, letters)[0][tuple(at)]


@pytest.mark.parametrize("override", [None, (0.5, 2, 3)])
def test_a_millimetre_has_one_length(voxhalo, override):
    view(voxhalo, *(["--spacing", commas(override)] if override else []))
    extents = np.array(SHAPE) * (override or np.diag(RAS)[:3])
    x, y, z = np.rint(512 * extents / extents.max())
    assert [panel.shape[:2] for panel in panels("view.png")] == [(y, x), (z, x), (z, y)]


@pytest.mark.parametrize(
    ("shape", "spacing"),
    [
        ((1, 1, 1), "1"),
        ((1025, 3, 2), "1"),
        ((30000, 1, 1), "1"),
        ((1, 2, 3000), "1"),
        ((5, 5, 5), "1e-30,1,1e30"),
        ((2, 2, 2), "1e308"),
    ],
)
def test_any_shape_gives_a_bounded_picture_that_shows_the_mask(voxhalo, shape, spacing):
    save("in.nii", np.ones(shape, "uint8"))
    save("mask.nii", box(*((n - 1, n) for n in shape), shape=shape))
    view(voxhalo, "--mask", "mask.nii", "--spacing", spacing)
    picture = pixels("view.png")
    assert max(picture.shape) < 1800
    assert where(picture, ORANGE).any()


@pytest.mark.parametrize("kind", [[], ["--project"]], ids=["slices", "projections"])
@pytest.mark.parametrize("letters", ["RAS", "RPS", "ILP"])
@pytest.mark.parametrize("tilt", [0.5, -0.3])
def test_a_ball_is_round_on_a_sheared_grid(voxhalo, letters, tilt, kind):
    affine = np.eye(4)
    affine[1:3, 1] = np.cos(tilt), np.sin(tilt)
    offsets = np.moveaxis(np.indices((64, 64, 64)), 0, -1) - 31.5
    ball = np.linalg.norm(offsets @ affine[:3, :3].T, axis=-1) < 24
    save("ball.nii", *stored_as(ball.astype("uint8"), affine, letters))
    view(voxhalo, "--mask", "ball.nii", *kind, image="ball.nii")
    assert len(panels("view.png")) == 3
    for panel in panels("view.png"):
        points = np.argwhere(where(panel, ORANGE))
        radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
        assert radii == pytest.approx(24 * 8, abs=10)


def test_an_image_whose_orientation_is_only_assumed_has_no_letters(voxhalo):
    nib.AnalyzeImage(VOXELS[..., :1], RAS).to_filename("old.hdr")
    view(voxhalo, image="old.hdr")
    picture = pixels("view.png").copy()
    (area,) = panel_boxes(picture)
    picture[area] = BACKDROP
    assert where(picture[TITLE_HEIGHT:-40], BACKDROP).all()
    view(voxhalo, "--orientation", "LAS", image="old.hdr")
    assert len(pixels("view.png")) > len(picture)


def test_a_png_is_shown_as_stored_without_letters(voxhalo):
    stored = blobs((40, 64), "uint8")
    Image.fromarray(stored).save("in.png")
    view(voxhalo, "--window", "0,255", "--at", "63,39", image="in.png")
    picture = pixels("view.png").copy()
    (area,) = panel_boxes(picture)
    assert_array_equal(picture[area][..., 0], stored.repeat(8, 0).repeat(8, 1))
    picture[area] = BACKDROP
    assert where(picture[TITLE_HEIGHT:-40], BACKDROP).all()


def test_one_coronal_slice_is_one_oriented_panel(voxhalo):
    save("in.nii", *stored_as(VOXELS[:, :1], RAS, "SLA"))
    view(voxhalo, "--window", "0,255")
    (panel,) = panels("view.png")
    assert_array_equal(sampled(panel, (10, 24))[..., 0], slices(VOXELS, (0, 0, 0))[1])


def test_volumes(voxhalo):
    series = blobs((*SHAPE, 3))
    save("in.nii", series, RAS)
    save("mask.nii", np.zeros(SHAPE, "uint8"), RAS)
    words = ["view", "in.nii", "--mask=mask.nii", "--at=1,2,3", "--window=0,200", "-o", "view.png"]
    assert "volume 0 of 0 to 2" in voxhalo(*words).stderr
    assert_greys(panels("view.png"), series[..., 0], (1, 2, 3), (0, 200))
    assert voxhalo(*words, "--volume", 2).stderr == ""
    assert_greys(panels("view.png"), series[..., 2], (1, 2, 3), (0, 200))
    assert view(voxhalo, "--volume", 2)["volume"] == 2


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("view in.nii", 2, "-o view.png"),
        ("view missing.nii -o view.nii", 2, "end its name with .png"),
        ("view missing.nii -o {k}.png", 2, "one file"),
        ("view missing.nii -o nowhere/view.png", 3, "nowhere"),
        ("view in.nii -o view.png --window 5,5", 2, "lung, bone"),
        ("view in.nii -o view.png --window 0,inf", 2, "lung, bone"),
        ("view in.nii -o view.png --window 40", 2, "lung, bone"),
        ("view in.nii -o view.png --at 0,30,0", 3, "0 to 29"),
        ("view in.nii -o view.png --at -1,-1,-1", 3, "outside"),
        ("view in.nii -o view.png --at 1,1", 3, "3D"),
        ("view in.nii -o view.png --at 1,1,1 --project", 2, "not both"),
        ("view in.nii -o view.png --volume 1", 3, "no volume 1"),
        ("view in.nii -o view.png --mask other.nii", 3, "other.nii: mask: its grid"),
        ("view flat.png -o ./flat.png", 2, "replace the input"),
        ("view in.nii --mask flat.png -o flat.png", 2, "replace the input"),
        ("view . -o view.png", 2, "a slice of the input"),
        ("run missing.nii --preview view.jpg", 2, "view.jpg"),
        ("run missing.nii --preview nowhere/view.png", 3, "nowhere"),
        ("run flat.png median --preview flat.png", 2, "replace the input"),
        ("run in.nii threshold --lower 0 --within flat.png --preview flat.png", 2, "replace"),
        ("run flat.png -o out.png --preview ./out.png", 2, "already has this name"),
        ("run flat.png --preview out.png save out.png", 2, "already has this name"),
        ("run in.nii -o s1{k}0.png --preview s130.png", 2, "already has this name"),
        ("run in.nii -o out.nii --window lung", 2, "needs --preview"),
        ("run in.nii -o out.nii --window --lower 0 --upper 9", 2, "without dashes"),
        ("run in.nii -o out.nii --mask flat.png", 2, "--mask"),
        ("run in.nii -o out.nii median --as smooth", 2, "without dashes"),
        ("run in.nii median --preveiw view.png", 2, "did you mean --preview?"),
        ("run in.nii --preview view.png grow --seed 0,0,0 --lower 999", 3, "999"),
        ("check in.nii --against scalar median --preview view.nii", 2, ".png"),
        ("check flat.png --against scalar save a.png --preview a.png", 2, "already has"),
    ],
)
def test_refusals(voxhalo, line, status, words):
    save("other.nii", VOXELS)
    Image.fromarray(blobs((8, 8), "uint8")).save("flat.png")
    assert words in voxhalo.fails(*line.split(), status=status)


def test_the_liver_is_on_the_left_of_the_picture(voxhalo, data):
    labels = data / "ct/abdomen_3mm_labels.nii.gz"
    voxhalo("run", labels, "threshold", "--lower", 5, "--upper", 5, "-o", "liver.nii")
    view(voxhalo, "--mask", "liver.nii", image=data / "ct/abdomen_3mm.nii.gz")
    coronal = panels("view.png")[1]
    assert (np.argwhere(coloured(coronal)).mean(axis=0) < 0.45 * np.array(coronal.shape[:2])).all()
