import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from images import AFFINE, blobs, save
from PIL import Image
from scipy.spatial.transform import Rotation


def test_json(voxhalo, tmp_path):
    voxels = blobs((5, 7, 9))
    save(tmp_path / "in.nii.gz", voxels, AFFINE)
    lps = sitk.ReadImage(tmp_path / "in.nii.gz").TransformIndexToPhysicalPoint((1, 2, 3))
    reply = voxhalo.json("info", "in.nii.gz", "--at", "1,2,3")
    assert "NIfTI-1" in reply.pop("format")
    assert reply == {
        "input": "in.nii.gz",
        "size": [5, 7, 9],
        "volumes": 1,
        "type": "int16",
        "spacing_mm": [1.5, 2, 3],
        "voxel_mm3": 9,
        "orientation": "PSR",
        "oblique": False,
        "affine": AFFINE.tolist(),
        "min": 0,
        "max": 200,
        "nan_voxels": 0,
        "label_names": [],
        "at": [1, 2, 3],
        "value": voxels[1, 2, 3],
        "ras_mm": [-1, 18.5, -26],
        "lps_mm": pytest.approx(lps),
    }


def test_text(voxhalo, tmp_path):
    save(tmp_path / "in.nii", np.full((5, 7, 9, 2), [-3, 4], "int16"), AFFINE)
    text = voxhalo("info", "in.nii", "--at", "1,2,3").stdout
    assert [" ".join(line.split()) for line in text.splitlines()[1:]] == [
        "size 5 x 7 x 9, 2 volumes",
        "type int16",
        "spacing 1.5 x 2 x 3 mm",
        "orientation PSR",
        "affine 0 0 3 -10",
        "-1.5 0 0 20",
        "0 2 0 -30",
        "range -3 to 4",
        "NaN voxels 0",
        "voxel 1,2,3",
        "value -3 4",
        "RAS -1,18.5,-26 mm",
        "LPS 1,-18.5,-26 mm",
    ]


@pytest.mark.parametrize("seed", range(30))
def test_oblique_and_sheared_orientation_equals_nibabel(voxhalo, tmp_path, seed):
    random = np.random.default_rng(seed)
    shear = np.eye(3) + np.triu(random.uniform(-0.4, 0.4, (3, 3)), 1)
    scale = np.diag(random.choice([-4, -0.5, 1, 3], 3))
    affine = nib.affines.from_matvec(Rotation.random(rng=random).as_matrix() @ shear @ scale)
    save(tmp_path / "in.nii", np.zeros((2, 2, 2), "uint8"), affine)
    reply = voxhalo.json("info", "in.nii")
    assert (reply["orientation"], reply["oblique"]) == ("".join(nib.aff2axcodes(affine)), True)


def test_png_is_unplaced(voxhalo, tmp_path):
    Image.fromarray(np.array([[1, 2, 3], [4, 5, 6]], "uint8")).save(tmp_path / "in.png")
    reply = voxhalo.json("info", "in.png", "--at", "2,1", "--spacing", "0.5,2")
    assert (reply["size"], reply["spacing_mm"]) == ([3, 2, 1], [0.5, 2, 1])
    assert reply["orientation"] is reply["affine"] is None
    assert reply["ras_mm"] is reply["lps_mm"] is None
    assert (reply["at"], reply["value"]) == ([2, 1, 0], 6)
    assert "unplaced" in voxhalo("info", "in.png").stdout


def test_no_finite_value(voxhalo, tmp_path):
    save(tmp_path / "in.nii", np.array([[np.nan, np.inf]], "float32"))
    reply = voxhalo.json("info", "in.nii", "--at", "0,0")
    assert reply["min"] is reply["max"] is reply["value"] is None
    assert reply["nan_voxels"] == 1
    assert "no finite value" in voxhalo("info", "in.nii").stdout
