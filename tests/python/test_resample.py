"""`resample` and `argmax` for each kind of argument. PyTorch and SciPy give the expected values."""

import subprocess
import sys
import tracemalloc

import nibabel
import numpy as np
import pytest
from conftest import AFFINE, CHEST, HOST_FORMS, on_host, stand_in
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxhalo

SIZE = (19, 11, 44)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def scores():
    """Five classes on the first axis, whose values float16 and bfloat16 both hold."""
    rough = np.random.default_rng(8).normal(size=(5, 7, 9, 12))
    return np.round(ndimage.gaussian_filter(rough, (0, 1, 1, 1)) * 200).astype(np.float32) / 8


def zoomed(array, size=SIZE, order=1):
    factors = np.divide(size, array.shape)
    return ndimage.zoom(array.astype(float), factors, order=order, grid_mode=True, mode="reflect")


def assert_greatest(labels, volumes):
    """Rounding may settle a tie either way."""
    assert labels.shape == volumes.shape[1:]
    chosen = np.take_along_axis(volumes, labels[None].astype(int), 0)[0]
    assert_allclose(chosen, volumes.max(0), atol=1e-4)


def assert_labels_of(labels, scores, size=SIZE):
    assert_greatest(np.asarray(labels), np.stack([zoomed(volume, size) for volume in scores]))


def affine_for(size, shape, affine=AFFINE):
    """The grid of that size within the same outer faces."""
    steps = np.divide(shape, size)
    return affine @ nibabel.affines.from_matvec(np.diag(steps), (steps - 1) / 2)


@pytest.mark.parametrize(("interpolation", "order"), [("auto", 1), ("cubic", 3)])
def test_a_size_follows_the_arrays_index(form, noise, interpolation, order):
    given = form(noise)
    found = voxhalo.resample(given, size=SIZE, interpolation=interpolation)
    assert type(found) is type(given)
    assert_allclose(on_host(found), zoomed(noise, order=order), atol=1e-4 * np.ptp(noise))


def test_a_voxel_size_follows_the_arrays_index(form, noise):
    found = voxhalo.resample(form(noise), spacing=(3, 1, 2), voxel_size=(1, 2, 1))
    assert_allclose(on_host(found), zoomed(noise, (39, 11, 70)), atol=1e-5 * np.ptp(noise))


@pytest.mark.parametrize("like_form", HOST_FORMS.values())
def test_two_bare_arrays_share_their_outer_faces(form, like_form, noise):
    given, like = form(noise), like_form(np.zeros(SIZE, bool))
    expected = on_host(voxhalo.resample(given, size=SIZE))
    for found in (
        voxhalo.resample(given, like=like),
        voxhalo.resample(given, like=like[None, None], spacing=(3, 1, 2)),
        voxhalo.run(given, "resample --like @other", {"other": like}),
    ):
        assert_array_equal(on_host(found), expected)
        assert on_host(found).strides == expected.strides


def test_a_like_may_be_on_any_device(form, noise):
    expected = voxhalo.resample(noise, size=SIZE)
    found = voxhalo.resample(noise, like=form(expected))
    assert type(found) is np.ndarray
    assert_array_equal(found, expected)


def test_a_like_may_also_give_its_voxels(noise):
    inside = np.asfortranarray(np.random.default_rng(1).random(SIZE) < 0.5)
    found = voxhalo.run(noise, "resample --like @m mask @m --outside 0", {"m": inside})
    assert_array_equal(found, voxhalo.resample(noise, size=SIZE) * inside)


@pytest.mark.parametrize("like", [SIZE, (1, *SIZE), (5, *SIZE), (1, 1, *SIZE)])
def test_a_like_needs_no_class_axis(form, scores, like):
    found = voxhalo.resample(form(scores), like=np.empty(like), argmax=True, volume_axis=0)
    assert_labels_of(on_host(found), scores)


def test_a_like_whose_axes_are_unclear_is_refused(noise):
    for shape in [(2, *SIZE), SIZE[1:]]:
        with pytest.raises(voxhalo.ArgumentError, match="give those lengths as `size`"):
            voxhalo.resample(noise, like=np.empty(shape))


def test_2d_arrays(noise, scores):
    found = voxhalo.resample(noise[0], like=np.empty((9, 50)))
    assert_allclose(found, zoomed(noise[0], (9, 50)), atol=0.01)
    found = voxhalo.resample(scores[:, 0], size=(20, 7), argmax=True, volume_axis=0)
    assert_labels_of(found, scores[:, 0], (20, 7))


@pytest.mark.parametrize("like", [str(CHEST), "image", "nibabel"])
def test_a_bare_array_does_not_borrow_a_position(noise, scores, like):
    like = {"image": voxhalo.read(CHEST), "nibabel": nibabel.load(CHEST)}.get(like, like)
    advice = rf"no position.*size=\({str(voxhalo.read(CHEST).shape)[1:-1]}\)"
    with pytest.raises(voxhalo.DataError, match=advice):
        voxhalo.resample(noise, like=like)
    with pytest.raises(voxhalo.DataError, match=advice):
        voxhalo.resample(scores, like=like, argmax=True, volume_axis=0)
    with pytest.raises(voxhalo.DataError, match=r"no position.*`size`"):
        voxhalo.resample(noise, like=like, spacing=3, orientation="RAS")


def test_an_array_with_the_shape_of_its_like_is_on_that_grid(noise):
    image = voxhalo.Image(noise, affine=AFFINE)
    assert_array_equal(voxhalo.resample(noise, like=image), noise)
    assert_array_equal(voxhalo.resample(image, like=noise).affine, AFFINE)
    with pytest.raises(voxhalo.DataError, match="size="):
        voxhalo.resample(noise, like=image, spacing=1)
    with pytest.raises(voxhalo.DataError, match=r"size=\(19, 11, 44\)"):
        voxhalo.resample(image, like=np.empty(SIZE))


def test_a_spacing_is_not_given_to_the_like(noise):
    like = voxhalo.Image(np.empty(SIZE), affine=AFFINE)
    found = voxhalo.resample(voxhalo.Image(noise, affine=AFFINE), like=like, spacing=5)
    assert_array_equal(found.affine, AFFINE)


def test_of_a_file_only_the_header_is_read(tmp_path):
    header = tmp_path / "it's cut short.nii.gz"
    header.write_bytes(CHEST.read_bytes()[: CHEST.stat().st_size // 2])
    coarse = voxhalo.resample(voxhalo.read(CHEST), voxel_size=11)
    expected = voxhalo.resample(coarse, like=voxhalo.read(CHEST))
    for found in (
        voxhalo.resample(coarse, like=header),
        voxhalo.run(coarse, "resample --like @ct", {"ct": header}),
        voxhalo.run(coarse, ["resample", "--like=@ct"], {"ct": str(header)}),
    ):
        assert_array_equal(found.array, expected.array)
        assert_array_equal(found.affine, expected.affine)


KINDS = {
    "Image": lambda array, affine: voxhalo.Image(np.moveaxis(array, 0, -1), affine=affine),
    "nibabel": lambda array, affine: nibabel.Nifti1Image(np.moveaxis(array, 0, -1), affine),
    "MGH": lambda array, affine: nibabel.MGHImage(np.moveaxis(array, 0, -1), affine),
    "affine": stand_in,
}


def voxels_of(image):
    return np.asarray(getattr(image, "dataobj", image))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("order", ["C", "Fortran", "rotated"])
def test_labels_come_back_with_their_geometry(scores, kind, order):
    given = KINDS[kind](HOST_FORMS[order](scores), AFFINE)
    found = voxhalo.argmax(given)
    assert (type(found), found.shape) == (type(given), scores.shape[1:])
    assert_array_equal(voxels_of(found), scores.argmax(0))
    assert_allclose(found.affine, AFFINE, atol=1e-4)

    affine = affine_for(SIZE, scores.shape[1:])
    likes = [make(np.zeros((1, *SIZE), np.uint8), affine) for make in KINDS.values()]
    for target in [{"size": SIZE}, *({"like": like} for like in likes)]:
        found = voxhalo.resample(given, argmax=True, **target)
        assert type(found) is type(given)
        assert_labels_of(voxels_of(found), scores)
        assert_allclose(found.affine, affine, atol=1e-4)

    found = voxhalo.resample(given, voxel_size=(1, 3, 8), argmax=True)
    assert_labels_of(voxels_of(found), scores, (14, 9, 6))
    assert_allclose(found.affine, affine_for((14, 9, 6), scores.shape[1:]), atol=1e-4)


def test_an_identity_that_was_filled_in_is_scaled_about_the_centre(scores):
    given = stand_in(scores, np.eye(4), space="RAS")
    for argmax in (False, True):
        found = voxhalo.resample(given, size=SIZE, argmax=argmax)
        assert_allclose(found.affine, affine_for(SIZE, scores.shape[1:], np.eye(4)))
    assert_array_equal(voxhalo.crop(given, first=(1, 1, 1), last=(5, 5, 5)).affine, np.eye(4))


def test_scores_in_c_order_go_to_a_turned_grid_and_to_a_file(scores, tmp_path):
    turn = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.2, 0.1, 1.7))
    like = voxhalo.Image(np.empty(SIZE), affine=AFFINE @ turn @ np.diag([0.5, -0.6, 0.3, 1]))
    given = stand_in(scores)
    volumes = voxhalo.resample(given, like=like, outside=0)
    assert volumes.any()
    assert_greatest(np.asarray(voxhalo.resample(given, like=like, argmax=True)), volumes)

    voxhalo.run(given, ["resample", "--size=19,11,44", "argmax", "save", tmp_path / "out.nii"])
    saved = nibabel.load(tmp_path / "out.nii")
    assert_labels_of(voxels_of(saved), scores)
    assert_allclose(saved.affine, affine_for(SIZE, scores.shape[1:]), atol=1e-4)


@pytest.mark.parametrize("axis", [0, 2, -1])
def test_argmax_drops_the_class_axis(form, scores, axis):
    given = form(np.moveaxis(scores, 0, axis))
    found = on_host(voxhalo.argmax(given, volume_axis=axis))
    assert (found.dtype, found.shape) == (np.uint8, scores.shape[1:])
    assert_array_equal(found, scores.argmax(0))


def test_the_figures_after_argmax_are_those_of_one_volume(scores):
    results = {}
    voxhalo.run(scores, "argmax binarize", volume_axis=0, results=results)
    assert results["voxels"] == np.count_nonzero(scores.argmax(0))


def test_a_batch_of_one_keeps_its_axis_and_a_larger_one_is_refused(scores):
    found = voxhalo.resample(scores[None], size=SIZE, argmax=True, volume_axis=(0, 1))
    assert found.shape == (1, *SIZE)
    assert_labels_of(found[0], scores)
    for batch in (np.stack([scores, scores]), scores[:, None]):
        with pytest.raises(voxhalo.ArgumentError, match="one at a time"):
            voxhalo.argmax(batch, volume_axis=(0, 1))
    found = voxhalo.resample(np.stack([scores, scores]), size=SIZE, volume_axis=(0, 1))
    assert found.shape == (2, 5, *SIZE)


def test_the_class_axis_is_never_guessed(scores):
    with pytest.raises(voxhalo.DataError, match="volume_axis=0"):
        voxhalo.argmax(scores[:, 0])
    for like in (np.empty(SIZE), voxhalo.Image(np.empty(scores.shape[:3]), affine=AFFINE), CHEST):
        with pytest.raises(voxhalo.ArgumentError, match="volume_axis"):
            voxhalo.resample(scores, like=like, argmax=True)
    with pytest.raises(voxhalo.ArgumentError, match="all the classes"):
        voxhalo.halo(scores, "argmax", volume_axis=0)
    with pytest.raises(voxhalo.ArgumentError, match="changes the grid"):
        voxhalo.halo(scores, "resample --size 3,3,3", volume_axis=0)


SCORE_CHAINS = [
    "argmax",
    "resample --size 19,11,44 argmax",
    "resample --argmax --size 19,11,44 --interpolation cubic",
    "resample --size 3,11,5 --antialias argmax",
    "resample --size 19,11,44 --interpolation nearest argmax threshold --lower 2",
    # These need the scores as float32.
    "resample --size 19,11,44 as big argmax",
    "as scores argmax as labels use scores times @input argmax",
    "argmax use input",
]


@pytest.mark.parametrize("steps", SCORE_CHAINS)
def test_float16_gives_the_bits_of_float32(form, scores, steps):
    halves = (scores / 3).astype(np.float16)
    halves[2, 1, 2, 3:6] = np.nan, np.inf, 1e-7
    found = on_host(voxhalo.run(form(halves), steps, volume_axis=0))
    expected = on_host(voxhalo.run(form(halves.astype(np.float32)), steps, volume_axis=0))
    assert found.dtype == expected.dtype
    assert_array_equal(found, expected)


def test_float16_of_the_other_byte_order(scores):
    assert_array_equal(voxhalo.argmax(scores.astype(">f2"), volume_axis=0), scores.argmax(0))


def test_a_bound_meets_float16_voxels_that_were_only_moved():
    halves = np.full((4, 4), 0.1, np.float16)
    steps = "resample --size 3,5 --interpolation nearest threshold --lower 0.1"
    assert voxhalo.run(halves, steps).all()


def peak_bytes(call):
    """NumPy reports its allocations, and any copy of the scores would be one of them."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_scores_are_copied_only_if_they_have_gaps(tmp_path):
    halves = np.zeros((40, 30, 32, 34), np.float16)
    placed = stand_in(halves)
    like = nibabel.Nifti1Image(np.zeros(SIZE, np.uint8), AFFINE)
    for call in (
        lambda: voxhalo.argmax(halves, volume_axis=0),
        lambda: voxhalo.argmax(halves[1:].T, volume_axis=-1),
        lambda: voxhalo.resample(halves[None], size=SIZE, argmax=True, volume_axis=(0, 1)),
        lambda: voxhalo.run(halves, "resample --size 9,9,9 argmax median", volume_axis=0),
        lambda: voxhalo.run(halves, ["argmax", "save", tmp_path / "out.nii"], volume_axis=0),
        lambda: voxhalo.resample(placed, like=like, argmax=True),
        lambda: voxhalo.resample(voxhalo.Image(placed), like=like, argmax=True),
    ):
        assert peak_bytes(call) < halves.nbytes / 10
    for given, axis in ((halves[:, 1:, 1:], 0), (halves, -1)):
        peak = peak_bytes(lambda: voxhalo.argmax(given, volume_axis=axis))  # noqa: B023
        assert peak < 1.1 * halves.nbytes


PEAK_RSS = """
import numpy as np, voxhalo
def peak():  # getrusage would start from the parent's peak.
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
scores = np.ones((118, 48, 64, 64), np.float16)
before = peak()
labels = voxhalo.resample(scores, size=(150, 128, 128), argmax=True, volume_axis=0, device="cpu",
                          threads=2)
print(peak() - before, scores.nbytes)
"""


def test_many_classes_take_little_memory_on_the_cpu():
    extra, given = map(int, subprocess.check_output([sys.executable, "-c", PEAK_RSS]).split())
    assert 0 < extra < given / 2


def test_masks_and_labels_are_not_blended(form, noise, scores):
    parts = voxhalo.label(form(np.random.default_rng(2).random(noise.shape) < 0.2))
    made = [
        form(noise > 0),
        voxhalo.threshold(form(noise), lower=0),
        parts,
        voxhalo.argmax(form(scores), volume_axis=0),
        voxhalo.resample(parts, size=(20, 30, 40)),
    ]
    for given in made:
        expected = voxhalo.resample(given, size=SIZE, interpolation="labels")
        found = on_host(voxhalo.resample(given, size=SIZE))
        assert found.dtype.kind in "iu"
        assert_array_equal(found, on_host(expected))


def test_errors_name_keywords(noise):
    image = voxhalo.Image(noise, affine=AFFINE)
    mask = voxhalo.Image(noise > 0, affine=AFFINE @ np.diag([2, 2, 2, 1]))
    sheared = voxhalo.Image(noise > 0, affine=AFFINE + np.diag([1, 0, 0, 0]))
    for call, message in [
        (lambda: voxhalo.resample(noise), "one of `voxel_size`, `size` and `like`$"),
        (lambda: voxhalo.resample(noise, voxel_size=0), "`voxel_size` must be above 0"),
        (
            lambda: voxhalo.resample((noise > 0).astype(int), size=SIZE),
            'give interpolation="labels", or interpolation="linear" if',
        ),
        (lambda: voxhalo.mask(image, mask), r"that grid with resample\(\.\.\., like=IMAGE\)$"),
        (
            lambda: voxhalo.stats(voxhalo.binarize(mask), image),
            r"first image on the other's grid with resample\(\.\.\., like=IMAGE\)$",
        ),
        (
            lambda: voxhalo.mask(image, voxhalo.read(CHEST)),
            r"that grid with resample\(\.\.\., like",
        ),
        (lambda: voxhalo.pad(image, like=mask), r"use resample\(\.\.\., like=IMAGE\) instead$"),
        (
            lambda: voxhalo.distance(sheared),
            r'resample\(\.\.\., voxel_size="1vox", interpolation="labels"\)',
        ),
    ]:
        with pytest.raises(voxhalo.Error, match=message) as caught:
            call()
        assert "--" not in str(caught.value)


def test_a_size_that_memory_cannot_hold_is_refused(form, noise):
    with pytest.raises(voxhalo.OutOfMemoryError, match="check the sizes"):
        voxhalo.resample(form(noise), size=(20000, 20000, 20000))


@pytest.mark.parametrize("size", [SIZE, (26, 44, 70), (5, 9, 13)])
def test_pytorchs_interpolate(torch, noise, size):
    given = torch.from_numpy(noise)[None, None].float()
    interpolate = torch.nn.functional.interpolate
    found = voxhalo.resample(given, size=size, interpolation="linear", volume_axis=(0, 1))
    expected = interpolate(given, size, mode="trilinear", align_corners=False)
    assert_allclose(found, expected, atol=1e-5 * np.ptp(noise))
    # PyTorch finds its positions in float32, so a point halfway between voxels may go either way.
    found = voxhalo.resample(given, size=size, interpolation="nearest", volume_axis=(0, 1))
    differs = (found != interpolate(given, size, mode="nearest-exact"))[0, 0].numpy()
    for axis, (old, new) in enumerate(zip(noise.shape, size, strict=True)):
        np.moveaxis(differs, axis, 0)[(2 * np.arange(new) + 1) * old % (2 * new) == 0] = False
    assert not differs.any()


def test_labels_are_pytorchs_one_hot_linear_argmax(torch, scores):
    labels = torch.from_numpy(scores).argmax(0)
    one_hot = torch.nn.functional.one_hot(labels).permute(3, 0, 1, 2)[None].float()
    weights = torch.nn.functional.interpolate(one_hot, SIZE, mode="trilinear")[0]
    found = voxhalo.resample(labels, size=SIZE, interpolation="labels")
    assert_greatest(found.numpy(), weights.numpy())


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_networks_output_in_any_memory_format(request, torch, scores, device, dtype):
    if device == "cuda":
        request.getfixturevalue("gpu")
    logits = torch.from_numpy(scores / 3)[None].to(device, getattr(torch, dtype)).requires_grad_()
    options = {"size": SIZE, "argmax": True, "volume_axis": (0, 1)}
    channels_last = logits.contiguous(memory_format=torch.channels_last_3d)
    for given in (logits, channels_last, logits[:, 1:], logits[..., 1:-1, ::2]):
        found = voxhalo.resample(given, **options)
        assert (found.shape, found.dtype, found.device) == ((1, *SIZE), torch.uint8, given.device)
        floats = given.detach().float().cpu()
        assert_array_equal(on_host(found), voxhalo.resample(floats, **options))
        expected = torch.nn.functional.interpolate(floats, SIZE, mode="trilinear")
        assert_greatest(on_host(found[0]), expected[0].numpy())
        assert_array_equal(on_host(voxhalo.argmax(given, volume_axis=(0, 1))), floats.argmax(1))


def test_monai_and_torchio_get_labels_with_their_affine(torch, scores):
    data, torchio = pytest.importorskip("monai.data"), pytest.importorskip("torchio")
    logits, affine = torch.from_numpy(scores).half(), affine_for(SIZE, scores.shape[1:])
    given = data.MetaTensor(logits, AFFINE)
    like = data.MetaTensor(torch.zeros(1, *SIZE), affine)
    for logits_of, shape in [
        (given, SIZE),
        (data.list_data_collate([given]), (1, *SIZE)),
        (torchio.ScalarImage(tensor=logits, affine=AFFINE), (1, *SIZE)),
    ]:
        for target in ({"like": like}, {"size": SIZE}):
            found = voxhalo.resample(logits_of, argmax=True, **target)
            assert (type(found), found.shape) == (type(logits_of), shape)
            assert_labels_of(found.numpy().reshape(SIZE), scores)
            assert_allclose(np.asarray(found.affine).reshape(4, 4), affine, atol=1e-9)
