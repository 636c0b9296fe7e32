"""The filters need no tuning, whatever the image's unit, type and shape."""

import numpy as np
import pytest
from filtering import DENOISERS, FILTERS, noisy, rms
from images import TYPES, load, run

ESTIMATING = [*DENOISERS, "nlm --rician", "vesselness --sigmas 1,2"]


def scene(shape=(36, 30, 14)):
    """A vessel in tissue next to air, within the range of uint8."""
    x, y = np.indices(shape)[:2]
    vessel = 90 * np.exp(-((x - 22) ** 2 + (y - 15) ** 2) / 8)
    return np.where(x < 8, 30, 120 + vessel).astype("float32")


CLEAN = scene()
SCAN = noisy(CLEAN, 6).round()


@pytest.mark.parametrize("step", FILTERS)
def test_the_unit_does_not_matter(voxhalo, step):
    """Each volume has another unit, and so needs its own figure."""
    slopes = np.array([1, 1e-20, 1e20, 1e-3, 10, 1, 1e20])
    offsets = np.array([0, 0, 0, 5, -1300, 1e5, -1e23])
    found, results = run(voxhalo, np.float32(SCAN[..., None] * slopes + offsets), *step.split())
    if step in DENOISERS:
        found = (found - offsets) / slopes
        assert rms(found[..., 0] - CLEAN) < 0.6 * rms(SCAN - CLEAN)
    elif "gradient" in step:
        found = found / slopes
    else:
        assert found[22, 15, :, 0].min() > 0.4
    for figures in results.values():
        np.testing.assert_allclose(figures / slopes, figures[0], rtol=0.01)
    for volume in np.moveaxis(found, -1, 0):
        assert rms(volume - found[..., 0]) < 1e-3 * np.ptp(found[..., 0])


@pytest.mark.parametrize("step", FILTERS)
def test_the_type_does_not_matter(voxhalo, step):
    (first, figures), *others = (run(voxhalo, SCAN.astype(each), *step.split()) for each in TYPES)
    assert first.dtype == np.float32
    for found, results in others:
        assert results == figures
        np.testing.assert_array_equal(found, first, strict=True)


@pytest.mark.parametrize("step", FILTERS)
def test_a_slice_is_2d_along_any_axis(voxhalo, step):
    clean = scene((90, 60))
    plane = noisy(clean, 6)
    expected, figures = run(voxhalo, plane, *step.split())
    if step in DENOISERS:
        assert figures["noise"] == pytest.approx(6, rel=0.15)
        assert rms(expected - clean) < 0.6 * rms(plane - clean)
    given = [f"--{name}={value}" for name, value in figures.items()]
    for axis in range(3):
        # The thickness of a lone slice must not count.
        affine = np.diag(np.insert([1.0, 1, 1], axis, 0.1))
        flat = np.expand_dims(plane, axis)
        assert run(voxhalo, flat, *step.split(), affine=affine)[1] == pytest.approx(figures, 0.1)
        found, _ = run(voxhalo, flat, *step.split(), *given, affine=affine)
        np.testing.assert_allclose(found.squeeze(), expected, atol=1e-5 * np.ptp(expected))


@pytest.mark.parametrize("step", ESTIMATING)
def test_a_volume_and_its_reported_figure_give_the_same_bits(voxhalo, step):
    series = np.stack([SCAN, abs(noisy(CLEAN, 17, seed=1)) * np.float32(1.234e-7)], -1)
    whole, results = run(voxhalo, series, *step.split())
    ((name, figures),) = results.items()
    assert name == ("contrast" if "vesselness" in step else "noise")
    for index, figure in enumerate(figures):
        found, again = run(voxhalo, series[..., index], *step.split(), f"--{name}", figure)
        assert again == {}
        assert found.tobytes() == whole[..., index].tobytes()


@pytest.mark.parametrize("step", ["nlm", "vesselness --sigmas 1"])
def test_the_printed_figure_gives_the_same_bits(voxhalo, step):
    expected, results = run(voxhalo, SCAN * np.float32(7.77e-9), *step.split())
    (name,) = results
    words = voxhalo("run", "in.nii", *step.split(), "-o", "a.nii").stdout.split()
    printed = words[words.index(name) + 1]
    voxhalo("run", "in.nii", *step.split(), f"--{name}", printed, "-o", "b.nii")
    assert load(voxhalo.folder / "b.nii").tobytes() == expected.tobytes()
