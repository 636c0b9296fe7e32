"""After crop, pad and reorient, nibabel and SimpleITK find every voxel where it was."""

import itertools
import shutil

import nibabel as nib
import numpy as np
import pytest
from grids import (
    BOX,
    FILES,
    IN_BOX,
    SCANS,
    SHAPE,
    TIMING,
    assert_in_place,
    by_nibabel,
    by_simpleitk,
    shift,
    voxels_of,
    write,
)
from headers import raw_header
from images import commas, load, noise
from nibabel import orientations

ORIENTATIONS = [
    "".join(letters)
    for pairs in itertools.permutations(["LR", "PA", "IS"])
    for letters in itertools.product(*pairs)
]


@pytest.fixture(params=[by_nibabel, by_simpleitk], ids=["nibabel", "SimpleITK"])
def reader(request):
    return request.param


def reoriented(path, to):
    """nibabel's voxels, and the affine from their indices to the file's."""
    voxels = voxels_of(path)
    image = nib.Nifti1Image(voxels, nib.load(path).affine)
    own = orientations.io_orientation(image.affine)
    change = orientations.ornt_transform(own, orientations.axcodes2ornt(to))
    expected = np.asarray(image.as_reoriented(change).dataobj)
    return expected, orientations.inv_ornt_aff(change, voxels.shape)


def check_all_steps(voxhalo, reader, source):
    voxels = voxels_of(source)
    size = np.array(voxels.shape[:3])
    first, last = size // 4, size - 1 - size // 3
    margin = np.array([3, 1, 2]) * (size > 1)
    chain = f"""crop --first {commas(first)} --last {commas(last)} save cropped.nii
        reorient --to PIL save both.nii
        use input reorient --to SLA save turned.nii
        use input pad --margin 3vox,1vox,2vox save padded.nii
        crop --first {commas(margin)} --last {commas(margin + size - 1)}"""
    voxhalo("run", source, *chain.split(), "-o", "back.nii")

    both, to_cropped = reoriented(voxhalo.folder / "cropped.nii", "PIL")
    widths = [*zip(margin, margin, strict=True), (0, 0)]
    for name, (expected, to_source) in {
        "cropped.nii": (voxels[tuple(map(slice, first, last + 1))], shift(first)),
        "both.nii": (both, shift(first) @ to_cropped),
        "turned.nii": reoriented(source, "SLA"),
        "padded.nii": (np.pad(voxels, widths, constant_values=voxels.min()), shift(-margin)),
        "back.nii": (voxels, np.eye(4)),
    }.items():
        assert np.array_equal(voxels_of(voxhalo.folder / name), expected), name
        assert_in_place(reader, source, voxhalo.folder / name, to_source)


@pytest.mark.parametrize("name", FILES)
def test_voxels_stay_in_place(voxhalo, tmp_path, reader, name):
    check_all_steps(voxhalo, reader, write(tmp_path / "in.nii", **FILES[name]))


@pytest.mark.parametrize("name", SCANS)
def test_voxels_of_real_scans_stay_in_place(voxhalo, tmp_path, data, reader, name):
    source = tmp_path / "scan.nii"
    with nib.openers.ImageOpener(data / name) as scan, source.open("wb") as copy:
        shutil.copyfileobj(scan, copy)
    check_all_steps(voxhalo, reader, source)


@pytest.mark.parametrize("name", ["tilted", "permuted", "half-turn", "2D", "4D"])
def test_every_orientation_is_nibabels(voxhalo, tmp_path, reader, name):
    source = write(tmp_path / "in.nii", **FILES[name])
    chain = " ".join(f"use input reorient --to {to} save {to}.nii" for to in ORIENTATIONS)
    voxhalo("run", source, *chain.split(), "use", "input", "reorient", "-o", "default.nii")

    for to in ORIENTATIONS:
        result = tmp_path / f"{to}.nii"
        expected, to_source = reoriented(source, to)
        assert np.array_equal(voxels_of(result), expected), to
        assert "".join(nib.aff2axcodes(nib.load(result).affine)) == to
        assert_in_place(reader, source, result, to_source)
    assert (tmp_path / "default.nii").read_bytes() == (tmp_path / "RAS.nii").read_bytes()


@pytest.mark.parametrize("name", ["oblique", "tilted", "permuted", "2D", "4D"])
def test_simpleitk_finds_each_value_at_its_point(voxhalo, tmp_path, name):
    """Here ITK opens the files as they are, and chooses a form itself."""
    sitk = pytest.importorskip("SimpleITK")
    source = write(tmp_path / "in.nii", **FILES[name])
    turn = "" if name == "2D" else "reorient --to ASL"
    chain = f"pad --margin 2 crop --first 4,3,0 {turn} -o out.nii"
    voxhalo("run", source, *chain.split())
    before, after = sitk.ReadImage(source), sitk.ReadImage(tmp_path / "out.nii")

    for step in range(3):
        index = [size // 2 - step // 2 + step % 2 for size in before.GetSize()]
        point = before.TransformIndexToPhysicalPoint(index)
        found = after.TransformPhysicalPointToContinuousIndex(point)
        np.testing.assert_allclose(found, np.round(found), atol=1e-3)
        assert after[[round(at) for at in found]] == before[index]


def test_a_file_without_a_position_gets_none(voxhalo, tmp_path):
    source = write(tmp_path / "in.nii", pixdim=[1, 0.5, 2, 3, 1, 1, 1, 1])
    voxhalo("run", source, "crop", *BOX, "pad", "--margin", 2, "-o", "out.nii")
    header = raw_header(tmp_path / "out.nii")
    assert (header["qform_code"], header["sform_code"]) == (0, 0)
    assert header.get_zooms() == (0.5, 2, 3)
    np.testing.assert_array_equal(
        load(tmp_path / "out.nii")[4:-4, 1:-1, 1:-1], noise(SHAPE)[IN_BOX]
    )


def test_a_given_spacing_and_orientation_move_too(voxhalo, tmp_path):
    source = write(tmp_path / "in.nii")
    given = ["--spacing", "0.5,2,3", "--orientation", "LIP"]
    voxhalo("run", source, *given, "-o", "whole.nii")
    voxhalo("run", source, *given, "crop", *BOX, "save", "cut.nii", "reorient", "-o", "out.nii")
    expected, to_cut = reoriented(tmp_path / "cut.nii", "RAS")
    np.testing.assert_array_equal(voxels_of(tmp_path / "out.nii"), expected)
    to_whole = shift([2, 3, 1]) @ to_cut
    assert_in_place(by_nibabel, tmp_path / "whole.nii", tmp_path / "out.nii", to_whole)


def slice_times(path):
    header = raw_header(path)
    return list(header.get_slice_times()) if header["slice_code"] else None


@pytest.mark.parametrize("code", range(1, 7))
def test_slice_times_follow_their_slices(voxhalo, tmp_path, code):
    fields = {"dim_info": 2 | 1 << 2 | 3 << 4, "slice_code": code, "slice_start": 1, "slice_end": 4}
    write(tmp_path / "in.nii", qform=np.eye(4), **fields, **TIMING)
    chain = """reorient --to IRA save turned.nii
        use input pad --margin 2 --outside 0 save padded.nii
        use input crop --first 3,3,1 save all_timed.nii
        use input crop --first 0,0,2 -o some_timed.nii"""
    voxhalo("run", "in.nii", *chain.split())

    times = slice_times(tmp_path / "in.nii")
    assert raw_header(tmp_path / "turned.nii").get_dim_info() == (2, 1, 0)
    assert slice_times(tmp_path / "turned.nii") == times[::-1]
    assert slice_times(tmp_path / "padded.nii") == [None, None, *times, None, None]
    assert slice_times(tmp_path / "all_timed.nii") == times[1:]
    assert slice_times(tmp_path / "some_timed.nii") is None
    assert raw_header(tmp_path / "some_timed.nii").get_dim_info() == (1, 0, 2)


@pytest.mark.parametrize("name", ["oblique", "tilted", "half-turn", "registered", "4D"])
def test_pad_like_undoes_crop_and_reorient(voxhalo, tmp_path, reader, name):
    source = write(tmp_path / "in.nii", **FILES[name])
    voxhalo("run", source, "crop", *BOX, "reorient", "--to", "SPR", "-o", "piece.nii")
    voxhalo("run", "piece.nii", "pad", "--like", source, "--outside", 0, "-o", "out.nii")
    expected = np.zeros_like(load(source))
    expected[IN_BOX] = load(source)[IN_BOX]
    np.testing.assert_array_equal(load(tmp_path / "out.nii"), expected, strict=True)
    assert_in_place(reader, source, tmp_path / "out.nii", np.eye(4))
