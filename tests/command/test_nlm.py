import numpy as np
import pytest
from filtering import assert_keeps_the_edge, colin, edge, noisy, rician, rms
from images import commas, refusal, run
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage.restoration import denoise_nl_means

PARTS = {"3D": np.s_[55:87, 75:107, 80:104], "2D": np.s_[30:150, 40:180, 90]}


def restated(voxels, noise, patch, search, is_rician):
    reach = [(p // 2 + s // 2,) * 2 for p, s in zip(patch, search, strict=True)]
    padded = np.pad(voxels.astype(float), reach, "symmetric")
    shifted = sliding_window_view(padded, np.add(voxels.shape, patch) - 1)
    own = shifted[tuple(s // 2 for s in search)]
    core = tuple(slice(p // 2, p // 2 + n) for p, n in zip(patch, voxels.shape, strict=True))
    total = weights = 0
    for offset in np.ndindex(search):
        distance = ndimage.uniform_filter((shifted[offset] - own) ** 2, patch)[core]
        weight = np.minimum(np.exp(2 - distance / noise**2), 1)
        if np.prod(patch) > 27 and offset != tuple(s // 2 for s in search):
            weight += weight**5 * np.prod(patch) / 16
        total += weight * shifted[offset][core] ** (2 if is_rician else 1)
        weights += weight
    mean = total / weights
    return np.sqrt(np.maximum(mean - 2 * noise**2, 0)) if is_rician else mean


@pytest.mark.parametrize("flags", [[], ["--rician"]], ids=["plain", "rician"])
@pytest.mark.parametrize(("patch", "search"), [((3, 3, 3), (5, 5, 5)), ((5, 1, 7), (3, 7, 1))])
def test_it_does_what_its_help_says(voxhalo, patch, search, flags):
    voxels = rician(edge((14, 11, 9)) + 40, 10)
    widths = ["--patch", commas(patch), "--search", commas(search)]
    found, _ = run(voxhalo, voxels, "nlm", "--noise", 10, *widths, *flags)
    np.testing.assert_allclose(found, restated(voxels, 10, patch, search, flags), atol=2e-3)


@pytest.mark.parametrize("sigma", [5, 20])
@pytest.mark.parametrize(
    ("part", "patch", "search"),
    [("3D", 3, 5), ("3D", 3, 3), ("3D", 5, 5), ("2D", 3, 5), ("2D", 5, 11), ("2D", 7, 15)],
)
def test_untuned_it_is_as_good_as_scikit_image_at_its_best(voxhalo, part, patch, search, sigma):
    clean = colin()[PARTS[part]]
    voxels = noisy(clean, sigma)
    found, _ = run(voxhalo, voxels, "nlm", "--patch", patch, "--search", search)
    best = min(
        rms(denoise_nl_means(voxels, patch, search // 2, h * sigma, sigma=sigma) - clean)
        for h in (0.45, 0.6, 0.8, 1, 1.25)
    )
    assert rms(found - clean) / best <= (1.05 if patch == 3 else 1.1)


def test_it_keeps_an_edge(voxhalo):
    assert_keeps_the_edge(run(voxhalo, noisy(edge(), 5), "nlm")[0])


def test_rician_removes_the_bias_in_dark_tissue(voxhalo):
    clean = colin()[50:110, 80:140, 80:104]
    voxels, ventricles = rician(clean, 15), ndimage.binary_erosion(clean < 40)
    plain, corrected = (
        (run(voxhalo, voxels, "nlm", *flags)[0] - clean)[ventricles].mean()
        for flags in ([], ["--rician"])
    )
    assert plain > 4
    assert abs(corrected) < plain / 4


@pytest.mark.parametrize("least", [-1024, -160], ids=["whole", "soft-tissue window"])
def test_rician_refuses_a_ct(voxhalo, least):
    """It would turn fat of -100 HU into +100."""
    clean = np.repeat([-1000, -100, 50], 12)[:, None, None] * np.ones((1, 24, 12))
    voxels = noisy(clean, 20).clip(least).astype("int16")
    assert "magnitude MRI" in refusal(voxhalo, voxels, "nlm", "--rician")


def test_rician_takes_the_undershoot_of_a_resampled_mri(voxhalo):
    voxels = ndimage.shift(rician(edge(), 5), 0.5, mode="nearest")
    assert voxels.min() < -5
    assert run(voxhalo, voxels, "nlm", "--rician")[0].min() >= 0
