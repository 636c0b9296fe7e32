"""Real scans. The counts are those of scipy.ndimage.label on the unfiltered image."""

import nibabel as nib
import numpy as np
import pytest
from images import load

# File, seed, interval; grown voxels (6, 26); voxels in the interval; components (6, 26).
REGIONS = [
    ("ct/abdomen_3mm.nii.gz", "36,37,27", (200, 3500), (24224, 25733), 26922, (769, 100)),
    ("ct/abdomen_3mm.nii.gz", "69,33,109", (-1100, -500), (2558, 2566), 495157, (135, 75)),
    ("ct/chest_cta.nii.gz", "6,35,108", (-1100, -500), (779164, 779171), 854536, (91, 68)),
    ("ct/chest_cta.nii.gz", "51,47,104", (300, 600), (192955, 199379), 244722, (7023, 1041)),
    ("ct/head_tilted.nii.gz", "127,157,11", (300, 3000), (424982, 425559), 449558, (201, 84)),
    ("ct/head_tilted.nii.gz", "241,268,14", (0, 15), (55010, 67958), 171721, (26661, 10033)),
    ("mri/t1_head.nii.gz", "74,71,24", (92, 115), (40086, 50903), 53752, (5630, 812)),
    ("mri/t1_oblique.nii.gz", "128,200,25", (330, 400), (291485, 296513), 326250, (16033, 5766)),
    ("mri/flair_ms.nii.gz", "107,128,105", (85, 140), (33876, 41808), 64537, (12057, 5306)),
    ("mri/fmri_4d.nii", "21,21,23", (500, 2500), (33654, 34062), 34690, (143, 56)),
]
GEOMETRY = (
    "pixdim xyzt_units qform_code sform_code quatern_b quatern_c quatern_d "
    "qoffset_x qoffset_y qoffset_z srow_x srow_y srow_z"
)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.mark.parametrize("row", REGIONS, ids=lambda row: f"{row[0]}-{row[1]}")
def test_counts_and_geometry(voxhalo, tmp_path, data, device, row):
    name, seed, (lower, upper), grown, in_interval, components = row
    interval = f"--lower {lower} --upper {upper}"
    chain = f"""threshold {interval} as mask label use mask label --connectivity 26
        use input grow --seed {seed} {interval} --connectivity 26
        use input grow --seed {seed} {interval}"""
    reply = voxhalo.json(
        "run", data / name, *chain.split(), "--volume", 0, "--device", device, "-o", "out.nii.gz"
    )

    assert {step["device"] for step in reply["steps"]} == {device}
    results = [step["results"] for step in reply["steps"] if step["results"]]
    counts = [result.get("voxels", result.get("components")) for result in results]
    assert counts == [in_interval, *components, grown[1], grown[0]]
    assert load(tmp_path / "out.nii.gz").sum() == grown[0]
    scan, output = nib.load(data / name), nib.load(tmp_path / "out.nii.gz")
    assert output.shape[:3] == scan.shape[:3]
    for field in GEOMETRY.split():
        np.testing.assert_array_equal(output.header[field], scan.header[field], field)


@pytest.mark.parametrize(("connectivity", "count"), [(6, 140), (26, 98)])
def test_lesion_count(voxhalo, data, connectivity, count):
    lesions = data / "mri/flair_ms_lesions.nii.gz"
    done = voxhalo("run", lesions, "label", "--connectivity", connectivity, "-o", "out.nii.gz")
    assert done.stdout == f"label: components {count}\n"


@pytest.mark.parametrize(("name", "seed"), {row[0]: row[1] for row in REGIONS}.items())
def test_back_ends_agree(voxhalo, data, name, seed, against):
    chain = f"median gaussian --sigma 1 grow --seed {seed} --tolerance 50"
    assert voxhalo.json("check", data / name, *chain.split(), "--against", against)["identical"]
