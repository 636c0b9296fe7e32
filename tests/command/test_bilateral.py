import numpy as np
import pytest
from filtering import assert_keeps_the_edge, edge, noisy
from images import run
from numpy.lib.stride_tricks import sliding_window_view


def restated(voxels, sigmas, noise):
    """The sigmas are in voxels."""
    radii = (3 * np.array(sigmas)).astype(int)
    padded = np.pad(voxels.astype(float), [(radius, radius) for radius in radii], "symmetric")
    shifted = sliding_window_view(padded, voxels.shape)
    total = weights = 0
    for offset in np.ndindex(*2 * radii + 1):
        squared = np.sum(((offset - radii) / np.maximum(sigmas, 1e-9)) ** 2)
        if squared <= 9 + 1e-9:
            other = shifted[offset]
            weight = np.exp(-squared / 2 - ((other - voxels) / (2.5 * noise)) ** 2 / 2)
            total += weight * other
            weights += weight
    return total / weights


@pytest.mark.parametrize(
    ("shape", "spacing", "typed", "in_voxels"),
    [
        ((19, 11, 9), (1, 1, 1), "1", (1, 1, 1)),
        ((19, 11, 9), (0.5, 1, 2), "1", (2, 1, 0.5)),
        ((19, 11, 9), (0.5, 0.5, 5), "0.8", (1.6, 1.6, 0.16)),
        ((19, 11, 9), (0.5, 1, 2), "1vox,0,3mm", (1, 0, 1.5)),
        ((3, 2, 9), (1, 1, 1), "1.5", (1.5, 1.5, 1.5)),
        ((37, 21), (1, 0.5, 1), "1.2", (1.2, 2.4)),
    ],
)
def test_it_does_what_its_help_says(voxhalo, shape, spacing, typed, in_voxels):
    voxels = noisy(edge(shape), 15)
    step = ["bilateral", "--sigma", typed, "--noise", 12]
    found, _ = run(voxhalo, voxels, *step, affine=np.diag([*spacing, 1]))
    np.testing.assert_allclose(found, restated(voxels, in_voxels, 12), atol=1e-3)


def test_it_keeps_an_edge(voxhalo):
    assert_keeps_the_edge(run(voxhalo, noisy(edge(), 5), "bilateral", "--sigma", 1.5)[0])


def test_a_sigma_that_reaches_no_neighbour_gets_a_note(voxhalo, chest):
    done = voxhalo("run", chest, "bilateral", "--sigma", 0.1, "-o", "out.nii")
    assert "--sigma 1vox" in done.stderr
