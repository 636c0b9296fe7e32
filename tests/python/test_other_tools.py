"""Runs both sides of each row of docs/from-other-tools.md, and the differences that it names."""

import json
import re
import subprocess

import nibabel
import numpy as np
import pytest
import skimage
from conftest import ROOT
from nibabel import eulerangles, processing
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxhalo

PAGE = (ROOT / "docs/from-other-tools.md").read_text(encoding="utf-8")
SPACING = (2, 1.25, 1)
SEED = (5, 9, 20)
TURN = eulerangles.euler2mat(0.3, 0.1, -0.2)
INSIDE = (slice(8, -8),) * 3  # The widest window on the page reaches 8 voxels.


def smooth_noise():
    rough = np.random.default_rng(5).normal(size=(26, 33, 40))
    values = (ndimage.gaussian_filter(rough, 1.2) * 3000).astype(np.int16)
    # So that the page's seed is on a peak.
    peak = np.unravel_index(values[INSIDE].argmax(), values[INSIDE].shape)
    return np.roll(values, np.subtract(SEED, peak) - 8, (0, 1, 2))


A = smooth_noise()
# Thick parts with holes, and specks: each connectivity gives another result.
M = (A > 100) ^ (np.random.default_rng(6).random(A.shape) < 0.04)
N = A[::-1] > 400


def ball(centre, radius):
    distances = np.linalg.norm(np.indices(A.shape).T - centre, axis=-1)
    return (distances < radius).T


BALLS = ball((12, 15, 13), 9) | ball((13, 17, 26), 7)


def rows(heading):
    table = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    lines = [line for line in table.splitlines() if line.startswith("|")][2:]
    assert lines
    cells = [re.match(r"\| `(.+?)` \| `(.+?)` \| (.+?) \|", line).groups() for line in lines]
    return pytest.mark.parametrize(("theirs", "ours", "match"), cells, ids=[c[0] for c in cells])


def assert_match(theirs, ours, match, is_distance=False):
    theirs, ours = np.asarray(theirs, float), np.asarray(ours, float)
    assert theirs.shape == ours.shape
    assert theirs.ndim == 0 or np.ptp(theirs) > 0, "the data does not exercise this row"
    assert not any(np.array_equal(theirs, given) for given in (A, M)), "nor does it this one"
    amount, _, rest = match.partition(" ")
    if rest.endswith("inside"):
        theirs, ours = theirs[INSIDE], ours[INSIDE]
    if amount == "equal":
        assert_array_equal(ours, theirs)
    elif amount == "r":
        if rest.endswith("of the noise"):
            theirs, ours = A - theirs, A - ours
        assert np.corrcoef(theirs.ravel(), ours.ravel())[0, 1] >= float(rest.split()[0])
    elif rest in ("of the figure", "of each value"):
        assert_allclose(ours, theirs, rtol=float(amount.removesuffix("%")) / 100)
    elif rest == "of voxels":
        assert 100 * np.mean(ours == theirs) >= float(amount.removesuffix("%"))
    else:
        assert_allclose(
            ours, theirs, rtol=0, atol=float(amount) * np.ptp(theirs if is_distance else A)
        )


def check(theirs, ours, match, as_array=np.asarray, **names):
    names |= {"np": np, "vh": voxhalo, "a": A, "f": A.astype(np.float32), "m": M, "n": N}
    assert_match(as_array(eval(theirs, names)), eval(ours, names), match, "distance" in ours)


@rows("NumPy")
def test_numpy(theirs, ours, match):
    check(theirs, ours, match)


@rows("SciPy")
def test_scipy(theirs, ours, match):
    check(theirs, ours, match, ndi=ndimage)


@rows("scikit-image")
def test_scikit_image(tmp_path, monkeypatch, theirs, ours, match):
    monkeypatch.chdir(tmp_path)
    if "max_size" in theirs:
        pytest.importorskip("skimage", minversion="0.26")
    check(theirs, ours, match, ski=skimage, balls=BALLS, d=ndimage.distance_transform_edt(BALLS))


@pytest.fixture
def itk():
    sitk = pytest.importorskip("SimpleITK")
    image, mask = sitk.GetImageFromArray(A), sitk.GetImageFromArray(M.view(np.uint8))
    image.SetSpacing(SPACING[::-1])
    mask.CopyInformation(image)
    return sitk, image, mask


@rows("SimpleITK")
def test_simpleitk(itk, theirs, ours, match):
    sitk, image, mask = itk
    other = sitk.Image((15, 12, 14), sitk.sitkUInt8)
    other.SetOrigin((14.1, 12.3, 15.2))
    other.SetDirection(TURN.ravel().tolist())
    shaded = (np.where(A > 0, 1100, 750) + A / 30) * np.exp(np.linspace(-0.2, 0.2, A.shape[2]))
    t1 = sitk.GetImageFromArray(shaded[::2, ::2, ::2].astype(np.float32))
    names = {"sitk": sitk, "image": image, "mask": mask, "other": other, "t1": t1}
    check(theirs, f"sitk.GetArrayFromImage({ours})", match, sitk.GetArrayFromImage, **names)


@rows("nibabel")
def test_nibabel(theirs, ours, match):
    image = nibabel.Nifti1Image(A.astype(np.float32), np.diag([*SPACING, 1]))
    affine = nibabel.affines.from_matvec(TURN, (14.1, 12.3, 15.2))
    names = {"image": image, "other": nibabel.Nifti1Image(A[:15, :12, :14], affine)}
    check(f"{theirs}.dataobj", f"{ours}.dataobj", match, processing=processing, **names)


@rows("PyTorch")
def test_pytorch(theirs, ours, match):
    torch = pytest.importorskip("torch")
    tensor = torch.from_numpy(A).float()[None, None]
    check(
        f"{theirs}.numpy()", f"{ours}.numpy()", match, torch=torch, F=torch.nn.functional, t=tensor
    )


@pytest.fixture
def niimath(tmp_path):
    """Runs it in the test's folder, beside the page's files."""
    program = pytest.importorskip("niimath").bin_path
    files = {"a": A, "m": M.view(np.uint8), "n": N.view(np.uint8), "holed": np.where(N, np.nan, A)}
    for name, voxels in files.items():
        nibabel.Nifti1Image(voxels, np.diag([*SPACING, 1])).to_filename(tmp_path / f"{name}.nii")

    def run(words):
        subprocess.check_call([program, *words.split(), "-gz", "0", "theirs.nii"], cwd=tmp_path)
        return nibabel.load(tmp_path / "theirs.nii", mmap=False).get_fdata()

    return run


@rows("fslmaths")
def test_fslmaths(niimath, command, tmp_path, theirs, ours, match):
    command("run", *ours.split(), "-o", "ours.nii", "--quiet")
    assert_match(niimath(theirs), nibabel.load(tmp_path / "ours.nii").get_fdata(), match)


def test_the_page_covers_every_step(command):
    for step in json.loads(command("help", "--json"))["steps"]:
        assert re.search(rf"(vh\.|nii |`){step['name'].replace('-', '[-_]')}\b", PAGE), step["name"]


def test_fslmaths_takes_only_positive_values_as_set(niimath):
    assert_array_equal(niimath("a.nii -thr -500 -uthr 300 -bin"), (A > 0) & (A <= 300))
    assert_array_equal(niimath("a.nii -mas a.nii"), A.clip(0))


def test_a_mask_indexes_as_booleans_through_a_view():
    mask = voxhalo.threshold(A, lower=100)
    assert_array_equal(A[mask.view(bool)], A[A >= 100])
    assert set(np.unique(~mask)) == {254, 255}


def test_scipy_erodes_from_the_edge():
    full = np.ones((4, 4, 4), bool)
    assert voxhalo.erode(full, 1).all()
    assert ndimage.binary_erosion(full).sum() == ndimage.binary_closing(full).sum() == 8


def test_itk_differs_in_signs_sides_and_seeds(itk):
    sitk, image, mask = itk
    theirs = sitk.GetArrayFromImage(sitk.SignedMaurerDistanceMap(mask))
    outermost = M & ~ndimage.binary_erosion(M, np.ones((3, 3, 3)), border_value=1)
    assert_array_equal(np.sign(theirs), np.where(M, -1, 1) * ~outermost)
    assert_array_equal(np.sign(voxhalo.distance(M, signed=True)), np.where(M, 1, -1))

    assert sitk.OtsuThreshold(image)[SEED[::-1]] == 0
    assert voxhalo.threshold(A, method="otsu")[SEED] == 1

    assert not sitk.GetArrayFromImage(sitk.ConnectedThreshold(image, [SEED[::-1]], -9, 0)).any()
    with pytest.raises(voxhalo.DataError):
        voxhalo.grow(A, seed=SEED, lower=-9, upper=0)
