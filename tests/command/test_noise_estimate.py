"""The noise that `nlm`, `bilateral` and `diffuse` report, against noise that is known."""

import nibabel as nib
import numpy as np
import pytest
from filtering import DENOISERS, THICK, ball, colin, noisy, rician, white
from images import run
from scans import first_volume
from scipy import ndimage

BRAIN = np.s_[45:135, 60:160, 70:110]
# Roughly what Colin 27 has of its own.
COLINS_NOISE = 1.5


def estimate(voxhalo, voxels, affine=None):
    return run(voxhalo, voxels, "diffuse", "--iterations", 1, affine=affine)[1]["noise"]


def about(*sigmas):
    return pytest.approx(np.linalg.norm(sigmas), rel=0.15)


def back_projected(shape, cutoff):
    """Noise with the spectrum of a CT slice: a ramp under a Hann window, which ends at `cutoff`
    cycles a voxel."""
    frequency = np.hypot(*np.ix_(*map(np.fft.fftfreq, shape[:2])))[..., None]
    gain = np.sqrt(frequency) * np.cos(np.pi / 2 * np.minimum(frequency / cutoff, 1)) ** 2
    field = np.fft.ifft2(np.fft.fft2(white(shape), axes=(0, 1)) * gain, axes=(0, 1)).real
    return (field / field.std()).astype("float32")


@pytest.mark.parametrize("sigma", [4, 20])
@pytest.mark.parametrize("part", [BRAIN, np.s_[:, :, 90]], ids=["3D", "2D"])
def test_white_noise_on_a_brain(voxhalo, part, sigma):
    assert estimate(voxhalo, noisy(colin()[part], sigma)) == about(sigma, COLINS_NOISE)


def test_thick_slices(voxhalo):
    voxels = noisy(colin()[45:135, 60:160, 40:140:5], 6)
    assert estimate(voxhalo, voxels, np.diag([1, 1, 5, 1])) == about(6, COLINS_NOISE)


@pytest.mark.parametrize(
    ("name", "part", "sigma"),
    [
        ("ct/abdomen_3mm.nii.gz", np.s_[:, :, 40:70], 25),
        ("ct/chest_cta.nii.gz", np.s_[:, :, 60:90], 60),
        ("ct/head_tilted.nii.gz", np.s_[:, 128:384, 12:17], 12),
        ("mri/t1_head.nii.gz", np.s_[:], 20),
        ("mri/t1_oblique.nii.gz", np.s_[:, :, 20:26], 40),
    ],
)
def test_noise_that_is_added_to_a_real_scan(voxhalo, data, name, part, sigma):
    voxels, affine = first_volume(data / name)[part], nib.load(data / name).affine
    own = estimate(voxhalo, voxels, affine)
    assert 0 < own < 0.7 * sigma
    assert estimate(voxhalo, noisy(voxels, sigma), affine) == about(sigma, own)


def test_a_little_white_noise_on_the_correlated_noise_of_a_real_ct(voxhalo, data):
    """Beside white noise, the widely correlated part looks like anatomy, and counts only partly."""
    path = data / "ct/head_tilted.nii.gz"
    voxels, affine = first_volume(path)[128:384, 128:384, 12:17], nib.load(path).affine
    own = estimate(voxhalo, voxels, affine)
    assert 2 < estimate(voxhalo, noisy(voxels, 2), affine) < np.hypot(2, own)


@pytest.mark.parametrize("outside", [0, -3024, np.nan])
def test_a_constant_background_is_left_out(voxhalo, outside):
    voxels = noisy(colin()[BRAIN], 8)
    voxels[~ball(voxels.shape, 25)] = outside
    assert estimate(voxhalo, voxels) == about(8, COLINS_NOISE)


def test_a_background_that_is_brighter_than_the_tissue(voxhalo):
    """`mask` puts 0 around a lung."""
    lung = ball((48, 48, 48), 20)
    assert estimate(voxhalo, lung * noisy(np.full(lung.shape, -850), 20)) == about(20)


@pytest.mark.parametrize("width", [12, 24])
def test_a_small_object_in_a_large_empty_volume(voxhalo, width):
    voxels = np.zeros((160, 160, 120), "uint8")
    voxels[(slice(50, 50 + width),) * 3] = noisy(np.full((width,) * 3, 100), 10)
    assert estimate(voxhalo, voxels) == about(10)


@pytest.mark.parametrize("sigma", [6, 20])
def test_rician_noise_on_a_head_in_air(voxhalo, sigma):
    head = np.pad(colin()[::2, ::2, 70:110], [(40, 40), (40, 40), (0, 0)])
    assert estimate(voxhalo, rician(head, sigma)) == about(sigma, COLINS_NOISE)


@pytest.mark.parametrize("radius", [15, 20], ids=["5% tissue", "13% tissue"])
def test_rician_noise_with_mostly_air(voxhalo, radius):
    """The standard deviation of a magnitude in air is only 0.66 sigma."""
    assert estimate(voxhalo, rician(100 * ball((64, 64, 64), radius), 10)) == about(10)


@pytest.mark.parametrize("cutoff", [1.4, 0.85, 0.6, 0.4])
def test_the_correlated_noise_of_ct(voxhalo, cutoff):
    """From a sharp kernel to a soft one, neighbours correlate by -0.06, 0.16, 0.43 and 0.71."""
    shape = (96, 96, 16)
    body = np.where(ball((96, 96, 1), 40), np.float32(40), np.float32(-1000))
    assert estimate(voxhalo, body + 12 * back_projected(shape, cutoff), THICK) == about(12)


@pytest.mark.parametrize("blur", [0.5, 0.8])
def test_noise_that_was_smoothed(voxhalo, blur):
    """Neighbours correlate by 0.26 and 0.68."""
    field = ndimage.gaussian_filter(white((64, 64, 24)), blur)
    assert estimate(voxhalo, 100 + 10 * field / field.std()) == about(10)


def test_the_steps_share_one_estimate(voxhalo):
    voxels = noisy(100 * ball((24, 22, 20), 8), 7)
    found = {run(voxhalo, voxels, *step.split())[1]["noise"] for step in DENOISERS}
    assert found == {estimate(voxhalo, voxels)}
