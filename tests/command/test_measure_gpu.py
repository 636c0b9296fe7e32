"""`stats`, `compare` and previews are the same on every back end. It needs no ITK or Pillow."""

import numpy as np
import pytest
from images import AFFINE, TYPES, blobs, load, noise, save
from measures import patches, stored_as

SHAPES = [(70, 37, 23), (1025, 3, 2), (65, 40, 1), (9, 8, 7, 3), (1, 1, 1)]


@pytest.fixture
def same_as_cpu(voxhalo, against):
    """Runs a command on the CPU and on the other back end, and gives the figures of both."""
    other = ["--device=cuda"] if against == "cuda" else ["--device=cpu", "--simd=scalar"]

    def figures(words, device):
        reply = voxhalo.json(*words)
        assert reply.pop("device") == device
        return {key: value for key, value in reply.items() if not key.endswith("_ms")}

    def run(*words):
        expected = figures([*words, "--device=cpu", "--threads=3"], "cpu")
        assert figures([*words, *other, "--threads=1"], other[0].partition("=")[2]) == expected
        return expected

    return run


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", TYPES)
def test_random_cases(same_as_cpu, tmp_path, dtype, shape):
    affine = AFFINE @ np.diag([0.71, 1.13, 0.97, 1])
    save(tmp_path / "a.nii", patches(shape, dtype, 1), affine)
    save(tmp_path / "b.nii", *stored_as(patches(shape, seed=2, labels=(1, 5, 9)), affine, "LAS"))
    image = noise(shape, dtype)
    if dtype == "float32":
        image.flat[3::17] = np.nan
    save(tmp_path / "image.nii", image, affine)
    same_as_cpu("stats", "a.nii", "--image", "image.nii", "--percentiles=5,99.5", "--below=99")
    same_as_cpu("compare", "a.nii", "b.nii")
    same_as_cpu("compare", "a.nii", "b.nii", "--tolerance=2")
    same_as_cpu("compare", "image.nii", "b.nii", "--kind", "images")


def test_an_empty_mask(same_as_cpu, tmp_path):
    save(tmp_path / "a.nii", np.zeros(SHAPES[0], "uint8"))
    save(tmp_path / "b.nii", patches(SHAPES[0]))
    assert same_as_cpu("stats", "a.nii")["labels"] == []
    assert same_as_cpu("compare", "a.nii", "b.nii")["hd_mm"] is None


def test_a_mask_of_255_beside_one_of_1(same_as_cpu, tmp_path):
    mask = (patches(SHAPES[0]) > 0).astype("uint8")
    save(tmp_path / "a.nii", mask * 255)
    save(tmp_path / "b.nii", mask)
    assert same_as_cpu("compare", "a.nii", "b.nii")["differing_voxels"] == 0


def test_many_labels(voxhalo, same_as_cpu, tmp_path):
    save(tmp_path / "board.nii", np.indices((32, 32, 32)).sum(axis=0) % 2 == 0)
    voxhalo("run", "board.nii", "label", "-o", "a.nii")
    save(tmp_path / "b.nii", np.roll(load(tmp_path / "a.nii"), 1, axis=2))
    assert len(same_as_cpu("stats", "a.nii", "--image", "b.nii")["labels"]) == 16384
    assert len(same_as_cpu("compare", "a.nii", "b.nii", "--kind", "labels")["labels"]) == 16384


@pytest.mark.parametrize(
    ("labels", "image"),
    [("ct/abdomen_3mm_labels", "ct/abdomen_3mm"), ("mri/flair_ms_lesions", "mri/flair_ms")],
)
def test_real_scans(voxhalo, same_as_cpu, data, labels, image):
    labels, image = data / f"{labels}.nii.gz", data / f"{image}.nii.gz"
    voxhalo("run", labels, "median", "-o", "smooth.nii")
    assert same_as_cpu("stats", labels, "--image", image)["labels"]
    assert 0.5 < same_as_cpu("compare", labels, "smooth.nii")["dice"] < 1


@pytest.mark.parametrize("steps", ["gaussian --sigma 2", "median threshold --lower 110 label"])
def test_previews_of_results_on_the_gpu(voxhalo, tmp_path, gpu, steps):
    save(tmp_path / "in.nii", blobs((30, 20, 10, 2)), AFFINE)
    words = ["in.nii", *steps.split(), "--preview"]
    for device in ("cpu", "cuda"):
        voxhalo("run", *words, f"{device}.png", "--device", device)
    for other in ("scalar", "cuda"):
        voxhalo("check", *words, f"check_{other}.png", "--against", other)
    for first, second in (("cpu", "cuda"), ("check_scalar", "check_cuda")):
        assert (tmp_path / f"{first}.png").read_bytes() == (tmp_path / f"{second}.png").read_bytes()
