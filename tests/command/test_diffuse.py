import numpy as np
import pytest
from filtering import assert_keeps_the_edge, edge, noisy
from images import noise, run


def restated(voxels, spacing, sigma, iterations):
    values = voxels.astype(float)
    axes = [axis for axis, length in enumerate(values.shape) if length > 1]
    weights = {axis: (min(spacing[each] for each in axes) / spacing[axis]) ** 2 for axis in axes}
    for _ in range(iterations):
        change = 0
        for axis, weight in weights.items():
            rise = np.diff(values, axis=axis)
            flow = weight * rise * np.exp(-((rise / (2 * sigma)) ** 2))
            change += np.diff(flow, axis=axis, prepend=0, append=0)
        values = values + change / (1 + 2 * sum(weights.values()))
    return values


@pytest.mark.parametrize("iterations", [1, 4])
@pytest.mark.parametrize(
    ("shape", "spacing"),
    [
        ((19, 11, 9), (1, 1, 1)),
        ((19, 11, 9), (2, 0.5, 1)),
        ((37, 21), (1, 1.5, 0.1)),
        ((19, 1, 9), (1, 0.1, 3)),
    ],
)
def test_it_does_what_its_help_says(voxhalo, shape, spacing, iterations):
    voxels = noisy(edge(shape), 15)
    step = ["diffuse", "--noise", 12, "--iterations", iterations]
    found, _ = run(voxhalo, voxels, *step, affine=np.diag([*spacing, 1]))
    np.testing.assert_allclose(found, restated(voxels, spacing, 12, iterations), atol=1e-3)


@pytest.mark.parametrize("iterations", [5, 200])
def test_it_keeps_an_edge(voxhalo, iterations):
    assert_keeps_the_edge(run(voxhalo, noisy(edge(), 5), "diffuse", "--iterations", iterations)[0])


def test_it_spreads_as_far_in_millimetres_along_each_axis(voxhalo):
    spacing, voxels = (0.5, 1, 2), np.zeros((21, 21, 21), "float32")
    voxels[10, 10, 10] = 1
    found, _ = run(voxhalo, voxels, "diffuse", "--noise", 1000, affine=np.diag([*spacing, 1]))
    offsets = np.indices(voxels.shape) - 10
    variances = [(found * (offsets[axis] * spacing[axis]) ** 2).sum() for axis in range(3)]
    assert variances[0] > 0.25
    np.testing.assert_allclose(variances, variances[0], rtol=1e-4)


@pytest.mark.parametrize("sigma", [20, 1e6])
@pytest.mark.parametrize(
    "voxels",
    [noise((13, 9, 7), "uint8"), (np.indices((13, 9, 7)).sum(0) % 2 * 30).astype("uint8")],
    ids=["random", "chequered"],
)
def test_it_keeps_the_mean_and_the_range(voxhalo, voxels, sigma):
    step = ["diffuse", "--noise", sigma, "--iterations", 300]
    found, _ = run(voxhalo, voxels, *step, affine=np.diag([1, 0.5, 3, 1]))
    assert found.mean(dtype=float) == pytest.approx(voxels.mean(), rel=1e-5)
    assert voxels.min() <= found.min() and found.max() <= voxels.max()
    assert found.std() < voxels.std()
