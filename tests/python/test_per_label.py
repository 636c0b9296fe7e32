"""`per_label` on each kind of input, against a loop over the labels in SciPy."""

import warnings

import nibabel
import numpy as np
import pytest
from conftest import AFFINE, on_host
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxhalo

FIELD = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=(11, 16, 21)), 1.2)
LABELS = np.uint8([7, 0, 2, 5])[np.digitize(FIELD, [-0.05, 0.02, 0.12])]
LABELS[2:7, 2:7, 2:7], LABELS[4, 4, 4] = 2, 0
CROSS = ndimage.generate_binary_structure(3, 1)


def largest(mask):
    parts = ndimage.label(mask)[0]
    return parts == 1 + np.bincount(parts.ravel())[1:].argmax()


def eroded(mask):
    return ndimage.binary_erosion(mask, CROSS, border_value=1)


def closed(mask):
    return ndimage.binary_closing(np.pad(mask, 1), CROSS)[1:-1, 1:-1, 1:-1]


STEPS = {
    "keep": ({"largest": 1}, largest),
    "fill": ({}, ndimage.binary_fill_holes),
    "dilate": ({"radius": "1vox"}, ndimage.binary_dilation),
    "erode": ({"radius": "1vox"}, eroded),
    "open": ({"radius": "1vox"}, lambda mask: ndimage.binary_dilation(eroded(mask))),
    "close": ({"radius": "1vox"}, closed),
}


def apply(step, image, **settings):
    return getattr(voxhalo, step)(image, per_label=True, **STEPS[step][0], **settings)


def by_scipy(step, labels):
    result, nearest = np.zeros_like(labels), np.full(labels.shape, np.inf)
    for label in np.unique(labels[labels > 0]):
        own = labels == label
        distance = ndimage.distance_transform_edt(~own)
        wins = STEPS[step][1](own) & (own | (labels == 0)) & (distance < nearest)
        result[wins], nearest[wins] = label, distance[wins]
    return result


EXPECTED = {step: by_scipy(step, LABELS) for step in STEPS}


@pytest.mark.parametrize("step", STEPS)
def test_arrays_of_each_form_and_type(form, step):
    assert not np.array_equal(EXPECTED[step], LABELS)
    for given, result in [("uint8",) * 2, ("int64", "int32"), ("float64", "float32")]:
        found = on_host(apply(step, form(LABELS.astype(given))))
        assert_array_equal(found, EXPECTED[step].astype(result), strict=True)
    mask = LABELS == 2
    assert_array_equal(on_host(apply(step, form(mask))), STEPS[step][1](mask))


@pytest.mark.parametrize("step", STEPS)
def test_images_files_and_series(step, tmp_path):
    series = np.stack([LABELS, LABELS[::-1]], -1)
    expected = np.stack([EXPECTED[step], EXPECTED[step][::-1]], -1)
    assert_array_equal(apply(step, series, volume_axis=-1), expected)
    nifti = nibabel.Nifti1Image(series, np.eye(4))
    nifti.to_filename(tmp_path / "a.nii")
    for given in (voxhalo.Image(series), tmp_path / "a.nii"):
        found = apply(step, given)
        assert found.content == "labels"
        assert_array_equal(found.array, expected, strict=True)
    found = apply(step, nifti)
    assert found.header.get_intent()[0] == "label"
    assert_array_equal(found.dataobj, expected, strict=True)


def test_label_numbers_the_components_of_equal_value(form):
    found = on_host(voxhalo.label(form(LABELS), per_label=True))
    count = sum(ndimage.label(label == LABELS)[1] for label in (2, 5, 7))
    assert_array_equal(found > 0, LABELS > 0)
    assert found.max() == count == len(np.unique(found * 8 + LABELS)) - 1


def test_a_bare_result_is_resampled_as_labels_and_is_no_mask(form):
    cleaned = apply("fill", form(LABELS))
    assert set(np.unique(on_host(voxhalo.resample(cleaned, size=(15, 20, 30))))) == {0, 2, 5, 7}
    with pytest.raises(voxhalo.DataError, match="add per_label=True to treat each label"):
        voxhalo.fill(cleaned)
    with pytest.raises(voxhalo.DataError, match="add --per-label to treat each label"):
        voxhalo.run(cleaned, "fill")


def test_a_scaled_file_gives_the_commands_labels(command, tmp_path):
    image = nibabel.Nifti1Image(LABELS.astype(float), AFFINE, dtype=np.int16)
    image.to_filename(tmp_path / "a.nii")
    command("run", "a.nii", "fill", "--per-label", "-o", "b.nii", "--quiet")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", voxhalo.Note)
        for given in (tmp_path / "a.nii", nibabel.load(tmp_path / "a.nii")):
            found = apply("fill", given)
            voxels = found.array if isinstance(found, voxhalo.Image) else found.dataobj
            assert_array_equal(voxels, voxhalo.read(tmp_path / "b.nii").array, strict=True)


@pytest.mark.filterwarnings("ignore::voxhalo.Note")
@pytest.mark.parametrize("steps", ["fill --per-label", "pad --margin 1vox select --labels 76"])
def test_colours_that_would_merge_are_refused(tmp_path, steps):
    colours = np.array([[[255, 0, 0], [76, 76, 76]]] * 2, np.uint8)
    pytest.importorskip("PIL.Image").fromarray(colours).save(tmp_path / "a.png")
    for given in (tmp_path / "a.png", voxhalo.read(tmp_path / "a.png")):
        with pytest.raises(voxhalo.DataError, match="merge"):
            voxhalo.run(given, steps)
