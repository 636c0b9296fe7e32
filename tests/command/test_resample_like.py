"""`resample --like` brings a result back to its scan, whatever steps lie between."""

import gzip

import numpy as np
import pytest
from grids import FILES, OBLIQUE, write
from headers import encode
from images import load, noise

SHAPE = (24, 20, 12)
# Linear interpolation keeps a ramp, so any error is a shift. It rises by 1 to 3 a voxel.
RAMP = (np.tensordot([1, 2, 3], np.indices(SHAPE), 1) + 0.25).astype("float32")
INNER = np.s_[5:17, 5:14, 3:8]
BOX = "crop --first 2,2,1 --last 20,17,10"
TRIPS = [
    "resample --voxel-size 0.7",
    "resample --size 31,17,20",
    f"{BOX} resample --voxel-size 0.7",
    "resample --voxel-size 0.5vox crop --first 4,4,2 pad --margin 3vox",
    "reorient --to SLA resample --voxel-size 0.7 reorient --to PRI crop --first 2,2,1",
]
NO_PIXDIM = {"qform": OBLIQUE, "pixdim": [1, 1, 1, 0, 1, 1, 1, 1]}
TWO_SPACINGS = {"sform": OBLIQUE, "sform_code": 1, "pixdim": [1] * 8}


def assert_back(folder):
    found = load(folder / "out.nii")
    assert found.shape == SHAPE
    np.testing.assert_allclose(found[INNER], RAMP[INNER], atol=2e-3)


@pytest.mark.parametrize("trip", TRIPS)
@pytest.mark.parametrize("name", ["oblique", "tilted"])
def test_a_round_trip_through_a_file(voxhalo, tmp_path, name, trip):
    (tmp_path / "in.nii").write_bytes(encode(RAMP, **FILES[name]))
    voxhalo("run", "in.nii", *trip.split(), "-o", "there.nii")
    voxhalo("run", "there.nii", "resample", "--like", "in.nii", "-o", "out.nii")
    assert_back(tmp_path)


@pytest.mark.parametrize("like", ["@input", "in.nii"])
@pytest.mark.parametrize("trip", TRIPS[:4])
def test_a_round_trip_in_a_chain_needs_no_position(voxhalo, tmp_path, trip, like):
    (tmp_path / "in.nii").write_bytes(encode(RAMP))
    voxhalo("run", "in.nii", *trip.split(), "resample", "--like", like, "-o", "out.nii")
    assert_back(tmp_path)


def test_like_reads_only_the_header(voxhalo, tmp_path):
    write(tmp_path / "in.nii", **FILES["oblique"])
    whole = encode(noise(SHAPE), **FILES["oblique"])
    (tmp_path / "like.nii.gz").write_bytes(gzip.compress(whole)[:-2000])
    voxhalo.fails("run", "like.nii.gz", "-o", "out.nii", status=3)
    voxhalo("run", "in.nii", "resample", "--like", "like.nii.gz", "-o", "out.nii")
    assert load(tmp_path / "out.nii").shape == SHAPE


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "labels"])
def test_the_same_lattice_changes_no_voxel(on_device, tmp_path, interpolation):
    write(tmp_path / "in.nii", SHAPE, **FILES["oblique"])
    on_device("run", "in.nii", *BOX.split(), "reorient", "--to=SLA", "-o", "like.nii")
    options = ["--like=like.nii", "--interpolation", interpolation]
    on_device("run", "in.nii", "resample", *options, "-o", "out.nii")
    np.testing.assert_array_equal(load(tmp_path / "out.nii"), load(tmp_path / "like.nii"))


@pytest.mark.parametrize("like", ["@input", "in.nii"])
@pytest.mark.parametrize("fields", [FILES["oblique"], NO_PIXDIM, TWO_SPACINGS])
def test_a_round_trip_with_another_spacing(voxhalo, tmp_path, fields, like):
    (tmp_path / "in.nii").write_bytes(encode(RAMP, **fields))
    steps = [*TRIPS[2].split(), "reorient", "--to=SLA", "resample", "--like", like]
    voxhalo("run", "in.nii", "--spacing=1.5,1,2", *steps, "-o", "out.nii")
    assert_back(tmp_path)


def test_a_file_on_the_scans_grid_follows_its_new_spacing(voxhalo, tmp_path):
    (tmp_path / "in.nii").write_bytes(encode(RAMP, **FILES["oblique"]))
    steps = "resample --voxel-size 0.7 as fine save a.nii load in.nii resample --like @fine"
    voxhalo("run", "in.nii", "--spacing=1.5,1,2", *steps.split(), "-o", "b.nii")
    np.testing.assert_allclose(load(tmp_path / "b.nii"), load(tmp_path / "a.nii"), atol=1e-4)


@pytest.mark.parametrize("fields", [NO_PIXDIM, TWO_SPACINGS])
def test_a_spacing_in_doubt_places_nothing(voxhalo, tmp_path, fields):
    (tmp_path / "in.nii").write_bytes(encode(RAMP, **fields))
    spacing = "--spacing=1.5,1,2"
    voxhalo("run", "in.nii", spacing, *TRIPS[0].split(), "-o", "there.nii")
    there = ["run", "in.nii", "resample", "--like", "there.nii", "-o", "again.nii"]
    assert "--spacing X,Y,Z" in voxhalo.fails(*there, status=3)
    voxhalo(*there, spacing)
    again = load(tmp_path / "again.nii")
    np.testing.assert_allclose(again, load(tmp_path / "there.nii"), atol=2e-3)

    back = ["run", "there.nii", "resample", "-o", "out.nii", "--like"]
    assert "`voxhalo run FILE --spacing X,Y,Z -o COPY`" in voxhalo.fails(*back, "in.nii", status=3)
    voxhalo("run", "in.nii", spacing, "-o", "copy.nii")
    voxhalo(*back, "copy.nii")
    assert_back(tmp_path)


def test_two_spacings_in_both_files_are_no_obstacle(voxhalo, tmp_path):
    (tmp_path / "in.nii").write_bytes(encode(RAMP, **TWO_SPACINGS))
    voxhalo("run", "in.nii", *TRIPS[1].split(), "-o", "there.nii")
    voxhalo("run", "there.nii", "resample", "--like", "in.nii", "-o", "out.nii")
    assert_back(tmp_path)
