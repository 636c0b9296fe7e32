"""The median, --percentiles and --below of `stats`, against NumPy."""

import numpy as np
import pytest
from images import TYPES, commas, load, noise, save, speckle, volumes, with_gaps
from measures import assert_figures, patches

SHAPE = (70, 23, 17)
PERCENTS = (0, 0.5, 5, 15, 33.3, 50, 99.99, 100)


def ranks(values, below):
    values = values[np.isfinite(values)]
    names = ["median", *(f"p{percent}" for percent in PERCENTS), "fraction_below"]
    if not values.size:
        return dict.fromkeys(names)
    figures = [*np.percentile(values.astype(float), [50, *PERCENTS]), np.mean(values < below)]
    return dict(zip(names, figures, strict=True))


def measured(voxhalo, *words, below):
    options = ["--percentiles", commas(PERCENTS), f"--below={below}"]
    return voxhalo.json("stats", *words, *options)["labels"]


def assert_ranks(voxhalo, labels, image, below):
    save(voxhalo.folder / "labels.nii", labels)
    save(voxhalo.folder / "image.nii", image)
    rows = measured(voxhalo, "labels.nii", "--image", "image.nii", below=below)
    expected = [
        {"label": label} | ranks(values[volume == label], below)
        for volume, values in zip(volumes(labels), volumes(image), strict=True)
        for label in np.unique(volume[volume != 0])
    ]
    for row, figures in zip(rows, expected, strict=True):
        assert_figures(row, figures, 1e-12)


@pytest.mark.parametrize("shape", [SHAPE, (131, 41), (9, 8, 7, 3)], ids=str)
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type(on_device, dtype, shape):
    assert_ranks(on_device, patches(shape), with_gaps(noise(shape, dtype)), 100)


@pytest.mark.parametrize("dtype", TYPES)
def test_repeated_values_and_the_bound_is_strict(on_device, dtype):
    image = np.random.default_rng(1).integers(0, 4, SHAPE).astype(dtype)
    for below in (2, 2.5, 0, -0.5, 3, 1e10, -1e10):
        assert_ranks(on_device, patches(SHAPE), image, below)


@pytest.mark.parametrize("dtype", TYPES)
def test_many_labels_of_a_few_voxels(on_device, dtype):
    labels = np.random.default_rng(2).integers(0, 400, (20, 10, 6), "int32") * 5_000_000
    assert_ranks(on_device, labels, with_gaps(noise(labels.shape, dtype)), 100)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_ends_of_each_type(on_device, dtype):
    limits = np.finfo(dtype) if dtype == "float32" else np.iinfo(dtype)
    image = np.where(speckle(SHAPE, 0.5), limits.min, limits.max).astype(dtype)
    for below in (limits.min, limits.max):
        assert_ranks(on_device, patches(SHAPE), image, np.float64(below))


def test_floats_of_any_size_and_those_that_are_not_finite(on_device):
    labels, random = patches(SHAPE), np.random.default_rng(3)
    image = (random.normal(size=SHAPE) * 10 ** random.uniform(-8, 30, SHAPE)).astype("float32")
    image[labels == 2] = random.choice([0.0, -0.0, 0.1, np.inf, -np.inf], (labels == 2).sum())
    image[labels == 5] = np.nan
    for below in (0, -0.0, 0.1):
        assert_ranks(on_device, labels, image, below)


@pytest.mark.parametrize("dtype", TYPES)
def test_an_image_alone_is_measured_whole(on_device, dtype):
    save(on_device.folder / "image.nii", image := with_gaps(noise(SHAPE, dtype)))
    (row,) = measured(on_device, "--image", "image.nii", below=100)
    assert_figures(row, {"voxels": image.size} | ranks(image, 100), 1e-12)


def test_real_organs(on_device, data):
    labels, ct = (load(data / f"ct/abdomen_3mm{end}.nii.gz") for end in ("_labels", ""))
    assert_ranks(on_device, labels, ct, -950)
