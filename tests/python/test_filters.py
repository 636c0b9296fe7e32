"""The denoising and derivative filters, on the array as the caller indexes it."""

import json

import nibabel
import numpy as np
import pytest
from conftest import on_host
from numpy.testing import assert_allclose, assert_array_equal

import voxhalo

SPACING = (2.5, 1.0, 0.75)
# Each function's keywords, and the same as the command takes them.
CALLS = {
    "nlm": ({"patch": (1, 3, 5), "search": (3, 7, 5)}, "--patch 1,3,5 --search 3,7,5"),
    "bilateral": ({"sigma": ("1vox", "1.5mm", "0.5mm")}, "--sigma 1vox,1.5,0.5"),
    "diffuse": ({"iterations": 3}, "--iterations 3"),
    "gradient": ({"sigma": (3, 1, 2)}, "--sigma 3,1,2"),
    "vesselness": ({"sigmas": [1, 2], "dark": True}, "--sigmas 1,2 --dark"),
}
FIGURES = {"nlm": "noise", "bilateral": "noise", "diffuse": "noise", "vesselness": "contrast"}


@pytest.fixture
def scan(noise):
    return noise + np.random.default_rng(6).normal(0, 100, noise.shape).astype(np.int16)


def call(name, array, **more):
    results = {}
    keywords = {**CALLS[name][0], "spacing": SPACING, "results": results, **more}
    return getattr(voxhalo, name)(array, **keywords), results


@pytest.mark.parametrize("name", CALLS)
def test_a_function_gives_what_the_command_gives(command, tmp_path, scan, name):
    nibabel.Nifti1Image(scan, np.diag([*SPACING, 1])).to_filename(tmp_path / "in.nii")
    reply = command("run", "in.nii", name, *CALLS[name][1].split(), "-o", "out.nii", "--json")
    found, results = call(name, np.asfortranarray(scan))
    assert_array_equal(found, np.asarray(nibabel.load(tmp_path / "out.nii").dataobj), strict=True)
    assert results.items() >= json.loads(reply)["steps"][0]["results"].items()


@pytest.mark.parametrize("name", CALLS)
def test_the_order_in_memory_changes_only_the_rounding(form, scan, name):
    expected, figures = call(name, np.asfortranarray(scan))
    given = form(scan)
    found, results = call(name, given)
    assert type(found) is type(given)
    if name in FIGURES:
        assert results[FIGURES[name]] == figures[FIGURES[name]] > 0
    assert_allclose(on_host(found), expected, rtol=0, atol=1e-4 * np.ptp(expected))
    assert_array_equal(on_host(given), scan)


@pytest.mark.parametrize("shape", [(40, 50), (1, 40, 50), (40, 1, 50), (5, 40, 50)])
def test_the_noise_of_a_thin_image_is_the_same_in_both_orders(shape):
    array = np.random.default_rng(7).normal(100, 10, shape).astype(np.float32)
    found = {"C": {}, "F": {}}
    for order, results in found.items():
        voxhalo.nlm(np.asarray(array, order=order), results=results)
    assert found["C"]["noise"] == found["F"]["noise"] == pytest.approx(10, rel=0.15)


@pytest.mark.parametrize("name", FIGURES)
def test_each_volume_has_a_figure_that_gives_its_bits(scan, name):
    series, figure = np.stack([scan, scan // 7]), FIGURES[name]
    found, results = call(name, series, volume_axis=0)
    first, second = (each[figure] for each in results["per_volume"])
    assert first == pytest.approx(7 * second, rel=0.05)
    for index, value in enumerate([first, second]):
        assert call(name, series[index], **{figure: value})[0].tobytes() == found[index].tobytes()


def test_an_image_without_noise_gets_a_note():
    with pytest.warns(voxhalo.Note, match="no noise was found"):
        assert_array_equal(voxhalo.nlm(np.full((9, 9, 9), 7, np.uint8)), 7)


def test_rician_refuses_negative_values_in_pythons_words(scan):
    with pytest.raises(voxhalo.DataError, match="`rician` is for a magnitude MRI"):
        voxhalo.nlm(scan - 3000, rician=True)
