"""The filters on images that are no scans, and on runs that are too long to wait for."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from filtering import DENOISERS, FILTERS, ball, noisy, white
from images import load, noise, refusal, run, save
from scipy import ndimage

FLAT = noisy(np.full((27, 25, 23), 100), 10)


@pytest.mark.parametrize("step", [*DENOISERS, "nlm --rician"])
def test_nan_and_infinity_stay_and_do_not_spread(voxhalo, step):
    voxels = FLAT.copy()
    voxels[0, 0, 0], voxels[5, 6, 7], voxels[20, 9, 3] = np.nan, np.inf, -np.inf
    if "rician" in step:
        voxels = abs(voxels)
    voxels[10:14, 15:, 12] = np.nan
    found, results = run(voxhalo, voxels, *step.split())
    finite = np.isfinite(voxels)
    np.testing.assert_array_equal(found[~finite], voxels[~finite])
    assert found[finite].std() < 5
    assert results["noise"] == pytest.approx(10, rel=0.15)


@pytest.mark.parametrize(
    ("step", "reach"), [("gradient --sigma 1", 4), ("vesselness --sigmas 1 --contrast 3", 6)]
)
def test_nan_spreads_no_further_than_the_kernels(voxhalo, step, reach):
    voxels = FLAT.copy()
    voxels[13, 12, 11] = np.nan
    found, _ = run(voxhalo, voxels, *step.split())
    near = ndimage.maximum_filter(np.isnan(voxels), 2 * reach + 1)
    assert np.isnan(found[13 - reach : 14 + reach, 12, 11]).all()
    np.testing.assert_array_equal(found[~near], run(voxhalo, FLAT, *step.split())[0][~near])


@pytest.mark.parametrize("step", FILTERS)
def test_nan_alone_stays_nan(voxhalo, step):
    assert np.isnan(run(voxhalo, np.full((9, 8, 7), np.nan, "float32"), *step.split())[0]).all()


@pytest.mark.parametrize("step", DENOISERS)
@pytest.mark.parametrize(
    "voxels",
    [np.full((9, 8, 7), 7.3, "float32"), ball((30, 30, 30), 11), ball((60, 60), 17) * np.int16(-9)],
    ids=["constant", "ball", "disc"],
)
def test_an_image_without_noise_is_unchanged_and_gets_a_note(voxhalo, voxels, step):
    save(voxhalo.folder / "in.nii", voxels)
    done = voxhalo("run", "in.nii", *step.split(), "-o", "out.nii")
    assert "no noise was found" in done.stderr and "--noise" in done.stderr
    np.testing.assert_array_equal(load(voxhalo.folder / "out.nii"), np.float32(voxels), strict=True)


def test_a_constant_has_no_vessels(voxhalo):
    voxels = np.full((19, 18, 17), 1234.567, "float32")
    assert not run(voxhalo, voxels, "vesselness", "--sigmas", "0.7,2")[0].any()


@pytest.mark.parametrize("step", FILTERS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 2, 2), (3, 3, 3), (1, 9, 1)])
def test_tiny_images(voxhalo, shape, step):
    voxels = noise(shape, "uint8")
    found, _ = run(voxhalo, voxels, *step.split())
    if step in DENOISERS:
        least, greatest = voxels.min(), voxels.max()
    else:
        least, greatest = 0, np.ptp(voxels) if "gradient" in step else 1
    assert found.shape == shape
    assert least <= found.min() and found.max() <= greatest


@pytest.mark.parametrize("step", DENOISERS)
def test_the_ends_of_the_range_of_noise(voxhalo, step):
    for least in (0, 1e-30):
        np.testing.assert_array_equal(run(voxhalo, FLAT, *step.split(), "--noise", least)[0], FLAT)
    found, _ = run(voxhalo, FLAT, *step.split(), "--noise", 1e36)
    assert found.mean() == pytest.approx(FLAT.mean(), abs=0.1)
    assert found.std() < 2.5


@pytest.mark.parametrize(
    "options", ["1e-30", "200", "1 --contrast 1e-30", "1 --contrast 1e36"], ids=str
)
def test_absurd_scales_and_contrasts_still_give_scores(voxhalo, options):
    found, _ = run(voxhalo, FLAT, "vesselness", "--sigmas", *options.split())
    assert found.min() >= 0 and found.max() <= 1


@pytest.mark.parametrize(
    ("step", "option", "limit"),
    [
        ("nlm --search 23", "--search", 10000),
        ("bilateral --sigma 10", "--sigma", 32768),
        ("bilateral --sigma 1e9", "--sigma", 100),
        ("gradient --sigma 1e6", "--sigma", 1000),
        ("vesselness --sigmas 1,1e6", "--sigmas", 1000),
    ],
)
def test_a_window_that_is_too_large_is_refused(voxhalo, step, option, limit):
    message = refusal(voxhalo, FLAT, *step.split(), status=2)
    assert option in message and f"the limit is {limit}" in message


@pytest.mark.parametrize(
    "step",
    [
        "nlm --patch 11 --search 21",
        "bilateral --sigma 6",
        "diffuse --iterations 1000",
        "gradient --sigma 200",
        "vesselness --sigmas 50,100,150,200",
    ],
)
def test_ctrl_c_ends_a_long_run_at_once(voxhalo, tmp_path, step):
    save(tmp_path / "in.nii", white((96, 96, 96)))
    chain = ["threshold", "--lower", 0, "use", "input", *step.split() * 100]
    with subprocess.Popen(
        voxhalo.line("run", "in.nii", *chain, "--device", "cpu", "--threads", 1, "-o", "out.nii"),
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline().startswith(b"threshold:")
            time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.wait(1) == -signal.SIGINT
        finally:
            process.kill()
    assert os.listdir(tmp_path) == ["in.nii"]
