"""Each job at the top of the README runs as printed, and gives the right results."""

import os
import re
import subprocess

import nibabel as nib
import numpy as np
import pytest
import trimesh
from cohorts import read_report, write_list
from conftest import ROOT
from dicom_series import write_series
from galleries import read_cards
from images import dice, load, save
from PIL import Image
from scipy import ndimage
from torso import HU, torso

README = (ROOT / "README.md").read_text(encoding="utf-8")
JOBS = dict(re.findall(r"^### ([^\n]+)\n.*?```sh\n(.*?)```", README, re.S | re.M))


def commands_of(job):
    return re.split(r"(?<!\\)\n", JOBS[job].strip())


@pytest.fixture
def shell(voxhalo, tmp_path):
    """Runs commands in the test's folder, and gives what they print."""
    environment = {**os.environ, "PATH": f"{voxhalo.program.parent}:{os.environ['PATH']}"}
    return lambda *commands: subprocess.check_output(
        ["bash", "-ec", "\n".join(commands)], cwd=tmp_path, env=environment, text=True
    )


@pytest.fixture(scope="module")
def patient():
    return torso(spacing=(4, 4, 4))


def sides_of(patient):
    """The right lung is 1 and the left lung 2. The first axis runs towards the right."""
    sides = np.where(patient.lungs, 2, 0).astype("uint8")
    sides[len(sides) // 2 :] //= 2
    return sides


def figures(path, name):
    return [float(row[name]) for row in read_report(path)]


def test_every_job_has_a_test():
    source = (ROOT / "tests/command/test_readme_jobs.py").read_text(encoding="utf-8")
    assert set(JOBS) == set(re.findall(r'commands_of\("(.+?)"\)', source))


def test_from_dicom_to_measured_lungs(shell, tmp_path, patient):
    sitk = pytest.importorskip("SimpleITK")
    sides, voxels = sides_of(patient), patient.voxels.copy()
    emphysema = ndimage.binary_erosion(sides == 2, iterations=6)
    voxels[emphysema] = -975
    write_series(tmp_path / "study", voxels[:, :, :3], patient.affine, number=1)
    write_series(tmp_path / "study", voxels, patient.affine, number=2)

    assert "2 DICOM series" in shell(*commands_of("From DICOM to measured lungs"))
    found = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "lungs.seg.nrrd")).T
    assert min(dice(found == side, sides == side) for side in (1, 2)) > 0.97
    table = tmp_path / "lungs.csv"
    assert figures(table, "label") == [1, 2]
    volumes = np.bincount(sides.ravel())[1:] * 0.064
    assert figures(table, "volume_ml") == pytest.approx(volumes, rel=0.04)
    assert figures(table, "median") == pytest.approx([HU["lung"]] * 2, abs=10)
    shares = [0, emphysema.sum() / (sides == 2).sum()]
    assert figures(table, "fraction_below") == pytest.approx(shares, abs=0.01)
    Image.open(tmp_path / "lungs.png").verify()


def test_around_a_network(shell, tmp_path, patient):
    # A thin slab in LPS, so that there is something to reorient and little to resample.
    slab = np.s_[::-1, ::-1, 24:32]
    affine = np.diag([-4, -4, 4, 1.0])
    save(tmp_path / "ct.nii.gz", patient.voxels[slab], affine)
    before, after = commands_of("Around a network")
    shell(before)
    ready = nib.load(tmp_path / "ready.nii.gz")
    values = ready.get_fdata()
    np.testing.assert_allclose(ready.affine[:3, :3], 1.5 * np.eye(3))
    assert [values.mean(), values.std()] == pytest.approx([0, 1], abs=1e-5)

    # This stands in for a network: it labels the dark voxels in the body by their side.
    tissue = values > 0
    inside = ndimage.binary_fill_holes(tissue, ndimage.generate_binary_structure(2, 1)[..., None])
    prediction = np.where(inside & ~tissue, 2, 0).astype("uint8")
    prediction[len(prediction) // 2 :] //= 2
    prediction[:, : prediction.shape[1] // 5] = 0  # the table's foam
    save(tmp_path / "prediction.nii.gz", prediction, ready.affine)
    shell(after)
    np.testing.assert_array_equal(nib.load(tmp_path / "labels.nii.gz").affine, affine)
    labels, sides = load(tmp_path / "labels.nii.gz"), sides_of(patient)[slab]
    assert min(dice(labels == side, sides == side) for side in (1, 2)) > 0.97


def test_scoring_a_cohort(shell, tmp_path):
    truth = np.zeros((30, 20, 20), "uint8")
    truth[2:12, 5:15, 5:15], truth[16:26, 5:15, 5:15] = 1, 2
    with_speck = truth.copy()
    with_speck[29, 19, 19] = 1
    results = {"speck": with_speck, "shifted": np.roll(truth, 1, 1), "missed": truth * (truth == 1)}
    for name, labels in {"truth": truth, **results}.items():
        save(tmp_path / f"{name}.nii", labels)
    pairs = [[f"{name}.nii", "truth.nii"] for name in results]
    write_list(tmp_path / "pairs.csv", [["input", "truth"], *pairs])

    assert "3 ok, 0 failed" in shell(*commands_of("Scoring a cohort"))
    rows = [row for row in read_report(tmp_path / "scores.csv") if row["label"] == "2"]
    scores = [(row["input"], float(row["dice"]), float(row["nsd"]), row["hd_mm"]) for row in rows]
    assert scores == [
        ("speck.nii", 1, 1, "0"),
        ("shifted.nii", 0.9, 1, "1"),
        ("missed.nii", 0, 0, ""),
    ]
    assert figures(tmp_path / "scores.csv", "dice")[:2] == [1, 1], "the speck is gone"
    assert len(read_cards(tmp_path / "qc.html")) == 3


def head():
    """A shaded, noisy T1 in voxels of 2 mm, and its fluid, grey and white matter as 1, 2 and 3."""
    x, y, z = np.mgrid[-80:80:2, -90:90:2, -70:70:2]
    radius = np.sqrt(x**2 + (y / 1.15) ** 2 + (z / 0.85) ** 2)
    folds = 5 * np.sin(x / 5) * np.sin(y / 5) * np.sin(z / 5)
    tissues = np.select([radius < 24, radius + folds < 46, radius < 60], [1, 3, 2], 0)
    voxels = np.array([0.0, 300, 750, 1100])[tissues]
    voxels[(radius >= 60) & (radius < 68)] = 150  # the skull
    voxels[(radius >= 68) & (radius < 73)] = 600  # muscle
    voxels[(radius >= 73) & (radius < 77)] = 1600  # fat
    voxels[(radius >= 60) & (radius < 68) & (np.hypot(x, y) < 3)] = 750  # bridges to the scalp
    noise = np.random.default_rng(0).normal(0, 40, (2, *x.shape))
    return np.hypot(voxels * np.exp(x / 180) + noise[0], noise[1]).astype("int16"), tissues


def test_mri_tissues(shell, tmp_path):
    voxels, tissues = head()
    save(tmp_path / "t1.nii.gz", voxels, np.diag([2, 2, 2, 1]))
    shell(*commands_of("MRI tissues"))
    assert dice(load(tmp_path / "brain.nii.gz") > 0, tissues > 0) > 0.97
    found = load(tmp_path / "tissues.nii.gz")
    assert np.mean((found == tissues)[tissues > 0]) > 0.99
    volumes = np.bincount(tissues.ravel())[2:] * 0.008
    assert figures(tmp_path / "tissues.csv", "label") == [1, 2, 3]
    assert figures(tmp_path / "tissues.csv", "volume_ml")[1:] == pytest.approx(volumes, rel=0.02)
    Image.open(tmp_path / "tissues.png").verify()


def test_mri_tissues_of_a_real_head(shell, tmp_path, data):
    """The reference is ITK's k-means classes of the whole head, in which 4 to 6 are the tissues."""
    (tmp_path / "t1.nii.gz").symlink_to(data / "mri/t1_head.nii.gz")
    shell(*commands_of("MRI tissues"))
    assert 1250 < sum(figures(tmp_path / "tissues.csv", "volume_ml")) < 1500
    found, classes = load(tmp_path / "tissues.nii.gz"), load(data / "mri/t1_head_kmeans.nii.gz")
    assert np.mean((found + 3 == classes)[found > 0]) > 0.85


def test_a_mesh(shell, tmp_path, patient):
    sides = sides_of(patient)
    save(tmp_path / "ct.nii.gz", patient.voxels, patient.affine)
    save(tmp_path / "labels.nii.gz", sides, patient.affine)
    shell(*commands_of("A mesh"))
    masks = {"bone.stl": patient.bone, "organs/1.ply": sides == 1, "organs/2.ply": sides == 2}
    for name, mask in masks.items():
        mesh = trimesh.load(tmp_path / name)
        assert mesh.is_watertight
        assert mesh.volume == pytest.approx(mask.sum() * 64, rel=0.05)
        centre_in_lps = np.multiply(ndimage.center_of_mass(mask), [-4, -4, 4])
        np.testing.assert_allclose(mesh.center_mass, centre_in_lps, atol=1)
