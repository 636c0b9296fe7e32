"""After `resample`, readers find the image where it was, with its codes and timing."""

import nibabel as nib
import numpy as np
import pytest
from grids import (
    FILES,
    OBLIQUE,
    SHAPE,
    TIMING,
    UPRIGHT,
    assert_in_place,
    by_nibabel,
    by_simpleitk,
    voxels_of,
    write,
)
from headers import assert_same_geometry, raw_header
from images import commas, load, noise
from nibabel.affines import from_matvec
from PIL import Image
from resampling import assert_close, zoomed

SLICE_TIMING = {"dim_info": 2 | 1 << 2 | 3 << 4, "slice_code": 3, "slice_end": 6, **TIMING}


def about_the_centre(old, new, steps):
    """The affine from the result's indices to the source's."""
    return from_matvec(np.diag(steps), (old - 1) / 2 - steps * (new - 1) / 2)


@pytest.mark.parametrize("name", FILES)
def test_size_and_voxel_size_move_both_forms(voxhalo, tmp_path, name):
    source = write(tmp_path / "in.nii", **FILES[name])
    old = np.array(voxels_of(source).shape[:3])
    flat = old == 1
    size = np.where(flat, 1, [20, 5, 9])
    voxhalo("run", source, "resample", "--size", commas(size), "-o", "sized.nii")
    changes = {"sized.nii": about_the_centre(old, size, old / size)}
    if name != "tilted":
        voxhalo("run", source, "resample", "--voxel-size", 0.9, "-o", "spaced.nii")
        unit = {"metres": 1e3, "microns": 1e-3}.get(name, 1)
        steps = np.where(flat, 1, 0.9 / unit / raw_header(source)["pixdim"][1:4].astype(float))
        changes["spaced.nii"] = about_the_centre(old, np.rint(old / steps), steps)
        assert voxels_of(tmp_path / "spaced.nii").shape[:3] == tuple(np.rint(old / steps))
    for result, to_source in changes.items():
        assert raw_header(tmp_path / result)["dim"][0] == raw_header(source)["dim"][0]
        for reader in (by_nibabel, by_simpleitk):
            assert_in_place(reader, source, tmp_path / result, to_source)


@pytest.mark.parametrize("name", FILES)
def test_like_brings_the_header_back(voxhalo, tmp_path, name):
    source = write(tmp_path / "in.nii", **FILES[name])
    voxhalo("run", source, "resample", "--voxel-size", 0.9, "-o", "spaced.nii")
    voxhalo("run", "spaced.nii", "resample", "--like", source, "-o", "out.nii")
    assert_same_geometry(raw_header(tmp_path / "out.nii"), raw_header(source))


def test_straightening_gives_both_forms_the_new_grid(voxhalo, tmp_path):
    write(tmp_path / "in.nii", **FILES["tilted"] | {"sform_code": 2})
    voxhalo("run", "in.nii", "resample", "--voxel-size", 0.8, "-o", "out.nii")
    out = tmp_path / "out.nii"
    header = raw_header(out)
    assert (type(header), header["qform_code"], header["sform_code"]) == (nib.Nifti1Header, 2, 2)
    np.testing.assert_array_equal(header["pixdim"][1:4], np.float32([0.8] * 3))
    for reader in (by_nibabel, by_simpleitk):
        np.testing.assert_allclose(reader(out, "qform"), reader(out, "sform"), atol=1e-3)


def test_one_slice_of_a_tilted_scan_keeps_both_forms(voxhalo, tmp_path):
    """Its pixdim and the sform's columns differ in length, though nothing is left to straighten."""
    sform = UPRIGHT @ from_matvec(np.array([[1, 0, 0], [0, 1, 0], [0, 0.05, 1]]))
    source = write(tmp_path / "in.nii", (13, 11, 1), qform=UPRIGHT, sform=sform, sform_code=1)
    voxhalo("run", source, "resample", "--size", "26,22,1", "-o", "out.nii")
    to_source = from_matvec(np.diag([0.5, 0.5, 1]), [-0.25, -0.25, 0])
    assert_in_place(by_nibabel, source, tmp_path / "out.nii", to_source)


def test_like_takes_the_space_and_keeps_its_own_time(voxhalo, tmp_path):
    write(tmp_path / "in.nii", **FILES["4D"])
    like = FILES["metres"] | SLICE_TIMING | {"xyzt_units": 1 | 8, "toffset": 3}
    write(tmp_path / "like.nii", (9, 8, 5, 2), **like)
    voxhalo("run", "in.nii", "resample", "--like", "like.nii", "-o", "out.nii")
    header = raw_header(tmp_path / "out.nii")
    assert header.get_xyzt_units() == ("meter", "msec")
    assert (header["toffset"], header["slice_code"]) == (TIMING["toffset"], 0)
    np.testing.assert_array_equal(header.get_sform(), raw_header(tmp_path / "like.nii").get_sform())
    np.testing.assert_array_equal(load(tmp_path / "out.nii"), load(tmp_path / "in.nii")[:9, :8, :5])


@pytest.mark.parametrize(("sizes", "code"), [("0.5,0.5,1vox", 3), ("1vox,1vox,2", 0)])
def test_slice_times_stay_only_with_the_slices(voxhalo, tmp_path, sizes, code):
    write(tmp_path / "in.nii", qform=OBLIQUE, **SLICE_TIMING)
    voxhalo("run", "in.nii", "resample", "--voxel-size", sizes, "-o", "out.nii")
    header = raw_header(tmp_path / "out.nii")
    assert (header["slice_code"], header.get_dim_info()) == (code, (1, 0, 2))


@pytest.mark.parametrize(
    "fields",
    [
        {"qform": OBLIQUE, "pixdim": [1, 1, 1, 0, 1, 1, 1, 1]},
        {"sform": OBLIQUE, "sform_code": 1, "pixdim": [1] * 8},
    ],
    ids=["missing", "conflicting"],
)
def test_a_spacing_in_doubt_stays_so_until_it_is_given(voxhalo, tmp_path, fields):
    write(tmp_path / "in.nii", **fields)
    voxhalo("run", "in.nii", "resample", "--size", "5,6,20", "-o", "sized.nii")
    in_mm = ["resample", "--voxel-size", 0.5, "-o", "out.nii"]
    for name in ["in.nii", "sized.nii"]:
        assert "--spacing X,Y,Z" in voxhalo.fails("run", name, *in_mm, status=3)
    voxhalo("run", "in.nii", "--spacing", "1,2,3", *in_mm)
    image = nib.load(tmp_path / "out.nii")
    assert image.shape == tuple(np.multiply(SHAPE, [2, 4, 6]))
    np.testing.assert_allclose(image.header.get_zooms(), 0.5)
    np.testing.assert_allclose(nib.affines.voxel_sizes(image.affine), 0.5, rtol=1e-6)


def test_png_slices_take_the_given_spacing_and_orientation(voxhalo, tmp_path):
    voxels = noise(SHAPE, "uint16")
    (tmp_path / "slices").mkdir()
    for k in range(SHAPE[2]):
        Image.fromarray(voxels[..., k].T).save(tmp_path / f"slices/{k}.png")
    given = ["run", "slices", "--spacing", "1,1,3", "--orientation", "LPS"]
    voxhalo(*given, "save", "in.nii", "resample", "--voxel-size", 1, "-o", "out.nii")
    assert_close(load(tmp_path / "out.nii"), zoomed(voxels, (13, 11, 21), 1), voxels, "linear")
    to_source = from_matvec(np.diag([1, 1, 1 / 3]), [0, 0, -1 / 3])
    assert_in_place(by_nibabel, tmp_path / "in.nii", tmp_path / "out.nii", to_source)


def test_two_pngs_share_their_outer_faces(voxhalo, tmp_path):
    voxels = noise((23, 17), "uint16")
    Image.fromarray(voxels.T).save(tmp_path / "in.png")
    Image.new("L", (40, 9)).save(tmp_path / "like.png")
    voxhalo("run", "in.png", "resample", "--like", "like.png", "save", "out.png", "-o", "out.nii")
    found = load(tmp_path / "out.nii")
    assert_close(found, zoomed(voxels, (40, 9), 1), voxels, "linear")
    assert raw_header(tmp_path / "out.nii")["sform_code"] == 0
    with Image.open(tmp_path / "out.png") as picture:
        assert np.abs(np.asarray(picture).T - found).max() <= 0.5
