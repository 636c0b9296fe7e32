"""`--preview`: what a chain's picture shows. test_compare.py has the colours of differences."""

import os
import resource

import numpy as np
import pytest
from images import load, save
from numpy.testing import assert_array_equal
from pictures import (
    BLUE,
    ORANGE,
    SKY_BLUE,
    YELLOW,
    assert_same_slices,
    coloured,
    has_verdict,
    panels,
    pixels,
    sampled,
    slices,
    where,
)
from viewing import RAS, SHAPE, VOXELS, assert_greys, box, in_folder, view

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


@pytest.mark.parametrize("steps", ["threshold --lower 120", "threshold --lower 120 label"])
def test_a_preview_is_the_view_of_the_result_over_the_input(voxhalo, steps):
    words = ["run", "in.nii", "median", *steps.split(), "--window", "brain"]
    reply = voxhalo.json(*words, "-o", "out.nii", "--preview", "preview.png")
    shown = view(voxhalo, "--mask", "out.nii", "--window", "brain")
    assert_same_slices("preview.png", "view.png")
    expected = {"output": "preview.png", "at": shown["at"], "volume": 0, "window": [0, 80]}
    assert reply["preview"] == expected
    assert "preview" not in [step["name"] for step in reply["steps"]]
    voxhalo(*words, "--preview", "alone.png")
    assert_array_equal(pixels("alone.png"), pixels("preview.png"))


def test_a_filtered_result_gets_a_row_with_the_same_window(voxhalo):
    words = ["gaussian", "--sigma", 0.6, "-o", "out.nii", "--preview", "view.png"]
    shown = voxhalo.json("run", "in.nii", *words)["preview"]
    found = panels("view.png")
    assert_greys(found[:3], VOXELS, shown["at"], shown["window"])
    assert_greys(found[3:], load("out.nii"), shown["at"], shown["window"])


def test_a_result_in_other_units_gets_its_own_window(voxhalo):
    words = ["rescale", "--slope", 0.001, "-o", "out.nii", "--preview", "view.png"]
    at = voxhalo.json("run", "in.nii", *words, "--window", "soft")["preview"]["at"]
    found = panels("view.png")
    assert_greys(found[:3], VOXELS, at, (-160, 240))
    assert_greys(found[3:], load("out.nii"), at, view(voxhalo, image="out.nii")["window"])


def test_slices_seek_out_a_result_that_is_mostly_zero(voxhalo):
    save("in.nii", box((2, 5), (24, 27), (0, 3)), RAS)
    reply = voxhalo.json("run", "in.nii", "distance", "--preview", "view.png")
    assert reply["preview"]["at"] == [3, 25, 1]


def test_a_preview_that_cannot_be_written_takes_the_outputs_with_it(voxhalo, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    for name in ("out.nii.gz", "view.png"):
        (tmp_path / name).write_text("old")
    words = ["threshold", "--lower", 120, "-o", "out.nii.gz", "--preview", "view.png"]
    assert "view.png" in voxhalo("run", "in.nii", *words, status=3, preexec_fn=limit).stderr
    assert sorted(os.listdir()) == ["in.nii", "out.nii.gz", "view.png"]
    assert (tmp_path / "out.nii.gz").read_text() == (tmp_path / "view.png").read_text() == "old"


def test_check_shows_the_last_step_if_none_differs(voxhalo):
    steps = ["in.nii", "median", "threshold", "--lower", 120]
    reply = voxhalo.json("check", *steps, "--against", "scalar", "--preview", "check.png")
    assert reply["preview"]["step_index"] == 1
    voxhalo("run", *steps, "--preview", "run.png")
    assert_same_slices("check.png", "run.png")
    assert has_verdict("check.png") and not has_verdict("run.png")


LABELS = box((4, 12), (5, 25), (2, 8)) + 2 * box((12, 20), (5, 25), (2, 8))


@pytest.mark.parametrize("kind", ["uint8", "float32"])
@pytest.mark.parametrize(
    "line",
    [
        "in.nii load labels.nii",
        "in.nii load labels.nii reorient --to LPS",
        "in.nii load labels.nii stats",
        "labels.nii stats --image in.nii",
        "labels.nii load in.nii use input",
    ],
)
def test_unmarked_labels_are_outlined_on_their_scan(voxhalo, line, kind):
    save("labels.nii", LABELS.astype(kind), RAS)
    view(voxhalo, "--mask", "labels.nii")
    voxhalo("run", *line.split(), "--preview", "preview.png")
    assert_same_slices("preview.png", "view.png")


def test_labels_alone_are_coloured_unless_a_window_is_given(voxhalo):
    save("labels.nii", LABELS, RAS)
    voxhalo("run", "labels.nii", "--preview", "view.png")
    assert all(where(panels("view.png")[0], colour).any() for colour in (ORANGE, SKY_BLUE))
    shown = voxhalo.json("run", "labels.nii", "--preview", "view.png", "--window", "0,2")["preview"]
    assert_greys(panels("view.png"), LABELS, shown["at"], (0, 2))


def test_a_step_shows_that_scattered_values_are_labels(voxhalo):
    save("labels.nii", np.random.default_rng(1).integers(0, 99, SHAPE, "uint8"), RAS)
    for steps in [], ["stats"]:
        voxhalo("run", "labels.nii", *steps, "--preview", "view.png")
        assert coloured(panels("view.png")[0]).any() == bool(steps)


def test_what_a_step_takes_from_labels_stays_in_grey(voxhalo):
    speck = box((0, 2), (0, 2))
    save("labels.nii", 9 * (box((4, 20), (5, 25)) + speck), RAS)
    voxhalo("run", "labels.nii", "keep", "--largest", 1, "--preview", "view.png")
    axial = sampled(panels("view.png")[0], (30, 24))
    assert_array_equal(where(axial, (89, 89, 89)), slices(speck, (0, 0, 0))[0])


def test_a_scan_of_few_values_keeps_its_greys(voxhalo):
    save("few.nii", 100 * LABELS, RAS)
    steps = ["threshold", "--lower", 150, "stats", "--image", "@input"]
    voxhalo("run", "few.nii", *steps, "-o", "out.nii", "--preview", "preview.png")
    view(voxhalo, "--mask", "out.nii", image="few.nii")
    assert_same_slices("preview.png", "view.png")


@pytest.mark.parametrize("truth", [LABELS[::-1], np.roll(LABELS, 3, 1), 0 * LABELS])
def test_a_chain_that_compares_shows_the_differences(voxhalo, truth):
    save("labels.nii", LABELS, RAS)
    save("truth.nii", truth, RAS)
    voxhalo("compare", "labels.nii", "truth.nii", "--image", "in.nii", "--preview", "view.png")
    steps = ["load", "labels.nii", "compare", "truth.nii", "-o", "out.nii"]
    voxhalo("run", "in.nii", *steps, "--preview", "preview.png")
    assert_array_equal(pixels("preview.png"), pixels("view.png"))
    assert has_verdict("preview.png") == (not truth.any())


def test_a_chain_compares_values_too(voxhalo):
    save("other.nii", VOXELS + 9 * box((3, 4), (5, 6), (7, 8)), RAS)
    voxhalo("compare", "in.nii", "other.nii", "--preview", "view.png")
    voxhalo("run", "in.nii", "compare", "other.nii", "--preview", "preview.png")
    assert_array_equal(pixels("preview.png"), pixels("view.png"))


def test_a_cropped_result_does_not_hide_what_it_lacks(voxhalo):
    save("mask.nii", box((4, 12), (5, 25), (2, 8)), RAS)
    save("truth.nii", 255 * box((4, 20), (5, 25), (2, 8)), RAS)
    voxhalo("run", "mask.nii", "binarize", "crop", "compare", "truth.nii", "--preview", "view.png")
    axial = sampled(panels("view.png")[0], (30, 24))
    assert where(axial, BLUE).sum() == 8 * 20
    assert not where(axial, YELLOW).any()


def test_a_result_that_changes_after_compare_is_shown_alone(voxhalo):
    save("truth.nii", box((4, 20), (5, 25), (2, 8)), RAS)
    steps = ["threshold", "--lower", 120, "compare", "truth.nii", "invert", "-o", "out.nii"]
    voxhalo("run", "in.nii", *steps, "--preview", "preview.png")
    view(voxhalo, "--mask", "out.nii")
    assert_same_slices("preview.png", "view.png")


@pytest.mark.parametrize("steps", ["stats", "compare truth.nii"])
def test_a_preview_is_the_same_after_a_gpu(voxhalo, simulated, steps):
    save("labels.nii", LABELS, RAS)
    save("truth.nii", LABELS[::-1], RAS)
    words = ["run", "in.nii", "load", "labels.nii", *steps.split(), "--preview"]
    voxhalo(*words, "cpu.png", "--device", "cpu")
    simulated(*words, "gpu.png", "--device", "cuda")
    assert_array_equal(pixels("gpu.png"), pixels("cpu.png"))
