import itertools

import nibabel as nib
import numpy as np
import pytest
from components import filled, kept
from images import (
    AFFINE,
    SHAPES,
    TYPES,
    assert_mask,
    blobs,
    by_volume,
    counts,
    load,
    neighbours,
    run,
    save,
    speckle,
    stored_mask,
)
from scans import SCANS, SMALL_SCANS
from scipy import ndimage

# Faces as (axis, index), on a grid whose i, j and k run along R, A and S.
SIDES = {
    "left": (0, 0),
    "right": (0, -1),
    "posterior": (1, 0),
    "anterior": (1, -1),
    "inferior": (2, 0),
    "superior": (2, -1),
}
PLANES = {"sagittal": 0, "coronal": 1, "axial": 2}


def both_ends(letters):
    return [("ijk".index(letter), end) for letter in letters for end in (0, -1)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("--largest 1", {"largest": 1}),
        ("--largest 25", {"largest": 25}),
        ("--largest 1000000", {}),
        ("--min-volume 4vox", {"least": 4}),
        ("--min-volume 0.027", {"least": 3}),
        ("--min-volume 0.028ml", {"least": 4}),
        ("--not-touching i", {"faces": both_ends("i")}),
        ("--not-touching kj", {"faces": both_ends("jk")}),
        ("--not-touching ijk", {"faces": both_ends("ijk")}),
        ("--not-touching k,anterior", {"faces": [*both_ends("k"), (0, 0)]}),
        (
            "--largest 6 --min-volume 2vox --not-touching ij",
            {"largest": 6, "least": 2, "faces": both_ends("ij")},
        ),
        ("--largest 3 --connectivity 18", {"largest": 3, "connectivity": 18}),
        ("--min-volume 3vox --connectivity 26", {"least": 3, "connectivity": 26}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_keep_equals_scipy(voxhalo, shape, words, rule):
    connectivity = rule.get("connectivity", 6)
    mask = speckle(shape, 0.25 if connectivity == 6 else 0.1)
    found, results = run(voxhalo, mask, "keep", *words.split(), affine=AFFINE)
    expected = by_volume(lambda part: kept(part, **rule), mask)
    assert_mask(found, expected)
    labels = by_volume(lambda part: ndimage.label(part, neighbours(connectivity))[0], expected)
    components = np.max(labels, axis=(0, 1, 2)[: labels.ndim]).tolist()
    assert results == {"voxels": counts(expected), "components": components}


def test_of_equal_sizes_the_earlier_in_the_file_wins(voxhalo):
    mask = np.zeros((5, 5, 5), bool)
    mask[0, 0, 4] = mask[0, 4, 0] = mask[4, 0, 0] = True
    found, _ = run(voxhalo, mask, "keep", "--largest", 2)
    assert np.argwhere(found).tolist() == [[0, 4, 0], [4, 0, 0]]


@pytest.mark.parametrize(("spacing", "volume"), [(0.1, "0.000003"), (0.7, "0.001029")])
def test_a_component_of_just_the_least_volume_is_kept(voxhalo, spacing, volume):
    """A header rounds one of these spacings up and the other down."""
    mask = np.array([1, 1, 0, 1, 1, 1], "uint8").reshape(1, 1, 6)
    affine = np.diag([spacing] * 3 + [1])
    found, _ = run(voxhalo, mask, "keep", "--min-volume", volume, affine=affine)
    assert found.ravel().tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("letter", ["", "i", "j", "k"])
@pytest.mark.parametrize("connectivity", [6, 18, 26])
def test_fill_equals_scipy(voxhalo, shape, letter, connectivity):
    mask = speckle(shape, 0.65 if connectivity == 6 else 0.85)
    words = ["--connectivity", connectivity, *(["--per-slice", letter] if letter else [])]
    found, results = run(voxhalo, mask, "fill", *words, affine=AFFINE)
    across = "ijk".index(letter) if letter else None
    assert_mask(found, by_volume(lambda part: filled(part, across, connectivity), mask))
    assert results == {"voxels": counts(found)}


def test_a_tube_is_filled_only_slice_by_slice(voxhalo):
    radius = np.hypot(*np.indices((9, 9, 4))[:2] - 4)
    tube = (radius > 2) & (radius < 3.5)
    assert_mask(run(voxhalo, tube, "fill")[0], tube)
    assert_mask(run(voxhalo, tube, "fill", "--per-slice", "k")[0], radius < 3.5)


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("words", ["fill", "fill --per-slice j", "keep --largest 1"])
def test_empty_and_full_masks_stay(voxhalo, words, value):
    mask = np.full((65, 4, 3), value, "uint8")
    assert_mask(run(voxhalo, mask, *words.split())[0], mask)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_mask_may_have_any_type(voxhalo, dtype):
    mask = speckle((20, 9, 8), 0.6)
    voxels = stored_mask(mask, dtype)
    assert_mask(run(voxhalo, voxels, "fill")[0], filled(mask))
    assert_mask(run(voxhalo, voxels, "keep", "--largest", 2)[0], kept(mask, 2))


@pytest.mark.parametrize("scan", SCANS, ids=str)
def test_keep_on_a_scan(voxhalo, data, scan):
    words = ["keep", "--largest", 20, "--min-volume", 0.1, "--not-touching", "i"]
    found, _ = scan.run_on_tissue(voxhalo, data, *words)
    least = 100 / scan.voxel_mm3(data)
    assert_mask(found, kept(scan.tissue(data), 20, least, both_ends("i")))


@pytest.mark.parametrize("across", [None, 2])
@pytest.mark.parametrize("scan", SMALL_SCANS, ids=str)
def test_fill_on_a_scan(voxhalo, data, scan, across):
    found, _ = scan.run_on_tissue(voxhalo, data, "fill", *(["--per-slice", "k"] if across else []))
    assert_mask(found, filled(scan.tissue(data), across))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_sides_and_planes_follow_the_patient_in_every_storage_order(voxhalo, tmp_path, order):
    sparse, dense = speckle((13, 11, 9), 0.2), speckle((13, 11, 9), 0.7)
    expected = {side: kept(sparse, faces=[face]) for side, face in SIDES.items()}
    expected |= {plane: filled(dense, axis) for plane, axis in PLANES.items()}
    chain = [f"use sparse keep --not-touching {side} save {side}.nii" for side in SIDES]
    chain += [f"use dense fill --per-slice {plane} save {plane}.nii" for plane in PLANES]
    chain.insert(0, "binarize as dense use input threshold --lower 2 as sparse")
    tilted = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.3, -0.2, 0.25) * [0.5, 1, 4])
    scan = nib.Nifti1Image(dense.astype("uint8") + sparse, tilted)
    for flips in itertools.product([1, -1], repeat=3):
        scan.as_reoriented(np.transpose([order, flips])).to_filename(tmp_path / "in.nii")
        voxhalo("run", "in.nii", *" ".join(chain).split())
        for name, mask in expected.items():
            found = nib.as_closest_canonical(nib.load(tmp_path / f"{name}.nii", mmap=False))
            assert_mask(np.asarray(found.dataobj), mask)


BONE_IN_BODY = """threshold --lower -500 keep --largest 1 fill --per-slice k as body
    use input threshold --lower 200 and @body -o bone.nii.gz"""


def test_bone_in_the_body_leaves_the_table_out(voxhalo, tmp_path):
    i, j, _ = np.indices((40, 40, 6))
    radius = np.hypot(i - 20, j - 16)
    voxels = np.select([radius < 3, radius < 7, radius < 13, j == 35], [700, -900, 40, 500], -1000)
    save(tmp_path / "ct.nii.gz", (voxels + blobs(voxels.shape) // 10).astype("int16"))
    voxhalo("run", "ct.nii.gz", *BONE_IN_BODY.split())
    assert_mask(load(tmp_path / "bone.nii.gz"), radius < 3)


def test_bone_in_the_body_of_a_scan(voxhalo, tmp_path, data):
    voxhalo("run", data / "ct/abdomen_3mm.nii.gz", *BONE_IN_BODY.split())
    voxels = load(data / "ct/abdomen_3mm.nii.gz")
    body = filled(kept(voxels >= -500, 1), 2)
    assert_mask(load(tmp_path / "bone.nii.gz"), (voxels >= 200) & body)
