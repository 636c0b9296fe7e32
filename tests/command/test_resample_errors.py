"""`resample` refuses an impossible grid from the headers alone."""

import gzip

import numpy as np
import pytest
from headers import encode
from images import noise
from nibabel.affines import from_matvec
from nibabel.eulerangles import euler2mat
from resampling import Grid, centred

SHAPE = (40, 40, 40)


@pytest.fixture
def refusal(voxhalo, tmp_path):
    """The input's voxels are damaged, so reading them would give another error."""
    whole = gzip.compress(encode(noise(SHAPE), qform=np.eye(4)))
    (tmp_path / "in.nii.gz").write_bytes(whole[:-5000])

    def refuse(options, status):
        words = ["run", "in.nii.gz", "resample", *options.split(), "-o", "out.nii"]
        return voxhalo.fails(*words, status=status)

    return refuse


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("", 2, "give one of --voxel-size S, --size X,Y,Z and --like IMAGE"),
        ("--spacing 2", 2, "give one of --voxel-size"),
        ("--size 3,3,3 --voxel-size 1", 2, "give one of --voxel-size"),
        ("--voxel-size 0", 2, "--voxel-size must be above 0"),
        ("--voxel-size 1,0,1", 2, "give 1vox"),
        ("--voxel-size 1,1", 2, "give one or three"),
        ("--size 0,5,5", 2, "--size takes a number of voxels"),
        ("--voxel-size 0.001", 4, "out of memory: the result would have 64000000000000 voxels"),
        ("--size 50000,50000,50000", 4, "check the sizes and their units"),
        ("--size 99999,99999,99999", 2, "too large"),
        ("--voxel-size 1e-30", 3, "check the sizes and their units"),
        ("--voxel-size 2 --interpolation nearest --antialias", 2, "--antialias would blend"),
        ("--like gone.nii", 3, "gone.nii: cannot be opened"),
    ],
)
def test_options(refusal, options, status, message):
    assert message in refusal(options, status)


@pytest.mark.parametrize(
    "like",
    [
        Grid(SHAPE, from_matvec(np.eye(3), [40, 0, 0])),
        Grid((3, 3, 3), from_matvec(np.eye(3) / 2, [0, 0, 1e30])),
        # This plate passes a corner, though the boxes around the two grids overlap.
        centred((1, 60, 9), euler2mat(np.pi / 4), np.array([42, 42, 20])),
    ],
)
def test_grids_that_do_not_overlap(refusal, tmp_path, like):
    like.save(tmp_path / "like.nii")
    assert "does not overlap the image's grid" in refusal("--like like.nii", 3)
