import numpy as np
import pytest
import SimpleITK as sitk
from filtering import GRIDS, noisy, positions, white
from images import commas, run
from scans import first_volume
from scipy import ndimage

STEP = ["vesselness", "--sigmas", "1,2,4"]
DIRECTIONS = [(1, 0, 0), (0, 0, 1), (1, 1, 1), (0, 1, -1)]


def profile(squared_distance, width=2):
    return (100 * np.exp(-squared_distance / (2 * width**2))).astype("float32")


def tangle(shape):
    """Smooth ridges, blobs and saddles of all sorts."""
    field = ndimage.gaussian_filter(white(shape), 1.5)
    return 100 * field / field.std()


def restated(voxels, spacing, sigma, contrast):
    """Frangi's measure at one scale."""
    axes = range(voxels.ndim)
    hessian = np.empty((*voxels.shape, voxels.ndim, voxels.ndim))
    for a, b in np.ndindex(hessian.shape[-2:]):
        order = [(axis == a) + (axis == b) for axis in axes]
        bend = ndimage.gaussian_filter(voxels, np.divide(sigma, spacing), order, float, truncate=6)
        hessian[..., a, b] = bend * sigma**2 / (spacing[a] * spacing[b])
    values = np.linalg.eigvalsh(hessian)
    values = np.moveaxis(np.take_along_axis(values, np.argsort(abs(values)), -1), -1, 0)
    along, *across = values
    score = np.exp(-2 * along**2 / abs(np.prod(across, 0)) ** (2 / len(across)))
    if voxels.ndim == 3:
        score *= 1 - np.exp(-2 * (across[0] / across[1]) ** 2)
    score *= 1 - np.exp(-(values**2).sum(0) / (2 * contrast**2))
    return np.where(np.max(across, 0) < 0, score, 0)


def assert_close(found, expected, tolerance):
    """The measure jumps to 0 where two eigenvalues of opposite sign change places, and a few
    voxels fall on the other side of that."""
    same_side = (found > 0) == (expected > 0)
    assert expected.max() > 0.5 and same_side.mean() > 0.995
    np.testing.assert_allclose(found[same_side], expected[same_side], rtol=0, atol=tolerance)


@pytest.mark.parametrize(("sigma", "tolerance"), [(1.5, 0.05), (2.5, 0.02)])
@pytest.mark.parametrize(
    ("shape", "spacing"),
    [((26, 24, 22), (1, 1, 1)), ((26, 24, 22), (0.8, 1, 1.25)), ((70, 60), (1, 0.8))],
)
def test_it_agrees_with_scipys_gaussian_derivatives(voxhalo, shape, spacing, sigma, tolerance):
    """Central differences come closer to the derivatives as the blur widens."""
    voxels, affine = tangle(shape), np.diag([*spacing, 1, 1][:4])
    step = ["vesselness", "--sigmas", sigma, "--contrast", 25]
    found, _ = run(voxhalo, voxels, *step, affine=affine)
    assert_close(found, restated(voxels, spacing, sigma, 25), tolerance)


def test_several_scales_give_the_greatest_score(voxhalo):
    voxels, step = tangle((20, 19, 18)), ["vesselness", "--contrast", 25, "--sigmas"]
    each = [run(voxhalo, voxels, *step, sigma)[0] for sigma in (1, 2, 3)]
    np.testing.assert_array_equal(run(voxhalo, voxels, *step, "2,3,1")[0], np.max(each, 0))


def test_it_agrees_with_simpleitks_objectness(voxhalo):
    """ITK takes plain differences and does not scale them by sigma squared. They are accurate
    only for a wide blur."""
    voxels, sigma, contrast, inner = tangle((44, 44, 44)), 4, 8, (slice(8, -8),) * 3
    blurred = sitk.GetImageFromArray(ndimage.gaussian_filter(voxels, sigma, output=float))
    objectness = sitk.ObjectnessMeasure(
        blurred * sigma**2, 0.5, 0.5, contrast, scaleObjectnessMeasure=False, objectDimension=1
    )
    found, _ = run(voxhalo, voxels, "vesselness", "--sigmas", sigma, "--contrast", contrast)
    assert_close(found[inner], sitk.GetArrayFromImage(objectness)[inner], 0.05)


@pytest.mark.parametrize("direction", DIRECTIONS, ids=commas)
@pytest.mark.parametrize("grid", GRIDS)
def test_a_tube_scores_well_above_a_ball_or_a_sheet(voxhalo, grid, direction):
    affine = GRIDS[grid]
    shape = tuple(int(30 / length) for length in np.diag(affine)[:3])
    points, middle = positions(shape, affine), tuple(length // 2 for length in shape)
    squared = (points**2).sum(-1)
    along = (points @ direction) ** 2 / np.dot(direction, direction)
    scenes = np.stack([profile(each) for each in (squared - along, squared, along)], -1)
    tube, ball, sheet = run(voxhalo, scenes, *STEP, affine=affine)[0][middle]
    least, ratio = (0.65, 2.5) if grid == "sheared" else (0.7, 4)  # The blur follows the axes.
    assert tube > least
    assert ball < tube / ratio
    assert sheet < 0.02


@pytest.mark.parametrize("flat", range(3))
def test_a_line_scores_well_above_a_disc_in_2d(voxhalo, flat):
    x, y = np.indices((81, 81)) - 40
    scenes = np.stack([profile((3 * x + 4 * y) ** 2 / 25), profile(x**2 + y**2)], -1)
    line, disc = run(voxhalo, np.expand_dims(scenes, flat), *STEP)[0].squeeze()[40, 40]
    assert line > 0.8
    assert disc < line / 4


def test_a_close_crop_does_not_dim_a_vessel(voxhalo):
    x, y = np.indices((81, 81)) - 40
    voxels = profile((3 * x + 4 * y) ** 2 / 25)
    whole = run(voxhalo, voxels, *STEP)[0][40, 40]
    assert run(voxhalo, voxels[20:61, 20:61], *STEP)[0][20, 20] > 0.8 * whole


def test_a_perfect_tube_has_the_documented_score(voxhalo):
    voxels = profile((positions((21, 21, 5))[..., :2] ** 2).sum(-1))
    found, _ = run(voxhalo, voxels, *STEP, "--contrast", 0.01)
    assert found[10, 10, 2] == pytest.approx(1 - np.exp(-2), abs=1e-4)


def test_dark_mirrors_it(voxhalo):
    voxels = tangle((20, 19, 18))
    bright, results = run(voxhalo, voxels, *STEP)
    dark, dark_results = run(voxhalo, -voxels, *STEP, "--dark")
    assert bright.any() and dark_results == results
    np.testing.assert_array_equal(dark, bright)
    assert not run(voxhalo, voxels, *STEP, "--dark")[0][bright == bright.max()].any()


@pytest.mark.parametrize("shape", [(40, 40, 40, 4), (200, 200, 1, 16)], ids=["3D", "2D"])
def test_noise_alone_scores_low(voxhalo, shape):
    """Each volume is another draw."""
    found, _ = run(voxhalo, 10 * white(shape), "vesselness", "--sigmas", "1,2")
    assert found.max() < 0.4


@pytest.mark.parametrize("sigma", [0, 10])
@pytest.mark.parametrize(("width", "value"), [(1, 30000), (3, 3000)], ids=["hot voxel", "metal"])
def test_something_bright_does_not_dim_a_vessel(voxhalo, width, value, sigma):
    x, y, _ = np.indices((64, 48, 48))
    voxels = noisy(profile((x - 16) ** 2 + (y - 24) ** 2), sigma)
    before = run(voxhalo, voxels, *STEP)[0][16, 24].mean()
    voxels[48 : 48 + width, 20 : 20 + width, 20 : 20 + width] = value
    assert before > 0.6
    assert run(voxhalo, voxels, *STEP)[0][16, 24].mean() > 0.8 * before


def test_stent_and_wires_do_not_dim_the_vessels_of_a_real_lung(voxhalo, data):
    voxels = first_volume(data / "ct/chest_cta.nii.gz")[:, :, 70:130]
    affine = np.diag([1.5, 1.5, 1.5, 1])
    with_metal, without = (
        run(voxhalo, each, *STEP, affine=affine)[0] for each in (voxels, voxels.clip(None, 700))
    )
    lung = ndimage.uniform_filter(voxels, 7) < -500
    vessels = lung & (without > 0.3)
    assert vessels.sum() > 500
    assert with_metal[vessels].mean() > 0.8 * without[vessels].mean()
