"""The Dask examples, on a cluster of local processes."""

import filecmp
import importlib
import os
import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pytest
from conftest import ROOT
from scipy import ndimage

import voxhalo

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

# The workers inherit the path.
sys.path.append(str(ROOT / "examples"))
dask_blocks = importlib.import_module("dask_blocks")

WORKER_MEMORY = 300 * 2**20
SPACING = (0.5, 1.25, 2)
AFFINE = np.array([[0, -1.25, 0, 30], [0.5, 0, 0, -7], [0, 0, 2, 11], [0, 0, 0, 1]])
CHAINS = [
    "median --size 3,5,7 --border mirror",
    "gaussian --sigma 1.1",
    "median gaussian --sigma 1,2,3 --border constant rescale --slope 0.3",
    "gaussian --sigma 0.7,0,0.1 window --lower -300 --upper 500",
    "threshold --lower 400 close --radius 2.6",
    "threshold --lower 0 erode --radius 1vox as core use input median mask @core",
    "nlm --noise 150 bilateral --sigma 1 --noise 100",
    "diffuse --iterations 3 --noise 150 gradient --sigma 0.7",
    "vesselness --sigmas 0.5,0.8 --contrast 40",
    "gaussian --sigma 9",  # whose halo is longer than the first two axes
]


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            memory_limit=WORKER_MEMORY,
            dashboard_address=None,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def example(tmp_path):
    """Runs an example as a user does, in the test's folder."""

    def run(name, *words):
        program = [sys.executable, ROOT / "examples" / name, *map(str, words)]
        return subprocess.run(program, cwd=tmp_path, text=True, capture_output=True)

    return run


def save(path, voxels, *, scaling=(1, 0), order="<", unit="mm", kind=nibabel.Nifti1Header):
    """With exactly these stored numbers, which nibabel's own writer would scale anew."""
    header = kind(endianness=order)
    header.set_data_shape(voxels.shape)
    header.set_data_dtype(voxels.dtype)
    header.set_qform(AFFINE * ([[1000]] * 3 + [[1]] if unit == "micron" else 1), "scanner")
    header.set_xyzt_units(unit)
    header.set_slope_inter(*scaling)
    header["descrip"], header["cal_max"] = "raw", 99
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"moves the voxels"))
    with path.open("wb") as file:
        header.write_to(file)
        file.write(voxels.astype(header.get_data_dtype()).tobytes("F"))


def test_a_cohort_carries_on_past_bad_files(client, example, tmp_path, noise):
    expected = {}
    for number, voxels in enumerate([noise, -noise, noise[2:] // 2, noise * 0]):
        save(tmp_path / f"subject {number}.nii", voxels)
        inside = ndimage.binary_fill_holes(ndimage.median_filter(voxels, 3) >= 100)
        expected[f"subject {number}.nii"] = f"{inside.sum() * np.prod(SPACING) / 1000:.3f} ml"
    (tmp_path / "cut.nii").write_bytes((tmp_path / "subject 0.nii").read_bytes()[:999])

    steps = "median threshold --lower 100 fill"
    scans = ["cut.nii", *expected, "absent.nii"]
    done = example("dask_cohort.py", steps, *scans, "--scheduler", client.scheduler.address)
    assert dict(line.split("\t")[::-1] for line in done.stdout.splitlines()) == expected
    failed = sorted(line.partition(" failed: ")[0] for line in done.stderr.splitlines())
    assert (done.returncode, failed) == (1, ["absent.nii", "cut.nii"])


def test_the_examples_start_a_cluster_of_their_own(example, command, tmp_path, noise):
    save(tmp_path / "in.nii", noise)
    steps = "median threshold --lower 100"
    done = example("dask_blocks.py", "in.nii", steps, "out.nii", "--block", 8, 9, "--workers", 1)
    assert done.returncode == 0, done.stderr
    command("run", "in.nii", *steps.split(), "-o", "whole.nii")
    assert (tmp_path / "out.nii").read_bytes() == (tmp_path / "whole.nii").read_bytes()

    done = example("dask_cohort.py", "", "out.nii", "--workers", 1)
    volume = (ndimage.median_filter(noise, 3) >= 100).sum() * np.prod(SPACING) / 1000
    assert (done.returncode, done.stdout) == (0, f"{volume:.3f} ml\tout.nii\n")


@pytest.mark.parametrize("steps", CHAINS)
def test_uneven_chunks_give_the_bits_of_one_piece(client, noise, steps):
    chunks = ((1, 12), (9, 1, 12), (20, 2, 12, 1))
    apply = dask_blocks.Filter(steps, nibabel.Nifti1Header(), SPACING)
    found, _ = dask_blocks.filter_blocks(da.from_array(noise, chunks), apply)
    whole = voxhalo.run(np.asfortranarray(noise), steps, spacing=SPACING)
    assert found.npartitions > 1 or steps == CHAINS[-1]
    assert found.dtype == whole.dtype
    assert found.compute().tobytes() == whole.tobytes()


FILES = {
    "big-endian": (lambda a: a, {"order": ">"}),
    "NIfTI-2": (lambda a: a, {"kind": nibabel.Nifti2Header}),
    "microns": (lambda a: a, {"unit": "micron"}),
    "whole scaling": (lambda a: (a + 2000).astype(np.uint16), {"scaling": (1, -2000)}),
    "fractional scaling": (lambda a: a, {"scaling": (0.37, 5.1), "order": ">"}),
    "one block needs a wider type": (lambda a: (a == a.max()) * 70_000, {}),
    "scaled float32": (lambda a: a / np.float32(7), {"scaling": (0.37, 5.1)}),
    "float64": (lambda a: a / 7, {}),
    "large whole float64": (lambda a: a % 4 + 2.0**24, {}),
    "5D": (lambda a: np.stack([a, -a], -1)[..., None, :], {}),
    "2D": (lambda a: a[0], {}),
    "4D": (lambda a: np.stack([a, -a], -1), {}),
}


@pytest.mark.parametrize("steps", ["median", "gaussian --sigma 1.1"])
@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_what_the_command_gives(client, command, tmp_path, noise, name, steps):
    make, settings = FILES[name]
    save(tmp_path / "in.nii", make(noise), **settings)
    dask_blocks.filter_file(tmp_path / "in.nii", steps, tmp_path / "out.nii", (13, 20))
    command("run", "in.nii", *steps.split(), "-o", "whole.nii", "--quiet")
    found, whole = (nibabel.load(tmp_path / file) for file in ("out.nii", "whole.nii"))
    assert (found.shape[:3], found.get_data_dtype()) == (whole.shape[:3], whole.get_data_dtype())
    assert np.asarray(found.dataobj).tobytes() == np.asarray(whole.dataobj).tobytes()
    assert found.header.get_xyzt_units() == whole.header.get_xyzt_units()
    np.testing.assert_allclose(found.affine, whole.affine, atol=1e-3)


@pytest.mark.parametrize(
    ("source", "steps", "message"),
    [
        ("in.nii", "median threshold --method otsu", "no halo"),
        ("in.nii", "nlm", "give --noise"),
        ("in.nii.gz", "median", "uncompressed"),
        ("cut.nii", "median", "shorter than its header"),
    ],
)
def test_a_failure_leaves_the_output_as_it_was(client, tmp_path, noise, source, steps, message):
    save(tmp_path / "in.nii", noise)
    (tmp_path / "cut.nii").write_bytes((tmp_path / "in.nii").read_bytes()[:-99])
    (tmp_path / "out.nii").write_text("earlier")
    with pytest.raises(ValueError, match=message):
        dask_blocks.filter_file(tmp_path / source, steps, tmp_path / "out.nii", (13, 9))
    assert (tmp_path / "out.nii").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.nii", "in.nii", "out.nii"]


def test_blocks_of_a_label_map_keep_its_names(client, command, tmp_path, noise):
    labels = np.digitize(noise, [100, 300, 500]).astype(np.uint8)
    image = voxhalo.Image(labels, affine=AFFINE, names={1: "liver", 2: "spleen", 3: "aorta"})
    voxhalo.write(image, tmp_path / "in.nii")
    steps = "select --labels 0,liver,aorta close --radius 2 --per-label"
    dask_blocks.filter_file(tmp_path / "in.nii", steps, tmp_path / "out.nii", (11, 12))
    command("run", "in.nii", *steps.split(), "-o", "whole.nii")
    found, whole = (voxhalo.read(tmp_path / file) for file in ("out.nii", "whole.nii"))
    assert found.names == whole.names == {1: "liver", 3: "aorta"}
    np.testing.assert_array_equal(found.array, whole.array, strict=True)


@pytest.mark.parametrize("spacing", [None, (1, 0.75, 1.5)])
def test_blocks_of_a_sheared_grid_give_the_commands_file(client, command, tmp_path, noise, spacing):
    tilted = AFFINE + np.eye(4, k=2) * [0, 0, 1.2, 0]
    nibabel.Nifti1Image(noise, tilted).to_filename(tmp_path / "in.nii")
    steps = "threshold --lower 700 close --radius 3"
    dask_blocks.filter_file(tmp_path / "in.nii", steps, tmp_path / "out.nii", (11, 12), 1, spacing)
    given = ["--spacing", ",".join(map(str, spacing))] if spacing else []
    command("run", "in.nii", *given, *steps.split(), "-o", "whole.nii")
    assert (tmp_path / "out.nii").read_bytes() == (tmp_path / "whole.nii").read_bytes()


@pytest.mark.parametrize(
    ("value", "zooms", "message"),
    [
        (2, (1, 1, 1), "binarize"),
        (2**40 + 1, (1, 1, 1), "neither int32 nor float32"),
        (1, (2, 2, 2), "two spacings"),
        (1, (1, 1, 0), "--spacing"),
    ],
)
def test_blocks_are_refused_where_the_whole_is(client, tmp_path, value, zooms, message):
    voxels = np.zeros((6, 6, 30))
    voxels[2, 2, 2], voxels[2, 2, 27] = 1, value
    image = nibabel.Nifti1Image(voxels, np.eye(4))
    image.header["pixdim"][1:4] = zooms
    image.to_filename(tmp_path / "in.nii")
    with pytest.raises(ValueError, match=message):
        dask_blocks.filter_file(
            tmp_path / "in.nii", "dilate --radius 1", tmp_path / "a.nii", (6, 9)
        )


def test_an_output_keeps_its_link_and_mode_and_leftovers_go(client, tmp_path, noise):
    save(tmp_path / "in.nii", noise)
    (tmp_path / "real.nii").touch(0o600)
    (tmp_path / "link.nii").symlink_to("real.nii")
    (tmp_path / ".real.nii.0123.blocks").write_text("of a killed run")
    with dask_blocks.replacing(tmp_path / "real.nii") as running:
        dask_blocks.filter_file(tmp_path / "in.nii", "median", tmp_path / "link.nii", (22, 20))
        assert np.array_equal(voxhalo.read(tmp_path / "real.nii"), ndimage.median_filter(noise, 3))
        assert list(map(str, tmp_path.glob(".*"))) == [running.name]
    assert (tmp_path / "link.nii").is_symlink()
    assert (tmp_path / "real.nii").stat().st_mode & 0o777 == 0o600


def test_a_cohort_adds_up_neither_volumes_nor_grey_values(tmp_path, noise):
    save(tmp_path / "series.nii", np.stack([noise, noise], -1))
    save(tmp_path / "grey.nii", np.abs(noise))
    millilitres = importlib.import_module("dask_cohort").millilitres
    assert "2 volumes" in str(millilitres(tmp_path / "series.nii", "threshold --lower 0", 1))
    assert "no mask" in str(millilitres(tmp_path / "grey.nii", "median", 1))
    found = millilitres(tmp_path / "grey.nii", "binarize", 1, spacing=[2])
    assert found == pytest.approx(np.count_nonzero(noise) * 8 / 1000)


def test_a_volume_may_be_larger_than_all_the_workers_memory(client, command, tmp_path):
    source, found, whole = (tmp_path / name for name in ("in.nii", "out.nii", "whole.nii"))
    header = nibabel.Nifti1Header()
    header.set_data_shape((512, 512, 640))
    header.set_data_dtype(np.float32)
    random = np.random.default_rng(7)
    with source.open("wb") as file:
        header.write_to(file)
        for _ in range(640):
            file.write(random.random((512, 512), np.float32))
    assert source.stat().st_size > 2 * WORKER_MEMORY

    # A worker that passes its limit is killed, and its successor has another process id.
    workers = client.run(os.getpid)
    steps = "gaussian --sigma 0.6 window --lower 0.2 --upper 0.8"
    dask_blocks.filter_file(source, steps, found, (64, 32))
    assert client.run(os.getpid) == workers
    command("run", source, *steps.split(), "-o", whole)
    assert filecmp.cmp(found, whole, shallow=False)
    shutil.rmtree(tmp_path)
