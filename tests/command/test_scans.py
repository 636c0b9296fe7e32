"""Real scans on every back end. Machines with a GPU need only NumPy, SciPy and nibabel for it."""

from itertools import product

import nibabel as nib
import numpy as np
import pytest
from chains import CHAINS, chain_for
from images import load
from scans import REGIONS, SCANS, SMALL_SCANS

GEOMETRY = (
    "pixdim xyzt_units qform_code sform_code quatern_b quatern_c quatern_d "
    "qoffset_x qoffset_y qoffset_z srow_x srow_y srow_z"
)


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


@pytest.mark.parametrize("family", CHAINS)
@pytest.mark.parametrize(
    ("scan", "against"),
    [*product(SMALL_SCANS, ["scalar"]), *product(SCANS, ["cuda"])],  # plain C is slow
    indirect=["against"],
    ids=str,
)
def test_back_ends_agree_on_every_step(voxhalo, data, scan, family, against):
    room = scan.tissue(data).sum() // 2
    chain = chain_for(family, scan.seed, scan.lower, scan.upper, room)
    path = scan.on_straight_grid(voxhalo, data) if family == "distances" else data / scan.name
    assert voxhalo.json("check", path, *chain, "--against", against)["identical"]


def test_back_ends_agree_on_labels_grown_through_a_whole_scan(voxhalo, data, against):
    chain = ["grow-labels", "--seeds", data / "ct/abdomen_3mm_labels.nii.gz", "--against", against]
    assert voxhalo.json("check", data / "ct/abdomen_3mm.nii.gz", *chain)["identical"]
