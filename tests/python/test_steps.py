"""Each step against SciPy and scikit-image, on the array as the caller indexes it."""

import inspect
import json

import numpy as np
import pytest
from conftest import on_host
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import filters

import voxhalo

SPACING = (2.5, 1.0, 0.5)


def same(found, expected):
    assert_array_equal(on_host(found), expected)


def component_at(inside, seed, connectivity=1):
    labels = ndimage.label(inside, ndimage.generate_binary_structure(inside.ndim, connectivity))[0]
    return labels == labels[seed]


def ball(radii):
    offsets = np.ogrid[tuple(slice(-int(radius), int(radius) + 1) for radius in radii)]
    return sum((offset / radius) ** 2 for offset, radius in zip(offsets, radii, strict=True)) <= 1


def test_median_takes_widths_in_index_order(form, noise):
    given = form(noise)
    found = voxhalo.median(given, size=(1, 3, 7), border="mirror")
    assert type(found) is type(given)
    assert found.dtype == given.dtype
    same(found, ndimage.median_filter(noise, (1, 3, 7), mode="mirror"))
    same(given, noise)


def test_gaussian_takes_sigma_and_spacing_in_index_order(form, noise):
    found = voxhalo.gaussian(form(noise), ("5mm", "2vox", "0.25mm"), spacing=SPACING)
    expected = ndimage.gaussian_filter(noise.astype(float), (2, 2, 0.5))
    assert_allclose(on_host(found), expected, atol=1e-5 * np.ptp(noise))


def test_the_seed_is_the_arrays_own_index(form, noise):
    seed = np.unravel_index(noise.argmax(), noise.shape)
    results = {}
    found = voxhalo.grow(form(noise), seed=seed, tolerance=noise.max() - 300, results=results)
    expected = component_at(noise >= 300, seed)
    same(found, expected)
    assert (results["voxels"], results["lower"]) == (expected.sum(), 300)


def test_text_follows_the_index_order_too(form, noise):
    seed = np.unravel_index(ndimage.median_filter(noise, (1, 3, 5)).argmax(), noise.shape)
    steps = f"median --size 1,3,5 grow --seed {','.join(map(str, seed))} --lower 200"
    expected = component_at(ndimage.median_filter(noise, (1, 3, 5)) >= 200, seed)
    same(voxhalo.run(form(noise), steps), expected)


def test_several_seeds_may_come_as_an_array(form, noise):
    seeds = np.argwhere(noise > 1100)
    expected = np.any([component_at(noise >= 600, tuple(seed)) for seed in seeds], axis=0)
    assert ndimage.label(expected)[1] > 1
    same(voxhalo.grow(form(noise), seed=form(seeds), lower=600), expected)


def test_an_error_shows_the_seed_as_it_was_given(form, noise):
    with pytest.raises(voxhalo.DataError, match=r"`seed` 30,2,1 .* to 12,21,34.* 1,2,30 would"):
        voxhalo.grow(form(noise), seed=(30, 2, 1), lower=0)


@pytest.mark.parametrize("axis", range(3))
def test_slices_and_faces_are_counted_in_index_order(form, noise, axis):
    inside = noise > -150
    filled = [ndimage.binary_fill_holes(plane) for plane in np.moveaxis(inside, axis, 0)]
    same(voxhalo.fill(form(inside), per_slice=axis), np.stack(filled, axis))
    same(voxhalo.fill(form(inside), per_slice="ijk"[axis]), np.stack(filled, axis))

    labels = ndimage.label(noise > 500)[0]
    away = (labels > 0) & ~np.isin(labels, labels.take([0, -1], axis))
    same(voxhalo.keep(form(noise > 500), not_touching=axis), away)


def test_morphology_and_distance_use_the_spacing(form, noise):
    inside = noise > 200
    shape = ball([2.6 / length for length in SPACING])
    dilated = ndimage.binary_dilation(inside, shape)
    eroded = ndimage.binary_erosion(dilated, shape, border_value=1)
    same(voxhalo.dilate(form(inside), 2.6, spacing=SPACING), dilated)
    closed = ndimage.binary_closing(np.pad(inside, 6), shape)[6:-6, 6:-6, 6:-6]
    same(voxhalo.close(form(inside), 2.6, spacing=SPACING), closed)
    same(voxhalo.erode(form(dilated), 2.6, spacing=SPACING), eroded)
    opened = ndimage.binary_dilation(
        ndimage.binary_erosion(inside, ball((1, 1, 2)), border_value=1), ball((1, 1, 2))
    )
    same(voxhalo.open(form(inside), (1, 1, 2)), opened)
    depth = ndimage.distance_transform_edt
    found = voxhalo.distance(form(inside), signed=True, spacing=SPACING)
    assert_allclose(on_host(found), depth(inside, SPACING) - depth(~inside, SPACING), rtol=1e-6)


def test_the_skeleton_does_not_depend_on_the_order_in_memory(form, noise):
    inside = ndimage.gaussian_filter(noise.astype(float), 1) > noise.mean()
    found, expected = {}, {}
    lines = voxhalo.skeleton(np.asfortranarray(inside), spacing=SPACING, results=expected)
    same(voxhalo.skeleton(form(inside), spacing=SPACING, results=found), lines)
    assert all(found[name] == expected[name] for name in ("length_mm", "ends", "branches"))
    assert 0 < expected["branches"] < expected["voxels"] < inside.sum()


def test_labels_are_numbered_in_the_order_of_memory(noise):
    inside = noise > 400
    results = {}
    same(voxhalo.label(inside, results=results), ndimage.label(inside)[0])
    same(voxhalo.label(np.asfortranarray(inside)), ndimage.label(inside.T)[0].T)
    assert results["components"] == ndimage.label(inside)[1]


def test_thresholds_are_reported(form, noise):
    results = {}
    otsu = filters.threshold_otsu(noise)
    same(voxhalo.threshold(form(noise), method="otsu", results=results), noise > otsu)
    assert results["threshold"] == otsu
    classes = voxhalo.threshold(form(noise), classes=3, results=results)
    same(classes, np.digitize(noise, results["thresholds"], right=True))
    same(
        voxhalo.hysteresis(form(noise), 300, 900),
        filters.apply_hysteresis_threshold(noise, 300, 900),
    )


def test_values_are_mapped(form, noise):
    same(voxhalo.rescale(form(noise), slope=2, offset=-7), noise.astype(int) * 2 - 7)
    same(voxhalo.window(form(noise), 0, 255), noise.clip(0, 255))
    holed = np.where(noise > 0, np.nan, noise)
    same(voxhalo.nan(form(holed), to=4), np.where(noise > 0, 4, noise))


@pytest.mark.parametrize("other_form", ["same", np.ascontiguousarray, np.asfortranarray])
def test_a_second_image_is_matched_by_index(form, other_form):
    # A cube, so that a transposed mask would fit.
    a, b = np.random.default_rng(2).integers(0, 2, (2, 9, 9, 9), np.uint8)
    other = (form if other_form == "same" else other_form)(b)
    same(voxhalo.and_(form(a), other), a & b)
    same(voxhalo.or_(form(a), other), a | b)
    same(voxhalo.subtract(form(a), other), a & ~b)
    same(voxhalo.mask(form(a), other, outside=-3), np.where(b, a, np.int16(-3)))
    same(voxhalo.threshold(form(a), lower=1, within=other), a & b)
    same(voxhalo.run(form(a), "invert and @b", {"b": other}), (1 - a) & b)


def test_labelled_seeds_compete(form):
    values = np.zeros((4, 6, 10), np.uint8)
    values[:, :, 7:] = 200
    seeds = np.zeros(values.shape, int)
    seeds[0, 1, 0], seeds[3, 2, 9] = 4, 9
    same(voxhalo.grow_labels(form(values), form(seeds)), np.where(values, 9, 4))
    ridge = np.tile(np.uint8([0, 0, 0, 0, 0, 0, 0, 200, 1, 0]), (4, 6, 1))
    flooded = voxhalo.watershed(form(ridge), form(seeds))
    same(flooded, np.tile([4] * 8 + [9] * 2, (4, 6, 1)))


def test_split_follows_the_spacing(form):
    i, j, k = np.indices((9, 20, 36))
    left, right = ((2 * i - 8) ** 2 + (j - 10) ** 2 + (k - at) ** 2 <= 64 for at in (10, 24))
    parts = voxhalo.split(form((left | right).astype(np.uint8)), spacing=(2, 1, 1), depth=3)
    same(voxhalo.mask(parts, form(k != 17)), np.where(k < 17, left, 2 * right * (k > 17)))


@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_one_slice_is_2d_wherever_its_thin_axis_is(form, noise, axis):
    plane = noise[4]
    seed = list(np.unravel_index(plane.argmax(), plane.shape))
    expected = component_at(plane >= 0, tuple(seed), connectivity=2)
    smooth = ndimage.median_filter(plane, 3, mode="constant")
    if axis is not None:
        plane, expected, smooth = (np.expand_dims(each, axis) for each in (plane, expected, smooth))
        seed.insert(axis, 0)
    same(voxhalo.grow(form(plane), seed=seed, lower=0, connectivity=8), expected)
    same(voxhalo.median(form(plane), border="constant"), smooth)


def test_two_values_do_not_do_for_three_axes(noise):
    with pytest.raises(voxhalo.ArgumentError, match="two values"):
        voxhalo.median(noise[:1], size=(3, 3))
    with pytest.raises(voxhalo.ArgumentError, match="two indices"):
        voxhalo.grow(noise[:1], seed=(0, 3), lower=0)


@pytest.mark.parametrize("axis", [0, 2, -1])
def test_volumes_are_processed_on_their_own(form, noise, axis):
    volumes = [noise, noise[::-1] // 2]
    series = form(np.stack(volumes, axis))
    expected = [ndimage.median_filter(volume, (3, 1, 5)) for volume in volumes]
    same(voxhalo.median(series, (3, 1, 5), volume_axis=axis), np.stack(expected, axis))
    results = {}
    found = voxhalo.threshold(series, lower=9, within=noise > 0, volume_axis=axis, results=results)
    expected = [(volume >= 9) & (noise > 0) for volume in volumes]
    same(found, np.stack(expected, axis))
    assert results["per_volume"] == [{"voxels": mask.sum()} for mask in expected]


def test_a_batch_of_channels_has_two_volume_axes(form, noise):
    batch = noise[:12].reshape(2, 3, 2, 22, 35)
    expected = ndimage.median_filter(batch, (1, 1, 3, 3, 3))
    same(voxhalo.median(form(batch), volume_axis=(0, 1)), expected)
    with pytest.raises(voxhalo.ArgumentError, match="volume_axis"):
        voxhalo.median(form(batch[0]))


def test_every_step_is_a_typed_and_documented_function(command):
    for step in json.loads(command("help", "--json"))["steps"]:
        if step["kind"] in ("name", "recall") or step["name"] == "save":
            continue
        name = step["name"].replace("-", "_") + "_" * (step["name"] in ("and", "or"))
        function = getattr(voxhalo, name)
        parameters = inspect.signature(function).parameters
        assert {option["name"].replace("-", "_") for option in step["options"]} <= set(parameters)
        for parameter in parameters.values():
            assert parameter.annotation is not parameter.empty
            assert f"{parameter.name}:" in function.__doc__


@pytest.mark.parametrize("axis", [True, 3, -1])
def test_what_is_no_axis_is_refused(noise, axis):
    with pytest.raises(voxhalo.ArgumentError, match="`per_slice` counts axes"):
        voxhalo.fill(noise > 0, per_slice=axis)


def test_indices_by_axis_are_not_taken_for_points():
    with pytest.raises(voxhalo.ArgumentError, match="argwhere"):
        voxhalo.grow(np.ones((3, 3, 3)), seed=np.where(np.eye(3)[None]), lower=0)
